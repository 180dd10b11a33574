//! Comparisons with answers that owe nothing to this solver.

use fieldsmith_study::{CaseFile, Context, Error, Verification};

use crate::model::Model;
use crate::output::history::Record;
use crate::solve::{Path, System};
use crate::vector::{largest, subtract};

/// A unit cube on rollers, with the point `corner`. Add its material `body`, and a motion or loads.
const CUBE: &str = "solver = 'solid'
mesh = { x = [0, 1], y = [0, 1], z = [0, 1], cells = [2, 2, 2] }
points.corner = [1, 1, 1]
[[constraints]]
group = 'x_min'
displacement.x = 0
[[constraints]]
group = 'y_min'
displacement.y = 0
[[constraints]]
group = 'z_min'
displacement.z = 0";

/// A slender bar for which P L² / (E I) is the end load P.
const CANTILEVER: &str = "solver = 'solid'
mesh = { x = [0, 100], y = [-0.5, 0.5], z = [-0.5, 0.5], cells = [50, 1, 1], element = 'hex20' }
materials.body = { model = 'stvk', E = 1.2e5, nu = 0 }
points.tip = [100, 0, 0]
constraints = [{ group = 'x_min', displacement = { x = 0, y = 0, z = 0 } }]
loads = [{ group = 'x_max', force = [0, -10, 0] }]";

/// The equilibrium at the whole load.
fn solve(text: &str, assignments: &[&str], context: &Context) -> Result<Record, Error> {
    let case = CaseFile::from_text_with(text, "verify.toml", assignments)?;
    let model = Model::new(&case, context)?;
    let mut path = Path::new(&model, System::new(&model, context)?, context);
    while path.advance()? {}
    Ok(Record::new(&model, &path.state))
}

/// Stretched by s, St. Venant-Kirchhoff pulls with E s (s² − 1)/2 and narrows to √(1 − ν (s² − 1)).
fn uniaxial(element: &str, method: &str, context: &Context) -> Result<f64, Error> {
    let text = format!("{CUBE}\n[[constraints]]\ngroup = 'x_max'\ndisplacement.x = 0.5");
    let cells = if method == "multigrid" { 10 } else { 2 };
    let assignments = [
        "materials.body={ model = 'stvk', E = 1000, nu = 0.3 }",
        &format!("mesh.element={element}"),
        &format!("mesh.cells={:?}", [cells; 3]),
        &format!("method={method}"),
    ];
    let found = solve(&text, &assignments, context)?;
    let lateral = 0.625_f64.sqrt() - 1.0;
    let of_motion = largest(subtract(found.points[0], [0.5, lateral, lateral])) / 0.5;
    Ok(of_motion.max((found.reactions[3][0][0] / 937.5 - 1.0).abs()))
}

/// Under a pressure p on all sides, a material with the term K/2 (J − 1)² shrinks to J = 1 − p/K.
fn squeezed(material: &str, context: &Context) -> Result<f64, Error> {
    let loads =
        ["x_max", "y_max", "z_max"].map(|side| format!("\n[[loads]]\ngroup = '{side}'\npressure = 5"));
    let found =
        solve(&format!("{CUBE}{}", loads.concat()), &[&format!("materials.body={material}")], context)?;
    let shrinkage = 0.9_f64.cbrt() - 1.0;
    Ok(largest(found.points[0].map(|motion| motion / shrinkage - 1.0)))
}

/// The tip of Euler's elastica at P L² / (E I) = 10, from its elliptic integrals.
fn elastica(context: &Context) -> Result<f64, Error> {
    let exact = [-55.499_559_8, -81.060_902_5, 0.0];
    Ok(largest(subtract(solve(CANTILEVER, &[], context)?.points[0], exact)) / largest(exact))
}

/// The checks of `fieldsmith verify`.
pub fn all(context: &Context) -> Result<Vec<Verification>, Error> {
    // Homogeneous states are exact on any mesh, which leaves ten times Newton's tolerance.
    const EXACT: f64 = 1e-7;
    let mut checks = Vec::new();
    let mut check = |name: String, error, limit| checks.push(Verification { name, error, limit });
    for element in ["tet4", "tet10", "hex27"] {
        check(format!("uniaxial tension of {element}"), uniaxial(element, "direct", context)?, EXACT);
    }
    check("uniaxial tension of hex8, by multigrid".into(), uniaxial("hex8", "multigrid", context)?, EXACT);
    let ogden = "{ model = 'ogden', mu = [0.9, 0.1], alpha = [2.5, -2], K = 50 }";
    check("Ogden's rubber under a follower pressure".into(), squeezed(ogden, context)?, EXACT);
    // The elastica neglects shear and stretching, which add 1.6e-4 here.
    check("a hex20 cantilever against the elastica".into(), elastica(context)?, 5e-4);
    Ok(checks)
}
