//! Chooses a map's schedule by timing candidates on the real arrays.
//!
//! The search climbs from the default, one choice at a time. Every timing goes to the cache, so a run whose budget ends
//! early leaves the next one less to do.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use fieldsmith_compiler::{KernelSource, MapPlan, MapSchedule, Schedule, map_neighbours};
use fieldsmith_kernel::map::{Place, Statement};
use rayon::prelude::*;

use super::Call;
use super::array::Planes;
use super::call::Built;
use crate::error::Result;
use crate::trials::{SHARE, TRIAL_SECONDS, Trials};
use crate::{Buffer, Tuning};

/// The least that compiling a candidate is taken to cost.
const COMPILE_SECONDS: f64 = 0.5;

/// A schedule, and the call compiled under it.
type Choice = (MapSchedule, Arc<Built>);

/// A better schedule than the default, if one is known, and the seconds spent on looking for it.
pub(super) fn choose(call: &Call, asked: MapSchedule, expected_runs: usize) -> Result<(Option<Choice>, f64)> {
    let (maps, items) = (call.maps(), call.items());
    let tuning = maps.options.tuning;
    if items == 0 || tuning == Tuning::Off || tuning == Tuning::Auto && asked != MapSchedule::default() {
        return Ok((None, 0.0));
    }
    let sources = sources(&call.plan(items, &asked)?);
    let sizes: Vec<_> = call.map().arguments.iter().map(|(_, value)| value.checked_ilog2()).collect();
    let key = format!("{asked} {} {sizes:?} {sources:?}", items.ilog2());
    let mut search = Search { call, asked, trials: Trials::load(&maps.device, &key), saved: Vec::new() };
    let build =
        |schedule: MapSchedule| Ok((schedule, Arc::new(Built::new(maps, call.plan(items, &schedule)?)?)));
    let compiling = Instant::now();
    let Ok(start): Result<Choice> = build(search.best().map_or(asked, |(schedule, _)| schedule)) else {
        return Ok((None, 0.0));
    };
    let (compile_seconds, started) = (compiling.elapsed().as_secs_f64().max(COMPILE_SECONDS), Instant::now());
    let seconds_left = |rate: f64| match tuning {
        _ if maps.device.has_stopped_tuning() => 0.0,
        Tuning::Full => f64::INFINITY,
        _ => SHARE * expected_runs as f64 * items as f64 / rate - started.elapsed().as_secs_f64(),
    };
    // Even one trial run would be more than the share of so few.
    let is_short = tuning == Tuning::Auto && SHARE * (expected_runs as f64) < 3.0;
    if is_short || search.best().is_some_and(|(_, rate)| seconds_left(rate) < compile_seconds) {
        return Ok((Some(start), 0.0));
    }
    search.save()?;
    if search.best().is_none() {
        search.attempt(asked, Ok(&start.1));
    }
    search.climb(compile_seconds, seconds_left);
    search.restore()?;
    let best = search.best().map(|(schedule, _)| schedule).filter(|&schedule| schedule != start.0);
    Ok((
        Some(best.and_then(|schedule| build(schedule).ok()).unwrap_or(start)),
        started.elapsed().as_secs_f64(),
    ))
}

fn sources(plan: &MapPlan) -> Vec<KernelSource> {
    plan.launches.iter().map(|launch| launch.source.clone()).collect()
}

struct Search<'a> {
    call: &'a Call,
    asked: MapSchedule,
    trials: Trials,
    /// The planes of the arrays that a run both loads and stores to, as they were.
    saved: Vec<(&'a Buffer, Vec<u8>)>,
}

impl Search<'_> {
    /// The best schedule so far, and its items a second.
    fn best(&self) -> Option<(MapSchedule, f64)> {
        self.trials.best().map(|(schedule, rate)| (schedule.of_maps(), rate))
    }

    fn climb(&mut self, mut batch_seconds: f64, seconds_left: impl Fn(f64) -> f64) {
        let (call, items) = (self.call, self.call.items());
        let plan = |schedule: &MapSchedule| call.plan(items, schedule).ok();
        let mut tried: HashSet<_> = self
            .trials
            .schedules()
            .filter_map(|schedule| plan(&schedule.of_maps()))
            .map(|plan| sources(&plan))
            .collect();
        while let Some((best, rate)) = self.best().filter(|&(_, rate)| seconds_left(rate) > batch_seconds) {
            let (started, target) = (Instant::now(), &call.maps().device.info().target);
            let candidates =
                plan(&best).map_or(vec![], |made| map_neighbours(call.map(), target, &best, &made));
            let plans = candidates
                .into_iter()
                .filter(|schedule| schedule.keeps(self.asked))
                .filter_map(|schedule| Some((schedule, plan(&schedule)?)));
            let batch: Vec<_> =
                plans.filter(|(_, plan)| tried.insert(sources(plan))).take(Trials::batch_size()).collect();
            if batch.is_empty() {
                break;
            }
            let all = batch.iter().flat_map(|(_, plan)| &plan.launches).collect::<Vec<_>>();
            all.par_iter()
                .with_max_len(1)
                .for_each(|launch| drop(call.maps().device.compile(&launch.source)));
            for (schedule, plan) in batch.into_iter().take_while(|_| seconds_left(rate) > 0.0) {
                self.attempt(schedule, Built::new(call.maps(), plan).as_ref().map_err(Clone::clone));
            }
            batch_seconds = batch_seconds.max(started.elapsed().as_secs_f64());
        }
    }

    fn attempt(&mut self, schedule: MapSchedule, built: Result<&Built>) {
        let rate = built.and_then(|built| self.time(built)).unwrap_or(0.0);
        self.trials.add(Schedule::Map(schedule), rate);
    }

    /// The rate of the fastest of a few runs, each from the arrays as they were.
    fn time(&self, built: &Built) -> Result<f64> {
        let (device, started) = (&self.call.maps().device, Instant::now());
        let (mut least, mut repeats) = (f64::INFINITY, 1);
        for _ in 0..3 {
            self.restore()?;
            device.wait()?;
            let begun = Instant::now();
            (0..repeats).try_for_each(|_| built.run(device))?;
            device.wait()?;
            least = least.min(begun.elapsed().as_secs_f64() / repeats as f64);
            if self.saved.is_empty() {
                repeats = (TRIAL_SECONDS / 2.0 / least).clamp(1.0, 32.0) as usize;
            }
            if started.elapsed().as_secs_f64() > 4.0 * TRIAL_SECONDS {
                break;
            }
        }
        Ok(self.call.items() as f64 / least)
    }

    fn save(&mut self) -> Result<()> {
        let map = self.call.map();
        let (mut loaded, mut stored) = (HashSet::new(), HashSet::new());
        for statement in map.body.iter().flat_map(Statement::flattened) {
            match statement {
                Statement::Load(_, access) => drop(loaded.insert(access.place)),
                Statement::Store(access, _) => drop(stored.insert(access.place)),
                _ => {}
            }
        }
        for &place in loaded.intersection(&stored) {
            let Place::Array(array) = &map.places[place as usize] else { continue };
            for plane in array.storage::<Planes>().into_iter().flat_map(|planes| &planes.0) {
                let mut bytes = vec![0; plane.len()];
                self.call.maps().device.read(plane, 0, &mut bytes)?;
                self.saved.push((plane, bytes));
            }
        }
        Ok(())
    }

    fn restore(&self) -> Result<()> {
        self.saved.iter().try_for_each(|(plane, bytes)| self.call.maps().device.write(plane, 0, bytes))
    }
}
