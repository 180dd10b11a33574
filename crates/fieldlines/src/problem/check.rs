//! Refusals that many keys share.

use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::Length;

use crate::space::{Point, Ring};

/// In metres and amperes. Beyond these, the powers in a field sum leave the range of f32.
pub const FARTHEST: f64 = 1e8;
pub const STRONGEST: f64 = 1e12;
const SHORTEST: f64 = 1e-12;

pub fn that(key: &str, holds: bool, wanted: &str) -> Result<(), Diagnostic> {
    let refuse = || {
        Diagnostic::error(format!("`{key}` has an unsuitable value")).at(key, format!("it must be {wanted}"))
    };
    holds.then_some(()).ok_or_else(refuse)
}

pub fn count(key: &str, value: usize, least: usize, most: usize) -> Result<(), Diagnostic> {
    that(key, (least..=most).contains(&value), &format!("from {least} to {most}"))
}

pub fn positive(key: &str, Length(value): Length) -> Result<f64, Diagnostic> {
    let wanted = format!("positive: from {SHORTEST:e} m to {FARTHEST:e} m");
    that(key, (SHORTEST..=FARTHEST).contains(&value), &wanted).map(|()| value)
}

pub fn within_reach(key: &str, points: &[Point]) -> Result<(), Diagnostic> {
    let is_near = points.as_flattened().iter().all(|part| part.abs() <= FARTHEST);
    that(key, is_near, &format!("finite, and within {FARTHEST:e} m of the origin"))
}

/// A point of the half-plane φ = 0.
pub fn r_and_z(key: &str, [Length(r), Length(z)]: [Length; 2]) -> Result<[f64; 2], Diagnostic> {
    within_reach(key, &[[r, 0.0, z]])?;
    that(key, r > 0.0, "[r, z] with a positive r").map(|()| [r, z])
}

/// The keys `r` and `z` of a table.
pub fn ring(table: &str, r: [Length; 2], z: [Length; 2]) -> Result<Ring, Diagnostic> {
    let [r, z] = [r, z].map(|range| range.map(|end| end.0));
    let rises = |[low, high]: [f64; 2]| high - low >= SHORTEST && low >= -FARTHEST && high <= FARTHEST;
    that(&format!("{table}.r"), rises(r) && r[0] >= 0.0, "two rising lengths, from 0 or more")?;
    that(&format!("{table}.z"), rises(z), "two rising lengths")?;
    Ok(Ring { r, z })
}

/// Refuses work whose results would not fit in memory.
pub fn at_most(key: &str, what: &str, amount: f64, most: f64) -> Result<(), Diagnostic> {
    let refuse = || {
        Diagnostic::error(format!("there would be too many {what}"))
            .at(key, format!("{amount:.2e}, where the limit is {most:e}"))
    };
    (amount <= most).then_some(()).ok_or_else(refuse)
}
