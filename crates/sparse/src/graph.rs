//! Ragged lists of indices: the pattern of a matrix, or the elements around each node.

use std::ops::Range;

use rayon::prelude::*;

/// Rows that one task handles: enough to pay for its scratch space.
pub const ROWS_A_TASK: usize = 512;

/// For each row, a list of distinct columns in ascending order.
#[derive(Debug)]
pub struct Graph {
    pub starts: Vec<usize>,
    pub targets: Vec<u32>,
    pub columns: usize,
}

/// Collects the columns of one row, each once.
pub struct RowBuilder<'a> {
    row: u32,
    last_seen_in: &'a mut [u32],
    targets: &'a mut Vec<u32>,
}

impl RowBuilder<'_> {
    pub fn extend(&mut self, columns: &[u32]) {
        for &column in columns {
            // Rows count from one here, so that the scratch space can start as untouched zeros.
            if std::mem::replace(&mut self.last_seen_in[column as usize], self.row + 1) != self.row + 1 {
                self.targets.push(column);
            }
        }
    }
}

impl Graph {
    /// Builds rows in parallel. `fill` may name columns in any order, and repeatedly.
    pub fn from_rows(rows: usize, columns: usize, fill: impl Fn(usize, &mut RowBuilder) + Sync) -> Self {
        let build = |last_seen_in: &mut Vec<u32>, task: usize| {
            let (mut ends, mut targets) = (Vec::new(), Vec::new());
            for row in task * ROWS_A_TASK..rows.min((task + 1) * ROWS_A_TASK) {
                let start = targets.len();
                fill(row, &mut RowBuilder { row: row as u32, last_seen_in, targets: &mut targets });
                targets[start..].sort_unstable();
                ends.push(targets.len());
            }
            (ends, targets)
        };
        let tasks = (0..rows.div_ceil(ROWS_A_TASK)).into_par_iter();
        let parts: Vec<_> = tasks.map_init(|| vec![0; columns], build).collect();
        let mut starts = vec![0];
        let mut targets = Vec::with_capacity(parts.iter().map(|part| part.1.len()).sum());
        for (ends, part) in parts {
            starts.extend(ends.iter().map(|end| targets.len() + end));
            targets.extend(part);
        }
        Self { starts, targets, columns }
    }

    /// For each of `rows`, the places in `keys` that hold it. Other keys are left out.
    pub fn places_of(rows: usize, keys: impl Iterator<Item = u32> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        let mut columns = 0;
        keys.clone().for_each(|key| {
            columns += 1;
            if (key as usize) < rows {
                starts[key as usize + 1] += 1;
            }
        });
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        let mut targets = vec![0; starts[rows]];
        let mut cursors = starts[..rows].to_vec();
        keys.enumerate().for_each(|(place, key)| {
            if let Some(cursor) = cursors.get_mut(key as usize) {
                targets[*cursor] = place as u32;
                *cursor += 1;
            }
        });
        Self { starts, targets, columns }
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    pub fn row(&self, row: usize) -> &[u32] {
        &self.targets[self.span(row)]
    }

    /// The place of a column within a row that holds it.
    pub fn place(&self, row: usize, column: usize) -> usize {
        self.row(row).partition_point(|&other| (other as usize) < column)
    }

    /// Cuts a list with one value for each entry into rows.
    pub fn split<'a, T>(&self, mut values: &'a mut [T]) -> Vec<&'a mut [T]> {
        let cut =
            |row| values.split_off_mut(..self.span(row).len()).expect("there is a value for each entry");
        (0..self.rows()).map(cut).collect()
    }

    pub fn transposed(&self) -> Self {
        let mut transposed = Self::places_of(self.columns, self.targets.iter().copied());
        let owners: Vec<u32> =
            (0..self.rows()).flat_map(|row| std::iter::repeat_n(row as u32, self.span(row).len())).collect();
        transposed.targets.par_iter_mut().for_each(|place| *place = owners[*place as usize]);
        Self { columns: self.rows(), ..transposed }
    }

    /// The pattern of a product of matrices with these patterns.
    pub fn times(&self, other: &Self) -> Self {
        Self::from_rows(self.rows(), other.columns, |row, builder| {
            self.row(row).iter().for_each(|&middle| builder.extend(other.row(middle as usize)));
        })
    }
}
