//! Runs generated kernels on a CPU, through CUDA or through OpenCL.
//!
//! A [`Device`] owns one ordered queue. It allocates [`Buffer`]s, compiles [`Kernel`]s through a
//! [`Cache`] on disk, and records phases of [`Launch`]es as a [`Replay`] that is run many times.
//! Drivers and compilers are found when the program runs, so building needs none of them.

mod backend;
mod cache;
mod choice;
pub mod conformance;
mod device;
mod error;
mod formulas;
mod handles;
mod machine;
mod maps;
pub mod offline;
mod ranks;
mod template;
pub mod testing;
mod trials;

pub use backend::cuda::look_for_nvrtc_in;
pub use backend::lock;
pub use cache::Cache;
pub use choice::DeviceChoice;
pub use device::{Device, DeviceInfo, DeviceOptions, Survey};
pub use error::DeviceError;
pub use fieldsmith_compiler::{Knob, MapSchedule, Schedule};
pub use formulas::Evaluator;
pub use handles::{Argument, Buffer, Kernel, KernelUsage, Launch, Replay};
pub use machine::passes::{Passes, Storage};
pub use machine::{Decomposition, EngineOptions, Machine, Part, Prepared, Tuning};
pub use maps::{Call, Description, DeviceArray, Maps, Sequence};
pub use ranks::{Message, Ranks, Transport};
pub use template::{Slot, Template};
