//! Where cells, confined cells and table entries lie in a device's memory.

use std::ops::Range;

use fieldsmith_kernel::{Axis, Grid, Program, TableDeclaration};

use crate::pass::Pass;
use crate::target::{Dialect, Target};
use crate::windows::Windows;

/// Confined fields are stored in pages of this many cells of a row. No vector is wider.
pub const PAGE: usize = 16;

/// The layout that all dense fields of a program share: rows of `[z, y, x]` with a halo all round.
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

impl Layout {
    /// A layout whose halos are deep enough for the longest pass worth trying on the target.
    pub fn new(program: &Program, target: &Target) -> Self {
        let grid = *program.grid();
        // Halos cost memory on every face of a volume, where few steps a pass pay anyway.
        let deepest = if grid.axes().len() == 3 { 6 } else { 16 };
        let mut halo = [0; 3];
        for chain in program.chains() {
            let reach = Windows::new(&Pass::fuse(program, chain, 1)).reach().widest();
            let farthest = reach.into_iter().max().unwrap_or(0).max(1);
            let steps = if program[chain].updates.is_empty() { 1 } else { (deepest / farthest).max(2) };
            halo = std::array::from_fn(|axis| halo[axis].max(steps * reach[axis]));
        }
        let [width, height, depth] = grid.extents();
        let alignment = if target.dialect == Dialect::C { PAGE } else { 2 * PAGE };
        let gap = if grid.is_periodic(Axis::X) { 2 * halo[0] } else { halo[0] };
        let pitch = (width + gap).next_multiple_of(alignment);
        let plane = pitch * (height + 2 * halo[1]);
        // Whole vectors and groups of stages read a little past the halo, and discard what they find.
        let margin = (halo[1] * pitch + 2 * halo[0] + PAGE).next_multiple_of(alignment);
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

    /// Whether offsets into a field need 64 bits.
    pub(crate) fn is_huge(&self) -> bool {
        self.elements + PAGE > i32::MAX as usize
    }
}

/// Entries from one row of a table to the next: rows are padded for 16-byte loads. A table is stored with
/// one more row than it has, of zeros, to which every row out of range is clamped.
pub fn table_stride(table: &TableDeclaration) -> usize {
    if table.columns <= 2 { table.columns } else { table.columns.next_multiple_of(4) }
}
