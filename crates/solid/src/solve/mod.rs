//! Follows the load from rest to t = 1.
//!
//! `system` holds the discrete equations on the device, in the `numbering` that suits it. `newton` finds one
//! equilibrium, and [`Path`] chooses the steps between them. A `milestone` lets a later run go on from one.

mod collapse;
mod milestone;
mod newton;
mod numbering;
mod system;

use fieldsmith_study::units::significant;
use fieldsmith_study::{Context, Diagnostic, Error};

pub use self::milestone::Milestone;
use self::newton::{Failure, Newton};
pub use self::newton::{State, Work};
pub use self::system::System;
use crate::model::{Model, describe_cell};

/// No step of the load factor is shorter.
const SHORTEST_STEP: f64 = 1e-5;
/// A step that took no more iterations is followed by a longer one.
const EASY: usize = 8;
const GROWTH: f64 = 1.5;
/// A loss of stability is located to this share of the load.
const BUCKLING_ACCURACY: f64 = 0.005;
const MOST_STEPS: usize = 5000;

/// The equilibria of a model, one after another.
pub struct Path<'a> {
    newton: Newton<'a>,
    /// The last equilibrium.
    pub state: State,
    /// The length of the next step to try.
    step: f64,
    steps_taken: usize,
    /// The load factor by which the part had first snapped or become unstable.
    pub unstable_from: Option<f64>,
}

impl<'a> Path<'a> {
    pub fn new(model: &'a Model, system: System<'a>, context: &'a Context) -> Self {
        let (newton, state) = (Newton::new(model, system, context), State::at_rest(model.mesh.points.len()));
        Self { newton, state, step: 1.0, steps_taken: 0, unstable_from: None }
    }

    pub fn system(&self) -> &System<'a> {
        &self.newton.system
    }

    /// All the work so far, that of abandoned steps included.
    pub fn work(&self) -> Work {
        self.newton.work
    }

    /// Finds the next equilibrium, or returns false if the last was at the whole load.
    pub fn advance(&mut self) -> Result<bool, Error> {
        let start = self.state.factor;
        let Some(&station) = self.newton.model.stations.iter().find(|&&station| station > start) else {
            return Ok(false);
        };
        if self.steps_taken == MOST_STEPS {
            return Err(self.give_up(Failure::Slow));
        }
        loop {
            let end = if start + 1.25 * self.step >= station { station } else { start + self.step };
            let can_halve = end - start >= 2.0 * SHORTEST_STEP;
            let is_long = can_halve && end - start > BUCKLING_ACCURACY * end;
            match self.newton.equilibrate(&self.state, end)? {
                // A long step can land on another branch, stable or not, than the one that the part would follow.
                Ok(next) if self.state.is_stable && (next.has_leapt || !next.is_stable) && is_long => {}
                Ok(next) => {
                    self.accept(next);
                    return Ok(true);
                }
                Err(_) if can_halve => {}
                Err(failure) => return Err(self.give_up(failure)),
            }
            self.newton.forget_tangent();
            self.step = (end - start) / 2.0;
        }
    }

    fn accept(&mut self, next: State) {
        if next.iterations <= EASY {
            self.step = (GROWTH * self.step).min(1.0);
        }
        if self.state.is_stable && (next.has_leapt || !next.is_stable) {
            let [from, to] = [self.state.factor, next.factor].map(|factor| significant(factor, 4));
            let warning = match next.is_stable {
                true => Diagnostic::warning(format!(
                    "the part snaps to another shape between t = {from} and {to}"
                ))
                .note("a real part would move dynamically, and could come to rest in a different one"),
                false => Diagnostic::warning(format!(
                    "the equilibrium becomes unstable between t = {from} and {to}"
                ))
                .note("the tangent stiffness is indefinite there, so a real part would buckle or snap")
                .help("to follow the buckled shape, add a small load or imperfection across the part; a coarse mesh can also \
                     be unstable where a finer one is not"),
            };
            self.newton.context.warn(warning);
            self.unstable_from.get_or_insert(next.factor);
            self.step = next.factor / 2.0;
        }
        if next.is_doubtful && !self.state.is_doubtful {
            let warning = Diagnostic::warning(format!("the part may have buckled by t = {}", significant(next.factor, 4)))
                .note("the symmetric part of the tangent is indefinite; a pressure with a free edge leaves the matter open")
                .help("add a small load or imperfection across the part, and see whether it grows");
            self.newton.context.warn(warning);
        }
        (self.state, self.steps_taken) = (next, self.steps_taken + 1);
    }

    fn give_up(&self, failure: Failure) -> Error {
        let (mesh, reached) = (&self.newton.model.mesh, self.state.factor);
        let (volume, cell) = self.state.least_volume;
        let cause = match failure {
            Failure::Inverted(cell) => format!("{} turns inside out", describe_cell(mesh, mesh.cell(cell))),
            Failure::Indefinite => "the tangent stiffness is not positive definite".into(),
            Failure::Linear => "the linear solver does not converge".into(),
            Failure::Slow => "Newton's method does not converge".into(),
        };
        let percent = significant(100.0 * reached, 5);
        let message = format!(
            "the load cannot be carried beyond t = {}: {percent} % was reached",
            significant(reached, 5)
        );
        let mut error =
            Diagnostic::error(message).note(format!("even in the shortest step beyond that, {cause}"));
        if reached > 0.0 {
            let worst = describe_cell(mesh, mesh.cell(cell));
            error =
                error.note(format!("the most compressed is {worst}, with J = {}", significant(volume, 4)));
        }
        Error::failure(error.help(match failure {
            Failure::Indefinite => {
                "the part buckles or snaps here; `method = \"direct\"` can follow unstable states"
            }
            Failure::Linear => "try `method = \"direct\"`",
            _ => "check the units; past a limit load, prescribe the displacement instead of the force",
        }))
    }
}
