//! The set-up, as `fieldsmith check` and the report show it.

use fieldsmith_formats::{LineArray, write_polylines};
use fieldsmith_study::units::{Current, Length, bytes, significant};
use fieldsmith_study::words::counted;
use fieldsmith_study::{Error, Results};

use super::pictures;
use crate::magnet::{Source, wires};
use crate::problem::{Lines, Problem};
use crate::tracer::{Recording, Stepping};

pub fn describe(problem: &Problem, results: &mut Results) -> Result<(), Error> {
    let Problem { case, magnet, .. } = problem;
    let mut memory = describe_field(problem, results);
    results.row("Machine size", Length(magnet.size()));
    if let Some(wall) = &problem.wall {
        results.row("Wall", format!("{} triangles", wall.triangles.len()));
        memory += 300.0 * wall.triangles.len() as f64;
    }
    if !problem.points.is_empty() {
        results.row("Field points", problem.points.len());
        memory += 200.0 * problem.points.len() as f64;
    }
    if let Some((keys, lines)) = case.poincare.as_ref().zip(problem.section.as_ref()) {
        let planes =
            keys.planes.iter().take(8).map(|angle| format!("{angle:.4}")).collect::<Vec<_>>().join(", ");
        let more = if keys.planes.len() > 8 { ", …" } else { "" };
        results
            .row("Sections", format!("at {planes}{more}; {} transits of {}", keys.transits, stepped(lines)));
        memory += 40.0 * (lines.starts.len() * keys.transits * keys.planes.len()) as f64;
    }
    if let Some(lines) = &problem.trace {
        results.row("Lines", format!("{}, each up to {} long", stepped(lines), Length(lines.longest())));
        if let Recording::Every(spacing) = lines.plan.recording {
            memory += 40.0 * lines.starts.len() as f64 * lines.longest() / spacing;
        }
    }
    if let Some(lines) = &problem.connection {
        results.row("Connection", format!("{}, up to {} each way", stepped(lines), Length(lines.longest())));
    }
    if let (Some(keys), Source::Coils { set, .. }) = (&case.export_mgrid, &magnet.source) {
        let [across, up] = keys.points;
        results.row(
            "mgrid file",
            format!("{} groups on {across} × {up} × {} points", set.groups.len(), keys.planes),
        );
        memory +=
            if keys.potential { 96.0 } else { 48.0 } * (set.groups.len() * across * up * keys.planes) as f64;
    }
    memory += problem.bundles().map(|lines| 500.0 * lines.starts.len() as f64).sum::<f64>();
    results.row("Memory", format!("about {}", bytes(memory)));
    save_coils(problem, results)
}

/// Returns the bytes that it takes.
fn describe_field(problem: &Problem, results: &mut Results) -> f64 {
    let magnet = &problem.magnet;
    let (lattice, mut memory) = match &magnet.source {
        Source::Table(table) => {
            results.row("Field", format!("{} groups from the {}", table.groups, magnet.origin));
            (Some(table.lattice), 0.0)
        }
        Source::Coils { active, .. } => {
            let strongest = Current(active.iter().map(|coil| coil.current.abs()).fold(0.0, f64::max));
            results
                .row("Coils", format!("{} from the {}, with up to {strongest}", active.len(), magnet.origin));
            let wires = wires(active, problem.nodes());
            let nodes: usize = wires.quadratures.iter().map(|(nodes, _)| nodes.len()).sum();
            let segments = wires.sources() - nodes - wires.circles.len();
            let kinds =
                [(segments, "straight segment"), (nodes, "quadrature node"), (wires.circles.len(), "circle")];
            let present =
                kinds.into_iter().filter(|(count, _)| *count > 0).map(|(count, kind)| counted(count, kind));
            results.row("Sources", present.collect::<Vec<_>>().join(", "));
            (
                problem.interpolant.map(|table| table.lattice(magnet.periods.unwrap_or(1))),
                150.0 * wires.sources() as f64,
            )
        }
    };
    if let Some((lattice, interpolant)) = lattice.zip(problem.interpolant) {
        let ([across, planes, up], degree, periods) = (lattice.points, interpolant.degree, lattice.periods);
        results.row(
            "Interpolation",
            format!(
                "degree {degree}, on {across} × {up} points in {planes} planes over 1/{periods} of a turn"
            ),
        );
        memory += 72.0 * lattice.count() as f64;
    }
    memory
}

fn stepped(lines: &Lines) -> String {
    let method = match lines.plan.stepping {
        Stepping::Fixed(step) => format!("in RK4 steps of {}", Length(step)),
        Stepping::Adaptive(tolerance) => format!("to a tolerance of {}", significant(tolerance, 3)),
    };
    format!("{} {method}", counted(lines.starts.len(), "line"))
}

fn save_coils(problem: &Problem, results: &mut Results) -> Result<(), Error> {
    let coils = problem.magnet.coils();
    if coils.is_empty() {
        return Ok(());
    }
    let outlines: Vec<_> = coils.iter().map(|coil| coil.shape.points(pictures::CHORDS)).collect();
    let (currents, groups): (Vec<f64>, Vec<f64>) =
        coils.iter().map(|coil| (coil.current, coil.group as f64)).unzip();
    let arrays = [("current", &currents), ("group", &groups)].map(|(name, values)| LineArray {
        name,
        components: 1,
        values,
    });
    results.write("coils.vtp", |out| write_polylines(out, &outlines, &[], &arrays))?;
    results.figure("coils.png", "The coils that carry current", pictures::coils(problem, "Coils").png())
}
