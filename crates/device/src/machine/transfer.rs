//! Moves fields and tables between the host and a device, a few megabytes at a time.

use std::collections::HashMap;
use std::sync::Mutex;

use fieldsmith_compiler::{Census, Dialect, Directory, IndexRun, Layout, PAGE, TableLayout};
use fieldsmith_kernel::{Axis, Element, Field, Number, Region, Table, TableDeclaration};
use rayon::prelude::*;

use super::Loaded;
use super::memory::ENTRY_BYTES;
use crate::Buffer;
use crate::backend::lock;
use crate::error::{DeviceError, Result};

/// The elements of a field that are on the host at once.
const BATCH_ELEMENTS: usize = 1 << 22;

/// A GPU takes as long to send a few bytes as this many, so planes well below it are fetched together.
const BLOCK_BYTES: usize = 1 << 18;

/// For each field, the last block that was fetched: its first byte, and its bytes.
#[derive(Default)]
pub(super) struct ReadAhead(Mutex<HashMap<Field, (usize, Vec<u8>)>>);

impl ReadAhead {
    /// Must precede whatever changes a field.
    pub fn forget(&self) {
        lock(&self.0).clear();
    }
}

/// Calls a generic method with the Rust type of an element as its first parameter.
macro_rules! with_element {
    ($element:expr, $receiver:ident.$method:ident($($argument:expr),*)) => {
        match $element {
            Element::U8 => $receiver.$method::<u8, _>($($argument),*),
            Element::U16 => $receiver.$method::<u16, _>($($argument),*),
            Element::I32 => $receiver.$method::<i32, _>($($argument),*),
            Element::I64 => $receiver.$method::<i64, _>($($argument),*),
            Element::F32 => $receiver.$method::<f32, _>($($argument),*),
            Element::F64 => $receiver.$method::<f64, _>($($argument),*),
            Element::Dd => unreachable!("a loaded program is split into words"),
        }
    };
}

pub(super) fn convert<From: Number, To: Number>(number: From) -> To {
    To::from_scalar(number.to_scalar())
}

impl Loaded {
    fn layout_of(&self, field: Field) -> &Layout {
        &self.layouts[self.program[field].space]
    }

    /// Returns the runs of the field if it could be an index.
    pub fn fill_field<T: Number>(
        &self,
        field: Field,
        fill: impl Fn([usize; 2], &mut [T]) + Sync,
    ) -> Result<Option<Vec<IndexRun>>> {
        self.read_ahead.forget();
        with_element!(self.program[field].element, self.fill_stored(field, &fill))
    }

