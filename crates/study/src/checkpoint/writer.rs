//! Writes a checkpoint: the magic and the format, the sections, the index as CBOR, the index's length as eight
//! bytes, and the BLAKE3 hash of all that. Numbers are little-endian.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use bytemuck::NoUninit;
use serde::Serialize;

use super::{FORMAT, Identity, Index, MAGIC};
use crate::output::KeptFile;
use crate::{Diagnostic, Error};

/// Streams named sections to disk, one after another.
pub struct CheckpointWriter<'a> {
    out: &'a mut dyn Write,
    path: &'a Path,
    hasher: blake3::Hasher,
    sections: Vec<(String, u64)>,
}

impl<'a> CheckpointWriter<'a> {
    pub(super) fn new(out: &'a mut dyn Write, path: &'a Path) -> Result<Self, Error> {
        let mut writer = Self { out, path, hasher: blake3::Hasher::new(), sections: Vec::new() };
        writer.emit(&[MAGIC, &FORMAT.to_le_bytes()[..]].concat())?;
        Ok(writer)
    }

    /// Starts a section, which [`append`](Self::append) fills. Its name must be new.
    pub fn begin(&mut self, name: &str) {
        self.sections.push((name.to_owned(), 0));
    }

    /// Adds numbers to the latest section. How it is cut into pieces leaves no trace.
    pub fn append<T: NoUninit>(&mut self, values: &[T]) -> Result<(), Error> {
        let Some((_, length)) = self.sections.last_mut() else {
            return Err(self.failure("no section has been begun"));
        };
        *length += size_of_val(values) as u64;
        self.emit(bytemuck::cast_slice(values))
    }

    /// A whole section of numbers.
    pub fn numbers<T: NoUninit>(&mut self, name: &str, values: &[T]) -> Result<(), Error> {
        self.begin(name);
        self.append(values)
    }

    /// A section that holds one value, as CBOR: floats keep their bits, and fields their names.
    pub fn value(&mut self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        self.numbers(name, &self.encode(value)?)
    }

    /// Returns the length of the file.
    pub(super) fn finish(
        mut self,
        identity: Identity,
        files: Vec<KeptFile>,
        warnings: Vec<Diagnostic>,
    ) -> Result<u64, Error> {
        let sections = std::mem::take(&mut self.sections);
        let index = self.encode(&Index { identity, sections, files, warnings })?;
        self.emit(&index)?;
        self.emit(&(index.len() as u64).to_le_bytes())?;
        self.emit(self.hasher.finalize().as_bytes())?;
        Ok(self.hasher.count())
    }

    fn encode(&self, value: &impl Serialize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        ciborium::into_writer(value, &mut bytes).map_err(|cause| self.failure(cause))?;
        Ok(bytes)
    }

    fn emit(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.hasher.update(bytes);
        self.out.write_all(bytes).map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: impl Display) -> Error {
        Error::failed(format!("cannot write {}: {cause}", self.path.display()))
    }
}
