//! Reasons to doubt a run, before it and after it.

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::significant;

use super::case::Duration;
use super::history::History;
use super::problem::Problem;
use super::walls::ThermalWall;

/// Boundary layers are resolved while the Rayleigh number of one cell is below about 10.
const MOST_CELL_RAYLEIGH: f64 = 12.0;
/// A temperature that leaves its bounds by this share of their range has overshot.
const OVERSHOOT: f64 = 0.05;
/// Fluid that never reaches this share of the buoyant speed was at rest but for rounding.
const REST: f64 = 1e-5;
/// No layer convects below this Rayleigh number, which is that between two walls with given fluxes.
const LOWEST_ONSET: f64 = 12.0;

pub fn under_resolution(problem: &Problem) -> Option<Diagnostic> {
    let line = |wall: &ThermalWall| problem.laplacian.lines[wall.axis.index()];
    let wall = problem.walls.iter().max_by(|a, b| line(a).spacing().total_cmp(&line(b).spacing()))?;
    // Convection keeps a wall with a given flux far cooler than conduction would: Nu ≈ √(Ra / 40).
    let height = problem.laplacian.lines[Axis::Z.index()].length;
    let speed = match problem.is_bounded() {
        true => problem.scales.speed,
        false => problem.scales.speed.min((40.0 * problem.scales.speed / height).sqrt()),
    };
    let (cell_rayleigh, needed) = (speed * line(wall).spacing(), (speed * line(wall).length / 10.0).ceil());
    (cell_rayleigh > MOST_CELL_RAYLEIGH).then(|| {
        Diagnostic::warning(format!("the layers on the walls across {} are under-resolved", wall.axis))
            .at("grid.cells", format!("one cell has a Rayleigh number of {}", significant(cell_rayleigh, 3)))
            .note("above about 10, the Nusselt number is off by several per cent or more")
            .help(format!("use {needed} cells along {}", wall.axis))
    })
}

pub fn after_run(problem: &Problem, history: &History, is_steady: bool) -> impl Iterator<Item = Diagnostic> {
    let (Problem { case, scales, settings, .. }, latest) = (problem, history.latest);
    let unsettled = (case.duration == Duration::Steady && !is_steady).then(|| {
        Diagnostic::warning(format!("the flow is not steady by time {}", significant(latest.time, 6)))
            .note(format!(
                "the temperature still changes at a rate of {}",
                significant(latest.rate_of_change, 3)
            ))
            .help(
                "raise `max_duration`, or for a flow that never settles give a `duration` and `average_from`",
            )
    });
    let overshoot = (history.extreme - settings.noise) / scales.range - 0.5;
    let overshot = (problem.is_bounded() && overshoot > OVERSHOOT).then(|| {
        Diagnostic::warning(format!(
            "the temperature overshot its bounds by {:.0} % of their range",
            100.0 * overshoot
        ))
        .at("grid.cells", "a front was thinner than a cell")
        .help("use more cells, or set `limiter = true`")
    });
    let was_at_rest = settings.noise == 0.0 && history.fastest <= REST * scales.speed;
    let undisturbed = (is_steady && was_at_rest && scales.overturning > LOWEST_ONSET * scales.diffusion)
        .then(|| {
            Diagnostic::warning("the fluid stayed at rest, but nothing disturbed it")
                .help("set `noise = 0.01` to learn whether rest is stable")
        });
    [unsettled, overshot, undisturbed].into_iter().flatten()
}
