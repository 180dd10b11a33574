//! Ultrasonic waves in viscoelastic solids and fluids, in two and three dimensions.
//!
//! 1. `case` holds the keys, and `model` turns them into a `mesh`, the coefficients of its `medium`, its
//!    `absorber`s and the weights of its `transducers`, refusing bad input on the way.
//! 2. `equations` is the scheme, written once in the kernel language; `stencil` extends it to fourth order.
//! 3. A [`Simulation`] loads a model on a device and steps it, whole or in `slabs`. A [`Survey`] does so for each
//!    `batch` of its `shots`, on any number of ranks.
//! 4. `job` is what `fieldsmith run` does with one. It collects `findings`, which `output` writes and draws.
//!
//! [`verify`] holds the comparisons with exact answers that the tests and `fieldsmith verify` share.

mod absorber;
mod batch;
mod case;
mod domain;
mod equations;
mod findings;
mod geometry;
mod imaging;
mod job;
mod material;
mod medium;
mod mesh;
mod model;
mod output;
mod plan;
mod resolution;
mod shots;
mod signal;
mod simulation;
mod slabs;
mod stencil;
mod survey;
mod transducers;
pub mod verify;
mod warnings;

use fieldsmith_kernel::Precision;
use fieldsmith_study::{
    CaseFile, Context, Diagnostic, Error, Example, Job, Solver, Verification, example_text, examples,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};

pub use simulation::Simulation;
pub use survey::Survey;
pub use transducers::{Trace, Traces};

/// The 2-D speed case: 8192 × 8192 cells of 0.05 mm. Set `grid.spacing` for another size.
pub const LARGE_2D: &str = example_text!("large_2d");

/// The 3-D speed case: 448³ cells of 0.1 mm. Set `grid.spacing` for another size; 0.175 mm gives 256³.
pub const LARGE_3D: &str = example_text!("large_3d");

/// The speed case of batches: a full matrix capture by 64 elements on 1000 × 600 cells of 0.05 mm.
pub const LARGE_CAPTURE: &str = example_text!("large_capture");

const EXAMPLES: &[Example] = examples! {
    "pulse_echo": "A contact probe finds a side-drilled hole in a steel block",
    "immersion": "A plane pulse rings in a steel plate under water",
    "plate_waves": "Lamb waves in a thin plate meet a notch",
    "concrete": "Through-transmission in random concrete with a bar and a crack",
    "composite": "A delamination in an orthotropic, lossy laminate, at fourth order",
    "flat_bottomed_hole": "In 3-D, a circular probe finds a flat-bottomed hole",
    "wedge_probe": "A shear probe on a wedge finds a notch, and a gate measures its echo",
    "b_scan": "A probe slides over two holes",
    "sector_scan": "A phased array sweeps a focused beam over two holes",
    "full_matrix": "Each element of an array fires in turn, and all listen",
    "ring_tomography": "A ring of elements times the paths through a rod in water",
    "weld": "An array on a wedge images the flaws of a weld, from its drawing",
    "large_2d": "The 2-D speed case, of 8192 x 8192 cells",
    "large_3d": "The 3-D speed case, of 448 x 448 x 448 cells",
    "large_capture": "The speed case of batches: 64 shots of 1000 x 600 cells",
};

/// The solver for cases with `solver = "wave"`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wave;

impl Solver for Wave {
    fn name(&self) -> &'static str {
        "wave"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        imaging::admit_measured_cases(case::Case::json_schema(generator))
    }

    fn examples(&self) -> &'static [Example] {
        EXAMPLES
    }

    fn example_files(&self, example: &str) -> &'static [(&'static str, &'static [u8])] {
        if example == "weld" { &[("weld.png", include_bytes!("../../../examples/weld.png"))] } else { &[] }
    }

    fn default_precision(&self) -> Precision {
        Precision::F32
    }

    fn uses_ranks(&self) -> bool {
        true
    }

    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        if imaging::is_measured(case) {
            if let count @ 2.. = context.ranks.count() {
                let message = format!("a measured capture cannot be imaged by {count} ranks");
                return Err(Diagnostic::error(message).help("start one process").into());
            }
            return Ok(Box::new(imaging::MeasuredJob::new(case, context)?));
        }
        Ok(Box::new(job::WaveJob::new(case, context)?))
    }

    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error> {
        verify::all(context)
    }
}
