//! Traces and captures: their filters, and the files that hold them.

mod captures;
mod damage;
mod python;
mod samples;
mod segy;
mod signal;

use std::fmt::Debug;
use std::fs;
use std::path::Path;

use fieldsmith_formats::ReadError;
use fieldsmith_formats::capture::{self, Capture, Selection};

/// Reads `contents` as a file. Any error must name that file.
fn read<T>(reader: impl Fn(&Path) -> Result<T, ReadError>, contents: &[u8]) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Prüfung 7");
    fs::write(&path, contents).unwrap();
    let outcome = reader(&path).map_err(|error| error.to_string());
    assert!(outcome.as_ref().err().is_none_or(|error| error.contains("Prüfung 7: ")));
    outcome
}

fn read_capture(path: &Path) -> Result<Capture, ReadError> {
    Ok(capture::read(path, Selection::default())?.capture)
}

#[track_caller]
fn assert_refused<E: ToString>(outcome: Result<impl Debug, E>, expected: &str) {
    let error = outcome.expect_err(expected).to_string();
    assert!(error.contains(expected), "`{expected}` is not in: {error}");
}

/// To rounding, for numbers of the size of `scale`.
#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], scale: f64) {
    let is_near =
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12 * scale);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
