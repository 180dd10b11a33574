//! The resolution and duration that a case needs.

use super::Excitation;
use crate::case::Case;
use crate::hole::BlackHole;
use crate::particle::{KERNEL_NODES, SWITCH_ON};
use crate::worldline::{Extent, Worldline};

/// Nodes between the particle and null infinity: the fewest that give sound results, and the default.
pub const FEWEST_OUTER_NODES: f64 = 50.0;
const OUTER_NODES: f64 = 64.0;

/// The phase of the slowest beat that a mean should span: the least that gives sound results, and the default.
pub const LEAST_BEAT_PHASE: f64 = 80.0;
const BEAT_PHASE: f64 = 130.0;

/// The share of the flux that the default modes may leave out, and the most that they go up to.
const TRUNCATION: f64 = 1e-3;
const MOST_MULTIPOLES: f64 = 12.0;

/// Each further l carries about 1.8 v² of the flux of the one before, where v is the speed at periapsis; less on
/// an eccentric orbit.
pub fn multipoles(extent: Extent) -> i32 {
    let roundness = 0.5 * (1.0 + extent.least_radius / extent.greatest_radius);
    let ratio = (1.8 * roundness * (extent.angular_speed * extent.least_radius).powi(2)).clamp(0.01, 0.9);
    (2.0 + (TRUNCATION.ln() / ratio.ln()).ceil()).min(MOST_MULTIPOLES) as i32
}

/// `highest_m` is none where the modes are the default ones, of which the last are weak.
pub fn l_max(hole: BlackHole, excitation: &Excitation, highest_m: Option<i32>) -> i32 {
    // Spin couples each l to its neighbours.
    let is_coupled = i32::from(hole.spin > 0.0);
    match excitation {
        Excitation::Pulse(pulse) => pulse.l + 6 * is_coupled,
        Excitation::Particle(worldline) => {
            let multipoles = multipoles(worldline.extent());
            highest_m.map_or(multipoles + 1, |m| multipoles.max(m.max(2) + 4)) + 4 * is_coupled
        }
    }
}

/// Waves crowd together at the horizon of a fast hole, the more so the larger m.
pub fn horizon_intervals(hole: BlackHole, highest_m: i32) -> f64 {
    f64::from(highest_m) * (hole.spin / hole.half_gap).to_f64()
}

pub fn intervals(
    case: &Case,
    hole: BlackHole,
    excitation: &Excitation,
    highest_m: i32,
    duration: f64,
) -> f64 {
    let horizon = hole.horizon().to_f64();
    let needed = match excitation {
        Excitation::Pulse(pulse) => {
            // The field steepens at null infinity as it decays.
            let late = duration / if case.tail.is_some() { 0.375 } else { 1.0 };
            late.max(10.0 / pulse.width.to_f64()).max(12.0 * f64::from(pulse.l)) / horizon
        }
        Excitation::Particle(worldline) => {
            let Extent { least_radius, greatest_radius, .. } = worldline.extent();
            // Higher multipoles fall off more steeply from the particle.
            let outer = OUTER_NODES.max(44.0 + 6.0 * f64::from(highest_m)) * greatest_radius / horizon;
            outer.max(2.0 * KERNEL_NODES / (1.0 - horizon / least_radius)).max(200.0)
        }
    };
    let nodes = needed.max((4.0 * horizon_intervals(hole, highest_m)).min(2000.0)).max(100.0) + 1.0;
    // The nodes fill whole vectors and warps.
    32.0 * (nodes / 32.0).ceil() - 1.0
}

/// When the waves of switching the particle on have died away.
pub fn settling_time(hole: BlackHole, worldline: &Worldline) -> f64 {
    let ringing = 20.0 / hole.half_gap.to_f64().max(0.02);
    let quiet = SWITCH_ON.max(ringing).max(10.0 * worldline.extent().greatest_radius);
    in_hundreds(SWITCH_ON + quiet)
}

pub fn duration(case: &Case, excitation: &Excitation, average_from: f64) -> f64 {
    match excitation {
        Excitation::Pulse(_) => {
            let ringdown =
                case.ringdown.as_ref().map(|span| span.to.unwrap_or(span.from.unwrap_or(50.0) + 120.0));
            let tail = case.tail.as_ref().map(|span| span.from.map_or(600.0, |from| from / 0.9));
            [ringdown, tail].into_iter().flatten().reduce(f64::max).unwrap_or(200.0).ceil()
        }
        Excitation::Particle(Worldline::Table(table)) => {
            (table.span() + 1e-6).floor().max(table.span().min(1.0))
        }
        Excitation::Particle(worldline) => {
            let steady = 12.0 / worldline.extent().angular_speed;
            let span = worldline.beat_frequency().map_or(steady, |frequency| BEAT_PHASE / frequency);
            in_hundreds(average_from + span.max(800.0))
        }
    }
}

/// About the highest frequency that matters.
pub fn highest_frequency(hole: BlackHole, excitation: &Excitation, highest_m: i32) -> f64 {
    match excitation {
        Excitation::Pulse(pulse) => (0.2 + 0.25 * hole.spin.to_f64()) * f64::from(pulse.l),
        Excitation::Particle(worldline) => f64::from(highest_m.max(3) + 1) * worldline.extent().angular_speed,
    }
}

/// A power of two. Integrals over the samples then lose about a millionth at the highest frequency, and a fit needs less.
pub fn sampling_interval(excitation: &Excitation, highest_frequency: f64) -> f64 {
    let phase = if matches!(excitation, Excitation::Pulse(_)) { 1.8 } else { 0.6 };
    (phase / highest_frequency).log2().floor().exp2().min(1.0)
}

/// The longest step at which the Runge-Kutta method is stable, with a margin. The operator's eigenvalues reach
/// 0.25 / spacing from the radial derivatives, and up to 0.65 l from the angular ones.
pub fn stable_step(hole: BlackHole, spacing: f64, l_max: i32) -> f64 {
    2.6 / (0.25 / spacing).hypot((0.25 + 0.4 * hole.spin.to_f64()) * f64::from(l_max + 1))
}

/// About 8 spacings, and half that for frequencies, which are fitted to more digits than anything else. A phase of
/// 0.03 a step costs a flux about 1e-7.
pub fn step(case: &Case, stable_step: f64, highest_frequency: f64) -> f64 {
    (stable_step * if case.ringdown.is_some() { 0.385 } else { 0.77 }).min(0.03 / highest_frequency)
}

fn in_hundreds(time: f64) -> f64 {
    100.0 * (time / 100.0).ceil()
}
