//! Traces and captures: their filters, and the files that hold them.

pub mod captures;
mod python;
mod samples;
pub mod segy;
mod signal;

use std::path::Path;

use fieldsmith_formats::ReadError;
use fieldsmith_formats::capture::{self, Capture, Selection};

use crate::{assert_refused, read};

pub fn read_capture(path: &Path) -> Result<Capture, ReadError> {
    Ok(capture::read(path, Selection::default())?.capture)
}

/// To rounding, for numbers of the size of `scale`.
#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], scale: f64) {
    let is_near =
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12 * scale);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
