//! Runs cases from text, as the command would.

use std::fs::{self, File};
use std::path::PathBuf;

use fieldsmith_formats::{Element, write_npy};
use tempfile::TempDir;

use super::Run;
use crate::{CaseFile, Context, Destination, Error, Solver};

/// A temporary folder for the files of one solver's cases, and for their results. An *assignment* is a `KEY=VALUE`
/// of `--set`.
pub struct Folder {
    root: TempDir,
    solver: &'static dyn Solver,
    context: fn() -> Context<'static>,
}

impl Folder {
    /// `context` serves the methods that are given none.
    pub fn new(solver: &'static dyn Solver, context: fn() -> Context<'static>) -> Self {
        Self { root: tempfile::tempdir().unwrap(), solver, context }
    }

    /// Where a file of that name lies.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Adds a file.
    #[must_use]
    pub fn with_file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Adds an array.
    #[must_use]
    pub fn with_npy<T: Element>(self, name: &str, shape: &[usize], values: &[T]) -> Self {
        write_npy(File::create(self.path(name)).unwrap(), shape, values).unwrap();
        self
    }

    /// A case whose paths start here.
    #[track_caller]
    pub fn case(&self, text: &str, assignments: &[&str]) -> CaseFile {
        let case = CaseFile::from_text_with(text, self.path("case.toml"), assignments);
        case.unwrap_or_else(|error| panic!("{error}"))
    }

    /// Runs a case into a new folder. One that is refused must leave none.
    #[track_caller]
    pub fn try_run(&self, text: &str, assignments: &[&str], context: &Context) -> Result<Run, Error> {
        self.attempt(&self.case(text, assignments), context)
    }

    /// Runs a case that must complete.
    #[track_caller]
    pub fn run(&self, text: &str, assignments: &[&str]) -> Run {
        self.run_case(&self.case(text, assignments))
    }

    /// The same, for a case that has been read.
    #[track_caller]
    pub fn run_case(&self, case: &CaseFile) -> Run {
        self.attempt(case, &(self.context)()).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Runs the `case.toml` that a run wrote.
    #[track_caller]
    pub fn run_again(&self, run: &Run) -> Run {
        self.run_case(&CaseFile::load(&run.folder.join("case.toml")).unwrap())
    }

    /// What `check` prints.
    #[track_caller]
    pub fn check(&self, text: &str, assignments: &[&str]) -> String {
        let (case, to) = (self.case(text, assignments), Destination::Fresh(self.unused_path()));
        let outcome = crate::check(self.solver, &case, &(self.context)(), &to);
        let rows = outcome.unwrap_or_else(|error| panic!("{error}")).rows;
        rows.iter().map(|row| format!("{}: {}\n", row.label, row.value)).collect()
    }

    /// Asserts that a case is refused as bad input, in a message that holds some words.
    #[track_caller]
    pub fn assert_refused(&self, text: &str, assignments: &[&str], words: &str) {
        let error = self.try_run(text, assignments, &(self.context)()).expect_err(words);
        assert!(error.exit_code() == 2 && error.to_string().contains(words), "{assignments:?}: {error}");
    }

    #[track_caller]
    fn attempt(&self, case: &CaseFile, context: &Context) -> Result<Run, Error> {
        let path = self.unused_path();
        let outcome = crate::run(self.solver, case, context, &Destination::Fresh(path.clone()));
        let is_refused = outcome.as_ref().is_err_and(|error| error.exit_code() == 2);
        assert!(!(is_refused && path.exists()), "bad input has left a folder: {outcome:?}");
        outcome.map(|outcome| Run { folder: outcome.folder, summary: outcome.summary, rows: outcome.rows })
    }

    fn unused_path(&self) -> PathBuf {
        self.path(&format!("results-{}", fs::read_dir(&self.root).unwrap().count()))
    }
}
