//! The `solid` solver: static equilibrium of hyperelastic parts, by finite elements.
//!
//! 1. `case` holds the keys. `model` reads the mesh, materials, constraints and loads, and refuses bad input.
//! 2. A [`material`] is only its energy. The [`element`] routines differentiate it, as chains that the compiler fuses.
//! 3. `solve` follows the load in steps, each by Newton's method on a device.
//! 4. `job` writes each step with `output`.

pub mod case;
pub mod element;
mod formulas;
mod interpolation;
mod job;
pub mod material;
mod model;
mod output;
mod solve;
mod vector;
mod verify;

use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Error, Example, Job, Solver, Verification, examples};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use self::formulas::Constants;

const EXAMPLES: &[Example] = examples! {
    "solid_beam": "A clamped beam sags under its own weight",
    "solid_twist": "A rubber bar is twisted by half a turn, given as a formula",
    "solid_diaphragm": "Pressure inflates a diaphragm whose strain energy is typed into the case",
};

/// The solver for cases with `solver = "solid"`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Solid;

impl Solver for Solid {
    fn name(&self) -> &'static str {
        "solid"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        case::Case::json_schema(generator)
    }

    fn examples(&self) -> &'static [Example] {
        EXAMPLES
    }

    /// The stiffness of a slender or nearly incompressible part spans more than the digits of f32.
    fn precisions(&self) -> &'static [Precision] {
        &[Precision::F64]
    }

    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        Ok(Box::new(model::Model::new(case, context)?))
    }

    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error> {
        verify::all(context)
    }
}
