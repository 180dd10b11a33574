//! What can go wrong on a device.

/// A failure to find, fill or drive a device.
#[derive(Clone, Debug, thiserror::Error)]
pub enum DeviceError {
    /// A device, driver or compiler is missing. The text says why, and what to install.
    #[error("{0}")]
    Unavailable(String),
    /// An allocation does not fit.
    #[error("out of memory: {} needed, {} available", size(*needed), size(*available))]
    OutOfMemory {
        /// Bytes asked for.
        needed: u64,
        /// Bytes that could have been had.
        available: u64,
    },
    /// The device's compiler refused a kernel.
    #[error("kernel `{kernel}` did not compile:\n{log}")]
    Compile {
        /// The entry point.
        kernel: String,
        /// What the compiler said.
        log: String,
    },
    /// A call to the driver or the operating system failed.
    #[error("{0}")]
    Driver(String),
    /// Another rank of the run has stopped, and has its own account of why.
    #[error("rank {rank} stopped")]
    Abandoned {
        /// The rank that was waited for.
        rank: usize,
    },
    /// The request itself makes no sense.
    #[error("{0}")]
    Invalid(String),
}

pub(crate) type Result<T> = std::result::Result<T, DeviceError>;

impl DeviceError {
    pub(crate) fn compile(kernel: &str, log: impl Into<String>) -> Self {
        Self::Compile { kernel: kernel.to_owned(), log: log.into() }
    }
}

/// Turns a driver's error into one that says what was being done.
pub(crate) trait During<T> {
    fn during(self, action: &str) -> Result<T>;
}

impl<T, E: std::fmt::Display> During<T> for std::result::Result<T, E> {
    fn during(self, action: &str) -> Result<T> {
        self.map_err(|error| DeviceError::Driver(format!("{action} failed: {error}")))
    }
}

fn size(bytes: u64) -> String {
    [(1_u64 << 40, "TiB"), (1 << 30, "GiB"), (1 << 20, "MiB")]
        .into_iter()
        .find(|&(unit, _)| bytes >= unit)
        .map_or(format!("{bytes} bytes"), |(unit, name)| format!("{:.1} {name}", bytes as f64 / unit as f64))
}
