//! Fusion, schedules and the C-family printer.

mod target;

pub use target::{Dialect, KernelSource, Target};
