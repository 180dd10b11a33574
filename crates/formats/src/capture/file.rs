//! Opens a capture in whichever format it has.

use std::io::Read;
use std::path::Path;

use super::{Capture, exp_data, mfmc};
use crate::ReadError;
use crate::hdf5::Node;
use crate::input::{self, Cause};
use crate::mat::{Struct, is_mat};

/// Which capture of an MFMC file to read, counted from 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    /// Among the file's sequences, in the order of their names.
    pub sequence: usize,
    /// Among that sequence's frames.
    pub frame: usize,
}

/// A capture, and what else its file holds.
#[derive(Clone, Debug)]
pub struct CaptureFile {
    /// The one that was asked for.
    pub capture: Capture,
    /// How many sequences the file has.
    pub sequences: usize,
    /// How many frames the chosen sequence has.
    pub frames: usize,
    /// What was in the file and is not in the capture.
    pub warnings: Vec<String>,
}

/// Reads MFMC, or a MAT file that holds `exp_data`. The contents tell which, not the name.
pub fn read(path: &Path, selection: Selection) -> Result<CaptureFile, ReadError> {
    let checked = || -> Result<CaptureFile, Cause> {
        let file = read_any(path, selection)?;
        file.capture.validate()?;
        Ok(file)
    };
    checked().map_err(|cause| ReadError::new(path, cause))
}

fn read_any(path: &Path, selection: Selection) -> Result<CaptureFile, Cause> {
    let mut start = Vec::new();
    // HDF5's signature may follow a block of its user's.
    input::open(path)?.take(4096 + 8).read_to_end(&mut start)?;
    let data = if is_mat(&start) {
        Struct::open(path, &start, exp_data::VARIABLE)?
    } else if hdf5_pure::is_hdf5_bytes(&start) {
        let root = Node::open(path)?;
        if let Some(file) = mfmc::read(&root, selection)? {
            return Ok(file);
        }
        Struct::in_hdf5(&root, exp_data::VARIABLE)
            .map_err(|_| "it is HDF5, but holds neither an MFMC sequence nor `exp_data`")?
    } else if start.starts_with(b"# Created by Octave") {
        return Err("it is in Octave's own format; save it with `save -v7`".into());
    } else {
        return Err(if start.is_empty() { "it is empty" } else { "it is neither MFMC nor a MAT file" }.into());
    };
    if selection.sequence > 0 || selection.frame > 0 {
        return Err("it is a MAT file, which has one sequence of one frame".into());
    }
    Ok(CaptureFile { capture: exp_data::read(&data)?, sequences: 1, frames: 1, warnings: Vec::new() })
}
