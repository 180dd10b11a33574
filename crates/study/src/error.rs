//! Why a run did not complete, and the exit status that says so.

use std::fmt;
use std::path::{Path, PathBuf};

use fieldsmith_device::DeviceError;

use crate::{CaseFile, Diagnostic};

/// Why a case was refused or a run stopped. `?` turns a [`Diagnostic`] into bad input.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    diagnostic: Box<Diagnostic>,
    case: Option<Box<CaseFile>>,
    folder: Option<PathBuf>,
}

/// The three ways not to complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The case, or what was asked of it, cannot be run.
    Input,
    /// The run went wrong: divergence, no convergence, the device or the disk.
    Failed,
    /// The user stopped the run.
    Interrupted,
}

impl Error {
    /// A run that went wrong.
    pub fn failed(message: impl fmt::Display) -> Self {
        Self::failure(Diagnostic::error(message.to_string()))
    }

    /// A run that went wrong, with notes, help or a place in the case to blame.
    pub fn failure(diagnostic: Diagnostic) -> Self {
        Self { kind: ErrorKind::Failed, ..diagnostic.into() }
    }

    /// A run that the user stopped.
    pub fn interrupted() -> Self {
        Self { kind: ErrorKind::Interrupted, ..Diagnostic::error("the run was interrupted").into() }
    }

    /// Attaches the case that the error points into, so that it displays with the lines at fault.
    pub fn in_case(mut self, case: &CaseFile) -> Self {
        self.case.get_or_insert_with(|| Box::new(case.clone()));
        self
    }

    pub(crate) fn with_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    /// The folder that holds what the run produced before it stopped.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Whether the input was bad, the run failed or the user stopped it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the user stopped the run, which is the moment for a checkpoint.
    pub fn is_interruption(&self) -> bool {
        self.kind == ErrorKind::Interrupted
    }

    /// What went wrong.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    /// 2 for bad input, 1 for a failed run, 130 for an interrupted one.
    pub fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Input => 2,
            ErrorKind::Failed => 1,
            ErrorKind::Interrupted => 130,
        }
    }

    /// The error as a terminal shows it.
    pub fn render(&self, colour: bool) -> String {
        self.diagnostic.render(self.case.as_deref(), colour)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { kind: ErrorKind::Input, diagnostic: Box::new(diagnostic), case: None, folder: None }
    }
}

impl From<DeviceError> for Error {
    fn from(cause: DeviceError) -> Self {
        match cause {
            // Such as a forced schedule that does not fit the device.
            DeviceError::Invalid(message) => Diagnostic::error(message).into(),
            _ => Self::failed(cause),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Error {}
