//! Interpolation along one axis, by position, as weights at constant offsets.

use std::collections::BTreeMap;

use crate::discrete::{Line, Scheme};

/// Offsets in fine cells, in the order in which they are tried. Where cells nest, the first two serve all.
const OFFSETS: [i32; 13] = [-1, 1, 0, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6];

/// For each fine unknown, the coarse ones that it is interpolated from, and their weights.
pub struct Interpolation {
    fine: Line,
    coarse: Line,
    rows: Vec<Vec<(usize, f64)>>,
}

/// For each offset, its weight in every fine cell.
#[derive(Clone, Debug, Default)]
pub struct Taps(pub BTreeMap<i32, Vec<f64>>);

impl Interpolation {
    /// Linear, and true to the homogeneous walls, as corrections are.
    pub fn linear(fine: Line, coarse: Line, conductivity: f64) -> Self {
        Self::new(fine, coarse, |below, fraction| {
            let shares = [(below, 1.0 - fraction), (below + 1, fraction)].into_iter();
            let source = |(point, share): (i64, f64)| match wrap(point, coarse.points(), &coarse) {
                Some(point) => Some((coarse.unknown_at(point)?, share)),
                None => {
                    // The cell beyond a wall mirrors that before it: by -1 for a given value, and 1 for a flux.
                    let side = usize::from(point > 0);
                    let (wall, half_cell) = (coarse.wall(side)?, 2.0 * conductivity / coarse.spacing());
                    let mirror = (wall.b * half_cell - wall.a) / (wall.b * half_cell + wall.a);
                    Some((side * (coarse.cells - 1), share * mirror))
                }
            };
            shares.filter(|&(_, share)| share != 0.0).filter_map(source).collect()
        })
    }

    /// Cubic, and quadratic beside walls, where a solution has values that the unknowns do not know.
    pub fn cubic(fine: Line, coarse: Line) -> Self {
        let known = coarse.unknown_points();
        let (first, last) = (known.start as i64, known.end as i64 - 1);
        Self::new(fine, coarse, |below, fraction| {
            let points = match coarse.is_periodic() {
                true => below - 1..=below + 2,
                false => (below - 1).min(last - 2).max(first)..=(below + 2).max(first + 2).min(last),
            };
            let lagrange = |point: i64| {
                let others = points.clone().filter(|&other| other != point);
                let weight = others.map(|other| ((below - other) as f64 + fraction) / (point - other) as f64);
                Some((coarse.unknown_at(wrap(point, coarse.points(), &coarse)?)?, weight.product()))
            };
            points.clone().filter_map(lagrange).filter(|&(_, weight)| weight != 0.0).collect()
        })
    }

    /// `row` gets the coarse point at or below a fine unknown, and the fraction of the way to the next.
    fn new(fine: Line, coarse: Line, row: impl Fn(i64, f64) -> Vec<(usize, f64)>) -> Self {
        let (cells, coarse_cells) = (fine.cells as i64, coarse.cells as i64);
        let centring = i64::from(fine.scheme == Scheme::Cell);
        // In whole numbers, so that nested points are found exactly.
        let of_point = |point: usize| {
            let halves = (2 * point as i64 + centring) * coarse_cells - centring * cells;
            row(halves.div_euclid(2 * cells), halves.rem_euclid(2 * cells) as f64 / (2 * cells) as f64)
        };
        Self { fine, coarse, rows: fine.unknown_points().map(of_point).collect() }
    }

    /// The taps on the coarse field itself if `is_first`, and otherwise on a stage that has it in fine cells.
    pub fn upwards(&self, is_first: bool) -> Taps {
        let holder = |position: i64| match is_first {
            true => wrap(position >> 1, self.coarse.unknowns(), &self.coarse),
            false => wrap(position, self.fine.unknowns(), &self.fine).map(|cell| cell >> 1),
        };
        self.taps(|cell, coarse| (cell, offset_to(cell, |position| holder(position) == Some(coarse))))
    }

    /// The transpose. Coarse cell j is gathered in fine cell 2 j.
    pub fn downwards(&self) -> Taps {
        let is_at = |position, cell| wrap(position, self.fine.unknowns(), &self.fine) == Some(cell);
        self.taps(|cell, coarse| (2 * coarse, offset_to(2 * coarse, |position| is_at(position, cell))))
    }

    /// `place` turns a fine and a coarse unknown into the cell that reads, and the offset at which it does.
    fn taps(&self, place: impl Fn(usize, usize) -> (usize, i32)) -> Taps {
        let mut taps = Taps::default();
        for (cell, row) in self.rows.iter().enumerate() {
            for &(coarse, weight) in row {
                let (reader, offset) = place(cell, coarse);
                taps.0.entry(offset).or_insert_with(|| vec![0.0; self.rows.len()])[reader] += weight;
            }
        }
        taps
    }
}

fn offset_to(cell: usize, is_wanted: impl Fn(i64) -> bool) -> i32 {
    let found = OFFSETS.into_iter().find(|&offset| is_wanted(cell as i64 + i64::from(offset)));
    found.expect("coarse cell j lies within a cell of fine cell 2 j, and stencils span at most four")
}

/// The one of `count` places along a line that a position stands for, if any.
fn wrap(position: i64, count: usize, line: &Line) -> Option<usize> {
    let wrapped = if line.is_periodic() { position.rem_euclid(line.cells as i64) } else { position };
    usize::try_from(wrapped).ok().filter(|&place| place < count)
}
