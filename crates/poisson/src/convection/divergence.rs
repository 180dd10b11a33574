//! Stops a run whose temperature has run away, and says when and where.

use fieldsmith_kernel::Axis;
use fieldsmith_study::units::significant;
use fieldsmith_study::{Diagnostic, Error};

use super::problem::Problem;
use super::simulation::{Sample, Simulation};

/// A run has diverged when a temperature lies this many times further out than the walls could bring it.
const DIVERGED: f64 = 10.0;

impl Simulation {
    pub(super) fn ensure_bounded(&self, sample: &Sample) -> Result<(), Error> {
        let Problem { scales, settings, laplacian, .. } = &self.problem;
        // A flux can heat a corner that is far from any held wall in proportion to the time.
        let heated = if self.problem.is_bounded() { 0.0 } else { scales.diffusion * sample.time };
        let limit = DIVERGED * (scales.range * (0.5 + heated) + settings.noise);
        if sample.extreme <= limit && sample.rms_velocity.is_finite() {
            return Ok(());
        }
        let (mut worst, width) = ((0.0_f64, [0; 3]), laplacian.lines[0].cells);
        for z in 0..laplacian.lines[2].cells {
            for (cell, value) in
                self.machine.read_plane::<f64>(self.equations.temperature, z)?.into_iter().enumerate()
            {
                if value.abs().total_cmp(&worst.0.abs()).is_gt() {
                    worst = (value, [cell % width, cell / width, z]);
                }
            }
        }
        let coordinate = |axis: &Axis| {
            format!(
                "{axis} = {}",
                significant(laplacian.lines[axis.index()].position(worst.1[axis.index()]), 4)
            )
        };
        let place = laplacian.axes.iter().map(coordinate).collect::<Vec<_>>().join(", ");
        Err(Error::failure(
            Diagnostic::error(format!("the run diverged {}", self.moment()))
                .note(format!("the temperature is {:.3e} at {place}", worst.0 + scales.middle))
                .help("use more cells, set `limiter = true`, or lower `courant`"),
        ))
    }

    pub(super) fn moment(&self) -> String {
        format!("in step {}, at time {}", self.steps(), significant(self.sample().time, 6))
    }
}

#[cfg(test)]
mod tests {
    use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
    use fieldsmith_kernel::Precision;
    use fieldsmith_study::{Context, Silent};

    use crate::convection::verify;

    /// Steps follow the flow, so no valid case is known to diverge, and one is spoilt on the way.
    #[test]
    fn a_runaway_or_lost_temperature_fails_with_its_step_and_place() {
        let cpu = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap();
        let context = Context::new(&cpu, Precision::F64, &Silent);
        for (spike, place) in [(100.0, "at x = 0.35, z = 0.55"), (f64::NAN, "NaN at x = ")] {
            let mut simulation = verify::start(&["grid.cells=[10, 10]"], &context).unwrap();
            simulation.take_steps(3, &context).unwrap();
            let spoil = |[_, z]: [usize; 2], row: &mut [f64]| row[3] = if z == 5 { spike } else { 0.0 };
            simulation.machine.fill_field(simulation.equations.temperature, spoil).unwrap();
            let error = simulation.take_steps(3, &context).unwrap_err();
            let text = error.to_string();
            assert!(
                error.exit_code() == 1 && text.contains("diverged in step 4") && text.contains(place),
                "{text}"
            );
        }
    }
}
