//! Chooses a schedule by timing candidates on the real problem.
//!
//! The search climbs from the default, one knob at a time. Every timing goes to the cache, so a run whose budget
//! ends early leaves the next one less to do. A trial pass writes only to the fields' spare buffers.

use std::collections::HashSet;
use std::time::Instant;

use fieldsmith_compiler::{Dialect, Knob, Schedule};
use fieldsmith_kernel::Chain;

use super::executable::{Executable, precompile};
use super::{Loaded, Tuning};
use crate::error::Result;
use crate::trials::{SHARE, TRIAL_SECONDS, Trials};

/// The least that compiling a candidate's kernels is taken to cost.
const COMPILE_SECONDS: f64 = 1.5;

/// The schedule to use, which keeps the knobs that are `fixed`, and the seconds spent on trying others.
pub(super) fn choose(
    loaded: &Loaded,
    chain: Chain,
    fixed: &Schedule,
    expected_steps: usize,
    tuning: Tuning,
) -> Result<(Schedule, f64)> {
    let key = format!("{fixed} {}", problem_key(loaded, chain));
    let mut search = Search { loaded, chain, fixed, trials: Trials::load(&loaded.device, &key) };
    if tuning == Tuning::Off {
        search.trials.clear();
    }
    let (started, is_cpu) = (Instant::now(), loaded.device.info().target.dialect == Dialect::C);
    let updates = expected_steps as f64 * loaded.grid(chain).cells() as f64;
    let preferred = search.trials.best().map_or_else(|| fixed.clone(), |(schedule, _)| schedule);
    let start = if *fixed == Schedule::default() {
        precompile(loaded, chain, &[preferred.clone(), Schedule::default().with(Knob::Steps, 1)]);
        loaded.first_that_builds(chain, &preferred)?.0
    } else {
        preferred.clone()
    };
    let compile_seconds = started.elapsed().as_secs_f64().max(COMPILE_SECONDS);
    // No device is this slow, so a run with no budget even at this rate need not be timed at all.
    let slowest_likely_rate = if is_cpu { 1e8 } else { 1e9 };
    if tuning == Tuning::Off
        || (tuning == Tuning::Auto && SHARE * updates / slowest_likely_rate < compile_seconds)
    {
        return Ok((start, 0.0));
    }

    let started = Instant::now();
    let tables = loaded.program[chain].written_tables().map(|table| &loaded.memory.tables[table.index()]);
    let mut saved: Vec<_> = tables.map(|buffer| (buffer, vec![0; buffer.len()])).collect();
    saved.iter_mut().try_for_each(|(buffer, bytes)| loaded.device.read(buffer, 0, bytes))?;
    if start != preferred {
        search.trials.clear();
    }
    search.climb(&start, compile_seconds, |rate| match tuning {
        _ if loaded.device.has_stopped_tuning() => 0.0,
        Tuning::Full => f64::INFINITY,
        _ => SHARE * updates / rate - started.elapsed().as_secs_f64(),
    });
    saved.iter().try_for_each(|(buffer, bytes)| loaded.device.write(buffer, 0, bytes))?;
    Ok((search.trials.best().map_or(start, |(schedule, _)| schedule), started.elapsed().as_secs_f64()))
}

struct Search<'a> {
    loaded: &'a Loaded,
    chain: Chain,
    fixed: &'a Schedule,
    /// In cell updates a second.
    trials: Trials,
}

impl Search<'_> {
    /// Tries neighbours of the best for as long as `seconds_left`, which is given the best rate, allows.
    fn climb(&mut self, start: &Schedule, mut batch_seconds: f64, seconds_left: impl Fn(f64) -> f64) {
        if self.trials.schedules().next().is_none() {
            self.attempt(start.clone());
        }
        while let Some((best, rate)) =
            self.trials.best().filter(|&(_, rate)| seconds_left(rate) > batch_seconds)
        {
            let (batch, started) = (self.untried(&best, Trials::batch_size()), Instant::now());
            if batch.is_empty() {
                break;
            }
            precompile(self.loaded, self.chain, &batch);
            for schedule in batch.into_iter().take_while(|_| seconds_left(rate) > 0.0) {
                self.attempt(schedule);
            }
            batch_seconds = batch_seconds.max(started.elapsed().as_secs_f64());
        }
    }

    fn untried(&self, around: &Schedule, count: usize) -> Vec<Schedule> {
        let planner = self.loaded.planner();
        let mut known: HashSet<_> = self
            .trials
            .schedules()
            .filter_map(|schedule| planner.complete(self.chain, schedule).ok())
            .collect();
        let keeps = |schedule: &Schedule, knob| {
            self.fixed.knob(knob).is_none_or(|value| schedule.knob(knob) == Some(value))
        };
        let candidates = planner.neighbours(self.chain, around).into_iter();
        let candidates =
            candidates.filter(|schedule| Knob::ALL.into_iter().all(|knob| keeps(schedule, knob)));
        candidates
            .filter(|schedule| planner.complete(self.chain, schedule).is_ok_and(|full| known.insert(full)))
            .take(count)
            .collect()
    }

    fn attempt(&mut self, schedule: Schedule) {
        let rate = self.time(&schedule).unwrap_or(0.0);
        self.trials.add(schedule, rate);
    }

    fn time(&self, schedule: &Schedule) -> Result<f64> {
        let (device, mut executable) =
            (&self.loaded.device, Executable::new(self.loaded, self.chain, schedule)?);
        executable.spare_its_fields(self.loaded)?;
        let seconds_per_pass = |passes: usize, repeats: usize| -> Result<f64> {
            let replay = Executable::record(self.loaded, std::iter::repeat_n(&executable, passes), false)?;
            (0..repeats).try_fold(f64::INFINITY, |least, _| {
                let started = Instant::now();
                device.replay(&replay)?;
                device.wait()?;
                Ok(least.min(started.elapsed().as_secs_f64() / passes as f64))
            })
        };
        let passes = (TRIAL_SECONDS / 2.0 / seconds_per_pass(1, 1)?).clamp(1.0, 32.0) as usize;
        Ok((executable.plan().steps * self.loaded.grid(self.chain).cells()) as f64
            / seconds_per_pass(passes, 2)?)
    }
}

/// Problems share their tuning if they have the same device and chain, and extents within a factor of √2.
fn problem_key(loaded: &Loaded, chain: Chain) -> String {
    let (grid, definition) = (loaded.grid(chain), &loaded.program[chain]);
    let size_class = grid.extents().map(|extent| (extent * extent).ilog2());
    let periodic: Vec<_> = grid.axes().iter().map(|&axis| grid.is_periodic(axis)).collect();
    let nodes: Vec<_> = definition.graph.nodes().collect();
    // The default stands in for the compiler's own version: when its rules change, open knobs mean something else.
    let default =
        loaded.planner().complete(chain, &Schedule::default()).map(|schedule| schedule.knob(Knob::Steps));
    format!("{size_class:?} {periodic:?} {default:?} {:?} {nodes:?}", definition.updates)
}
