//! The Teukolsky solver from outside. `--nocapture` shows each error beside its tolerance, and `--ignored` runs the
//! long reference cases on the first of `FIELDSMITH_TEST_DEVICES`.

mod bad_input;
mod batches;
mod orbits;
mod results;
mod vacuum;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use fieldsmith_device::{Device, testing};
use fieldsmith_kernel::{Complex, Precision};
use fieldsmith_study::{CaseFile, Context, Destination, Error, Outcome, Silent};
use fieldsmith_teukolsky::Teukolsky;
use tempfile::TempDir;

fn device() -> Device {
    testing::devices().remove(0)
}

/// A folder for the files of cases, and for their results.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn case(&self, text: &str, assignments: &[&str]) -> Result<(CaseFile, Destination), Error> {
        let mut case = CaseFile::from_text(text, self.path("case.toml"))?;
        assignments.iter().try_for_each(|assignment| case.set(assignment))?;
        let folder = self.path(&format!("results-{}", fs::read_dir(self.0.path()).unwrap().count()));
        Ok((case, Destination::Fresh(folder)))
    }

    /// Runs a case with some assignments, as the command would.
    fn run_in(&self, precision: Precision, text: &str, assignments: &[&str]) -> Result<Outcome, Error> {
        let (case, destination) = self.case(text, assignments)?;
        fieldsmith_study::run(&Teukolsky, &case, &Context::new(&device(), precision, &Silent), &destination)
    }

    #[track_caller]
    fn run(&self, text: &str, assignments: &[&str]) -> Outcome {
        self.run_in(Precision::F64, text, assignments).unwrap_or_else(|error| panic!("{error}"))
    }
}

struct Row(HashMap<String, String>);

impl Row {
    fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap()
    }

    fn complex(&self, re: &str, im: &str) -> Complex<f64> {
        Complex::new(self.number(re), self.number(im))
    }

    fn agrees(&self, other: &Self, columns: &[&str]) -> bool {
        columns.iter().all(|column| self.number(column) == other.number(column))
    }
}

fn table(text: &str) -> Vec<Row> {
    let mut lines = text.lines().map(|line| line.split(',').map(String::from));
    let header = lines.next().unwrap();
    lines.map(|cells| Row(header.clone().zip(cells).collect())).collect()
}

fn written(outcome: &Outcome, file: &str) -> Vec<Row> {
    table(&fs::read_to_string(outcome.folder.join(file)).unwrap())
}

/// Shows every comparison, and fails at the end if any did.
#[derive(Default)]
struct Score {
    failures: Vec<String>,
    count: usize,
}

impl Score {
    fn add(&mut self, what: impl std::fmt::Display, error: f64, tolerance: f64) {
        let line = format!("{what}: {error:.1e} (tolerance {tolerance:e})");
        let has_passed = error.abs() <= tolerance;
        println!("{line}{}", if has_passed { "" } else { " FAILED" });
        self.failures.extend((!has_passed).then_some(line));
        self.count += 1;
    }

    #[track_caller]
    fn finish(self) {
        assert!(self.count > 0 && self.failures.is_empty(), "{:#?}", self.failures);
    }
}
