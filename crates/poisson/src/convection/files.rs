//! Reads fields back a plane at a time, and writes the final ones without ever holding a volume.

use std::io::{self, Write};

use fieldsmith_formats::{Element, NpyWriter, Thinning, VtiArray, VtiGrid, VtiWriter};
use fieldsmith_kernel::{Axis, Number};
use fieldsmith_study::{Context, Error, Results};

use super::simulation::Simulation;
use crate::discrete::Equation;
use crate::network::Network;
use crate::poisson::files::write;

impl Simulation {
    /// The temperature of the cells at one z, as `[y, x]`.
    pub fn temperature(&self, z: usize) -> Result<Vec<f64>, Error> {
        let plane = self.machine.read_plane::<f64>(self.equations.temperature, z)?;
        Ok(plane.into_iter().map(|departure| departure + self.problem.scales.middle).collect())
    }

    /// The present velocity.
    pub fn flow(&mut self) -> Result<Flow<'_>, Error> {
        self.machine.run_routine(self.equations.find_velocity)?;
        Ok(Flow(self))
    }
}

/// The velocity of a [`Simulation`] at one instant.
pub struct Flow<'a>(pub(super) &'a Simulation);

impl Flow<'_> {
    /// In the cells at one z, as `[y, x]`: the mean of the two faces across each of x, y and z.
    pub fn velocity(&self, z: usize) -> Result<Vec<[f64; 3]>, Error> {
        let Simulation { machine, equations, problem, .. } = self.0;
        let grid = problem.laplacian.grid();
        let [width, height, _] = grid.extents();
        let mut velocity = vec![[0.0; 3]; width * height];
        for (&axis, &field) in grid.axes().iter().zip(&equations.velocity) {
            let high = machine.read_plane::<f64>(field, z)?;
            let beneath =
                if axis == Axis::Z && z > 0 { machine.read_plane(field, z - 1)? } else { Vec::new() };
            for (cell, vector) in velocity.iter_mut().enumerate() {
                let (x, y) = (cell % width, cell / width);
                let low = match axis {
                    Axis::X => grid.resolve(axis, x as i64 - 1).map(|x| high[y * width + x]),
                    Axis::Y => grid.resolve(axis, y as i64 - 1).map(|y| high[y * width + x]),
                    Axis::Z => beneath.get(cell).copied(),
                };
                vector[axis.index()] = 0.5 * (low.unwrap_or(0.0) + high[cell]);
            }
        }
        Ok(velocity)
    }

    /// In 2-D, ψ at the vertices as `[z, x]`. It is zero on the bottom, and ∂ψ/∂z is the velocity along x.
    pub fn stream_function(&self) -> Result<Option<Vec<f64>>, Error> {
        let Simulation { machine, equations, problem, .. } = self.0;
        let ([across, _, up], [along_x, _]) = (problem.laplacian.lines, &equations.velocity[..]) else {
            return Ok(None);
        };
        let mut values = vec![0.0; across.cells + 1];
        for z in 0..up.cells {
            let faces = machine.read_plane::<f64>(*along_x, z)?;
            // The last face is also the first, or else both are walls.
            for velocity in faces.last().into_iter().chain(&faces) {
                values.push(values[values.len() - across.cells - 1] + up.spacing() * velocity);
            }
        }
        Ok(Some(values))
    }
}

/// Evenly spaced cells of the whole box.
pub fn thinning(laplacian: &Equation, stride: impl Fn(usize) -> usize) -> Thinning {
    Thinning::new(&laplacian.grid().whole().0, stride)
}

/// The outer edges of what the samples stand for along an axis.
pub fn extent(laplacian: &Equation, kept: Thinning, axis: Axis) -> [f64; 2] {
    let line = laplacian.lines[axis.index()];
    kept.edges(axis.index()).map(|cells| line.start + line.length * (cells / line.cells as f64))
}

pub fn vti_writer<W: Write>(
    out: W,
    laplacian: &Equation,
    kept: Thinning,
    arrays: &[VtiArray],
) -> io::Result<VtiWriter<W>> {
    let axes = || laplacian.axes.iter().map(|axis| axis.index());
    let cells: Vec<usize> = axes().map(|axis| kept.counts[axis]).collect();
    let origin: Vec<f64> = laplacian.axes.iter().map(|&axis| extent(laplacian, kept, axis)[0]).collect();
    let spacing: Vec<f64> =
        axes().map(|axis| kept.strides[axis] as f64 * laplacian.lines[axis].spacing()).collect();
    VtiWriter::new(out, VtiGrid { cells: &cells, origin: &origin, spacing: &spacing }, arrays)
}

/// Writes the temperature as NPY, from which a run can start, and with the velocity as VTI.
pub fn save<T: Element + Number>(flow: &Flow, context: &Context, results: &mut Results) -> Result<(), Error> {
    let (simulation, laplacian) = (flow.0, &flow.0.problem.laplacian);
    let narrow =
        |values: &[f64]| values.iter().map(|value| T::from_scalar(value.to_scalar())).collect::<Vec<_>>();
    let depth = laplacian.lines[2].cells;
    let planes = |task| (0..depth).map(move |z| context.progress(task, z as u64, depth as u64).map(|()| z));

    write(results, "temperature.npy", |out| {
        let shape: Vec<usize> =
            laplacian.axes.iter().rev().map(|axis| laplacian.lines[axis.index()].cells).collect();
        let mut writer = NpyWriter::<_, T>::new(out, &shape)?;
        for z in planes("writing temperature.npy") {
            writer.write(&narrow(&simulation.temperature(z?)?))?;
        }
        Ok(writer.finish()?)
    })?;
    write(results, "final.vti", |out| {
        let arrays = [VtiArray::new::<T>("temperature", 1), VtiArray::new::<T>("velocity", 3)];
        let mut writer = vti_writer(out, laplacian, thinning(laplacian, |_| 1), &arrays)?;
        for z in planes("writing the temperature") {
            writer.write(&narrow(&simulation.temperature(z?)?))?;
        }
        for z in planes("writing the velocity") {
            writer.write(&narrow(flow.velocity(z?)?.as_flattened()))?;
        }
        Ok(writer.finish()?)
    })
}
