//! One hole and what excites it, with its grid and its steps.

use fieldsmith_kernel::DoubleDouble;
use fieldsmith_study::keys::within;
use fieldsmith_study::units::significant;
use fieldsmith_study::{CaseFile, Decimal, Diagnostic, OneOrMany};

use super::clock::{Choice, Clock};
use super::lists::Entry;
use super::{Excitation, HIGHEST_L, defaults};
use crate::case::Case;
use crate::hole::BlackHole;
use crate::worldline::Worldline;

const MOST_INTERVALS: usize = 100_000;

/// The strain needs so many samples.
const FEWEST_SAMPLES: usize = 2;

pub struct Member {
    pub hole: BlackHole,
    pub excitation: Excitation,
    pub intervals: usize,
    pub l_max: i32,
    pub clock: Clock,
    /// Where the strain and the fluxes start.
    pub average_from: f64,
    pub highest_frequency: f64,
}

/// The hole of one member, and what excites it.
pub fn physics(file: &CaseFile, case: &Case, member: usize) -> Result<(BlackHole, Excitation), Diagnostic> {
    let spin = Entry::of(&case.spin, "spin", member);
    if !(spin.value.0 >= 0.0 && spin.value.to_f64() < 1.0) {
        let refusal =
            Diagnostic::error("the spin must lie from 0 up to but not including 1").at(spin.path, "");
        return Err(if spin.value.0 < 0.0 {
            refusal.help("for a retrograde orbit, make `orbit.x` negative")
        } else {
            refusal
        });
    }
    let hole = BlackHole::new(spin.value.0);
    Ok((hole, Excitation::new(file, case, member, hole)?))
}

impl Member {
    /// `highest_m` is that of the batch's modes, whether or not the case lists them.
    pub fn new(
        case: &Case,
        index: usize,
        (hole, excitation): (BlackHole, Excitation),
        highest_m: i32,
    ) -> Result<Self, Diagnostic> {
        let time = |list: &Option<OneOrMany<Decimal>>, key: &str| {
            let entry = Entry::if_given(list, key, index);
            entry
                .map(|entry| within(entry.value.to_f64(), &entry.path, 1e-9..=1e9).map(|_| entry))
                .transpose()
        };
        let given_start = Entry::if_given(&case.average_from, "average_from", index);
        let start = match (&given_start, &excitation) {
            (Some(start), _) => within(start.value, &start.path, 0.0..=1e9)?,
            (None, Excitation::Particle(worldline)) => defaults::settling_time(hole, worldline),
            (None, Excitation::Pulse(_)) => 0.0,
        };
        let given_duration = time(&case.duration, "duration")?;
        let default_duration =
            || Decimal::new(defaults::duration(case, &excitation, start).clamp(1e-9, 1e9)).0;
        let duration = given_duration.as_ref().map_or_else(default_duration, |entry| entry.value.0);

        let l_max = choose_l_max(case, index, hole, &excitation, highest_m)?;
        let intervals = match Entry::if_given(&case.grid.intervals, "grid.intervals", index) {
            Some(entry) => within(entry.value, &entry.path, 8..=MOST_INTERVALS)?,
            None => match defaults::intervals(case, hole, &excitation, highest_m, duration.to_f64()) {
                needed if needed <= MOST_INTERVALS as f64 => needed as usize,
                needed => {
                    let message =
                        format!("case {index} needs {needed:.1e} intervals; the limit is {MOST_INTERVALS}");
                    return Err(Diagnostic::error(message).at("grid.intervals", "").note(
                        "the grid has to resolve the particle at its furthest and nearest, or a pulse to the end of the run",
                    ));
                }
            },
        };

        let spacing = hole.spacing(intervals).to_f64();
        let limit = defaults::stable_step(hole, spacing, l_max);
        let highest_frequency = defaults::highest_frequency(hole, &excitation, highest_m);
        let step = match time(&case.time_step, "time_step")? {
            Some(step) if step.value.0 > limit => {
                return Err(Diagnostic::error("the time step is too long to be stable")
                    .at(step.path, format!("the limit on this grid is {}", significant(limit * 0.9995, 4)))
                    .note(format!("set by {intervals} intervals and l_max = {l_max}"))
                    .help("remove `time_step` to have a stable one chosen"));
            }
            Some(step) => Choice::Given(step.value.0),
            None => Choice::Suitable(defaults::step(case, limit, highest_frequency)),
        };
        let interval = match time(&case.output.interval, "output.interval")? {
            Some(interval) if interval.value.0 > duration * (1.0 + 1e-9) => {
                return Err(Diagnostic::error("the samples are further apart than the run is long")
                    .at(interval.path, ""));
            }
            Some(interval) => Choice::Given(interval.value.0),
            None => Choice::Suitable(defaults::sampling_interval(&excitation, highest_frequency)),
        };
        let mut clock = Clock::new(duration, step, interval)?;

        if let Excitation::Particle(Worldline::Table(table)) = &excitation {
            let end = table.span() + 1e-6;
            if let Some(entry) = given_duration.filter(|_| duration > end) {
                let label = format!("the worldline ends at T = {}", significant(table.span(), 8));
                return Err(Diagnostic::error("the run is longer than the worldline").at(entry.path, label));
            }
            clock.samples -= usize::from(clock.end() > end && clock.samples > 1);
        }
        let average_from = match given_start {
            _ if clock.samples_between(start, f64::INFINITY).len() >= FEWEST_SAMPLES => start,
            Some(start) => {
                let label = format!("the run ends at {}", significant(clock.end(), 8));
                return Err(Diagnostic::error("`average_from` must lie within the run").at(start.path, label));
            }
            None => clock.time(clock.samples / 2).to_f64(),
        };
        Ok(Self { hole, excitation, intervals, l_max, clock, average_from, highest_frequency })
    }

    pub fn spacing(&self) -> DoubleDouble {
        self.hole.spacing(self.intervals)
    }

    pub fn worldline(&self) -> Option<&Worldline> {
        match &self.excitation {
            Excitation::Particle(worldline) => Some(worldline),
            Excitation::Pulse(_) => None,
        }
    }
}

fn choose_l_max(
    case: &Case,
    index: usize,
    hole: BlackHole,
    excitation: &Excitation,
    highest_m: i32,
) -> Result<i32, Diagnostic> {
    let Some(entry) = Entry::if_given(&case.grid.l_max, "grid.l_max", index) else {
        return Ok(defaults::l_max(hole, excitation, case.m.as_ref().map(|_| highest_m)).min(HIGHEST_L));
    };
    let pulse_l = case.pulse.as_ref().and_then(|pulse| pulse.l).unwrap_or(0);
    let spin_weight = case.spin_weight.unwrap_or(0).abs();
    let floors =
        [(highest_m, "|m|"), (spin_weight, "the size of the spin weight"), (pulse_l, "the pulse's l")];
    match floors.into_iter().find(|&(floor, _)| entry.value < floor) {
        Some((floor, name)) => Err(Diagnostic::error(format!("`l_max` is below {name}"))
            .at(entry.path, format!("it must be at least {floor}"))),
        None => within(entry.value, &entry.path, 0..=HIGHEST_L),
    }
}
