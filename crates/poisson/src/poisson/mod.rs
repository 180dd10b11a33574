//! The `poisson` solver: σu − ∇·(K∇u) = f in a box.
//!
//! 1. `case` holds the keys. `domain` turns the grid and its walls into lines, and `problem` samples the
//!    coefficients and the load, refusing bad input on the way.
//! 2. `floating` finds the parts that nothing holds, whose sources must balance and whose mean is zero.
//! 3. `engine` runs the chosen method on a device.
//! 4. A [`Solution`] is read back a plane at a time. `job` writes it with `files`, and draws it with `pictures`.
//!
//! [`verify`] holds the comparisons with exact answers that the tests and `fieldsmith verify` share.

pub(crate) mod case;
pub(crate) mod domain;
pub(crate) mod engine;
pub(crate) mod files;
mod floating;
mod job;
mod pictures;
pub(crate) mod problem;
mod reusable;
mod solution;
pub mod verify;

use fieldsmith_study::{CaseFile, Context, Error, Example, Job, Solver, Verification, examples};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use self::reusable::Reusable;
pub use self::solution::{Solution, Statistics};

const EXAMPLES: &[Example] = examples! {
    "poisson_capacitor": "The potential around two plates with a dielectric between them",
    "poisson_heated_chip": "In 3-D, heat spreads from a chip through copper into a cooled board",
    "poisson_manufactured": "A source made by differentiating a chosen solution, with every kind of wall",
};

/// The solver for cases with `solver = "poisson"`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Poisson;

impl Solver for Poisson {
    fn name(&self) -> &'static str {
        "poisson"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        case::Case::json_schema(generator)
    }

    fn examples(&self) -> &'static [Example] {
        EXAMPLES
    }

    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        Ok(Box::new(job::PoissonJob::new(case, context)?))
    }

    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error> {
        verify::all(context)
    }
}
