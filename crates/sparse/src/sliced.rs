//! Matrices of 3 x 3 blocks on the device, in sliced rows.
//!
//! Rows of like length form a *slice*, one to a *lane*, padded with zeros to the longest. A *step* holds the next
//! block of each lane, entry by entry, so that lanes read neighbouring addresses: a vector on a CPU, a coalesced load
//! on a GPU. Each row adds its blocks from left to right, however rows are sliced.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::map::{Order, each, item, repeat, variable};
use fieldsmith_kernel::{Number, Type, Value, constant};
use rayon::prelude::*;

use crate::blocks::HostMatrix;
use crate::error::{Result, SparseError};
use crate::graph::Graph;
use crate::vector::index_list;

/// Rows are sorted by length within windows of this many, which keeps their gathers close together.
const WINDOW: usize = 512;
/// Blocks that pass between host and device at a time, at least.
const BLOCKS_A_TRANSFER: usize = 1 << 17;

/// Where each block of a pattern is stored.
pub struct Layout {
    pub pattern: Arc<Graph>,
    /// Lanes of a slice.
    pub height: usize,
    /// The lane of each row, counted through all slices.
    lanes: Vec<u32>,
    /// The row of each lane; past the end for a spare lane.
    rows: Vec<i32>,
    /// The first step of each slice, and the end.
    steps: Vec<i32>,
    device_rows: DeviceArray,
    device_steps: DeviceArray,
    device_columns: DeviceArray,
}

/// Whether the device runs threads in wide workgroups, as a GPU does.
pub fn is_wide(maps: &Maps) -> bool {
    maps.device().info().target.max_workgroup > 1
}

impl Layout {
    pub fn new(maps: &Maps, pattern: &Arc<Graph>) -> Result<Arc<Self>> {
        // One vector of lanes makes a CPU read its matrix as a single stream.
        let vector = maps.device().info().target.vector_bytes / size_of::<f64>();
        let height = if is_wide(maps) { 32 } else { vector.max(2) };
        let count = pattern.rows();
        let length = |row: i32| if (row as usize) < count { pattern.span(row as usize).len() } else { 0 };
        let mut rows: Vec<i32> = (0..count.next_multiple_of(height) as i32).collect();
        rows.par_chunks_mut(WINDOW).for_each(|window| window.sort_by_key(|&row| Reverse(length(row))));
        let mut lanes = vec![0; rows.len()];
        for (lane, &row) in rows.iter().enumerate() {
            lanes[row as usize] = lane as u32;
        }

        let mut steps = vec![0];
        let mut total = 0;
        for slice in rows.chunks(height) {
            total += length(slice[0]);
            steps.push(total as i32);
        }
        if total * height * 9 > i32::MAX as usize {
            let blocks = pattern.targets.len();
            return Err(SparseError::TooLarge(format!("a matrix of {blocks} blocks has over 2^31 entries")));
        }

        let mut columns = vec![0; total * height];
        let slices = split_slices(&steps, height, &mut columns).into_par_iter().zip(rows.par_chunks(height));
        slices.for_each(|(columns, rows)| {
            for (lane, &row) in rows.iter().enumerate().filter(|&(_, &row)| (row as usize) < count) {
                for (step, &column) in pattern.row(row as usize).iter().enumerate() {
                    columns[step * height + lane] = column as i32;
                }
            }
        });
        Ok(Arc::new(Self {
            pattern: pattern.clone(),
            height,
            lanes,
            device_rows: index_list(maps, "rows", &rows)?,
            device_steps: index_list(maps, "steps", &steps)?,
            device_columns: index_list(maps, "columns", &columns)?,
            rows,
            steps,
        }))
    }

    /// Where the block at some place in a row starts. Its entries are `height` apart.
    pub fn address(&self, row: usize, place: usize) -> usize {
        let lane = self.lanes[row] as usize;
        self.slice_address(lane / self.height) + place * 9 * self.height + lane % self.height
    }

    fn slice_address(&self, slice: usize) -> usize {
        self.steps[slice] as usize * 9 * self.height
    }

    fn slices(&self) -> usize {
        self.steps.len() - 1
    }

    /// Runs of slices that make whole windows, and so hold consecutive rows.
    fn transfers(&self) -> Vec<Range<usize>> {
        let (mut runs, mut start) = (Vec::new(), 0);
        for window in 1..=self.rows.len().div_ceil(WINDOW) {
            let end = self.slices().min(window * WINDOW / self.height);
            if end == self.slices()
                || self.slice_address(end) - self.slice_address(start) >= 9 * BLOCKS_A_TRANSFER
            {
                runs.push(std::mem::replace(&mut start, end)..end);
            }
        }
        runs
    }
}

/// Cuts values into slices, given the steps at which those start and the values of one step.
fn split_slices<'a, T>(steps: &[i32], each: usize, mut values: &'a mut [T]) -> Vec<&'a mut [T]> {
    let lengths = steps.windows(2).map(|pair| (pair[1] - pair[0]) as usize * each);
    lengths.map(|length| values.split_off_mut(..length).expect("the steps cover the values")).collect()
}

