//! A case that has been read and found sound.

pub mod check;
mod grids;
mod lines;

use std::f64::consts::TAU;

use fieldsmith_formats::coils::{MOST_POINTS, read_starts};
use fieldsmith_formats::wall::Wall;
use fieldsmith_kernel::Precision;
use fieldsmith_study::units::{Length, significant};
use fieldsmith_study::{CaseFile, Context, Diagnostic, ListOr};

pub use self::grids::Interpolant;
pub use self::lines::Lines;
use crate::case::{Case, Points};
use crate::magnet::{Magnet, Nodes, Source};
use crate::space::Point;

pub struct Problem {
    /// With its defaults filled in.
    pub case: Case,
    pub magnet: Magnet,
    pub wall: Option<Wall>,
    pub interpolant: Option<Interpolant>,
    pub tolerance: f64,
    pub wire_radius: f64,
    /// The listed points of `field`, and then those of its plane.
    pub points: Vec<Point>,
    pub section: Option<Lines>,
    pub trace: Option<Lines>,
    pub connection: Option<Lines>,
}

impl Problem {
    pub fn new(file: &CaseFile, context: &Context) -> Result<Self, Diagnostic> {
        let case: Case = file.parse()?;
        ensure_some_task(&case)?;
        Self::of_keys(case, file, context)
    }

    pub fn of_keys(mut case: Case, file: &CaseFile, context: &Context) -> Result<Self, Diagnostic> {
        let magnet = Magnet::new(&mut case.coils, file, context)?;
        if let Some(nodes) = case.coils.nodes {
            check::count("coils.nodes", nodes, 4, (MOST_POINTS / magnet.coils().len().max(1)).min(100_000))?;
        }
        let wire_radius = *case.coils.wire_radius.get_or_insert(Length(magnet.size() / 2000.0));
        let wire_radius = check::positive("coils.wire_radius", wire_radius)?;
        let wall = read_wall(&case, file)?;
        if let Some(warning) = wall.as_ref().and_then(|wall| partial_wall(wall, magnet.periods)) {
            context.warn(warning);
        }
        let interpolant = Interpolant::new(&mut case, &magnet, wall.as_ref())?;
        let tolerance = tolerance(&mut case, interpolant.is_some(), context)?;
        grids::check_export(&case, &magnet)?;
        lines::check_guesses(&case)?;
        let problem = Self {
            points: grids::field_points(&case, interpolant.as_ref(), file)?,
            section: case.poincare.as_ref().map(|keys| Lines::of_section(keys, tolerance)).transpose()?,
            trace: case.trace.as_ref().map(|keys| Lines::of_trace(keys, tolerance, file)).transpose()?,
            connection: case
                .connection
                .as_ref()
                .map(|keys| Lines::of_connection(keys, tolerance, file))
                .transpose()?,
            case,
            magnet,
            wall,
            interpolant,
            tolerance,
            wire_radius,
        };
        problem.ensure_precision(context.precision)?;
        if problem.connection.is_some() && problem.wall.is_none() {
            return Err(Diagnostic::error("connection lengths need a wall")
                .at_key("connection", "")
                .help("add `wall = \"…\"`"));
        }
        Ok(problem)
    }

    pub fn has_lines(&self) -> bool {
        self.wants_axis() || !self.case.islands.is_empty() || self.bundles().next().is_some()
    }

    pub fn wants_axis(&self) -> bool {
        self.case.axis.is_some() || self.case.poincare.as_ref().is_some_and(|keys| keys.iota)
    }

    pub fn bundles(&self) -> impl Iterator<Item = &Lines> {
        [&self.section, &self.trace, &self.connection].into_iter().flatten()
    }

    /// How many times it follows one of its bundles. Lines to the wall go both ways.
    pub fn long_tasks(&self) -> usize {
        self.bundles().count() + usize::from(self.connection.is_some())
    }

