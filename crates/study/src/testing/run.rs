//! Reads what a run left in its folder.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::number;
use crate::output::SUMMARY;
use crate::{Error, Row};

/// A run that has ended.
#[derive(Debug)]
pub struct Run {
    /// Where its files are.
    pub folder: PathBuf,
    /// The contents of `summary.json`.
    pub summary: Value,
    /// Its table for people, if it completed.
    pub rows: Vec<Row>,
}

impl Run {
    /// One that failed or was interrupted.
    #[track_caller]
    pub fn stopped_by(error: &Error) -> Self {
        let folder = error.folder().unwrap_or_else(|| panic!("no folder is left: {error}")).to_owned();
        let summary = serde_json::from_slice(&fs::read(folder.join(SUMMARY)).unwrap()).unwrap();
        Self { folder, summary, rows: Vec::new() }
    }

    /// The summary's `results`.
    pub fn results(&self) -> &Value {
        &self.summary["results"]
    }

    /// A number among them, such as `x.conductivity`.
    #[track_caller]
    pub fn number(&self, key: &str) -> f64 {
        number(key.split('.').fold(self.results(), |parent, key| &parent[key]))
    }

    /// Its warnings, a line for each.
    pub fn warnings(&self) -> String {
        let warnings = self.summary["warnings"].as_array().unwrap().iter();
        warnings.map(|warning| warning.as_str().unwrap()).collect::<Vec<_>>().join("\n")
    }

    /// Asserts that it wrote some files.
    #[track_caller]
    pub fn assert_wrote(&self, files: &[&str]) {
        for file in files {
            assert!(self.folder.join(file).is_file(), "there is no {file}");
        }
    }

    /// The contents of a file.
    #[track_caller]
    pub fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.folder.join(file)).unwrap()
    }

    /// Those of a file of text.
    #[track_caller]
    pub fn text(&self, file: &str) -> String {
        String::from_utf8(self.bytes(file)).unwrap()
    }

    /// Some columns of each row of a CSV file, named as in `x,y,z`. All must be finite.
    #[track_caller]
    pub fn table(&self, file: &str, columns: &str) -> Vec<Vec<f64>> {
        let text = self.text(file);
        let mut lines = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let header = lines.next().unwrap();
        let places: Vec<_> =
            columns.split(',').map(|name| header.iter().position(|&own| own == name).expect(name)).collect();
        let rows: Vec<Vec<f64>> =
            lines.map(|cells| places.iter().map(|&at| cells[at].parse().unwrap()).collect()).collect();
        assert!(rows.iter().flatten().all(|value| value.is_finite()));
        rows
    }

    /// One such column.
    #[track_caller]
    pub fn column(&self, file: &str, name: &str) -> Vec<f64> {
        self.table(file, name).concat()
    }
}
