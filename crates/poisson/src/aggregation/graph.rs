//! Levels of the hierarchy as the host sees them, and the step from one to the next.

use fieldsmith_kernel::Cell;
use rayon::prelude::*;

use super::aggregates::{Aggregates, NONE};

/// Coarse nodes are shared among threads in batches of this many.
const BATCH: usize = 2048;

/// Nodes joined by conductances, of which the largest on the finest level is 1.
pub trait Level: Sync {
    fn nodes(&self) -> usize;

    /// Visits the far node and the conductance of each link of a node.
    fn for_each_link(&self, node: usize, visit: impl FnMut(usize, f32));

    fn ground(&self, node: usize) -> f32;

    /// The cell, or on coarse levels the block of cells, that a node lies in. Several may share one.
    fn position(&self, node: usize) -> Cell;

    /// The reciprocal of the diagonal without its negative terms, or zero for a node that nothing touches.
    /// Times A, its eigenvalues are at most 2.
    fn smoothing_weight(&self, node: usize) -> f32 {
        let mut diagonal = self.ground(node).max(0.0);
        self.for_each_link(node, |_, conductance| diagonal += conductance.max(0.0));
        if diagonal >= f32::MIN_POSITIVE { diagonal.recip() } else { 0.0 }
    }
}

/// A coarse level. Each link is listed at both of its ends.
#[derive(Debug, Default)]
pub struct Graph {
    /// Where the links of each node start, and those of the last end.
    pub starts: Vec<u32>,
    pub others: Vec<u32>,
    pub conductances: Vec<f32>,
    pub ground: Vec<f32>,
    positions: Vec<[u32; 3]>,
}

impl Level for Graph {
    fn nodes(&self) -> usize {
        self.ground.len()
    }

    fn for_each_link(&self, node: usize, mut visit: impl FnMut(usize, f32)) {
        let links = self.starts[node] as usize..self.starts[node + 1] as usize;
        for (&other, &conductance) in self.others[links.clone()].iter().zip(&self.conductances[links]) {
            visit(other as usize, conductance);
        }
    }

    fn ground(&self, node: usize) -> f32 {
        self.ground[node]
    }

    fn position(&self, node: usize) -> Cell {
        self.positions[node].map(|position| position as usize)
    }
}

impl Graph {
    /// Pᵀ A P for interpolation by constants: conductances between two aggregates add up, and those to nodes
    /// outside all aggregates become ground.
    pub fn coarsen(fine: &impl Level, aggregates: &Aggregates) -> Self {
        let nodes = (0..aggregates.count()).into_par_iter();
        let batches: Vec<Self> =
            nodes.chunks(BATCH).map(|nodes| Self::batch(fine, aggregates, &nodes)).collect();
        let mut graph = Self { starts: vec![0], ..Self::default() };
        let links = batches.iter().map(|batch| batch.others.len()).sum();
        graph.others.reserve_exact(links);
        graph.conductances.reserve_exact(links);
        for batch in batches {
            let before = graph.others.len() as u32;
            // A graph this large is refused when its tables are declared.
            graph.starts.extend(batch.starts.iter().map(|end| end.wrapping_add(before)));
            graph.others.extend(batch.others);
            graph.conductances.extend(batch.conductances);
            graph.ground.extend(batch.ground);
            graph.positions.extend(batch.positions);
        }
        graph
    }

    /// Some nodes, whose `starts` are where their links end.
    fn batch(fine: &impl Level, aggregates: &Aggregates, nodes: &[usize]) -> Self {
        let mut batch = Self::default();
        // Summed in f64, so that both ends of a link round to the same number.
        let mut row: Vec<(u32, f64)> = Vec::new();
        for &node in nodes {
            let mut ground = 0.0;
            for &member in aggregates.members(node) {
                ground += f64::from(fine.ground(member as usize));
                fine.for_each_link(member as usize, |other, conductance| match aggregates.of_node[other] {
                    NONE => ground += f64::from(conductance),
                    other if other as usize == node => {}
                    other => match row.iter_mut().rev().find(|(listed, _)| *listed == other) {
                        Some((_, sum)) => *sum += f64::from(conductance),
                        None => row.push((other, conductance.into())),
                    },
                });
            }
            for (other, sum) in row.drain(..).filter(|&(_, sum)| sum != 0.0) {
                batch.others.push(other);
                batch.conductances.push(sum as f32);
            }
            batch.starts.push(batch.others.len() as u32);
            batch.ground.push(ground as f32);
            batch.positions.push(aggregates.block(fine, node).map(|position| position as u32));
        }
        batch
    }
}
