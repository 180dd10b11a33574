//! The `poisson` solver from outside: against exact answers, in its results, and with bad input.

mod bad_input;
mod features;
mod references;
mod results;

use fieldsmith_poisson::poisson::{Poisson, Solution, verify};
use fieldsmith_study::testing::{Folder, double};

const SCHEMES: [&str; 3] = ["cell", "vertex", "trilinear"];

/// A square between walls at zero, with few enough unknowns to need little compiling.
const SQUARE: &str = "solver = 'poisson'\ngrid = { x = [0, 1], z = [0, 1], cells = [16, 12] }";

#[track_caller]
fn solve(text: &str, assignments: &[&str]) -> Solution {
    verify::solve(text, assignments, &double()).unwrap_or_else(|error| panic!("{error}"))
}

/// The root mean square and the largest error.
fn errors(solution: &Solution) -> [f64; 2] {
    solution.statistics().unwrap().error.unwrap()
}

fn new_folder() -> Folder {
    Folder::new(&Poisson, double)
}
