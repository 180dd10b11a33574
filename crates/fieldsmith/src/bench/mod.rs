//! `fieldsmith bench`: rates of the engine, beside the device's ceilings as measured in the same run.

mod ceilings;
mod convection;
mod fieldlines;
mod measure;
mod output;
mod poisson;
mod solid;
mod stencil;
mod teukolsky;
mod wave;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use fieldsmith_device::{EngineOptions, Knob, Schedule, Tuning};
use fieldsmith_kernel::Precision;
use fieldsmith_study::Error;

use crate::compute::Compute;
use crate::terminal::Terminal;
use ceilings::Ceilings;
use measure::{Workload, measure};
use output::Output;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Name {
    /// Only the copy and arithmetic ceilings
    Ceilings,
    /// Ultrasonic waves in 2-D, with absorbers, a probe and receivers
    Wave,
    /// The same in 3-D
    Wave3d,
    /// A full matrix capture by 64 elements, whose shots run in batches
    Capture,
    /// 7- and 27-point stencils
    Stencil,
    /// V(2,2) multigrid cycles on vertices
    Multigrid,
    /// A Poisson solve to 1e-8, with its set-up
    Poisson,
    /// The same with a contrast of a million
    Contrast,
    /// Steps of porous convection in 3-D
    Convection,
    /// Teukolsky modes in f64 and double-double
    Teukolsky,
    /// Force, tangent action and stiffness of finite elements; --size is the cells across a beam
    Solid,
    /// RK4 steps along the field lines of 4320 segments
    Fieldlines,
}

#[derive(Args)]
pub struct Arguments {
    /// What to time [default: all]
    #[arg(value_enum)]
    name: Option<Name>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Cells along each axis, as in 4096 or 1000x600 [default: by benchmark and device]
    #[arg(long, value_delimiter = 'x', value_parser = clap::value_parser!(u32).range(8..=1 << 20))]
    size: Vec<u32>,
    /// Modes in the Teukolsky batch, as in 1,64 [default: one, and enough to fill the device]
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=10_000))]
    modes: Vec<u32>,
    /// For solid: only this element
    #[arg(long, value_parser = ["hex8", "tet10", "tet4"])]
    element: Option<String>,
    /// Time this schedule instead of the usual three; may be repeated
    #[arg(long)]
    schedule: Vec<Schedule>,
    /// Search the knobs that each schedule leaves open
    #[arg(long)]
    tune: bool,
    /// Draw the roofline, as PNG
    #[arg(long, value_name = "FILE")]
    roofline: Option<PathBuf>,
    /// Write the source of every kernel timed
    #[arg(long, value_name = "DIR")]
    emit_source: Option<PathBuf>,
    #[command(flatten)]
    fieldlines: fieldlines::Arguments,
    #[command(flatten)]
    compute: Compute,
}

