//! Planes of cell values, and their resampling to a picture's pixels.

/// The values of a rectangle of cells, row by row from the low end of the second axis.
#[derive(Clone, Copy, Debug)]
pub struct Plane<'a, T> {
    values: &'a [T],
    columns: usize,
    rows: usize,
}

impl<'a, T: Copy> Plane<'a, T> {
    /// # Panics
    /// Unless `values` is one or more whole rows of `columns` cells.
    pub fn new(values: &'a [T], columns: usize) -> Self {
        assert!(
            !values.is_empty() && values.len().checked_rem(columns) == Some(0),
            "a plane needs whole rows"
        );
        Self { values, columns, rows: values.len() / columns }
    }

    /// The cell under the centre of each pixel, top row first.
    pub(super) fn nearest(&self, [columns, rows]: [usize; 2], first_row_on_top: bool) -> Vec<T> {
        let cell = |pixel: usize, pixels: usize, cells: usize| (2 * pixel + 1) * cells / (2 * pixels);
        let across: Vec<usize> = (0..columns).map(|column| cell(column, columns, self.columns)).collect();
        let mut pixels = Vec::with_capacity(columns * rows);
        for row in from_the_top(rows, first_row_on_top) {
            let source = self.row(cell(row, rows, self.rows));
            pixels.extend(across.iter().map(|&column| source[column]));
        }
        pixels
    }

    fn row(&self, row: usize) -> &'a [T] {
        &self.values[row * self.columns..][..self.columns]
    }
}

impl Plane<'_, f32> {
    /// Interpolates where pixels are finer than cells, and averages where they are coarser; top row first.
    pub(super) fn smooth(&self, [columns, rows]: [usize; 2], first_row_on_top: bool) -> Vec<f32> {
        let (across, down) = (taps(self.columns, columns), taps(self.rows, rows));
        let mut pixels = Vec::with_capacity(columns * rows);
        let mut blended = vec![0.0; self.columns];
        for row in from_the_top(rows, first_row_on_top) {
            blended.fill(0.0);
            for (row, weight) in (down[row].first..).zip(&down[row].weights) {
                blended.iter_mut().zip(self.row(row)).for_each(|(sum, value)| *sum += weight * value);
            }
            let blend = |tap: &Tap| {
                tap.weights.iter().zip(&blended[tap.first..]).map(|(w, value)| w * value).sum::<f32>()
            };
            pixels.extend(across.iter().map(blend));
        }
        pixels
    }
}

fn from_the_top(rows: usize, first_row_on_top: bool) -> impl Iterator<Item = usize> {
    (0..rows).map(move |row| if first_row_on_top { row } else { rows - 1 - row })
}

/// The cells that make up one pixel, along one axis.
struct Tap {
    first: usize,
    weights: Vec<f32>,
}

/// Each pixel averages a box as wide as itself or as a cell, whichever is wider.
fn taps(cells: usize, pixels: usize) -> Vec<Tap> {
    let ratio = cells as f64 / pixels as f64;
    let tap = |pixel: usize| {
        let (centre, reach) = ((pixel as f64 + 0.5) * ratio, ratio.max(1.0) / 2.0);
        let (low, high) = ((centre - reach).max(0.0), (centre + reach).min(cells as f64));
        let share =
            |cell: usize| ((high.min(cell as f64 + 1.0) - low.max(cell as f64)) / (high - low)) as f32;
        Tap { first: low as usize, weights: (low as usize..high.ceil() as usize).map(share).collect() }
    };
    (0..pixels).map(tap).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enlarging_interpolates_and_shrinking_averages() {
        assert_eq!(Plane::new(&[0.0, 4.0], 2).smooth([4, 1], true), [0.0, 1.0, 3.0, 4.0]);
        assert_eq!(Plane::new(&[0.0, 4.0, 6.0, 8.0], 1).smooth([1, 2], false), [7.0, 2.0]);
    }

    #[test]
    fn labels_are_never_blended() {
        assert_eq!(Plane::new(&[1, 9], 1).nearest([1, 4], false), [9, 9, 1, 1]);
    }
}
