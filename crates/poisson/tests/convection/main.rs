//! The convection solver from outside.

mod bad_input;
mod laws;
mod references;
mod results;

use fieldsmith_poisson::convection::{Convection, Simulation, verify};
use fieldsmith_study::testing::{Folder, double};

/// The example roll with some assignments, once it is steady.
fn settled(assignments: &[&str]) -> Simulation {
    let mut simulation = verify::start(assignments, &double()).unwrap();
    verify::settle(&mut simulation, &double()).unwrap();
    println!("{} steps, {:?}", simulation.steps(), simulation.iterations());
    simulation
}

/// The same at a given time.
fn at_time(time: f64, assignments: &[&str]) -> Simulation {
    let mut simulation = verify::start(assignments, &double()).unwrap();
    verify::run_to(&mut simulation, time, &double()).unwrap();
    simulation
}

fn temperatures(simulation: &Simulation, depth: usize) -> Vec<f64> {
    (0..depth).flat_map(|z| simulation.temperature(z).unwrap()).collect()
}

fn largest_difference(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

fn new_folder() -> Folder {
    Folder::new(&Convection, double)
}
