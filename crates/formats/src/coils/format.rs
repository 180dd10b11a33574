//! Tells the kind of a coil file.

use std::io::Read;
use std::path::Path;

use super::makegrid;
use crate::ReadError;
use crate::input::{self, Cause};
use crate::text::{Text, rows, rows_of_numbers};

/// A source of magnetic field on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A folder of `Bobina…` files: [`read_solctra`](super::read_solctra).
    Solctra,
    /// A `coils.*` file: [`read_makegrid`](super::read_makegrid).
    Makegrid,
    /// A table of Fourier coefficients: [`read_fourier`](super::read_fourier).
    Fourier,
    /// A SIMSOPT object graph: [`read_simsopt`](super::read_simsopt).
    Simsopt,
    /// A table of the field: [`Mgrid::read`](crate::mgrid::Mgrid::read).
    Mgrid,
}

impl Format {
    /// Tells the format from the first mebibyte of a file, and from its name only if that fails.
    pub fn of(path: &Path) -> Result<Self, ReadError> {
        if path.is_dir() {
            return Ok(Self::Solctra);
        }
        let mut start = Vec::new();
        let mut read =
            || -> Result<usize, Cause> { Ok(input::open(path)?.take(1 << 20).read_to_end(&mut start)?) };
        read().map_err(|cause| ReadError::new(path, cause))?;
        Self::of_contents(&start).or_else(|| Self::of_name(path)).ok_or_else(|| {
            let cause = "it is not a MAKEGRID coils file, a Fourier table, SIMSOPT JSON or an mgrid file; \
                         for BS-SOLCTRA coils, name their folder";
            ReadError::new(path, if start.is_empty() { "it is empty" } else { cause })
        })
    }

    /// Its name, for messages and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Solctra => "BS-SOLCTRA folder",
            Self::Makegrid => "MAKEGRID coils file",
            Self::Fourier => "Fourier table",
            Self::Simsopt => "SIMSOPT JSON",
            Self::Mgrid => "mgrid file",
        }
    }

    fn of_contents(start: &[u8]) -> Option<Self> {
        if matches!(start, [b'C', b'D', b'F', ..=5, ..] | [0x89, b'H', b'D', b'F', ..]) {
            return Some(Self::Mgrid);
        }
        let text = Text::decode(start).ok()?;
        if text.trim_start().starts_with('{') {
            return Some(Self::Simsopt);
        }
        if makegrid::marker_line(&text).is_some() {
            return Some(Self::Makegrid);
        }
        let first = rows_of_numbers(&text).next()?;
        if rows(&text).take_while(|row| row.line <= first.line).any(|row| row.starts_with("periods")) {
            return Some(Self::Makegrid);
        }
        first.fields.len().is_multiple_of(6).then_some(Self::Fourier)
    }

    /// A damaged file still reaches its reader, which can name the line.
    fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        match name.rsplit('.').next()? {
            "json" => Some(Self::Simsopt),
            "nc" => Some(Self::Mgrid),
            "dat" => Some(Self::Fourier),
            _ => name.starts_with("coils.").then_some(Self::Makegrid),
        }
    }
}
