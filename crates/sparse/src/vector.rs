//! Node vectors: sums and dot products.

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::map::{Order, argument, item, sum};
use fieldsmith_kernel::{Type, Value, select};

use crate::error::{Result, SparseError};

/// A dot product sums chunks of `TERMS` terms, each of `NODES_A_TERM` nodes, and then the chunks.
const TERMS: i32 = 128;
const NODES_A_TERM: i32 = 4;

/// A node vector of zeros.
pub fn node_vector(maps: &Maps, name: &str, nodes: usize) -> Result<DeviceArray> {
    Ok(maps.array(name, Type::F64, nodes, 3, Order::Rows)?)
}

/// Checks that an array can be a vector of so many nodes.
pub(crate) fn check_vector(vector: &DeviceArray, nodes: usize) -> Result<()> {
    match (vector.rows(), vector.columns()) {
        (rows, 3) if rows == nodes => Ok(()),
        (rows, columns) => Err(SparseError::Invalid(format!(
            "an array of {rows} by {columns} is no vector of {nodes} nodes"
        ))),
    }
}

/// A list of indices on the device. It is never empty.
pub(crate) fn index_list(maps: &Maps, name: &str, indices: &[i32]) -> Result<DeviceArray> {
    let list = maps.array(name, Type::I32, indices.len().max(1), 1, Order::Rows)?;
    list.write_rows(0, indices)?;
    Ok(list)
}

/// The dot product of two node vectors, by a tree that depends only on their length.
pub struct Dot {
    calls: [Call; 2],
    result: DeviceArray,
}

impl Dot {
    /// `x` and `y` may be the same vector.
    pub fn new(maps: &Maps, x: &DeviceArray, y: &DeviceArray) -> Result<Self> {
        check_vector(x, y.rows())?;
        check_vector(y, x.rows())?;
        let count = x.rows().div_ceil((TERMS * NODES_A_TERM) as usize);
        let chunks = maps.array("chunks", Type::F64, count, 1, Order::Rows)?;
        let result = maps.array("dot", Type::F64, 1, 1, Order::Rows)?;
        let multiply = maps.call("dot_chunks", count, || {
            let total = sum(TERMS, |term| {
                let nodes = (0..NODES_A_TERM).map(|turn| (item() * NODES_A_TERM + turn) * TERMS + term);
                let products = nodes.flat_map(|node| [0, 1, 2].map(|i: usize| x.at(node, i) * y.at(node, i)));
                vec![products.sum::<Value>()]
            });
            chunks.store(item(), 0, total[0]);
        })?;
        let join = maps.call("dot_total", 1, || {
            result.store(item(), 0, sum(argument(count), |chunk| vec![chunks.at(chunk, 0)])[0]);
        })?;
        Ok(Self { calls: [multiply, join], result })
    }

    /// The calls that compute the product, for a sequence or to compile them.
    pub fn calls(&self) -> [&Call; 2] {
        self.calls.each_ref()
    }

    /// Computes the product and waits for it.
    pub fn value(&self) -> Result<f64> {
        self.calls.iter().try_for_each(Call::run)?;
        Ok(self.result.read::<f64>()?[0])
    }

    /// The root of [`value`](Self::value): the norm of a vector that was given twice.
    pub fn norm(&self) -> Result<f64> {
        Ok(self.value()?.sqrt())
    }
}

/// `y = a x + b y` on two different node vectors.
pub struct Axpby {
    call: Call,
    factors: DeviceArray,
}

impl Axpby {
    /// Binds the vectors.
    pub fn new(maps: &Maps, x: &DeviceArray, y: &DeviceArray) -> Result<Self> {
        check_vector(x, y.rows())?;
        check_vector(y, x.rows())?;
        let factors = maps.array("factors", Type::F64, 1, 2, Order::Rows)?;
        let call = maps.call("axpby", y.rows(), || {
            let (node, a, b) = (item(), factors.at(0, 0), factors.at(0, 1));
            for i in 0..3_usize {
                y.store(node, i, a * x.at(node, i) + select(b.equals(0.0), 0.0, b * y.load(node, i)));
            }
        })?;
        Ok(Self { call, factors })
    }

    /// Queues the sum. With `b` zero it is a scaled copy, whatever `y` held.
    pub fn run(&self, a: f64, b: f64) -> Result<()> {
        self.factors.write(&[a, b])?;
        Ok(self.call.run()?)
    }

    pub(crate) fn call(&self) -> &Call {
        &self.call
    }
}

/// The call that zeroes the components of `vector` at which the node vector `free` is zero.
pub(crate) fn mask(maps: &Maps, free: &DeviceArray, vector: &DeviceArray) -> Result<Call> {
    Ok(maps.call("mask", vector.rows(), || {
        for i in 0..3_usize {
            vector.store(item(), i, select(free.at(item(), i).equals(0.0), 0.0, vector.load(item(), i)));
        }
    })?)
}
