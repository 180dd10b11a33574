//! The wave solver's speed cases, from a random field, through the loop that `run` uses.

use fieldsmith_device::{Device, Machine};
use fieldsmith_kernel::{Chain, Precision};
use fieldsmith_study::{CaseFile, Context, Error, Silent};
use fieldsmith_wave::{LARGE_2D, LARGE_3D, Simulation};

use super::measure::Workload;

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
