//! Runs any shots of a case, in batches that suit the device.
//!
//! On several ranks, each takes batches of its own. A shot that is alone, or one of few, or too large for one device is
//! cut into slabs instead.

mod campaign;
mod round;
mod state;

use std::sync::Arc;
use std::time::Instant;

use fieldsmith_device::{Decomposition, EngineOptions, Schedule, Tuning};
use fieldsmith_kernel::Axis;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};

pub(crate) use self::campaign::{Campaign, Keeper, State};
use self::round::share_of;
use crate::model::Model;
use crate::plan::Plan;
use crate::simulation::Simulation;
use crate::transducers::Traces;

/// A GPU runs no faster on a larger grid, and shots would only wait longer to be saved.
const GPU_CELLS: usize = 1 << 27;
/// Enough to share among threads, and to repay the planning of a batch.
const CELLS_FOR_A_THREAD: usize = 1 << 19;
/// Schedules take some memory of their own, and shots differ a little.
const MEMORY_SHARE: f64 = 0.6;
/// The most numbers that a batch's traces, signals or ring may hold: 1 GB on the host.
const MOST_NUMBERS: usize = 1 << 27;
const ONE_AT_A_TIME: &str = "no simulation outlives its batch";

/// A case with any number of shots, which are counted from 0.
pub struct Survey {
    pub(crate) model: Arc<Model>,
    most_at_once: usize,
    bytes_per_shot: u64,
    /// How many ranks run batches side by side.
    teams: usize,
    /// If the ranks share each grid, how, and the bytes of the largest slab.
    pub(crate) slabs: Option<(Decomposition, u64)>,
    /// What this rank's first batch chose, which the others follow.
    schedule: Option<Schedule>,
    /// The time spent on loading the first batch, and on taking shots back from a checkpoint.
    pub setup_seconds: f64,
    /// The time spent on compiling and tuning for that batch.
    pub compile_seconds: f64,
    /// By all shots, in this run.
    pub(crate) steps_taken: usize,
    /// The most bytes that a slab sends after a pass, and the steps of a pass.
    pub(crate) halo: Option<[usize; 2]>,
}

