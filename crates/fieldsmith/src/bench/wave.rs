//! The wave solver's speed cases, through the loop that `run` uses.

use std::time::Instant;

use fieldsmith_device::{Device, EngineOptions, Machine};
use fieldsmith_kernel::{Chain, Precision};
use fieldsmith_study::{CaseFile, Context, Error, Silent};
use fieldsmith_wave::{LARGE_2D, LARGE_3D, LARGE_CAPTURE, Simulation, Survey};

use super::measure::Workload;
use super::output::{Figure, rounded};

pub struct Wave<'a> {
    simulation: Simulation,
    context: Context<'a>,
}

/// The specimen's side spans the fewest of `cells`, and longer axes extend it. Absorbers come on top.
pub fn workload<'a>(device: &'a Device, cells: &[usize], precision: Precision) -> Result<Wave<'a>, Error> {
    let (text, side, axes) = match cells.len() {
        2 => (LARGE_2D, 0.4096, &["x", "z"][..]),
        _ => (LARGE_3D, 0.0448, &["x", "y", "z"][..]),
    };
    let spacing = side / cells.iter().copied().min().unwrap_or(1) as f64;
    let mut case = CaseFile::from_text(text, "bench.toml")?;
    case.set(&format!("grid.spacing={spacing:e}"))?;
    for (axis, &count) in axes.iter().zip(cells) {
        case.set(&format!("grid.{axis}=[0, {:e}]", count as f64 * spacing))?;
    }
    let context = Context::new(device, precision, &Silent);
    let mut simulation = Simulation::new(&case, &context)?;
    simulation.fill_with_noise(1)?;
    Ok(Wave { simulation, context })
}

/// A whole capture from rest, counting only the cells of its shots. The time includes the loading of every batch
/// and the return of its traces, but not compiling.
pub fn capture(
    device: &Device,
    cells: [usize; 2],
    precision: Precision,
    options: &EngineOptions,
) -> Result<Figure, Error> {
    // The specimen stays 50 mm wide, so that the array fits it.
    let spacing = 0.05 / cells[0] as f64;
    let mut case = CaseFile::from_text(LARGE_CAPTURE, "bench.toml")?;
    case.set(&format!("grid.spacing={spacing:e}"))?;
    case.set(&format!("grid.z=[0, {:e}]", cells[1] as f64 * spacing))?;
    let mut context = Context::new(device, precision, &Silent);
    context.engine = options.clone();
    let mut survey = Survey::new(&case, &context)?;
    let (shots, started) = (survey.shots(), Instant::now());
    survey.run(&Vec::from_iter(0..shots), &context, |_, _| Ok(()))?;
    let seconds = started.elapsed().as_secs_f64() - survey.compile_seconds;
    Ok(Figure {
        work: format!("capture {precision}"),
        size: cells.into(),
        rate: (shots * survey.cells()) as f64 * survey.steps() as f64 / seconds / 1e9,
        unit: "Gcell/s",
        remarks: vec![
            ("shots", shots as f64),
            ("shots_per_batch", survey.batch_size(shots) as f64),
            ("steps", survey.steps() as f64),
            ("seconds", rounded(seconds)),
            ("setup_seconds", rounded(survey.setup_seconds)),
        ],
        details: None,
    })
}

impl Workload for Wave<'_> {
    fn machine(&mut self) -> &mut Machine {
        self.simulation.machine()
    }

    fn chain(&self) -> Chain {
        self.simulation.step_chain()
    }

    fn advance(&mut self, steps: usize) -> Result<(), Error> {
        self.simulation.advance(steps, &self.context)
    }
}
