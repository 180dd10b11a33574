//! What `fieldsmith run` and `fieldsmith check` do with a conductivity case.

use std::time::Instant;

use fieldsmith_kernel::{Axis, Precision};
use fieldsmith_study::field::AxisName;
use fieldsmith_study::keys::at_least_one;
use fieldsmith_study::units::{Length, bytes, significant};
use fieldsmith_study::words::{by, counted};
use fieldsmith_study::{
    CaseFile, Context, Diagnostic, Error, FilledCase, Job, OneOrMany, Performance, Results,
};

use super::case::Case;
use super::circuit::Circuit;
use super::experiment::{Experiment, Measurement};
use super::fields::Fields;
use super::pictures::{draw_fields, draw_specimen};
use super::specimen::{Specimen, describe_size, memory_needed};
use super::{image, spheres};
use crate::residuals;
use crate::solve::{Limits, Unsolved};

/// A mismatch above this is worth a warning, unless the tolerance allows it.
const NOTABLE_MISMATCH: f64 = 1e-3;

pub struct ConductivityJob {
    case: Case,
    specimen: Specimen,
    axes: Vec<Axis>,
    limits: Limits,
    memory_bytes: f64,
}

/// The limits of a case that names none.
pub fn default_limits(precision: Precision) -> Limits {
    Limits { tolerance: if precision == Precision::F32 { 1e-6 } else { 1e-10 }, iterations: 500 }
}

impl ConductivityJob {
    pub fn new(file: &CaseFile, context: &Context) -> Result<Self, Error> {
        let mut case: Case = file.parse()?;
        let limits = read_limits(&mut case, context.precision)?;
        let specimen = match (&mut case.image, &case.spheres) {
            (Some(image), None) => image::read(image, file, context)?,
            (None, Some(given)) => spheres::generate(given, context)?,
            (None, None) => {
                return Err(Diagnostic::error("the case needs `image`")
                    .help("add, say, `image = \"scan.tif\"`")
                    .into());
            }
            (Some(_), Some(_)) => {
                return Err(Diagnostic::error("a case has `image` or `spheres`, not both")
                    .at_key("spheres", "")
                    .into());
            }
        };
        let axes = read_axes(&mut case, specimen.grid.axes())?;
        Ok(Self { memory_bytes: memory_needed(&specimen.grid, context), case, specimen, axes, limits })
    }

    fn measure(
        &self,
        axis: Axis,
        context: &Context,
        results: &mut Results,
        log: &mut Log,
    ) -> Result<(), Error> {
        context.progress("finding clusters", 0, 0)?;
        let started = Instant::now();
        let circuit = Circuit::new(&self.specimen, axis);
        log.seconds[0] += started.elapsed().as_secs_f64();
        if circuit.spanning_voxels() == 0 {
            context.warn(
                Diagnostic::warning(format!("the specimen does not percolate along {axis}"))
                    .note("no cluster of conducting voxels, joined by their faces, touches both walls"),
            );
            self.report(axis, &Measurement::default(), results);
            return Ok(());
        }
        context.progress("setting up", 0, 0)?;
        let mut experiment = Experiment::load(&circuit, context)?;
        let measurement = experiment.run(self.limits, context).map_err(|Unsolved { error, history }| {
            log.histories.push((axis, history));
            error
        })?;
        log.add(axis, &measurement, self.specimen.grid.cells());
        self.warn_of_rounding(axis, &measurement, context);
        self.report(axis, &measurement, results);
        let fields = Fields { circuit: &circuit, solution: experiment.into_potential()? };
        draw_fields(&fields, results)?;
        fields.save(&self.case.output.formats, context, results)
    }

    fn warn_of_rounding(&self, axis: Axis, measurement: &Measurement, context: &Context) {
        let (&Measurement { rounding, mismatch, .. }, tolerance) = (measurement, self.limits.tolerance);
        let mut faults = Vec::new();
        if rounding > tolerance {
            faults.push(format!("the conductivity is good to about {}", significant(rounding, 1)));
        }
        if mismatch > NOTABLE_MISMATCH.max(tolerance.sqrt()) {
            faults.push(format!(
                "the fluxes at the two walls differ by {} of the flux",
                significant(mismatch, 1)
            ));
        }
        if !faults.is_empty() {
            let message = format!(
                "rounding in {} ended the solve along {axis}: {}",
                context.precision,
                faults.join(", and ")
            );
            context.warn(Diagnostic::warning(message));
        }
    }

