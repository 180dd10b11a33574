//! The effective conductivity of pictures and voxel volumes.
//!
//! 1. `case` holds the keys, from which `image` with its `legend`, or `spheres`, makes a [`Specimen`].
//! 2. A `circuit` puts that between two electrodes, and keeps the clusters that join them.
//! 3. An `experiment` solves it with the aggregation multigrid, as far as the answer needs.
//! 4. `job` reports what it found, with `fields` and `pictures`.

mod case;
mod circuit;
mod experiment;
mod fields;
mod image;
mod job;
mod legend;
mod pictures;
mod specimen;
mod spheres;
pub mod verify;

use fieldsmith_kernel::Axis;
use fieldsmith_study::{CaseFile, Context, Error, Example, Job, Solver, Verification, examples};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use self::experiment::Measurement;
pub use self::specimen::Specimen;

const EXAMPLES: &[Example] = examples! {
    "conductivity_rock": "Formation factor and tortuosity of the pores between random grains",
    "conductivity_composite": "In 2-D, metal fibres in a resin, at a contrast of a million",
};

/// The solver for cases with `solver = "conductivity"`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conductivity;

impl Solver for Conductivity {
    fn name(&self) -> &'static str {
        "conductivity"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        case::Case::json_schema(generator)
    }

    fn examples(&self) -> &'static [Example] {
        EXAMPLES
    }

    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        Ok(Box::new(job::ConductivityJob::new(case, context)?))
    }

    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error> {
        verify::all(context)
    }
}

/// Measures a specimen along one of its axes, to the default tolerance.
pub fn measure(specimen: &Specimen, axis: Axis, context: &Context) -> Result<Measurement, Error> {
    let circuit = circuit::Circuit::new(specimen, axis);
    if circuit.spanning_voxels() == 0 {
        return Ok(Measurement::default());
    }
    Ok(experiment::Experiment::load(&circuit, context)?
        .run(job::default_limits(context.precision), context)?)
}
