//! What all solvers share: units, case files and their diagnostics, progress, cancellation, the result
//! folder, checkpoints and the report.
//!
//! A [`Solver`] turns a [`CaseFile`] into a [`Job`], refusing bad input before anything is computed or
//! written. [`run`] then claims a folder and lets the job fill its [`Results`]; [`check`] stops after the
//! job has described itself.
//!
//! Solvers take their conventions from here: the rules of [`keys`], the [`Sides`] of a grid, [`snapshots`], and
//! the scaffolding for [`testing`].

mod case;
mod checkpoint;
mod context;
mod diagnostic;
mod error;
pub mod field;
pub mod keys;
mod output;
mod runner;
mod sides;
pub mod snapshots;
mod solver;
pub mod testing;
pub mod units;
mod verdict;
pub mod words;

pub use case::{CaseFile, Decimal, FileRef, ListOr, OneOrMany, PlainFile, json_schema, quote_key};
pub use checkpoint::{Checkpoint, CheckpointWriter, SectionReader};
pub use context::{Context, Observer, Silent};
pub use diagnostic::{Diagnostic, Severity, nearest};
pub use error::{Error, ErrorKind};
pub use output::{Destination, Performance, Results, Row, Stopwatch};
pub use runner::{Outcome, check, choose, open_device, parse_precision, run};
pub use schemars;
pub use sides::{Sides, describe_sides, side_name};
pub use solver::{Example, FilledCase, Job, Solver, Verification, ensure_offered, worst};
pub use verdict::agree;
