//! The figures of the report.

use std::f64::consts::TAU;

use fieldsmith_formats::plot::{self, Axis, ColourScale, CurveView, FieldMap, LinePlot, ScatterPlot, Symbol};
use fieldsmith_study::units::Angle;
use fieldsmith_study::{Error, Results};

use crate::case::Plane;
use crate::job::Findings;
use crate::magnet::Source;
use crate::problem::Problem;
use crate::session::Session;
use crate::space::{Ring, gap, quantile, r_and_z};
use crate::tracer::{End, Ending, Planes};

/// A smooth coil is drawn with this many.
pub const CHORDS: usize = 240;
const MOST_SECTIONS: usize = 12;
/// With more groups than this, they share one colour.
const MOST_COLOURS: usize = 10;

pub fn draw(session: &Session, findings: &Findings, results: &mut Results) -> Result<(), Error> {
    let problem = session.problem;
    for plane in 0..findings.section.angles.len().min(MOST_SECTIONS) {
        section(session, findings, plane, results)?;
    }
    iota(problem, findings, results)?;
    if let Some(ways) = &findings.connection {
        connection(ways, results)?;
    }
    let paths = findings.paths();
    let shown = paths
        .iter()
        .rfind(|path| path.end == End::Limit)
        .or_else(|| paths.iter().max_by_key(|path| path.points.len()));
    let (name, points) = match (shown, &findings.axis) {
        (Some(path), _) => ("field line", path.points.clone()),
        (None, Some(axis)) => ("magnetic axis", axis.points().collect()),
        (None, None) => return Ok(()),
    };
    let picture = coils(problem, &format!("A {name}")).thin(name, &points).png();
    results.figure("line.png", format!("A {name} in space; the VTK files hold more"), picture)
}

pub fn coils(problem: &Problem, title: &str) -> CurveView {
    let Source::Coils { set, active } = &problem.magnet.source else { return CurveView::new(title) };
    active.iter().fold(CurveView::new(title), |view, coil| {
        let name = if set.groups.len() > MOST_COLOURS { "coils" } else { &set.groups[coil.group] };
        view.thick(name, &coil.shape.points(CHORDS))
    })
}

fn section(session: &Session, findings: &Findings, plane: usize, results: &mut Results) -> Result<(), Error> {
    let (problem, section) = (session.problem, &findings.section);
    let phi = section.angles[plane];
    let title = format!("φ = {:.4}", Angle(phi));
    let places = |line: usize| {
        section.crossings[line].iter().filter(move |at| at.plane as usize == plane).map(|at| at.place)
    };
    // Lines that are lost can stray far, and would shrink the rest to a spot.
    let is_kept = |line: &usize| section.endings.get(*line).is_none_or(|ending| ending.end == End::Limit);
    let confined = Ring::around((0..section.crossings.len()).filter(is_kept).flat_map(places));
    let is_shown = |&[r, z]: &[f64; 2]| {
        confined.filter(|_| problem.wall.is_none()).is_none_or(|ring| {
            let margin = 0.25 * ring.sides()[0].max(ring.sides()[1]) + 0.02 * problem.magnet.size();
            (ring.r[0] - r).max(r - ring.r[1]).max(ring.z[0] - z).max(z - ring.z[1]) <= margin
        })
    };
    let mut plot = ScatterPlot::new(&title, Axis::si("R", "m"), Axis::si("Z", "m"));
    for line in 0..section.crossings.len() {
        plot = plot.points(places(line).filter(is_shown));
    }
    if let Some(wall) = &problem.wall {
        plot = plot.outline("wall", &wall.outline(phi));
    }
    if let Some(axis) = &findings.axis {
        plot = plot.marker("axis", Symbol::Star, axis.at(phi));
    }
    let is_like_zero = Planes::reduced(phi * session.symmetry.verified as f64) == 0.0;
    for orbit in findings.islands.iter().flatten().filter(|_| is_like_zero) {
        plot = plot.marker(
            orbit.kind(),
            if orbit.kind() == "O-point" { Symbol::Circle } else { Symbol::Cross },
            orbit.place,
        );
    }
    results.figure(&format!("section_{plane}.png"), format!("The Poincaré section at {title}"), plot.png())
}

