//! The symmetric 7- and 27-point stencils, with weights that are given at run time.

use fieldsmith_device::{Device, EngineOptions, Machine};
use fieldsmith_kernel::{Chain, Field, Grid, Precision, Program, Sample};
use fieldsmith_study::Error;

use super::measure::{Plain, fill_with_noise};

/// A sweep over random values. The weights add up to 1, so repeated sweeps neither grow nor vanish.
pub fn workload(
    device: &Device,
    extents: [usize; 3],
    points: usize,
    precision: Precision,
) -> Result<Plain, Error> {
    let weights: &[f64] = if points == 7 { &[0.4, 0.1] } else { &[0.24, 0.06, 0.02, 0.02] };
    let (mut machine, field, sweep) = load(device, Grid::new(&extents), precision, weights)?;
    fill_with_noise(&mut machine, field)?;
    Ok(Plain(machine, sweep))
}

/// `weights` are for the centre and the faces, and with 27 points also for the edges and the corners.
fn load(
    device: &Device,
    grid: Grid,
    precision: Precision,
    weights: &[f64],
) -> Result<(Machine, Field, Chain), Error> {
    let traced = Program::trace(grid, precision, |t| {
        let (u, table) = (t.field("u"), t.table("weights", 1, weights.len()));
        let sweep = t.chain("sweep", |c| {
            let centre = |dz| u.at([0, 0, dz]);
            let cross = |dz| (u.at([-1, 0, dz]) + u.at([1, 0, dz])) + (u.at([0, -1, dz]) + u.at([0, 1, dz]));
            let diagonal =
                |dz| (u.at([-1, -1, dz]) + u.at([-1, 1, dz])) + (u.at([1, -1, dz]) + u.at([1, 1, dz]));
            let shells = [
                centre(0),
                cross(0) + (centre(-1) + centre(1)),
                diagonal(0) + (cross(-1) + cross(1)),
                diagonal(-1) + diagonal(1),
            ];
            let terms = (0..weights.len()).map(|shell| table.at(0, shell) * shells[shell]);
            c.update(u, terms.sum::<fieldsmith_kernel::Value>());
        });
        (u, table, sweep)
    });
    let (program, (u, table, sweep)) = traced.map_err(Error::failed)?;
    let mut machine = Machine::new(device, program, &EngineOptions::default())?;
    machine.write_table(table, weights)?;
    Ok((machine, u, sweep))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use fieldsmith_kernel::Axis;

    use super::*;

    const EXTENTS: [usize; 3] = [37, 20, 51];
    const WAVES: [usize; 3] = [3, 7, 11];

    /// The phase is reduced in integers, so that the input is exact to rounding.
    fn plane_wave(cell: [usize; 3]) -> f64 {
        let turns =
            (0..3).map(|axis| (WAVES[axis] * cell[axis] % EXTENTS[axis]) as f64 / EXTENTS[axis] as f64);
        (TAU * turns.sum::<f64>()).cos()
    }

    #[test]
    fn sweeps_multiply_a_plane_wave_by_the_symbol_of_the_stencil() {
        let laplacian = &[6.0, -1.0][..];
        let stiffness = &[8.0 / 3.0, 0.0, -1.0 / 6.0, -1.0 / 12.0][..];
        let mass = &[64.0, 16.0, 4.0, 1.0].map(|weight| weight / 216.0)[..];
        let [a, b, c] = [0, 1, 2].map(|axis| (TAU * WAVES[axis] as f64 / EXTENTS[axis] as f64).cos());
        let symbols = [1.0, 2.0 * (a + b + c), 4.0 * (a * b + b * c + c * a), 8.0 * a * b * c];
        let grid = Axis::ALL.into_iter().fold(Grid::new(&EXTENTS), Grid::periodic);
        // Some tens of roundings, in units of the largest value that the sweeps could produce.
        let precisions = [(Precision::F32, 1e-5), (Precision::F64, 1e-13)];
        for device in fieldsmith_device::testing::devices() {
            for ((precision, tolerance), weights) in
                precisions.into_iter().flat_map(|p| [laplacian, stiffness, mass].map(|w| (p, w)))
            {
                let factor: f64 = weights.iter().zip(symbols).map(|(weight, symbol)| weight * symbol).sum();
                let bound: f64 = weights
                    .iter()
                    .zip([1.0, 6.0, 12.0, 8.0])
                    .map(|(weight, count)| weight.abs() * count)
                    .sum();
                let (mut machine, u, sweep) = load(&device, grid, precision, weights).unwrap();
                for sweeps in [1, 5, 8] {
                    machine
                        .fill_field(u, |[y, z], row| {
                            (0..).zip(row).for_each(|(x, cell)| *cell = plane_wave([x, y, z]))
                        })
                        .unwrap();
                    machine.run(sweep, sweeps as usize).unwrap();
                    for z in 0..EXTENTS[2] {
                        for (place, found) in machine.read_plane::<f64>(u, z).unwrap().into_iter().enumerate()
                        {
                            let exact =
                                factor.powi(sweeps) * plane_wave([place % EXTENTS[0], place / EXTENTS[0], z]);
                            let error = (found - exact).abs() / bound.powi(sweeps);
                            assert!(
                                error < tolerance,
                                "{} {precision} {weights:?}, {sweeps} sweeps: {error:e}",
                                device.info().backend
                            );
                        }
                    }
                }
            }
        }
    }
}