    fn report(&self, axis: Axis, measurement: &Measurement, results: &mut Results) {
        let (&Measurement { conductivity, spanning_voxels, mismatch, .. }, pores) =
            (measurement, self.specimen.pores);
        let percolates = spanning_voxels > 0;
        let formation_factor = pores.conductivity.filter(|_| percolates).map(|pore| pore / conductivity);
        let tortuosity_factor = formation_factor.map(|factor| factor * pores.porosity);
        let key = |name: &str| format!("{axis}.{name}");
        results.set(&key("conductivity"), conductivity);
        results.set(&key("formation_factor"), formation_factor);
        results.set(&key("tortuosity_factor"), tortuosity_factor);
        results.set(&key("percolates"), percolates);
        results.set(&key("iterations"), measurement.iterations());
        results.set(&key("mismatch"), percolates.then_some(mismatch));
        results.set(&key("spanning_fraction"), spanning_voxels as f64 / self.specimen.grid.cells() as f64);

        if !percolates {
            return results.row(format!("Conductivity along {axis}"), "0 (does not percolate)");
        }
        results.row(format!("Conductivity along {axis}"), significant(conductivity, 7));
        if let Some((formation, tortuosity)) = formation_factor.zip(tortuosity_factor) {
            results.row(format!("Formation factor along {axis}"), significant(formation, 6));
            results.row(format!("Tortuosity factor along {axis}"), significant(tortuosity, 6));
        }
        let (iterations, mismatch) = (measurement.iterations(), significant(mismatch, 2));
        results.row(
            format!("Solve along {axis}"),
            format!("{}; inlet and outlet differ by {mismatch}", counted(iterations, "iteration")),
        );
    }
}

impl Job for ConductivityJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let Specimen { grid, spacing, range, pores, .. } = &self.specimen;
        let sides = by(grid.axes().iter().map(|axis| Length(spacing[axis.index()])));
        let sides = if *spacing == [1.0; 3] { String::new() } else { format!(" of {sides}") };
        results.row("Specimen", format!("{} voxels{sides}", describe_size(grid)));
        let conductivities = match range.map(|conductivity| significant(conductivity, 4)) {
            _ if range[1] == 0.0 => "nothing conducts".to_owned(),
            [least, greatest] if least == greatest => least,
            [least, greatest] => format!("{least} to {greatest}"),
        };
        results.row("Phase conductivity", conductivities);
        results.row("Porosity", significant(pores.porosity, 6));
        results.row("Memory", format!("about {}", bytes(self.memory_bytes)));
        draw_specimen(&self.specimen, results)
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        results.set("porosity", self.specimen.pores.porosity);
        let mut log = Log::default();
        let outcome = self.axes.iter().try_for_each(|&axis| self.measure(axis, context, results, &mut log));
        outcome.and(log.save(results))
    }
}

/// What the solves have taken, failed ones included.
#[derive(Default)]
struct Log {
    histories: Vec<(Axis, Vec<f64>)>,
    seconds: [f64; 3],
    voxels_solved: usize,
}

impl Log {
    fn add(&mut self, axis: Axis, measurement: &Measurement, voxels: usize) {
        self.histories.push((axis, measurement.history.clone()));
        self.seconds.iter_mut().zip(measurement.seconds).for_each(|(total, seconds)| *total += seconds);
        self.voxels_solved += voxels;
    }

    fn save(&self, results: &mut Results) -> Result<(), Error> {
        results.performance(Performance::new(self.seconds, self.voxels_solved as f64 / 1e6, "Mvoxel/s"));
        for (axis, history) in &self.histories {
            residuals::save(&format!("residuals_{axis}.csv"), history, results)?;
        }
        if self.histories.iter().all(|(_, history)| history.len() < 2) {
            return Ok(());
        }
        let named = self.histories.iter().map(|(axis, history)| (format!("along {axis}"), &history[..]));
        residuals::draw(&named.collect::<Vec<_>>(), None, results)
    }
}

fn read_limits(case: &mut Case, precision: Precision) -> Result<Limits, Diagnostic> {
    let defaults = default_limits(precision);
    let tolerance = *case.tolerance.get_or_insert(defaults.tolerance);
    let iterations = at_least_one(*case.max_iterations.get_or_insert(defaults.iterations), "max_iterations")?;
    if !(tolerance > 0.0 && tolerance <= 0.01) {
        return Err(Diagnostic::error("`tolerance` must be positive, and at most 0.01").at("tolerance", ""));
    }
    Ok(Limits { tolerance, iterations })
}

fn read_axes(case: &mut Case, present: &[Axis]) -> Result<Vec<Axis>, Diagnostic> {
    let all =
        [AxisName::X, AxisName::Y, AxisName::Z].into_iter().filter(|&name| present.contains(&name.into()));
    let names = case.axes.get_or_insert_with(|| OneOrMany(all.collect()));
    let axes: Vec<Axis> = names.0.iter().map(|&name| name.into()).collect();
    let fault = if axes.is_empty() {
        "name at least one"
    } else if !axes.iter().all(|axis| present.contains(axis)) {
        "a picture has only the axes x and z"
    } else if (1..axes.len()).any(|place| axes[..place].contains(&axes[place])) {
        "one is named twice"
    } else {
        return Ok(axes);
    };
    Err(Diagnostic::error("these axes cannot be measured").at("axes", fault))
}
