//! `fieldsmith verify`.

use clap::Args;
use fieldsmith_device::conformance::{self, Check, Effort};
use fieldsmith_device::{Device, Schedule};
use fieldsmith_study::units::significant;
use fieldsmith_study::{Context, Diagnostic, Error, Observer, Verification, ensure_offered};

use crate::compute::Compute;
use crate::solvers::SOLVERS;
use crate::terminal::{Terminal, print, table};

/// The name that picks the conformance suite, as a solver's name picks its checks.
const ENGINE: &str = "engine";

#[derive(Args)]
pub struct Arguments {
    /// Check only this solver, or only `engine` [default: all]
    solver: Option<String>,
    /// Check the engine on more and larger programs
    #[arg(long)]
    thorough: bool,
    /// Check the solvers under this schedule; direct compiles fastest
    #[arg(long, value_name = "TEXT")]
    schedule: Option<Schedule>,
    #[command(flatten)]
    compute: Compute,
}

pub fn verify(Arguments { solver: only, thorough, schedule, compute }: Arguments) -> Result<(), Error> {
    let names = SOLVERS.iter().map(|solver| solver.name()).chain([ENGINE]);
    if let Some(name) = only.as_deref().filter(|&name| names.clone().all(|known| known != name)) {
        return Err(Diagnostic::error(format!("there is no solver `{name}`")).suggest(name, names).into());
    }
    let is_wanted = |name: &str| only.as_deref().is_none_or(|only| only == name);
    let (mut solvers, mut left_out) = (Vec::new(), Vec::new());
    for solver in SOLVERS.iter().filter(|solver| is_wanted(solver.name())) {
        let precision = compute.precision.unwrap_or(solver.default_precision());
        match ensure_offered(solver.name(), solver.precisions(), precision) {
            Ok(()) => solvers.push((solver, precision)),
            Err(refusal) if only.is_some() => return Err(refusal.into()),
            Err(_) => {
                left_out.push(format!("`{}` is left out: it does not compute in {precision}", solver.name()))
            }
        }
    }
    let terminal = Terminal::new(None, false)?;
    let device = compute.open(&terminal)?;
    left_out.iter().for_each(|note| terminal.note(note));

    let mut checks = Vec::new();
    if is_wanted(ENGINE) {
        let effort = if thorough { Effort::THOROUGH } else { Effort::QUICK };
        checks.push((ENGINE.to_owned(), verify_engine(&device, &effort, &terminal)));
        for check in conformance::check_rounding(&device) {
            let error = f64::from(warn_of_failure(&check, &terminal));
            let name = format!("{} against the host, bit for bit: failures", check.name);
            checks.push((ENGINE.to_owned(), Verification { name, error, limit: 0.0 }));
        }
    }
    let observer = WithoutWarnings(&terminal);
    for (solver, precision) in solvers {
        let mut context = Context::new(&device, precision, &observer);
        context.engine.schedule = schedule.clone();
        context.ensure_precision()?;
        let part = format!("{} ({precision})", solver.name());
        checks.extend(solver.verify(&context)?.into_iter().map(|check| (part.clone(), check)));
    }
    drop(terminal);

    let header = ["Part", "Check", "Error", "Limit", "Result"].map(String::from);
    print(table([header].into_iter().chain(checks.iter().map(|(part, check)| row(part, check)))))?;
    let (total, on_device) = (checks.len(), format!("on {} ({})", device.info().name, device.info().backend));
    match checks.iter().filter(|(_, check)| !check.passed()).count() {
        0 => print(format!("\nAll checks passed {on_device}.")),
        failed => Err(Error::failed(format!("{failed} of {total} checks failed {on_device}"))),
    }
}

/// The checks use coarse grids on purpose, so their warnings are no news to whoever runs them.
struct WithoutWarnings<'a>(&'a dyn Observer);

impl Observer for WithoutWarnings<'_> {
    fn progress(&self, task: &str, done: u64, total: u64) {
        self.0.progress(task, done, total);
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

/// Names each failure as it comes, and counts them as the error.
fn verify_engine(device: &Device, effort: &Effort, terminal: &Terminal) -> Verification {
    const TASK: &str = "comparing random programs with the interpreter";
    let (mut trials, mut failures) = (0, 0);
    terminal.progress(TASK, 0, 0);
    conformance::run(device, effort, |check| {
        trials += 1;
        failures += i32::from(warn_of_failure(&check, terminal));
    });
    let name = format!("random programs against the interpreter, bit for bit: failures in {trials} trials");
    Verification { name, error: failures.into(), limit: 0.0 }
}

/// Returns whether the check failed.
fn warn_of_failure(check: &Check, terminal: &Terminal) -> bool {
    if let Some(failure) = &check.failure {
        terminal.warning(&Diagnostic::error(format!("{} failed", check.name)).note(failure));
    }
    check.failure.is_some()
}

fn row(part: &str, check: &Verification) -> [String; 5] {
    let result = if check.passed() { "pass" } else { "FAIL" };
    [
        part.to_owned(),
        check.name.clone(),
        significant(check.error, 3),
        significant(check.limit, 3),
        result.to_owned(),
    ]
}
