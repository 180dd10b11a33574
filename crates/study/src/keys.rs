//! Rules that the keys of all solvers share, so that one mistake has one message. Each takes the key's whole path.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::Diagnostic;
use crate::units::significant;

/// Why a key about y is refused in 2-D.
pub const NO_Y_AXIS: &str = "the case is 2-D, with axes x and z; `grid.y` would make it 3-D";

/// The value, if it is finite and greater than zero.
pub fn positive(value: f64, path: &str) -> Result<f64, Diagnostic> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    let found = match value {
        0.0 => "this is zero",
        ..0.0 => "this is negative",
        _ => "this is infinite",
    };
    Err(Diagnostic::error(format!("`{}` must be positive", last_key(path))).at(path, found))
}

/// The count, unless it is zero.
pub fn at_least_one(count: usize, path: &str) -> Result<usize, Diagnostic> {
    if count > 0 {
        return Ok(count);
    }
    Err(Diagnostic::error(format!("`{}` must be at least 1", last_key(path))).at(path, "this is zero"))
}

/// The value, if it lies in a range.
pub fn within<T: PartialOrd + Display>(
    value: T,
    path: &str,
    range: RangeInclusive<T>,
) -> Result<T, Diagnostic> {
    if range.contains(&value) {
        return Ok(value);
    }
    // `Display` would write out every zero of 1e-20.
    let [least, most] = [range.start(), range.end()]
        .map(T::to_string)
        .map(|limit| limit.parse().map_or(limit, |number| significant(number, 9)));
    Err(Diagnostic::error(format!("`{path}` must lie between {least} and {most}")).at(path, ""))
}

/// Refuses a key that was given but would have no effect.
pub fn inapplicable(is_given: bool, path: &str, reason: &str) -> Result<(), Diagnostic> {
    if !is_given {
        return Ok(());
    }
    let error = Diagnostic::error(format!("`{}` does not apply here", last_key(path)));
    Err(error.at_key(path, reason).help("remove it"))
}

/// Reads an optional `file` inside a [`FileRef`](crate::FileRef), which hands over a bare name as text that no
/// `Option` accepts. Name it in `deserialize_with`.
pub fn optional_file<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    PathBuf::deserialize(deserializer).map(Some)
}

fn last_key(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
