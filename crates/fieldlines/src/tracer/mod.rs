//! Follows lines on a device.
//!
//! A [`Plan`] says how. `kernel` steps one line, with a `tableau`; `events` looks along each step's `curve` for
//! planes and the `wall`. This module launches it until every line has ended, dropping those that have, and
//! drains the records that each launch leaves in the arrays of the `layout`.

mod curve;
mod events;
mod kernel;
mod layout;
#[cfg(test)]
mod offline;
mod plan;
mod tableau;
mod wall;

use std::collections::VecDeque;
use std::time::Instant;

use fieldsmith_device::Call;
use fieldsmith_study::Error;

use self::layout::{Layout, POSITION, Real, STATUSES, Status, WHOLE_WAY, WHOLES, Whole};
pub use self::plan::{End, Ending, Plan, Planes, Record, Recording, Scales, Stepping};
pub use self::wall::Wall;
use crate::engine::{Engine, LAUNCH_SECONDS, paced};
use crate::field::Field;
use crate::space::Point;

const MOST_STEPS_A_LAUNCH: usize = 1 << 16;

pub struct Tracer<'a> {
    pub engine: &'a Engine<'a>,
    pub field: &'a Field,
    pub scales: Scales,
}

/// Lines under way.
pub struct Bundle<'a> {
    engine: &'a Engine<'a>,
    task: &'a str,
    layout: Layout,
    call: Call,
    /// The lines that have not ended. A launch takes the first `width` of them through `steps` steps.
    waiting: VecDeque<usize>,
    width: usize,
    steps: usize,
    /// For each line, its records so far and its progress.
    counts: Vec<usize>,
    progress: Vec<u64>,
    is_tuned: bool,
}

impl<'a> Tracer<'a> {
    /// Follows lines to their ends, handing over each line's records in order.
    pub fn follow(
        &self,
        plan: &Plan,
        starts: &[Point],
        take: impl FnMut(Record),
    ) -> Result<Vec<Ending>, Error> {
        if starts.is_empty() {
            return Ok(Vec::new());
        }
        let mut bundle = self.bundle(plan, starts)?;
        bundle.finish(take)?;
        bundle.endings()
    }

    /// The same, with each line's records kept.
    pub fn collect(&self, plan: &Plan, starts: &[Point]) -> Result<Vec<(Ending, Vec<Record>)>, Error> {
        let mut records = vec![Vec::new(); starts.len()];
        let endings = self.follow(plan, starts, |record| records[record.line].push(record))?;
        Ok(endings.into_iter().zip(records).collect())
    }

    /// At least one line, ready to go.
    pub fn bundle(&self, plan: &Plan<'a>, starts: &[Point]) -> Result<Bundle<'a>, Error> {
        let Self { engine, field, scales } = *self;
        let layout = Layout::new(engine, plan, &scales, starts)?;
        let call = engine.maps.call("trace", layout.items, || kernel::trace(&layout, plan, field))?;
        Ok(Bundle {
            engine,
            task: plan.task,
            width: engine.first_items(field.cost() * layout.tableau.last),
            steps: 1,
            layout,
            call,
            waiting: (0..starts.len()).collect(),
            counts: vec![0; starts.len()],
            progress: vec![0; starts.len()],
            is_tuned: false,
        })
    }
}

impl Bundle<'_> {
    pub fn finish(&mut self, mut take: impl FnMut(Record)) -> Result<(), Error> {
        let (whole_way, mut done) = (WHOLE_WAY as u64 * self.counts.len() as u64, 0);
        while !self.waiting.is_empty() {
            self.engine.context.progress(self.task, done * 1000 / whole_way, 1000)?;
            let room = self.waiting.len().min(self.layout.items);
            let lines: Vec<usize> = self.waiting.drain(..self.width.min(room)).collect();
            let (statuses, seconds) = self.launch(&lines)?;
            self.drain(&lines, &statuses, &mut take)?;

            let before = done;
            for (&line, status) in lines.iter().zip(statuses.chunks(STATUSES)).rev() {
                let has_ended = status[Status::End as usize] != 0;
                let progress = if has_ended {
                    WHOLE_WAY as u64
                } else {
                    status[Status::Progress as usize].max(0) as u64
                };
                done = done + progress - std::mem::replace(&mut self.progress[line], progress);
                if !has_ended {
                    self.waiting.push_front(line);
                }
            }
            let is_wide = lines.len() == room;
            if seconds > 0.1 * LAUNCH_SECONDS && is_wide && done > before && !self.is_tuned {
                self.tune((whole_way - done) / (done - before))?;
            }
            // Launches grow wider before they grow longer, and shrink in the opposite order.
            if (seconds < LAUNCH_SECONDS && !is_wide) || (seconds > 2.0 * LAUNCH_SECONDS && self.steps == 1) {
                self.width = paced(lines.len(), seconds);
            } else {
                self.steps = paced(self.steps, seconds).min(MOST_STEPS_A_LAUNCH);
            }
        }
        Ok(())
    }

