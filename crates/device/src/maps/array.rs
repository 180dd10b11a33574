//! An array's memory, and its way to and from the host, a few megabytes at a time.

use std::ops::{Deref, Range};

use fieldsmith_compiler::ArrayLayout;
use fieldsmith_kernel::map::{Array, Order};
use fieldsmith_kernel::{DoubleDouble, Number, Type};
use rayon::prelude::*;

use crate::error::{DeviceError, Result};
use crate::{Buffer, Device};

/// The entries that are rearranged on the host at once, and by one thread.
const BATCH_ENTRIES: usize = 1 << 21;
const THREAD_ENTRIES: usize = 1 << 15;

/// The storage of an [`Array`].
pub(super) struct Planes(pub Vec<Buffer>);

/// An array on a device. Clones share it, and its memory is freed with the last of them and of the calls that use it.
/// Within a map, use the methods of [`Array`].
#[derive(Clone, Debug)]
pub struct DeviceArray {
    array: Array,
    device: Device,
}

impl Deref for DeviceArray {
    type Target = Array;

    fn deref(&self) -> &Array {
        &self.array
    }
}

/// Calls a generic method with the Rust type of a plane's words as its first parameter.
macro_rules! with_word {
    ($array:ident.$method:ident($($argument:expr),*)) => {
        match $array.layout().word {
            Type::I64 => $array.$method::<i64, _>($($argument),*),
            Type::F32 => $array.$method::<f32, _>($($argument),*),
            Type::F64 => $array.$method::<f64, _>($($argument),*),
            _ => $array.$method::<i32, _>($($argument),*),
        }
    };
}

impl DeviceArray {
    pub(super) fn new(
        device: &Device,
        name: &str,
        ty: Type,
        shape: [usize; 2],
        order: Order,
    ) -> Result<Self> {
        let ([rows, columns], most) = (shape, ArrayLayout::MOST_ROWS);
        if ty == Type::Bool || rows > most || !(1..=1 << 24).contains(&columns) {
            return Err(DeviceError::Invalid(format!(
                "array `{name}` must hold numbers in at most {most} rows and 1 to 2^24 columns, not {rows} × {columns} {ty}"
            )));
        }
        let planes = Planes::allocate(device, ArrayLayout::new(ty, shape, order))?;
        Ok(Self { array: Array::new(name, ty, shape, order, planes), device: device.clone() })
    }

    /// Queues the setting of every entry to zero.
    pub fn clear(&self) -> Result<()> {
        self.planes().iter().try_for_each(|plane| self.device.fill(plane, 0))
    }

    /// Sets the first rows, given as `[row, column]`.
    pub fn write<T: Number>(&self, entries: &[T]) -> Result<()> {
        self.write_rows(0, entries)
    }

    /// Sets some whole rows, given as `[row, column]`.
    pub fn write_rows<T: Number>(&self, first: usize, entries: &[T]) -> Result<()> {
        let rows = first..first.saturating_add(entries.len().div_ceil(self.columns()));
        self.check(&rows)?;
        if !entries.len().is_multiple_of(self.columns()) {
            return Err(DeviceError::Invalid(format!(
                "{} entries are not whole rows of {:?}",
                entries.len(),
                self.array
            )));
        }
        if self.is_plain::<T>() {
            return self.device.write(
                &self.planes()[0],
                self.layout().position(first, 0) * size_of::<T>(),
                bytemuck::cast_slice(entries),
            );
        }
        with_word!(self.write_words(rows, entries))
    }

    /// All entries, as `[row, column]`. It waits for what is queued.
    pub fn read<T: Number>(&self) -> Result<Vec<T>> {
        self.read_rows(0..self.rows())
    }

    /// Some rows, as `[row, column]`. It waits for what is queued.
    pub fn read_rows<T: Number>(&self, rows: Range<usize>) -> Result<Vec<T>> {
        self.check(&rows)?;
        let mut entries = vec![T::default(); rows.len() * self.columns()];
        if self.is_plain::<T>() {
            let start = self.layout().position(rows.start, 0) * size_of::<T>();
            self.device.read(&self.planes()[0], start, bytemuck::cast_slice_mut(&mut entries))?;
        } else {
            with_word!(self.read_words(rows, &mut entries))?;
        }
        Ok(entries)
    }

    fn layout(&self) -> ArrayLayout {
        ArrayLayout::of(&self.array)
    }

    fn planes(&self) -> &[Buffer] {
        self.array.storage::<Planes>().map_or(&[], |planes| &planes.0)
    }

