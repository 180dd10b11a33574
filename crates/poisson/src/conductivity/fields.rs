//! Potential and flux density in every voxel, for a potential difference of 1.

use std::io::{self, Write};

use fieldsmith_formats::{NpyWriter, VtiArray, VtiGrid, VtiWriter};
use fieldsmith_kernel::Axis;
use fieldsmith_study::{Context, Error, Results};
use rayon::prelude::*;

use super::case::FieldFormat;
use super::circuit::{Circuit, Wall};
use crate::network::{Network, Row, neighbour};

/// About how many voxels are converted between two writes.
const BATCH: usize = 1 << 18;

pub struct Fields<'a> {
    pub circuit: &'a Circuit<'a>,
    /// Zero outside the clusters that span.
    pub solution: Vec<f64>,
}

impl Fields<'_> {
    fn solution_row(&self, row: Row) -> &[f64] {
        &self.solution[self.circuit.specimen.span(row)]
    }

    /// A cluster that touches one wall has its potential. Insulators, and clusters that touch neither, have NaN.
    pub fn potential(&self, row: Row) -> Vec<f32> {
        let solution = self.solution_row(row);
        let mut potential = vec![f32::NAN; solution.len()];
        for (run, contacts) in self.circuit.runs(row) {
            match contacts {
                [true, true] => run.for_each(|x| potential[x] = solution[x] as f32),
                [true, false] => potential[run].fill(1.0),
                [false, true] => potential[run].fill(0.0),
                [false, false] => {}
            }
        }
        potential
    }

    /// For each voxel, the components along some axes: each is the mean over two opposite faces.
    pub fn flux(&self, row: Row, axes: &[Axis]) -> Vec<f32> {
        let mut flux = vec![0.0; self.solution_row(row).len() * axes.len()];
        for (link, &normal) in self.circuit.grid().axes().iter().enumerate() {
            let Some(component) = axes.iter().position(|&axis| axis == normal) else { continue };
            let per_current = self.circuit.flux_density(0.5, normal);
            let places = flux[component..].iter_mut().step_by(axes.len());
            places
                .zip(self.through_both_faces(row, link, normal))
                .for_each(|(flux, sum)| *flux = (per_current * sum) as f32);
        }
        flux
    }

    fn through_both_faces(&self, row @ [y, z]: Row, link: usize, normal: Axis) -> Vec<f64> {
        let (circuit, own) = (self.circuit, self.solution_row(row));
        let [dx, dy, dz] = circuit.offsets()[link];
        let row_at = |sign: i32| {
            neighbour(&circuit.grid(), [0, y, z], [0, sign * dy, sign * dz]).map(|[_, y, z]| [y, z])
        };
        let (mut sums, mut conductances) = (vec![0.0; own.len()], vec![0.0; own.len()]);
        for (from, to, shift) in [(row_at(-1), Some(row), dx as usize), (Some(row), row_at(1), 0)] {
            let Some((from, to)) = from.zip(to) else { continue };
            circuit.conductances(link, from, &mut conductances);
            let drops = self
                .solution_row(from)
                .iter()
                .zip(&self.solution_row(to)[dx as usize..])
                .map(|(high, low)| high - low);
            let currents = drops.zip(&conductances).map(|(drop, conductance)| drop * conductance);
            sums[shift..].iter_mut().zip(currents).for_each(|(sum, current)| *sum += current);
        }
        if normal == circuit.axis {
            circuit.to_walls(&[Wall::Inlet], row, &mut conductances);
            (0..own.len()).for_each(|x| sums[x] += conductances[x] * (1.0 - own[x]));
            circuit.to_walls(&[Wall::Outlet], row, &mut conductances);
            (0..own.len()).for_each(|x| sums[x] += conductances[x] * own[x]);
        }
        sums
    }

    pub fn save(
        &self,
        formats: &[FieldFormat],
        context: &Context,
        results: &mut Results,
    ) -> Result<(), Error> {
        let (grid, axis) = (self.circuit.grid(), self.circuit.axis);
        let cells: Vec<usize> = grid.axes().iter().map(|axis| grid.extents()[axis.index()]).collect();
        let mut write = |file: String, contents: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            context.progress("writing fields", 0, 0)?;
            results.write(&file, contents)
        };
        if formats.contains(&FieldFormat::Npy) {
            let as_npy =
                |out: &mut dyn Write, last_axis: Option<usize>, of_row: &(dyn Fn(Row) -> Vec<f32> + Sync)| {
                    let shape: Vec<usize> = cells.iter().rev().copied().chain(last_axis).collect();
                    let mut writer = NpyWriter::new(out, &shape)?;
                    self.stream(of_row, |values| writer.write(values))?;
                    writer.finish()
                };
            write(format!("potential_{axis}.npy"), &|out| as_npy(out, None, &|row| self.potential(row)))?;
            write(format!("flux_{axis}.npy"), &|out| {
                as_npy(out, Some(cells.len()), &|row| self.flux(row, grid.axes()))
            })?;
        }
        if formats.contains(&FieldFormat::Vti) {
            let spacing: Vec<f64> =
                grid.axes().iter().map(|axis| self.circuit.specimen.spacing[axis.index()]).collect();
            let block = VtiGrid { cells: &cells, origin: &[0.0; 3][..cells.len()], spacing: &spacing };
            write(format!("fields_{axis}.vti"), &|out| {
                let arrays = [VtiArray::new::<f32>("potential", 1), VtiArray::new::<f32>("flux", 3)];
                let mut writer = VtiWriter::new(out, block, &arrays)?;
                self.stream(&|row| self.potential(row), |values| writer.write(values))?;
                self.stream(&|row| self.flux(row, &Axis::ALL), |values| writer.write(values))?;
                writer.finish()
            })?;
        }
        Ok(())
    }

    fn stream(
        &self,
        of_row: &(dyn Fn(Row) -> Vec<f32> + Sync),
        mut write: impl FnMut(&[f32]) -> io::Result<()>,
    ) -> io::Result<()> {
        let [width, height, depth] = self.circuit.grid().extents();
        let (rows, batch) = (height * depth, BATCH.div_ceil(width));
        (0..rows).step_by(batch).try_for_each(|first| {
            let numbers = (first..rows.min(first + batch)).into_par_iter();
            write(&numbers.map(|row| of_row([row % height, row / height])).collect::<Vec<_>>().concat())
        })
    }
}
