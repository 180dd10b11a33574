//! Steps of porous convection in a cube, once its plumes have formed.

use fieldsmith_device::{Device, EngineOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::convection::{PLUMES_3D, Simulation};
use fieldsmith_study::{CaseFile, Context, Error, Silent};

use super::measure::median_seconds;
use super::output::{Figure, rounded};

/// In units of 1 / Ra. Noise has grown into plumes by about 8, and before that steps are too easy.
const DEVELOPED: f64 = 12.0;

pub fn steps(
    device: &Device,
    cells: [usize; 3],
    precision: Precision,
    options: &EngineOptions,
) -> Result<Figure, Error> {
    // The highest that the walls resolve.
    let rayleigh = 10.0 * cells[2] as f64;
    let mut case = CaseFile::from_text(PLUMES_3D, "bench.toml")?;
    case.set(&format!("grid.cells={cells:?}"))?;
    case.set(&format!("rayleigh={rayleigh}"))?;
    let mut context = Context::new(device, precision, &Silent);
    context.engine = options.clone();
    let mut simulation = Simulation::of_case(&case, &context)?;
    while simulation.sample().time < DEVELOPED / rayleigh {
        simulation.take_steps(1, &context)?;
    }
    let counts = |simulation: &Simulation| {
        [simulation.steps(), simulation.iterations().pressure, simulation.iterations().heat]
    };
    let before = counts(&simulation);
    let seconds = median_seconds(|steps| simulation.take_steps(steps, &context))?;
    let [steps, pressure, heat] = [0, 1, 2].map(|count| (counts(&simulation)[count] - before[count]) as f64);
    Ok(Figure {
        work: format!("convection {precision}"),
        size: cells.into(),
        rate: seconds.recip(),
        unit: "steps/s",
        remarks: vec![
            ("rayleigh", rayleigh),
            ("pressure_cycles", rounded(pressure / steps)),
            ("heat_cycles", rounded(heat / steps)),
            ("rms_velocity", rounded(simulation.sample().rms_velocity)),
        ],
        details: None,
    })
}
