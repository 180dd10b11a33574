//! Whether a step pushes a cell through itself.
//!
//! A cell that is turned inside out along two axes has a positive J again, and looks merely rotated. So the straight
//! way from one equilibrium to the next must be open: along it, J is a cubic that may not come near zero.

use fieldsmith_formats::mesh::Mesh;
use rayon::prelude::*;

use crate::interpolation::cell_samples;
use crate::vector::{Point, add, determinant, scaled};

/// The least share that J may keep of the lesser of its two ends. A rotation by 120° just reaches it.
const LEAST_SHARE: f64 = 0.25;
const PLACES: usize = 64;

/// The first cell that collapses between two displacements.
pub fn first_collapsed(mesh: &Mesh, start: &[Point], end: &[Point]) -> Option<u32> {
    let mut first_of_block = 0;
    for block in &mesh.blocks {
        let samples = cell_samples(block.shape);
        let collapses = |nodes: &[u32]| {
            let [from, to] = [start, end].map(|motion| {
                nodes
                    .iter()
                    .map(|&node| add(mesh.points[node as usize], motion[node as usize]))
                    .collect::<Vec<_>>()
            });
            samples.iter().any(|sample| dips(sample.tangents(&from), sample.tangents(&to)))
        };
        if let Some(cell) = block.nodes.par_chunks(block.shape.nodes()).position_first(collapses) {
            return Some((first_of_block + cell) as u32);
        }
        first_of_block += block.ids.len();
    }
    None
}

fn dips(from: [Point; 3], to: [Point; 3]) -> bool {
    let floor = LEAST_SHARE * determinant(from).min(determinant(to));
    // The cubic is a mean of the determinants with rows from either end, which nearly always settles it.
    let mixed = |rows: usize| {
        determinant([0, 1, 2].map(|row| if rows >> row & 1 == 1 { to[row] } else { from[row] }))
    };
    let at = |share: f64| {
        determinant([0, 1, 2].map(|row| add(scaled(from[row], 1.0 - share), scaled(to[row], share))))
    };
    (1..7).any(|rows| mixed(rows) <= floor)
        && (1..PLACES).any(|place| at(place as f64 / PLACES as f64) <= floor)
}
