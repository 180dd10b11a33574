//! What a run keeps of its shots while they run, and its checkpoints.

use fieldsmith_study::{Checkpoint, Context, Error, Results};

use crate::output::{Differences, Records, Snapshots};
use crate::simulation::Simulation;
use crate::survey::{Campaign, Keeper, State, Survey};
use crate::transducers::Traces;

/// Only those of rank 0 hold anything.
pub struct Findings<'a> {
    pub records: Records,
    pub snapshots: Snapshots,
    /// Once the shots of a comparison's second grid have begun.
    pub differences: Option<Differences>,
    /// How far a lone shot had come when it stopped.
    pub unfinished_steps: usize,
    pub context: &'a Context<'a>,
    pub results: &'a mut Results,
}

impl Findings<'_> {
    /// Collective: takes back all but the shots that were under way. Returns the checkpoint of the first grid's
    /// survey and that of the second's, and whether the first has finished.
    pub fn restore(&mut self) -> Result<([Option<Checkpoint>; 2], bool), Error> {
        let checkpoint = self.results.take_checkpoint();
        if let Some(checkpoint) = &checkpoint {
            self.records.restore(checkpoint, self.results)?;
            self.differences = Differences::restore(checkpoint, &self.records)?;
        }
        self.snapshots.restore(checkpoint.as_ref(), &self.context.ranks)?;
        let [is_comparing] = self.context.ranks.any([self.differences.is_some()])?;
        Ok((if is_comparing { [None, checkpoint] } else { [checkpoint, None] }, is_comparing))
    }

    /// Collective: runs all shots of a survey.
    pub fn shoot(&mut self, survey: &mut Survey, checkpoint: Option<Checkpoint>) -> Result<(), Error> {
        let shots = Vec::from_iter(0..survey.shots());
        Campaign::new(survey, &shots, checkpoint, self.context)?.run(survey, self)
    }
}

impl Keeper for Findings<'_> {
    fn keep(&mut self, shots: &[usize], traces: Vec<Traces>) -> Result<(), Error> {
        match &mut self.differences {
            Some(differences) => differences.add(&self.records, shots, traces),
            None => self.records.add(traces, self.results)?,
        }
        Ok(())
    }

    fn keep_unfinished(&mut self, traces: Vec<Traces>) -> Result<(), Error> {
        if self.differences.is_some() {
            return Ok(());
        }
        self.unfinished_steps = traces[0].times.len();
        self.records.add(traces, self.results)
    }

    fn next_look(&self) -> Option<[usize; 2]> {
        Some([self.records.shown_shot, self.snapshots.next_step()?])
    }

    fn look(&mut self, simulation: Option<&Simulation>) -> Result<(), Error> {
        self.snapshots.take(simulation, &self.context.ranks, self.results)
    }

    fn is_checkpoint_due(&self, bytes: u64) -> bool {
        self.results.is_checkpoint_due(bytes + self.snapshots.bytes())
    }

    fn save(&mut self, state: State) -> Result<(), Error> {
        if !self.context.ranks.is_first() {
            return state(None);
        }
        self.results.save_checkpoint(self.context, |out| {
            self.records.save(out)?;
            self.snapshots.save(out)?;
            self.differences.iter().try_for_each(|differences| differences.save(out))?;
            state(Some(out))
        })
    }
}
