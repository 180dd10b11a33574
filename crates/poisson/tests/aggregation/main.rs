//! The aggregation multigrid and the conductivity solver from outside.

mod bad_input;
mod failures;
mod images;
mod networks;
mod results;
mod samples;
mod specimens;

use fieldsmith_poisson::conductivity::Conductivity;
use fieldsmith_study::testing::{Folder, double};

#[track_caller]
fn assert_iterations(what: &str, iterations: usize, limit: usize) {
    println!("{what}: {iterations} iterations");
    assert!(iterations <= limit, "{what}: {iterations} iterations exceed {limit}");
}

fn new_folder() -> Folder {
    Folder::new(&Conductivity, double)
}
