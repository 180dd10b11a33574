//! All tests of the formats, in one program so that they link once.

mod coil_files;
mod input;
mod mesh;
mod traces;

use std::fmt::Debug;
use std::fs;
use std::path::Path;

#[global_allocator]
static ALLOCATOR: fieldsmith_fuzz::Metered = fieldsmith_fuzz::Metered;

/// Reads `contents` as a file. Any error must name that file.
fn read<T, E: ToString>(
    reader: impl Fn(&Path) -> Result<T, E>,
    contents: impl AsRef<[u8]>,
) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Prüfung à lire");
    fs::write(&path, contents).unwrap();
    let outcome = reader(&path).map_err(|error| error.to_string());
    assert!(outcome.as_ref().err().is_none_or(|error| error.contains("Prüfung à lire: ")));
    outcome
}

#[track_caller]
fn assert_refused<E: ToString>(outcome: Result<impl Debug, E>, expected: &str) {
    let error = outcome.expect_err(expected).to_string();
    assert!(error.contains(expected), "`{expected}` is not in: {error}");
}
