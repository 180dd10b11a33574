//! What all solvers share: units, case files and their diagnostics, progress, cancellation, the result
//! folder, checkpoints and the report.
//!
//! A [`Solver`] turns a [`CaseFile`] into a [`Job`], refusing bad input before anything is computed or
//! written. [`run`] then claims a folder and lets the job fill its [`Results`]; [`check`] stops after the
//! job has described itself.

mod case;
mod checkpoint;
mod context;
mod diagnostic;
mod error;
pub mod field;
mod output;
mod runner;
mod solver;
pub mod units;
mod verdict;

pub use case::{CaseFile, Decimal, FileRef, OneOrMany, PlainFile, json_schema, quote_key};
pub use checkpoint::{Checkpoint, CheckpointWriter, SectionReader};
pub use context::{Context, Observer, Silent};
pub use diagnostic::{Diagnostic, Severity, nearest};
pub use error::{Error, ErrorKind};
pub use output::{Destination, Performance, Results, Row};
pub use runner::{Outcome, check, choose, open_device, parse_precision, run};
pub use schemars;
pub use solver::{Example, FilledCase, Job, Solver, Verification, ensure_offered};
pub use verdict::agree;
