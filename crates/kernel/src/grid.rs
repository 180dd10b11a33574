//! Grids, their axes and boxes of cells.

use std::fmt;
use std::ops::Range;

/// A cell's position, as `[x, y, z]`. An axis that the grid lacks has position 0.
pub type Cell = [usize; 3];

/// A distance in cells, as `[x, y, z]`.
pub type Offset = [i32; 3];

/// An axis. Cells are stored `[z, y, x]`, so x is the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Axis {
    /// Along rows: the axis of SIMD lanes and of neighbouring threads.
    X,
    /// The middle axis, which only 3-D grids have.
    Y,
    /// The slowest axis, along which streamed schedules march.
    Z,
}

impl Axis {
    /// All three, in the order of a [`Cell`].
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// Its place in a [`Cell`] or an [`Offset`].
    pub fn index(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["x", "y", "z"][self.index()])
    }
}

/// A box of cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellBox(pub [Range<usize>; 3]);

impl CellBox {
    /// Whether the cell lies in it.
    pub fn contains(&self, cell: Cell) -> bool {
        self.0.iter().zip(cell).all(|(range, position)| range.contains(&position))
    }
}

/// A regular grid with axes x; x and z; or x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    dimensions: usize,
    extents: [usize; 3],
    periodic: [bool; 3],
}

impl Grid {
    /// A grid of `[x]`, `[x, z]` or `[x, y, z]` cells, beyond which everything reads as zero.
    ///
    /// # Panics
    /// If there are not one, two or three extents.
    pub fn new(cells: &[usize]) -> Self {
        let extents = match *cells {
            [x] => [x, 1, 1],
            [x, z] => [x, 1, z],
            [x, y, z] => [x, y, z],
            _ => panic!("a grid has one, two or three axes, not {}", cells.len()),
        };
        Self { dimensions: cells.len(), extents, periodic: [false; 3] }
    }

    /// The same grid with the two ends of an axis joined.
    #[must_use]
    pub fn periodic(mut self, axis: Axis) -> Self {
        self.periodic[axis.index()] = self.axes().contains(&axis);
        self
    }

    /// The axes that it has.
    pub fn axes(&self) -> &'static [Axis] {
        match self.dimensions {
            1 => &[Axis::X],
            2 => &[Axis::X, Axis::Z],
            _ => &Axis::ALL,
        }
    }

    /// Cells along x, y and z; 1 along an axis that it lacks.
    pub fn extents(&self) -> [usize; 3] {
        self.extents
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.extents.iter().fold(1, |product, &extent| product.saturating_mul(extent))
    }

    /// Whether the ends of an axis are joined.
    pub fn is_periodic(&self, axis: Axis) -> bool {
        self.periodic[axis.index()]
    }

    /// The box of all cells.
    pub fn whole(&self) -> CellBox {
        CellBox(self.extents.map(|extent| 0..extent))
    }

    /// The box of all cells in a range of one axis.
    pub fn slab(&self, axis: Axis, range: Range<usize>) -> CellBox {
        let mut slab = self.whole();
        slab.0[axis.index()] = range;
        slab
    }

    /// The position in the grid that a position on the unbounded axis stands for, if any.
    pub fn resolve(&self, axis: Axis, position: i64) -> Option<usize> {
        let extent = self.extents[axis.index()] as i64;
        let wrapped = if self.is_periodic(axis) { position.rem_euclid(extent) } else { position };
        (0..extent).contains(&wrapped).then_some(wrapped as usize)
    }
}
