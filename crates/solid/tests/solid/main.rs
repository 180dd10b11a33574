//! The `solid` solver from outside: its element routines, reference answers, hard cases, results and bad input.

mod bad_input;
mod elements;
mod hard_cases;
mod references;
mod results;

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use fieldsmith_device::Device;
use fieldsmith_kernel::Precision;
use fieldsmith_solid::Solid;
use fieldsmith_study::testing::{self, Folder, assert_has, cpu, double, numbers};
use fieldsmith_study::{Context, Error, Silent, worst};
use serde_json::Value;

/// A small beam of hex8, clamped at x = 0, with nothing on it.
const BEAM: &str = "solver = 'solid'
mesh = { x = [0, 4], y = [0, 1], z = [0, 1], cells = [8, 2, 2] }
materials.body = { model = 'stvk', E = 1000, nu = 0.3 }
points.tip = [4, 1, 1]
constraints = [{ group = 'x_min', displacement = { x = 0, y = 0, z = 0 } }]";

/// Constraints that leave a box free to stretch, for a list that goes on.
const ROLLERS: &str = "constraints=[{ group = 'x_min', displacement.x = 0 }, \
    { group = 'y_min', displacement.y = 0 }, { group = 'z_min', displacement.z = 0 }";

/// The reference answers and meshes, which are kept beside the repository.
fn references() -> Option<PathBuf> {
    fieldsmith_device::testing::shared("reference/solid")
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn largest(values: &[f64]) -> f64 {
    worst(values.iter().copied())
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

fn new_folder() -> Folder {
    Folder::new(&Solid, double)
}

#[track_caller]
fn assert_refused(text: &str, assignments: &[&str], phrases: &[&str]) {
    phrases.iter().for_each(|phrase| new_folder().assert_refused(text, assignments, phrase));
}

/// A case that has been run to its end or to a failure, in a folder of its own.
struct Run {
    ended: testing::Run,
    error: Option<Error>,
    _folder: Folder,
}

impl Deref for Run {
    type Target = testing::Run;

    fn deref(&self) -> &testing::Run {
        &self.ended
    }
}

impl Run {
    #[track_caller]
    fn attempt(text: &str, assignments: &[&str]) -> Self {
        Self::on(cpu(), text, assignments)
    }

    #[track_caller]
    fn on(device: &Device, text: &str, assignments: &[&str]) -> Self {
        let folder = new_folder();
        let (ended, error) =
            match folder.try_run(text, assignments, &Context::new(device, Precision::F64, &Silent)) {
                Ok(run) => (run, None),
                Err(error) => (testing::Run::stopped_by(&error), Some(error)),
            };
        Self { ended, error, _folder: folder }
    }

    #[track_caller]
    fn new(text: &str, assignments: &[&str]) -> Self {
        let run = Self::attempt(text, assignments);
        assert!(run.error.is_none(), "{}", run.error.unwrap());
        let results = run.results();
        println!("{} steps, {} Newton iterations", results["steps"], results["newton_iterations"]);
        run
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
        let bytes = self.bytes(&format!("steps/{:04}.vtu", self.number("steps")));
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
    fn assert_fails(&self, phrases: &[&str]) {
        let error = self.error.as_ref().unwrap_or_else(|| panic!("the run completed, without {phrases:?}"));
        assert_eq!(error.exit_code(), 1, "{error}");
        phrases.iter().for_each(|phrase| assert_has(&error.to_string(), phrase));
    }
}
