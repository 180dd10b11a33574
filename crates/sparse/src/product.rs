//! Matrix-free products.

use fieldsmith_device::{Call, DeviceArray, Maps};

use crate::error::Result;
use crate::vector::Axpby;

/// A product with the matrix that does not read it.
#[derive(Clone)]
pub struct Product {
    /// The node vector that the calls read.
    pub input: DeviceArray,
    /// The node vector that they overwrite with the product, heedless of constraints.
    pub output: DeviceArray,
    /// The calls, in order.
    pub calls: Vec<Call>,
}

impl Product {
    /// The calls that leave the product with `x` in the output.
    pub(crate) fn of(&self, maps: &Maps, x: &DeviceArray) -> Result<Vec<Call>> {
        let copy = Axpby::new(maps, x, &self.input)?.into_call(1.0, 0.0)?;
        Ok([copy].into_iter().chain(self.calls.iter().cloned()).collect())
    }

    /// The calls for `y = A x`.
    pub(crate) fn onto(&self, maps: &Maps, x: &DeviceArray, y: &DeviceArray) -> Result<Vec<Call>> {
        let mut calls = self.of(maps, x)?;
        calls.push(Axpby::new(maps, &self.output, y)?.into_call(1.0, 0.0)?);
        Ok(calls)
    }
}
