//! What a device hands out: buffers, kernels and recorded launches.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::backend::{Memory, Module, Recording};
use crate::error::{DeviceError, Result};

/// Tells apart the devices that a process has opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Owner(pub u64);

/// Memory on a device. Clones share it.
#[derive(Clone)]
pub struct Buffer {
    pub(crate) owner: Owner,
    pub(crate) bytes: usize,
    pub(crate) memory: Arc<dyn Memory>,
}

impl Buffer {
    /// Its size in bytes.
    pub fn len(&self) -> usize {
        self.bytes
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// Where it begins, on the CPU and under CUDA. There an [`Argument::I64`] may stand for a buffer.
    pub fn address(&self) -> Option<u64> {
        self.memory.address()
    }

    /// Whether the two share their memory.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory)
    }

    pub(crate) fn memory_as<T: Memory>(&self) -> Result<&T> {
        (&*self.memory as &dyn Any).downcast_ref().ok_or_else(|| foreign("buffer"))
    }
}

/// What a kernel takes of a GPU's processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelUsage {
    /// Registers for each thread.
    pub registers: usize,
    /// Bytes for each thread that did not fit in registers.
    pub spilled_bytes: usize,
    /// Workgroups that one multiprocessor can run at once.
    pub resident_groups_per_processor: usize,
}

/// A compiled kernel. Clones share it.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) owner: Owner,
    pub(crate) name: Arc<str>,
    pub(crate) workgroup: usize,
    pub(crate) module: Arc<dyn Module>,
}

impl Kernel {
    /// The entry point.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Registers, spills and occupancy, where the driver tells.
    pub fn usage(&self) -> Option<KernelUsage> {
        self.module.usage()
    }

    pub(crate) fn module_as<T: Module>(&self) -> Result<&T> {
        (&*self.module as &dyn Any).downcast_ref().ok_or_else(|| foreign("kernel"))
    }
}

/// A value passed to a kernel.
#[derive(Clone, Debug)]
pub enum Argument {
    /// The address of a buffer's first byte.
    Buffer(Buffer),
    /// A 32-bit integer.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
}

/// One kernel, run over a range of workgroups.
#[derive(Clone, Debug)]
pub struct Launch {
    /// What to run.
    pub kernel: Kernel,
    /// How many workgroups. With none, the launch is left out.
    pub groups: usize,
    /// In the order of the kernel's parameters.
    pub arguments: Vec<Argument>,
}

/// Phases of launches, ready to be run many times. It keeps its buffers and kernels alive.
pub struct Replay {
    pub(crate) owner: Owner,
    // Declared first, so dropped before the launches that it points into.
    pub(crate) recording: Box<dyn Recording>,
    pub(crate) phases: Vec<Vec<Launch>>,
}

pub(crate) fn foreign(what: &str) -> DeviceError {
    DeviceError::Invalid(format!("the {what} belongs to another device"))
}

impl fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Buffer({} bytes)", self.bytes)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Kernel({})", self.name)
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Replay").field(&self.phases).finish()
    }
}
