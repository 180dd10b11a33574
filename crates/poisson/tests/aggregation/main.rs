//! The aggregation multigrid and the conductivity solver from outside.

mod bad_input;
mod failures;
mod images;
mod networks;
mod results;
mod samples;
mod specimens;

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::OnceLock;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_formats::{Element, write_npy};
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::conductivity::Conductivity;
use fieldsmith_study::{CaseFile, Context, Destination, Error, Outcome, Silent};
use tempfile::TempDir;

/// The conformance suite holds every other device to the CPU's answers.
fn cpu() -> &'static Device {
    static CPU: OnceLock<Device> = OnceLock::new();
    CPU.get_or_init(|| Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap())
}

fn context(precision: Precision) -> Context<'static> {
    Context::new(cpu(), precision, &Silent)
}

/// Asserts that a value is within a relative tolerance. `--nocapture` shows the figures.
#[track_caller]
fn assert_close(what: &str, value: f64, exact: f64, tolerance: f64) {
    let error = (value / exact - 1.0).abs();
    println!("{what}: {value:.11e}, off by {error:.1e}");
    assert!(error <= tolerance, "{what}: {value} is not {exact} to {tolerance:e}");
}

#[track_caller]
fn assert_iterations(what: &str, iterations: usize, limit: usize) {
    println!("{what}: {iterations} iterations");
    assert!(iterations <= limit, "{what}: {iterations} iterations exceed {limit}");
}

/// A folder for the files of conductivity cases, and for their results.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with_npy<T: Element>(self, name: &str, shape: &[usize], values: &[T]) -> Self {
        write_npy(File::create(self.path(name)).unwrap(), shape, values).unwrap();
        self
    }

    fn with_bytes(self, name: &str, bytes: &[u8]) -> Self {
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    fn try_run(&self, keys: &str, precision: Precision) -> Result<Outcome, Error> {
        let case = CaseFile::from_text(&format!("solver = 'conductivity'\n{keys}"), self.path("case.toml"))?;
        let folder = self.path(&format!("results-{}", fs::read_dir(self.0.path()).unwrap().count()));
        fieldsmith_study::run(&Conductivity, &case, &context(precision), &Destination::Fresh(folder))
    }

    #[track_caller]
    fn run(&self, keys: &str) -> Outcome {
        self.try_run(keys, Precision::F64).unwrap_or_else(|error| panic!("{error}"))
    }
}

/// A number in the summary's results, such as `x/conductivity`.
#[track_caller]
fn number(outcome: &Outcome, key: &str) -> f64 {
    outcome.summary["results"].pointer(&format!("/{key}")).unwrap().as_f64().unwrap()
}
