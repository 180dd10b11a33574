//! What can go wrong in a sparse system.

use fieldsmith_device::DeviceError;

/// A failure to build or solve a system. A solve that merely does not converge is not one: see
/// [`Report`](crate::Report).
#[derive(Clone, Debug, thiserror::Error)]
pub enum SparseError {
    /// The device failed, or has no room.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The caller's callback asked to stop.
    #[error("the linear solve was cancelled")]
    Cancelled,
    /// The system is past a limit, which the text names.
    #[error("{0}")]
    TooLarge(String),
    /// The request itself makes no sense.
    #[error("{0}")]
    Invalid(String),
}

pub(crate) type Result<T> = std::result::Result<T, SparseError>;
