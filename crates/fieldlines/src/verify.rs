//! Comparisons with answers that owe nothing to this solver.

use std::f64::consts::{PI, TAU};

use fieldsmith_formats::wall::Wall;
use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Error, Verification, worst};

use crate::TORSATRON;
use crate::engine::Engine;
use crate::field::{Extras, Reading};
use crate::job::Findings;
use crate::problem::Problem;
use crate::relay::Relay;
use crate::session::{Session, direct_sum};
use crate::space::{Point, distance, gap, in_plane, norm, r_and_z};

/// The axis's R and iota in the torsatron example, from `benches/fieldlines_reference.py`.
const TORSATRON_AXIS: [f64; 2] = [0.9609562290327017, 0.3636008797694498];
/// From the same script: a line's start, and its tenth crossing of φ = 0.
const TORSATRON_LINE: [[f64; 2]; 2] = [[1.02, 0.0], [0.9898866117419699, 0.11187656581024262]];

/// Lines are circles about a wire on the z axis. A faint ring far away lets every check use the same kernels.
pub const WIRE: &str = "coils.polylines = [{ points = [[0, 0, -0.5], [0, 0, 0.5]], current = 1 }]
    coils.circles = [{ radius = 1, current = 1e-30 }]";
const LOOP: &str = "coils.polylines = [{ points = [[5, 0, -0.5], [5, 0, 0.5]], current = 1e-30 }]
    coils.circles = [{ radius = 1, current = 1 }]";

/// The torsatron example, up to what it asks for.
pub fn torsatron_coils() -> &'static str {
    TORSATRON.split_once("[poincare]").map_or(TORSATRON, |(coils, _)| coils)
}

fn problem(text: &str, assignments: &[&str], context: &Context) -> Result<Problem, Error> {
    let case = CaseFile::from_text_with(text, "verify.toml", assignments)?;
    Ok(Problem::new(&case, context)?)
}

fn readings(coils: &str, points: &[Point], extras: Extras, context: &Context) -> Result<Vec<Reading>, Error> {
    let (problem, engine) = (problem(coils, &["field.points=[[1, 1, 1]]"], context)?, Engine::new(context));
    direct_sum(&engine, &problem, problem.nodes())?.read(&engine, points, extras)
}

fn findings(problem: &Problem, context: &Context) -> Result<Findings, Error> {
    let (engine, mut findings) = (Engine::new(context), Findings::default());
    let session = Session::new(&engine, problem)?;
    findings.find_closed_lines(&session)?;
    findings.follow_lines(&session, &mut Relay::default())?;
    Ok(findings)
}

/// The largest relative error of B beside a straight wire, from a hundred lengths away down to a millionth.
pub fn beside_a_wire(context: &Context) -> Result<f64, Error> {
    let points =
        [[100.0, 0.0, 0.25], [0.5, 0.0, 0.25], [1.0 / 1024.0, 0.0, 0.125], [1.0 / 1048576.0, 0.0, 0.125]];
    let error = |(&[rho, _, z], reading): (&Point, Reading)| {
        let exact = 1e-7 / rho * ((z + 0.5) / rho.hypot(z + 0.5) - (z - 0.5) / rho.hypot(z - 0.5));
        distance(reading.b, [0.0, exact, 0.0]) / exact
    };
    Ok(worst(points.iter().zip(readings(WIRE, &points, Extras::default(), context)?).map(error)))
}

/// The largest relative error of B and its gradient on the axis of a loop.
pub fn on_the_axis_of_a_loop(context: &Context) -> Result<f64, Error> {
    let points = [[0.0, 0.0, 0.75], [0.0, 0.0, -20.0]];
    let error = |(&[_, _, z], reading): (&Point, Reading)| {
        let field = TAU * 1e-7 / (1.0 + z * z).powf(1.5);
        let slope = -3.0 * z * field / (1.0 + z * z);
        let exact = [[-0.5 * slope, 0.0, 0.0], [0.0, -0.5 * slope, 0.0], [0.0, 0.0, slope]];
        let rows = reading
            .gradient
            .into_iter()
            .flatten()
            .zip(exact)
            .map(|(row, exact)| distance(row, exact) / slope);
        worst(rows.chain([distance(reading.b, [0.0, 0.0, field]) / field]))
    };
    let extras = Extras { gradient: true, potential: false };
    Ok(worst(points.iter().zip(readings(LOOP, &points, extras, context)?).map(error)))
}

