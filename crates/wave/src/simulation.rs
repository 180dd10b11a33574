//! A model on a device, and the loop that steps it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use fieldsmith_device::{Decomposition, DeviceError, EngineOptions, Machine, Prepared, Ranks};
use fieldsmith_kernel::{Axis, Chain, Element};
use fieldsmith_study::units::Time;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};
use rayon::prelude::*;

use crate::equations::{self, Equations};
use crate::medium::face_buoyancies;
use crate::model::Model;
use crate::plan::Plan;
use crate::slabs::Slabs;
use crate::transducers::{Recorder, Traces};

/// The likely numbers of steps in a pass all divide this.
pub const ROUND_STEPS: usize = 48;
/// Long enough to hide the wait between chunks, and short enough for progress and for stopping.
pub const CHUNK_SECONDS: f64 = 0.2;
/// Looking for divergence costs about two steps, so this keeps it under 1 % of the run.
const STEPS_BETWEEN_WATCHES: usize = 960;
/// The same where the time step is known to be unstable.
const STEPS_BETWEEN_CLOSE_WATCHES: usize = 4;
/// No stable run gets near this, given that the strongest source adds at most about 1 in a step.
const DIVERGED: f64 = 1e20;

/// A case loaded on a device, at rest until it is advanced.
pub struct Simulation {
    pub(crate) model: Arc<Model>,
    pub(crate) equations: Equations,
    pub(crate) machine: Machine,
    /// If the ranks share its grid. Its methods are then collective, and only rank 0 records.
    pub(crate) slabs: Option<Slabs>,
    pub(crate) recorder: Recorder,
    /// The ring after the last chunk, and how many of its steps the recorder has yet to take.
    unweighed: (Vec<f64>, usize),
    steps_taken: usize,
    /// The latest step at which the fields were found sound.
    last_watched: usize,
    /// As of the last chunk.
    steps_a_second: f64,
    /// Chunks are multiples of this, so that they end with a whole pass.
    pass_steps: usize,
}

