//! A batch's modes, shared among the ranks of a run, and its checkpoints.
//!
//! Each rank evolves its modes at its own pace, and the ranks meet about twice a second to agree on whether to save or
//! stop. A checkpoint holds the step of every mode and then their states, in the batch's order. Those pass through
//! rank 0 one at a time. Every method of a [`Team`] is collective.

use std::cmp::Reverse;
use std::time::Instant;

use fieldsmith_kernel::Complex;
use fieldsmith_study::{Checkpoint, Context, Error, Results};

use crate::evolution::layout::Part;
use crate::evolution::state::{ModeState, Shape};
use crate::evolution::{Evolution, LAUNCH_SECONDS, Signal};
use crate::output::summary::SHOWN_MEMBERS;
use crate::setup::Batch;

/// Long beside the wait for the last rank's launch, and short enough for Ctrl-C.
const ROUND_SECONDS: f64 = 0.5;
const PROGRESS_PARTS: u64 = 10_000;

pub struct Team<'a> {
    batch: &'a Batch,
    context: &'a Context<'a>,
    /// For each mode, its rank and its number among that rank's parts.
    owners: Vec<(usize, usize)>,
    /// The step of each mode, as of the start or the last meeting to save or end.
    steps: Vec<usize>,
    /// None on a rank for which no mode is left.
    evolution: Option<Evolution<'a>>,
    /// The point updates of all ranks in this run.
    pub updates: f64,
}

/// What the evolution has given, on rank 0.
#[derive(Default)]
pub struct Waves {
    /// For each mode and l.
    pub signals: Vec<Vec<Signal>>,
    /// Ψ at the end, for each l and node of the modes that pictures show.
    pub fields: Vec<Vec<Vec<Complex<f64>>>>,
}

/// The point updates of so many steps of a mode.
fn cost(batch: &Batch, mode: usize, steps: usize) -> f64 {
    let mode = &batch.modes[mode];
    4.0 * ((batch.members[mode.member].intervals + 1) * mode.harmonics.count()) as f64 * steps as f64
}

fn last_step(batch: &Batch, mode: usize) -> usize {
    batch.members[batch.modes[mode].member].clock.steps()
}

/// The parts of each rank, for modes that have reached some steps. The costliest goes first, to the least loaded.
pub fn shares(batch: &Batch, steps: &[usize], ranks: usize) -> Vec<Vec<Part>> {
    // A mode that has ended still takes memory.
    let load = |mode: usize| cost(batch, mode, last_step(batch, mode) - steps[mode] + 1) as u64;
    let (mut modes, mut loads) = (Vec::from_iter(0..steps.len()), vec![0; ranks]);
    modes.sort_by_key(|&mode| Reverse(load(mode)));
    let mut shares = vec![Vec::new(); ranks];
    for mode in modes {
        let rank = (0..ranks).min_by_key(|&rank| loads[rank]).unwrap_or(0);
        loads[rank] += load(mode);
        shares[rank].push(Part { mode, start: steps[mode] });
    }
    shares.iter_mut().for_each(|parts| parts.sort_by_key(|part| part.mode));
    shares
}

impl<'a> Team<'a> {
    /// Only rank 0 has the checkpoint. [`prepare`](Self::prepare) comes next.
    pub fn new(
        batch: &'a Batch,
        checkpoint: Option<&Checkpoint>,
        context: &'a Context,
    ) -> Result<Self, Error> {
        let (ranks, modes) = (&context.ranks, batch.modes.len());
        let mut steps = vec![0; modes];
        if let Some(checkpoint) = checkpoint {
            steps = checkpoint.value("steps")?;
            if steps.len() != modes || (0..modes).any(|mode| steps[mode] > last_step(batch, mode)) {
                return Err(checkpoint.misfit("steps", "is of other modes"));
            }
        }
        let steps = ranks.broadcast(&steps)?;
        let (shares, mut owners) = (shares(batch, &steps, ranks.count()), vec![(0, 0); modes]);
        for (rank, parts) in shares.iter().enumerate() {
            parts.iter().enumerate().for_each(|(number, part)| owners[part.mode] = (rank, number));
        }
        let parts = &shares[ranks.rank()];
        let evolution =
            (!parts.is_empty()).then(|| Evolution::of_parts(batch, parts, context)).transpose()?;
        Ok(Self { batch, context, owners, steps, evolution, updates: 0.0 })
    }

    /// Compiles, and hands out the states of the checkpoint.
    pub fn prepare(&mut self, checkpoint: Option<Checkpoint>) -> Result<(), Error> {
        self.evolution.as_mut().map_or(Ok(()), Evolution::prepare)?;
        let ranks = &self.context.ranks;
        let [is_resumed] = ranks.any([checkpoint.is_some()])?;
        if !is_resumed {
            return Ok(());
        }
        let mut section = checkpoint.as_ref().map(|checkpoint| checkpoint.section("modes")).transpose()?;
        for (mode, &(owner, part)) in self.owners.iter().enumerate() {
            let shape = self.shape(mode);
            let stored = || section.as_mut().expect("rank 0 has it").take(shape.words());
            let words = ranks.relay([0, owner], stored)?;
            if let Some((words, evolution)) = words.zip(self.evolution.as_mut()) {
                evolution.set_state(part, ModeState::from_words(&words, shape))?;
            }
        }
        section.map_or(Ok(()), |section| section.finish())
    }

