//! What a solver provides.

use fieldsmith_kernel::Precision;
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;

use crate::{CaseFile, Context, Diagnostic, Error, Results};

/// One kind of physics: a case schema, its examples, and the checks that show it to be right.
pub trait Solver: Sync {
    /// The value of `solver` that picks it.
    fn name(&self) -> &'static str;

    /// The schema of its cases, without `solver`, `title` and `precision`: usually `Case::json_schema(generator)`.
    fn schema(&self, generator: &mut SchemaGenerator) -> Schema;

    /// The cases that `fieldsmith new` offers.
    fn examples(&self) -> &'static [Example];

    /// The names and contents of the files that an example reads.
    fn example_files(&self, _example: &str) -> &'static [(&'static str, &'static [u8])] {
        &[]
    }

    /// The precision when neither the command line nor the case names one.
    fn default_precision(&self) -> Precision {
        Precision::F64
    }

    /// The precisions in which it computes. Others are refused by name.
    fn precisions(&self) -> &'static [Precision] {
        &[Precision::F32, Precision::F64]
    }

    /// Whether a CPU with so many threads finishes a case sooner than a GPU would. `--device auto` then takes it.
    fn is_faster_on_cpu(&self, _case: &CaseFile, _precision: Precision, _threads: usize) -> bool {
        false
    }

    /// Whether its jobs share their work among [`Context::ranks`]. Every rank then prepares and runs the job, but only
    /// rank 0 describes it, and only there do [`Results`] keep anything. Other solvers are refused on several ranks.
    fn uses_ranks(&self) -> bool {
        false
    }

    /// Validates a case, fills in its defaults and raises its warnings. All bad input is refused here,
    /// where no result folder exists yet.
    fn prepare(&self, case: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error>;

    /// Compares small runs on the context's device with exact answers.
    fn verify(&self, context: &Context) -> Result<Vec<Verification>, Error>;
}

/// Refuses a precision that is not among those of a solver or benchmark.
pub fn ensure_offered(name: &str, offered: &[Precision], precision: Precision) -> Result<(), Diagnostic> {
    if offered.contains(&precision) {
        return Ok(());
    }
    let words = match precision {
        Precision::F32 => "single",
        Precision::F64 => "double",
        Precision::Dd => "double-double",
    };
    let choices: Vec<_> = offered.iter().map(|precision| format!("`{precision}`")).collect();
    Err(Diagnostic::error(format!("`{name}` does not compute in {words} precision (`{precision}`)"))
        .help(format!("use {}", choices.join(" or "))))
}

/// A valid case, ready to run.
pub trait Job {
    /// The case with every default filled in, for `case.toml`: usually `FilledCase::new(&self.case)`.
    fn filled_case(&self) -> Result<FilledCase, Error>;

    /// States the size, memory and choices made, with [`Results::row`], and draws the set-up. This is all
    /// that `fieldsmith check` does with a job, and the first part of every report.
    fn describe(&self, results: &mut Results) -> Result<(), Error>;

    /// Feeds in what it read from files that the case does not name one by one, such as those of a folder or
    /// those that a mesh includes. A checkpoint is refused if that has changed.
    fn fingerprint(&self, _feed: &mut dyn FnMut(&[u8])) {}

    /// Computes. On failure or interruption it may save what it has before it returns the error.
    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error>;
}

/// A solver's case, as the tables that `case.toml` will hold.
#[derive(Clone, Debug)]
pub struct FilledCase(pub(crate) toml::Table);

impl FilledCase {
    /// Serialises a schema type. `None` is left out, and every `file` is made to hold from the result folder.
    pub fn new(case: &impl Serialize) -> Result<Self, Error> {
        let table = toml::Table::try_from(case);
        table.map(Self).map_err(|cause| Error::failed(format!("cannot write the case as TOML: {cause}")))
    }
}

/// A commented case that runs as it stands, with any [`Solver::example_files`] beside it.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// The name for `fieldsmith new`, and the file's without `.toml`.
    pub name: &'static str,
    /// One line for the list of examples.
    pub summary: &'static str,
    /// The case file.
    pub text: &'static str,
}

/// The list for [`Solver::examples`], from `"name": "summary",` for each. Their files lie in the repository's `examples`.
#[macro_export]
macro_rules! examples {
    ($($name:literal: $summary:literal,)*) => {
        &[$($crate::Example { name: $name, summary: $summary, text: $crate::example_text!($name) }),*]
    };
}

/// The text of one such example.
#[macro_export]
macro_rules! example_text {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/", $name, ".toml"))
    };
}

/// One comparison with an exact answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Verification {
    /// What was compared with what.
    pub name: String,
    /// The error that was measured.
    pub error: f64,
    /// The largest error that passes.
    pub limit: f64,
}

impl Verification {
    /// Whether the error is within its limit, which NaN is not.
    pub fn passed(&self) -> bool {
        self.error <= self.limit
    }
}

/// The largest size of some errors. It is NaN, which passes no limit, if any is or if there are none.
pub fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}
