//! The pseudo-inverse of the coarsest level.

use super::graph::Level;
use crate::sets::Sets;

/// A symmetric matrix, row by row, that solves the level for any right-hand side that has a solution.
pub fn pseudo_inverse(graph: &impl Level) -> Vec<f64> {
    let factors = Factors::new(graph);
    let sets = Sets::new(graph.nodes() as u32);
    for node in 0..graph.nodes() {
        graph.for_each_link(node, |other, _| sets.join(node as u32, other as u32));
    }
    let floating: Vec<Floating> =
        (0..graph.nodes()).filter_map(|root| Floating::new(graph, &sets, root)).collect();
    let column = |node| {
        let mut values = vec![0.0; graph.nodes()];
        values[node] = 1.0;
        floating.iter().for_each(|component| component.balance(&mut values));
        factors.solve(&mut values);
        floating.iter().for_each(|component| component.centre(&mut values));
        values
    };
    (0..graph.nodes()).flat_map(column).collect()
}

/// Gaussian elimination as star-mesh transformations (Grassmann, Taksar and Heyman). It only ever adds
/// conductances, so no contrast costs digits, and the last pivot of a floating component is exactly zero.
struct Factors {
    /// The conductance from each node to each later one, once those before it are gone.
    links: Vec<Vec<f64>>,
    inverse_pivots: Vec<f64>,
}

impl Factors {
    fn new(graph: &impl Level) -> Self {
        let nodes = graph.nodes();
        let mut ground: Vec<f64> = (0..nodes).map(|node| graph.ground(node).into()).collect();
        let (mut links, mut inverse_pivots) = (vec![vec![0.0; nodes]; nodes], Vec::new());
        for (node, row) in links.iter_mut().enumerate() {
            graph.for_each_link(node, |other, conductance| row[other] += f64::from(conductance));
        }
        for node in 0..nodes {
            let (done, rest) = links.split_at_mut(node + 1);
            let star = &done[node];
            let pivot = ground[node] + star[node + 1..].iter().sum::<f64>();
            inverse_pivots.push(if pivot > 0.0 { pivot.recip() } else { 0.0 });
            for (other, row) in (node + 1..).zip(rest) {
                let share = star[other] * inverse_pivots[node];
                ground[other] += share * ground[node];
                row.iter_mut().zip(star).skip(other + 1).for_each(|(link, ray)| *link += share * ray);
            }
        }
        Self { links, inverse_pivots }
    }

    fn solve(&self, values: &mut [f64]) {
        for (node, star) in self.links.iter().enumerate() {
            let passed = values[node] * self.inverse_pivots[node];
            values.iter_mut().zip(star).skip(node + 1).for_each(|(value, ray)| *value += ray * passed);
        }
        for (node, star) in self.links.iter().enumerate().rev() {
            let inflow: f64 = values.iter().zip(star).skip(node + 1).map(|(value, ray)| value * ray).sum();
            values[node] = (values[node] + inflow) * self.inverse_pivots[node];
        }
    }
}

/// The nodes of a component without ground, with weights that sum to 1. These follow the diagonal, so what
/// rounding leaves unbalanced goes to the good conductors, where it does least harm.
struct Floating(Vec<(usize, f64)>);

impl Floating {
    fn new(graph: &impl Level, sets: &Sets, root: usize) -> Option<Self> {
        let nodes = || (0..graph.nodes()).filter(|&node| sets.root(node as u32) as usize == root);
        if nodes().any(|node| graph.ground(node) != 0.0 || graph.smoothing_weight(node) == 0.0) {
            return None;
        }
        let diagonal = |node| f64::from(graph.smoothing_weight(node)).recip();
        let total: f64 = nodes().map(diagonal).sum();
        Some(Self(nodes().map(|node| (node, diagonal(node) / total)).collect()))
    }

    fn balance(&self, sources: &mut [f64]) {
        let excess: f64 = self.0.iter().map(|&(node, _)| sources[node]).sum();
        self.0.iter().for_each(|&(node, weight)| sources[node] -= weight * excess);
    }

    fn centre(&self, potentials: &mut [f64]) {
        let mean: f64 = self.0.iter().map(|&(node, weight)| weight * potentials[node]).sum();
        self.0.iter().for_each(|&(node, _)| potentials[node] -= mean);
    }
}
