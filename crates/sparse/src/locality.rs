//! Renumbering along a space-filling curve.

use rayon::prelude::*;

/// Bits of each coordinate in a 64-bit key.
const BITS: u32 = 21;

/// An order of points in which neighbours in space are mostly neighbours in memory: entry `new` is the old
/// index. Use it on node positions, and on the centroids of each group of elements.
pub fn locality_order(points: &[[f64; 3]]) -> Vec<u32> {
    let (low, high) = bounds(points.iter());
    let extent = (0..3).map(|axis| high[axis] - low[axis]).fold(f64::MIN_POSITIVE, f64::max);
    // Morton's curve: the bits of the three coordinates, interleaved.
    let key = |point: &[f64; 3]| {
        let cells = [0, 1, 2].map(|axis| (point[axis] - low[axis]) / extent * f64::from((1 << BITS) - 1));
        let [x, y, z] = cells.map(|cell| cell as u64);
        (0..BITS)
            .rev()
            .fold(0, |key, bit| key << 3 | (z >> bit & 1) << 2 | (y >> bit & 1) << 1 | x >> bit & 1)
    };
    let mut keyed: Vec<(u64, u32)> =
        points.par_iter().enumerate().map(|(index, point)| (key(point), index as u32)).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, index)| index).collect()
}

/// The lowest and highest corner of the box around some points.
pub(crate) fn bounds<'a>(points: impl Iterator<Item = &'a [f64; 3]>) -> ([f64; 3], [f64; 3]) {
    points.fold(([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]), |(low, high), point| {
        ([0, 1, 2].map(|axis| low[axis].min(point[axis])), [0, 1, 2].map(|axis| high[axis].max(point[axis])))
    })
}
