//! The lines that a case asks for.

use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::Length;
use fieldsmith_study::{CaseFile, Diagnostic, ListOr};

use super::{check, read_points};
use crate::case::{Case, Connection, Direction, Method, Poincare, Points, Span, Trace};
use crate::space::{Point, spaced};
use crate::tracer::{Plan, Planes, Recording, Stepping};

const MOST_LINES: usize = 4_000_000;
const MOST_PLANES: usize = 1000;
const MOST_TRANSITS: usize = 1_000_000;
const MOST_STEPS: usize = 2_000_000_000;
/// Crossings and points of paths are held until the run ends, in some 40 bytes each.
const MOST_KEPT: f64 = 5e7;

pub struct Lines {
    pub starts: Vec<Point>,
    /// Without its wall, axis and planes.
    pub plan: Plan<'static>,
}

impl Lines {
    /// The greatest length of a line.
    pub fn longest(&self) -> f64 {
        match self.plan.stepping {
            Stepping::Fixed(step) => self.plan.length.min(self.plan.steps as f64 * step),
            Stepping::Adaptive(_) => self.plan.length,
        }
    }

    pub fn of_section(keys: &Poincare, tolerance: f64) -> Result<Self, Diagnostic> {
        let key = "poincare.starts_rz";
        let starts: Vec<[f64; 2]> = match &keys.starts_rz {
            ListOr::List(points) => {
                let each = points
                    .iter()
                    .enumerate()
                    .map(|(at, &point)| check::r_and_z(&format!("{key}[{at}]"), point));
                each.collect::<Result<_, _>>()?
            }
            &ListOr::Other(Span { from, to, count }) => {
                check::count(&format!("{key}.count"), count, 1, MOST_LINES)?;
                let (from, to) = (
                    check::r_and_z(&format!("{key}.from"), from)?,
                    check::r_and_z(&format!("{key}.to"), to)?,
                );
                (0..count).map(|at| [0, 1].map(|axis| spaced([from[axis], to[axis]], at, count))).collect()
            }
        };
        check::that(key, !starts.is_empty(), "one point or more")?;
        check::count("poincare.transits", keys.transits, 1, MOST_TRANSITS)?;
        let has_planes = (1..=MOST_PLANES).contains(&keys.planes.len());
        check::that("poincare.planes", has_planes, &format!("a list of 1 to {MOST_PLANES} angles"))?;
        let planes = Planes::including(keys.planes.iter().map(|angle| angle.0));
        let numbers: Vec<usize> = keys.planes.iter().map(|angle| planes.find(angle.0)).collect();
        if let Some(again) = (0..numbers.len()).find(|&at| numbers[..at].contains(&numbers[at])) {
            return Err(
                Diagnostic::error("a plane is listed twice").at(format!("poincare.planes[{again}]"), "")
            );
        }
        let crossings = starts.len() as f64 * keys.transits as f64 * keys.planes.len() as f64;
        check::at_most("poincare.transits", "crossings", crossings, MOST_KEPT)?;

        let stepping = stepping("poincare", keys.method, keys.step, tolerance)?;
        let torus = torus("poincare", keys.stop_outside.as_ref().map(|torus| torus.radii()))?;
        let plan = Plan { torus, ..Plan::new("tracing the sections", stepping, keys.direction) };
        Ok(Self { starts: starts.into_iter().map(|[r, z]| [r, 0.0, z]).collect(), plan })
    }

    pub fn of_trace(keys: &Trace, tolerance: f64, file: &CaseFile) -> Result<Self, Diagnostic> {
        let stepping = stepping("trace", keys.method, keys.step, tolerance)?;
        let mut plan = Plan::new("tracing lines", stepping, keys.direction);
        plan.torus = torus("trace", keys.stop_outside.as_ref().map(|torus| torus.radii()))?;
        inapplicable(
            keys.steps.is_some() && keys.method != Method::Rk4,
            "trace.steps",
            "adaptive lines end at `limit`",
        )?;
        if keys.steps.is_none() && keys.limit.is_none() {
            let help = "add `limit`, or `steps` with `method = \"rk4\"`";
            return Err(Diagnostic::error("these lines would never end").at_key("trace", "").help(help));
        }
        if let Some(limit) = keys.limit {
            plan.length = check::positive("trace.limit", limit)?;
        }
        if let Some(steps) = keys.steps {
            check::count("trace.steps", steps, 1, MOST_STEPS)?;
            plan.steps = steps;
        }
        let step = keys.step.map_or(f64::INFINITY, |step| step.0);
        if keys.steps.is_none() {
            check::at_most("trace.limit", "steps in a line", plan.length / step, MOST_STEPS as f64)?;
        }
        let mut lines = Self { starts: starts("trace.starts", &keys.starts, file)?, plan };
        if let Some(spacing) = keys.path_spacing {
            let key = "trace.path_spacing";
            let spacing = check::positive(key, spacing)?;
            check::that(
                key,
                keys.step.is_none() || spacing >= step / 100.0,
                "a hundredth of `step` or more",
            )?;
            check::at_most(
                key,
                "points on the paths",
                lines.starts.len() as f64 * lines.longest() / spacing,
                MOST_KEPT,
            )?;
            lines.plan.recording = Recording::Every(spacing);
        }
        Ok(lines)
    }

    pub fn of_connection(keys: &Connection, tolerance: f64, file: &CaseFile) -> Result<Self, Diagnostic> {
        let length = check::positive("connection.limit", keys.limit)?;
        let plan = Plan::new("tracing to the wall", Stepping::Adaptive(tolerance), Direction::AlongB);
        Ok(Self { starts: starts("connection.starts", &keys.starts, file)?, plan: Plan { length, ..plan } })
    }
}

pub fn check_guesses(case: &Case) -> Result<(), Diagnostic> {
    if let Some(guess) = case.axis.as_ref().and_then(|axis| axis.guess) {
        check::r_and_z("axis.guess", guess)?;
    }
    case.islands.iter().enumerate().try_for_each(|(index, island)| {
        check::r_and_z(&format!("islands[{index}].guess"), island.guess)?;
        check::count(&format!("islands[{index}].periods"), island.periods, 1, 10_000)
    })
}

fn starts(key: &str, points: &Points, file: &CaseFile) -> Result<Vec<Point>, Diagnostic> {
    let starts = read_points(key, points, file)?;
    check::at_most(key, "lines", starts.len() as f64, MOST_LINES as f64).map(|()| starts)
}

fn stepping(
    table: &str,
    method: Method,
    step: Option<Length>,
    tolerance: f64,
) -> Result<Stepping, Diagnostic> {
    let key = format!("{table}.step");
    match (method, step) {
        (Method::Rk4, Some(step)) => check::positive(&key, step).map(Stepping::Fixed),
        (Method::Rk4, None) => Err(Diagnostic::error("RK4 needs the length of its step")
            .at(format!("{table}.method"), "")
            .help("add `step = \"1 mm\"`, say")),
        (Method::Adaptive, step) => {
            let cause = "adaptive steps follow `tolerance`; add `method = \"rk4\"` for fixed ones";
            inapplicable(step.is_some(), &key, cause).map(|()| Stepping::Adaptive(tolerance))
        }
    }
}

fn torus(table: &str, radii: Option<[f64; 2]>) -> Result<Option<[f64; 2]>, Diagnostic> {
    for (key, radius) in ["major_radius", "minor_radius"].into_iter().zip(radii.into_iter().flatten()) {
        check::positive(&format!("{table}.stop_outside.{key}"), Length(radius))?;
    }
    Ok(radii)
}
