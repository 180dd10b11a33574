//! Raw voxels: the data of a NumPy array, without its header.

use std::path::Path;

use super::npy::{Dtype, NpyFile};
use super::{Cause, ensure_within_limits};
use crate::input;

/// What a raw file does not say about itself.
#[derive(Clone, Debug)]
pub struct RawLayout {
    /// `[rows, columns]` or `[planes, rows, columns]`.
    pub shape: Vec<usize>,
    /// The type and byte order as NumPy writes them, such as `<u1` or `>f4`.
    pub dtype: String,
    /// The bytes before the first value.
    pub header: u64,
}

impl RawLayout {
    pub(super) fn open(&self, path: &Path) -> Result<NpyFile, Cause> {
        let dtype =
            Dtype::parse(&self.dtype).ok_or_else(|| format!("`{}` is not a type of number", self.dtype))?;
        ensure_within_limits(&self.shape)?;
        let file = input::open(path)?;
        let values: usize = self.shape.iter().product();
        let (needed, held) =
            (self.header.saturating_add((values * dtype.bytes) as u64), file.metadata()?.len());
        if held == needed {
            return Ok(NpyFile::bare(file, self.header, self.shape.clone(), dtype));
        }
        // Bytes to spare are as sure a sign of a wrong shape or type as bytes that are missing.
        let fault = if held < needed { "it is cut short" } else { "it is too long" };
        Err(format!(
            "{fault}: it holds {held} bytes, but a header of {} and {values} values of {} each take {needed}",
            self.header, dtype.bytes
        )
        .into())
    }
}
