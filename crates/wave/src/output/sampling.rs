//! Traces at other times than those of the steps.

use std::f64::consts::{PI, TAU};

use fieldsmith_study::keys::positive;
use fieldsmith_study::units::Frequency;
use fieldsmith_study::{Context, Diagnostic};

use crate::model::Model;
use crate::transducers::{Trace, Traces};

/// The filter is a sinc under a Blackman window, which reaches this many of the longer intervals each way. With this
/// cut-off, in units of the lower rate, it passes all below a third of that rate and stops all above a half.
const REACH: f64 = 16.0;
const CUT_OFF: f64 = 0.415;
/// At fewer samples to a period of the pulse's effective frequency, the filter takes some of the pulse.
const FEWEST_SAMPLES_A_PERIOD: f64 = 5.0;

/// Even times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub start: f64,
    pub interval: f64,
    pub samples: usize,
}

impl Sampling {
    /// The middles of a model's steps.
    fn of_steps(model: &Model) -> Self {
        Self { start: 0.5 * model.time_step, interval: model.time_step, samples: model.steps }
    }

    /// That of a model's results.
    pub fn read(model: &Model, context: &Context) -> Result<Self, Diagnostic> {
        const PATH: &str = "output.sample_rate";
        let Some(Frequency(rate)) = model.case.output.sample_rate else { return Ok(Self::of_steps(model)) };
        let periods = positive(rate, PATH)? * model.case.duration.0;
        if !(2.0..=f64::from(1 << 24)).contains(&periods) {
            let error = Diagnostic::error("`sample_rate` is out of range");
            return Err(error.at(PATH, "it must give between 2 and 16777216 samples over the duration"));
        }
        let pulses = model.couplings.iter().filter_map(|coupling| coupling.transducer.pulse.as_ref());
        let needed = FEWEST_SAMPLES_A_PERIOD
            * pulses.map(|pulse| pulse.wavelet.effective_frequency()).fold(0.0, f64::max);
        if rate < needed {
            let warning = Diagnostic::warning("the sample rate is too low for the signal")
                .at(PATH, format!("frequencies above {} are weakened or removed", Frequency(rate / 3.0)));
            context.warn(warning.help(format!("{} would keep the pulse", Frequency(needed))));
        }
        Ok(Self { start: 0.0, interval: rate.recip(), samples: (periods + 1e-6) as usize + 1 })
    }

    /// Filters and resamples the traces of steps, as far as they go.
    pub fn apply(self, traces: Traces) -> Traces {
        let Some(time_step) = traces.times.first().map(|middle| 2.0 * middle) else { return traces };
        if (self.start, self.interval) == (0.5 * time_step, time_step) {
            return traces;
        }
        let (last, stride) = (traces.times.len() as i64 - 1, (self.interval / time_step).max(1.0));
        let times = (0..self.samples).map(|sample| self.start + sample as f64 * self.interval);
        let times: Vec<f64> = times.take_while(|&time| time <= (last + 2) as f64 * time_step).collect();
        let empty = |trace: &Trace| Trace {
            name: trace.name.clone(),
            values: Vec::with_capacity(times.len()),
            ..*trace
        };
        let mut columns: Vec<Trace> = traces.columns.iter().map(empty).collect();
        for time in &times {
            let middle = time / time_step - 0.5;
            let steps = (middle - REACH * stride).ceil() as i64..=(middle + REACH * stride).floor() as i64;
            let weights: Vec<f64> =
                steps.clone().map(|step| filter((step as f64 - middle) / stride)).collect();
            let total: f64 = weights.iter().sum();
            for (column, Trace { values, .. }) in columns.iter_mut().zip(&traces.columns) {
                // A trace starts from rest. Turning it about its last sample keeps its value and slope there.
                let at = |step: i64| usize::try_from(step).map_or(0.0, |step| values[step]);
                let continued =
                    |step: i64| if step <= last { at(step) } else { 2.0 * at(last) - at(2 * last - step) };
                let sum: f64 =
                    steps.clone().zip(&weights).map(|(step, weight)| weight * continued(step)).sum();
                column.values.push(sum / total);
            }
        }
        Traces { times, columns }
    }
}

fn filter(offset: f64) -> f64 {
    let (phase, turn) = (TAU * CUT_OFF * offset, PI * offset / REACH);
    let sinc = if phase == 0.0 { 1.0 } else { phase.sin() / phase };
    sinc * (0.42 + 0.5 * turn.cos() + 0.08 * (2.0 * turn).cos())
}
