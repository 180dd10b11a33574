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

use fieldsmith_device::Schedule;
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::{self, Folder, assert_has};
use fieldsmith_study::{CaseFile, Context, worst};
use fieldsmith_wave::verify::simulate;
use fieldsmith_wave::{Traces, Wave};

/// The CPU under its default schedule, as a user gets it.
fn streamed() -> Context<'static> {
    testing::context(Precision::F32)
}

/// Most cases here are so small that compiling is their whole cost, and the direct schedule compiles fastest.
/// `schedules` and the conformance suite hold the others, and every other device, to its answers.
fn context(precision: Precision) -> Context<'static> {
    let mut context = testing::context(precision);
    context.engine.schedule = Some(Schedule::Direct);
    context
}

fn single() -> Context<'static> {
    context(Precision::F32)
}

fn new_folder() -> Folder {
    Folder::new(&Wave, single)
}

/// Its paths start among the examples.
fn case(text: &str, assignments: &[&str]) -> CaseFile {
    CaseFile::from_text_with(text, "../../examples/case.toml", assignments).unwrap()
}

#[track_caller]
fn refusal(text: &str, assignments: &[&str]) -> String {
    testing::refusal(&Wave, &case(text, assignments), &single())
}

#[track_caller]
fn assert_refused(text: &str, assignments: &[&str], words: &str) {
    assert_has(&refusal(text, assignments), words);
}

#[track_caller]
fn warnings(text: &str, assignments: &[&str]) -> String {
    testing::warnings(&Wave, &case(text, assignments), &single())
}

#[track_caller]
fn run(text: &str, assignments: &[&str]) -> Traces {
    simulate(text, assignments, &single()).unwrap_or_else(|error| panic!("{error}"))
}

fn peak(values: &[f64]) -> f64 {
    worst(values.iter().copied())
}

/// The Ricker pulse of a frequency, with its default delay.
fn ricker(frequency: f64, time: f64) -> f64 {
    let phase = (std::f64::consts::PI * (frequency * time - 1.5)).powi(2);
    (1.0 - 2.0 * phase) * (-phase).exp()
}
