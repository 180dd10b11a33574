//! A Poisson case that is set up once, and solved for many sources.

use std::sync::Arc;

use fieldsmith_study::field::{Allowed, Sampler};
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};

use super::case::Case;
use super::engine::Plan;
use super::problem::{Problem, is_free, is_source_used};
use super::solution::Solution;
use crate::solve::{Convergence, Stop};

/// The grid, coefficients, walls and fixed regions of a case, on a device.
pub struct Reusable {
    solution: Solution,
    /// The case's own.
    guess: Sampler,
    balances_source: bool,
}

impl Reusable {
    /// Validates a case, and compiles its solver.
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        // Only the sources that are solved for need balance the walls.
        let (balances_source, mut lenient) = (case.parse::<Case>()?.balance_source, case.clone());
        lenient.set("balance_source=true")?;
        let problem = Problem::new(&lenient, context)?;
        let mut engine = Plan::new(&problem, context)?.load(&problem, context)?;
        engine.prepare()?;
        let (guess, nothing) =
            (problem.guess.clone(), Convergence { stop: Stop::Tolerance, history: Vec::new() });
        Ok(Self { solution: Solution::new(problem, engine, nothing)?, guess, balances_source })
    }

    /// Of a source and a solution, as they are stored.
    pub fn shape(&self) -> Vec<usize> {
        self.solution
            .problem
            .equation
            .axes
            .iter()
            .rev()
            .map(|axis| self.solution.shape()[axis.index()])
            .collect()
    }

    /// Solves for a source in place of the case's, and perhaps from another guess.
    pub fn solve(
        &mut self,
        source: Vec<f64>,
        guess: Option<Vec<f64>>,
        context: &Context,
    ) -> Result<(Vec<f64>, Convergence), Error> {
        let field = |name: &str, values| {
            self.guess
                .with_values(values)
                .ok_or_else(|| Diagnostic::error(format!("`{name}` does not fit the grid")))
        };
        let (source, guess) =
            (field("source", source)?, guess.map_or(Ok(self.guess.clone()), |guess| field("guess", guess))?);
        let Problem { equation, load, floating, guess: first, .. } = &mut self.solution.problem;
        source.check("source", Allowed::Finite, |point| is_source_used(equation, point))?;
        guess.check("guess", Allowed::Finite, |point| is_free(equation, point))?;
        load.source = Arc::new(move |row, out| source.row(row, out));
        *first = guess;
        floating.balance(equation, load, self.balances_source, || None)?;
        self.solution.solve_again(context)?;
        let mut values = Vec::with_capacity(self.shape().iter().product());
        for z in 0..self.solution.shape()[2] {
            values.extend(self.solution.plane(z)?);
        }
        Ok((values, self.solution.convergence().clone()))
    }
}
