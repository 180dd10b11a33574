//! Holds a device to the promise that the schedule never changes the answer.
//!
//! Each seed makes a [`Case`]: a random program on a grid of awkward size. The interpreter runs it
//! once. The device runs it under the direct or the resident schedule, the default one and random streamed ones, and
//! every field and table must then have the interpreter's bits. A CPU also varies its threads. [`maps`] does the like for maps.

mod case;
mod expression;
mod hierarchy;
pub mod maps;
mod roots;
mod rounding;
mod schedules;
mod state;

use std::ops::Range;

use fastrand::Rng;
use fieldsmith_compiler::{Dialect, Knob, Schedule};
use fieldsmith_kernel::{Chain, Interpreter, Type};

pub use case::{Case, Limits};
pub use rounding::check_rounding;

use crate::error::{DeviceError, Result};
use crate::{Device, DeviceChoice, DeviceOptions, EngineOptions, Machine, Prepared, Tuning};
use schedules::{Coverage, random_schedule};
use state::State;

/// A random schedule that does not fit the chain or the device is drawn again, up to this many times.
const DRAWS: usize = 12;
const RESIDENT_CELLS: usize = 100_000;

/// How much to check. Most of the time goes into compiling.
#[derive(Clone, Debug)]
pub struct Effort {
    /// One program for each.
    pub seeds: Range<u64>,
    /// One program in double-double for each. These take far longer to compile.
    pub dd_seeds: Range<u64>,
    /// Random schedules for each program, beside the direct and the default one.
    pub forced_schedules: usize,
    /// The most steps that those take in a pass.
    pub most_steps_per_pass: usize,
    /// The steps before and after a chain of reductions. Primes leave steps over after any pass.
    pub steps: [usize; 2],
    /// The most cells in a grid.
    pub cells: usize,
}

impl Effort {
    /// Six programs, which between them use the whole language, and one in double-double.
    pub const QUICK: Self = Self {
        seeds: 0..6,
        dd_seeds: 0..1,
        forced_schedules: 2,
        most_steps_per_pass: 4,
        steps: [5, 11],
        cells: 60_000,
    };
    /// Thirty programs and six in double-double, on larger grids and with longer passes.
    pub const THOROUGH: Self = Self {
        seeds: 0..30,
        dd_seeds: 0..6,
        forced_schedules: 4,
        most_steps_per_pass: 16,
        steps: [7, 19],
        cells: 200_000,
    };
}

/// One program under one schedule, or the closing check that enough was tried.
#[derive(Clone, Debug)]
pub struct Check {
    /// Such as `seed 3 (33×17 f32): streamed,steps=2`.
    pub name: String,
    /// The first difference or the error; `None` for a pass.
    pub failure: Option<String>,
}

/// Checks a device, reporting each result as it comes.
pub fn run(device: &Device, effort: &Effort, mut on_result: impl FnMut(Check)) {
    let mut suite = Suite { effort, coverage: Coverage::default(), on_result: &mut on_result };
    let thread_counts = if device.info().target.dialect == Dialect::C { &[1, 3, 7][..] } else { &[] };
    let mut variants = Vec::new();
    for &threads in thread_counts {
        match Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(threads) }) {
            Ok(variant) => variants.push(variant),
            Err(error) => suite.report(format!("{threads} threads"), Some(error.to_string())),
        }
    }
    let info = device.info();
    let limits =
        Limits { has_f64: info.has_f64, exact_f32_division: info.exact_f32_division, cells: effort.cells };
    let plain = effort.seeds.clone().map(|seed| (seed, Case::generate(seed, limits), &variants[..]));
    let wide = effort
        .dd_seeds
        .clone()
        .filter(|_| info.has_f64)
        .map(|seed| (seed, Case::generate_dd(seed, limits), &[][..]));
    for (seed, case, variants) in plain.chain(wide) {
        let case = case.map_err(|error| error.to_string());
        if let Err(failure) = case.and_then(|case| suite.check_case(device, variants, &case, seed)) {
            suite.report(format!("seed {seed}"), Some(failure));
        }
    }
    maps::run(device, effort, &mut *suite.on_result);
    suite.report("the schedules cover every knob".to_owned(), suite.coverage.gap());
}

struct Suite<'a> {
    effort: &'a Effort,
    coverage: Coverage,
    on_result: &'a mut dyn FnMut(Check),
}

