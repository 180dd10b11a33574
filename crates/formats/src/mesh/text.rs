//! The bytes of mesh files, which may mix text with binary data, and the names in them.

use std::path::Path;

use encoding_rs::Encoding;

use super::MeshError;
use crate::input;

/// For a Gmsh file, and for all the files of a deck together.
pub(super) const MOST_BYTES: u64 = 8 << 30;

/// A file's bytes. A byte-order mark shows that they are all text, which becomes UTF-8 without one.
pub(super) fn load(path: &Path) -> Result<Vec<u8>, MeshError> {
    // A deck may include a file that holds nothing.
    if path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
        return Ok(Vec::new());
    }
    let bytes = input::load(path, MOST_BYTES).map_err(|cause| MeshError::in_file(path, cause))?;
    Ok(match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    })
}

/// A name without its quotes.
pub(super) fn name(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.trim_ascii()).replace('"', "").replace(char::is_control, " ")
}
