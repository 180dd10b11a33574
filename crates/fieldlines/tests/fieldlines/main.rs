//! The `fieldlines` solver from outside: against exact answers and real machines, in its results, and with bad input.
//!
//! Compiling kernels is most of the cost, so the routine tests keep to few kinds of field.

mod bad_input;
mod exact;
mod lines;
mod machines;
mod results;
mod samples;

use fieldsmith_fieldlines::FieldLines;
use fieldsmith_fieldlines::verify::{WIRE, torsatron_coils as torsatron};
use fieldsmith_kernel::Precision;
use fieldsmith_study::Context;
use fieldsmith_study::testing::{self, Folder, Run};

fn context(precision: Precision) -> Context<'static> {
    let mut context = testing::context(precision);
    // One schedule, so that each kernel is compiled once.
    context.engine.schedule = Some("map,team=4".parse().unwrap());
    context
}

fn double() -> Context<'static> {
    context(Precision::F64)
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

fn new_folder() -> Folder {
    Folder::new(&FieldLines, double)
}

/// How each line ended.
fn ends(run: &Run) -> Vec<&str> {
    run.results()["lines"].as_array().unwrap().iter().map(|line| line["end"].as_str().unwrap()).collect()
}
