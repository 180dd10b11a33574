//! Writes NumPy's `.npz` archives.

use std::io::{self, Write};

use rawzip::ZipArchiveWriter;

use crate::{Element, NpyWriter};

/// Writes named arrays one after another, uncompressed, as `numpy.savez` does.
pub struct NpzWriter<W>(ZipArchiveWriter<W>);

impl<W: Write> NpzWriter<W> {
    /// Starts an archive.
    pub fn new(out: W) -> Self {
        Self(ZipArchiveWriter::new(out))
    }

    /// Adds a whole array. The last axis of `shape` is the fastest.
    pub fn write<T: Element>(&mut self, name: &str, shape: &[usize], values: &[T]) -> io::Result<()> {
        self.write_in_pieces(name, shape, |array| array.write(values))
    }

    /// Adds an array whose values `fill` writes a piece at a time.
    pub fn write_in_pieces<T: Element>(
        &mut self,
        name: &str,
        shape: &[usize],
        fill: impl FnOnce(&mut NpyWriter<&mut dyn Write, T>) -> io::Result<()>,
    ) -> io::Result<()> {
        let name = format!("{name}.npy");
        let (mut entry, checksum) = self.0.new_file(name.as_str()).start().map_err(io::Error::other)?;
        let mut data = checksum.wrap(&mut entry);
        let mut array = NpyWriter::new(&mut data as &mut dyn Write, shape)?;
        fill(&mut array)?;
        array.finish()?;
        let (_, descriptor) = data.finish().map_err(io::Error::other)?;
        entry.finish(descriptor).map(drop).map_err(io::Error::other)
    }

    /// Writes the archive's directory.
    pub fn finish(self) -> io::Result<()> {
        self.0.finish().map_err(io::Error::other)?.flush()
    }
}
