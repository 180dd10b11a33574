//! A model on a device, and the loop that steps it.

use std::sync::Arc;
use std::time::Instant;

use fieldsmith_device::{DeviceError, EngineOptions, Machine, Prepared};
use fieldsmith_kernel::{Axis, Chain, Element, Program};
use fieldsmith_study::units::Time;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};
use rayon::prelude::*;

use crate::equations::{self, Equations};
use crate::medium::face_buoyancies;
use crate::model::Model;
use crate::transducers::{Recorder, Traces};

/// The likely numbers of steps in a pass all divide this.
pub const ROUND_STEPS: usize = 48;
/// Long enough to hide the wait between chunks, and short enough for progress and for stopping.
const CHUNK_SECONDS: f64 = 0.2;
/// Looking for divergence costs about two steps, so this keeps it under 1 % of the run.
const STEPS_BETWEEN_WATCHES: usize = 960;
/// The same where the time step is known to be unstable.
const STEPS_BETWEEN_CLOSE_WATCHES: usize = 4;
/// No stable run gets near this, given that the strongest source adds at most about 1 in a step.
const DIVERGED: f64 = 1e20;

/// A model with its traced program, which fits the device.
pub(crate) struct Plan {
    pub model: Arc<Model>,
    program: Program,
    equations: Equations,
    pub memory_bytes: u64,
}

impl Plan {
    pub fn new(model: Arc<Model>, context: &Context) -> Result<Self, Diagnostic> {
        let traced = Program::trace(model.batch.grid(), context.precision, |t| Equations::trace(t, &model));
        let (program, equations) = traced
            .map_err(|cause| Diagnostic::error(format!("the case is too large: {cause}")).at("grid", ""))?;
        let memory_bytes = Machine::memory_needed(context.device, &program);
        model.admit(memory_bytes as f64, context)?;
        Ok(Self { model, program, equations, memory_bytes })
    }
}

/// A case loaded on a device, at rest until it is advanced.
pub struct Simulation {
    pub(crate) model: Arc<Model>,
    pub(crate) equations: Equations,
    pub(crate) machine: Machine,
    recorder: Recorder,
    steps_taken: usize,
    /// The latest step at which the fields were found sound.
    last_watched: usize,
    /// How many steps take about [`CHUNK_SECONDS`].
    chunk: usize,
    /// Chunks are multiples of this, so that they end with a whole pass.
    round: usize,
    /// For progress, how many batches come before this one, and how many there are.
    pub(crate) batches: [usize; 2],
}

