//! A case on a device, a step at a time.

use std::time::Instant;

use fieldsmith_device::Machine;
use fieldsmith_kernel::Routine;
use fieldsmith_study::{CaseFile, Context, Error, ErrorKind, Silent};
use serde::{Deserialize, Serialize};

use super::clock::{Clock, ROUNDING, Step};
use super::equations::{Equations, IMPLICIT, Measure, Numbers, roundoff};
use super::nusselt::{Nusselt, Transport};
use super::plan::Plan;
use super::problem::Problem;
use super::steady::Steadiness;
use crate::network::Network;
use crate::solve::{Limits, read};

const MOST_ITERATIONS: usize = 200;
/// For the two solves that have no good first guess. In f32 they end at the rounding floor.
const THOROUGH: Limits = Limits { tolerance: 1e-13, iterations: MOST_ITERATIONS };
/// Pressure is known only up to a constant, which full extrapolation would let run away.
const EXTRAPOLATION: f64 = 0.98;
/// A divergence within so many roundoffs of the pressure cannot be removed.
const FLOOR: f64 = 2.0;

/// The state after a step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// In diffusive units.
    pub time: f64,
    /// The length of the step.
    pub step: f64,
    /// Of this instant.
    pub nusselt: Nusselt,
    /// The root mean square of the speed.
    pub rms_velocity: f64,
    /// The largest |∂T/∂t| over the step.
    pub rate_of_change: f64,
    /// The furthest that a temperature lies from the middle of those given.
    pub extreme: f64,
}

/// The multigrid iterations of all steps so far.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Iterations {
    /// For the pressure.
    pub pressure: usize,
    /// For implicit diffusion, which short steps do without.
    pub heat: usize,
}

/// A convection case that is ready to step.
pub struct Simulation {
    pub(super) problem: Problem,
    pub(super) machine: Machine,
    pub(super) equations: Equations,
    pub(super) compile_seconds: f64,
    clock: Clock,
    steadiness: Steadiness,
    roundoff: f64,
    /// What the device was last given, and what it last measured.
    numbers: Numbers,
    shift: f64,
    measures: Vec<f64>,
    conduction: Transport,
    iterations: Iterations,
}

/// All of a simulation that changes as it steps, but for its fields.
#[derive(Serialize, Deserialize)]
pub(super) struct Memory {
    clock: Clock,
    steadiness: Steadiness,
    numbers: Numbers,
    shift: f64,
    measures: Vec<f64>,
    conduction: Transport,
    iterations: Iterations,
    /// Of the solvers for pressure and heat.
    scales: [[f64; 1]; 2],
}

impl Simulation {
    /// Reads a case, compiles its kernels, and finds the flow at time zero.
    pub fn of_case(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let problem = Problem::new(case, context).map_err(|error| error.in_case(case))?;
        let plan = Plan::new(&problem, context).map_err(|error| error.in_case(case))?;
        Self::new(problem, plan, context)?.started(context)
    }

    /// Compiles. [`started`](Self::started) or [`recall`](Self::recall) comes next.
    pub(super) fn new(problem: Problem, plan: Plan, context: &Context) -> Result<Self, Error> {
        let (mut machine, equations) =
            (Machine::new(context.device, plan.program, &context.engine)?, plan.equations);
        equations.faces.load(&mut machine, &problem)?;
        equations.pressure.load(&mut machine)?;
        equations.heat.load(&mut machine)?;
        let roundoff = roundoff(context.precision.real());
        let mut simulation = Self {
            clock: Clock::new(&problem),
            steadiness: Steadiness::new(&problem, roundoff),
            problem,
            machine,
            equations,
            compile_seconds: 0.0,
            roundoff,
            numbers: Numbers::default(),
            shift: 0.0,
            measures: Vec::new(),
            conduction: Transport::default(),
            iterations: Iterations::default(),
        };
        simulation.compile(context)?;
        Ok(simulation)
    }

    pub(super) fn started(mut self, context: &Context) -> Result<Self, Error> {
        self.conduct(context)?;
        self.start(context)?;
        Ok(self)
    }

    pub(super) fn memory(&self) -> Result<Memory, Error> {
        let Equations { pressure, heat, .. } = &self.equations;
        Ok(Memory {
            clock: self.clock.clone(),
            steadiness: self.steadiness.clone(),
            numbers: self.numbers,
            shift: self.shift,
            measures: self.measures.clone(),
            conduction: self.conduction.clone(),
            iterations: self.iterations,
            scales: [read(&self.machine, pressure.scale())?, read(&self.machine, heat.scale())?],
        })
    }