    fn fill_stored<Stored: Number + PartialEq, T: Number>(
        &self,
        field: Field,
        fill: &(dyn Fn([usize; 2], &mut [T]) + Sync),
    ) -> Result<Option<Vec<IndexRun>>> {
        let (layout, region) = (self.layout_of(field), self.program[field].region);
        let ([width, height, _], span) = (layout.grid.extents(), layout.span(Axis::X));
        let is_index =
            region.is_none() && matches!(Stored::ELEMENT, Element::U8 | Element::U16 | Element::I32);
        let (rows_per_plane, first_row) = (height + 2 * layout.halo[1], -(layout.halo[1] as i32));
        let rows = layout.span(Axis::Z).len() * rows_per_plane;
        let position = |row: usize| {
            [
                first_row + (row % rows_per_plane) as i32,
                layout.span(Axis::Z).start + (row / rows_per_plane) as i32,
            ]
        };
        let fill_row = |values: &mut Vec<T>, (row, stored): (usize, &mut [Stored])| {
            let [y, z] = position(row);
            stored.fill(Stored::default());
            let (Some(own_y), Some(own_z)) =
                (layout.grid.resolve(Axis::Y, y.into()), layout.grid.resolve(Axis::Z, z.into()))
            else {
                return Vec::new();
            };
            values.fill(T::default());
            fill([own_y, own_z], values);
            let before = span.start.unsigned_abs() as usize;
            stored[before..].iter_mut().zip(&*values).for_each(|(cell, &value)| *cell = convert(value));
            for x in (span.start..0).chain(width as i32..span.end) {
                stored[(x - span.start) as usize] = convert(values[x.rem_euclid(width as i32) as usize]);
            }
            if is_index && [y, z] == [own_y as i32, own_z as i32] {
                return Census::survey_row(layout, [own_y, own_z], &stored[before..before + width], convert);
            }
            Vec::new()
        };

        let mut paged = region.map(|region| {
            (self.census.directory(layout, region), vec![Stored::default(); self.length::<Stored>(field)])
        });
        let batch_rows = (BATCH_ELEMENTS / layout.pitch).clamp(1, rows);
        let (mut runs, mut batch) = (Vec::new(), vec![Stored::default(); batch_rows * layout.pitch]);
        for first in (0..rows).step_by(batch_rows) {
            let batch = &mut batch[..batch_rows.min(rows - first) * layout.pitch];
            let numbered = (first..rows).into_par_iter().zip(batch.par_chunks_mut(layout.pitch));
            runs.par_extend(numbered.map_init(|| vec![T::default(); width], fill_row).flatten_iter());
            let [y, z] = position(first);
            let start = layout.element([span.start, y, z]);
            match &mut paged {
                Some((directory, pages)) => keep_members(directory, start, batch, pages),
                None => self.device.write(
                    self.memory.field(field),
                    start * size_of::<Stored>(),
                    bytemuck::cast_slice(batch),
                )?,
            }
        }
        if let Some((_, pages)) = paged {
            self.device.write(self.memory.field(field), 0, bytemuck::cast_slice(&pages))?;
        }
        Ok(is_index.then_some(runs))
    }

    fn length<Stored>(&self, field: Field) -> usize {
        self.memory.field(field).len() / size_of::<Stored>()
    }

    pub fn read_plane<T: Number>(&self, field: Field, z: usize) -> Result<Vec<T>> {
        let depth = self.layout_of(field).grid.extents()[2];
        if z >= depth {
            return Err(DeviceError::Invalid(format!("the grid has {depth} planes, so no plane {z}")));
        }
        with_element!(self.program[field].element, self.read_stored(field, z))
    }

    fn read_stored<Stored: Number, T: Number>(&self, field: Field, z: usize) -> Result<Vec<T>> {
        let ([width, height, _], pitch) = (self.layout_of(field).grid.extents(), self.layout_of(field).pitch);
        let (start, buffer) = (self.layout_of(field).element([0, 0, z as i32]), self.memory.field(field));
        let padded: Vec<Stored> = match self.program[field].region {
            None => self.read_dense(field, start, height * pitch)?,
            Some(region) => self.read_pages(buffer, region, start, height * pitch)?,
        };
        let mut plane = Vec::with_capacity(width * height);
        padded
            .chunks(pitch)
            .for_each(|row| plane.extend(row[..width].iter().map(|&cell| convert::<_, T>(cell))));
        Ok(plane)
    }

    fn read_dense<Stored: Number>(&self, field: Field, start: usize, count: usize) -> Result<Vec<Stored>> {
        let (buffer, [from, length]) =
            (self.memory.field(field), [start, count].map(|n| n * size_of::<Stored>()));
        if self.device.info().target.dialect == Dialect::C || 8 * length > BLOCK_BYTES {
            return self.read(buffer, start, count);
        }
        let mut blocks = lock(&self.read_ahead.0);
        let (first, bytes) = blocks.entry(field).or_default();
        if from < *first || from + length > *first + bytes.len() {
            (*bytes, *first) = (self.read(buffer, from, BLOCK_BYTES.min(buffer.len() - from))?, from);
        }
        let mut elements = vec![Stored::default(); count];
        bytemuck::cast_slice_mut(&mut elements).copy_from_slice(&bytes[from - *first..][..length]);
        Ok(elements)
    }

