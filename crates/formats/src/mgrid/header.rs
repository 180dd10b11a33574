//! Compares what a NetCDF header claims with what its file holds.
//!
//! The NetCDF library allocates whatever a header asks for, so it must only see headers that passed here.

use std::fs::File;
use std::io::{Read, Seek};

use crate::input::bits;
use crate::text::quoted;

/// Twice what the most groups need.
const MOST_BYTES: u64 = 640 << 10;
const DAMAGED: &str = "its NetCDF header is damaged or cut short";

pub(super) fn check(file: &mut File) -> Result<(), String> {
    let mut start = Vec::new();
    let length = (file.by_ref().take(MOST_BYTES).read_to_end(&mut start))
        .and_then(|_| file.rewind())
        .and_then(|()| file.metadata())
        .map_err(|cause| cause.to_string())?
        .len();
    let convert = "convert it with `nccopy -k 64-bit-offset`";
    let offset_bytes = match start[..] {
        [b'C', b'D', b'F', 1, ..] => 4,
        [b'C', b'D', b'F', 2, ..] => 8,
        [b'C', b'D', b'F', 5, ..] => {
            return Err(format!("it is CDF-5, and only NetCDF-3 is read; {convert}"));
        }
        [0x89, b'H', b'D', b'F', ..] => {
            return Err(format!("it is NetCDF-4 (HDF5), and only NetCDF-3 is read; {convert}"));
        }
        _ => return Err("it is not a NetCDF file".to_owned()),
    };
    let mut total: u64 = 0;
    for Variable { name, offset, bytes } in Header(&start[4..]).variables(offset_bytes).ok_or(DAMAGED)? {
        total = total.saturating_add(bytes);
        let end = offset.saturating_add(bytes).max(total);
        if end > length {
            let name = quoted(name);
            return Err(format!(
                "its header needs {end} bytes for {name}, but it has {length}; is it cut short?"
            ));
        }
    }
    Ok(())
}

struct Variable<'a> {
    name: &'a [u8],
    offset: u64,
    bytes: u64,
}

/// What is left of a header.
struct Header<'a>(&'a [u8]);

impl<'a> Header<'a> {
    fn variables(&mut self, offset_bytes: u64) -> Option<Vec<Variable<'a>>> {
        let records = self.word()?;
        let dimensions = self.list(|header| header.name().and(header.word()))?;
        self.attributes()?;
        self.list(|header| {
            let name = header.name()?;
            let mut values: u64 = 1;
            for _ in 0..header.word()? {
                // Zero marks the dimension along which records are counted.
                let size = *dimensions.get(header.word()? as usize)?;
                values = values.saturating_mul(if size == 0 { records.max(1) } else { size });
            }
            header.attributes()?;
            let bytes = values.saturating_mul(header.value_bytes()?);
            let _rounded_bytes = header.word()?;
            Some(Variable { name, offset: header.integer(offset_bytes)?, bytes })
        })
    }

    fn attributes(&mut self) -> Option<Vec<&'a [u8]>> {
        self.list(|header| {
            header.name()?;
            let bytes = header.value_bytes()? * header.word()?;
            header.take(bytes)
        })
    }

    /// A list grows only as its entries are found, whatever count it claims.
    fn list<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let _tag = self.word()?;
        (0..self.word()?).map(|_| entry(self)).collect()
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        let bytes = self.word()?;
        self.take(bytes)
    }

    fn value_bytes(&mut self) -> Option<u64> {
        [1, 1, 2, 4, 4, 8].get(self.word()?.checked_sub(1)? as usize).copied()
    }

    fn word(&mut self) -> Option<u64> {
        self.integer(4)
    }

    fn integer(&mut self, bytes: u64) -> Option<u64> {
        Some(bits(self.take(bytes)?, true))
    }

    /// Everything is padded to four bytes.
    fn take(&mut self, bytes: u64) -> Option<&'a [u8]> {
        let padded = self.0.split_off(..usize::try_from(bytes.next_multiple_of(4)).ok()?)?;
        Some(&padded[..bytes as usize])
    }
}
