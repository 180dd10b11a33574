//! The `fieldlines` solver: magnetic field lines of stellarator coils.
//!
//! 1. `case` holds the keys. `magnet` reads or generates the coils, and `problem` refuses bad input.
//! 2. `field` is B as kernels see it, and `tracer` follows lines through it. Nothing else computes on a device.
//! 3. A `session` loads both, and `analysis` turns lines into periods, the axis, islands, sections and iota.
//! 4. `job` runs what the case asks for, and `output` writes and draws it. A `relay` shares lines among ranks, and
//!    keeps their checkpoints.
//!
//! [`verify`] holds the comparisons with exact answers that the tests and `fieldsmith verify` share.

mod analysis;
pub mod bench;
mod case;
mod coil_field;
mod engine;
mod field;
mod job;
mod magnet;
mod output;
mod problem;
mod relay;
mod session;
mod space;
mod tracer;
pub mod verify;

use fieldsmith_kernel::Precision;
use fieldsmith_study::{
    CaseFile, Context, Error, Example, Job, Solver, Verification, example_text, examples,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use crate::coil_field::CoilField;
pub use crate::field::Extras;

const TORSATRON: &str = example_text!("fieldlines_torsatron");

const EXAMPLES: &[Example] = examples! {
    "fieldlines_torsatron": "Magnetic surfaces, islands and rotational transform of a pair of helical coils",
    "fieldlines_error_field": "Stray currents break a torsatron's symmetry and open islands",
};

/// The solver for cases with `solver = "fieldlines"`.
#[derive(Clone, Copy, Debug, Default)]
pub struct FieldLines;

impl Solver for FieldLines {
    fn name(&self) -> &'static str {
        "fieldlines"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        case::Case::json_schema(generator)
    }

    fn examples(&self) -> &'static [Example] {
        EXAMPLES
    }

    fn precisions(&self) -> &'static [Precision] {
        &[Precision::F32, Precision::F64, Precision::Dd]
    }

    fn uses_ranks(&self) -> bool {
        true
    }

    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        Ok(Box::new(problem::Problem::new(case, context)?))
    }

    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error> {
        verify::all(context)
    }
}
