//! Carries the long tasks of a case across ranks, and across runs.
//!
//! Each rank follows its lines at its own pace. About twice a second the ranks meet, to pass lines to those that are
//! running out and to agree on whether to save or stop. Rank 0 gathers every line for a checkpoint, and at the end.
//! A checkpoint has one section for each task that has begun: a parcel of all its lines.

use std::cmp::Reverse;
use std::time::Instant;

use fieldsmith_device::Ranks;
use fieldsmith_study::{Checkpoint, Error, Results};

use crate::engine::LAUNCH_SECONDS;
use crate::tracer::{Bundle, Ending, Log, Record};

/// Long beside the wait for the last rank's launch, and short enough for Ctrl-C.
const ROUND_SECONDS: f64 = 0.5;
/// Lines are dealt anew once a rank has less than this share of the mean.
const FAIR_SHARE: f64 = 0.85;

/// The default keeps to one rank, and saves nothing.
#[derive(Default)]
pub struct Relay<'a> {
    ranks: Ranks,
    /// Only on rank 0, as are the next two.
    results: Option<&'a mut Results>,
    checkpoint: Option<Checkpoint>,
    /// The sections of the tasks that are complete.
    finished: Vec<(&'static str, Vec<f64>)>,
    tasks_left: usize,
    /// The steps that came from the checkpoint, and all steps, since they were last asked for.
    steps: [f64; 2],
}

/// One task on one rank. It has a log for every line, but only those of the lines that it holds are up to date.
struct Task<'a, 'b, L> {
    name: &'static str,
    bundle: Bundle<'b>,
    logs: &'a mut [L],
}

/// What a rank says at a meeting.
#[derive(Clone, Copy)]
struct Load {
    lines: u64,
    way_left: u64,
    /// By which its logs have grown.
    words: u64,
}

impl<'a> Relay<'a> {
    /// For a run that will [`follow`](Self::follow) so many tasks.
    pub fn new(ranks: &Ranks, results: &'a mut Results, tasks: usize) -> Self {
        let (checkpoint, results) = (results.take_checkpoint(), ranks.is_first().then_some(results));
        Self { ranks: ranks.clone(), results, checkpoint, tasks_left: tasks, ..Self::default() }
    }

    /// The share of the steps since the last call that this run took itself.
    pub fn take_own_share(&mut self) -> f64 {
        let [restored, all] = std::mem::take(&mut self.steps);
        1.0 - restored / all.max(1.0)
    }

    /// Collective: follows lines to their ends, handing each line's records to its log in order. Only rank 0 gets the
    /// endings and the whole logs; if the run is interrupted, the logs so far.
    pub fn follow<L: Log>(
        &mut self,
        name: &'static str,
        bundle: Bundle,
        logs: &mut [L],
        take: impl FnMut(&mut L, Record),
    ) -> Result<Vec<Ending>, Error> {
        let mut task = Task { name, bundle, logs };
        self.deal(&mut task)?;
        let outcome = self.run(&mut task, take);
        if !self.ranks.is_first() {
            return outcome.map(|()| Vec::new());
        }
        let counted = task.bundle.steps_taken().map(|steps| self.steps[1] += steps);
        outcome.and(counted)?;
        self.tasks_left = self.tasks_left.saturating_sub(1);
        if self.tasks_left > 0 {
            self.finished.push((name, task.pack_all()?));
        }
        task.bundle.endings()
    }

    /// New lines go round the ranks in turn. Those of a checkpoint stay with rank 0 until the first meeting.
    fn deal(&mut self, task: &mut Task<impl Log>) -> Result<(), Error> {
        let stored = self.checkpoint.as_ref().filter(|checkpoint| checkpoint.has(task.name));
        let ([is_resumed], rank, count) =
            (self.ranks.any([stored.is_some()])?, self.ranks.rank(), self.ranks.count());
        task.bundle.waiting.retain(|line| !is_resumed && line % count == rank);
        if let Some(checkpoint) = stored {
            let going = task.bundle.unpack(&checkpoint.numbers(task.name)?, task.logs)?;
            task.bundle.waiting =
                going.ok_or_else(|| checkpoint.misfit(task.name, "is of other lines or planes"))?.into();
            self.steps[0] += task.bundle.steps_taken()?;
        }
        Ok(())
    }

    fn run<L: Log>(&mut self, task: &mut Task<L>, mut take: impl FnMut(&mut L, Record)) -> Result<(), Error> {
        let context = task.bundle.engine.context;
        let round = if self.ranks.count() == 1 { 0.0 } else { ROUND_SECONDS };
        let round = context.checkpoint_interval.map_or(round, |interval| round.min(interval.as_secs_f64()));
        let lines = task.logs.iter().map(|log| task.bundle.words_in_a_line() + log.words());
        let first_words =
            lines.chain(self.finished.iter().map(|(_, parcel)| parcel.len())).sum::<usize>() as u64;
        let mut words = 0;
        loop {
            let own = [task.bundle.waiting.len() as u64, task.bundle.way_left(), words];
            let load = |said: &Vec<u64>| Load { lines: said[0], way_left: said[1], words: said[2] };
            let loads: Vec<Load> = self.ranks.all_gather(&own)?.iter().map(load).collect();
            if loads.iter().all(|load| load.lines == 0) {
                return self.gather(task);
            }
            let is_stopped = match task.bundle.report(loads.iter().map(|load| load.way_left).sum()) {
                Err(error) if !error.is_interruption() => return Err(error),
                reported => reported.is_err(),
            };
            let bytes = 8 * (first_words + loads.iter().map(|load| load.words).sum::<u64>());
            let is_due = self.results.as_ref().is_some_and(|results| results.is_checkpoint_due(bytes));
            let [is_stopped, is_due] = self.ranks.any([is_stopped, is_due])?;
            if is_stopped || is_due {
                self.save(task)?;
            }
            if is_stopped {
                return Err(Error::interrupted());
            }
            self.balance(task, &Vec::from_iter(loads.iter().map(|load| load.lines as usize)))?;

            let (started, mut seconds) = (Instant::now(), LAUNCH_SECONDS);
            while seconds > 0.05 * round && !task.bundle.waiting.is_empty() {
                task.bundle.advance(seconds, |record| {
                    let log = &mut task.logs[record.line];
                    let before = log.words();
                    take(log, record);
                    words += (log.words() - before) as u64;
                })?;
                // The last launch of a round is cut to fit, so that ranks seldom wait for each other.
                seconds = round - started.elapsed().as_secs_f64();
            }
        }
    }

