//! What can go wrong in a call.

use fieldsmith_device::DeviceError;
use fieldsmith_kernel::TraceError;

/// Why a function could not be traced or run, or an array made.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value's type does not suit what was done with it.
    Type,
    /// A shape, a count or an option is wrong.
    Value,
    /// An offset or an index is wrong.
    Index,
    /// The device has no room.
    Memory,
    /// The device or its compiler is missing, or failed.
    Device,
    /// The caller asked to stop.
    Interrupted,
}

/// A result of this crate.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Its cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    /// An error of this kind.
    #[doc(hidden)]
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        let is_memory = matches!(error, DeviceError::OutOfMemory { .. });
        (if is_memory { ErrorKind::Memory } else { ErrorKind::Device }).because(error.to_string())
    }
}

impl From<TraceError> for Error {
    fn from(error: TraceError) -> Self {
        ErrorKind::Value.because(error.to_string())
    }
}

/// A shape as NumPy prints it.
pub(crate) fn shown(shape: &[usize]) -> String {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", lengths.join(", "), if shape.len() == 1 { "," } else { "" })
}
