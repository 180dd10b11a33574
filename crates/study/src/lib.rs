//! What all solvers share: units, case files and their diagnostics, progress, cancellation, the result
//! folder and the report.
//!
//! A [`Solver`] turns a [`CaseFile`] into a [`Job`], refusing bad input before anything is computed or
//! written. [`run`] then claims a folder and lets the job fill its [`Results`]; [`check`] stops after the
//! job has described itself.

mod case;
mod diagnostic;
mod error;
pub mod units;

pub use case::{CaseFile, FileRef, PlainFile, quote_key};
pub use diagnostic::{Diagnostic, Severity, nearest};
pub use error::{Error, ErrorKind};
pub use schemars;
