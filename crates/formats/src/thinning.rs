//! Picks evenly spaced cells of a grid, for snapshots and pictures that need not hold them all.

use std::ops::Range;

/// Evenly spaced cells of a box. Axes are numbered 0 for x, 1 for y and 2 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thinning {
    first: [usize; 3],
    /// How many cells a sample stands for along each axis.
    pub strides: [usize; 3],
    /// How many samples lie along each axis.
    pub counts: [usize; 3],
}

impl Thinning {
    /// Samples that are centred in a box. `stride` gets the cells along an axis, and says how many of them a sample
    /// stands for.
    pub fn new(cells: &[Range<usize>; 3], stride: impl Fn(usize) -> usize) -> Self {
        let lengths = cells.each_ref().map(|cells| cells.len());
        let strides = lengths.map(|length| stride(length).clamp(1, length));
        let counts = [0, 1, 2].map(|axis| lengths[axis] / strides[axis]);
        let unspanned = |axis: usize| lengths[axis] - 1 - (counts[axis] - 1) * strides[axis];
        Self { first: [0, 1, 2].map(|axis| cells[axis].start + unspanned(axis) / 2), strides, counts }
    }

    /// Only one layer of cells across an axis.
    #[must_use]
    pub fn sliced(mut self, normal: usize, layer: usize) -> Self {
        (self.first[normal], self.strides[normal], self.counts[normal]) = (layer, 1, 1);
        self
    }

    /// The cells that it keeps along an axis.
    pub fn positions(&self, axis: usize) -> impl Iterator<Item = usize> + use<> {
        (self.first[axis]..).step_by(self.strides[axis]).take(self.counts[axis])
    }

    /// In cells from the start of the grid, the outer edges of the boxes that its samples stand for.
    pub fn edges(&self, axis: usize) -> [f64; 2] {
        let (stride, count) = (self.strides[axis] as f64, self.counts[axis] as f64);
        let low = self.first[axis] as f64 + 0.5 - 0.5 * stride;
        [low, low + count * stride]
    }

    /// Its samples of one plane of the grid, which is stored `[y, x]` in rows of `width` cells.
    pub fn pick<T: Copy>(self, plane: &[T], width: usize) -> impl Iterator<Item = T> {
        self.positions(1).flat_map(move |y| self.positions(0).map(move |x| plane[y * width + x]))
    }
}
