//! The loop over a survey's rounds. After each chunk of steps the ranks agree on whether to save, and whether to stop.

use std::ops::Range;
use std::time::Instant;

use fieldsmith_study::{Checkpoint, CheckpointWriter, Context, Error};

use super::Survey;
use super::round::Round;
use super::state::carry_over;
use crate::simulation::{CHUNK_SECONDS, Simulation};
use crate::transducers::Traces;

/// Every meeting of ranks waits for the slowest, so they meet less often than a lone one reports.
const SHARED_CHUNK_SECONDS: f64 = 1.0;
/// Stepping that took this long is saved at its end, so that a stop during output and imaging does not lose it.
const WORTH_SAVING_SECONDS: f64 = 10.0;
/// The number of shots that have finished, and the step of each that follows them and has begun.
const PROGRESS: &str = "shots";

/// Collective: writes the state of a survey. Only rank 0 has a writer.
pub type State<'a> = &'a mut dyn FnMut(Option<&mut CheckpointWriter>) -> Result<(), Error>;

/// Takes what a survey yields.
pub trait Keeper {
    /// On rank 0: the next shots have finished.
    fn keep(&mut self, shots: &[usize], traces: Vec<Traces>) -> Result<(), Error>;

    /// On rank 0: the only shot has stopped early.
    fn keep_unfinished(&mut self, _traces: Vec<Traces>) -> Result<(), Error> {
        Ok(())
    }

    /// The shot whose fields it wants to see next, and the step. All ranks must agree.
    fn next_look(&self) -> Option<[usize; 2]> {
        None
    }

    /// Collective: that step has come. The shot is the first of rank 0's batch, or else it is in slabs.
    fn look(&mut self, _simulation: Option<&Simulation>) -> Result<(), Error> {
        Ok(())
    }

    /// On rank 0: whether to save, given the size of the survey's state.
    fn is_checkpoint_due(&self, _bytes: u64) -> bool {
        false
    }

    /// Collective: writes a checkpoint, with that state in it.
    fn save(&mut self, _state: State) -> Result<(), Error> {
        Ok(())
    }
}

impl<F: FnMut(&[usize], Vec<Traces>) -> Result<(), Error>> Keeper for F {
    fn keep(&mut self, shots: &[usize], traces: Vec<Traces>) -> Result<(), Error> {
        self(shots, traces)
    }
}

pub struct Campaign<'a> {
    shots: &'a [usize],
    context: &'a Context<'a>,
    /// What it goes on from, on rank 0, for as long as any shot waits in it.
    checkpoint: Option<Checkpoint>,
    finished: usize,
    /// The step at which each shot begins.
    starts: Vec<usize>,
}

impl<'a> Campaign<'a> {
    /// Collective. Only rank 0 has the checkpoint.
    pub fn new(
        survey: &Survey,
        shots: &'a [usize],
        checkpoint: Option<Checkpoint>,
        context: &'a Context,
    ) -> Result<Self, Error> {
        let mut progress = vec![0];
        if let Some(checkpoint) = &checkpoint {
            let (finished, steps): (usize, Vec<usize>) = checkpoint.value(PROGRESS)?;
            if finished.saturating_add(steps.len()) > shots.len()
                || steps.iter().any(|&step| step > survey.steps())
            {
                return Err(checkpoint.misfit(PROGRESS, "is of other shots"));
            }
            progress = [vec![finished], steps].concat();
        }
        let progress = context.ranks.broadcast(&progress)?;
        let (finished, mut starts) = (progress[0], vec![0; shots.len()]);
        starts[finished..][..progress.len() - 1].copy_from_slice(&progress[1..]);
        Ok(Self { shots, context, checkpoint, finished, starts })
    }

