//! What the tests of all solvers share. `--nocapture` shows each error beside its limit.

mod folder;
mod run;

use std::cell::Cell;
use std::sync::OnceLock;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_kernel::Precision;
use serde_json::Value;

pub use self::folder::Folder;
pub use self::run::Run;
use crate::{CaseFile, Context, Observer, Silent, Solver};

/// The CPU, with one thread. The conformance suite holds every other device to its answers.
pub fn cpu() -> &'static Device {
    static CPU: OnceLock<Device> = OnceLock::new();
    CPU.get_or_init(|| Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap())
}

/// The [`cpu`] under its default schedules.
pub fn context(precision: Precision) -> Context<'static> {
    Context::new(cpu(), precision, &Silent)
}

/// The same in f64.
pub fn double() -> Context<'static> {
    context(Precision::F64)
}

/// Why a solver refuses a case, on one line that has the key's path.
#[track_caller]
pub fn refusal(solver: &dyn Solver, case: &CaseFile, context: &Context) -> String {
    let Err(error) = solver.prepare(case, context) else { panic!("this is accepted: {case:?}") };
    assert_eq!(error.exit_code(), 2, "{error}");
    error.diagnostic().to_string()
}

/// The warnings with which a solver accepts a case, a line for each.
#[track_caller]
pub fn warnings(solver: &dyn Solver, case: &CaseFile, context: &Context) -> String {
    solver.prepare(case, context).unwrap_or_else(|error| panic!("{error}"));
    context.warnings().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

/// Asserts that a solver accepts each of its examples without a warning.
#[track_caller]
pub fn assert_examples_are_sound(solver: &dyn Solver) {
    for example in solver.examples() {
        let case = CaseFile::from_text(example.text, "case.toml").unwrap();
        assert_eq!(warnings(solver, &case, &context(solver.default_precision())), "", "{}", example.name);
    }
}

/// Asserts that a solver passes its part of `fieldsmith verify`.
#[track_caller]
pub fn assert_verified(solver: &dyn Solver, context: &Context) {
    let checks = solver.verify(context).unwrap_or_else(|error| panic!("{error}"));
    assert!(!checks.is_empty());
    for check in checks {
        assert_within(&format!("{} in {}", check.name, context.precision), check.error, check.limit);
    }
}

/// Asserts that a text holds some words.
#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in {text}");
}

/// Asserts that the size of an error is within its limit.
#[track_caller]
pub fn assert_within(what: &str, error: f64, limit: f64) {
    println!("{what}: {error:.2e} (limit {limit:.1e})");
    assert!(error.abs() <= limit, "{what}: {error:e} exceeds {limit:e}");
}

/// Asserts that a value is within a relative tolerance.
#[track_caller]
pub fn assert_close(what: &str, value: f64, exact: f64, tolerance: f64) {
    assert_within(&format!("{what}, {value} against {exact}"), value / exact - 1.0, tolerance);
}

/// A value that must be a number.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// The numbers of a value, in order, however deeply its lists nest.
#[track_caller]
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(entries) => entries.iter().flat_map(numbers).collect(),
        _ => vec![number(value)],
    }
}

/// An observer that cancels its run.
pub struct Impatient {
    patience: Cell<usize>,
    counts: fn(&str, u64, u64) -> bool,
}

impl Impatient {
    /// Cancels at the last of so many reports of progress. `counts` picks them by their task, done and total.
    pub fn after(reports: usize, counts: fn(&str, u64, u64) -> bool) -> Self {
        Self { patience: Cell::new(reports), counts }
    }

    /// The device, precision and schedule of a context, under this observer.
    pub fn watching<'a>(&'a self, usual: Context<'a>) -> Context<'a> {
        let mut context = Context::new(usual.device, usual.precision, self);
        context.engine = usual.engine;
        context
    }
}

impl Observer for Impatient {
    fn progress(&self, task: &str, done: u64, total: u64) {
        self.patience.set(self.patience.get().saturating_sub((self.counts)(task, done, total).into()));
    }

    fn is_cancelled(&self) -> bool {
        self.patience.get() == 0
    }
}
