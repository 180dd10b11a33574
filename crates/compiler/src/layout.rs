//! Where cells, confined cells and table entries lie in a device's memory.

use std::ops::{Index, Range};

use fieldsmith_kernel::{Axis, Chain, Grid, Op, Program, Space, Table};

use crate::pass::{Pass, is_repeatable};
use crate::target::{Dialect, Target};
use crate::windows::Windows;

/// Confined fields are stored in pages of this many cells of a row. No vector is wider.
pub const PAGE: usize = 16;

/// The layout that all dense fields of a grid share: rows of `[z, y, x]` with a halo all round.
///
/// The halo holds zeros, or on a periodic axis copies of the far side. Rows start on a page, and without
/// periodicity along x the gap between two rows is the halo of both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The grid.
    pub grid: Grid,
    /// Cells beyond each end of each axis.
    pub halo: [usize; 3],
    /// Elements from one row to the next.
    pub pitch: usize,
    /// Elements from one plane to the next.
    pub plane: usize,
    /// The element of the first cell.
    pub origin: usize,
    /// Elements in all.
    pub elements: usize,
}

/// Neighbouring cells of one row. Periodic images lie outside the grid, so positions have a sign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The cells along x.
    pub x: Range<i32>,
    /// The row.
    pub y: i32,
    /// The plane.
    pub z: i32,
}

/// Where the entries of a table lie. It is stored with one more row than it has, of zeros, to which every row
/// out of range is clamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableLayout {
    /// Entries from one row to the next. Rows are padded for 16-byte loads.
    pub row_stride: usize,
    /// Entries from one column to the next.
    pub column_stride: usize,
    /// Entries in all.
    pub entries: usize,
    /// Whether each column lies in one piece, so that a CPU can load a vector of a profile along x.
    pub(crate) is_transposed: bool,
}

/// The layout of every grid and table of a program on one target.
#[derive(Clone, Debug)]
pub struct Layouts {
    grids: Vec<Layout>,
    tables: Vec<TableLayout>,
    parts: Vec<Range<i32>>,
}

impl Layouts {
    /// Layouts whose halos are deep enough for the longest pass worth trying on the target.
    pub fn new(program: &Program, target: &Target) -> Self {
        let mut grids: Vec<Layout> = Vec::new();
        for space in program.spaces() {
            let definition = &program[space];
            let finer = definition.finer.map_or([0; 3], |finer| grids[finer.index()].halo);
            let least =
                [0, 1, 2].map(|axis| if definition.halved[axis] { finer[axis] / 2 + 1 } else { finer[axis] });
            let chains = program.chains().filter(|&chain| program[chain].space == space);
            let halos = chains.map(|chain| halo_of(program, chain));
            let halo = halos.fold(least, |most, halo| [0, 1, 2].map(|axis| most[axis].max(halo[axis])));
            grids.push(Layout::new(definition.grid, halo, target, false));
        }
        Self {
            grids,
            tables: program.tables().map(|table| TableLayout::new(program, table, target)).collect(),
            parts: Vec::new(),
        }
    }

    /// Those of a [slab](fieldsmith_kernel::Slab), which allow no pass that reads beyond its ghosts. Its own planes are
    /// given as one or two `parts`, which streamed passes compute in turn. No page holds cells of two planes.
    pub fn of_slab(program: &Program, target: &Target, ghosts: usize, parts: Vec<Range<i32>>) -> Self {
        let mut layouts = Self { parts, ..Self::new(program, target) };
        let Layout { grid, halo: [x, y, z], .. } = layouts.grids[0];
        layouts.grids[0] = Layout::new(grid, [x, y, z.min(ghosts)], target, true);
        layouts
    }

    /// The parts of a slab; none for a whole grid.
    pub fn parts(&self) -> &[Range<i32>] {
        &self.parts
    }

    /// Whether offsets into some field need 64 bits.
    pub(crate) fn is_huge(&self) -> bool {
        self.grids.iter().any(|layout| layout.elements + PAGE > i32::MAX as usize)
    }
}

impl Index<Space> for Layouts {
    type Output = Layout;

    fn index(&self, space: Space) -> &Layout {
        &self.grids[space.index()]
    }
}

impl Index<Table> for Layouts {
    type Output = TableLayout;

    fn index(&self, table: Table) -> &TableLayout {
        &self.tables[table.index()]
    }
}