    pub(super) fn recall(&mut self, memory: Memory) -> Result<(), Error> {
        let scales;
        Memory {
            clock: self.clock,
            steadiness: self.steadiness,
            numbers: self.numbers,
            shift: self.shift,
            measures: self.measures,
            conduction: self.conduction,
            iterations: self.iterations,
            scales,
        } = memory;
        let Equations { pressure, heat, numbers, .. } = &mut self.equations;
        heat.set_shift(&mut self.machine, self.shift)?;
        self.machine.write_table(*numbers, &self.numbers.row())?;
        self.machine.write_table(pressure.scale(), &scales[0])?;
        Ok(self.machine.write_table(heat.scale(), &scales[1])?)
    }

    /// How many cells the grid has.
    pub fn cells(&self) -> usize {
        self.problem.laplacian.grid().cells()
    }

    /// How many steps it has taken.
    pub fn steps(&self) -> usize {
        self.clock.steps
    }

    /// What those steps needed.
    pub fn iterations(&self) -> Iterations {
        self.iterations
    }

    /// Whether the temperature has stopped changing.
    pub fn is_steady(&self) -> bool {
        self.steadiness.is_steady()
    }

    /// The present state.
    pub fn sample(&self) -> Sample {
        Sample {
            time: self.clock.time,
            step: self.numbers.step,
            nusselt: self.transport().nusselt(&self.conduction, self.problem.scales.range),
            rms_velocity: (self.measure(Measure::Speed) / self.cells() as f64).sqrt(),
            rate_of_change: self.measure(Measure::Rate),
            extreme: self.measure(Measure::Extreme),
        }
    }

    /// Takes some steps, whatever the case's duration. The device has finished them when this returns.
    pub fn take_steps(&mut self, count: usize, context: &Context) -> Result<(), Error> {
        let beyond = self.clock.time + (count + 1000) as f64 * self.problem.settings.longest_step;
        (0..count).try_for_each(|done| {
            context.progress("stepping", done as u64, count as u64)?;
            self.step_towards(beyond, context).map(drop)
        })
    }

    /// Takes one step towards a later time, which some step will meet exactly.
    pub fn step_towards(&mut self, stop: f64, context: &Context) -> Result<Sample, Error> {
        let step = self.clock.tick(self.measure(Measure::Pace), stop);
        // Solves would otherwise report progress of their own, thousands of times a second.
        let quiet = Context::new(context.device, context.precision, &Silent);
        let failure = match self.advance(step, &quiet) {
            Err(error) if error.kind() != ErrorKind::Failed => return Err(error),
            outcome => outcome.err(),
        };
        // A solve also fails on a temperature that has diverged, and that is then the better explanation.
        self.evaluate()?;
        let sample = self.sample();
        self.ensure_bounded(&sample)?;
        if let Some(error) = failure {
            return Err(Error::failure(error.diagnostic().clone().note(self.moment())));
        }
        self.steadiness.note(&sample);
        Ok(sample)
    }

    fn advance(&mut self, step: Step, context: &Context) -> Result<(), Error> {
        // Snapping to the last step saves loading the device with differences of rounding.
        let is_same = (step.ratio - 1.0).abs() <= ROUNDING;
        let (length, ratio) = if is_same { (self.numbers.step, 1.0) } else { (step.length, step.ratio) };
        let (shift, tolerance) = ((IMPLICIT * length).recip(), self.problem.settings.tolerance);
        self.give(Numbers {
            step: length,
            half_ratio: 0.5 * ratio,
            extrapolation: EXTRAPOLATION * ratio,
            source_gain: shift * self.cell_volume(),
            source_offset: 0.0,
        })?;
        if step.is_explicit {
            self.run(self.equations.step_explicitly)?;
        } else {
            self.iterations.heat +=
                self.solve_heat(shift, Limits { tolerance: 0.1 * tolerance, ..THOROUGH }, context)?;
        }
        if self.problem.has_flow() {
            // The guess is as accurate as the step itself, and at least one iteration improves on it. So no error
            // lingers, and a steady flow has no divergence.
            let widest = self
                .problem
                .laplacian
                .axes
                .iter()
                .map(|axis| self.problem.laplacian.lines[axis.index()].spacing());
            let flow = self.measure(Measure::Speed).sqrt() * self.cell_volume() / widest.fold(0.0, f64::max);
            let allowed = tolerance * flow + FLOOR * self.roundoff * self.measure(Measure::Weight).sqrt();
            let (solver, limits) = (&self.equations.pressure, Limits { tolerance: 0.0, ..THOROUGH });
            let solved = solver.solve_until(&mut self.machine, limits, context, "", |_, so_far| {
                Ok(so_far.residual_norm <= allowed)
            })?;
            self.iterations.pressure += solved.iterations();
        }
        Ok(())
    }

