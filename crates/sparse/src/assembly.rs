//! Sums element matrices without atomics: each block gathers its own terms.

use std::array::from_fn;
use std::ops::Range;

use fieldsmith_device::{Call, DeviceArray, DeviceError};
use fieldsmith_kernel::Type;
use fieldsmith_kernel::map::{Order, item, repeat, variable};
use rayon::prelude::*;

use crate::elements::Elements;
use crate::error::{Result, SparseError};
use crate::matrix::Matrix;
use crate::sliced::is_wide;
use crate::vector::index_list;

/// A term is `element * TERMS_AN_ELEMENT + 2 * block + transposed`, with the element counted within its batch.
const TERMS_AN_ELEMENT: usize = 2 * MAX_NODES * MAX_NODES;
const MAX_NODES: usize = 32;
const MAX_BATCH: usize = (1 << 31) / TERMS_AN_ELEMENT;

/// Sums element matrices into a [`Matrix`], a batch of elements at a time so that their buffers stay small.
/// Each block adds its terms group by group and in ascending element order, whatever the size of a batch.
pub struct Assembly {
    entries: DeviceArray,
    buffers: Vec<DeviceArray>,
    batches: Vec<Batch>,
}

struct Batch {
    group: usize,
    elements: Range<usize>,
    add: Call,
}

impl Assembly {
    /// Builds the lists, for the groups that `matrix` was made from.
    pub fn new(matrix: &Matrix, groups: &[Elements]) -> Result<Self> {
        // A GPU needs many elements to be busy; a CPU gains if the buffer stays in its cache.
        Self::with_buffer_bytes(matrix, groups, if is_wide(matrix.maps()) { 128 << 20 } else { 4 << 20 })
    }

    /// The same, with buffers of about this size, or of 32 elements if that is more.
    pub fn with_buffer_bytes(matrix: &Matrix, groups: &[Elements], bytes: usize) -> Result<Self> {
        let (mut buffers, mut batches) = (Vec::new(), Vec::new());
        for (index, group) in groups.iter().enumerate() {
            if group.nodes_each > MAX_NODES {
                return Err(SparseError::TooLarge(format!("an element has over {MAX_NODES} nodes")));
            }
            let (count, columns) = (group.count(), group.matrix_columns());
            let size = (bytes / (8 * columns)).clamp(1, MAX_BATCH).next_multiple_of(32);
            let rows = count.clamp(1, size);
            let buffer =
                matrix.maps().array("element_matrices", Type::F64, rows, columns, Order::Interleaved)?;
            let ranges = (0..count).into_par_iter().step_by(size).map(|start| start..count.min(start + size));
            let lists: Vec<_> = ranges.map(|elements| Lists::new(matrix, group, elements)).collect();
            for lists in lists {
                let add = lists.call(matrix, &buffer)?;
                batches.push(Batch { group: index, elements: lists.elements, add });
            }
            buffers.push(buffer);
        }
        Ok(Self { entries: matrix.sliced.values.clone(), buffers, batches })
    }

    /// The buffer of element matrices of a group, laid out as [`Elements`] says. Its rows hold one batch.
    pub fn buffer(&self, group: usize) -> &DeviceArray {
        &self.buffers[group]
    }

    /// One call of each group, to compile side by side with the caller's own.
    pub fn calls(&self) -> Vec<&Call> {
        self.batches.iter().filter(|batch| batch.elements.start == 0).map(|batch| &batch.add).collect()
    }

    /// Overwrites the matrix. For each batch, `fill(group, elements)` must queue the calls that store the matrix of
    /// element `elements.start + row` in each `row < elements.len()` of that group's buffer. Batches start at
    /// multiples of 32. Typically `fill` writes `elements.start` to a small array that its call reads, sets the
    /// call's items and runs it.
    pub fn run(
        &self,
        mut fill: impl FnMut(usize, Range<usize>) -> std::result::Result<(), DeviceError>,
    ) -> Result<()> {
        self.entries.clear()?;
        for batch in &self.batches {
            fill(batch.group, batch.elements.clone())?;
            batch.add.run()?;
        }
        Ok(())
    }
}

/// The blocks that a batch touches, and the terms of each.
struct Lists {
    elements: Range<usize>,
    addresses: Vec<i32>,
    starts: Vec<i32>,
    terms: Vec<i32>,
}

impl Lists {
    fn new(matrix: &Matrix, group: &Elements, elements: Range<usize>) -> Self {
        let (layout, each) = (&*matrix.sliced.layout, group.nodes_each);
        let mut keys = vec![0_u64; elements.len() * each * each];
        keys.par_chunks_mut(each * each).enumerate().for_each(|(element, keys)| {
            let nodes = group.nodes(elements.start + element);
            for (a, (keys, &row)) in keys.chunks_mut(each).zip(nodes).enumerate() {
                let first = layout.address(row as usize, 0);
                for (b, (key, &column)) in keys.iter_mut().zip(nodes).enumerate() {
                    let address =
                        first + 9 * layout.height * layout.pattern.place(row as usize, column as usize);
                    let transposed = group.symmetric && a > b;
                    let block =
                        if transposed { group.matrix_column(b, a) } else { group.matrix_column(a, b) } / 9;
                    let term = element * TERMS_AN_ELEMENT + 2 * block + usize::from(transposed);
                    *key = (address as u64) << 32 | term as u64;
                }
            }
        });
        keys.par_sort_unstable();
        let (mut addresses, mut starts) = (Vec::new(), vec![0]);
        for block in keys.chunk_by(|left, right| left >> 32 == right >> 32) {
            addresses.push((block[0] >> 32) as i32);
            starts.push(starts[starts.len() - 1] + block.len() as i32);
        }
        Self { elements, addresses, starts, terms: keys.iter().map(|&key| key as i32).collect() }
    }

    fn call(&self, matrix: &Matrix, buffer: &DeviceArray) -> Result<Call> {
        let (maps, entries) = (matrix.maps(), &matrix.sliced.values);
        let addresses = index_list(maps, "addresses", &self.addresses)?;
        let starts = index_list(maps, "starts", &self.starts)?;
        let terms = index_list(maps, "terms", &self.terms)?;
        Ok(maps.call("assemble", self.addresses.len(), || {
            let address =
                |entry: usize| addresses.at(item(), 0) + (entry * matrix.sliced.layout.height) as i32;
            let sums: [_; 9] = from_fn(|entry| variable(entries.load(address(entry), 0)));
            repeat(starts.at(item(), 0), starts.at(item() + 1, 0), |index| {
                let term = terms.at(index, 0);
                let element = term.quotient(TERMS_AN_ELEMENT as i32);
                let column = term.remainder(TERMS_AN_ELEMENT as i32).quotient(2) * 9;
                let transposed = term.remainder(2);
                for (entry, sum) in (0..9).zip(&sums) {
                    let mirror = entry % 3 * 3 + entry / 3;
                    sum.set(sum.get() + buffer.at(element, column + transposed * (mirror - entry) + entry));
                }
            });
            for (entry, sum) in sums.iter().enumerate() {
                entries.store(address(entry), 0, sum.get());
            }
        })?)
    }
}
