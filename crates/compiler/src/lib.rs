//! Fusion, schedules and the C-family printer.

#[allow(dead_code)]
mod schedule;
mod target;

pub use schedule::{Knob, Schedule, ScheduleError};
pub use target::{Dialect, KernelSource, Target};
