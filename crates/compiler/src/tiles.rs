//! Cutting the stretches of a class into tiles, in the order in which they are to run.

use std::ops::Range;

use crate::shape::Shape;

/// The cells that one workgroup owns, along x, y and z.
pub(crate) type Tile = [Range<i32>; 3];

pub(crate) fn volume(tile: &Tile) -> usize {
    tile.iter().map(Range::len).product()
}

/// From this many planes on, the run-up of one step is what limits how finely a grid can be cut along z.
pub(crate) const LONG_RUN_UP: usize = 4;

/// The depth at which some columns are done soonest, given that tiles run in waves.
pub(crate) fn quickest_depth(columns: usize, planes: usize, concurrent: usize, run_up: usize) -> usize {
    let depths = (1..=planes.min(1024)).map(|pieces| planes.div_ceil(pieces).next_multiple_of(2));
    let time = |&depth: &usize| (columns * planes.div_ceil(depth)).div_ceil(concurrent) * (depth + run_up);
    depths.min_by_key(time).unwrap_or(2)
}

/// Splits a range into nearly equal pieces of at most `most`, cut at multiples of `alignment` from its start.
pub(crate) fn split(
    range: Range<i32>,
    most: usize,
    alignment: usize,
) -> impl Iterator<Item = Range<i32>> + Clone {
    let units = range.len().div_ceil(alignment);
    let pieces = units.div_ceil((most / alignment).max(1));
    let cut = move |piece: usize| (range.start + (piece * units / pieces * alignment) as i32).min(range.end);
    (0..pieces).map(move |piece| cut(piece)..cut(piece + 1))
}

/// What lies of some stretches in some planes.
pub(crate) fn within(stretches: &[Tile], planes: &Range<i32>) -> Vec<Tile> {
    let clip = |[x, y, z]: &Tile| [x.clone(), y.clone(), z.start.max(planes.start)..z.end.min(planes.end)];
    stretches.iter().map(clip).filter(|[.., z]| !z.is_empty()).collect()
}

/// Cuts stretches to a shape. Tiles that share halos end up close in the list, and so run at the same time.
pub(crate) fn cut_tiles(stretches: &[Tile], shape: &Shape, depth: usize, band: usize) -> Vec<Tile> {
    let mut tiles = Vec::new();
    for [x, y, z] in stretches {
        for z in split(z.clone(), depth, band) {
            for y in split(y.clone(), shape.owned[1], shape.alignment[1]) {
                tiles.extend(
                    split(x.clone(), shape.owned[0], shape.alignment[0]).map(|x| [x, y.clone(), z.clone()]),
                );
            }
        }
    }
    sort(&mut tiles);
    tiles
}

/// Halves the last tiles to start, again and again, so that all processors finish at about the same time.
pub(crate) fn taper(tiles: &mut Vec<Tile>, concurrent: usize, shallowest: usize, band: usize) {
    for _ in 0..3 {
        let last = tiles.split_off(tiles.len().saturating_sub(concurrent));
        let first = tiles.len();
        for [x, y, z] in last {
            let depth = if z.len() < 2 * shallowest { z.len() } else { z.len().div_ceil(2) };
            tiles.extend(split(z, depth.next_multiple_of(band), band).map(|z| [x.clone(), y.clone(), z]));
        }
        sort(&mut tiles[first..]);
    }
}

fn sort(tiles: &mut [Tile]) {
    tiles.sort_by_key(|[x, y, z]| (z.start, y.start, x.start));
}