impl Survey {
    /// Collective: validates a case, and sizes its batches.
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let survey = Model::new(case, context).and_then(|model| Self::of(model, context));
        survey
            .map_err(Error::from)
            .and_then(|survey| survey.shared(context))
            .map_err(|error| error.in_case(case))
    }

    /// It must then be [`shared`](Self::shared).
    pub(crate) fn of(model: Model, context: &Context) -> Result<Self, Diagnostic> {
        let model = Arc::new(model);
        let bytes_per_shot = Plan::new(model.clone(), context)?.memory_bytes;
        let most_at_once = most_at_once(&model, bytes_per_shot, context)?;
        Ok(Self {
            model,
            most_at_once,
            bytes_per_shot,
            teams: 1,
            slabs: None,
            schedule: None,
            setup_seconds: 0.0,
            compile_seconds: 0.0,
            steps_taken: 0,
            halo: None,
        })
    }

    /// Collective: decides between sharing out the shots and cutting each into slabs.
    pub(crate) fn shared(mut self, context: &Context) -> Result<Self, Error> {
        let (Context { device, ranks, engine, .. }, shots) = (context, self.shots());
        if ranks.count() == 1 {
            return Ok(self);
        }
        let program = Plan::trace(self.model.clone(), context)?.program;
        let would_idle =
            shots < ranks.count() && ranks.count() <= Decomposition::most_ranks(device, &program);
        let is_too_large = self.bytes_per_shot > context.free_memory();
        if ranks.any([shots == 1 || would_idle || is_too_large])? == [false] {
            let most_at_once = ranks.reduce(self.most_at_once, usize::min)?;
            return Ok(Self { most_at_once, teams: ranks.count(), ..self });
        }
        let decomposition = Decomposition::new(device, &program, engine, ranks)?;
        let medium = &mut Arc::get_mut(&mut self.model).expect(ONE_AT_A_TIME).medium;
        medium.keep_planes(&decomposition.held_planes(&program)?);
        let program = Plan::trace(self.model.clone(), context)?.program;
        let needed = decomposition.memory_needed(device, &program)?;
        self.model.admit(needed as f64 * ranks.count() as f64, context)?;
        Ok(Self { most_at_once: 1, slabs: Some((decomposition, ranks.reduce(needed, u64::max)?)), ..self })
    }

    /// How many shots the case has.
    pub fn shots(&self) -> usize {
        self.model.shots.count
    }

    /// The cells of one shot, absorbers included.
    pub fn cells(&self) -> usize {
        self.model.mesh.grid.cells()
    }

    /// The steps of one shot.
    pub fn steps(&self) -> usize {
        self.model.steps
    }

    /// How many of so many shots run together on one rank, in batches that are as even as they can be.
    pub fn batch_size(&self, shots: usize) -> usize {
        shots.div_ceil(shots.div_ceil(self.most_at_once * self.teams).max(1) * self.teams).max(1)
    }

    /// The same on all ranks.
    pub(crate) fn round_size(&self, shots: usize) -> usize {
        (self.batch_size(shots) * self.teams).min(shots)
    }

    /// About the bytes that a rank takes on its device.
    pub(crate) fn memory_bytes(&self) -> u64 {
        let batch = self.bytes_per_shot * self.batch_size(self.shots()) as u64;
        self.slabs.as_ref().map_or(batch, |&(_, slab)| slab)
    }

    /// Gives the model the holders and couplings of a shot, for drawing it.
    pub(crate) fn aim(&mut self, shot: usize) -> Result<(), Error> {
        let Model { shots, mesh, couplings, .. } = Arc::get_mut(&mut self.model).expect(ONE_AT_A_TIME);
        Ok(shots.aim(shot, mesh, couplings)?)
    }

    /// Collective: loads and compiles this rank's part of a round, if it has one.
    fn load(
        &mut self,
        shots: &[usize],
        expected_steps: usize,
        context: &Context,
    ) -> Result<Option<Simulation>, Error> {
        let (ranks, is_first_round, started) = (&context.ranks, self.steps_taken == 0, Instant::now());
        let own = if self.slabs.is_some() {
            shots
        } else {
            &shots[share_of(shots.len(), ranks.rank(), self.teams)]
        };
        let mut simulation = (!own.is_empty()).then(|| self.load_batch(own, context)).transpose()?;
        // Waiting for other ranks is part of setting up and of compiling.
        let seconds = || ranks.any([]).map(|[]| started.elapsed().as_secs_f64());
        let setup_seconds = seconds()?;
        if is_first_round {
            context.progress("compiling", 0, 0)?;
        }
        simulation.iter_mut().try_for_each(|simulation| self.prepare(simulation, expected_steps, context))?;
        if is_first_round {
            (self.setup_seconds, self.compile_seconds) = (setup_seconds, seconds()? - setup_seconds);
        }
        Ok(simulation)
    }

    fn load_batch(&mut self, shots: &[usize], context: &Context) -> Result<Simulation, Error> {
        if self.shots() > 1 {
            Arc::get_mut(&mut self.model).expect(ONE_AT_A_TIME).load_shots(shots)?;
        }
        let decomposition = self.slabs.as_ref().map(|(decomposition, _)| decomposition);
        // Slabs have been admitted, and other ranks may have taken their part of the memory by now.
        let plan = if decomposition.is_some() { Plan::trace } else { Plan::new };
        Simulation::load(plan(self.model.clone(), context)?, decomposition, context)
    }

    fn prepare(
        &mut self,
        simulation: &mut Simulation,
        expected_steps: usize,
        context: &Context,
    ) -> Result<(), Error> {
        if let Some(schedule) = &self.schedule {
            let same =
                EngineOptions { schedule: Some(schedule.clone()), tuning: Tuning::Off, source_folder: None };
            let prepared = simulation.prepare_with(0, Some(&same));
            // A slab cannot try again without the others.
            if prepared.is_ok() || self.slabs.is_some() {
                return Ok(prepared.map(drop)?);
            }
        }
        let prepared = simulation.prepare(expected_steps)?;
        if self.slabs.is_some() {
            let bytes = simulation.machine.halo_bytes(simulation.step_chain());
            self.halo = Some([context.ranks.reduce(bytes, usize::max)?, prepared.steps_per_pass]);
        }
        self.schedule = Some(prepared.schedule);
        Ok(())
    }

    /// Collective: runs some shots. As each batch finishes, `keep` gets the numbers of its shots and their traces, in
    /// order and on rank 0.
    pub fn run(
        &mut self,
        shots: &[usize],
        context: &Context,
        mut keep: impl FnMut(&[usize], Vec<Traces>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(shot) = shots.iter().find(|&&shot| shot >= self.shots()) {
            return Err(
                Diagnostic::error(format!("the case has {} shots, so no shot {shot}", self.shots())).into()
            );
        }
        Campaign::new(self, shots, None, context)?.run(self, &mut keep)
    }
}

fn most_at_once(model: &Model, bytes_per_shot: u64, context: &Context) -> Result<usize, Diagnostic> {
    let (asked, device, cells) = (model.case.shots_per_batch, context.device.info(), model.mesh.grid.cells());
    inapplicable(asked.is_some() && model.shots.count == 1, "shots_per_batch", "the case has one shot")?;
    if asked == Some(0) {
        return Err(
            Diagnostic::error("`shots_per_batch` must be positive").at("shots_per_batch", "this is zero")
        );
    }
    if model.mesh.grid.is_periodic(Axis::Z) {
        return Ok(1);
    }
    let enough =
        if device.backend == "cpu" { CELLS_FOR_A_THREAD * device.target.processors } else { GPU_CELLS };
    let transducers = || model.couplings.iter().map(|coupling| &coupling.transducer);
    let listeners = transducers().filter(|own| own.name.is_some()).count();
    // Each face that two senders share may need a signal of its own.
    let channels = model.drive.channels.max(8 * transducers().filter(|own| own.pulse.is_some()).count());
    let signal_steps = (2 * model.drive.signal_steps).min(model.steps);
    let numbers = [listeners * model.steps, channels * signal_steps, 64 * 4 * model.recording.cells.len()];
    let limits = [
        asked.unwrap_or(enough / cells),
        (MEMORY_SHARE * context.free_memory() as f64 / bytes_per_shot as f64) as usize,
        (device.max_buffer_bytes / 2) as usize / (cells * context.precision.real().bytes()),
        i32::MAX as usize / (channels * model.steps),
    ];
    let limits = limits.into_iter().chain(numbers.map(|numbers| MOST_NUMBERS / numbers.max(1)));
    Ok(limits.min().unwrap_or(1).max(1))
}
