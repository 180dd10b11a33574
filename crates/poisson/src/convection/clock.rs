//! Chooses time steps. They change seldom, because each new one reloads the implicit solver, and they divide the
//! time to the next stop evenly, so that no sliver is left.

use serde::{Deserialize, Serialize};

use super::problem::Problem;

/// A short step is stable while Δt λ < 16/9 for the largest eigenvalue λ of −∇².
const EXPLICIT_LIMIT: f64 = 1.6;
/// A step with a solve for heat costs more than this many without one.
const IMPLICIT_COST: f64 = 2.0;
/// Adams–Bashforth stays accurate while a step is at most this times the one before.
const MOST_GROWTH: f64 = 2.0;
/// A new step leaves the flow this much room to quicken, and is kept until it falls to the second share of its limit.
const HEADROOM: f64 = 0.92;
const SLACK: f64 = 0.8;
/// Steps that differ by less are the same but for rounding.
pub const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub length: f64,
    /// Over the length of the one before; zero for the first.
    pub ratio: f64,
    pub is_explicit: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clock {
    pub time: f64,
    pub steps: usize,
    last: Option<f64>,
    courant: f64,
    longest: f64,
    longest_explicit: f64,
}

impl Clock {
    pub fn new(Problem { laplacian, settings, .. }: &Problem) -> Self {
        let eigenvalue: f64 =
            laplacian.axes.iter().map(|axis| 4.0 / laplacian.lines[axis.index()].spacing().powi(2)).sum();
        Self {
            time: 0.0,
            steps: 0,
            last: None,
            courant: settings.courant,
            longest: settings.longest_step,
            longest_explicit: EXPLICIT_LIMIT / eigenvalue,
        }
    }

    /// Moves on by one step towards `stop`, given the fastest explicit rate of the present state.
    pub fn tick(&mut self, pace: f64, stop: f64) -> Step {
        let stable = self.courant / pace;
        // The first step is of first order, and may meet a jump at a wall, so it is short.
        let first = 0.25 * self.longest.min(self.longest_explicit).min(stable);
        let mut ceiling = self.last.map_or(first, |last| self.longest.min(MOST_GROWTH * last));
        if self.longest.min(stable) <= IMPLICIT_COST * self.longest_explicit {
            ceiling = ceiling.min(self.longest_explicit);
        }
        let limit = ceiling.min(stable);
        let kept = self.last.filter(|last| (SLACK * limit..=limit * (1.0 + ROUNDING)).contains(last));
        let (aim, remaining) = (kept.unwrap_or(ceiling.min(HEADROOM * stable)), stop - self.time);
        let count = (remaining / aim * (1.0 - ROUNDING)).ceil().max(1.0);
        let length = remaining / count;
        let ratio = self.last.replace(length).map_or(0.0, |last| length / last);
        self.time = if count == 1.0 { stop } else { self.time + length };
        self.steps += 1;
        Step { length, ratio, is_explicit: length <= self.longest_explicit * (1.0 + 2.0 * ROUNDING) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_keep_their_limits_change_seldom_and_land_on_each_stop() {
        let mut clock =
            Clock { time: 0.0, steps: 0, last: None, courant: 0.5, longest: 1e-3, longest_explicit: 1e-5 };
        let mut changes = 0;
        for stop in [0.1, 0.3, 0.300001, 0.7] {
            while clock.time < stop {
                let pace = 1e4 * clock.time;
                let step = clock.tick(pace, stop);
                assert!(
                    step.length * pace <= 0.5001 && step.length <= 1.0001e-3 && step.ratio <= 2.0001,
                    "{step:?}"
                );
                changes += usize::from((step.ratio - 1.0).abs() > ROUNDING);
            }
            assert_eq!(clock.time, stop);
        }
        // At the limit it would take ∫ 2 pace dt = 4900 steps.
        assert!(clock.steps < 5500 && changes < 80, "{} steps, {changes} changes", clock.steps);
    }
}
