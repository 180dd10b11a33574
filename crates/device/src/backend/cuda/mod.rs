//! The CUDA back end: cubins from NVRTC, run on a stream of the device's primary context.

mod direct;
mod graph;
pub mod nvrtc;
mod search;

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUfunction_attribute as FunctionAttribute};
use fieldsmith_compiler::{Dialect, KernelSource, Target};

use self::direct::Launcher;
use self::graph::Graph;
use self::nvrtc::Nvrtc;
pub use self::search::look_for_nvrtc_in;
use super::{Backend, Memory, Module, Opened, Recording, no_such_device};
use crate::error::{DeviceError, During, Result};
use crate::{Cache, DeviceInfo, KernelUsage, Launch};

/// Starts the driver and returns the major version of CUDA that it supports.
fn start_driver() -> Result<u32> {
    let unavailable = |why: String| Err(DeviceError::Unavailable(format!("no CUDA devices: {why}")));
    // SAFETY: loads only NVIDIA's driver library. Every other call panics without it.
    if !unsafe { sys::is_culib_present() } {
        return unavailable(
            "libcuda was not found. It comes with NVIDIA's driver, version 525 or later".into(),
        );
    }
    if let Err(error) = driver::init() {
        return unavailable(format!("the driver did not start ({:?}); `nvidia-smi` may say why", error.0));
    }
    let mut version = 0;
    // SAFETY: writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result().during("asking the CUDA driver's version")?;
    match version as u32 / 1000 {
        major @ 12.. => Ok(major),
        major => unavailable(format!("the driver supports only CUDA {major}; install version 525 or later")),
    }
}

pub fn count() -> Result<usize> {
    start_driver()?;
    match driver::device::get_count().during("counting CUDA devices")? {
        0 => Err(DeviceError::Unavailable("no CUDA devices: the driver sees none".to_owned())),
        count => Ok(count as usize),
    }
}

pub fn open(number: usize, cache: &Cache) -> Result<Opened> {
    let count = count()?;
    if number >= count {
        return Err(no_such_device("cuda", number, count));
    }
    let device = driver::device::get(number as i32).during("opening a CUDA device")?;
    let attribute = |attribute| {
        // SAFETY: the device came from the driver.
        let value = unsafe { driver::device::get_attribute(device, attribute) };
        value.map(|value| value as usize).during("querying a CUDA device")
    };
    let architecture = 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let nvrtc = Nvrtc::find(architecture as u32, Some(start_driver()?), cache)?;
    let name = driver::device::get_name(device).during("querying a CUDA device")?;
    // SAFETY: the device came from the driver.
    let memory_bytes = unsafe { driver::device::total_mem(device) }.during("querying a CUDA device")? as u64;
    let processors = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
    let info = DeviceInfo {
        backend: "cuda",
        fingerprint: format!("cuda; {name}; {processors} multiprocessors; {}", nvrtc.identity),
        name,
        compiler: nvrtc.description(),
        memory_bytes,
        max_buffer_bytes: memory_bytes,
        has_f64: true,
        exact_f32_division: true,
        target: Target {
            dialect: Dialect::Cuda,
            processors,
            vector_bytes: 16,
            max_workgroup: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            local_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
            cache_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        },
    };
    let queue = Arc::new(Queue::new(device).during("creating a CUDA context")?);
    Ok(Opened { backend: Box::new(Cuda { nvrtc, launcher: Launcher::new(&queue), queue }), info })
}

/// The primary context, shared with any other CUDA library in the process, and streams of our own.
struct Queue {
    device: sys::CUdevice,
    context: sys::CUcontext,
    stream: sys::CUstream,
    /// For copies that overlap the work of the other. It is idle between calls.
    side_stream: sys::CUstream,
}

// SAFETY: the driver lets any thread use a context and its streams.
unsafe impl Send for Queue {}
// SAFETY: the driver locks both internally.
unsafe impl Sync for Queue {}

