//! Runs [maps](fieldsmith_kernel::map) on arrays that live on a device.
//!
//! ```
//! use fieldsmith_device::{Device, DeviceChoice, Maps};
//! use fieldsmith_kernel::Precision;
//! use fieldsmith_kernel::map::{Order, item};
//!
//! let device = Device::open(DeviceChoice::Cpu, &Default::default())?;
//! let maps = Maps::new(&device, Precision::F64, &Default::default());
//! let sides = maps.reals("sides", 2, 2, Order::Rows)?;
//! let areas = maps.reals("areas", 2, 1, Order::Rows)?;
//! sides.write(&[2.0, 3.0, 4.0, 5.0])?;
//! maps.call("areas", 2, || areas.store(item(), 0, sides.at(item(), 0) * sides.at(item(), 1)))?.run()?;
//! assert_eq!(areas.read::<f64>()?, [6.0, 20.0]);
//! # Ok::<(), fieldsmith_device::DeviceError>(())
//! ```

mod array;
mod call;
mod tuner;

use std::sync::Arc;

use fieldsmith_kernel::map::{Map, Order};
use fieldsmith_kernel::{Precision, Type};
use rayon::prelude::*;

pub use array::DeviceArray;
pub use call::{Call, Description};

use crate::error::{DeviceError, Result};
use crate::{Device, EngineOptions, Replay};

/// Makes arrays and calls for one device and precision. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Maps {
    device: Device,
    precision: Precision,
    options: Arc<EngineOptions>,
}

/// Calls that are queued as one replay. It keeps the items and schedules that they had when it was made.
#[derive(Debug)]
pub struct Sequence {
    device: Device,
    replay: Replay,
}

impl Maps {
    /// Nothing is allocated or compiled yet.
    pub fn new(device: &Device, precision: Precision, options: &EngineOptions) -> Self {
        Self { device: device.clone(), precision, options: Arc::new(options.clone()) }
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What plain real numbers are in its calls.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The same device and options with another precision. Arrays serve both.
    #[must_use]
    pub fn with_precision(&self, precision: Precision) -> Self {
        Self { precision, ..self.clone() }
    }

    /// An array of zeros of any numeric type.
    pub fn array(
        &self,
        name: &str,
        ty: Type,
        rows: usize,
        columns: usize,
        order: Order,
    ) -> Result<DeviceArray> {
        DeviceArray::new(&self.device, name, ty, [rows, columns], order)
    }

    /// An array of real zeros.
    pub fn reals(&self, name: &str, rows: usize, columns: usize, order: Order) -> Result<DeviceArray> {
        self.array(name, self.precision.real(), rows, columns, order)
    }

    /// Traces a body, which is compiled when it is first needed.
    pub fn call(&self, name: &str, items: usize, describe: impl FnOnce()) -> Result<Call> {
        let map = Map::trace(name, self.precision, describe)
            .map_err(|error| DeviceError::Invalid(error.to_string()))?;
        Call::new(self, map, items)
    }

    /// Compiles calls side by side.
    pub fn compile(&self, calls: &[&Call]) -> Result<()> {
        let mut distinct = calls.to_vec();
        distinct.sort_by_key(|call| call.identity());
        distinct.dedup_by_key(|call| call.identity());
        distinct.par_iter().with_max_len(1).try_for_each(|call| call.built().map(drop))
    }

    /// Records calls, in order.
    pub fn sequence(&self, calls: &[&Call]) -> Result<Sequence> {
        self.compile(calls)?;
        let built = calls.iter().map(|call| call.built()).collect::<Result<Vec<_>>>()?;
        Ok(Sequence {
            device: self.device.clone(),
            replay: call::record(&self.device, built.iter().map(|built| &**built))?,
        })
    }

    /// Waits for everything that is queued.
    pub fn wait(&self) -> Result<()> {
        self.device.wait()
    }
}

impl Sequence {
    /// Queues the calls.
    pub fn run(&self) -> Result<()> {
        self.device.replay(&self.replay)
    }
}
