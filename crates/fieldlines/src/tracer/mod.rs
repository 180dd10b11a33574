//! Follows lines on a device.
//!
//! A [`Plan`] says how. `kernel` steps one line, with a `tableau`; `events` looks along each step's `curve` for
//! planes and the `wall`. This module launches it until every line has ended, dropping those that have, and
//! drains the records that each launch leaves in the arrays of the `layout`. A `parcel` takes lines elsewhere.

mod curve;
mod events;
mod kernel;
mod layout;
#[cfg(test)]
mod offline;
mod parcel;
mod plan;
mod tableau;
mod wall;

use std::collections::VecDeque;
use std::time::Instant;

use fieldsmith_device::Call;
use fieldsmith_study::Error;

use self::layout::{Layout, POSITION, Real, STATUSES, Status, WHOLE_WAY, WHOLES, Whole};
pub use self::parcel::Log;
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
    pub engine: &'a Engine<'a>,
    task: &'a str,
    most_records: usize,
    layout: Layout,
    call: Call,
    /// The lines that have not ended. A launch takes the first `width` of them through `steps` steps.
    pub waiting: VecDeque<usize>,
    width: usize,
    steps: usize,
    /// Those that have ended here, in that order.
    pub ended: Vec<usize>,
    /// For each line, its records so far and its progress.
    counts: Vec<usize>,
    progress: Vec<u64>,
    is_tuned: bool,
}

impl<'a> Tracer<'a> {
    /// Follows a few lines to their ends, and keeps the records of each.
    pub fn collect(&self, plan: &Plan, starts: &[Point]) -> Result<Vec<(Ending, Vec<Record>)>, Error> {
        if starts.is_empty() {
            return Ok(Vec::new());
        }
        let (mut bundle, mut records) = (self.bundle(plan, starts)?, vec![Vec::new(); starts.len()]);
        bundle.finish(|record| records[record.line].push(record))?;
        Ok(bundle.endings()?.into_iter().zip(records).collect())
    }

    /// At least one line, ready to go.
    pub fn bundle(&self, plan: &Plan<'a>, starts: &[Point]) -> Result<Bundle<'a>, Error> {
        let Self { engine, field, scales } = *self;
        let layout = Layout::new(engine, plan, &scales, starts)?;
        let call = engine.maps.call("trace", layout.items, || kernel::trace(&layout, plan, field))?;
        Ok(Bundle {
            engine,
            task: plan.task,
            most_records: plan.records,
            width: engine.first_items(field.cost() * layout.tableau.last),
            steps: 1,
            layout,
            call,
            waiting: (0..starts.len()).collect(),
            ended: Vec::new(),
            counts: vec![0; starts.len()],
            progress: vec![0; starts.len()],
            is_tuned: false,
        })
    }
}

impl Bundle<'_> {
    /// Follows the lines to their ends, handing over each line's records in order.
    pub fn finish(&mut self, mut take: impl FnMut(Record)) -> Result<(), Error> {
        while !self.waiting.is_empty() {
            self.report(self.way_left())?;
            self.advance(LAUNCH_SECONDS, &mut take)?;
        }
        Ok(())
    }

    /// What the waiting lines have yet to do, in parts of a line's whole way.
    pub fn way_left(&self) -> u64 {
        self.waiting.iter().map(|&line| WHOLE_WAY as u64 - self.progress[line]).sum()
    }

    /// Shows the progress of all lines, wherever they wait.
    pub fn report(&self, way_left: u64) -> Result<(), Error> {
        let whole_way = WHOLE_WAY as u64 * self.counts.len() as u64;
        self.engine.progress(self.task, (whole_way - way_left) * 1000 / whole_way, 1000)
    }

    /// One launch, of at least one waiting line. It is cut short if the usual one would take more than `allowed` seconds.
    pub fn advance(&mut self, allowed: f64, mut take: impl FnMut(Record)) -> Result<(), Error> {
        let room = self.waiting.len().min(self.layout.items);
        let lines: Vec<usize> = self.waiting.drain(..self.width.min(room)).collect();
        let steps = ((self.steps as f64 * allowed / LAUNCH_SECONDS).round() as usize).clamp(1, self.steps);
        let (statuses, seconds) = self.launch(&lines, steps)?;
        self.drain(&lines, &statuses, &mut take)?;

        let mut gain = 0;
        for (&line, status) in lines.iter().zip(statuses.chunks(STATUSES)).rev() {
            let mut progress = status[Status::Progress as usize].clamp(0, WHOLE_WAY as i32) as u64;
            if status[Status::End as usize] == 0 {
                self.waiting.push_front(line);
            } else {
                self.ended.push(line);
                progress = WHOLE_WAY as u64;
            }
            gain += progress.saturating_sub(std::mem::replace(&mut self.progress[line], progress));
        }
        if steps < self.steps {
            return Ok(());
        }
        let is_wide = lines.len() == room;
        if seconds > 0.1 * LAUNCH_SECONDS && is_wide && gain > 0 && !self.is_tuned {
            self.tune(self.way_left() / gain)?;
        }
        // Launches grow wider before they grow longer, and shrink in the opposite order.
        if (seconds < LAUNCH_SECONDS && !is_wide) || (seconds > 2.0 * LAUNCH_SECONDS && self.steps == 1) {
            self.width = paced(lines.len(), seconds);
        } else {
            self.steps = paced(self.steps, seconds).min(MOST_STEPS_A_LAUNCH);
        }
        Ok(())
    }

    /// Stops waiting for some lines, and lists them. They come from all along the queue, since neighbours are alike in cost.
    pub fn give_up(&mut self, count: usize) -> Vec<usize> {
        let (total, mut place, mut given) = (self.waiting.len(), 0, Vec::new());
        self.waiting.retain(|&line| {
            place += 1;
            let is_given = place * count / total > given.len();
            given.extend(is_given.then_some(line));
            !is_given
        });
        given
    }

    /// The accepted steps of all lines together.
    pub fn steps_taken(&self) -> Result<f64, Error> {
        let wholes = self.layout.wholes.read::<i32>()?;
        Ok(wholes.chunks(WHOLES).map(|wholes| f64::from(wholes[Whole::Steps as usize].max(0))).sum())
    }

    fn launch(&self, lines: &[usize], steps: usize) -> Result<(Vec<i32>, f64), Error> {
        // A new number of items means a new plan, so a few are left idle instead.
        if !(self.call.items() * 7 / 8..=self.call.items()).contains(&lines.len()) {
            self.call.set_items(lines.len())?;
        }
        let mut active: Vec<i32> = lines.iter().map(|&line| line as i32).collect();
        active.resize(self.call.items(), -1);
        self.layout.active.write(&active)?;
        self.layout.budget.write(&[steps as i32])?;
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
