//! Runs any shots of a case, in batches that suit the device.

use std::sync::Arc;
use std::time::Instant;

use fieldsmith_device::{EngineOptions, Schedule, Tuning};
use fieldsmith_kernel::Axis;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};

use crate::case::inapplicable;
use crate::model::Model;
use crate::simulation::{Plan, Simulation};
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
    /// What the first batch chose, which the others follow.
    schedule: Option<Schedule>,
    /// The time spent on loading the first batch.
    pub setup_seconds: f64,
    /// The time spent on compiling and tuning for it.
    pub compile_seconds: f64,
}

impl Survey {
    /// Validates a case, and sizes its batches.
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let survey = Model::new(case, context).and_then(|model| Self::of(model, context));
        survey.map_err(|error| Error::from(error).in_case(case))
    }

    pub(crate) fn of(model: Model, context: &Context) -> Result<Self, Diagnostic> {
        let model = Arc::new(model);
        let bytes_per_shot = Plan::new(model.clone(), context)?.memory_bytes;
        let most_at_once = most_at_once(&model, bytes_per_shot, context)?;
        Ok(Self {
            model,
            most_at_once,
            bytes_per_shot,
            schedule: None,
            setup_seconds: 0.0,
            compile_seconds: 0.0,
        })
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

    /// How many of so many shots run together, in batches that are as even as they can be.
    pub fn batch_size(&self, shots: usize) -> usize {
        shots.div_ceil(shots.div_ceil(self.most_at_once).max(1)).max(1)
    }

    /// About the bytes that a batch takes on the device.
    pub(crate) fn memory_bytes(&self) -> u64 {
        self.bytes_per_shot * self.batch_size(self.shots()) as u64
    }

    /// Gives the model the holders and couplings of a shot, for drawing it.
    pub(crate) fn aim(&mut self, shot: usize) -> Result<(), Error> {
        let Model { shots, mesh, couplings, .. } = Arc::get_mut(&mut self.model).expect(ONE_AT_A_TIME);
        Ok(shots.aim(shot, mesh, couplings)?)
    }

    /// Loads and compiles one batch. `batches` is how many come before it, and how many there are.
    pub(crate) fn load(
        &mut self,
        shots: &[usize],
        batches: [usize; 2],
        context: &Context,
    ) -> Result<Simulation, Error> {
        let started = Instant::now();
        if self.shots() > 1 {
            Arc::get_mut(&mut self.model).expect(ONE_AT_A_TIME).load_shots(shots)?;
        }
        let mut simulation = Simulation::load(Plan::new(self.model.clone(), context)?, context)?;
        simulation.batches = batches;
        if let Some(schedule) = &self.schedule {
            let same =
                EngineOptions { schedule: Some(schedule.clone()), tuning: Tuning::Off, source_folder: None };
            simulation.prepare_with(0, Some(&same)).or_else(|_| simulation.prepare(self.steps()))?;
            return Ok(simulation);
        }
        self.setup_seconds = started.elapsed().as_secs_f64();
        context.progress("compiling", 0, 0)?;
        let prepared = simulation.prepare(self.steps() * batches[1])?;
        (self.schedule, self.compile_seconds) =
            (Some(prepared.schedule), prepared.compile_seconds + prepared.tune_seconds);
        Ok(simulation)
    }

    /// Runs some shots. As each batch finishes, `keep` gets the numbers of its shots and their traces.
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
        let batches = shots.chunks(self.batch_size(shots.len()));
        let count = batches.len();
        for (number, batch) in batches.enumerate() {
            let mut simulation = self.load(batch, [number, count], context)?;
            simulation.advance(simulation.steps(), context)?;
            simulation.watch()?;
            keep(batch, simulation.into_shots())?;
        }
        Ok(())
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
        (MEMORY_SHARE * context.device.free_memory() as f64 / bytes_per_shot as f64) as usize,
        (device.max_buffer_bytes / 2) as usize / (cells * context.precision.real().bytes()),
        i32::MAX as usize / (channels * model.steps),
    ];
    let limits = limits.into_iter().chain(numbers.map(|numbers| MOST_NUMBERS / numbers.max(1)));
    Ok(limits.min().unwrap_or(1).max(1))
}
