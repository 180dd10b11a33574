//! What a back end provides. [`Device`](crate::Device) checks each request before passing it on.

pub mod cpu;
pub mod cuda;
mod host;
pub mod opencl;

use std::any::Any;
use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fieldsmith_compiler::KernelSource;

use crate::error::{DeviceError, During, Result};
use crate::{Argument, Buffer, Cache, DeviceInfo, KernelUsage, Launch};

/// Buffers start at a multiple of this many bytes, and are padded to one.
pub const ALIGNMENT: usize = 256;

/// A device that is ready for work.
pub struct Opened {
    pub backend: Box<dyn Backend>,
    pub info: DeviceInfo,
}

/// One device and its queue. Whatever it hands out keeps the queue alive and works through it.
pub trait Backend: Send + Sync {
    fn free_memory(&self) -> u64;

    /// Zeroed memory; `bytes` is a positive multiple of [`ALIGNMENT`].
    fn allocate(&self, bytes: usize) -> Result<Arc<dyn Memory>>;

    fn compile(&self, source: &KernelSource, cache: &Cache) -> Result<Arc<dyn Module>>;

    /// No phase and no launch is empty.
    ///
    /// # Safety
    ///
    /// As for [`Device::record`](crate::Device::record); the launches must also outlive the result.
    unsafe fn record(&self, phases: &[Vec<Launch>]) -> Result<Box<dyn Recording>>;

    /// Queues launches once. Their buffers and kernels may be dropped at once: drivers keep or wait for both.
    ///
    /// # Safety
    ///
    /// As for [`record`](Self::record).
    unsafe fn launch(&self, phases: &[Vec<Launch>]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.record(phases) }?.replay()
    }

    fn wait(&self) -> Result<()>;

    fn cuda_stream(&self) -> Option<usize> {
        None
    }
}

/// An allocation.
pub trait Memory: Any + Send + Sync {
    /// # Safety
    ///
    /// The range must lie within the allocation.
    unsafe fn write(&self, offset: usize, data: &[u8]) -> Result<()>;

    /// # Safety
    ///
    /// The range must lie within the allocation.
    unsafe fn read(&self, offset: usize, data: &mut [u8]) -> Result<()>;

    /// Writes without waiting for the queue, if the driver can.
    ///
    /// # Safety
    ///
    /// As for [`write`](Self::write), and no queued work may use the range.
    unsafe fn write_aside(&self, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.write(offset, data) }
    }

    /// Reads without waiting for the queue, if the driver can.
    ///
    /// # Safety
    ///
    /// As for [`read`](Self::read), and no queued work may write the range.
    unsafe fn read_aside(&self, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.read(offset, data) }
    }

    fn fill(&self, word: u32) -> Result<()>;

    fn address(&self) -> Option<u64> {
        None
    }
}

/// A loaded kernel.
pub trait Module: Any + Send + Sync {
    fn usage(&self) -> Option<KernelUsage> {
        None
    }
}

/// Launches in the form that a driver repeats fastest.
pub trait Recording: Send + Sync {
    fn replay(&self) -> Result<()>;
}

/// Locks a mutex that guards nothing which a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// What the command printed, or else why it failed.
pub fn run(command: &mut Command) -> std::result::Result<String, String> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(format!("{}({})", String::from_utf8_lossy(&output.stderr), output.status))
    }
}

/// Refuses what could not even be handed to a compiler.
pub fn check_source(source: &KernelSource, max_workgroup: usize) -> Result<()> {
    let KernelSource { name, text, workgroup, .. } = source;
    let problem = if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        "has a name that is not an identifier".to_owned()
    } else if text.contains('\0') {
        "contains a null character".to_owned()
    } else if !(1..=max_workgroup).contains(workgroup) {
        format!("has workgroups of {workgroup} threads; the device allows 1 to {max_workgroup}")
    } else {
        return Ok(());
    };
    Err(DeviceError::Invalid(format!("kernel `{name}` {problem}")))
}

/// Compilers that run inside this process recurse deeper than a Rust thread's 2 MiB allow.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work);
        thread.during("starting a thread")?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Each argument as 64 bits: an address or a sign-extended integer.
fn argument_slots(launch: &Launch, address: impl Fn(&Buffer) -> Result<i64>) -> Result<Vec<i64>> {
    let slot = |argument: &Argument| match argument {
        Argument::Buffer(buffer) => address(buffer),
        Argument::I32(value) => Ok(i64::from(*value)),
        Argument::I64(value) => Ok(*value),
    };
    launch.arguments.iter().map(slot).collect()
}

fn no_such_device(backend: &str, number: usize, count: usize) -> DeviceError {
    DeviceError::Unavailable(format!(
        "there is no device {backend}:{number}; {count} found, numbered from 0 (`fieldsmith devices` lists them)"
    ))
}

/// The dynamic loader's own words, which `libloading` keeps as the error's source.
fn explain(error: libloading::Error) -> String {
    std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
}
