//! A model on a device, and the loop that steps it.

use std::time::Instant;

use fieldsmith_device::{DeviceError, Machine, Prepared};
use fieldsmith_kernel::{Axis, Chain, Element, Program};
use fieldsmith_study::units::Time;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};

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
    pub model: Model,
    program: Program,
    equations: Equations,
    pub memory_bytes: u64,
}

impl Plan {
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let model = Model::new(case, context)?;
        let traced = Program::trace(model.mesh.grid, context.precision, |t| Equations::trace(t, &model));
        let (program, equations) = traced
            .map_err(|cause| Diagnostic::error(format!("the case is too large: {cause}")).at("grid", ""))?;
        let memory_bytes = Machine::memory_needed(context.device, &program);
        model.admit(memory_bytes as f64, context)?;
        Ok(Self { model, program, equations, memory_bytes })
    }
}

/// A case loaded on a device, at rest until it is advanced.
pub struct Simulation {
    pub(crate) model: Model,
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
}

impl Simulation {
    /// Validates a case and loads it on the context's device.
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        Self::load(Plan::new(case, context).map_err(|error| error.in_case(case))?, context)
    }

    pub(crate) fn load(
        Plan { model, program, equations, .. }: Plan,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut machine = Machine::new(context.device, program, &context.engine)?;
        let (Model { mesh, medium, absorbers, drive, .. }, storage) = (&model, &equations.storage);
        let field = storage.medium;
        match medium.index_element() {
            Element::U8 => {
                machine.fill_field(field, |at, row| medium.index_row(mesh, at, row, |index| index as u8))
            }
            Element::U16 => {
                machine.fill_field(field, |at, row| medium.index_row(mesh, at, row, |index| index as u16))
            }
            _ => machine.fill_field(field, |at, row| medium.index_row(mesh, at, row, |index| index)),
        }?;
        machine.write_table(storage.coefficients, &medium.table)?;
        for (&axis, &profile) in &storage.profiles {
            machine.write_table(profile, &absorbers.profile(mesh, axis, model.time_step))?;
        }
        machine.write_table(storage.sizes, &equations::sizes(&model))?;
        machine.write_table(storage.channels, &drive.channel_of)?;
        machine.write_table(storage.weights, &drive.weights)?;
        machine.write_table(storage.signals, &drive.signals(model.time_step, model.steps))?;
        let recorder = Recorder::new(&model.recording);
        Ok(Self {
            model,
            equations,
            machine,
            recorder,
            steps_taken: 0,
            last_watched: 0,
            chunk: ROUND_STEPS,
            round: ROUND_STEPS,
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
        let mut prepared = self.machine.prepare(self.equations.step, expected_steps)?;
        let started = Instant::now();
        self.machine.run(self.equations.watch, 0)?;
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
            (ring, unweighed) = (self.machine.read_table(self.equations.storage.ring)?, count);
            self.steps_taken += count;
            let affordable = count as f64 * CHUNK_SECONDS / started.elapsed().as_secs_f64();
            self.chunk = (affordable as usize / self.round).max(1) * self.round;

            if !is_finite || self.steps_taken >= self.last_watched + between_watches {
                outcome = self.watch();
            }
            let total = end.max(self.model.steps);
            outcome =
                outcome.and_then(|()| context.progress("stepping", self.steps_taken as u64, total as u64));
        }
        self.recorder.drain(&self.model.recording, &ring, unweighed);
        outcome
    }

    /// Fails if the fields have diverged.
    pub fn watch(&mut self) -> Result<(), Error> {
        self.machine.run(self.equations.watch, 1)?;
        if self.machine.read_table::<f64>(self.equations.storage.largest_velocity)?[0] < DIVERGED {
            self.last_watched = self.steps_taken;
            return Ok(());
        }
        let Model { mesh, time_step, stable_step, .. } = &self.model;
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
        let [width, _, depth] = self.model.mesh.grid.extents();
        let (mut fastest, mut overflowed, mut sum) = ((0.0, [0.0; 3]), 0.0, [0.0; 3]);
        for (z, &field) in
            (0..depth).flat_map(|z| self.equations.storage.velocity.values().map(move |v| (z, v)))
        {
            for (at, value) in self.machine.read_plane::<f64>(field, z)?.into_iter().enumerate() {
                let centre = [at % width, at / width, z].map(|position| position as f64 + 0.5);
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
        self.recorder.traces(&self.model.recording)
    }

    /// Takes all the steps that remain of the case's duration.
    pub fn finish(&mut self, context: &Context) -> Result<Traces, Error> {
        self.advance(self.model.steps.saturating_sub(self.steps_taken), context)?;
        self.watch()?;
        Ok(self.traces())
    }
}