pub fn bench(arguments: Arguments) -> Result<(), Error> {
    if arguments.name == Some(Name::Teukolsky) {
        return teukolsky::alone(&arguments);
    }
    if let Some(precision) = arguments.compute.precision {
        fieldsmith_study::ensure_offered("bench", &[Precision::F32, Precision::F64], precision)?;
    }
    let terminal = Terminal::new(None, false)?;
    let device = arguments.compute.open(&terminal)?;
    let is_wanted = |name| arguments.name.is_none_or(|only| only == name);
    let is_cpu = device.info().backend == "cpu";
    let both = [Precision::F32, Precision::F64]
        .into_iter()
        .filter(|&precision| precision == Precision::F32 || device.info().has_f64);
    let precisions: Vec<_> = arguments.compute.precision.map_or(both.collect(), |only| vec![only]);

    let ceilings = Ceilings::measure(&device, &precisions)?;
    let mut output = Output::begin(&device, ceilings, arguments.json)?;
    let wave_precision = precisions[0];
    if is_wanted(Name::Wave) {
        let size = arguments.extents(if is_cpu { [4096; 2] } else { [8192; 2] })?;
        arguments.time(
            &mut wave::workload(&device, &size, wave_precision)?,
            "efit2d",
            wave_precision,
            &mut output,
        )?;
    }
    if is_wanted(Name::Wave3d) {
        let size = arguments.extents(if is_cpu { [256; 3] } else { [448; 3] })?;
        arguments.time(
            &mut wave::workload(&device, &size, wave_precision)?,
            "efit3d",
            wave_precision,
            &mut output,
        )?;
    }
    if is_wanted(Name::Stencil) {
        let size = arguments.extents(if is_cpu { [384; 3] } else { [512; 3] })?;
        for (&precision, points) in precisions.iter().flat_map(|precision| [(precision, 7), (precision, 27)])
        {
            let mut workload = stencil::workload(&device, size, points, precision)?;
            arguments.time(&mut workload, &format!("stencil{points}"), precision, &mut output)?;
        }
    }
    let finest = precisions[precisions.len() - 1];
    for options in arguments.routine_options() {
        if is_wanted(Name::Capture) {
            let size = arguments.extents(if is_cpu { [400, 240] } else { [1000, 600] })?;
            output.figure(wave::capture(&device, size, wave_precision, &options)?)?;
        }
        if is_wanted(Name::Multigrid) {
            output.figure(poisson::cycles(&device, arguments.extents([257; 3])?, &options)?)?;
        }
        if is_wanted(Name::Poisson) {
            let size = arguments.extents(if is_cpu { [256; 3] } else { [512; 3] })?;
            output.figure(poisson::solve(&device, size, None, finest, &options)?)?;
        }
        if is_wanted(Name::Convection) {
            let size = arguments.extents(if is_cpu { [64; 3] } else { [256; 3] })?;
            output.figure(convection::steps(&device, size, precisions[0], &options)?)?;
        }
        for size in arguments.fieldlines.sizes(is_cpu).into_iter().filter(|_| is_wanted(Name::Fieldlines)) {
            output.figure(arguments.fieldlines.time(&device, size, finest, &options)?)?;
        }
        if is_wanted(Name::Contrast) {
            output.figure(poisson::solve(
                &device,
                arguments.extents([96; 3])?,
                Some(1e6),
                finest,
                &options,
            )?)?;
        }
    }
    if is_wanted(Name::Teukolsky) && finest == Precision::F64 {
        teukolsky::time(&device, &arguments, &output)?;
    }
    if is_wanted(Name::Solid) {
        for (shape, sizes) in solid::ELEMENTS
            .into_iter()
            .filter(|(shape, _)| arguments.element.as_deref().is_none_or(|only| only == shape.name()))
        {
            let [across] = arguments.extents([sizes[usize::from(!is_cpu)]])?;
            for way in solid::ways(arguments.routine_options()) {
                solid::time(&device, (shape, across), finest, &way, &output)?;
            }
        }
    }
    output.finish(arguments.roofline.as_deref())
}

impl Arguments {
    fn extents<const AXES: usize>(&self, default: [usize; AXES]) -> Result<[usize; AXES], Error> {
        let given: Vec<usize> = self.size.iter().map(|&cells| cells as usize).collect();
        match given[..] {
            [] => Ok(default),
            [cells] => Ok([cells; AXES]),
            _ => given.try_into().map_err(|_| {
                fieldsmith_study::Diagnostic::error(format!(
                    "`--size` takes one number or {AXES} for this benchmark"
                ))
                .into()
            }),
        }
    }

    fn options(&self, schedule: Option<&Schedule>) -> EngineOptions {
        let tuning = if self.tune { Tuning::Full } else { Tuning::Off };
        EngineOptions { schedule: schedule.cloned(), tuning, source_folder: self.emit_source.clone() }
    }

    /// Whole solvers run under their defaults, unless schedules were asked for.
    fn routine_options(&self) -> Vec<EngineOptions> {
        match &self.schedule[..] {
            [] => vec![self.options(None)],
            asked => asked.iter().map(|schedule| self.options(Some(schedule))).collect(),
        }
    }

    /// Global memory against local memory against several steps a pass, unless other schedules were asked for.
    fn time(
        &self,
        workload: &mut dyn Workload,
        work: &str,
        precision: Precision,
        output: &mut Output,
    ) -> Result<(), Error> {
        let usual = [Schedule::Direct, Schedule::default().with(Knob::Steps, 1), Schedule::default()];
        let schedules = if self.schedule.is_empty() { &usual[..] } else { &self.schedule };
        let chain = workload.chain();
        workload.machine().precompile(chain, schedules);
        for schedule in schedules {
            match workload.machine().prepare_with(chain, 0, &self.options(Some(schedule))) {
                Ok(prepared) => output.row(work, precision, measure(workload, prepared)?)?,
                Err(error) if schedules.len() > 1 => output.skip(work, schedule, &error),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
