//! The buffers of a program.

use std::collections::HashMap;

use fieldsmith_compiler::{Census, Layouts, PAGE, most_pages};
use fieldsmith_kernel::{Element, Field, Program, Region, RegionShape, Table};

use crate::error::Result;
use crate::{Buffer, Device};

/// The bytes of one entry of a region's directory.
pub(super) const ENTRY_BYTES: usize = 8;

pub(super) struct Memory {
    /// Two buffers for a field that some chain both reads and updates, and one for the others.
    fields: Vec<Vec<Buffer>>,
    /// Which of each field's buffers holds its current value.
    pub current: Vec<usize>,
    pub tables: Vec<Buffer>,
    pub directories: Vec<Buffer>,
    pages: Vec<usize>,
    /// The step at which the launches now queued begin.
    pub counter: Buffer,
}

impl Memory {
    /// The points of a region are numbered in order, unless it is `renumbered`.
    pub fn new(
        device: &Device,
        program: &Program,
        layouts: &Layouts,
        census: &Census,
        renumbered: &HashMap<Region, Vec<usize>>,
    ) -> Result<Self> {
        let mut memory = Self {
            fields: Vec::new(),
            current: vec![0; program.fields().len()],
            tables: program
                .tables()
                .map(|table| device.allocate(table_bytes(program, layouts, table)))
                .collect::<Result<_>>()?,
            directories: Vec::new(),
            pages: Vec::new(),
            counter: device.allocate(size_of::<i32>())?,
        };
        let mut point_numbers = Vec::new();
        for region in program.regions() {
            let layout = &layouts[program[region].space];
            let directory = census.directory(layout, region);
            let buffer = device.allocate(directory.entries.len() * ENTRY_BYTES)?;
            device.write(&buffer, 0, bytemuck::cast_slice(&directory.entries))?;
            memory.directories.push(buffer);
            memory.pages.push(directory.pages);
            if let RegionShape::Points { cells, numbers } = &program[region].shape {
                let mut pages = vec![0; directory.pages * PAGE];
                for (number, &[x, y, z]) in cells.iter().enumerate() {
                    let number = renumbered.get(&region).map_or(number, |numbers| numbers[number]);
                    let run =
                        fieldsmith_compiler::Run { x: x as i32..x as i32 + 1, y: y as i32, z: z as i32 };
                    let places = layout
                        .images(&run)
                        .filter_map(|at| directory.place(layout.element([at.x.start, at.y, at.z])));
                    places.for_each(|place| pages[place] = number as i32);
                }
                point_numbers.push((*numbers, pages));
            }
        }
        for field in program.fields() {
            let declaration = &program[field];
            let bytes = memory.array_bytes(
                declaration.element,
                declaration.region.map_or(Ok(layouts[declaration.space].elements), Err),
            );
            memory
                .fields
                .push((0..copies(program, field)).map(|_| device.allocate(bytes)).collect::<Result<_>>()?);
        }
        for (field, pages) in point_numbers {
            device.write(memory.field(field), 0, bytemuck::cast_slice(&pages))?;
        }
        Ok(memory)
    }

    /// The size of an array of some elements, or of the pages of a region.
    pub fn array_bytes(&self, element: Element, size: std::result::Result<usize, Region>) -> usize {
        element.bytes() * size.unwrap_or_else(|region| self.pages[region.index()] * PAGE)
    }

    /// The buffer with a field's current value.
    pub fn field(&self, field: Field) -> &Buffer {
        self.version(field, 0)
    }

    /// The buffer that will hold a field after it has been swapped some times.
    pub fn version(&self, field: Field, swaps: usize) -> &Buffer {
        let buffers = &self.fields[field.index()];
        &buffers[(self.current[field.index()] + swaps) % buffers.len()]
    }

    pub fn is_single(&self, field: Field) -> bool {
        self.fields[field.index()].len() == 1
    }

    pub fn swap(&mut self, fields: &[Field]) {
        for index in fields.iter().map(|field| field.index()) {
            self.current[index] = (self.current[index] + 1) % self.fields[index].len();
        }
    }

    pub fn bytes(&self) -> u64 {
        self.fields
            .iter()
            .flatten()
            .chain(&self.tables)
            .chain(&self.directories)
            .map(|buffer| buffer.len() as u64)
            .sum()
    }
}

pub(super) fn bytes_needed(program: &Program, layouts: &Layouts) -> u64 {
    let fields = program.fields().map(|field| {
        let (declaration, layout) = (&program[field], &layouts[program[field].space]);
        let elements = declaration
            .region
            .map_or(layout.elements, |region| most_pages(layout, &program[region].shape) * PAGE);
        copies(program, field) * elements * declaration.element.bytes()
    });
    let directories =
        program.regions().map(|region| layouts[program[region].space].elements / PAGE * ENTRY_BYTES);
    let tables = program.tables().map(|table| table_bytes(program, layouts, table));
    fields.chain(directories).chain(tables).fold(0, |total, bytes| total.saturating_add(bytes as u64))
}

fn copies(program: &Program, field: Field) -> usize {
    let mut updaters = program.chains().filter(|&chain| program[chain].update_of(field).is_some());
    1 + usize::from(updaters.any(|chain| program[chain].inputs().any(|input| input == field)))
}

fn table_bytes(program: &Program, layouts: &Layouts, table: Table) -> usize {
    layouts[table].entries * program[table].ty.bytes()
}
