//! The steps of a member, and which of them are sampled.

use std::ops::Range;

use fieldsmith_kernel::DoubleDouble;
use fieldsmith_study::Diagnostic;

const MOST_STEPS: f64 = 1e9;

/// A ratio within this of a whole number is taken for it.
const SLACK: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Between samples.
    pub interval: DoubleDouble,
    pub steps_per_sample: usize,
    /// How many samples follow the one at T = 0.
    pub samples: usize,
}

/// A length of time that the case gave, or else the one that suits it.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    Given(DoubleDouble),
    Suitable(f64),
}

fn times_to_cover(whole: DoubleDouble, part: DoubleDouble) -> f64 {
    ((whole / part).to_f64() - SLACK).ceil().max(1.0)
}

impl Clock {
    /// The run ends with the first sample at or after `duration`.
    pub fn new(duration: DoubleDouble, step: Choice, interval: Choice) -> Result<Self, Diagnostic> {
        let longest_step = match step {
            Choice::Given(step) => step,
            Choice::Suitable(step) => step.into(),
        };
        let interval = match (interval, step) {
            (Choice::Given(interval), _) => interval,
            (Choice::Suitable(interval), Choice::Suitable(_)) => {
                duration / times_to_cover(duration, interval.into())
            }
            // A whole number of the given steps, and if possible one that divides the run.
            (Choice::Suitable(interval), Choice::Given(step)) => {
                let most = (interval / step.to_f64() + SLACK).clamp(1.0, 1e6) as u64;
                let steps = times_to_cover(duration, step) as u64;
                let divisor = (most.div_ceil(8)..=most).rev().find(|&count| steps.is_multiple_of(count));
                step * divisor.unwrap_or(most) as f64
            }
        };
        let (samples, steps_per_sample) =
            (times_to_cover(duration, interval), times_to_cover(interval, longest_step));
        if samples * steps_per_sample > MOST_STEPS {
            let steps = samples * steps_per_sample;
            return Err(Diagnostic::error(format!(
                "the run would take {steps:.1e} steps; the limit is a billion"
            ))
            .at(
                "duration",
                format!("{} in steps of {:.2e}", duration.to_f64(), interval.to_f64() / steps_per_sample),
            ));
        }
        Ok(Self { interval, steps_per_sample: steps_per_sample as usize, samples: samples as usize })
    }

    pub fn step(&self) -> DoubleDouble {
        self.interval / self.steps_per_sample as f64
    }

    pub fn steps(&self) -> usize {
        self.samples * self.steps_per_sample
    }

    pub fn time(&self, sample: usize) -> DoubleDouble {
        self.interval * sample as f64
    }

    pub fn end(&self) -> f64 {
        self.time(self.samples).to_f64()
    }

    /// The samples from one time up to and including another.
    pub fn samples_between(&self, from: f64, to: f64) -> Range<usize> {
        let [from, to] = [from, to.min(self.end())].map(|time| time / self.interval.to_f64());
        (from.min(to + 1.0) - SLACK).ceil() as usize..(to + SLACK) as usize + 1
    }
}
