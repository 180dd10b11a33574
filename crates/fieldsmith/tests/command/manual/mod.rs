//! README.md and docs/: their examples run, their links resolve, and the case reference is that of the schema.

mod cases;
mod commands;
mod examples;
mod links;
mod reference;
mod rust;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{OffsetIter, Options, Parser};

/// A path in the repository.
fn source(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The files with this extension in a folder of the repository and below it, relative to the repository.
fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(source(folder)).unwrap().map(|entry| folder.join(entry.unwrap().file_name()));
    let mut files: Vec<PathBuf> = paths
        .flat_map(|path| if source(&path).is_dir() { files_under(&path, extension) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    files.sort();
    files
}

struct Page {
    /// Relative to the repository.
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { text: fs::read_to_string(source(&path)).unwrap(), path }
    }

    fn all() -> Vec<Self> {
        files_under(Path::new("docs"), "md").into_iter().chain(["README.md".into()]).map(Self::read).collect()
    }

    fn events(&self) -> OffsetIter<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES).into_offset_iter()
    }

    /// The file and line of a byte.
    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.text[..offset].matches('\n').count() + 1)
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_ ".contains(*letter);
    heading.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

/// Fails with all the faults at once, so that one run shows everything to mend.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<String> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
