//! The order of elimination, and what a factor will cost.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::dissection::dissect;
use crate::graph::Graph;

/// Minimum degree is tried even if dissection costs this many times the limit: it seldom wins by more.
const MARGIN: f64 = 3.0;

/// The price of a Cholesky factor.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub flops: f64,
    pub bytes: f64,
}

impl Cost {
    fn within(self, limit: Self) -> bool {
        self.flops <= limit.flops && self.bytes <= limit.bytes
    }
}

/// An order of nodes, and its price.
pub struct Plan {
    pub order: Vec<u32>,
    pub cost: Cost,
}

impl Plan {
    /// The cheaper of nested dissection and approximate minimum degree, if it is within the limit.
    pub fn within(graph: &Graph, positions: &[[f64; 3]], limit: Cost) -> Option<Self> {
        let generous = Cost { flops: MARGIN * limit.flops, bytes: MARGIN * limit.bytes };
        let dissected = Self::priced(graph, dissect(graph, positions), generous)?;
        let rival = minimum_degree(graph).and_then(|order| Self::priced(graph, order, limit));
        let plans = [Some(dissected), rival].into_iter().flatten().filter(|plan| plan.cost.within(limit));
        plans.min_by(|left, right| left.cost.flops.total_cmp(&right.cost.flops))
    }

    /// Counts the blocks of the factor row by row, by climbing the elimination tree, until the limit is passed.
    fn priced(graph: &Graph, order: Vec<u32>, limit: Cost) -> Option<Self> {
        let mut ranks = vec![0; order.len()];
        for (rank, &node) in order.iter().enumerate() {
            ranks[node as usize] = rank as u32;
        }
        let mut parents = vec![u32::MAX; order.len()];
        let mut last_rows: Vec<u32> = (0..order.len() as u32).collect();
        let mut heights = vec![1_u32; order.len()];
        let (mut blocks, mut squares) = (order.len() as u64, order.len() as u64);
        let mut cost = Cost { flops: 0.0, bytes: 0.0 };
        for (row, &node) in (0..).zip(&order) {
            for &other in graph.row(node as usize) {
                let mut column = ranks[other as usize] as usize;
                while column < row as usize && last_rows[column] != row {
                    last_rows[column] = row;
                    blocks += 1;
                    squares += 2 * u64::from(heights[column]) + 1;
                    heights[column] += 1;
                    parents[column] = parents[column].min(row);
                    column = parents[column] as usize;
                }
            }
            // Supernodes pad the factor by about a third.
            cost = Cost { flops: 27.0 * squares as f64, bytes: 96.0 * blocks as f64 };
            if !cost.within(limit) {
                return None;
            }
        }
        Some(Self { order, cost })
    }
}

fn minimum_degree(graph: &Graph) -> Option<Vec<u32>> {
    let nodes = graph.rows();
    let targets: Vec<usize> = graph.targets.iter().map(|&node| node as usize).collect();
    let pattern = SymbolicSparseColMatRef::new_checked(nodes, nodes, &graph.starts, None, &targets);
    let mut scratch = MemBuffer::try_new(amd::order_scratch::<usize>(nodes, targets.len())).ok()?;
    let (mut order, mut ranks) = (vec![0; nodes], vec![0; nodes]);
    amd::order(&mut order, &mut ranks, pattern, amd::Control::default(), MemStack::new(&mut scratch)).ok()?;
    Some(order.into_iter().map(|node| node as u32).collect())
}
