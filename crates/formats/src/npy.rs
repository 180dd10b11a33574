//! Writes NumPy's `.npy` files.

use std::io::{self, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use crate::element::{Element, misuse, write_values};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// Writes a whole array.
pub fn write_npy<T: Element>(out: impl Write, shape: &[usize], values: &[T]) -> io::Result<()> {
    let mut writer = NpyWriter::new(out, shape)?;
    writer.write(values)?;
    writer.finish()
}

/// Lengthens the first axis of an array that [`write_npy`] wrote, giving it `shape`. The header changes last, so
/// the file is a whole array at every moment.
pub fn append_npy<T: Element>(mut file: impl Write + Seek, shape: &[usize], values: &[T]) -> io::Result<()> {
    let mut header = Vec::new();
    NpyWriter::<_, T>::new(&mut header, shape)?;
    let earlier = shape.iter().product::<usize>().checked_sub(values.len());
    if earlier.map(|count| (header.len() + count * size_of::<T>()) as u64)
        != Some(file.seek(SeekFrom::End(0))?)
    {
        return Err(misuse("the array does not end where the new values begin"));
    }
    write_values(&mut file, values)?;
    file.rewind()?;
    file.write_all(&header)
}

/// Writes an array a piece at a time.
pub struct NpyWriter<W, T> {
    out: W,
    remaining: usize,
    element: PhantomData<T>,
}

impl<W: Write, T: Element> NpyWriter<W, T> {
    /// Writes the header. The last axis of `shape` is the fastest.
    pub fn new(mut out: W, shape: &[usize]) -> io::Result<Self> {
        let extents: String = shape.iter().map(|extent| format!("{extent}, ")).collect();
        let header = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({extents}), }}", T::NUMPY);
        // The format pads its header so that the data can be mapped with any alignment.
        let preamble = MAGIC.len() + 4;
        let length = (preamble + header.len() + 1).next_multiple_of(64) - preamble;
        out.write_all(MAGIC)?;
        out.write_all(&[1, 0])?;
        out.write_all(&(length as u16).to_le_bytes())?;
        writeln!(out, "{header:<0$}", length - 1)?;
        Ok(Self { out, remaining: shape.iter().product(), element: PhantomData })
    }

    /// Appends the next values.
    pub fn write(&mut self, values: &[T]) -> io::Result<()> {
        let remaining = self.remaining.checked_sub(values.len());
        self.remaining = remaining.ok_or_else(|| misuse("more values than the array's shape holds"))?;
        write_values(&mut self.out, values)
    }

    /// Confirms that the array is complete.
    pub fn finish(mut self) -> io::Result<()> {
        if self.remaining > 0 {
            Err(misuse("fewer values than the array's shape holds"))
        } else {
            self.out.flush()
        }
    }
}
