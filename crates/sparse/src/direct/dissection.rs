//! Geometric nested dissection: halve the nodes by a plane, order a separator last, and repeat on both halves.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::graph::Graph;

/// Parts of at most this many nodes keep their order.
const LEAF: usize = 12;
/// The mark of a node in a separator. Any other has a bit for each axis, set if it is in the upper half.
const SEPARATOR: u8 = 8;

/// The nodes in the order in which to eliminate them.
pub fn dissect(graph: &Graph, positions: &[[f64; 3]]) -> Vec<u32> {
    // Parts touch only themselves and finished separators, so parallel tasks never race for a mark.
    let marks = (0..graph.rows()).map(|_| AtomicU8::new(0)).collect();
    let mut order: Vec<u32> = (0..graph.rows() as u32).collect();
    Dissection { graph, positions, marks }.order(&mut order);
    order
}

struct Dissection<'a> {
    graph: &'a Graph,
    positions: &'a [[f64; 3]],
    marks: Vec<AtomicU8>,
}

impl Dissection<'_> {
    fn mark(&self, node: u32) -> u8 {
        self.marks[node as usize].load(Relaxed)
    }

    fn order(&self, part: &mut [u32]) {
        if part.len() <= LEAF {
            return;
        }
        self.mark_halves(part);
        // For each axis and half, the nodes with a neighbour in the other half.
        let mut borders: [[Vec<u32>; 2]; 3] = Default::default();
        for &node in part.iter() {
            let own = self.mark(node);
            let others = self.graph.row(node as usize).iter().map(|&other| self.mark(other));
            let crossed =
                others.fold(0, |bits, other| if other == SEPARATOR { bits } else { bits | (own ^ other) });
            for axis in (0..3).filter(|axis| crossed >> axis & 1 == 1) {
                borders[axis][usize::from(own >> axis & 1)].push(node);
            }
        }
        let axis = (0..3).min_by_key(|&axis| borders[axis][0].len() + borders[axis][1].len()).unwrap_or(0);
        for node in cover(self.graph, &borders[axis][0], &borders[axis][1]) {
            self.marks[node as usize].store(SEPARATOR, Relaxed);
        }

        let class = |node: u32| if self.mark(node) == SEPARATOR { 2 } else { self.mark(node) >> axis & 1 };
        part.sort_by_key(|&node| class(node));
        let [lower_end, upper_end] = [1, 2].map(|next| part.partition_point(|&node| class(node) < next));
        let (lower, upper) = part[..upper_end].split_at_mut(lower_end);
        rayon::join(|| self.order(lower), || self.order(upper));
    }

    fn mark_halves(&self, part: &[u32]) {
        let medians = [0, 1, 2].map(|axis| {
            let mut keys: Vec<_> = part.iter().map(|&node| self.key(node, axis)).collect();
            *keys.select_nth_unstable_by(part.len() / 2, compare).1
        });
        for &node in part {
            let upper =
                |axis: usize| u8::from(compare(&self.key(node, axis), &medians[axis]).is_ge()) << axis;
            self.marks[node as usize].store(upper(0) | upper(1) | upper(2), Relaxed);
        }
    }

    /// The node's number breaks ties, so that the halves are equal even where nodes coincide.
    fn key(&self, node: u32, axis: usize) -> (f64, u32) {
        (self.positions[node as usize][axis], node)
    }
}

fn compare(left: &(f64, u32), right: &(f64, u32)) -> std::cmp::Ordering {
    left.0.total_cmp(&right.0).then(left.1.cmp(&right.1))
}

/// The fewest nodes that meet every edge between `lower` and `upper`, from a maximum matching by König's theorem.
/// In a quadratic mesh it is far smaller than either border.
fn cover(graph: &Graph, lower: &[u32], upper: &[u32]) -> Vec<u32> {
    let places: HashMap<u32, usize> = upper.iter().copied().zip(0..).collect();
    let across = |&node: &u32| graph.row(node as usize).iter().filter_map(|other| places.get(other).copied());
    let edges: Vec<Vec<usize>> = lower.iter().map(|node| across(node).collect()).collect();
    let mut lower_mates: Vec<Option<usize>> = vec![None; lower.len()];
    let mut upper_mates: Vec<Option<usize>> = vec![None; upper.len()];
    loop {
        // The lower node from which an alternating path reached each upper one.
        let mut reached_from: Vec<Option<usize>> = vec![None; upper.len()];
        let mut grew = false;
        for root in 0..lower.len() {
            let mut stack = if lower_mates[root].is_none() { vec![root] } else { continue };
            let mut end = None;
            'search: while let Some(from) = stack.pop() {
                for &to in &edges[from] {
                    if reached_from[to].is_none() {
                        reached_from[to] = Some(from);
                        match upper_mates[to] {
                            Some(mate) => stack.push(mate),
                            None => {
                                end = Some(to);
                                break 'search;
                            }
                        }
                    }
                }
            }
            grew |= end.is_some();
            while let Some(to) = end {
                upper_mates[to] = reached_from[to];
                end = reached_from[to].and_then(|from| lower_mates[from].replace(to));
            }
        }
        if !grew {
            let pick = |(from, mate): (usize, &Option<usize>)| {
                mate.map(|to| if reached_from[to].is_some() { upper[to] } else { lower[from] })
            };
            return lower_mates.iter().enumerate().filter_map(pick).collect();
        }
    }
}
