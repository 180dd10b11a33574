//! Matrices of 3 x 3 blocks on the host, and their products.

use std::array::from_fn;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use memmap2::MmapMut;
use rayon::prelude::*;

use crate::error::{Result, SparseError};
use crate::graph::{Graph, ROWS_A_TASK};

/// Entry `(i, j)` is at `3 * i + j`.
pub type Block = [f64; 9];

/// Compressed rows of blocks.
pub struct HostMatrix {
    pub pattern: Arc<Graph>,
    pub blocks: Blocks,
}

/// Blocks in huge pages where the system has them: faults on small pages would cost as much as the products.
pub struct Blocks {
    pages: MmapMut,
    bytes: usize,
}

impl Blocks {
    fn zeros(count: usize) -> Result<Self> {
        let bytes = count * size_of::<Block>();
        let pages = MmapMut::map_anon(bytes.max(1)).map_err(|_| {
            SparseError::TooLarge(format!("the host has no room for a matrix of {count} blocks"))
        })?;
        // Only a hint, which a system without huge pages refuses.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Ok(Self { pages, bytes })
    }
}

impl Deref for Blocks {
    type Target = [Block];

    fn deref(&self) -> &[Block] {
        bytemuck::cast_slice(&self.pages[..self.bytes])
    }
}

impl DerefMut for Blocks {
    fn deref_mut(&mut self) -> &mut [Block] {
        bytemuck::cast_slice_mut(&mut self.pages[..self.bytes])
    }
}

/// `sum += a b`.
#[inline(always)]
pub fn add_product(sum: &mut Block, a: &Block, b: &Block) {
    for i in 0..3 {
        for j in 0..3 {
            sum[3 * i + j] += a[3 * i] * b[j] + a[3 * i + 1] * b[3 + j] + a[3 * i + 2] * b[6 + j];
        }
    }
}

impl HostMatrix {
    pub fn zeros(pattern: &Arc<Graph>) -> Result<Self> {
        Ok(Self { pattern: pattern.clone(), blocks: Blocks::zeros(pattern.targets.len())? })
    }

    /// Fills each row of zeros in parallel.
    pub fn from_rows(pattern: &Arc<Graph>, fill: impl Fn(usize, &mut [Block]) + Sync) -> Result<Self> {
        let mut matrix = Self::zeros(pattern)?;
        matrix.rows_mut().for_each(|(row, blocks)| fill(row, blocks));
        Ok(matrix)
    }

    pub fn rows_mut(&mut self) -> impl IndexedParallelIterator<Item = (usize, &mut [Block])> {
        self.pattern.split(&mut self.blocks).into_par_iter().enumerate()
    }

    /// The columns and blocks of a row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, &Block)> {
        let columns = self.pattern.row(row).iter().map(|&column| column as usize);
        columns.zip(&self.blocks[self.pattern.span(row)])
    }

    /// A block that the pattern holds.
    pub fn block(&self, row: usize, column: usize) -> &Block {
        &self.blocks[self.pattern.starts[row] + self.pattern.place(row, column)]
    }

    /// The transpose. Its `pattern` is worked out if missing, and kept for the next time.
    pub fn transposed(&self, pattern: &mut Option<Arc<Graph>>) -> Result<Self> {
        let pattern = pattern.get_or_insert_with(|| Arc::new(self.pattern.transposed()));
        Self::from_rows(pattern, |row, blocks| {
            for (block, &column) in blocks.iter_mut().zip(pattern.row(row)) {
                let mirror = self.block(column as usize, row);
                *block = from_fn(|entry| mirror[entry % 3 * 3 + entry / 3]);
            }
        })
    }

    /// The product. Its `pattern` is worked out if missing, and kept for the next time.
    pub fn times(&self, other: &Self, pattern: &mut Option<Arc<Graph>>) -> Result<Self> {
        let pattern = pattern.get_or_insert_with(|| Arc::new(self.pattern.times(&other.pattern)));
        let mut product = Self::zeros(pattern)?;
        let multiply = |places: &mut Vec<u32>, (row, sums): (usize, &mut [Block])| {
            // A fresh page that is read before it is written faults twice.
            sums.fill([0.0; 9]);
            for (place, &column) in pattern.row(row).iter().enumerate() {
                places[column as usize] = place as u32;
            }
            for (middle, left) in self.row(row) {
                for (column, right) in other.row(middle) {
                    add_product(&mut sums[places[column] as usize], left, right);
                }
            }
        };
        let rows = product.rows_mut().with_min_len(ROWS_A_TASK / 16);
        rows.for_each_init(|| vec![0; pattern.columns], multiply);
        Ok(product)
    }
}
