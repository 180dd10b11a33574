//! Writes the solution as NPY and VTI, without ever holding it whole.

use std::io::{self, Write};

use fieldsmith_formats::{Element, NpyWriter, VtiArray, VtiGrid, VtiWriter};
use fieldsmith_kernel::{Number, Precision};
use fieldsmith_study::{Context, Error, Results};

use super::solution::{Solution, Statistics};
use crate::discrete::{Line, Scheme};

/// Writes both files in the run's precision. `visit` sees each z with its values and errors.
pub fn save(
    solution: &Solution,
    context: &Context,
    results: &mut Results,
    visit: impl FnMut(usize, &[f64], Option<&[f64]>),
) -> Result<Statistics, Error> {
    match context.precision {
        Precision::F32 => save_as::<f32>(solution, context, results, visit),
        Precision::F64 | Precision::Dd => save_as::<f64>(solution, context, results, visit),
    }
}

fn save_as<T: Element + Number>(
    solution: &Solution,
    context: &Context,
    results: &mut Results,
    mut visit: impl FnMut(usize, &[f64], Option<&[f64]>),
) -> Result<Statistics, Error> {
    let equation = &solution.problem.equation;
    let lines: Vec<Line> = equation.axes.iter().map(|axis| equation.lines[axis.index()]).collect();
    let narrow =
        |values: &[f64]| values.iter().map(|value| T::from_scalar(value.to_scalar())).collect::<Vec<_>>();
    let depth = solution.shape()[2];

    let statistics = write(results, "solution.npy", |out| {
        let shape: Vec<usize> = lines.iter().rev().map(Line::points).collect();
        let mut writer = NpyWriter::<_, T>::new(out, &shape)?;
        let statistics = solution.survey::<Stopped>(|z, values, errors| {
            context.progress("writing solution.npy", z as u64, depth as u64)?;
            visit(z, values, errors);
            Ok(writer.write(&narrow(values))?)
        })?;
        writer.finish()?;
        Ok(statistics)
    })?;
    write(results, "solution.vti", |out| {
        let cells: Vec<usize> = lines.iter().map(|line| line.cells).collect();
        let (origin, spacing): (Vec<f64>, Vec<f64>) =
            lines.iter().map(|line| (line.start, line.spacing())).unzip();
        let (grid, arrays) =
            (VtiGrid { cells: &cells, origin: &origin, spacing: &spacing }, [VtiArray::new::<T>("u", 1)]);
        let mut writer = match equation.scheme() {
            Scheme::Cell => VtiWriter::new(out, grid, &arrays),
            Scheme::Vertex | Scheme::Trilinear => VtiWriter::on_vertices(out, grid, &arrays),
        }?;
        for z in 0..depth {
            context.progress("writing solution.vti", z as u64, depth as u64)?;
            writer.write(&narrow(&solution.plane(z)?))?;
        }
        Ok(writer.finish()?)
    })?;
    Ok(statistics)
}

/// Why a file was not finished.
pub enum Stopped {
    Disk(io::Error),
    /// The device failed, or the user interrupted.
    Run(Error),
}

impl From<io::Error> for Stopped {
    fn from(cause: io::Error) -> Self {
        Self::Disk(cause)
    }
}

impl From<Error> for Stopped {
    fn from(cause: Error) -> Self {
        Self::Run(cause)
    }
}

pub fn write<T>(
    results: &mut Results,
    file: &str,
    contents: impl FnOnce(&mut dyn Write) -> Result<T, Stopped>,
) -> Result<T, Error> {
    let mut outcome = None;
    let written = results.write(file, |out| match contents(out) {
        Ok(value) => {
            outcome = Some(Ok(value));
            Ok(())
        }
        Err(Stopped::Disk(cause)) => Err(cause),
        Err(Stopped::Run(cause)) => {
            outcome = Some(Err(cause));
            Err(io::ErrorKind::Other.into())
        }
    });
    let value = outcome.transpose()?;
    written.map(|()| value.expect("a file that was written has given its value"))
}
