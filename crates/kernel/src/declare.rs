//! Declaring what a program stores.

use std::collections::HashSet;

use crate::grid::{Cell, CellBox, Grid};
use crate::program::{Chain, Field, FieldDeclaration, Program, Region, RegionShape, Table, TableDeclaration};
use crate::trace::{ChainTracer, TraceError, trace_chain};
use crate::types::{Element, Precision, Type};
use crate::value::{Sample, Value};

/// Positions along an axis, halos included, must fit an `i32`.
const MAX_EXTENT: usize = 1 << 30;
/// Sizes in bytes, with halos around thin grids, must fit 64 bits.
const MAX_CELLS: usize = 1 << 44;
/// Entries, with each row padded for vector loads, must be addressable by a `u32`.
const MAX_TABLE_ENTRIES: usize = 1 << 30;

/// Declares the parts of a program. Mistakes are collected, and [`Program::trace`] returns the first.
#[derive(Debug)]
pub struct Tracer {
    program: Program,
    precision: Precision,
    error: Option<TraceError>,
}

/// A region of listed cells.
#[derive(Clone, Copy, Debug)]
pub struct Points {
    /// The cells.
    pub region: Region,
    numbers: Field,
}

impl Points {
    /// The cell's place in the list; 0 for a cell that is not listed.
    pub fn number(self) -> Value {
        self.numbers.here()
    }
}

impl Program {
    /// Runs `describe` once and returns the program that it declared, with whatever handles it returns.
    pub fn trace<T>(
        grid: Grid,
        precision: Precision,
        describe: impl FnOnce(&mut Tracer) -> T,
    ) -> Result<(Self, T), TraceError> {
        if grid.extents().iter().any(|extent| !(1..=MAX_EXTENT).contains(extent)) || grid.cells() > MAX_CELLS
        {
            return Err(TraceError(format!(
                "a grid has 1 to 2^30 cells along each axis and at most 2^44 in all, not {:?}",
                grid.extents()
            )));
        }
        let program = Self { grid, fields: vec![], tables: vec![], regions: vec![], chains: vec![] };
        let mut tracer = Tracer { program, precision, error: None };
        let handles = describe(&mut tracer);
        tracer.error.map_or(Ok((tracer.program, handles)), Err)
    }
}

impl Tracer {
    /// The grid of the program.
    pub fn grid(&self) -> Grid {
        self.program.grid
    }

    /// The type of real values.
    pub fn real(&self) -> Type {
        self.precision.real()
    }

    /// A real field.
    pub fn field(&mut self, name: &str) -> Field {
        self.field_of(name, self.real().element())
    }

    /// A field of any element. An integer field that a chain reads only at the cell itself, and does not
    /// change, is read once for a whole tile wherever it is constant.
    pub fn field_of(&mut self, name: &str, element: Element) -> Field {
        self.declare_field(name, element, None)
    }

    /// A real field that is stored only in a region and is zero elsewhere. It cannot be read at an offset.
    pub fn confined_field(&mut self, name: &str, region: Region) -> Field {
        self.declare_field(name, self.real().element(), Some(region))
    }

    /// A real table.
    pub fn table(&mut self, name: &str, rows: usize, columns: usize) -> Table {
        self.table_of(name, self.real(), rows, columns)
    }

    /// A table of any numeric type.
    pub fn table_of(&mut self, name: &str, ty: Type, rows: usize, columns: usize) -> Table {
        if ty == Type::Bool || columns == 0 || rows.max(1).saturating_mul(columns) > MAX_TABLE_ENTRIES {
            self.fail(format!(
                "table `{name}` must hold numbers, in at least one column and at most 2^30 entries"
            ));
        }
        self.program.tables.push(TableDeclaration { name: identifier(name), ty, rows, columns });
        Table(self.program.tables.len() - 1)
    }

    /// The region that is the union of some boxes.
    pub fn boxes(&mut self, boxes: &[CellBox]) -> Region {
        let extents = self.program.grid.extents();
        let overhangs =
            |cells: &&CellBox| cells.0.iter().zip(extents).any(|(range, extent)| range.end > extent);
        if let Some(outside) = boxes.iter().find(overhangs) {
            self.fail(format!("the box {:?} reaches outside the grid of {extents:?} cells", outside.0));
        }
        let filled = boxes.iter().filter(|cells| !cells.0.iter().any(|range| range.is_empty()));
        self.program.regions.push(RegionShape::Boxes(filled.cloned().collect()));
        Region(self.program.regions.len() - 1)
    }

    /// The region of some distinct cells, numbered in the order given.
    pub fn points(&mut self, name: &str, cells: &[Cell]) -> Points {
        let (whole, mut seen) = (self.program.grid.whole(), HashSet::new());
        if let Some(cell) = cells.iter().find(|&&cell| !whole.contains(cell) || !seen.insert(cell)) {
            self.fail(format!("cell {cell:?} of `{name}` is outside the grid or listed twice"));
        }
        let region = Region(self.program.regions.len());
        let numbers = self.declare_field(name, Element::I32, Some(region));
        self.program.regions.push(RegionShape::Points { cells: cells.to_vec(), numbers });
        Points { region, numbers }
    }

    /// Traces a chain. Values exist only while `describe` runs.
    pub fn chain(&mut self, name: &str, describe: impl FnOnce(&mut ChainTracer)) -> Chain {
        let definition = trace_chain(&self.program, self.precision, name, describe).unwrap_or_else(|error| {
            self.fail(format!("in chain `{name}`: {error}"));
            Default::default()
        });
        self.program.chains.push(definition);
        Chain(self.program.chains.len() - 1)
    }

    fn declare_field(&mut self, name: &str, element: Element, region: Option<Region>) -> Field {
        self.program.fields.push(FieldDeclaration { name: identifier(name), element, region });
        Field(self.program.fields.len() - 1)
    }

    fn fail(&mut self, message: String) {
        self.error.get_or_insert(TraceError(message));
    }
}

/// A name that is safe in generated source, whatever text it came from.
pub(crate) fn identifier(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined: String = words.collect::<Vec<_>>().join("_").to_ascii_lowercase().chars().take(40).collect();
    if joined.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
        joined
    } else {
        format!("v{joined}")
    }
}
