//! Where the entries of a map's array lie. Rows of zeros around them let a kernel clamp a row instead of branching.

use fieldsmith_kernel::Type;
use fieldsmith_kernel::map::{Array, Order};

/// The layout of one array. A double-double has two planes of `f64`, high and low; other types have one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayLayout {
    /// The rows, without padding.
    pub rows: usize,
    /// The columns.
    pub columns: usize,
    /// The rows that lie side by side in each column.
    pub block: usize,
    /// The type that a plane stores.
    pub word: Type,
    /// The number of planes.
    pub planes: usize,
}

impl ArrayLayout {
    /// The most rows. With padding, their numbers still fit an `i32`.
    pub const MOST_ROWS: usize = i32::MAX as usize - 2 * Self::MARGIN;
    /// In an array of one column, reads at constant distances up to this share the clamp of their base.
    pub(crate) const REACH: usize = 32;
    /// The zeros before and after such an array: twice the reach, and a vector.
    pub(crate) const MARGIN: usize = 3 * Self::REACH;

    /// The layout of `[rows, columns]`.
    pub fn new(ty: Type, [rows, columns]: [usize; 2], order: Order) -> Self {
        let block = if order == Order::Interleaved && columns > 1 { 32 } else { 1 };
        let (word, planes) = if ty == Type::Dd { (Type::F64, 2) } else { (ty, 1) };
        Self { rows, columns, block, word, planes }
    }

    /// The layout of an array.
    pub fn of(array: &Array) -> Self {
        Self::new(array.ty(), [array.rows(), array.columns()], array.order())
    }

    /// The words of a plane, padding included.
    pub fn words(&self) -> usize {
        match self.columns {
            1 => self.rows + 2 * Self::MARGIN,
            columns => (self.rows.next_multiple_of(self.block) + self.block).saturating_mul(columns),
        }
    }

    /// The place of an entry in a plane.
    pub fn position(&self, row: usize, column: usize) -> usize {
        match self.columns {
            1 => Self::MARGIN + row,
            columns => (row / self.block * columns + column) * self.block + row % self.block,
        }
    }
}
