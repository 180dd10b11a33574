//! Runs fieldsmith cases from Rust, as `fieldsmith run` does, without printing anything. [`kernel`] compiles functions of your own.
//!
//! ```no_run
//! let summary = fieldsmith::Run::new("weld.toml").set("signal.frequency", "5 MHz").device("cuda").execute()?;
//! println!("{} steps, in {}", summary.json()["results"]["steps"], summary.folder().display());
//! # Ok::<(), fieldsmith::Error>(())
//! ```

mod bench;
mod commands;
mod compute;
pub mod kernel;
mod launch;
mod signals;
mod solvers;
mod terminal;

use std::fmt;
use std::path::{Path, PathBuf};

use fieldsmith_device::{DeviceChoice, DeviceOptions};
use fieldsmith_study::{
    self as study, CaseFile, Context, Destination, Diagnostic, ErrorKind, Outcome, Silent,
};

// For the Python package.
#[doc(hidden)]
pub use crate::{commands::command_line, solvers::SOLVERS};

/// A case file, and how to run it.
#[derive(Clone, Debug)]
#[must_use = "nothing runs until `execute` is called"]
pub struct Run {
    case: PathBuf,
    assignments: Vec<String>,
    device: String,
    out: Option<PathBuf>,
    resumes: bool,
}

impl Run {
    /// A run of the case file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let device = DeviceChoice::Auto.to_string();
        Self { case: path.into(), assignments: Vec::new(), device, out: None, resumes: false }
    }

    /// Overrides a key of the case, as `--set KEY=VALUE` does.
    pub fn set(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.assignments.push(format!("{key}={value}"));
        self
    }

    /// Picks `auto`, which is the default, `cpu`, `cuda[:N]` or `opencl[:N]`.
    pub fn device(self, name: &str) -> Self {
        Self { device: name.to_owned(), ..self }
    }

    /// Names the result folder, which must be new or empty. Otherwise it is `results/<case>-001` and so on.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Goes on from the checkpoint of an earlier run, if there is one, as `--resume` does.
    pub fn resume(self) -> Self {
        Self { resumes: true, ..self }
    }

    /// Runs the case to its end. Warnings are in the summary.
    pub fn execute(&self) -> Result<Summary, Error> {
        self.outcome().map(Summary).map_err(Error)
    }

    fn outcome(&self) -> Result<Outcome, study::Error> {
        let case = CaseFile::load_with(&self.case, &self.assignments)?;
        let (solver, precision) = study::choose(&case, solvers::SOLVERS, None)?;
        let choice =
            self.device.parse::<DeviceChoice>().map_err(|cause| Diagnostic::error(cause.to_string()))?;
        let device = study::open_device(choice, &DeviceOptions::default(), solver, &case, precision)?;
        let destination =
            self.out.clone().map_or_else(|| Destination::for_name(case.name()), Destination::Fresh);
        let destination = if self.resumes { destination.resuming() } else { destination };
        study::run(solver, &case, &Context::new(&device, precision, &Silent), &destination)
    }
}

/// What a completed run found.
#[derive(Clone, Debug)]
pub struct Summary(Outcome);

impl Summary {
    /// The folder that holds the run's files.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// The contents of `summary.json`.
    pub fn json(&self) -> &serde_json::Value {
        &self.0.summary
    }
}

/// Why a case was refused or a run failed. It displays as the command prints it.
#[derive(Clone, Debug)]
pub struct Error(study::Error);

impl Error {
    /// Whether the input was at fault, rather than the computation, the device or the disk.
    pub fn is_bad_input(&self) -> bool {
        self.0.kind() == ErrorKind::Input
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
