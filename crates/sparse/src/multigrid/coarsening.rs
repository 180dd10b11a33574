//! From one level's matrix to the next, on the host. Aggregates and patterns are kept, so later passes only
//! compute numbers.

use std::array::from_fn;
use std::sync::Arc;

use rayon::prelude::*;

use super::aggregates::Aggregates;
use super::modes::{Modes, rigid_interpolation};
use super::smoother::Smoother;
use crate::blocks::{Block, HostMatrix, add_product};
use crate::error::{Result, SparseError};
use crate::graph::Graph;

/// A level on the host.
pub struct System {
    pub matrix: HostMatrix,
    pub modes: Vec<Modes>,
    /// Rows of one node: two once nodes have rotations.
    pub width: usize,
}

enum Kind {
    /// From the corners of quadratic elements, by their linear shape functions. Its blocks are diagonal.
    Corners {
        corners: Vec<u32>,
        pattern: Arc<Graph>,
        diagonals: Vec<[f64; 3]>,
    },
    Aggregates(Aggregates),
}

/// One step of coarsening.
pub struct Coarsening {
    kind: Kind,
    interpolation: Option<Arc<Graph>>,
    restriction: Option<Arc<Graph>>,
    half_product: Option<Arc<Graph>>,
    coarse: Option<Arc<Graph>>,
}

/// The coarse system `R A P`, with its interpolation `P` and restriction `R`.
pub struct Coarsened {
    pub system: System,
    pub interpolation: HostMatrix,
    pub restriction: HostMatrix,
}

impl Coarsening {
    fn new(kind: Kind) -> Self {
        Self { kind, interpolation: None, restriction: None, half_product: None, coarse: None }
    }

    /// From quadratic to linear elements, unless every node is a corner.
    pub fn to_corners(parents: &[Vec<(u32, f64)>], fixed: &[[bool; 3]]) -> Result<Option<Self>> {
        let is_corner = |node: u32| parents.get(node as usize).is_some_and(Vec::is_empty);
        if let Some((node, _)) = parents.iter().flatten().find(|parent| !is_corner(parent.0)) {
            return Err(SparseError::Invalid(format!("node {node} is a parent but no corner")));
        }
        let corners: Vec<u32> = (0..parents.len() as u32).filter(|&node| is_corner(node)).collect();
        if corners.len() == parents.len() {
            return Ok(None);
        }
        let mut ranks = vec![0; parents.len()];
        for (rank, &corner) in (0..).zip(&corners) {
            ranks[corner as usize] = rank;
        }
        let weights = |node: usize| {
            let own = parents[node].is_empty().then_some((node as u32, 1.0));
            parents[node].iter().copied().chain(own).map(|(parent, weight)| (parent as usize, weight))
        };
        let pattern = Arc::new(Graph::from_rows(parents.len(), corners.len(), |node, builder| {
            weights(node).for_each(|(parent, _)| builder.extend(&[ranks[parent]]));
        }));
        let mut diagonals = vec![[0.0; 3]; pattern.targets.len()];
        for node in 0..parents.len() {
            for (parent, weight) in weights(node) {
                let diagonal =
                    &mut diagonals[pattern.starts[node] + pattern.place(node, ranks[parent] as usize)];
                (0..3).filter(|&i| !fixed[node][i] && !fixed[parent][i]).for_each(|i| diagonal[i] += weight);
            }
        }
        Ok(Some(Self::new(Kind::Corners { corners, pattern, diagonals })))
    }

    /// By smoothed aggregation.
    pub fn to_aggregates(system: &System) -> Self {
        let moves = |modes: &Modes| modes.as_flattened().iter().any(|&entry| entry != 0.0);
        let active: Vec<bool> = system.modes.iter().map(moves).collect();
        Self::new(Kind::Aggregates(Aggregates::new(&system.matrix, system.width, &active)))
    }

    /// `smoother` is that of `fine`, and up to date.
    pub fn apply(&mut self, fine: System, smoother: &Smoother) -> Result<Coarsened> {
        let (interpolation, modes, width) = match &self.kind {
            Kind::Corners { corners, pattern, diagonals } => {
                let weights = HostMatrix::from_rows(pattern, |node, blocks| {
                    for (block, &[x, y, z]) in blocks.iter_mut().zip(&diagonals[pattern.span(node)]) {
                        *block = [x, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, z];
                    }
                })?;
                (weights, corners.iter().map(|&corner| fine.modes[corner as usize]).collect(), 1)
            }
            Kind::Aggregates(aggregates) => {
                let (rigid, modes) = rigid_interpolation(aggregates, &fine.modes)?;
                (smooth(&fine.matrix, &rigid, smoother, &mut self.interpolation)?, modes, 2)
            }
        };
        let half_product = fine.matrix.times(&interpolation, &mut self.half_product)?;
        drop(fine);
        let restriction = interpolation.transposed(&mut self.restriction)?;
        let matrix = restriction.times(&half_product, &mut self.coarse)?;
        Ok(Coarsened { system: System { matrix, modes, width }, interpolation, restriction })
    }
}

/// One damped Jacobi sweep on the columns of the rigid interpolation `T`: `P = T - 4 / (3 λ) D⁻¹ A T`.
fn smooth(
    matrix: &HostMatrix,
    rigid: &HostMatrix,
    smoother: &Smoother,
    pattern: &mut Option<Arc<Graph>>,
) -> Result<HostMatrix> {
    let inverses: Vec<f64> = smoother.inverse_diagonal.read()?;
    let damping = -4.0 / (3.0 * smoother.largest_eigenvalue);
    let mut smoothed = matrix.times(rigid, pattern)?;
    let pattern = smoothed.pattern.clone();
    smoothed.rows_mut().for_each(|(row, blocks)| {
        let scale: Block = from_fn(|entry| damping * inverses[9 * row + entry]);
        for block in blocks.iter_mut() {
            let force = std::mem::take(block);
            add_product(block, &scale, &force);
        }
        for (column, own) in rigid.row(row) {
            blocks[pattern.place(row, column)].iter_mut().zip(own).for_each(|(entry, own)| *entry += own);
        }
    });
    Ok(smoothed)
}