impl Simulation {
    /// Validates a case and loads its first shot on the context's device.
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let plan = Model::new(case, context).and_then(|model| Plan::new(Arc::new(model), context));
        Self::load(plan.map_err(|error| Error::from(error).in_case(case))?, context)
    }

    pub(crate) fn load(
        Plan { model, program, equations, .. }: Plan,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut machine = Machine::new(context.device, program, &context.engine)?;
        let (Model { mesh, medium, absorbers, drive, batch, .. }, storage) = (&*model, &equations.storage);
        let field = storage.medium;
        match batch.index_element(medium) {
            Element::U8 => machine.fill_field(field, |at, row| model.index_row(at, row, |index| index as u8)),
            Element::U16 => {
                machine.fill_field(field, |at, row| model.index_row(at, row, |index| index as u16))
            }
            _ => machine.fill_field(field, |at, row| model.index_row(at, row, |index| index)),
        }?;
        machine.write_table(storage.coefficients, &medium.table)?;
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
            model,
            equations,
            machine,
            recorder,
            steps_taken: 0,
            last_watched: 0,
            chunk: ROUND_STEPS,
            round: ROUND_STEPS,
            batches: [0, 1],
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
        self.round = prepared.steps_per_pass.min(ROUND_STEPS);
        self.chunk = self.round;
        Ok(prepared)
    }

    /// Takes some steps, records their traces, and returns when the device has finished them.
    pub fn advance(&mut self, steps: usize, context: &Context) -> Result<(), Error> {
        let is_unstable = self.model.time_step > self.model.stable_step;
        let (longest, between_watches) = match is_unstable {
            true => (STEPS_BETWEEN_CLOSE_WATCHES, STEPS_BETWEEN_CLOSE_WATCHES),
            false => (self.model.recording.ring_steps / self.round * self.round, STEPS_BETWEEN_WATCHES),
        };
        let end = self.steps_taken + steps;
        // The samples of each chunk are weighed while the device works on the next.
        let (mut ring, mut unweighed) = (Vec::new(), 0);
        let mut outcome = Ok(());
        while self.steps_taken < end && outcome.is_ok() {
            let (count, started) = (self.chunk.min(longest).min(end - self.steps_taken), Instant::now());
            self.machine.run(self.equations.step, count)?;
            let is_finite = self.recorder.drain(&self.model.recording, &ring, unweighed);
            (ring, unweighed) = (self.read_ring()?, count);
            self.steps_taken += count;
            let affordable = count as f64 * CHUNK_SECONDS / started.elapsed().as_secs_f64();
            self.chunk = (affordable as usize / self.round).max(1) * self.round;

            if !is_finite || self.steps_taken >= self.last_watched + between_watches {
                outcome = self.watch();
            }
            let [before, total] = self.batches.map(|batches| (batches * end.max(self.model.steps)) as u64);
            outcome =
                outcome.and_then(|()| context.progress("stepping", before + self.steps_taken as u64, total));
        }
        self.recorder.drain(&self.model.recording, &ring, unweighed);
        outcome
    }

    fn read_ring(&mut self) -> Result<Vec<f64>, DeviceError> {
        let Some(weigher) = &self.equations.storage.weigher else {
            return self.machine.read_table(self.equations.storage.ring);
        };
        self.machine.run(weigher.chain, 1)?;
        self.machine.read_plane(weigher.sums, 0)
    }

    /// Fails if the fields have diverged.
    pub fn watch(&mut self) -> Result<(), Error> {
        self.machine.run(self.equations.watch, 1)?;
        if self.machine.read_table::<f64>(self.equations.storage.largest_velocity)?[0] < DIVERGED {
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
            error.at("grid.step", format!("the stable limit on this grid is {}", Time(*stable_step)))
        } else {
            error.help("if that place is at an absorbing side, make the side a \"sponge\"; if not, shorten `grid.step`")
        }))
    }

    /// The middle of the cells that have overflowed, or else the fastest cell.
    fn worst_cell(&self) -> Result<[f64; 3], DeviceError> {
        let [width, _, depth] = self.model.batch.grid().extents();
        let (mut fastest, mut overflowed, mut sum) = ((0.0, [0.0; 3]), 0.0, [0.0; 3]);
        for (z, &field) in
            (0..depth).flat_map(|z| self.equations.storage.velocity.values().map(move |v| (z, v)))
        {
            for (at, value) in self.machine.read_plane::<f64>(field, z)?.into_iter().enumerate() {
                let centre = [at % width, at / width, self.model.batch.row_in_copy(z)]
                    .map(|position| position as f64 + 0.5);
                if !value.is_finite() {
                    overflowed += 1.0;
                    sum = [0, 1, 2].map(|axis| sum[axis] + centre[axis]);
                } else if value.abs() > fastest.0 {
                    fastest = (value.abs(), centre);
                }
            }
        }
        Ok(if overflowed > 0.0 { sum.map(|total| total / overflowed) } else { fastest.1 })
    }

    /// What has been recorded so far.
    pub fn traces(&self) -> Traces {
        let mut traces = self.recorder.clone().into_traces(&self.model.recording);
        self.model.shots.add_beam(0, &mut traces.columns, self.model.time_step);
        traces
    }

    /// The same for each shot of a batch.
    pub(crate) fn into_shots(self) -> Vec<Traces> {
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