fn iota(problem: &Problem, findings: &Findings, results: &mut Results) -> Result<(), Error> {
    let Some((axis, lines)) = findings.axis.as_ref().zip(problem.section.as_ref()) else { return Ok(()) };
    let apart = lines.starts.iter().map(|&start| gap(r_and_z(start), axis.orbit.place));
    let mut profile: Vec<(f64, [f64; 2])> =
        apart.zip(&findings.section.iotas).filter_map(|(apart, iota)| Some((apart, (*iota)?))).collect();
    if profile.is_empty() {
        return Ok(());
    }
    profile.sort_by(|a, b| a.0.total_cmp(&b.0));
    let across = || Axis::si("Distance of the start from the axis", "m");
    let mut plot = LinePlot::new("Rotational transform", across(), Axis::plain("iota", "")).point(
        "axis",
        [0.0, axis.iota],
        "",
    );
    let mut changes = LinePlot::new(
        "Convergence of iota",
        across(),
        Axis::plain("Change over the last third", "").logarithmic(),
    );
    for &(apart, [iota, change]) in profile.iter().step_by(profile.len() / 2000 + 1) {
        plot = plot.point("lines", [apart, iota], "");
        changes = changes.point("lines", [apart, change.max(1e-16)], "");
    }
    results.figure(
        "iota.png",
        "The rotational transform of each line that completed its transits",
        plot.png(),
    )?;
    let caption = "Iota settles slowly near a rational value, and not at all on a chaotic line";
    results.figure("iota_change.png", caption, changes.png())
}

fn connection([forward, backward]: &[Vec<Ending>; 2], results: &mut Results) -> Result<(), Error> {
    let mut plot = LinePlot::new(
        "Connection length",
        Axis::whole("Line"),
        Axis::plain("Length both ways", "m").logarithmic(),
    );
    for (line, (forward, backward)) in
        forward.iter().zip(backward).enumerate().step_by(forward.len() / 2000 + 1)
    {
        let name =
            if [forward.end, backward.end] == [End::Wall; 2] { "from wall to wall" } else { "at least this" };
        plot = plot.point(name, [line as f64, (forward.length + backward.length).max(1e-6)], "");
    }
    results.figure("connection.png", "The length of each line, both ways together", plot.png())?;

    let strikes = |endings: &[Ending]| -> Vec<[f64; 2]> {
        let hits = endings.iter().filter(|ending| ending.end == End::Wall);
        hits.map(|&Ending { point: [x, y, z], .. }| [y.atan2(x).rem_euclid(TAU) * x.hypot(y), z]).collect()
    };
    let [forward, backward] = [strikes(forward), strikes(backward)];
    if forward.len() + backward.len() >= 20 {
        let plot = ScatterPlot::new("Strike points", Axis::si("R φ", "m"), Axis::si("Z", "m"))
            .points(forward)
            .points(backward);
        results.figure(
            "strikes.png",
            "Where lines hit the wall, with a colour for each direction",
            plot.png(),
        )?;
    }
    Ok(())
}

/// `strengths` are none on a wire.
pub fn strength(plane: &Plane, strengths: &[Option<f64>], results: &mut Results) -> Result<(), Error> {
    let edges = |[low, high]: [f64; 2], points: usize| {
        let half = 0.5 * (high - low) / (points - 1) as f64;
        [low - half, high + half]
    };
    let extent =
        [edges(plane.r.map(|end| end.0), plane.points[0]), edges(plane.z.map(|end| end.0), plane.points[1])];
    // The peaks beside wires would take up the whole scale.
    let [low, high] = [0.0, 0.98].map(|share| quantile(strengths.iter().flatten().copied(), share));
    let values: Vec<f32> =
        strengths.iter().map(|strength| strength.map_or(f32::NAN, |value| value as f32)).collect();
    let title = format!("|B| at φ = {:.4}", plane.phi);
    let picture = FieldMap::new(Axis::si("R", "m"), Axis::si("Z", "m"), extent).field_png(
        &title,
        plot::Plane::new(&values, plane.points[0]),
        &ColourScale::sequential(Axis::si("|B|", "T"), low, high),
    );
    results.figure("field.png", title, picture)
}
