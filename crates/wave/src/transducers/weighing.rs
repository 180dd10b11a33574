//! Sums over the ring that the device forms, so that a batch sends the host one number for each trace and step
//! instead of one for each cell under a receiver.

use std::collections::BTreeMap;

/// Factors on the entries of one step.
pub type Terms = Vec<(usize, f64)>;

/// A sparse matrix, with a row for each sum.
#[derive(Debug)]
pub struct Weighing {
    /// Where the terms of each sum begin, and where the last ones end.
    pub starts: Vec<i32>,
    /// The recorded cell of each term.
    pub cells: Vec<i32>,
    /// As `[term, axis]`.
    pub weights: Vec<f64>,
    axes: usize,
}

impl Weighing {
    pub fn new(axes: usize) -> Self {
        Self { starts: vec![0], cells: Vec::new(), weights: Vec::new(), axes }
    }

    pub fn sums(&self) -> usize {
        self.starts.len() - 1
    }

    /// Takes over terms whose cells are numbered from `first_cell`, and returns the one that stands for them. Their
    /// scale stays on the host, out of reach of the range of f32.
    pub fn add(&mut self, terms: &Terms, first_cell: usize) -> Terms {
        let scale = terms.iter().map(|(_, weight)| weight.abs()).fold(0.0, f64::max);
        if scale == 0.0 {
            return Terms::new();
        }
        let mut by_cell: BTreeMap<usize, [f64; 3]> = BTreeMap::new();
        for (entry, weight) in terms {
            by_cell.entry(entry / self.axes).or_default()[entry % self.axes] += weight / scale;
        }
        for (cell, weights) in by_cell {
            self.cells.push((first_cell + cell) as i32);
            self.weights.extend(&weights[..self.axes]);
        }
        self.starts.push(self.cells.len() as i32);
        vec![(self.sums() - 1, scale)]
    }
}