/// The error, in radii, after a thousand RK4 steps round a wire.
pub fn fixed_steps_round_a_wire(context: &Context) -> Result<f64, Error> {
    let trace =
        "trace={ starts = [[1, 0, 0.25]], method = 'rk4', step = 0.002, steps = 1000, path_spacing = 1 }";
    let traced = findings(&problem(WIRE, &[trace], context)?, context)?.traced;
    Ok(worst(traced.map(|traced| distance(traced.endings[0].point, in_plane([1.0, 0.25], 2.0)))))
}

/// The largest error of the lengths and points at which a circle meets a wall in the plane y = x.
pub fn hits_on_a_wall(context: &Context) -> Result<f64, Error> {
    let mut problem =
        problem(WIRE, &["trace={ starts = [[1, 0, 0.25], [0, 0.5, 0]], limit = 10 }"], context)?;
    let vertices = vec![[0.1, 0.1, -1.0], [2.0, 2.0, -1.0], [2.0, 2.0, 1.0], [0.1, 0.1, 1.0]];
    problem.wall = Some(Wall { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] });
    let endings = findings(&problem, context)?.traced.map(|traced| traced.endings).unwrap_or_default();
    let errors = endings.iter().zip([([1.0, 0.25], 0.25 * PI), ([0.5, 0.0], 0.875 * PI)]);
    Ok(worst(errors.flat_map(|(hit, (place, length))| {
        [distance(hit.point, in_plane(place, 0.25 * PI)), hit.length - length]
    })))
}

/// In the torsatron example: the errors of the axis's place, of its iota, of the tangent map's determinant, which
/// is 1 because flux is conserved, and of a line's tenth crossing. `assignments` may add interpolation.
pub fn torsatron(assignments: &[&str], context: &Context) -> Result<[f64; 4], Error> {
    let line = format!("poincare={{ starts_rz = [{:?}], transits = 10 }}", TORSATRON_LINE[0]);
    let problem = problem(torsatron_coils(), &[&[line.as_str()], assignments].concat(), context)?;
    let Findings { axis, section, .. } = findings(&problem, context)?;
    let Some((axis, ending)) = axis.zip(section.endings.first()) else { return Ok([f64::NAN; 4]) };
    let [[a, b], [c, d]] = axis.orbit.tangent_map;
    Ok([
        gap(axis.orbit.place, [TORSATRON_AXIS[0], 0.0]),
        (axis.iota - TORSATRON_AXIS[1]).abs(),
        (a * d - b * c - 1.0).abs(),
        norm([gap(r_and_z(ending.point), TORSATRON_LINE[1]), ending.point[1], 0.0]),
    ])
}

/// The checks of `fieldsmith verify`.
pub(crate) fn all(context: &Context) -> Result<Vec<Verification>, Error> {
    // Sums err by some hundred roundings, and lines by the default tolerance in each of their steps.
    let [sum, line, long_line] =
        if context.precision == Precision::F32 { [2e-5, 1e-4, 2e-3] } else { [1e-12, 1e-8, 1e-6] };
    let mut checks = Vec::new();
    let mut check =
        |name: &str, error, limit| checks.push(Verification { name: name.to_owned(), error, limit });
    check("B beside a straight wire", beside_a_wire(context)?, sum);
    check("B and its gradient on the axis of a loop", on_the_axis_of_a_loop(context)?, sum);
    if context.precision == Precision::Dd {
        return Ok(checks);
    }
    check("RK4 steps round a wire", fixed_steps_round_a_wire(context)?, sum);
    check("where lines hit a wall", hits_on_a_wall(context)?, line);
    let [axis, iota, area, crossing] = torsatron(&[], context)?;
    check("a torsatron's axis, against SciPy", axis, line);
    check("its iota", iota, line);
    check("the determinant of its tangent map", area, line);
    check("a line's tenth crossing", crossing, long_line);
    let [.., crossing] = torsatron(&[TABLE], context)?;
    check("the same in an interpolated field", crossing, long_line.max(1e-4));
    Ok(checks)
}

/// Around the plasma of the torsatron example.
const TABLE: &str = "interpolation={ r = [0.8, 1.12], z = [-0.16, 0.16], spacing = 0.008 }";
