//! Coils that the case describes itself. The torsatron is one group, and so is each circle and polyline.

use std::f64::consts::TAU;

use fieldsmith_formats::coils::{Coil, CoilSet, Shape};
use fieldsmith_study::Diagnostic;

use crate::case::{Coils, Torsatron};
use crate::problem::check;
use crate::space::{Point, in_plane};

pub fn add(keys: &Coils, set: &mut CoilSet) -> Result<(), Diagnostic> {
    let mut add_group = |name: String, current: f64, shapes: Vec<Shape>| {
        let group = set.groups.len();
        set.groups.push(name);
        set.coils.extend(shapes.into_iter().map(|shape| Coil { group, current, shape }));
    };
    if let Some(torsatron) = &keys.torsatron {
        add_group("torsatron".to_owned(), torsatron.current.0, windings(torsatron)?);
    }
    for (index, circle) in keys.circles.iter().enumerate() {
        let radius = check::positive(&format!("coils.circles[{index}].radius"), circle.radius)?;
        add_group(
            format!("circle {index}"),
            circle.current.0,
            vec![Shape::Circle { radius, height: circle.z.0 }],
        );
    }
    for (index, polyline) in keys.polylines.iter().enumerate() {
        let mut points: Vec<Point> = polyline.points.iter().map(|point| point.map(|part| part.0)).collect();
        points.dedup();
        if points.len() < 2 {
            let key = format!("coils.polylines[{index}].points");
            return Err(Diagnostic::error("a polyline needs two different points").at(key, ""));
        }
        add_group(format!("polyline {index}"), polyline.current.0, vec![Shape::Polyline(points)]);
    }
    Ok(())
}

fn windings(torsatron: &Torsatron) -> Result<Vec<Shape>, Diagnostic> {
    let &Torsatron { poles, periods, segments, pitch_modulation, .. } = torsatron;
    let major = check::positive("coils.torsatron.major_radius", torsatron.major_radius)?;
    let minor = check::positive("coils.torsatron.minor_radius", torsatron.minor_radius)?;
    check::count("coils.torsatron.poles", poles, 1, 10)?;
    check::count("coils.torsatron.periods", periods, 1, 100)?;
    check::count("coils.torsatron.segments", segments, 4, 10_000)?;
    check::that("coils.torsatron.minor_radius", minor < major, "less than the major radius")?;
    check::that("coils.torsatron.pitch_modulation", pitch_modulation.abs() <= 1.0, "between -1 and 1")?;

    // Unless the two numbers share a factor, all the poles are turns of one wire.
    let wires = (1..=poles).rfind(|wires| poles % wires == 0 && periods % wires == 0).unwrap_or(1);
    let count = segments * periods * poles / wires;
    let point = |wire: usize, index: usize| {
        let phi = TAU * (index % count) as f64 / (segments * periods) as f64;
        let plain = (periods as f64 * phi + TAU * wire as f64) / poles as f64;
        let (sin, cos) = (plain + pitch_modulation * plain.sin()).sin_cos();
        in_plane([major + minor * cos, minor * sin], phi)
    };
    Ok((0..wires)
        .map(|wire| Shape::Polyline((0..=count).map(|index| point(wire, index)).collect()))
        .collect())
}
