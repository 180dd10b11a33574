//! The `fieldlines` solver from outside: against exact answers and real machines, in its results, and with bad input.
//!
//! Compiling kernels is most of the cost, so the routine tests keep to few kinds of field.

mod bad_input;
mod exact;
mod lines;
mod machines;
mod results;
mod samples;

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_fieldlines::FieldLines;
use fieldsmith_fieldlines::verify::{WIRE, torsatron_coils as torsatron};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Destination, Error, Silent};
use serde_json::Value;
use tempfile::TempDir;

/// The conformance suite holds every other device to the CPU's answers.
fn context(precision: Precision) -> Context<'static> {
    static CPU: OnceLock<Device> = OnceLock::new();
    let open = || Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap();
    let mut context = Context::new(CPU.get_or_init(open), precision, &Silent);
    // One schedule, so that each kernel is compiled once.
    context.engine.schedule = Some("map,team=4".parse().unwrap());
    context
}

fn double() -> Context<'static> {
    context(Precision::F64)
}

/// Asserts that an error is within its limit. `--nocapture` shows the figure.
#[track_caller]
fn assert_within(what: &str, error: f64, limit: f64) {
    println!("{what}: {error:.2e} (limit {limit:.1e})");
    assert!(error.abs() <= limit, "{what}: {error:e} exceeds {limit:e}");
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// NaN is the worst of all, and there must be some.
fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// All the numbers in a value, in order.
#[track_caller]
fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(entries) => entries.iter().flat_map(numbers).collect(),
        _ => vec![number(value)],
    }
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// A folder for the files of cases, and for their results.
struct Folder(TempDir);

/// The folder of a run, and its summary.
struct Run {
    folder: PathBuf,
    summary: Value,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.0.path().join(name), text).unwrap();
        self
    }

    fn try_run(&self, text: &str, assignments: &[&str], context: &Context) -> Result<Run, Error> {
        let mut case = CaseFile::from_text(text, self.0.path().join("case.toml")).unwrap();
        assignments.iter().for_each(|assignment| case.set(assignment).unwrap());
        let folder = self.0.path().join(format!("results-{}", fs::read_dir(&self.0).unwrap().count()));
        fieldsmith_study::run(&FieldLines, &case, context, &Destination::Fresh(folder.clone()))?;
        Ok(Run::read(folder))
    }

    #[track_caller]
    fn run(&self, text: &str, assignments: &[&str]) -> Run {
        self.try_run(text, assignments, &double()).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Run {
    fn read(folder: PathBuf) -> Self {
        let summary = serde_json::from_slice(&fs::read(folder.join("summary.json")).unwrap()).unwrap();
        Self { folder, summary }
    }

    fn results(&self) -> &Value {
        &self.summary["results"]
    }

    fn warnings(&self) -> String {
        self.summary["warnings"].to_string()
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    /// Some columns of each row of a CSV file, all of which must be finite.
    fn rows(&self, file: &str, columns: &str) -> Vec<Vec<f64>> {
        let text = self.text(file);
        let mut lines = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let header = lines.next().unwrap();
        let places: Vec<_> =
            columns.split(',').map(|name| header.iter().position(|&own| own == name).unwrap()).collect();
        let rows: Vec<Vec<f64>> =
            lines.map(|cells| places.iter().map(|&at| cells[at].parse().unwrap()).collect()).collect();
        assert!(rows.iter().flatten().all(|value| value.is_finite()));
        rows
    }

    fn ends(&self) -> Vec<&str> {
        self.results()["lines"].as_array().unwrap().iter().map(|line| line["end"].as_str().unwrap()).collect()
    }
}
