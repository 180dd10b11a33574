//! The `solid` solver from outside: its element routines, reference answers, hard cases, results and bad input.

mod bad_input;
mod elements;
mod hard_cases;
mod references;
mod results;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_solid::Solid;
use fieldsmith_study::{CaseFile, Context, Destination, Error, Silent};
use serde_json::Value;
use tempfile::TempDir;

/// A small beam of hex8, clamped at x = 0, with nothing on it.
const BEAM: &str = "solver = 'solid'
mesh = { x = [0, 4], y = [0, 1], z = [0, 1], cells = [8, 2, 2] }
materials.body = { model = 'stvk', E = 1000, nu = 0.3 }
points.tip = [4, 1, 1]
constraints = [{ group = 'x_min', displacement = { x = 0, y = 0, z = 0 } }]";

/// Constraints that leave a box free to stretch, for a list that goes on.
const ROLLERS: &str = "constraints=[{ group = 'x_min', displacement.x = 0 }, \
    { group = 'y_min', displacement.y = 0 }, { group = 'z_min', displacement.z = 0 }";

/// The conformance suite holds every other device to the CPU's answers.
fn cpu() -> &'static Device {
    static CPU: OnceLock<Device> = OnceLock::new();
    CPU.get_or_init(|| Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap())
}

/// The reference answers and meshes, which are kept beside the repository.
fn references() -> Option<PathBuf> {
    fieldsmith_device::testing::shared("reference/solid")
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The numbers of a value, however deeply its lists nest.
#[track_caller]
fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(entries) => entries.iter().flat_map(numbers).collect(),
        _ => vec![value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))],
    }
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| largest.max(value.abs()))
}

/// Asserts that no entry is further off than `limit` times `scale`. `--nocapture` shows the figure.
#[track_caller]
fn assert_scaled(what: &str, found: &[f64], expected: &[f64], scale: f64, limit: f64) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let errors: Vec<f64> =
        found.iter().zip(expected).map(|(found, expected)| (found - expected) / scale).collect();
    println!("{what}: {:.1e} (limit {limit:.0e})", largest(&errors));
    assert!(errors.iter().all(|error| error.abs() <= limit), "{what}: {found:?} is not {expected:?}");
}

/// The same, relative to the largest entry that is expected.
#[track_caller]
fn assert_close(what: &str, found: &[f64], expected: &[f64], limit: f64) {
    assert_scaled(what, found, expected, largest(expected), limit);
}

/// A case that has been run, in a folder of its own.
struct Run {
    folder: TempDir,
    error: Option<Error>,
}

impl Run {
    fn attempt(text: &str, assignments: &[&str]) -> Self {
        Self::on(cpu(), text, assignments)
    }

    fn on(device: &Device, text: &str, assignments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut case = CaseFile::from_text(text, folder.path().join("case.toml")).unwrap();
        assignments.iter().for_each(|assignment| case.set(assignment).unwrap());
        let (context, to) = (Context::new(device, Precision::F64, &Silent), folder.path().join("results"));
        Self { error: fieldsmith_study::run(&Solid, &case, &context, &Destination::Fresh(to)).err(), folder }
    }

    #[track_caller]
    fn new(text: &str, assignments: &[&str]) -> Self {
        let run = Self::attempt(text, assignments);
        assert!(run.error.is_none(), "{}", run.error.unwrap());
        let results = run.results();
        println!("{} steps, {} Newton iterations", results["steps"], results["newton_iterations"]);
        run
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join("results").join(file)
    }

    fn summary(&self) -> Value {
        read_json(self.path("summary.json"))
    }

    fn results(&self) -> Value {
        self.summary()["results"].take()
    }

    fn warnings(&self) -> String {
        self.summary()["warnings"].to_string()
    }

    fn number(&self, key: &str) -> f64 {
        numbers(&self.results()[key])[0]
    }

    fn motion(&self, point: &str) -> Vec<f64> {
        numbers(&self.results()["points"][point]["displacement"])
    }

    fn force(&self, group: &str) -> Vec<f64> {
        numbers(&self.results()["reactions"][group]["force"])
    }

    fn moment(&self, group: &str) -> Vec<f64> {
        numbers(&self.results()["reactions"][group]["moment"])
    }

    /// An array of doubles in the last VTU file.
    fn field(&self, name: &str) -> Vec<f64> {
        let bytes = fs::read(self.path(&format!("steps/{:04}.vtu", self.number("steps")))).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let entry = text.split_once(&format!("Name=\"{name}\"")).unwrap().1;
        let offset: usize =
            entry.split_once("offset=\"").unwrap().1.split_once('"').unwrap().0.parse().unwrap();
        let (words, _) = bytes[text.find("\n_").unwrap() + 2 + offset..].as_chunks();
        words[1..][..u64::from_le_bytes(words[0]) as usize / 8]
            .iter()
            .copied()
            .map(f64::from_le_bytes)
            .collect()
    }

    #[track_caller]
    fn assert_exits(&self, code: u8, phrases: &[&str]) {
        let error = self.error.as_ref().unwrap_or_else(|| panic!("the run completed, without {phrases:?}"));
        assert_eq!(error.exit_code(), code, "{error}");
        phrases
            .iter()
            .for_each(|phrase| assert!(error.to_string().contains(phrase), "no `{phrase}` in {error}"));
        assert_eq!(self.path("").exists(), code != 2, "bad input leaves no folder, and a failure does");
    }
}
