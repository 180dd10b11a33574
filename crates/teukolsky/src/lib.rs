//! The `teukolsky` solver: linear waves on a spinning black hole, from a pulse or from a small body in orbit.
//!
//! 1. `case` holds the keys. `setup` turns them into a [`Batch`], with a `worldline` for each particle.
//! 2. An [`Evolution`] advances every mode of the batch on a device, on slices that reach from the horizon to null
//!    infinity. It expands in `harmonics`, and `particle` gives its source. A `team` shares the modes among ranks,
//!    and keeps their checkpoints.
//! 3. `findings` applies the `analysis` to the signals at the two ends, and `job` writes the `output`.
//!
//! [`verify`] holds the comparisons with independent answers that the tests and `fieldsmith verify` share.

mod analysis;
mod case;
mod evolution;
mod findings;
mod harmonics;
mod hole;
mod job;
mod output;
mod particle;
mod setup;
mod team;
pub mod verify;
mod worldline;

use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Error, Example, Job, Solver, Verification, examples};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use self::evolution::{Evolution, Signal, instructions_per_update};
pub use self::setup::Batch;

const EXAMPLES: &[Example] = examples! {
    "teukolsky_orbit": "Gravitational waves and fluxes of a small body that circles a spinning black hole",
    "teukolsky_eccentric": "The waveform of an eccentric and inclined orbit",
    "teukolsky_ringdown": "The frequencies at which black holes of three spins ring, as one batch",
    "teukolsky_tail": "A power-law tail that only double-double precision can follow",
};

/// The solver for cases with `solver = "teukolsky"`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Teukolsky;

impl Solver for Teukolsky {
    fn name(&self) -> &'static str {
        "teukolsky"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        case::Case::json_schema(generator)
    }

    fn examples(&self) -> &'static [Example] {
        EXAMPLES
    }

    fn precisions(&self) -> &'static [Precision] {
        &[Precision::F64, Precision::Dd]
    }

    fn is_faster_on_cpu(&self, case: &CaseFile, precision: Precision, threads: usize) -> bool {
        setup::is_faster_on_cpu(case, precision, threads)
    }

    fn uses_ranks(&self) -> bool {
        true
    }

    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        Ok(Box::new(job::TeukolskyJob::new(case, context)?))
    }

    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error> {
        verify::all(context)
    }
}
