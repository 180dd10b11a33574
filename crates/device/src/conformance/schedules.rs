//! Random schedules, and a tally of what those that ran have covered.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use fieldsmith_compiler::{Dialect, Knob, Schedule, Target};
use fieldsmith_kernel::{Axis, Grid};

use super::expression::pick;
use crate::Prepared;

/// A streamed schedule with most knobs forced. Its tiles are small, so that even a small grid has many.
/// Switches follow `turn`, so that even a few schedules have both settings.
pub fn random_schedule(
    random: &mut Rng,
    target: &Target,
    grid: &Grid,
    most_steps: usize,
    turn: usize,
) -> Schedule {
    let (is_cpu, is_volume) = (target.dialect == Dialect::C, grid.axes().contains(&Axis::Y));
    let mut schedule = Schedule::default();
    for knob in Knob::ALL {
        let values: &[usize] = match (knob, is_cpu) {
            (Knob::Steps, _) if is_volume => &[1, 2, 2, 3, 4],
            (Knob::Steps, _) => &[1, 2, 2, 3, 3, 4, 5, 8, 16],
            (Knob::Vector, true) => &[1, 2, 4, 8, 16],
            (Knob::Vector, false) => &[1, 2, 4, 4, 8],
            (Knob::Rows, false) if is_volume => &[1, 2, 3, 4],
            (Knob::Width, true) => &[16, 32, 48, 64, 100, 256],
            (Knob::Width, false) if is_volume => &[8, 16, 32, 32, 64],
            (Knob::Width, false) => &[16, 32, 32, 48, 64, 128],
            (Knob::Height, true) if is_volume => &[1, 3, 8, 13],
            (Knob::Height, false) if is_volume => &[1, 4, 6, 8, 16],
            (Knob::Depth, _) => &[1, 3, 8, 13, 32, 1000],
            (Knob::Prefetch, _) => &[0, 1, 2, 4],
            (Knob::Unroll, false) => &[1, 2, 3, 4],
            (Knob::Share, false) | (Knob::Bypass, true) => {
                schedule = schedule.with(knob, turn % 2);
                continue;
            }
            _ => continue,
        };
        let value = pick(random, values);
        if knob == Knob::Steps {
            schedule = schedule.with(knob, value.min(most_steps.max(1)));
        } else if random.usize(..6) > 0 {
            schedule = schedule.with(knob, value);
        }
    }
    schedule
}

#[derive(Default)]
pub struct Coverage {
    values: HashMap<Knob, BTreeSet<usize>>,
    has_fused_steps_on_mixed_tiles: bool,
    /// Forced schedules that were due, and those of them that the compiler took.
    pub wanted: usize,
    pub accepted: usize,
}

impl Coverage {
    pub fn record(&mut self, prepared: &Prepared) {
        for knob in Knob::ALL {
            if let Some(value) = prepared.schedule.knob(knob) {
                self.values.entry(knob).or_default().insert(value);
            }
        }
        let has_kernel = |part: &str| prepared.kernels.iter().any(|(name, ..)| name.contains(part));
        self.has_fused_steps_on_mixed_tiles |=
            prepared.steps_per_pass > 1 && has_kernel("_lean") && has_kernel("_class");
    }

    /// What the run should have tried and did not.
    pub fn gap(&self) -> Option<String> {
        let is_fixed = |knob: &Knob| self.values.get(knob).is_some_and(|values| values.len() < 2);
        if self.accepted == 0 || 4 * self.accepted < 3 * self.wanted {
            Some(format!("only {} of {} forced schedules were accepted", self.accepted, self.wanted))
        } else if let Some(knob) = Knob::ALL.into_iter().find(is_fixed) {
            Some(format!("`{}` took only one value", knob.name()))
        } else if !self.has_fused_steps_on_mixed_tiles {
            Some("no pass of several steps had both lean and other tiles".to_owned())
        } else {
            None
        }
    }
}
