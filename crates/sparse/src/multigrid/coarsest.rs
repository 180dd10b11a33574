//! The last level: a dense inverse, which the device applies like any other matrix.

use std::array::from_fn;
use std::sync::Arc;

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};
use fieldsmith_device::Maps;
use fieldsmith_kernel::Type;

use crate::blocks::HostMatrix;
use crate::error::Result;
use crate::graph::Graph;
use crate::sliced::{Layout, Sliced};

/// Shares of the diagonal to add, in turn, until the matrix is positive definite. The first only outweighs rounding.
const SHIFTS: [f64; 8] = [1e-14, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1.0, 1e3];
/// A matrix that needs a larger shift is indefinite beyond doubt.
const ROUNDING: f64 = 1e-10;

/// Room for the inverse of a matrix of so many rows. It is `f64`: the softest modes would drown the others in `f32`.
pub fn allocate(maps: &Maps, rows: usize) -> Result<Sliced> {
    let all: Vec<u32> = (0..rows as u32).collect();
    let full = Arc::new(Graph::from_rows(rows, rows, |_, builder| builder.extend(&all)));
    Sliced::new(maps, Layout::new(maps, &full)?, Type::F64)
}

/// Inverts the symmetric part, shifted if need be so that the cycle stays positive definite. Returns whether the
/// matrix was indefinite.
pub fn invert(matrix: &HostMatrix, inverse: &Sliced) -> Result<bool> {
    let size = 3 * matrix.pattern.rows();
    let mut dense = Mat::<f64>::zeros(size, size);
    for row in 0..matrix.pattern.rows() {
        for (column, block) in matrix.row(row) {
            for (entry, value) in block.iter().enumerate() {
                let (i, j) = (3 * row + entry / 3, 3 * column + entry % 3);
                dense[(i, j)] += 0.5 * value;
                dense[(j, i)] += 0.5 * value;
            }
        }
    }
    let diagonal: Vec<f64> = (0..size).map(|i| dense[(i, i)]).collect();
    let attempt = |&shift: &f64| {
        for (i, &entry) in diagonal.iter().enumerate() {
            // A zero marks an unknown that interpolates to nothing.
            dense[(i, i)] = if entry == 0.0 { 1.0 } else { entry + shift * entry.abs() };
        }
        Some((dense.llt(Side::Lower).ok()?.inverse(), shift))
    };
    let (dense, shift) =
        SHIFTS.iter().find_map(attempt).unwrap_or_else(|| (Mat::zeros(size, size), f64::INFINITY));
    inverse.write(&HostMatrix::from_rows(&inverse.layout.pattern, |row, blocks| {
        for (column, block) in blocks.iter_mut().enumerate() {
            *block = from_fn(|entry| dense[(3 * column + entry % 3, 3 * row + entry / 3)]);
        }
    })?)?;
    Ok(shift > ROUNDING)
}
