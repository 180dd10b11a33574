//! Evaluates a sheet of formulas over a table, by running the very routine that is exported for the device.

use fieldsmith_compiler::TableKernel;
use fieldsmith_kernel::formula::sheet::{Sheet, width};
use fieldsmith_kernel::{Number, Precision};

use crate::error::{DeviceError, Result};
use crate::{Argument, Buffer, Device, Kernel, Launch};

/// The bytes of the rows that are on the device at once.
const BATCH_BYTES: usize = 16 << 20;

/// A sheet, compiled for a device.
pub struct Evaluator {
    device: Device,
    kernel: Kernel,
    precision: Precision,
    /// The columns of the inputs and of the outputs.
    widths: [usize; 2],
    workgroup_rows: usize,
    lists: Vec<Buffer>,
}

impl Evaluator {
    /// Compiles the sheet, or finds it in the cache.
    pub fn new(device: &Device, sheet: &Sheet) -> Result<Self> {
        let info = device.info();
        if !info.has_f64 && sheet.precision != Precision::F32 {
            let message = format!("{} has no double precision; use f32 or another device", info.name);
            return Err(DeviceError::Unavailable(message));
        }
        let TableKernel { source, rows, lists } = TableKernel::new(sheet, &info.target)?;
        let evaluator = Self {
            device: device.clone(),
            kernel: device.compile(&source)?,
            precision: sheet.precision,
            widths: [width(&sheet.inputs), width(&sheet.outputs)],
            workgroup_rows: rows,
            lists: lists.iter().map(|list| filled(device, list)).collect::<Result<_>>()?,
        };
        // Some drivers finish compiling only at the first launch.
        evaluator.launch(0, &[], &mut []).map(|()| evaluator)
    }

    /// The outputs for some rows of inputs. Both are `[row, column]`, of the type of the sheet's precision.
    pub fn evaluate<T: Number>(&self, rows: usize, inputs: &[T]) -> Result<Vec<T>> {
        let [input_width, output_width] = self.widths;
        if T::ELEMENT != self.precision.real().element()
            || Some(inputs.len()) != rows.checked_mul(input_width)
        {
            let message =
                format!("the inputs are not {rows} rows of {input_width} numbers in {}", self.precision);
            return Err(DeviceError::Invalid(message));
        }
        let mut outputs = vec![T::default(); rows * output_width];
        let batch = (BATCH_BYTES / (size_of::<T>() * (input_width + output_width))).max(1);
        for (number, outputs) in outputs.chunks_mut(batch * output_width).enumerate() {
            let rows = outputs.len() / output_width;
            let inputs = &inputs[number * batch * input_width..][..rows * input_width];
            self.launch(rows, bytemuck::cast_slice(inputs), bytemuck::cast_slice_mut(outputs))?;
        }
        Ok(outputs)
    }

    fn launch(&self, rows: usize, inputs: &[u8], outputs: &mut [u8]) -> Result<()> {
        let device = &self.device;
        let (given, found) = (filled(device, inputs)?, device.allocate(outputs.len())?);
        let buffers = [given, found.clone()].into_iter().chain(self.lists.clone()).map(Argument::Buffer);
        let launch = Launch {
            kernel: self.kernel.clone(),
            groups: rows.div_ceil(self.workgroup_rows).max(1),
            arguments: [Argument::I64(rows as i64)].into_iter().chain(buffers).collect(),
        };
        // SAFETY: these are the kernel's parameters. It touches only its own row, and none beyond `rows`, for which
        // the callers have sized both buffers.
        let replay = unsafe { device.record(vec![vec![launch]]) }?;
        device.replay(&replay)?;
        device.read(&found, 0, outputs)
    }
}

fn filled(device: &Device, bytes: &[u8]) -> Result<Buffer> {
    let buffer = device.allocate(bytes.len())?;
    device.write(&buffer, 0, bytes).map(|()| buffer)
}