/// A layout and its entries. Clones share them.
#[derive(Clone)]
pub struct Sliced {
    pub maps: Maps,
    pub layout: Arc<Layout>,
    pub values: DeviceArray,
    ty: Type,
}

impl Sliced {
    /// Zeros, stored as `F32` or `F64`. Products are formed in `f64` either way.
    pub fn new(maps: &Maps, layout: Arc<Layout>, ty: Type) -> Result<Self> {
        let entries = layout.slice_address(layout.slices()).max(1);
        let values = maps.array("entries", ty, entries, 1, Order::Rows)?;
        Ok(Self { maps: maps.clone(), layout, values, ty })
    }

    pub fn write(&self, matrix: &HostMatrix) -> Result<()> {
        match self.ty {
            Type::F32 => self.write_as(matrix, |entry| entry as f32),
            _ => self.write_as(matrix, |entry| entry),
        }
    }

    fn write_as<T: Number + Send>(
        &self,
        matrix: &HostMatrix,
        convert: impl Fn(f64) -> T + Sync,
    ) -> Result<()> {
        let (layout, height) = (&*self.layout, self.layout.height);
        let mut staged = Vec::new();
        for run in layout.transfers() {
            let first = layout.slice_address(run.start);
            staged.resize(layout.slice_address(run.end) - first, convert(0.0));
            let slices = split_slices(&layout.steps[run.start..=run.end], 9 * height, &mut staged);
            slices.into_par_iter().zip(layout.rows[run.start * height..].par_chunks(height)).for_each(
                |(slice, rows)| {
                    slice.fill(convert(0.0));
                    for (lane, &row) in
                        rows.iter().enumerate().filter(|&(_, &row)| row < matrix.pattern.rows() as i32)
                    {
                        for (step, (_, block)) in slice.chunks_mut(9 * height).zip(matrix.row(row as usize)) {
                            (0..9).for_each(|entry| step[entry * height + lane] = convert(block[entry]));
                        }
                    }
                },
            );
            self.values.write_rows(first, &staged)?;
        }
        Ok(())
    }

    pub fn read(&self) -> Result<HostMatrix> {
        let (layout, height) = (&*self.layout, self.layout.height);
        let mut matrix = HostMatrix::zeros(&layout.pattern)?;
        let mut rows = layout.pattern.split(&mut matrix.blocks);
        for run in layout.transfers() {
            let first = layout.slice_address(run.start);
            let staged = self.values.read_rows::<f64>(first..layout.slice_address(run.end))?;
            let span = run.start * height..rows.len().min(run.end * height);
            rows[span.clone()].par_iter_mut().zip(span).for_each(|(blocks, row)| {
                let start = layout.address(row, 0) - first;
                for (step, block) in blocks.iter_mut().enumerate() {
                    *block = std::array::from_fn(|entry| staged[start + (9 * step + entry) * height]);
                }
            });
        }
        Ok(matrix)
    }

    /// Traces an entry of the block at an address.
    pub fn entry(&self, address: Value, entry: usize) -> Value {
        self.values.at(address + (entry * self.layout.height) as i32, 0).convert(Type::F64)
    }

    /// A call that multiplies the node vector `x`, and hands each row and its three sums to `finish`.
    pub fn call(&self, name: &str, x: &DeviceArray, finish: impl Fn(Value, [Value; 3])) -> Result<Call> {
        let (layout, height) = (&*self.layout, self.layout.height as i32);
        Ok(self.maps.call(name, layout.slices(), || {
            let slice = item();
            let (start, end) = (layout.device_steps.at(slice, 0), layout.device_steps.at(slice + 1, 0));
            each(height, |lane| {
                let sums = [(); 3].map(|()| variable(constant(0.0)));
                repeat(start, end, |step| {
                    let column = layout.device_columns.at(step * height + lane, 0);
                    let x = [0, 1, 2].map(|j: usize| x.at(column, j));
                    let address = step * (9 * height) + lane;
                    for (i, sum) in sums.iter().enumerate() {
                        sum.set(
                            sum.get() + (0..3).map(|j| self.entry(address, 3 * i + j) * x[j]).sum::<Value>(),
                        );
                    }
                });
                finish(layout.device_rows.at(slice * height + lane, 0), sums.each_ref().map(|sum| sum.get()));
            });
        })?)
    }

    /// `y = A x`.
    pub fn product(&self, x: &DeviceArray, y: &DeviceArray) -> Result<Call> {
        self.call("product", x, |row, sums| (0..3_usize).for_each(|i| y.store(row, i, sums[i])))
    }

    /// `y = b - A x`. Rows that `b` lacks are zero.
    pub fn residual(&self, b: &DeviceArray, x: &DeviceArray, y: &DeviceArray) -> Result<Call> {
        self.call("residual", x, |row, sums| {
            (0..3_usize).for_each(|i| y.store(row, i, b.at(row, i) - sums[i]))
        })
    }
}