    /// The quadrature of smooth coils for lines.
    pub fn nodes(&self) -> Nodes<'static> {
        Nodes { given: self.case.coils.nodes, tolerance: self.tolerance, at: &[], refinement: 1 }
    }

    fn ensure_precision(&self, precision: Precision) -> Result<(), Diagnostic> {
        if precision != Precision::Dd {
            return Ok(());
        }
        let case = &self.case;
        let lacking = [
            ("axis", case.axis.is_some()),
            ("islands", !case.islands.is_empty()),
            ("poincare", case.poincare.is_some()),
            ("trace", case.trace.is_some()),
            ("connection", case.connection.is_some()),
            ("export_mgrid", case.export_mgrid.is_some()),
            ("interpolation", case.interpolation.is_some() && !self.magnet.coils().is_empty()),
            ("coils.file", self.magnet.has_smooth_coils() || matches!(self.magnet.source, Source::Table(_))),
        ];
        lacking.into_iter().find(|(_, is_used)| *is_used).map_or(Ok(()), |(key, _)| {
            Err(Diagnostic::error(format!("`{key}` cannot be computed in {precision}"))
                .at_key(key, "")
                .note(format!("{precision} serves `field` alone, for straight wires and circles"))
                .help("use f64"))
        })
    }
}

fn ensure_some_task(case: &Case) -> Result<(), Diagnostic> {
    let Case { field, axis, islands, poincare, trace, connection, export_mgrid, .. } = case;
    let tasks = [field.is_some(), axis.is_some(), poincare.is_some(), trace.is_some(), connection.is_some()];
    if tasks.contains(&true) || !islands.is_empty() || export_mgrid.is_some() {
        return Ok(());
    }
    Err(Diagnostic::error("the case asks for nothing")
        .at("", "")
        .help("add `axis`, `poincare`, `islands`, `trace`, `connection`, `field` or `export_mgrid`"))
}

fn tolerance(case: &mut Case, is_interpolated: bool, context: &Context) -> Result<f64, Diagnostic> {
    let (usual, tightest) = match context.precision {
        Precision::F32 => (1e-7, 1e-7),
        _ => (if is_interpolated { 1e-8 } else { 1e-10 }, 1e-15),
    };
    let tolerance = *case.tolerance.get_or_insert(usual);
    check::that("tolerance", tolerance > 0.0 && tolerance <= 1e-3, "positive, and 1e-3 at most")?;
    if tolerance < tightest {
        let message = format!("a tolerance of {} is beyond {}", significant(tolerance, 3), context.precision);
        context.warn(Diagnostic::warning(message).at("tolerance", format!("{tightest:e} is used")));
    }
    Ok(tolerance.max(tightest))
}

fn read_wall(case: &Case, file: &CaseFile) -> Result<Option<Wall>, Diagnostic> {
    let Some(keys) = &case.wall else { return Ok(None) };
    let wall = Wall::read(&file.resolve(&keys.file))
        .map_err(|cause| Diagnostic::error(cause.to_string()).at("wall.file", ""))?;
    check::that("wall.file", !wall.triangles.is_empty(), "a mesh with triangles")?;
    check::within_reach("wall.file", &wall.vertices)?;
    wall.repeated(keys.copies).map(Some).map_err(|cause| Diagnostic::error(cause).at("wall.copies", ""))
}

/// Of a wall that spans one field period, or any whole part of a turn if the periods are not known.
fn partial_wall(wall: &Wall, periods: Option<usize>) -> Option<Diagnostic> {
    let mut angles: Vec<f64> = wall.vertices.iter().map(|&[x, y, _]| y.atan2(x)).collect();
    angles.sort_by(f64::total_cmp);
    angles.push(angles.first()? + TAU);
    let span = TAU - angles.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    let copies = periods.map_or((TAU / span).round().min(20.0), |periods| periods as f64);
    (copies > 1.0 && (span * copies / TAU - 1.0).abs() < 0.05).then(|| {
        Diagnostic::warning(format!(
            "the wall spans only {:.0} degrees, and lines pass freely elsewhere",
            span.to_degrees()
        ))
        .at("wall.file", "")
        .help(format!("if it is one period, set `wall.copies = {copies}`"))
    })
}

fn read_points(key: &str, points: &Points, file: &CaseFile) -> Result<Vec<Point>, Diagnostic> {
    let points = match points {
        ListOr::List(points) => points.iter().map(|point| point.map(|part| part.0)).collect(),
        ListOr::Other(named) => read_starts(&file.resolve(&named.file))
            .map_err(|cause| Diagnostic::error(cause.to_string()).at(key, ""))?,
    };
    check::that(key, !points.is_empty(), "one point or more")?;
    check::within_reach(key, &points).map(|()| points)
}