impl Suite<'_> {
    fn report(&mut self, name: String, failure: Option<String>) {
        (self.on_result)(Check { name, failure });
    }

    /// Fails only if the seed gives no sound case to check.
    fn check_case(
        &mut self,
        device: &Device,
        variants: &[Device],
        case: &Case,
        seed: u64,
    ) -> std::result::Result<(), String> {
        let (info, effort) = (device.info(), self.effort);
        let trial = Trial::new(case, effort.steps).map_err(|error| error.to_string())?;
        let title = format!("seed {seed} ({})", case.describe());

        // One workgroup would take long over a large grid.
        let is_small = case.program.grid().cells() < RESIDENT_CELLS;
        let plain = if seed % 2 == 1 && is_small { Schedule::Resident } else { Schedule::Direct };
        self.check(format!("{title}: {plain}"), trial.run(device, Some(&plain), true));
        self.check(format!("{title}: default"), trial.run(device, None, true));
        for variant in variants {
            let threads = variant.info().target.processors;
            self.check(format!("{title}: default, threads={threads}"), trial.run(variant, None, true));
        }
        let mut random = Rng::with_seed(!seed);
        // A step in double-double is as long as some ten others.
        let (forced, most_steps) = match case.uses(Type::Dd) {
            true => (effort.forced_schedules / 2, 2),
            false => (effort.forced_schedules, effort.most_steps_per_pass),
        };
        for number in 0..forced {
            self.coverage.wanted += 1;
            for _ in 0..DRAWS {
                let schedule = random_schedule(
                    &mut random,
                    &info.target,
                    case.program.grid(),
                    most_steps,
                    seed as usize + number,
                );
                let outcome = trial.run(device, Some(&schedule), number % 2 == 1);
                if !matches!(outcome, Err(Failure::Refused(_))) {
                    self.coverage.accepted += 1;
                    self.check(format!("{title}: {schedule}"), outcome);
                    break;
                }
            }
        }
        Ok(())
    }

    fn check(&mut self, name: String, outcome: std::result::Result<Prepared, Failure>) {
        let failure = outcome.map(|prepared| self.coverage.record(&prepared)).err();
        self.report(name, failure.map(|failure| failure.to_string()));
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error("after {steps} steps, {difference}")]
    Differs { steps: usize, difference: String },
}

/// A case with the interpreter's states along the way.
struct Trial<'a> {
    case: &'a Case,
    /// Chains to run some times each, and the state that they leave.
    legs: Vec<(Vec<(Chain, usize)>, State)>,
    /// The state after two runs of the routine, which come last.
    cycled: State,
}

impl<'a> Trial<'a> {
    fn new(case: &'a Case, [before, after]: [usize; 2]) -> Result<Self> {
        let mut interpreter = Interpreter::new(&case.program);
        state::load(&mut interpreter, case)?;
        let start = State::of(&interpreter, &case.program)?;
        let mut legs = Vec::new();
        for runs in [vec![(case.advance, before)], vec![(case.measure, 1), (case.advance, after)]] {
            runs.iter().for_each(|&(chain, steps)| interpreter.run(chain, steps));
            let state = State::of(&interpreter, &case.program)?;
            if let Some(weakness) = state.weakness(&start, case) {
                return Err(DeviceError::Invalid(format!("the program is no test: {weakness}")));
            }
            legs.push((runs, state));
        }
        (0..2).for_each(|_| interpreter.run_routine(case.cycle));
        Ok(Self { case, legs, cycled: State::of(&interpreter, &case.program)? })
    }

    /// Without a schedule, the default is used. Unless the trial `is_whole`, the reductions keep the default and
    /// the routine is left out, which saves compiling them again.
    fn run(
        &self,
        device: &Device,
        schedule: Option<&Schedule>,
        is_whole: bool,
    ) -> std::result::Result<Prepared, Failure> {
        let Case { program, advance, measure, cycle, .. } = self.case;
        let options = |schedule| EngineOptions { schedule, tuning: Tuning::Off, ..Default::default() };
        let refusal = |error| match error {
            DeviceError::Invalid(why) => Failure::Refused(why),
            other => Failure::Device(other),
        };
        let mut machine = Machine::new(device, program.clone(), &options(schedule.cloned()))?;
        state::load(&mut machine, self.case)?;
        let prepared = machine.prepare(*advance, 1).map_err(refusal)?;
        let for_reductions = schedule.filter(|_| is_whole).map(|schedule| match schedule {
            Schedule::Streamed(_) => schedule.with(Knob::Steps, 1),
            plain => plain.clone(),
        });
        machine.prepare_with(*measure, 1, &options(for_reductions)).map_err(refusal)?;

        let mut steps = 0;
        for (runs, expected) in &self.legs {
            for &(chain, times) in runs {
                machine.run(chain, times)?;
                steps += if chain == *advance { times } else { 0 };
            }
            if let Some(difference) = State::of(&machine, program)?.difference(expected, program) {
                return Err(Failure::Differs { steps, difference });
            }
        }
        if is_whole {
            machine.prepare_routine(*cycle, 2).map_err(refusal)?;
            (0..2).try_for_each(|_| machine.run_routine(*cycle))?;
            if let Some(difference) = State::of(&machine, program)?.difference(&self.cycled, program) {
                return Err(Failure::Differs { steps, difference: format!("and the routine, {difference}") });
            }
        }
        Ok(prepared)
    }
}
