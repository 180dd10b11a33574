//! Comparisons with answers that owe nothing to this solver.

mod laws;
mod orthotropy;
mod reference;
mod scatterer;

use fieldsmith_study::{CaseFile, Context, Error, Verification, worst};

pub use self::laws::{Energy, echo_of_absorbers, energy, reciprocity_error};
pub use self::orthotropy::christoffel_error;
pub use self::reference::{REFERENCES, Reference};
pub use self::scatterer::Scatterer;
use crate::mesh::Mesh;
use crate::{Simulation, Traces, geometry};

/// Loads the text of a case with some `KEY=VALUE` assignments.
pub fn load(text: &str, assignments: &[&str], context: &Context) -> Result<Simulation, Error> {
    let case = CaseFile::from_text_with(text, "verify.toml", assignments)?;
    let mut simulation = Simulation::new(&case, context)?;
    simulation.prepare(simulation.steps())?;
    Ok(simulation)
}

/// Runs the text of a case with some `KEY=VALUE` assignments.
pub fn simulate(text: &str, assignments: &[&str], context: &Context) -> Result<Traces, Error> {
    load(text, assignments, context)?.finish(context)
}

/// The density of each cell in the extent of a case, as `[z, y, x]`, and the counts of cells along x, y and z.
pub fn densities(file: &CaseFile, spacing: f64) -> Result<(Vec<f64>, [usize; 3]), Error> {
    let (domain, specimen, palette) = geometry::read(&mut file.parse()?, file)?;
    let mesh = Mesh::new(domain, specimen, palette, spacing);
    let counts @ [width, height, depth] = mesh.interior.clone().map(|cells| cells.len());
    let rows = (0..height * depth).map(|row| mesh.row((row % height) as i64, (row / height) as i64));
    let labels = rows.flat_map(|row| row.into_iter().skip(1).take(width));
    Ok((labels.map(|label| mesh.palette[label].density).collect(), counts))
}

/// norm(computed - exact) / norm(exact)
pub fn misfit(computed: &[f64], exact: &[f64]) -> f64 {
    assert_eq!(computed.len(), exact.len(), "only traces at the same times can be compared");
    let error: f64 = computed.iter().zip(exact).map(|(computed, exact)| (computed - exact).powi(2)).sum();
    (error / exact.iter().map(|exact| exact * exact).sum::<f64>()).sqrt()
}

/// Rounding in f32 reaches about 1e-5 after a thousand steps. A wrong weight or mass shows at 1e-2.
pub const ROUNDING_LIMIT: f64 = 1e-4;

/// The echo that an absorbing side is designed to stay below.
pub const ECHO_LIMIT: f64 = 1e-3;

/// Speeds in orthotropic materials must be this close to Christoffel's.
pub const SPEED_LIMIT: f64 = 5e-3;

/// The checks of `fieldsmith verify`.
pub(crate) fn all(context: &Context) -> Result<Vec<Verification>, Error> {
    let mut checks = Vec::new();
    let mut check =
        |name: &str, error, limit| checks.push(Verification { name: name.to_owned(), error, limit });
    for reference in REFERENCES {
        check(reference.subject, worst(reference.misfits(2.0, context)?), reference.coarse_limit());
    }
    check("source and receiver can change places", reciprocity_error(2, 2, context)?, ROUNDING_LIMIT);
    let Energy { imbalance, drift } = energy(2, 2, context)?;
    check("a closed box holds the work done on it", imbalance, ROUNDING_LIMIT);
    check("a closed box keeps its energy", drift, ROUNDING_LIMIT);
    check("an absorbing side returns no echo", echo_of_absorbers("absorbing", 40.0, context)?, ECHO_LIMIT);
    let [position, amplitude] = Scatterer::BEHIND_A_WEDGE.errors(context)?;
    check("a half-skip image through a wedge finds a point, in metres", position, Scatterer::POSITION_LIMIT);
    check("that image has the amplitude of the point's echo", amplitude, Scatterer::AMPLITUDE_LIMIT);
    // With under half the cells, fourth order must be ten times as close as second order is at 2h.
    for reference in
        REFERENCES.iter().filter(|own| ["green2d_elastic", "lamb_half_space"].contains(&own.name))
    {
        let keys = ["grid.order=4", &format!("grid.spacing={:e}", 3.0 * reference.spacing)];
        let name = format!("{}, at fourth order", reference.subject);
        check(&name, worst(reference.misfits_with(&keys, context)?), 0.1 * reference.coarse_misfit);
    }
    check("a closed box keeps its energy at fourth order", energy(2, 4, context)?.drift, ROUNDING_LIMIT);
    check("orthotropic speeds are Christoffel's", christoffel_error(2, 2, context)?, SPEED_LIMIT);
    Ok(checks)
}