    /// Runs every mode to its end, with checkpoints on the way and when it is interrupted.
    pub fn run(&mut self, results: &mut Results) -> Result<(), Error> {
        let (batch, context, modes) = (self.batch, self.context, 0..self.steps.len());
        let earlier: f64 = modes.clone().map(|mode| cost(batch, mode, self.steps[mode])).sum();
        let total: f64 = modes.clone().map(|mode| cost(batch, mode, last_step(batch, mode))).sum();
        let words = |step: &dyn Fn(usize) -> usize| -> usize {
            modes.clone().map(|mode| Shape { step: step(mode), ..self.shape(mode) }.words()).sum()
        };
        let [fewest_words, most_words] = [words(&|_| 0), words(&|mode| last_step(batch, mode))];
        let round = if context.ranks.count() == 1 { LAUNCH_SECONDS } else { ROUND_SECONDS };
        let round = context.checkpoint_interval.map_or(round, |interval| round.min(interval.as_secs_f64()));
        loop {
            let (mut updates, mut is_busy) = (0.0, false);
            if let Some(evolution) = &mut self.evolution {
                let started = Instant::now();
                // The last launch of a round is cut to fit, so that ranks seldom wait for each other.
                while !evolution.is_done() {
                    evolution.advance_for(LAUNCH_SECONDS.min(round - started.elapsed().as_secs_f64()))?;
                    if started.elapsed().as_secs_f64() >= 0.95 * round {
                        break;
                    }
                }
                (updates, is_busy) = (evolution.point_updates(), !evolution.is_done());
            }
            self.updates = context.ranks.reduce(updates, |one, other| one + other)?;
            let share = (earlier + self.updates) / total;
            let is_stopped =
                match context.progress("evolving", (share * PROGRESS_PARTS as f64) as u64, PROGRESS_PARTS) {
                    Err(error) if !error.is_interruption() => return Err(error),
                    progress => progress.is_err(),
                };
            let bytes = 8 * (fewest_words + (share * (most_words - fewest_words) as f64) as usize);
            let is_due = results.is_checkpoint_due(bytes as u64);
            let [is_busy, is_stopped, is_due] = context.ranks.any([is_busy, is_stopped, is_due])?;
            if !is_busy {
                return Ok(());
            } else if is_stopped || is_due {
                self.save(results)?;
            }
            if is_stopped {
                return Err(Error::interrupted());
            }
        }
    }

    fn save(&mut self, results: &mut Results) -> Result<(), Error> {
        self.gather_steps()?;
        let context = self.context;
        let gather = |mode: usize| {
            let (owner, part) = self.owners[mode];
            let state = || self.evolution.as_ref().expect("it has a mode").state(part);
            context.ranks.relay([owner, 0], || state().map(|state| state.to_words(context.precision)))
        };
        let mut modes = 0..self.steps.len();
        if !context.ranks.is_first() {
            return modes.try_for_each(|mode| gather(mode).map(drop));
        }
        results.save_checkpoint(context, |out| {
            out.value("steps", &self.steps)?;
            out.begin("modes");
            modes.try_for_each(|mode| out.append(&gather(mode)?.unwrap_or_default()))
        })
    }

    /// Brings everything to rank 0. The others get nothing.
    pub fn into_waves(mut self) -> Result<Waves, Error> {
        self.gather_steps()?;
        let (ranks, mut waves) = (&self.context.ranks, Waves::default());
        for (mode, &(owner, part)) in self.owners.iter().enumerate() {
            let shape = self.shape(mode);
            let mut take = || self.evolution.as_mut().expect("it has a mode").take_state(part);
            let state = if owner == 0 {
                ranks.is_first().then(take).transpose()?
            } else {
                let words =
                    ranks.relay([owner, 0], || take().map(|state| state.to_words(shape.precision)))?;
                words.map(|words| ModeState::from_words(&words, shape))
            };
            if let Some(state) = state {
                waves.fields.extend((self.batch.modes[mode].member < SHOWN_MEMBERS).then(|| state.psi()));
                waves.signals.push(state.signals);
            }
        }
        Ok(waves)
    }

    fn gather_steps(&mut self) -> Result<(), Error> {
        let ranks = &self.context.ranks;
        let own = self.owners.iter().filter(|&&(owner, _)| owner == ranks.rank());
        let own: Vec<_> = own.filter_map(|&(_, part)| Some(self.evolution.as_ref()?.step_of(part))).collect();
        let all = ranks.all_gather(&own)?;
        self.steps = self.owners.iter().map(|&(owner, part)| all[owner][part]).collect();
        Ok(())
    }

    fn shape(&self, mode: usize) -> Shape<'a> {
        Shape { batch: self.batch, mode, step: self.steps[mode], precision: self.context.precision }
    }
}
