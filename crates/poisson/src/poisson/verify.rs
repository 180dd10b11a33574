//! Comparisons with answers that owe nothing to this solver.

use std::f64::consts::PI;

use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Error, Verification, example_text};

use super::Solution;

/// A chosen solution in a varying medium, with every kind of wall.
pub const MANUFACTURED: &str = example_text!("poisson_manufactured");

/// The root mean square and largest errors of [`MANUFACTURED`] on three grids, as PyAMG finds them with the
/// cell-centred scheme.
const MANUFACTURED_ERRORS: [([usize; 3], [f64; 2]); 3] = [
    ([21, 19, 13], [1.5149e-2, 5.5653e-2]),
    ([42, 38, 26], [3.7876e-3, 1.4091e-2]),
    ([63, 57, 39], [1.6834e-3, 6.2601e-3]),
];

/// A unit cube with u = 0 on its walls, and a source of 1. Set `grid.cells`.
pub const CUBE: &str =
    "solver = 'poisson'\nsource = 1\ngrid = { x = [0, 1], y = [0, 1], z = [0, 1], cells = [16, 16, 16] }";

/// Solves the text of a case with some `KEY=VALUE` assignments.
pub fn solve(text: &str, assignments: &[&str], context: &Context) -> Result<Solution, Error> {
    let case = CaseFile::from_text_with(text, "verify.toml", assignments)?;
    Solution::of_case(&case, context)
}

fn errors(solution: &Solution) -> Result<[f64; 2], Error> {
    Ok(solution.statistics()?.error.expect("the case has `exact`"))
}

/// A product of sines is an eigenvector of each scheme, which scales it by a known factor. This is the largest
/// difference from that.
pub fn one_sine(scheme: &str, cells: usize, assignments: &[&str], context: &Context) -> Result<f64, Error> {
    let angle = PI / cells as f64;
    let factor = match scheme {
        "trilinear" => angle * angle * (2.0 + angle.cos()) / (12.0 * (angle / 2.0).sin().powi(2)),
        _ => (angle / 2.0 / (angle / 2.0).sin()).powi(2),
    };
    let text = format!(
        "solver = 'poisson'
        source = '3 * pi^2 * s'
        exact = '{factor:?} * s'
        tolerance = 1e-10
        grid = {{ x = [0, 1], y = [0, 1], z = [0, 1], cells = {:?}, scheme = '{scheme}' }}
        definitions.s = 'sin(pi*x) * sin(pi*y) * sin(pi*z)'",
        [cells; 3]
    );
    Ok(errors(&solve(&text, assignments, context)?)?[1])
}

/// The relative differences of the two errors on one of the three grids from [`MANUFACTURED_ERRORS`].
pub fn manufactured(grid: usize, assignments: &[&str], context: &Context) -> Result<[f64; 2], Error> {
    let (cells, expected) = MANUFACTURED_ERRORS[grid];
    let cells = format!("grid.cells={cells:?}");
    let found = errors(&solve(MANUFACTURED, &[&[cells.as_str()], assignments].concat(), context)?)?;
    Ok([0, 1].map(|kind| (found[kind] / expected[kind] - 1.0).abs()))
}

/// Between neighbours in a periodic cubic network of n unit resistors a side, the resistance is (1 − n⁻³) / 3.
/// This is the relative difference from that.
pub fn periodic_resistance(cells: usize, assignments: &[&str], context: &Context) -> Result<f64, Error> {
    let text = format!(
        "solver = 'poisson'
        source = '(y < 1 and z < 1) * ((x < 1) - (1 < x < 2))'
        grid = {{ x = [0, {cells}], y = [0, {cells}], z = [0, {cells}], cells = {:?} }}
        boundaries.default = 'periodic'",
        [cells; 3]
    );
    let plane = solve(&text, assignments, context)?.plane(0)?;
    Ok((3.0 * (plane[0] - plane[1]) / (1.0 - (cells as f64).powi(-3)) - 1.0).abs())
}

/// The checks of `fieldsmith verify`.
pub(super) fn all(context: &Context) -> Result<Vec<Verification>, Error> {
    // The default tolerance leaves errors of about its own size, and a wrong weight shows at 1e-3.
    let limit = if context.precision == Precision::F32 { 1e-4 } else { 1e-7 };
    let mut checks = Vec::new();
    let mut check = |name: String, error, limit| checks.push(Verification { name, error, limit });
    for scheme in ["cell", "vertex", "trilinear"] {
        check(format!("one sine, by the {scheme} scheme"), one_sine(scheme, 16, &[], context)?, limit);
    }
    // The reference has five digits, and the error is a hundredth of the solution.
    let [rms, largest] = manufactured(0, &[], context)?;
    check("a manufactured solution with every kind of wall".into(), rms.max(largest), 1e-4 + 100.0 * limit);
    check("the resistance of a periodic network".into(), periodic_resistance(13, &[], context)?, limit);
    Ok(checks)
}
