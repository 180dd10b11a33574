//! Turns a chain of stages into kernels for one device. It knows no driver and no physics.
//!
//! 1. `pass`: the chain is repeated into one pass over memory, or cut into several for the direct schedule.
//! 2. `windows`: offsets give each stage its lag along the march and its halo across it.
//! 3. `classify`, `tiles`: the grid is cut into tiles, which are grouped by what they touch.
//! 4. `specialise`, `hoist`, `shape`: each class gets its own simplified pass and its own tile size.
//! 5. `print`: each becomes a kernel in C, CUDA or OpenCL.
//!
//! Chains with loops, and under `resident` those of small grids, skip stages 2 to 4 and run cell by cell.
//!
//! [`Planner`] runs these stages and returns a [`Plan`]: launches, and the memory that they refer to.
//! Maps take a shorter way, through [`plan_map`], and a file of formulas becomes a routine through [`export`].

mod census;
mod classify;
mod cost;
mod defaults;
mod hoist;
mod launch;
mod layout;
mod map;
mod pass;
mod plan;
mod print;
mod rearrange;
mod resident;
mod schedule;
mod shape;
mod slabs;
mod specialise;
mod target;
mod tiles;
mod windows;

pub use census::{Census, Directory, IndexRun, most_pages};
pub use launch::{Array, Launch, Parameter, Plan, Temporary};
pub use layout::{Layout, Layouts, PAGE, Run, TableLayout};
pub use map::{ArrayLayout, MapLaunch, MapParameter, MapPlan, MapSchedule, map_neighbours, plan_map};
pub use pass::Slot;
pub use plan::Planner;
pub use print::export::{Language, RoutineName, TableKernel, export};
pub use rearrange::{Rearrangement, Word};
pub use schedule::{Knob, Schedule, ScheduleError};
pub use slabs::{cut_into_slabs, ghost_planes};
pub use target::{Dialect, KernelSource, Target};