    /// Whether the host's entries lie as the device's do.
    fn is_plain<T: Number>(&self) -> bool {
        T::ELEMENT == self.ty().element() && self.layout().block == 1 && self.layout().planes == 1
    }

    fn check(&self, rows: &Range<usize>) -> Result<()> {
        if rows.start <= rows.end && rows.end <= self.rows() {
            return Ok(());
        }
        Err(DeviceError::Invalid(format!("there are no rows {rows:?} in {:?}", self.array)))
    }

    /// Runs of whole blocks that cover some rows.
    fn batches(&self, rows: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let ArrayLayout { block, columns, .. } = self.layout();
        let (length, end) =
            (BATCH_ENTRIES.div_ceil(columns).next_multiple_of(block), rows.end.next_multiple_of(block));
        (rows.start / block * block..end).step_by(length).map(move |first| first..end.min(first + length))
    }

    fn write_words<Word: Number, T: Number>(&self, rows: Range<usize>, entries: &[T]) -> Result<()> {
        let layout @ ArrayLayout { block, columns, .. } = self.layout();
        for batch in self.batches(&rows) {
            let (mut words, start) = (
                vec![Word::default(); batch.len() * columns],
                layout.position(batch.start, 0) * size_of::<Word>(),
            );
            for (number, plane) in self.planes().iter().enumerate() {
                // A block may hold other rows, which must be kept.
                if batch.start < rows.start || batch.end.min(layout.rows) > rows.end {
                    self.device.read(plane, start, bytemuck::cast_slice_mut(&mut words))?;
                }
                let word = |entry: T| match layout.planes {
                    1 => Word::from_scalar(entry.to_scalar()),
                    _ => Word::from_scalar(
                        bytemuck::cast::<_, [f64; 2]>(DoubleDouble::from_scalar(entry.to_scalar()))[number]
                            .to_scalar(),
                    ),
                };
                let blocks = words
                    .par_chunks_mut(block * columns)
                    .enumerate()
                    .with_min_len(THREAD_ENTRIES.div_ceil(block * columns));
                blocks.for_each(|(place, words)| {
                    let first = batch.start + place * block;
                    for row in first.max(rows.start)..rows.end.min(first + block) {
                        let values = &entries[(row - rows.start) * columns..][..columns];
                        words[row - first..]
                            .iter_mut()
                            .step_by(block)
                            .zip(values)
                            .for_each(|(stored, &value)| *stored = word(value));
                    }
                });
                self.device.write(plane, start, bytemuck::cast_slice(&words))?;
            }
        }
        Ok(())
    }

    fn read_words<Word: Number, T: Number>(&self, rows: Range<usize>, entries: &mut [T]) -> Result<()> {
        let layout @ ArrayLayout { block, columns, .. } = self.layout();
        for batch in self.batches(&rows) {
            let mut planes = vec![vec![Word::default(); batch.len() * columns]; layout.planes];
            for (plane, words) in self.planes().iter().zip(&mut planes) {
                self.device.read(
                    plane,
                    layout.position(batch.start, 0) * size_of::<Word>(),
                    bytemuck::cast_slice_mut(words),
                )?;
            }
            let entry = |at: usize| match &planes[..] {
                [high, low] => bytemuck::cast::<_, DoubleDouble>(
                    [high, low].map(|words| f64::from_scalar(words[at].to_scalar())),
                )
                .to_scalar(),
                _ => planes[0][at].to_scalar(),
            };
            let wanted = batch.start.max(rows.start)..batch.end.min(rows.end);
            let entries = &mut entries[(wanted.start - rows.start) * columns..][..wanted.len() * columns];
            entries
                .par_chunks_mut(columns)
                .enumerate()
                .with_min_len(THREAD_ENTRIES.div_ceil(columns))
                .for_each(|(place, values)| {
                    let first = layout.position(wanted.start + place, 0) - layout.position(batch.start, 0);
                    values
                        .iter_mut()
                        .enumerate()
                        .for_each(|(column, value)| *value = T::from_scalar(entry(first + column * block)));
                });
        }
        Ok(())
    }
}

impl Planes {
    pub(super) fn allocate(device: &Device, layout: ArrayLayout) -> Result<Self> {
        let bytes = layout.words().saturating_mul(layout.word.bytes());
        (0..layout.planes).map(|_| device.allocate(bytes)).collect::<Result<_>>().map(Self)
    }
}
