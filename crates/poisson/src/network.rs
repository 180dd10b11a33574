//! The discrete problem that every solver of this crate poses: a network of conductances on a grid.

use std::sync::Arc;

use fieldsmith_kernel::{Axis, Cell, Grid, Offset};
use rayon::prelude::*;

/// The `[y, z]` of a row of cells.
pub type Row = [usize; 2];

/// A symmetric, positive semi-definite operator on the cells of a grid:
///
/// (A u)ᵢ = Σ c (uᵢ − uⱼ) + groundᵢ uᵢ, summed over the links that touch cell i.
///
/// A cell with no links and no ground is not an unknown, and stays zero.
pub trait Network: Sync {
    /// The grid of unknowns. Links wrap around its periodic axes.
    fn grid(&self) -> Grid;

    /// Where each kind of link leads, at most one cell along each axis. Of two opposite offsets only one is
    /// listed: finite volumes have 2 or 3, and trilinear elements up to 13.
    fn offsets(&self) -> &[Offset];

    /// Overwrites `out` with the conductance from each cell of a row to the cell at `offsets()[link]`. It is
    /// zero where that leaves the grid or comes back to the same cell, and may be negative for elements.
    fn conductances(&self, link: usize, row: Row, out: &mut [f64]);

    /// Overwrites `out` with the conductance from each cell of a row to a potential of zero.
    fn ground(&self, row: Row, out: &mut [f64]);
}

macro_rules! forward_network {
    ($($pointer:ty where N: $($bound:ident)?),*) => {$(
        impl<N: Network + ?Sized $(+ $bound)?> Network for $pointer {
            fn grid(&self) -> Grid {
                (**self).grid()
            }

            fn offsets(&self) -> &[Offset] {
                (**self).offsets()
            }

            fn conductances(&self, link: usize, row: Row, out: &mut [f64]) {
                (**self).conductances(link, row, out);
            }

            fn ground(&self, row: Row, out: &mut [f64]) {
                (**self).ground(row, out);
            }
        }
    )*};
}

forward_network!(&N where N:, Arc<N> where N: Send);

/// The links of finite volumes: one step up each axis of a grid.
pub fn face_offsets(grid: &Grid) -> Vec<Offset> {
    grid.axes().iter().map(|&axis| Axis::ALL.map(|other| i32::from(other == axis))).collect()
}

/// The cell at an offset from another, if it lies in the grid.
pub fn neighbour(grid: &Grid, cell: Cell, offset: Offset) -> Option<Cell> {
    let along = |axis: Axis| grid.resolve(axis, cell[axis.index()] as i64 + i64::from(offset[axis.index()]));
    Some([along(Axis::X)?, along(Axis::Y)?, along(Axis::Z)?])
}

/// A network whose numbers are all held in memory.
#[derive(Clone, Debug)]
pub struct StoredNetwork {
    grid: Grid,
    offsets: Vec<Offset>,
    links: Vec<Vec<f64>>,
    ground: Vec<f64>,
}

impl StoredNetwork {
    /// `conductance` is asked for each cell, kind of link and distinct cell that the link leads to.
    pub fn new(
        grid: Grid,
        offsets: Vec<Offset>,
        conductance: impl Fn(Cell, usize, Cell) -> f64 + Sync,
        ground: impl Fn(Cell) -> f64 + Sync,
    ) -> Self {
        let [width, height, _] = grid.extents();
        let cells = || {
            let numbers = (0..grid.cells()).into_par_iter();
            numbers.map(|number| [number % width, number / width % height, number / (width * height)])
        };
        let of_link = |(link, &offset)| {
            let other = |cell| neighbour(&grid, cell, offset).filter(|&other| other != cell);
            cells().map(|cell| other(cell).map_or(0.0, |other| conductance(cell, link, other))).collect()
        };
        let links = offsets.iter().enumerate().map(of_link).collect();
        Self { grid, offsets, links, ground: cells().map(&ground).collect() }
    }

    fn copy_row(&self, values: &[f64], [y, z]: Row, out: &mut [f64]) {
        let [width, height, _] = self.grid.extents();
        out.copy_from_slice(&values[(z * height + y) * width..][..width]);
    }
}

impl Network for StoredNetwork {
    fn grid(&self) -> Grid {
        self.grid
    }

    fn offsets(&self) -> &[Offset] {
        &self.offsets
    }

    fn conductances(&self, link: usize, row: Row, out: &mut [f64]) {
        self.copy_row(&self.links[link], row, out);
    }

    fn ground(&self, row: Row, out: &mut [f64]) {
        self.copy_row(&self.ground, row, out);
    }
}