    /// Collective: runs the shots that are left.
    pub fn run(mut self, survey: &mut Survey, keeper: &mut dyn Keeper) -> Result<(), Error> {
        let rounds = self.rounds(survey, keeper.next_look().map(|[shot, _]| shot));
        let (steps, earlier) = (survey.steps(), self.finished / rounds.first().map_or(1, Range::len));
        let begun = Instant::now();
        for (number, places) in rounds.iter().enumerate() {
            let progress = [earlier + number, earlier + rounds.len()].map(|rounds| rounds * steps);
            self.meet(None, keeper.is_checkpoint_due(0), progress, keeper)?;
            let (shots, step) = (&self.shots[places.clone()], self.starts[places.start]);
            let expected_steps = (rounds.len() - number) * steps - step;
            let simulation = survey.load(shots, expected_steps, self.context)?;
            let mut round = Round { ranks: &self.context.ranks, shots, simulation, step };
            if step > 0 {
                let started = Instant::now();
                round.restore(self.checkpoint.as_ref())?;
                survey.setup_seconds += started.elapsed().as_secs_f64();
            }
            // An open file keeps its room on the disk after the next checkpoint has replaced it.
            self.checkpoint.take_if(|_| self.starts[places.end..].iter().all(|&step| step == 0));

            if let Err(error) = self.step_through(survey, &mut round, progress, keeper) {
                let unfinished =
                    round.simulation.filter(|_| survey.shots() == 1 && self.context.ranks.is_first());
                // The first error is the one to report.
                let _ = unfinished.map(|simulation| keeper.keep_unfinished(simulation.into_shots()));
                return Err(error);
            }
            round.finish(|shots, traces| keeper.keep(shots, traces))?;
            self.finished = places.end;
        }
        let is_worth_saving = self.context.checkpoint_interval.is_some()
            || begun.elapsed().as_secs_f64() > WORTH_SAVING_SECONDS;
        self.meet(None, is_worth_saving && !rounds.is_empty(), [(earlier + rounds.len()) * steps; 2], keeper)
    }

    /// The shots of a round begin at the same step, and one that is `watched` is the first of its own.
    fn rounds(&self, survey: &Survey, watched: Option<usize>) -> Vec<Range<usize>> {
        let places = Vec::from_iter(self.finished..self.shots.len());
        let alike =
            places.chunk_by(|&a, &b| self.starts[a] == self.starts[b] && Some(self.shots[b]) != watched);
        let rounds = alike.flat_map(|places| places.chunks(survey.round_size(places.len())));
        rounds.map(|places| places[0]..places[0] + places.len()).collect()
    }

    fn step_through(
        &self,
        survey: &mut Survey,
        round: &mut Round,
        [before, total]: [usize; 2],
        keeper: &mut dyn Keeper,
    ) -> Result<(), Error> {
        let seconds = if self.context.ranks.count() == 1 { CHUNK_SECONDS } else { SHARED_CHUNK_SECONDS };
        let seconds =
            self.context.checkpoint_interval.map_or(seconds, |chosen| seconds.min(chosen.as_secs_f64()));
        // Fields have two copies on the device.
        let bytes = round.shots.len() as u64 * survey.bytes_per_shot / 2;
        while round.step < survey.steps() {
            let look = keeper.next_look().filter(|&[shot, _]| shot == round.shots[0]).map(|[_, step]| step);
            survey.steps_taken +=
                round.shots.len() * round.take_chunk(look.unwrap_or(survey.steps()), seconds)?;
            if look == Some(round.step) {
                keeper.look(round.simulation.as_ref())?;
            }
            let progress = [before + round.step, total];
            self.meet(Some(round), keeper.is_checkpoint_due(bytes), progress, keeper)?;
        }
        round.simulation.as_mut().map_or(Ok(()), Simulation::watch)
    }

    fn meet(
        &self,
        mut round: Option<&mut Round>,
        is_due: bool,
        [done, total]: [usize; 2],
        keeper: &mut dyn Keeper,
    ) -> Result<(), Error> {
        let Self { context, finished, .. } = *self;
        let is_stopped = context.progress("stepping", done as u64, total as u64).is_err();
        let is_due = is_due && context.ranks.is_first();
        let [is_stopped, is_due] = context.ranks.any([is_stopped, is_due])?;
        if is_stopped || is_due {
            let mut steps = round.as_ref().map_or(Vec::new(), |round| vec![round.step; round.shots.len()]);
            let waiting =
                (finished + steps.len()..self.shots.len()).take_while(|&place| self.starts[place] > 0);
            steps.extend(waiting.clone().map(|place| self.starts[place]));
            keeper.save(&mut |mut out| {
                round.as_mut().map_or(Ok(()), |round| round.save(out.as_deref_mut()))?;
                let Some(out) = out else { return Ok(()) };
                out.value(PROGRESS, &(finished, &steps))?;
                let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
                waiting.clone().try_for_each(|place| carry_over(self.shots[place], checkpoint, out))
            })?;
        }
        if is_stopped { Err(Error::interrupted()) } else { Ok(()) }
    }
}
