//! When a solve ends, and what it says then.

use fieldsmith_study::units::significant;
use fieldsmith_study::{Diagnostic, Error};

/// How far to iterate.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The solve is done when ‖b − A u‖₂ is at most this times ‖b‖₂.
    pub tolerance: f64,
    /// It has failed if it needs more iterations.
    pub iterations: usize,
}

/// What is known after an iteration.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    /// From 1.
    pub number: usize,
    /// ‖b − A u‖₂, which is not relative to anything.
    pub residual_norm: f64,
    /// By how much the energy of the error, e · A e, fell.
    pub gain: f64,
}

/// Why a solve ended well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The residual is within the tolerance.
    Tolerance,
    /// It is not, but no more than rounding the exact solution would leave, and steps no longer change the solution.
    RoundingFloor,
    /// The caller had its answer.
    Answer,
}

/// A finished solve.
#[derive(Clone, Debug)]
pub struct Convergence {
    /// Why it ended.
    pub stop: Stop,
    /// The true residual, relative to the right-hand side, at the start and after each iteration.
    pub history: Vec<f64>,
}

impl Convergence {
    /// How many iterations it took.
    pub fn iterations(&self) -> usize {
        self.history.len() - 1
    }

    /// The true residual at the end, relative to the right-hand side.
    pub fn residual(&self) -> f64 {
        self.history[self.iterations()]
    }
}

/// A solve that failed or was interrupted.
#[derive(Clone, Debug)]
pub struct Unsolved {
    /// What to tell the user. A failure quotes the history.
    pub error: Error,
    /// As in [`Convergence`], as far as it got.
    pub history: Vec<f64>,
}

impl From<Unsolved> for Error {
    fn from(unsolved: Unsolved) -> Self {
        unsolved.error
    }
}

/// A failure that quotes the start and end of a history.
pub fn failure(message: &str, help: &str, history: &[f64]) -> Error {
    const QUOTED: usize = 8;
    let quote =
        |residuals: &[f64]| residuals.iter().map(|&residual| significant(residual, 3)).collect::<Vec<_>>();
    let quoted = match history.len().checked_sub(2 * QUOTED + 1) {
        None => quote(history),
        Some(skipped) => {
            [quote(&history[..QUOTED]), vec!["…".into()], quote(&history[QUOTED + skipped + 1..])].concat()
        }
    };
    let error = Diagnostic::error(format!("{message} after {} iterations", history.len().saturating_sub(1)));
    Error::failure(error.note(format!("the residual history is {}", quoted.join(", "))).help(help))
}