impl Queue {
    fn new(device: sys::CUdevice) -> std::result::Result<Self, DriverError> {
        // SAFETY: the device came from the driver, and `drop` releases the context.
        let context = unsafe { driver::primary_ctx::retain(device) }?;
        let mut queue = Self { device, context, stream: ptr::null_mut(), side_stream: ptr::null_mut() };
        let create = || driver::stream::create(driver::stream::StreamKind::NonBlocking);
        queue.stream = queue.call(create)?;
        queue.side_stream = queue.call(create)?;
        Ok(queue)
    }

    /// Makes driver calls in this context, then gives the thread back the one it had.
    fn call<T>(
        &self,
        calls: impl FnOnce() -> std::result::Result<T, DriverError>,
    ) -> std::result::Result<T, DriverError> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { sys::cuCtxPushCurrent_v2(self.context) }.result()?;
        let outcome = calls();
        let mut popped = ptr::null_mut();
        // SAFETY: undoes the push above, and writes one handle.
        let _ = unsafe { sys::cuCtxPopCurrent_v2(&mut popped) };
        outcome
    }

    fn finish(&self) -> std::result::Result<(), DriverError> {
        // SAFETY: the stream lives as long as `self`.
        self.call(|| unsafe { driver::stream::synchronize(self.stream) })
    }

    /// Frees something that queued work may still use. A destructor has nobody to report to.
    fn release(&self, free: impl FnOnce() -> std::result::Result<(), DriverError>) {
        let _ = self.finish();
        let _ = self.call(free);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        for stream in [self.side_stream, self.stream].into_iter().filter(|stream| !stream.is_null()) {
            // SAFETY: everything that used the stream held this queue, and so is gone.
            self.release(|| unsafe { driver::stream::destroy(stream) });
        }
        // SAFETY: balances the retain in `new`.
        let _ = unsafe { driver::primary_ctx::release(self.device) };
    }
}

struct Cuda {
    nvrtc: Nvrtc,
    launcher: Launcher,
    queue: Arc<Queue>,
}

impl Backend for Cuda {
    fn free_memory(&self) -> u64 {
        self.queue.call(driver::mem_get_info).map_or(0, |(free, _)| free as u64)
    }

    fn allocate(&self, bytes: usize) -> Result<Arc<dyn Memory>> {
        // SAFETY: the memory is zeroed below before anything reads it.
        let address = match self.queue.call(|| unsafe { driver::malloc_sync(bytes) }) {
            Err(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                return Err(DeviceError::OutOfMemory { needed: bytes as u64, available: self.free_memory() });
            }
            outcome => outcome.during("allocating CUDA memory")?,
        };
        let allocation = Allocation { address, bytes, queue: Arc::clone(&self.queue) };
        allocation.fill(0)?;
        Ok(Arc::new(allocation))
    }

    fn compile(&self, source: &KernelSource, cache: &Cache) -> Result<Arc<dyn Module>> {
        let key = [self.nvrtc.identity.as_str(), &source.text];
        let build = || Ok(self.nvrtc.compile(source, &[])?.cubin);
        Ok(Arc::new(
            cache.load_or_build("cuda", &key, build, |cubin| Function::load(cubin, source, &self.queue))?,
        ))
    }

    unsafe fn record(&self, phases: &[Vec<Launch>]) -> Result<Box<dyn Recording>> {
        // SAFETY: passed on from our caller.
        Ok(Box::new(unsafe { Graph::new(phases, &self.queue) }?))
    }

    unsafe fn launch(&self, phases: &[Vec<Launch>]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.launcher.launch(phases) }
    }

    fn wait(&self) -> Result<()> {
        self.queue.finish().during("waiting for the CUDA device")
    }

    fn cuda_stream(&self) -> Option<usize> {
        Some(self.queue.stream as usize)
    }
}

struct Allocation {
    address: sys::CUdeviceptr,
    bytes: usize,
    queue: Arc<Queue>,
}

impl Allocation {
    /// # Safety
    ///
    /// The range must lie within the allocation, and the stream be one of its queue's.
    unsafe fn write_on(&self, stream: sys::CUstream, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: the caller checked the range, and `data` stays borrowed until the stream is idle.
        let copy = || unsafe {
            driver::memcpy_htod_async(self.address + offset as u64, data, stream)?;
            driver::stream::synchronize(stream)
        };
        self.queue.call(copy).during("copying to the CUDA device")
    }