    fn launch(&self, lines: &[usize]) -> Result<(Vec<i32>, f64), Error> {
        // A new number of items means a new plan, so a few are left idle instead.
        if !(self.call.items() * 7 / 8..=self.call.items()).contains(&lines.len()) {
            self.call.set_items(lines.len())?;
        }
        let mut active: Vec<i32> = lines.iter().map(|&line| line as i32).collect();
        active.resize(self.call.items(), -1);
        self.layout.active.write(&active)?;
        self.layout.budget.write(&[self.steps as i32])?;
        self.engine.compile(&self.call)?;
        let started = Instant::now();
        self.call.run()?;
        let statuses = self.layout.statuses.read_rows(0..lines.len())?;
        Ok((statuses, started.elapsed().as_secs_f64()))
    }

    fn tune(&mut self, launches_left: u64) -> Result<(), Error> {
        self.is_tuned = true;
        self.engine.as_compiling(|| self.call.tune(launches_left as usize))?;
        Ok(())
    }

    fn drain(
        &mut self,
        lines: &[usize],
        statuses: &[i32],
        take: &mut impl FnMut(Record),
    ) -> Result<(), Error> {
        let stored = |item: usize| statuses[item * STATUSES + Status::Stored as usize] as usize;
        let Some(last) = (0..lines.len()).rfind(|&item| stored(item) > 0) else { return Ok(()) };
        let Layout { capacity, ref records, .. } = self.layout;
        let values = records.read_rows::<f64>(0..last * capacity + stored(last))?;
        for (item, (&line, rows)) in lines.iter().zip(values.chunks(capacity * records.columns())).enumerate()
        {
            for row in rows.chunks(records.columns()).take(stored(item)) {
                let entry = |column: usize| row.get(column).copied().unwrap_or(0.0);
                take(Record {
                    line,
                    index: self.counts[line],
                    is_rising: statuses[item * STATUSES + Status::IsRising as usize] != 0,
                    point: [row[0], row[1], row[2]],
                    length: row[3],
                    winding: row[4],
                    tangent_map: [[entry(5), entry(7)], [entry(6), entry(8)]],
                });
                self.counts[line] += 1;
            }
        }
        Ok(())
    }

    /// Once every line has ended.
    pub fn endings(&self) -> Result<Vec<Ending>, Error> {
        let (reals, wholes) = (self.layout.reals.read::<f64>()?, self.layout.wholes.read::<i32>()?);
        let ending = |(reals, wholes): (&[f64], &[i32])| {
            let end = End::ALL[wholes[Whole::End as usize] as usize - 1];
            Ending {
                end,
                point: [0, 1, 2].map(|axis| reals[POSITION + axis]),
                length: reals[Real::Length as usize] + reals[Real::LostLength as usize],
                steps: wholes[Whole::Steps as usize].max(0) as usize,
                face: (end == End::Wall).then_some(wholes[Whole::Face as usize] as usize),
            }
        };
        Ok(reals.chunks(self.layout.reals.columns()).zip(wholes.chunks(WHOLES)).map(ending).collect())
    }

    pub fn call(&self) -> &Call {
        &self.call
    }
}
