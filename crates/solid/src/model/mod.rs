//! A case, read and checked: all that can be refused is refused here, before anything is computed.

mod constraints;
mod loads;
mod materials;
mod mesh;
mod pressure;
mod probes;
mod rigid;
mod selection;
mod stations;

use fieldsmith_formats::mesh::Mesh;
use fieldsmith_study::keys::within;
use fieldsmith_study::{CaseFile, Context, Error};

pub use self::constraints::Constraints;
pub use self::loads::Loads;
pub use self::materials::Materials;
pub use self::mesh::{describe_cell, memory_needed};
pub use self::probes::Probe;
use crate::case::Case;
use crate::formulas::Constants;

const MOST_STEPS: usize = 1000;
const MOST_ITERATIONS: usize = 1000;

/// A valid case.
pub struct Model {
    /// With its defaults filled in.
    pub case: Case,
    pub mesh: Mesh,
    pub materials: Materials,
    pub constraints: Constraints,
    pub loads: Loads,
    pub probes: Vec<Probe>,
    /// The load factors at which the path must stop, rising to 1.
    pub stations: Vec<f64>,
    pub tolerance: f64,
    pub max_iterations: usize,
}

impl Model {
    pub fn new(file: &CaseFile, context: &Context) -> Result<Self, Error> {
        let mut case: Case = file.parse()?;
        let steps = within(*case.steps.get_or_insert(1), "steps", 1..=MOST_STEPS)?;
        let tolerance = within(*case.tolerance.get_or_insert(1e-8), "tolerance", 1e-15..=1e-2)?;
        let max_iterations =
            within(*case.max_iterations.get_or_insert(25), "max_iterations", 2..=MOST_ITERATIONS)?;

        let mut constants = Constants::new(&case.definitions)?;
        let mesh = mesh::read(&mut case.mesh, file, context)?;
        let materials = Materials::new(&case, &mesh, &mut constants, context)?;
        let constraints = Constraints::new(&case, &mesh, &mut constants)?;
        let loads = Loads::new(&case, &mesh, &constraints.fixed, &mut constants)?;
        let probes = probes::locate(&case, &mesh, &mut constants)?;
        rigid::refuse_free_motions(&mesh, &constraints.fixed)?;
        let stations = stations::plan(steps, &mesh, constraints.histories().chain(loads.histories(&mesh)))?;
        Ok(Self { case, mesh, materials, constraints, loads, probes, stations, tolerance, max_iterations })
    }

    /// Three for each node, prescribed ones included.
    pub fn unknowns(&self) -> usize {
        3 * self.mesh.points.len()
    }
}
