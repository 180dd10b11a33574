//! Declaring what a program stores.

use std::collections::HashSet;

use crate::graph::Op;
use crate::grid::{Cell, CellBox, Grid};
use crate::program::{
    Chain, ChainDefinition, Field, FieldDeclaration, Program, Region, RegionDeclaration, RegionShape,
    Routine, RoutineDefinition, Space, Table, TableDeclaration,
};
use crate::space::SpaceDefinition;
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
    /// The grid on which things are being declared.
    space: Space,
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
        check_size(&grid)?;
        let spaces = vec![SpaceDefinition::independent(grid)];
        let program = Self {
            spaces,
            fields: vec![],
            tables: vec![],
            regions: vec![],
            chains: vec![],
            routines: vec![],
        };
        let mut tracer = Tracer { program, precision, space: Space(0), error: None };
        let handles = describe(&mut tracer);
        tracer.error.map_or(Ok((tracer.program, handles)), Err)
    }
}

impl Tracer {
    /// The grid on which fields, regions and chains are now declared.
    pub fn grid(&self) -> Grid {
        self.program[self.space].grid
    }

    /// The handle of that grid.
    pub fn current_space(&self) -> Space {
        self.space
    }

    /// A further grid. Other grids reach its fields by [`Field::gather`].
    pub fn space(&mut self, grid: Grid) -> Space {
        self.declare_space(SpaceDefinition::independent(grid))
    }

    /// A grid that halves some axes of the current one, whose chains can then read and update its fields
    /// directly; see [`SpaceDefinition`].
    pub fn coarser_space(&mut self, grid: Grid) -> Space {
        let definition = SpaceDefinition::coarser(grid, self.space, &self.grid()).unwrap_or_else(|| {
            self.fail(format!("{grid:?} does not halve axes of {:?}", self.grid()));
            SpaceDefinition::independent(grid)
        });
        self.declare_space(definition)
    }

    /// Runs `describe` with another grid as the current one.
    pub fn on<T>(&mut self, space: Space, describe: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.space, space);
        let handles = describe(self);
        self.space = outer;
        handles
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
        if self.program[region].space != self.space {
            self.fail(format!("field `{name}` is confined to a region of another grid"));
        }
        self.declare_field(name, self.real().element(), Some(region))
    }

    /// A real table.
    pub fn table(&mut self, name: &str, rows: usize, columns: usize) -> Table {
        self.table_of(name, self.real(), rows, columns)
    }

    /// A table of any numeric type.
    pub fn table_of(&mut self, name: &str, ty: Type, rows: usize, columns: usize) -> Table {
        let most = if ty == Type::Dd { MAX_TABLE_ENTRIES / 2 } else { MAX_TABLE_ENTRIES };
        if ty == Type::Bool || columns == 0 || rows.max(1).saturating_mul(columns) > most {
            self.fail(format!(
                "table `{name}` must hold numbers, in at least one column and at most 2^{} entries",
                most.ilog2()
            ));
        }
        self.program.tables.push(TableDeclaration { name: identifier(name), ty, rows, columns });
        Table(self.program.tables.len() - 1)
    }

    /// The region that is the union of some boxes.
    pub fn boxes(&mut self, boxes: &[CellBox]) -> Region {
        let extents = self.grid().extents();
        let overhangs =
            |cells: &&CellBox| cells.0.iter().zip(extents).any(|(range, extent)| range.end > extent);
        if let Some(outside) = boxes.iter().find(overhangs) {
            self.fail(format!("the box {:?} reaches outside the grid of {extents:?} cells", outside.0));
        }
        let filled = boxes.iter().filter(|cells| !cells.0.iter().any(|range| range.is_empty()));
        let shape = RegionShape::Boxes(filled.cloned().collect());
        self.program.regions.push(RegionDeclaration { space: self.space, shape });
        Region(self.program.regions.len() - 1)
    }

    /// The region of some distinct cells, numbered in the order given.
    pub fn points(&mut self, name: &str, cells: &[Cell]) -> Points {
        let (whole, mut seen) = (self.grid().whole(), HashSet::new());
        if let Some(cell) = cells.iter().find(|&&cell| !whole.contains(cell) || !seen.insert(cell)) {
            self.fail(format!("cell {cell:?} of `{name}` is outside the grid or listed twice"));
        }
        let region = Region(self.program.regions.len());
        let numbers = self.declare_field(name, Element::I32, Some(region));
        let shape = RegionShape::Points { cells: cells.to_vec(), numbers };
        self.program.regions.push(RegionDeclaration { space: self.space, shape });
        Points { region, numbers }
    }

    /// Traces a chain. Values exist only while `describe` runs.
    pub fn chain(&mut self, name: &str, describe: impl FnOnce(&mut ChainTracer)) -> Chain {
        let empty = ChainDefinition::empty(identifier(name), self.space);
        let definition =
            trace_chain(&self.program, self.precision, empty.clone(), describe).unwrap_or_else(|error| {
                self.fail(format!("in chain `{name}`: {error}"));
                empty
            });
        self.program.chains.push(definition);
        Chain(self.program.chains.len() - 1)
    }

    /// Joins chains into a routine. None of them may read its step counter.
    pub fn routine(&mut self, name: &str, chains: &[Chain]) -> Routine {
        let counts =
            |chain: &&Chain| self.program[**chain].graph.nodes().any(|(_, node)| node.op == Op::Step(0));
        if let Some(&chain) = chains.iter().find(counts) {
            self.fail(format!(
                "chain `{}` reads its step, so it cannot be in a routine",
                self.program[chain].name
            ));
        }
        self.program.routines.push(RoutineDefinition { name: identifier(name), chains: chains.to_vec() });
        Routine(self.program.routines.len() - 1)
    }

    fn declare_space(&mut self, definition: SpaceDefinition) -> Space {
        if let Err(TraceError(message)) = check_size(&definition.grid) {
            self.fail(message);
        }
        self.program.spaces.push(definition);
        Space(self.program.spaces.len() - 1)
    }

    fn declare_field(&mut self, name: &str, element: Element, region: Option<Region>) -> Field {
        self.program.fields.push(FieldDeclaration {
            name: identifier(name),
            element,
            space: self.space,
            region,
        });
        Field(self.program.fields.len() - 1)
    }

    fn fail(&mut self, message: String) {
        self.error.get_or_insert(TraceError(message));
    }
}

fn check_size(grid: &Grid) -> Result<(), TraceError> {
    if grid.extents().iter().all(|extent| (1..=MAX_EXTENT).contains(extent)) && grid.cells() <= MAX_CELLS {
        return Ok(());
    }
    Err(TraceError(format!(
        "a grid has 1 to 2^30 cells along each axis and at most 2^44 in all, not {:?}",
        grid.extents()
    )))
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
