//! The convection solver from outside.

mod bad_input;
mod laws;
mod references;
mod results;

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::convection::{Convection, Simulation, verify};
use fieldsmith_study::{CaseFile, Context, Destination, Error, Outcome, Silent};
use tempfile::TempDir;

/// The conformance suite holds every other device to the CPU's answers.
fn cpu() -> &'static Device {
    static CPU: OnceLock<Device> = OnceLock::new();
    CPU.get_or_init(|| Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap())
}

fn context() -> Context<'static> {
    Context::new(cpu(), Precision::F64, &Silent)
}

/// Asserts that a value is within a relative tolerance. `--nocapture` shows the figures.
#[track_caller]
fn assert_close(what: &str, value: f64, exact: f64, tolerance: f64) {
    let error = (value / exact - 1.0).abs();
    println!("{what}: {value:.7}, off by {error:.1e}");
    assert!(error <= tolerance, "{what}: {value} is not {exact} to {tolerance:e}");
}

/// The example roll with some assignments, once it is steady.
fn settled(assignments: &[&str]) -> Simulation {
    let mut simulation = verify::start(assignments, &context()).unwrap();
    verify::settle(&mut simulation, &context()).unwrap();
    println!("{} steps, {:?}", simulation.steps(), simulation.iterations());
    simulation
}

/// The same at a given time.
fn at_time(time: f64, assignments: &[&str]) -> Simulation {
    let mut simulation = verify::start(assignments, &context()).unwrap();
    verify::run_to(&mut simulation, time, &context()).unwrap();
    simulation
}

fn temperatures(simulation: &Simulation, depth: usize) -> Vec<f64> {
    (0..depth).flat_map(|z| simulation.temperature(z).unwrap()).collect()
}

fn largest_difference(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// A folder for the files of cases, and for their results.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs the example roll with some assignments, as the command would.
    fn run(&self, assignments: &[&str], context: &Context) -> Result<Outcome, Error> {
        let mut case = CaseFile::from_text(verify::ROLL, self.path("case.toml"))?;
        assignments.iter().try_for_each(|assignment| case.set(assignment))?;
        let folder = self.path(&format!("results-{}", fs::read_dir(self.0.path()).unwrap().count()));
        fieldsmith_study::run(&Convection, &case, context, &Destination::Fresh(folder))
    }
}
