//! The device as this solver uses it: compiling against a clock, and launches of a steady length.

use std::cell::Cell;
use std::time::Instant;

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::map::Order;
use fieldsmith_kernel::{Number, Precision, Type};
use fieldsmith_study::{Context, Error};

/// Short enough for progress, Ctrl-C and a desktop GPU's watchdog, and long beside a launch's own cost.
pub const LAUNCH_SECONDS: f64 = 0.15;

pub struct Engine<'a> {
    pub maps: Maps,
    pub context: &'a Context<'a>,
    compile_seconds: Cell<f64>,
    is_finishing: Cell<bool>,
}

impl<'a> Engine<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let maps = Maps::new(context.device, context.precision, &context.engine);
        Self { maps, context, compile_seconds: Cell::default(), is_finishing: Cell::default() }
    }

    /// As [`Context::progress`], but a run that is finishing is not stopped.
    pub fn progress(&self, task: &str, done: u64, total: u64) -> Result<(), Error> {
        match self.context.progress(task, done, total) {
            Err(error) if error.is_interruption() && self.is_finishing.get() => Ok(()),
            reported => reported,
        }
    }

    /// Once the long tasks are done, to stop would lose their work since the last checkpoint, and save little time.
    pub fn begin_to_finish(&self) {
        self.is_finishing.set(true);
    }

    pub fn is_single(&self) -> bool {
        self.context.precision == Precision::F32
    }

    /// How many items of some cost, in segments, the first launch should have. Too few would also give a GPU
    /// a schedule that it soon outgrows.
    pub fn first_items(&self, cost: usize) -> usize {
        let pairs = if self.context.device.info().backend == "cpu" { 100_000_000 } else { 2_000_000_000 };
        (pairs / cost).max(1)
    }

    /// An array of reals that holds `values`, row by row.
    pub fn reals(
        &self,
        name: &str,
        values: &[f64],
        columns: usize,
        order: Order,
    ) -> Result<DeviceArray, Error> {
        self.filled(name, self.context.precision.real(), values, columns, order)
    }

    pub fn integers(&self, name: &str, values: &[i32], columns: usize) -> Result<DeviceArray, Error> {
        self.filled(name, Type::I32, values, columns, Order::Rows)
    }

    /// Without values it has one row of zeros.
    fn filled<T: Number>(
        &self,
        name: &str,
        ty: Type,
        values: &[T],
        columns: usize,
        order: Order,
    ) -> Result<DeviceArray, Error> {
        let array = self.maps.array(name, ty, (values.len() / columns).max(1), columns, order)?;
        if !values.is_empty() {
            array.write(values)?;
        }
        Ok(array)
    }

    pub fn compile(&self, call: &Call) -> Result<(), Error> {
        self.as_compiling(|| Ok(self.maps.compile(&[call])?))
    }

    /// Does some work whose time counts as compiling.
    pub fn as_compiling<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let outcome = work();
        self.compile_seconds.set(self.compile_seconds.get() + started.elapsed().as_secs_f64());
        outcome
    }

    pub fn compile_seconds(&self) -> f64 {
        self.compile_seconds.get()
    }

    /// The seconds that some work takes, without those of compiling.
    pub fn timed<T>(&self, work: impl FnOnce() -> T) -> (T, f64) {
        let (started, compiled) = (Instant::now(), self.compile_seconds());
        let outcome = work();
        (outcome, started.elapsed().as_secs_f64() - (self.compile_seconds() - compiled))
    }
}

/// How much work the next launch should have, when `amount` took `seconds`.
pub fn paced(amount: usize, seconds: f64) -> usize {
    ((amount as f64 * (LAUNCH_SECONDS / seconds).min(8.0)).round() as usize).max(1)
}
