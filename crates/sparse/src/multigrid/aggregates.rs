//! Groups strongly coupled nodes into aggregates, each of which becomes one coarse node.

use std::sync::Arc;

use rayon::prelude::*;

use crate::blocks::{Block, HostMatrix};
use crate::graph::Graph;

/// A coupling is strong if its norm is this share of the geometric mean of its two diagonal blocks' norms. It is low
/// enough to cut only between very unlike materials.
const STRONG: f64 = 0.01;
const NONE: u32 = u32::MAX;

/// A partition of the rows of a level.
pub struct Aggregates {
    /// The rows of each aggregate.
    pub members: Graph,
    /// For each row, the two coarse rows of its aggregate: one for translations and one for rotations. A row that is
    /// coupled to nothing has none, and is left to the smoother.
    pub pattern: Arc<Graph>,
}

impl Aggregates {
    /// Each node is `width` consecutive rows of the matrix. Rows that are not `active` are coupled to nothing.
    pub fn new(matrix: &HostMatrix, width: usize, active: &[bool]) -> Self {
        let couplings = couplings(matrix, width, active);
        let mut owners = vec![NONE; couplings.len()];
        let mut count = 0;
        for (node, couplings) in couplings.iter().enumerate() {
            let strong = couplings.iter().filter(|coupling| f64::from(coupling.1) >= STRONG);
            let strong = strong.map(|coupling| coupling.0 as usize);
            let is_spare = |other: usize| owners[other] == NONE;
            if is_spare(node) && strong.clone().next().is_some() && strong.clone().all(is_spare) {
                strong.chain([node]).for_each(|member| owners[member] = count);
                count += 1;
            }
        }
        if count == 0 {
            (owners[0], count) = (0, 1);
        }
        // The rest join the aggregate that pulls hardest.
        let join = |(&owner, couplings): (&u32, &Vec<(u32, f32)>)| {
            if owner != NONE {
                return owner;
            }
            let around = || couplings.iter().map(|&(other, strength)| (owners[other as usize], strength));
            let pull =
                |owner: u32| around().filter(|other| other.0 == owner).map(|other| other.1).sum::<f32>();
            let candidates = around().filter(|other| other.0 != NONE).map(|other| (other.0, pull(other.0)));
            candidates.max_by(|left, right| left.1.total_cmp(&right.1)).map_or(NONE, |best| best.0)
        };
        let owners: Vec<u32> = owners.par_iter().zip(&couplings).map(join).collect();

        let (rows, count) = (matrix.pattern.rows(), count as usize);
        let pattern = Graph::from_rows(rows, 2 * count, |row, builder| match owners[row / width] {
            NONE => {}
            owner => builder.extend(&[2 * owner, 2 * owner + 1]),
        });
        Self {
            members: Graph::places_of(count, (0..rows).map(|row| owners[row / width])),
            pattern: Arc::new(pattern),
        }
    }
}

/// The neighbours of each node, with their relative strengths.
fn couplings(matrix: &HostMatrix, width: usize, active: &[bool]) -> Vec<Vec<(u32, f32)>> {
    let square = |block: &Block| block.iter().map(|entry| entry * entry).sum::<f64>();
    let rows_of = |node: usize| (node * width..(node + 1) * width).filter(|&row| active[row]);
    let nodes = (0..matrix.pattern.rows() / width).into_par_iter();
    let diagonal = |node| rows_of(node).map(|row| square(matrix.block(row, row))).sum::<f64>().sqrt();
    let diagonals: Vec<f64> = nodes.clone().map(diagonal).collect();
    let of_node = |node: usize| {
        // The rows of a node have the same columns, and those of a neighbour come together.
        let neighbours = matrix.pattern.row(node * width).chunks(width).enumerate();
        let strengths = neighbours.map(|(place, columns)| {
            let other = columns[0] as usize / width;
            let blocks = rows_of(node)
                .flat_map(|row| &matrix.blocks[matrix.pattern.starts[row] + place * width..][..width]);
            (
                other as u32,
                (blocks.map(square).sum::<f64>() / (diagonals[node] * diagonals[other])).sqrt() as f32,
            )
        });
        strengths.filter(|&(other, strength)| other as usize != node && strength.is_normal()).collect()
    };
    nodes.map(of_node).collect()
}
