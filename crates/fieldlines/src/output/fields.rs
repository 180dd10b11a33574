//! The field at listed points, and the field of each group as an mgrid file.

use std::io::{self, Write};

use fieldsmith_formats::coils::Coil;
use fieldsmith_formats::mgrid::{GroupTable, Mgrid, Mode};
use fieldsmith_kernel::{DoubleDouble, Number, Precision};
use fieldsmith_study::units::{significant, with_prefix};
use fieldsmith_study::{Diagnostic, Error, Results};

use super::pictures;
use crate::analysis::Symmetry;
use crate::engine::Engine;
use crate::field::{DirectSum, Extras, Field, Lattice, Reading};
use crate::magnet::{Nodes, Source, wires};
use crate::problem::Problem;
use crate::session::{Session, direct_sum};
use crate::space::{Point, Ring, norm};

const MGRID: &str = "mgrid.nc";

/// Smooth coils get enough nodes for this at listed points, which are few beside those of a line.
const POINT_TOLERANCE: f64 = 1e-12;

pub fn field(
    engine: &Engine,
    problem: &Problem,
    session: Option<&Session>,
    results: &mut Results,
) -> Result<(), Error> {
    let Some(keys) = &problem.case.field else { return Ok(()) };
    let direct;
    let field = match session.filter(|_| problem.interpolant.is_some()) {
        Some(session) => &session.field,
        None => {
            direct = direct_sum(
                engine,
                problem,
                Nodes { tolerance: POINT_TOLERANCE, at: &problem.points, ..problem.nodes() },
            )?;
            &direct
        }
    };
    let (extras, points) = (Extras { gradient: keys.gradient, potential: keys.potential }, &problem.points);
    let found = if engine.context.precision == Precision::Dd {
        save(points, &field.read::<DoubleDouble>(engine, points, extras)?, DoubleDouble::to_string, results)?
    } else {
        save(points, &field.read::<f64>(engine, points, extras)?, |value| format!("{value:?}"), results)?
    };

    let unsound: Vec<usize> = (0..found.len()).filter(|&index| found[index].is_none()).collect();
    if let Some(first) = unsound.first() {
        let warning = Diagnostic::warning(format!(
            "{} of the field's points lie on a wire, or too near one",
            unsound.len()
        ));
        let note = "on a wire, its own part of the field is left out; `field.on_wire` in the summary lists the points";
        engine.context.warn(warning.at("field", format!("the first is point {first}")).note(note));
    }
    results.set("field.on_wire", unsound);
    let strengths = || found.iter().flatten().copied();
    if let Some((least, most)) = strengths().reduce(f64::min).zip(strengths().reduce(f64::max)) {
        let [least, most] = [least, most].map(|strength| with_prefix(strength, "T", 6));
        results.row("|B|", if least == most { least } else { format!("{least} to {most}") });
    }
    keys.plane.as_ref().map_or(Ok(()), |plane| {
        pictures::strength(plane, &found[found.len() - plane.points[0] * plane.points[1]..], results)
    })
}

/// Returns |B| at each sound point.
fn save<T: Number>(
    points: &[Point],
    readings: &[Reading<T>],
    text: impl Fn(&T) -> String,
    results: &mut Results,
) -> Result<Vec<Option<f64>>, Error> {
    results.write("field.csv", |out| write_readings(out, points, readings, text))?;
    let strength = |reading: &Reading<T>| norm(reading.b.map(|part| f64::from_scalar(part.to_scalar())));
    Ok(readings.iter().map(|reading| (!reading.is_unsound).then(|| strength(reading))).collect())
}

fn write_readings<T>(
    out: &mut dyn Write,
    points: &[Point],
    readings: &[Reading<T>],
    text: impl Fn(&T) -> String,
) -> io::Result<()> {
    let gradient = if readings[0].gradient.is_some() {
        ",dbx_dx,dbx_dy,dbx_dz,dby_dx,dby_dy,dby_dz,dbz_dx,dbz_dy,dbz_dz"
    } else {
        ""
    };
    let potential = if readings[0].potential.is_some() { ",ax,ay,az" } else { "" };
    writeln!(out, "x,y,z,bx,by,bz{gradient}{potential}")?;
    for ([x, y, z], reading) in points.iter().zip(readings) {
        let vectors =
            std::iter::once(&reading.b).chain(reading.gradient.iter().flatten()).chain(&reading.potential);
        writeln!(out, "{x:?},{y:?},{z:?},{}", vectors.flatten().map(&text).collect::<Vec<_>>().join(","))?;
    }
    Ok(())
}

pub fn mgrid(session: &Session, results: &mut Results) -> Result<(), Error> {
    let Session { engine, problem, .. } = *session;
    let (Some(keys), Source::Coils { set, .. }) = (&problem.case.export_mgrid, &problem.magnet.source) else {
        return Ok(());
    };
    // The run that this one resumes has written it.
    if results.read(MGRID).is_ok() {
        return Ok(());
    }
    let grid = keys.grid(if problem.magnet.is_periodic { session.symmetry.nominal } else { 1 });
    let ring = Ring { r: grid.r_range, z: grid.z_range };
    let lattice = Lattice { ring, points: [grid.r_nodes, grid.planes, grid.z_nodes], periods: grid.periods };
    let (mut groups, mut unsound) = (Vec::new(), 0);
    for (group, name) in set.groups.iter().enumerate() {
        let raw_current = set.largest_current(group);
        let divisor = if keys.scaled { raw_current } else { 1.0 };
        let carrying = set.coils.iter().filter(|coil| coil.group == group && coil.current != 0.0);
        let coils: Vec<Coil> =
            carrying.map(|coil| Coil { current: coil.current / divisor, ..coil.clone() }).collect();
        let wires = wires(&coils, Nodes { tolerance: POINT_TOLERANCE, ..problem.nodes() });
        let field = Field::Direct(DirectSum::new(engine, &wires, problem.wire_radius)?);
        let (symmetry, _) = Symmetry::against(Some(grid.periods), engine, &field, &problem.magnet.bore)?;
        if symmetry.verified < grid.periods {
            let message = format!(
                "the group `{name}` does not have {} periods, but the mgrid file repeats its first",
                grid.periods
            );
            let note = format!(
                "from one period to the next its field changes by {} of itself",
                significant(symmetry.mismatch, 2)
            );
            let help = "to export the whole turn, set `coils.periodic = false` and give more `planes`";
            engine
                .context
                .warn(Diagnostic::warning(message).at_key("export_mgrid", "").note(note).help(help));
        }
        let (components, near) = lattice.sample(engine, &field, keys.potential)?;
        let mut components = components.into_iter();
        let mut next_three = || Some([components.next()?, components.next()?, components.next()?]);
        let field = next_three().expect("B has three components");
        groups.push(GroupTable { name: name.clone(), raw_current, field, potential: next_three() });
        unsound += near;
    }
    if unsound > 0 {
        let message =
            format!("{unsound} values of the mgrid file lie on a wire, or too near one to be accurate");
        engine.context.warn(Diagnostic::warning(message).at_key("export_mgrid", ""));
    }
    let file = Mgrid { grid, mode: if keys.scaled { Mode::Scaled } else { Mode::Raw }, groups };
    results.write(MGRID, |out| file.write(out))
}