fn halo_of(program: &Program, chain: Chain) -> [usize; 3] {
    // Halos cost memory on every face of a volume, where few steps a pass pay anyway.
    let deepest = if program[program[chain].space].grid.axes().len() == 3 { 6 } else { 16 };
    let reach = Windows::new(&Pass::fuse(program, chain, 1)).reach().widest();
    let farthest = reach.into_iter().max().unwrap_or(0).max(1);
    let is_in_routine = program.routines().any(|routine| program[routine].chains.contains(&chain));
    let steps = if is_repeatable(program, chain) && !is_in_routine { (deepest / farthest).max(2) } else { 1 };
    reach.map(|cells| steps * cells)
}

impl TableLayout {
    fn new(program: &Program, table: Table, target: &Target) -> Self {
        let is_profile_in = |chain: Chain| {
            let graph = &program[chain].graph;
            graph.nodes().any(|(_, node)| {
                matches!(node.op, Op::Lookup(read, _, row) if read == table && graph[row].op == Op::Index(Axis::X))
            })
        };
        let (rows, columns) = (program[table].rows + 1, program[table].columns);
        if target.dialect == Dialect::C && program.chains().any(is_profile_in) {
            return Self { row_stride: 1, column_stride: rows, entries: rows * columns, is_transposed: true };
        }
        let row_stride = if columns <= 2 { columns } else { columns.next_multiple_of(4) };
        Self { row_stride, column_stride: 1, entries: rows * row_stride, is_transposed: false }
    }
}

impl Layout {
    fn new(grid: Grid, halo: [usize; 3], target: &Target, separates_rows: bool) -> Self {
        let [width, height, depth] = grid.extents();
        let alignment = if target.dialect == Dialect::C { PAGE } else { 2 * PAGE };
        let before = if separates_rows { halo[0].next_multiple_of(PAGE) } else { halo[0] };
        let gap = if grid.is_periodic(Axis::X) { before + halo[0] } else { halo[0] };
        let pitch = (width + gap).next_multiple_of(alignment);
        let plane = pitch * (height + 2 * halo[1]);
        // Whole vectors and groups of stages read a little past the halo, and discard what they find.
        let margin = (halo[1] * pitch + 2 * halo[0] + 2 * PAGE).next_multiple_of(alignment);
        Self {
            grid,
            halo,
            pitch,
            plane,
            origin: margin + halo[2] * plane + halo[1] * pitch,
            elements: 2 * margin + plane * (depth + 2 * halo[2]),
        }
    }

    /// The element of a position, which may lie in the halo.
    pub fn element(&self, [x, y, z]: [i32; 3]) -> usize {
        let distance = x as isize + y as isize * self.pitch as isize + z as isize * self.plane as isize;
        self.origin.wrapping_add_signed(distance)
    }

    /// The elements of some planes, from the halo before their first row to that after their last.
    pub fn planes(&self, planes: Range<i32>) -> Range<usize> {
        let (x, y) = (self.span(Axis::X), self.halo[1] as i32);
        let last_row = self.grid.extents()[1] as i32 + y - 1;
        self.element([x.start, -y, planes.start])..self.element([x.end, last_row, planes.end - 1])
    }

    /// The positions along an axis that hold values: the grid, and its halo if it is periodic.
    pub fn span(&self, axis: Axis) -> Range<i32> {
        let halo = if self.grid.is_periodic(axis) { self.halo[axis.index()] as i32 } else { 0 };
        -halo..self.grid.extents()[axis.index()] as i32 + halo
    }

    /// A run of the grid and its periodic images in the halo.
    pub fn images(&self, run: &Run) -> impl Iterator<Item = Run> {
        let along = move |axis: Axis, cells: Range<i32>| {
            let (span, period) = (self.span(axis), self.grid.extents()[axis.index()] as i32);
            let turns = (period - 1 - span.start) / period;
            (-turns..=turns)
                .map(move |turn| {
                    (cells.start + turn * period).max(span.start)..(cells.end + turn * period).min(span.end)
                })
                .filter(|image| !image.is_empty())
        };
        along(Axis::Z, run.z..run.z + 1).flat_map(move |z| {
            along(Axis::Y, run.y..run.y + 1).flat_map(move |y| {
                along(Axis::X, run.x.clone()).map(move |x| Run { x, y: y.start, z: z.start })
            })
        })
    }
}