impl Simulation {
    /// Validates a case and loads its first shot on the context's device.
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let plan = Model::new(case, context).and_then(|model| Plan::new(Arc::new(model), context));
        Self::load(plan.map_err(|error| Error::from(error).in_case(case))?, None, context)
    }

    pub(crate) fn load(
        Plan { model, program, equations, .. }: Plan,
        decomposition: Option<&Decomposition>,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut machine = match decomposition {
            Some(decomposition) => {
                Machine::decomposed(context.device, &program, &context.engine, decomposition)
            }
            None => Machine::new(context.device, program, &context.engine),
        }?;
        let (Model { mesh, medium, absorbers, drive, batch, .. }, storage) = (&*model, &equations.storage);
        let field = storage.medium;
        match batch.index_element(medium) {
            Element::U8 => machine.fill_field(field, |at, row| model.index_row(at, row, |index| index as u8)),
            Element::U16 => {
                machine.fill_field(field, |at, row| model.index_row(at, row, |index| index as u16))
            }
            _ => machine.fill_field(field, |at, row| model.index_row(at, row, |index| index)),
        }?;
        machine.write_table(storage.coefficients, &medium.table(mesh))?;
        for (&axis, &profile) in &storage.profiles {
            machine
                .write_table(profile, &batch.profile(axis, absorbers.profile(mesh, axis, model.time_step)))?;
        }
        machine.write_table(storage.sizes, &equations::sizes(&model))?;
        machine.write_table(storage.channels, &drive.channel_of)?;
        machine.write_table(storage.weights, &drive.weights)?;
        machine.write_table(storage.signals, &drive.signals(model.time_step))?;
        if let Some((weigher, weighing)) = storage.weigher.as_ref().zip(model.recording.weighing.as_ref()) {
            machine.write_table(weigher.starts, &weighing.starts)?;
            machine.write_table(weigher.cells, &weighing.cells)?;
            machine.write_table(weigher.weights, &weighing.weights)?;
        }
        let recorder = Recorder::new(&model.recording, model.steps);
        Ok(Self {
            slabs: decomposition.map(|decomposition| Slabs::new(&model, decomposition)),
            model,
            equations,
            machine,
            recorder,
            unweighed: (Vec::new(), 0),
            steps_taken: 0,
            last_watched: 0,
            steps_a_second: 0.0,
            pass_steps: ROUND_STEPS,
        })
    }

    /// The cells that each step updates, absorbers included.
    pub fn cells(&self) -> usize {
        self.model.mesh.grid.cells()
    }

    /// The steps that the case's duration takes. Sources fall silent after them.
    pub fn steps(&self) -> usize {
        self.model.steps
    }

    /// The steps taken by [`advance`](Self::advance) so far.
    pub fn steps_taken(&self) -> usize {
        self.steps_taken
    }

    /// In seconds.
    pub fn time_step(&self) -> f64 {
        self.model.time_step
    }

    /// The side of a cell, in metres.
    pub fn spacing(&self) -> f64 {
        self.model.mesh.spacing
    }

    /// The machine, for choosing schedules. Steps that are run on it directly spoil the traces.
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.machine
    }

    /// The chain that takes one time step.
    pub fn step_chain(&self) -> Chain {
        self.equations.step
    }

    /// Fills displacement and velocity with uniform noise wherever there is matter, so that a benchmark does
    /// not time zeros.
    pub fn fill_with_noise(&mut self, seed: u64) -> Result<(), DeviceError> {
        let (mesh, storage) = (&self.model.mesh, &self.equations.storage);
        let mut seeds = fastrand::Rng::with_seed(seed);
        for (&axis, &field) in storage.displacement.iter().chain(&storage.velocity) {
            let field_seed = seeds.u64(..);
            self.machine.fill_field(field, |[y, z], row: &mut [f32]| {
                let mut random = fastrand::Rng::with_seed(field_seed ^ ((z as u64) << 32 | y as u64));
                for (value, buoyancy) in row.iter_mut().zip(face_buoyancies(mesh, axis, y, z)) {
                    *value = if buoyancy > 0.0 { random.f32() - 0.5 } else { 0.0 };
                }
            })?;
        }
        Ok(())
    }

    /// Compiles and tunes for a run of about so many steps, so that [`advance`](Self::advance) only computes.
    pub fn prepare(&mut self, expected_steps: usize) -> Result<Prepared, DeviceError> {
        self.prepare_with(expected_steps, None)
    }

    /// The same, perhaps under other options than the context's.
    pub(crate) fn prepare_with(
        &mut self,
        steps: usize,
        options: Option<&EngineOptions>,
    ) -> Result<Prepared, DeviceError> {
        let mut prepared = match options {
            Some(options) => self.machine.prepare_with(self.equations.step, steps, options)?,
            None => self.machine.prepare(self.equations.step, steps)?,
        };
        let started = Instant::now();
        self.machine.run(self.equations.watch, 0)?;
        self.equations.storage.weigher.iter().try_for_each(|weigher| self.machine.run(weigher.chain, 0))?;
        prepared.compile_seconds += started.elapsed().as_secs_f64();
        // On a large grid and a slow device, even a few passes delay progress and Ctrl-C by seconds.
        self.pass_steps = prepared.steps_per_pass.min(ROUND_STEPS);
        Ok(prepared)
    }

    /// Takes some steps, records their traces, and returns when the device has finished them.
    pub fn advance(&mut self, steps: usize, context: &Context) -> Result<(), Error> {
        let (end, mut outcome) = (self.steps_taken + steps, Ok(()));
        while self.steps_taken < end && outcome.is_ok() {
            outcome =
                self.take_chunk(self.chunk_for(CHUNK_SECONDS).min(end - self.steps_taken)).and_then(|()| {
                    context.progress("stepping", self.steps_taken as u64, end.max(self.model.steps) as u64)
                });
        }
        self.catch_up();
        outcome
    }

    fn is_unstable(&self) -> bool {
        self.model.time_step > self.model.stable_step
    }

    /// The steps that would take about so long, within what a chunk can hold.
    pub(crate) fn chunk_for(&self, seconds: f64) -> usize {
        let passes = ((seconds * self.steps_a_second) as usize / self.pass_steps).max(1);
        let steps = passes.min(self.model.recording.ring_steps / self.pass_steps) * self.pass_steps;
        if self.is_unstable() { steps.min(STEPS_BETWEEN_CLOSE_WATCHES) } else { steps }
    }

    /// Takes some steps. The samples of the chunk before are weighed while the device works on them.
    pub(crate) fn take_chunk(&mut self, count: usize) -> Result<(), Error> {
        let started = Instant::now();
        self.machine.run(self.equations.step, count)?;
        let is_finite = self.catch_up();
        if let Some(ring) = self.read_ring(count)? {
            self.unweighed = (ring, count);
        }
        self.steps_taken += count;
        self.steps_a_second = count as f64 / started.elapsed().as_secs_f64();

        let between_watches =
            if self.is_unstable() { STEPS_BETWEEN_CLOSE_WATCHES } else { STEPS_BETWEEN_WATCHES };
        let is_due = !is_finite || self.steps_taken >= self.last_watched + between_watches;
        if self.sharers().any([is_due])? == [true] { self.watch() } else { Ok(()) }
    }

    /// Gives the recorder the last chunk. Returns whether its samples are all finite.
    pub(crate) fn catch_up(&mut self) -> bool {
        let (ring, steps) = std::mem::take(&mut self.unweighed);
        self.recorder.drain(&self.model.recording, &ring, steps)
    }

    /// The ranks that hold its grid.
    fn sharers(&self) -> Ranks {
        self.slabs.as_ref().map_or_else(Ranks::default, |slabs| slabs.decomposition.ranks().clone())
    }

    /// The ring after so many more steps, or its sums, if this rank records.
    fn read_ring(&mut self, count: usize) -> Result<Option<Vec<f64>>, DeviceError> {
        let (storage, steps) = (&self.equations.storage, self.steps_taken..self.steps_taken + count);
        match (&self.slabs, &storage.weigher) {
            (None, None) => self.machine.read_table(storage.ring).map(Some),
            (Some(slabs), None) => slabs.gather_ring(&self.model, &self.machine, storage.ring, steps),
            (slabs, Some(weigher)) => {
                if let Some(slabs) = slabs {
                    let ring = slabs.gather_ring(&self.model, &self.machine, storage.ring, steps)?;
                    let Some(ring) = ring else { return Ok(None) };
                    self.machine.write_table(storage.ring, &ring)?;
                }
                self.machine.run(weigher.chain, 1)?;
                self.machine.read_plane(weigher.sums, 0).map(Some)
            }
        }
    }

    /// The sensors of one copy of the batch.
    pub(crate) fn sensors_of(&self, copy: usize) -> Range<usize> {
        let each = self.recorder.sensors() / self.model.batch.shots.len();
        copy * each..(copy + 1) * each
    }

    /// Goes on from a step, once its fields and samples have been restored.
    pub(crate) fn resume(&mut self, step: usize) -> Result<(), Error> {
        (self.steps_taken, self.last_watched) = (step, step);
        Ok(self.machine.resume(self.equations.step, step)?)
    }

    /// Fails if the fields have diverged.
    pub fn watch(&mut self) -> Result<(), Error> {
        self.machine.run(self.equations.watch, 1)?;
        let is_sound = self.machine.read_table::<f64>(self.equations.storage.largest_velocity)?[0] < DIVERGED;
        if self.sharers().any([!is_sound])? == [false] {
            self.last_watched = self.steps_taken;
            return Ok(());
        }
        let Model { mesh, time_step, stable_step, .. } = &*self.model;
        let (step, cell) = (self.steps_taken, self.worst_cell()?);
        let place =
            mesh.domain.describe_point(Axis::ALL.map(|axis| mesh.to_metres(axis, cell[axis.index()])));
        let time = Time(step as f64 * time_step);
        let error = Diagnostic::error(format!("the run diverged by step {step} ({time}), near {place}"))
            .note(format!("the field was still bounded at step {}", self.last_watched));
        Err(Error::failure(if time_step > stable_step {
            error.at("time_step", format!("the stable limit on this grid is {}", Time(*stable_step)))
        } else {
            error.help("if that place is at an absorbing side, make the side a \"sponge\"; if not, shorten `time_step`")
        }))
    }

    /// The middle of the cells that have overflowed, or else the fastest cell.
    fn worst_cell(&self) -> Result<[f64; 3], DeviceError> {
        let [width, _, depth] = self.model.batch.grid().extents();
        let ranks = self.sharers();
        let planes = self.slabs.as_ref().map_or(0..depth, |slabs| slabs.decomposition.planes(ranks.rank()));
        // A place and its speed; and the sum of some places and their number.
        let (mut fastest, mut overflowed) = ([0.0; 4], [0.0; 4]);
        let add = |a: [f64; 4], b: [f64; 4]| std::array::from_fn(|entry| a[entry] + b[entry]);
        for (z, &field) in planes.flat_map(|z| self.equations.storage.velocity.values().map(move |v| (z, v)))
        {
            for (at, value) in self.machine.read_plane::<f64>(field, z)?.into_iter().enumerate() {
                let [x, y, z] = [at % width, at / width, self.model.batch.row_in_copy(z)]
                    .map(|position| position as f64 + 0.5);
                if !value.is_finite() {
                    overflowed = add(overflowed, [x, y, z, 1.0]);
                } else if value.abs() > fastest[3] {
                    fastest = [x, y, z, value.abs()];
                }
            }
        }
        let [fastest @ .., _] = ranks.reduce(fastest, |a, b| if b[3] > a[3] { b } else { a })?;
        let [sum @ .., count] = ranks.reduce(overflowed, add)?;
        Ok(if count > 0.0 { sum.map(|total| total / count) } else { fastest })
    }

    /// What has been recorded so far.
    pub fn traces(&self) -> Traces {
        let mut traces = self.recorder.clone().into_traces(&self.model.recording);
        self.model.shots.add_beam(0, &mut traces.columns, self.model.time_step);
        traces
    }

    /// The same for each shot of a batch.
    pub(crate) fn into_shots(mut self) -> Vec<Traces> {
        self.catch_up();
        let Model { batch, shots, recording, time_step, .. } = &*self.model;
        let Traces { times, columns } = self.recorder.into_traces(recording);
        let (count, mut columns) = (columns.len() / batch.shots.len(), columns.into_iter());
        let shares: Vec<Vec<_>> =
            batch.shots.iter().map(|_| columns.by_ref().take(count).collect()).collect();
        let finish = |(mut columns, &shot)| {
            shots.add_beam(shot, &mut columns, *time_step);
            Traces { times: times.clone(), columns }
        };
        shares.into_par_iter().zip(&batch.shots).map(finish).collect()
    }

    /// Takes all the steps that remain of the case's duration.
    pub fn finish(&mut self, context: &Context) -> Result<Traces, Error> {
        self.advance(self.model.steps.saturating_sub(self.steps_taken), context)?;
        self.watch()?;
        Ok(self.traces())
    }
}