    /// Some whole pages' worth of the layout's elements, from a confined field.
    fn read_pages<Stored: Number>(
        &self,
        buffer: &Buffer,
        region: Region,
        start: usize,
        count: usize,
    ) -> Result<Vec<Stored>> {
        let words = ENTRY_BYTES / size_of::<i32>();
        let entries: Vec<i32> =
            self.read(&self.memory.directories[region.index()], start / PAGE * words, count / PAGE * words)?;
        let pages = || entries.iter().step_by(words).map(|&page| page as u32 as usize);
        // Pages are numbered in the order of memory, so those of a stretch are neighbours.
        let first = pages().find(|&page| page != 0).unwrap_or(0);
        let stored: Vec<Stored> =
            self.read(buffer, first * PAGE, pages().filter(|&page| page != 0).count() * PAGE)?;
        let empty = [Stored::default(); PAGE];
        Ok(pages()
            .flat_map(|page| if page == 0 { &empty } else { &stored[(page - first) * PAGE..][..PAGE] })
            .copied()
            .collect())
    }

    fn read<Stored: Number>(&self, buffer: &Buffer, start: usize, count: usize) -> Result<Vec<Stored>> {
        let mut elements = vec![Stored::default(); count];
        self.device.read(buffer, start * size_of::<Stored>(), bytemuck::cast_slice_mut(&mut elements))?;
        Ok(elements)
    }

    pub fn write_table<T: Number>(&self, table: Table, entries: &[T]) -> Result<()> {
        let declaration = &self.program[table];
        check_rows(declaration, entries.len())?;
        with_element!(declaration.ty.element(), self.write_rows(table, entries))
    }

    fn write_rows<Stored: Number, T: Number>(&self, table: Table, entries: &[T]) -> Result<()> {
        let (columns, TableLayout { row_stride, column_stride, .. }) =
            (self.program[table].columns, self.layouts[table]);
        // Rows that lie in one piece go in one write, and otherwise each column does.
        let together = if column_stride == 1 { columns } else { 1 };
        for first in (0..columns).step_by(together) {
            let mut stored = vec![Stored::default(); entries.len() / columns * row_stride];
            for (stored, row) in stored.chunks_mut(row_stride).zip(entries.chunks(columns)) {
                stored
                    .iter_mut()
                    .zip(&row[first..][..together])
                    .for_each(|(stored, &entry)| *stored = convert(entry));
            }
            let start = first * column_stride * size_of::<Stored>();
            self.device.write(&self.memory.tables[table.index()], start, bytemuck::cast_slice(&stored))?;
        }
        Ok(())
    }

    pub fn read_table<T: Number>(&self, table: Table) -> Result<Vec<T>> {
        with_element!(self.program[table].ty.element(), self.read_rows(table))
    }

    fn read_rows<Stored: Number, T: Number>(&self, table: Table) -> Result<Vec<T>> {
        let (declaration, layout) = (&self.program[table], self.layouts[table]);
        let stored: Vec<Stored> = self.read(&self.memory.tables[table.index()], 0, layout.entries)?;
        let places = (0..declaration.rows).flat_map(|row| {
            (0..declaration.columns)
                .map(move |column| row * layout.row_stride + column * layout.column_stride)
        });
        Ok(places.map(|place| convert(stored[place])).collect())
    }
}

pub(super) fn check_rows(declaration: &TableDeclaration, entries: usize) -> Result<()> {
    let TableDeclaration { name, rows, columns, .. } = declaration;
    if entries > rows * columns || !entries.is_multiple_of(*columns) {
        return Err(DeviceError::Invalid(format!(
            "{entries} entries are not whole rows of table `{name}`, which has {rows} rows of {columns}"
        )));
    }
    Ok(())
}

/// Copies those of the layout's elements from `start` on that lie in a region to their pages.
fn keep_members<Stored: Copy>(
    directory: &Directory,
    start: usize,
    elements: &[Stored],
    pages: &mut [Stored],
) {
    for (element, &value) in (start..).zip(elements) {
        if let Some(place) = directory.place(element) {
            pages[place] = value;
        }
    }
}
