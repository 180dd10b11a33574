//! The `convection` solver: Darcy flow that carries heat, in diffusive units.
//!
//! u = k (−∇p + Ra T e_z),  ∇·u = 0,  ∂T/∂t + u·∇T = ∇²T
//!
//! 1. `case` holds the keys, and `problem` samples them, refusing bad input on the way.
//! 2. `faces` is the discretisation in space, and `equations` joins it into the chains of a time step.
//! 3. A [`Simulation`] runs those around two multigrid solvers. `clock` chooses its steps, `nusselt` compares it
//!    with conduction, and `steady` says when it has settled.
//! 4. `job` records it with `history`, `snapshots` and `files`, and draws it with `pictures`.
//!
//! [`verify`] holds the comparisons with independent answers that the tests and `fieldsmith verify` share.

mod case;
mod checkpoint;
mod clock;
mod divergence;
mod equations;
mod faces;
mod files;
mod history;
mod job;
mod nusselt;
mod pictures;
mod plan;
mod problem;
mod simulation;
mod snapshots;
mod steady;
pub mod verify;
mod walls;
mod warnings;

use fieldsmith_study::{
    CaseFile, Context, Error, Example, Job, Solver, Verification, example_text, examples,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use self::files::Flow;
pub use self::nusselt::Nusselt;
pub use self::simulation::{Iterations, Sample, Simulation};

/// Plumes in 3-D at a high Rayleigh number. To resize it, set `grid.cells`, and `rayleigh` to ten times the cells
/// along z.
pub const PLUMES_3D: &str = example_text!("convection_plumes_3d");

const EXAMPLES: &[Example] = examples! {
    "convection_roll": "One steady roll in a porous square that is heated from below",
    "convection_layers": "Convection beneath a tight layer, and around an impermeable block",
    "convection_plumes": "Chaotic plumes at a Rayleigh number of 2000, with their mean Nusselt number",
    "convection_plumes_3d": "Plumes in 3-D, on 17 million cells",
};

/// The solver for cases with `solver = "convection"`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Convection;

impl Solver for Convection {
    fn name(&self) -> &'static str {
        "convection"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        case::Case::json_schema(generator)
    }

    fn examples(&self) -> &'static [Example] {
        EXAMPLES
    }

    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        Ok(Box::new(job::ConvectionJob::new(case, context)?))
    }

    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error> {
        verify::all(context)
    }
}
