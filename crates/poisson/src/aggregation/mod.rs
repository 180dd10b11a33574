//! Multigrid by split aggregation, for images and high contrast.
//!
//! 1. On the host, `aggregates` groups the nodes of a level, and `graph` sums their conductances into the next.
//!    The finest level is a `lattice`, and the coarsest is inverted by `dense`.
//! 2. On the device, `cycle` smooths the finest level with stencils, and `coarse` the others as graphs.
//!
//! Interpolation by constants is too crude for V-cycles, so coarse levels take flexible CG steps: the K-cycle
//! of Notay and Vassilevski.

mod aggregates;
mod coarse;
mod cycle;
mod dense;
mod graph;
mod lattice;

use fieldsmith_study::Diagnostic;

use self::aggregates::Aggregates;
pub use self::cycle::KCycle;
use self::graph::{Graph, Level};
use self::lattice::Lattice;
use crate::network::Network;

/// Lists of cells must fit a table.
const MOST_CELLS: usize = 1 << 30;
/// A level this small is solved by one product with its inverse.
const MOST_DENSE_NODES: usize = 100;

/// The Jacobi weights of a sweep: the reciprocal roots of the Chebyshev polynomial of degree 2 on [0.4, 2].
const SWEEP: [f64; 2] = [
    1.0 / (1.2 + 0.8 * std::f64::consts::FRAC_1_SQRT_2),
    1.0 / (1.2 - 0.8 * std::f64::consts::FRAC_1_SQRT_2),
];

/// The coarse levels of a network, on the host.
#[derive(Debug)]
pub struct Hierarchy {
    /// What makes the largest conductance 1.
    scale: f64,
    /// Each level, with the aggregates of the level above that are its nodes. The last may be empty.
    levels: Vec<(Aggregates, Graph)>,
    inverse: Vec<f64>,
}

impl Hierarchy {
    /// Coarsens a network of at most 2³⁰ cells.
    pub fn new(network: &dyn Network) -> Result<Self, Diagnostic> {
        Self::admit(network.grid().cells())?;
        let lattice = Lattice::new(network);
        let (scale, mut levels) = (lattice.scale, vec![coarsen(&lattice)]);
        drop(lattice);
        while let Some((_, graph)) = levels.last().filter(|(_, graph)| graph.nodes() > MOST_DENSE_NODES) {
            levels.push(coarsen(graph));
        }
        let inverse = dense::pseudo_inverse(&levels[levels.len() - 1].1);
        Ok(Self { scale, levels, inverse })
    }

    /// Refuses a grid that has too many cells.
    pub fn admit(cells: usize) -> Result<(), Diagnostic> {
        if cells <= MOST_CELLS {
            return Ok(());
        }
        Err(Diagnostic::error(format!("aggregation takes at most 1024³ cells, and this grid has {cells}")))
    }

    /// The number of unknowns on each coarse level.
    pub fn sizes(&self) -> Vec<usize> {
        self.levels.iter().map(|(_, graph)| graph.nodes()).collect()
    }
}

/// The pseudo-inverse of a network of a few cells, row by row.
pub fn dense_inverse(network: &dyn Network) -> Vec<f64> {
    let lattice = Lattice::new(network);
    dense::pseudo_inverse(&lattice).into_iter().map(|entry| entry * lattice.scale).collect()
}

fn coarsen(level: &impl Level) -> (Aggregates, Graph) {
    let aggregates = Aggregates::new(level);
    let graph = Graph::coarsen(level, &aggregates);
    (aggregates, graph)
}
