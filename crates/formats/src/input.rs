//! Opens the files that readers are given, and says why one could not be read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::text::shortened;

/// The largest file of text or of triangles.
pub(crate) const MOST_BYTES: u64 = 512 << 20;
/// Deflate cannot shrink anything further.
pub(crate) const MOST_DEFLATION: u64 = 1032;
/// A library's message may repeat any amount of a file.
const LONGEST_CAUSE: usize = 400;

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {}", path.display(), shortened(cause.to_string(), LONGEST_CAUSE))]
pub struct ReadError {
    path: PathBuf,
    pub(crate) cause: Cause,
}

impl ReadError {
    pub(crate) fn new(path: &Path, cause: impl Into<Cause>) -> Self {
        Self { path: path.to_owned(), cause: cause.into() }
    }
}

/// Opens a regular file. A pipe might never open, a device might never end, and neither can be read twice.
pub(crate) fn open(path: &Path) -> Result<File, Cause> {
    match path.metadata()? {
        metadata if metadata.is_file() => Ok(File::open(path)?),
        metadata if metadata.is_dir() => Err("it is a folder, not a file".into()),
        _ => Err("it is a pipe or a device, not a file".into()),
    }
}

/// All of a regular file, which must hold something.
pub(crate) fn load(path: &Path, most_bytes: u64) -> Result<Vec<u8>, Cause> {
    load_rest(open(path)?, Vec::new(), most_bytes)
}

/// Adds the rest of a file to the `bytes` that were read from it.
pub(crate) fn load_rest(file: File, mut bytes: Vec<u8>, most_bytes: u64) -> Result<Vec<u8>, Cause> {
    let length = file.metadata()?.len();
    if length <= most_bytes {
        bytes.try_reserve_exact(length as usize).map_err(|_| "it does not fit in memory")?;
        file.take(most_bytes + 1).read_to_end(&mut bytes)?;
    }
    if length.max(bytes.len() as u64) > most_bytes {
        let limit = match most_bytes >> 20 {
            mebibytes @ ..1024 => format!("{mebibytes} MiB"),
            mebibytes => format!("{} GiB", mebibytes >> 10),
        };
        return Err(format!("it is past the limit of {limit}").into());
    }
    if bytes.is_empty() { Err("it is empty".into()) } else { Ok(bytes) }
}

/// The unsigned integer that up to eight bytes spell.
pub(crate) fn bits(bytes: &[u8], is_big_endian: bool) -> u64 {
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    if is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
}