    /// # Safety
    ///
    /// As for `write_on`.
    unsafe fn read_on(&self, stream: sys::CUstream, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: as for `write_on`.
        let copy = || unsafe {
            driver::memcpy_dtoh_async(data, self.address + offset as u64, stream)?;
            driver::stream::synchronize(stream)
        };
        self.queue.call(copy).during("copying from the CUDA device")
    }
}

impl Memory for Allocation {
    fn address(&self) -> Option<u64> {
        Some(self.address)
    }

    unsafe fn write(&self, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.write_on(self.queue.stream, offset, data) }
    }

    unsafe fn read(&self, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.read_on(self.queue.stream, offset, data) }
    }

    unsafe fn write_aside(&self, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.write_on(self.queue.side_stream, offset, data) }
    }

    unsafe fn read_aside(&self, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: passed on from our caller.
        unsafe { self.read_on(self.queue.side_stream, offset, data) }
    }

    fn fill(&self, word: u32) -> Result<()> {
        let words = self.bytes / size_of::<u32>();
        // SAFETY: the fill covers exactly the allocation, which is freed only once the stream is idle.
        let fill = || unsafe { sys::cuMemsetD32Async(self.address, word, words, self.queue.stream) }.result();
        self.queue.call(fill).during("filling CUDA memory")
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: no replay holds the allocation any more, and `release` waits for those under way.
        self.queue.release(|| unsafe { driver::free_sync(self.address) });
    }
}

/// Unloads a module when dropped.
struct Cubin {
    module: sys::CUmodule,
    queue: Arc<Queue>,
}

impl Drop for Cubin {
    fn drop(&mut self) {
        // SAFETY: no replay holds the kernel any more, and `release` waits for those under way.
        self.queue.release(|| unsafe { driver::module::unload(self.module) });
    }
}

struct Function {
    handle: sys::CUfunction,
    usage: KernelUsage,
    _cubin: Cubin,
}

// SAFETY: the handles belong to a context, not to a thread.
unsafe impl Send for Function {}
// SAFETY: nothing changes them after loading.
unsafe impl Sync for Function {}

impl Function {
    fn load(cubin: &[u8], source: &KernelSource, queue: &Arc<Queue>) -> Result<Self> {
        // SAFETY: the image is a whole cubin from NVRTC, which the driver copies.
        let module = queue.call(|| unsafe { driver::module::load_data(cubin.as_ptr().cast()) });
        let cubin = Cubin { module: module.during("loading a CUDA kernel")?, queue: Arc::clone(queue) };
        let name = CString::new(source.name.as_str()).during("naming a CUDA kernel")?;
        // SAFETY: the module is loaded.
        let handle = queue
            .call(|| unsafe { driver::module::get_function(cubin.module, name) })
            .map_err(|error| DeviceError::compile(&source.name, format!("no such entry point: {error}")))?;
        // SAFETY: the function belongs to the loaded module.
        let usage = queue.call(|| unsafe {
            let attribute = |attribute| driver::function::get_function_attribute(handle, attribute);
            let threads = source.workgroup as i32;
            let fits = threads <= attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
            let resident = if fits {
                driver::occupancy::max_active_block_per_multiprocessor(handle, threads, 0)?
            } else {
                0
            };
            Ok(KernelUsage {
                registers: attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_NUM_REGS)? as usize,
                spilled_bytes: attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
                resident_groups_per_processor: resident as usize,
            })
        });
        let usage = usage.during("querying a CUDA kernel")?;
        if usage.resident_groups_per_processor == 0 {
            let log = format!("{} threads of {} registers do not fit", source.workgroup, usage.registers);
            return Err(DeviceError::compile(&source.name, log));
        }
        Ok(Self { handle, usage, _cubin: cubin })
    }
}

impl Module for Function {
    fn usage(&self) -> Option<KernelUsage> {
        Some(self.usage)
    }
}
