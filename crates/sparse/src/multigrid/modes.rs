//! The six rigid motions, which cost no energy and so must pass through every level unchanged.

use std::array::from_fn;

use rayon::prelude::*;

use super::aggregates::Aggregates;
use crate::blocks::HostMatrix;
use crate::error::Result;
use crate::locality::bounds;

/// A motion adds nothing to those before it if less than this share of its length is new.
const DEPENDENT: f64 = 1e-9;

/// Each motion at the three components of one row of a level.
pub type Modes = [[f64; 6]; 3];

/// Three translations and three rotations about the middle, zero at fixed components.
pub fn rigid_modes(positions: &[[f64; 3]], fixed: &[[bool; 3]]) -> Vec<Modes> {
    let (low, high) = bounds(positions.iter());
    let at_node = |(position, fixed): (&[f64; 3], &[bool; 3])| {
        let [x, y, z] = from_fn(|axis| position[axis] - 0.5 * (low[axis] + high[axis]));
        let modes = [[1.0, 0.0, 0.0, 0.0, z, -y], [0.0, 1.0, 0.0, -z, 0.0, x], [0.0, 0.0, 1.0, y, -x, 0.0]];
        from_fn(|i| if fixed[i] { [0.0; 6] } else { modes[i] })
    };
    positions.par_iter().zip(fixed).map(at_node).collect()
}

/// The interpolation that moves each aggregate rigidly, with orthonormal columns, and the coarse modes that it turns
/// into these. An aggregate with fewer than six independent motions has columns of zeros.
pub fn rigid_interpolation(aggregates: &Aggregates, modes: &[Modes]) -> Result<(HostMatrix, Vec<Modes>)> {
    let Aggregates { members, pattern } = aggregates;
    let factorise = |aggregate: usize| {
        let mut rows: Vec<[f64; 6]> =
            members.row(aggregate).iter().flat_map(|&row| modes[row as usize]).collect();
        let triangle = orthonormalise(&mut rows);
        (rows, triangle)
    };
    let factors: Vec<_> = (0..members.rows()).into_par_iter().map(factorise).collect();
    let interpolation = HostMatrix::from_rows(pattern, |row, blocks| {
        for (block, &column) in blocks.iter_mut().zip(pattern.row(row)) {
            let (aggregate, half) = (column as usize / 2, column as usize % 2);
            let rows = &factors[aggregate].0[3 * members.place(aggregate, row)..];
            *block = from_fn(|entry| rows[entry / 3][3 * half + entry % 3]);
        }
    })?;
    let coarse =
        factors.iter().flat_map(|(_, triangle)| [0, 3].map(|first| from_fn(|i| triangle[first + i])));
    Ok((interpolation, coarse.collect()))
}

/// Gram-Schmidt, twice over: leaves Q in `rows` and returns R.
fn orthonormalise(rows: &mut [[f64; 6]]) -> [[f64; 6]; 6] {
    let dot = |rows: &[[f64; 6]], j: usize, k: usize| rows.iter().map(|row| row[j] * row[k]).sum::<f64>();
    let mut triangle = [[0.0; 6]; 6];
    for k in 0..6 {
        let before = dot(rows, k, k).sqrt();
        for j in (0..k).chain(0..k) {
            let overlap = dot(rows, j, k);
            rows.iter_mut().for_each(|row| row[k] -= overlap * row[j]);
            triangle[j][k] += overlap;
        }
        let after = dot(rows, k, k).sqrt();
        let (length, scale) = if after > DEPENDENT * before { (after, 1.0 / after) } else { (0.0, 0.0) };
        rows.iter_mut().for_each(|row| row[k] *= scale);
        triangle[k][k] = length;
    }
    triangle
}
