//! The time step.
//!
//! Leapfrog makes waves fast by (omega dt)² / 24. At second order that offsets the lag of the grid, so the longest
//! step is also the best. At fourth order there is no such lag. Half the stable limit then keeps every wave, in
//! every direction, at least as accurate as second order makes it.

use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Speed, Time};

use super::only_vacuum;
use crate::case::Case;
use crate::domain::Domain;
use crate::material::Material;
use crate::stencil::Order;

/// The default time step, as a fraction of the longest stable one.
const STEP_FRACTION: f64 = 0.9;
/// At fourth order it is also at most this fraction of the longest that would be stable without loss.
const ACCURATE_FRACTION: f64 = 0.5;
/// Differences of fourth order are up to 9/8 + 1/24 times as large as plain ones.
const FOURTH_ORDER_LIMIT: f64 = 6.0 / 7.0;
/// Where they span two materials, a heavy cell can also pull on a light face beyond its own.
const MIXTURE_MARGIN: f64 = 0.97;

/// The default time step over the spacing, without loss, given the speed of the fastest wave.
pub fn step_per_spacing(domain: &Domain, fastest: f64) -> f64 {
    let fraction = match domain.order {
        Order::Second => STEP_FRACTION,
        Order::Fourth => ACCURATE_FRACTION * FOURTH_ORDER_LIMIT,
    };
    fraction / (fastest * (domain.dimensions() as f64).sqrt())
}

/// The time step, which it fills in; the default one; and the longest stable one.
pub fn choose_time_step<'a>(
    case: &mut Case,
    domain: &Domain,
    spacing: f64,
    materials: impl Iterator<Item = &'a Material> + Clone,
) -> Result<[f64; 3], Diagnostic> {
    let (shrink, accurate) = match domain.order {
        Order::Second => (1.0, f64::INFINITY),
        Order::Fourth => {
            let fastest = materials.clone().map(|material| material.vp).fold(0.0, f64::max);
            let margin = if materials.clone().count() > 1 { MIXTURE_MARGIN } else { 1.0 };
            (FOURTH_ORDER_LIMIT * margin, spacing * step_per_spacing(domain, fastest))
        }
    };
    let limits = materials.map(|material| (material.stable_step(shrink * spacing, domain.axes), material));
    let (limit, material) = limits.min_by(|a, b| a.0.total_cmp(&b.0)).ok_or_else(only_vacuum)?;
    let default = accurate.min(STEP_FRACTION * limit);
    let Some(Time(step)) = case.time_step else {
        inapplicable(case.check_stability.is_some(), "check_stability", "the case gives no `time_step`")?;
        return Ok([case.time_step.insert(Time(default)).0, default, limit]);
    };
    if positive(step, "time_step")? > limit && *case.check_stability.get_or_insert(true) {
        let viscosity = if material.is_lossy() { ", and by its viscosity" } else { "" };
        return Err(Diagnostic::error("the time step is too long to be stable")
            .at("time_step", format!("the limit on this grid is {}", Time(limit)))
            .note(format!(
                "set by {}, where P waves travel at {}{viscosity}",
                material.name,
                Speed(material.vp)
            ))
            .help("remove `time_step` to have a stable one chosen"));
    }
    Ok([step, default, limit])
}
