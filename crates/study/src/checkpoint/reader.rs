//! Checks a checkpoint from end to end, and then reads its sections in any order.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use serde::de::DeserializeOwned;

use super::{FORMAT, Index, MAGIC};
use crate::{Context, Diagnostic, Error};

const HEAD_BYTES: u64 = MAGIC.len() as u64 + 4;
/// The length of the index, and the hash.
const TAIL_BYTES: u64 = 8 + blake3::OUT_LEN as u64;
/// Progress is reported after so many bytes.
const STRETCH_BYTES: u64 = 64 << 20;

/// A checkpoint that has passed its checksum.
pub struct Checkpoint {
    path: PathBuf,
    file: Mutex<File>,
    places: HashMap<String, Range<u64>>,
    pub(super) index: Index,
}

/// Reads one section piece by piece. Several can be open at once.
pub struct SectionReader<'a> {
    checkpoint: &'a Checkpoint,
    name: &'a str,
    rest: Range<u64>,
}

fn refusal(message: String) -> Error {
    Diagnostic::error(message)
        .note("nothing has been changed")
        .help("to start again, pass --force in place of --resume, or name another folder with --out")
        .into()
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::failed(format!("cannot read {}: {cause}", path.display()))
}

fn read_at(mut file: &File, start: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(bytes)
}

impl Checkpoint {
    /// `None` if there is no such file.
    pub(super) fn open(path: &Path, context: &Context) -> Result<Option<Self>, Error> {
        let failed = |cause| unreadable(path, cause);
        let damaged = |cause: &str| refusal(format!("{} is damaged: {cause}", path.display()));
        let file = match File::open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(failed)?,
        };
        let length = file.metadata().map_err(failed)?.len();
        if length < HEAD_BYTES + TAIL_BYTES {
            return Err(damaged("it is too short to be a checkpoint"));
        }
        let (mut magic, mut format, mut index_bytes) = ([0; MAGIC.len()], [0; 4], [0; 8]);
        let mut hash = [0; blake3::OUT_LEN];
        let (index_end, hashed) = (length - TAIL_BYTES, length - hash.len() as u64);
        read_at(&file, 0, &mut magic).map_err(failed)?;
        read_at(&file, MAGIC.len() as u64, &mut format).map_err(failed)?;
        read_at(&file, index_end, &mut index_bytes).map_err(failed)?;
        read_at(&file, hashed, &mut hash).map_err(failed)?;
        let (format, index_bytes) = (u32::from_le_bytes(format), u64::from_le_bytes(index_bytes));
        if magic != *MAGIC {
            return Err(damaged("it does not start as a checkpoint does"));
        } else if format != FORMAT {
            return Err(refusal(format!(
                "{} is damaged or from a later release: it has format {format}, and this one reads {FORMAT}",
                path.display()
            )));
        }

        let mut hasher = blake3::Hasher::new();
        (&file).rewind().map_err(failed)?;
        for start in (0..hashed).step_by(STRETCH_BYTES as usize) {
            context.progress("checking the checkpoint", start / STRETCH_BYTES, hashed / STRETCH_BYTES)?;
            hasher.update_reader((&file).take(STRETCH_BYTES.min(hashed - start))).map_err(failed)?;
        }
        if hasher.finalize() != hash || index_bytes > index_end - HEAD_BYTES {
            return Err(damaged("its checksum does not match, so it was cut short or changed"));
        }

        let (index_start, mut encoded) = (index_end - index_bytes, vec![0; index_bytes as usize]);
        read_at(&file, index_start, &mut encoded).map_err(failed)?;
        let index: Index =
            ciborium::from_reader(&encoded[..]).map_err(|_| damaged("its index cannot be read"))?;
        let (mut places, mut end) = (HashMap::new(), HEAD_BYTES);
        for (name, bytes) in &index.sections {
            let start = end;
            end = end.saturating_add(*bytes);
            places.insert(name.clone(), start..end);
        }
        if end != index_start || places.len() != index.sections.len() {
            return Err(damaged("its index does not match its sections"));
        }
        Ok(Some(Self { path: path.to_owned(), file: file.into(), places, index }))
    }

    /// Whether there is a section of this name.
    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    /// Opens a section at its start.
    pub fn section(&self, name: &str) -> Result<SectionReader<'_>, Error> {
        let (name, place) = self.places.get_key_value(name).ok_or_else(|| self.misfit(name, "is missing"))?;
        Ok(SectionReader { checkpoint: self, name, rest: place.clone() })
    }

    /// A whole section of numbers.
    pub fn numbers<T: Pod>(&self, name: &str) -> Result<Vec<T>, Error> {
        let mut section = self.section(name)?;
        let values = section.take(section.remaining::<T>())?;
        section.finish().map(|()| values)
    }

    /// A section that [`CheckpointWriter::value`](super::CheckpointWriter::value) wrote.
    pub fn value<T: DeserializeOwned>(&self, name: &str) -> Result<T, Error> {
        ciborium::from_reader(&self.numbers::<u8>(name)?[..]).map_err(|_| self.misfit(name, "cannot be read"))
    }

    /// Refuses a section that is not what the job expects. `fault` follows its name, as "is too short" would.
    pub fn misfit(&self, name: &str, fault: impl Display) -> Error {
        Diagnostic::error(format!("{} does not fit this run: `{name}` {fault}", self.path.display()))
            .help(
                "resume with the release that wrote it, or pass --force in place of --resume to start again",
            )
            .into()
    }
}

impl SectionReader<'_> {
    /// How many numbers are left.
    pub fn remaining<T>(&self) -> usize {
        (self.rest.end - self.rest.start) as usize / size_of::<T>()
    }

    /// Fills `values` with the next numbers. Each call is a read from the disk, so ask for many at once.
    pub fn read<T: Pod>(&mut self, values: &mut [T]) -> Result<(), Error> {
        self.read_at(0, values)?;
        self.skip::<T>(values.len())
    }

    /// Fills `values` from `offset` numbers further on, and stays where it is. Many threads may do so at once.
    pub fn read_at<T: Pod>(&self, offset: usize, values: &mut [T]) -> Result<(), Error> {
        self.ensure_left::<T>(offset.saturating_add(values.len()))?;
        let (start, path) = (self.rest.start + (offset * size_of::<T>()) as u64, &self.checkpoint.path);
        let file = self.checkpoint.file.lock().unwrap_or_else(PoisonError::into_inner);
        read_at(&file, start, bytemuck::cast_slice_mut(values)).map_err(|cause| unreadable(path, cause))
    }

    /// The next `count` numbers.
    pub fn take<T: Pod>(&mut self, count: usize) -> Result<Vec<T>, Error> {
        self.ensure_left::<T>(count)?;
        let mut values = vec![T::zeroed(); count];
        self.read(&mut values).map(|()| values)
    }

    /// Passes over `count` numbers.
    pub fn skip<T>(&mut self, count: usize) -> Result<(), Error> {
        self.ensure_left::<T>(count)?;
        self.rest.start += (count * size_of::<T>()) as u64;
        Ok(())
    }

    /// Refuses a section that holds more than has been read.
    pub fn finish(self) -> Result<(), Error> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.checkpoint.misfit(self.name, "is too long")) }
    }

    fn ensure_left<T>(&self, count: usize) -> Result<(), Error> {
        let is_left = count <= self.remaining::<T>();
        if is_left { Ok(()) } else { Err(self.checkpoint.misfit(self.name, "is too short")) }
    }
}
