//! The `poisson` solver from outside: against exact answers, in its results, and with bad input.

mod bad_input;
mod features;
mod references;
mod results;

use std::fs::{self, File};
use std::sync::OnceLock;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_formats::write_npy;
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::poisson::{Poisson, Solution, verify};
use fieldsmith_study::{CaseFile, Context, Destination, Error, Outcome, Silent};
use tempfile::TempDir;

const SCHEMES: [&str; 3] = ["cell", "vertex", "trilinear"];

/// A square between walls at zero, with few enough unknowns to need little compiling.
const SQUARE: &str = "solver = 'poisson'\ngrid = { x = [0, 1], z = [0, 1], cells = [16, 12] }";

/// The conformance suite holds every other device to the CPU's answers.
fn context(precision: Precision) -> Context<'static> {
    static CPU: OnceLock<Device> = OnceLock::new();
    let open = || Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap();
    Context::new(CPU.get_or_init(open), precision, &Silent)
}

fn double() -> Context<'static> {
    context(Precision::F64)
}

#[track_caller]
fn solve(text: &str, assignments: &[&str]) -> Solution {
    verify::solve(text, assignments, &double()).unwrap_or_else(|error| panic!("{error}"))
}

/// The root mean square and the largest error.
fn errors(solution: &Solution) -> [f64; 2] {
    solution.statistics().unwrap().error.unwrap()
}

/// Asserts that an error is within its limit. `--nocapture` shows the figure.
#[track_caller]
fn assert_within(what: &str, error: f64, limit: f64) {
    println!("{what}: {error:.2e} (limit {limit:.1e})");
    assert!(error.abs() <= limit, "{what}: {error:e} exceeds {limit:e}");
}

/// A folder for the files of cases, and for their results.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with_npy(self, name: &str, shape: &[usize], values: &[f64]) -> Self {
        write_npy(File::create(self.0.path().join(name)).unwrap(), shape, values).unwrap();
        self
    }

    fn case(&self, text: &str, assignments: &[&str]) -> CaseFile {
        let mut case = CaseFile::from_text(text, self.0.path().join("case.toml")).unwrap();
        assignments.iter().for_each(|assignment| case.set(assignment).unwrap());
        case
    }

    fn run(&self, text: &str, assignments: &[&str], context: &Context) -> Result<Outcome, Error> {
        let folder = self.0.path().join(format!("results-{}", fs::read_dir(&self.0).unwrap().count()));
        fieldsmith_study::run(&Poisson, &self.case(text, assignments), context, &Destination::Fresh(folder))
    }
}