    fn balance(&self, task: &mut Task<impl Log>, lines: &[usize]) -> Result<(), Error> {
        for Transfer { from, to, count } in transfers(lines) {
            let going = self.pass([from, to], task, |bundle| bundle.give_up(count))?;
            task.bundle.waiting.extend(going);
        }
        Ok(())
    }

    /// Brings rank 0 up to date with every line. Those that are under way stay with their ranks.
    fn gather(&self, task: &mut Task<impl Log>) -> Result<(), Error> {
        let held = |bundle: &mut Bundle| {
            let mut lines = std::mem::take(&mut bundle.ended);
            lines.extend(&bundle.waiting);
            lines
        };
        (1..self.ranks.count()).try_for_each(|from| self.pass([from, 0], task, held).map(drop))
    }

    fn save(&mut self, task: &mut Task<impl Log>) -> Result<(), Error> {
        let Some(results) = self.results.take() else { return self.gather(task) };
        // Gathering counts as part of the cost.
        let saved = results.save_checkpoint(task.bundle.engine.context, |out| {
            self.gather(task)?;
            self.finished.iter().try_for_each(|(name, parcel)| out.numbers(name, parcel))?;
            out.numbers(task.name, &task.pack_all()?)
        });
        self.results = Some(results);
        saved
    }

    /// Copies the lines that one rank chooses to another, and there returns those that have not ended.
    fn pass(
        &self,
        [from, to]: [usize; 2],
        task: &mut Task<impl Log>,
        choose: impl FnOnce(&mut Bundle) -> Vec<usize>,
    ) -> Result<Vec<usize>, Error> {
        let pack = || {
            let lines = choose(&mut task.bundle);
            task.bundle.pack(lines, task.logs)
        };
        let Some(parcel) = self.ranks.relay([from, to], pack)? else { return Ok(Vec::new()) };
        let disagreement =
            || Error::failed(format!("ranks {from} and {to} disagree on the axis or the symmetry"));
        task.bundle.unpack(&parcel, task.logs)?.ok_or_else(disagreement)
    }
}

impl<L: Log> Task<'_, '_, L> {
    fn pack_all(&self) -> Result<Vec<f64>, Error> {
        self.bundle.pack((0..self.logs.len()).collect(), self.logs)
    }
}

#[derive(Debug, PartialEq)]
struct Transfer {
    from: usize,
    to: usize,
    count: usize,
}

/// Evens out the lines that the ranks hold, if that is worth it. No rank both gives and takes.
fn transfers(lines: &[usize]) -> Vec<Transfer> {
    let (total, ranks) = (lines.iter().sum::<usize>(), lines.len());
    if lines.iter().all(|&own| (own * ranks) as f64 >= FAIR_SHARE * total as f64) {
        return Vec::new();
    }
    let mut order = Vec::from_iter(0..ranks);
    order.sort_by_key(|&rank| Reverse(lines[rank]));
    let fair = |place: usize| total / ranks + usize::from(place < total % ranks);
    let (mut held, mut transfers) = (Vec::from_iter(order.iter().map(|&rank| lines[rank])), Vec::new());
    let mut giver = 0;
    for taker in 0..ranks {
        while held[taker] < fair(taker) {
            let count = held[giver].saturating_sub(fair(giver)).min(fair(taker) - held[taker]);
            if count == 0 {
                giver += 1;
                continue;
            }
            (held[giver], held[taker]) = (held[giver] - count, held[taker] + count);
            transfers.push(Transfer { from: order[giver], to: order[taker], count });
        }
    }
    transfers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_move_until_no_rank_has_two_more_than_another() {
        for number in 0..8_usize.pow(4) {
            let before = [0, 1, 2, 3].map(|rank| [0, 0, 1, 2, 3, 7, 50, 1000][number >> (3 * rank) & 7]);
            let (mut after, moves) = (before, transfers(&before));
            for &Transfer { from, to, count } in &moves {
                assert!(moves.iter().all(|other| other.to != from));
                (after[from], after[to]) = (after[from] - count, after[to] + count);
            }
            after.sort_unstable();
            assert!(after[3] - after[0] <= 1, "{before:?} became {after:?}");
        }
    }

    #[test]
    fn lines_stay_where_little_would_be_gained() {
        for lines in [&[100, 90, 110][..], &[0, 1, 1], &[2, 1, 2], &[5]] {
            assert_eq!(transfers(lines), []);
        }
    }
}