    /// The tuner weighs its time against the fewest steps that the run can take.
    fn compile(&mut self, context: &Context) -> Result<(), Error> {
        let (Problem { scales, settings, .. }, started) = (&self.problem, Instant::now());
        let steps = (settings.end.min(10.0 * scales.settling_time()) / settings.longest_step) as usize;
        let Equations { pressure, heat, evaluate, step_explicitly, pose_heat, step_implicitly, .. } =
            &self.equations;
        context.progress("compiling", 0, 0)?;
        if self.problem.has_flow() {
            pressure.prepare(&mut self.machine, steps)?;
        }
        context.progress("compiling", 0, 0)?;
        heat.prepare(&mut self.machine, steps)?;
        for &routine in [evaluate, step_explicitly, pose_heat, step_implicitly] {
            context.progress("compiling", 0, 0)?;
            self.machine.prepare_routine(routine, steps)?;
        }
        self.compile_seconds = started.elapsed().as_secs_f64();
        Ok(())
    }

    /// Finds the temperature without flow, as one endless implicit step from a uniform one.
    fn conduct(&mut self, context: &Context) -> Result<(), Error> {
        let volume = self.cell_volume();
        let source_offset = -volume * self.problem.scales.heating;
        self.give(Numbers { step: 1.0, source_gain: volume, source_offset, ..Numbers::default() })?;
        self.evaluate()?;
        self.equations.heat.set_shift(&mut self.machine, 0.0)?;
        self.solve_heat(0.0, THOROUGH, context)?;
        self.evaluate()?;
        self.conduction = self.transport();
        Ok(())
    }

    /// The noise is added as a unit step, and a step of zero then measures the first rate of change.
    fn start(&mut self, context: &Context) -> Result<(), Error> {
        let (problem, rate) = (&self.problem, self.equations.heat.solution());
        if let Some(initial) = &problem.initial {
            self.machine.fill_field(self.equations.temperature, |row, out: &mut [f64]| {
                initial.row(row, out);
                out.iter_mut().for_each(|value| *value -= problem.scales.middle);
            })?;
        }
        self.machine.fill_field(rate, |row, out| problem.noise(row, out))?;
        self.run(self.equations.step_implicitly)?;
        if self.problem.has_flow() {
            self.equations.pressure.solve(&mut self.machine, THOROUGH, context, "finding the first flow")?;
        }
        self.evaluate()?;
        self.give(Numbers::default())?;
        self.run(self.equations.step_explicitly)?;
        self.evaluate()
    }

    /// Takes the implicit step that the device has been given, and returns its iterations.
    fn solve_heat(&mut self, shift: f64, limits: Limits, context: &Context) -> Result<usize, Error> {
        if std::mem::replace(&mut self.shift, shift) != shift {
            self.equations.heat.set_shift(&mut self.machine, shift)?;
        }
        self.run(self.equations.pose_heat)?;
        let solved = self.equations.heat.solve(&mut self.machine, limits, context, "finding conduction")?;
        self.run(self.equations.step_implicitly)?;
        Ok(solved.iterations())
    }

    fn give(&mut self, numbers: Numbers) -> Result<(), Error> {
        if std::mem::replace(&mut self.numbers, numbers) != numbers {
            self.machine.write_table(self.equations.numbers, &numbers.row())?;
        }
        Ok(())
    }

    fn run(&mut self, routine: Routine) -> Result<(), Error> {
        Ok(self.machine.run_routine(routine)?)
    }

    fn evaluate(&mut self) -> Result<(), Error> {
        self.run(self.equations.evaluate)?;
        self.measures = self.machine.read_table(self.equations.measures)?;
        Ok(())
    }

    fn measure(&self, measure: Measure) -> f64 {
        self.measures[measure as usize]
    }

    fn transport(&self) -> Transport {
        Transport::new(
            &self.problem,
            self.measure(Measure::Dissipation),
            &self.measures[Measure::FirstWall as usize..],
        )
    }

    fn cell_volume(&self) -> f64 {
        self.problem.laplacian.lines.iter().map(|line| line.spacing()).product()
    }
}
