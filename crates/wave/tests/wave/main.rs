//! The wave solver from outside: against exact answers and laws, with images, and with bad input.

mod absorbers;
mod array_images;
mod arrays;
mod bad_input;
mod bad_inspections;
mod concrete;
mod cracks;
mod exact;
mod fourth_order;
mod images;
mod imaging;
mod inspections;
mod laws;
mod maps;
mod materials;
mod probes;
mod ranks;
mod results;
mod schedules;
mod shots;
mod surfaces;
mod transducers;

use std::sync::OnceLock;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions, Schedule};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Silent};
use fieldsmith_wave::Traces;
use fieldsmith_wave::verify::simulate;

/// The CPU under its default schedule, as a user gets it.
fn streamed() -> Context<'static> {
    static CPU: OnceLock<Device> = OnceLock::new();
    let open = || Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap();
    Context::new(CPU.get_or_init(open), Precision::F32, &Silent)
}

/// Most cases here are so small that compiling is their whole cost, and the direct schedule compiles fastest.
/// `schedules` and the conformance suite hold the others, and every other device, to its answers.
fn context(precision: Precision) -> Context<'static> {
    let mut context = streamed();
    context.precision = precision;
    context.engine.schedule = Some(Schedule::Direct);
    context
}

fn single() -> Context<'static> {
    context(Precision::F32)
}

fn case(text: &str, assignments: &[&str]) -> CaseFile {
    let mut case = CaseFile::from_text(text, "../../examples/case.toml").unwrap();
    assignments.iter().for_each(|assignment| case.set(assignment).unwrap());
    case
}

#[track_caller]
fn run(text: &str, assignments: &[&str]) -> Traces {
    simulate(text, assignments, &single()).unwrap_or_else(|error| panic!("{error}"))
}

fn peak(values: &[f64]) -> f64 {
    fieldsmith_wave::verify::worst(values.iter().copied())
}

/// The Ricker pulse of a frequency, with its default delay.
fn ricker(frequency: f64, time: f64) -> f64 {
    let phase = (std::f64::consts::PI * (frequency * time - 1.5)).powi(2);
    (1.0 - 2.0 * phase) * (-phase).exp()
}

/// Asserts that an error is within its limit. `--nocapture` shows the figure.
#[track_caller]
fn assert_within(what: &str, error: f64, limit: f64) {
    println!("{what}: {error:.2e} (limit {limit:.1e})");
    assert!(error <= limit, "{what}: {error:e} exceeds {limit:e}");
}
