//! How long the parts of a run take.

use std::time::Instant;

use serde::Serialize;

/// How long a run took, and how fast it went.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Performance {
    /// Building the problem inside [`Job::run`](crate::Job); the time spent preparing the job is added to it.
    pub setup_seconds: f64,
    /// Compiling and tuning kernels.
    pub compile_seconds: f64,
    /// The computation itself.
    pub solve_seconds: f64,
    /// Work done per second of solving, in `unit`.
    pub rate: f64,
    /// Such as `Gcell/s`.
    pub unit: &'static str,
}

impl Performance {
    /// From the seconds to set up, compile and solve, and the work that was done, in what `unit` counts.
    pub fn new(seconds: [f64; 3], work: f64, unit: &'static str) -> Self {
        let [setup_seconds, compile_seconds, solve_seconds] = seconds;
        // A run that resumes at its end solves nothing.
        let rate = if solve_seconds > 0.0 { work / solve_seconds } else { 0.0 };
        Self { setup_seconds, compile_seconds, solve_seconds, rate, unit }
    }
}

/// Times the parts of a job, one after another.
#[derive(Debug)]
pub struct Stopwatch(Instant);

impl Stopwatch {
    /// Begins the first part.
    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// Ends a part, gives its seconds, and begins the next.
    pub fn lap(&mut self) -> f64 {
        std::mem::replace(&mut self.0, Instant::now()).elapsed().as_secs_f64()
    }
}
