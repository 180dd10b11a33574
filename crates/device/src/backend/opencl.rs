//! The OpenCL 1.2 back end.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use fieldsmith_compiler::{Dialect, KernelSource, Target};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self as cl_device, Device as ClDevice};
use opencl3::error_codes::{self as codes, ClError};
use opencl3::event::Event;
use opencl3::kernel::Kernel as ClKernel;
use opencl3::memory::{Buffer as ClBuffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_event};

use super::{Backend, Memory, Module, Opened, Recording, host, lock, no_such_device};
use crate::error::{DeviceError, During, Result};
use crate::{Argument, Cache, DeviceInfo, Launch};

/// Queues beside the main one, through which a GPU overlaps the launches of a phase.
/// With none, launches run one after another.
const GPU_SIDE_QUEUES: usize = 3;

/// As much as any GPU has. CPU drivers claim more, and would not run the schedules that GPUs get.
const MAX_LOCAL_BYTES: u64 = 64 << 10;

/// Every device of every platform, GPUs first.
fn devices() -> Result<&'static [ClDevice]> {
    // Listed once: some drivers start up in their first call, and not safely from two threads.
    static DEVICES: OnceLock<Result<Vec<ClDevice>>> = OnceLock::new();
    let found = DEVICES.get_or_init(|| {
        let platforms = opencl3::platform::get_platforms();
        let has_loader = !matches!(platforms, Err(ClError(codes::DLOPEN_RUNTIME_LOAD_FAILED)));
        let mut devices: Vec<ClDevice> = (platforms.unwrap_or_default().iter())
            .flat_map(|platform| platform.get_devices(cl_device::CL_DEVICE_TYPE_ALL).unwrap_or_default())
            .map(ClDevice::new)
            .collect();
        devices.sort_by_key(|device| !is_gpu(device));
        if devices.is_empty() {
            let why = if has_loader { "no driver offers one" } else { "the OpenCL library is not installed" };
            return Err(DeviceError::Unavailable(format!(
                "no OpenCL devices: {why}. Install the loader (Debian and Ubuntu: `ocl-icd-libopencl1`) and \
                 the OpenCL driver of your GPU, or `pocl-opencl-icd` to run on the CPU"
            )));
        }
        Ok(devices)
    });
    found.as_deref().map_err(DeviceError::clone)
}

/// Simulators claim to be every type of device at once.
fn is_gpu(device: &ClDevice) -> bool {
    let (gpu, cpu) = (cl_device::CL_DEVICE_TYPE_GPU, cl_device::CL_DEVICE_TYPE_CPU);
    device.dev_type().is_ok_and(|kind| kind & (gpu | cpu) == gpu)
}

pub fn count() -> Result<usize> {
    Ok(devices()?.len())
}

pub fn gpu_count() -> usize {
    devices().map_or(0, |devices| devices.iter().filter(|device| is_gpu(device)).count())
}

pub fn open(number: usize) -> Result<Opened> {
    let devices = devices()?;
    let device = devices.get(number).ok_or_else(|| no_such_device("opencl", number, devices.len()))?;
    open_device(*device, if is_gpu(device) { GPU_SIDE_QUEUES } else { 0 })
}

pub fn open_gpu() -> Result<Opened> {
    match devices()?.first() {
        Some(device) if is_gpu(device) => open(0),
        _ => Err(DeviceError::Unavailable("no OpenCL device is a GPU".to_owned())),
    }
}

fn open_device(device: ClDevice, side_queues: usize) -> Result<Opened> {
    let info = describe(&device).during("querying an OpenCL device")?;
    let context = Context::from_device(&device).during("creating an OpenCL context")?;
    // OpenCL 1.2 has no other way to make a queue.
    #[allow(deprecated)]
    let new_queue = || CommandQueue::create_default(&context, 0).during("creating an OpenCL queue");
    let (main, sides) = (new_queue()?, (0..side_queues).map(|_| new_queue()).collect::<Result<_>>()?);
    let rounding = if info.exact_f32_division { " -cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
    let backend = OpenCl {
        device,
        // Drivers print a count of warnings on the process's standard error unless given `-w`.
        options: format!("-cl-std=CL1.2 -w{rounding}"),
        fingerprint: info.fingerprint.clone(),
        memory_bytes: info.memory_bytes,
        // PoCL keeps its own cache, and would compile every kernel a second time to give its binary.
        stores_binaries: !info.compiler.to_lowercase().contains("pocl"),
        queues: Arc::new(Queues { main, sides, allocated: AtomicU64::new(0), context }),
    };
    Ok(Opened { backend: Box::new(backend), info })
}

fn describe(device: &ClDevice) -> opencl3::Result<DeviceInfo> {
    let name = device.name()?.trim().to_owned();
    let compiler = format!("{}, driver {}", device.version()?.trim(), device.driver_version()?.trim());
    let processors = device.max_compute_units()? as usize;
    let max_along_x = device.max_work_item_sizes()?.first().copied().unwrap_or(1);
    Ok(DeviceInfo {
        backend: "opencl",
        fingerprint: format!("opencl; {name}; {processors} units; {compiler}"),
        name,
        compiler,
        memory_bytes: device.global_mem_size()?,
        max_buffer_bytes: device.max_mem_alloc_size()?,
        has_f64: device.double_fp_config().is_ok_and(|config| config != 0),
        exact_f32_division: device.single_fp_config()? & cl_device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        target: Target {
            dialect: Dialect::OpenCl,
            processors,
            vector_bytes: 16,
            max_workgroup: device.max_work_group_size()?.min(max_along_x),
            local_bytes: device.local_mem_size()?.min(MAX_LOCAL_BYTES) as usize,
            cache_bytes: (device.global_mem_cache_size()? as usize).max(1 << 20),
        },
    })
}

/// Everything is ordered by `main`. The side queues branch from it and rejoin it within a phase.
struct Queues {
    main: CommandQueue,
    sides: Vec<CommandQueue>,
    /// OpenCL cannot say how much memory is free, so buffers are counted.
    allocated: AtomicU64,
    context: Context,
}

impl Drop for Queues {
    fn drop(&mut self) {
        // A driver still at work when the process exits can crash it.
        let _ = self.main.finish();
    }
}

struct OpenCl {
    device: ClDevice,
    options: String,
    fingerprint: String,
    memory_bytes: u64,
    stores_binaries: bool,
    queues: Arc<Queues>,
}

impl OpenCl {
    fn build(&self, mut program: Program, name: &str) -> Result<Program> {
        if let Err(error) = program.build(&[self.device.id()], &self.options) {
            let log = program.get_build_log(self.device.id()).unwrap_or_default();
            return Err(DeviceError::compile(name, format!("{log}({error})")));
        }
        ClKernel::create(&program, name).map_err(|error| DeviceError::compile(name, error.to_string()))?;
        Ok(program)
    }

    fn bind(&self, launch: &Launch) -> Result<Bound> {
        let name = launch.kernel.name();
        let kernel =
            ClKernel::create(&launch.kernel.module_as::<Built>()?.0, name).during("creating a kernel")?;
        for (index, argument) in (0..).zip(&launch.arguments) {
            // SAFETY: each value has the size of its type, which `record`'s caller matched to the kernel.
            let outcome = unsafe {
                match argument {
                    Argument::Buffer(buffer) => {
                        kernel.set_arg(index, &lock(&buffer.memory_as::<Allocation>()?.buffer).get())
                    }
                    Argument::I32(value) => kernel.set_arg(index, value),
                    Argument::I64(value) => kernel.set_arg(index, value),
                }
            };
            outcome.during(&format!("setting argument {index} of kernel `{name}`"))?;
        }
        Ok(Bound {
            kernel,
            threads: launch.groups * launch.kernel.workgroup,
            workgroup: launch.kernel.workgroup,
        })
    }
}

impl Backend for OpenCl {
    fn free_memory(&self) -> u64 {
        let free = self.memory_bytes.saturating_sub(self.queues.allocated.load(Ordering::Relaxed));
        if is_gpu(&self.device) { free } else { free.min(host::memory().free) }
    }

    fn allocate(&self, bytes: usize) -> Result<Arc<dyn Memory>> {
        let queues = &self.queues;
        let out_of_memory =
            || DeviceError::OutOfMemory { needed: bytes as u64, available: self.free_memory() };
        if queues.allocated.load(Ordering::Relaxed) + bytes as u64 > self.memory_bytes {
            return Err(out_of_memory());
        }
        let zeroed = || {
            // SAFETY: no host memory is lent, and the fill covers exactly the buffer.
            unsafe {
                let mut buffer =
                    ClBuffer::<u8>::create(&queues.context, CL_MEM_READ_WRITE, bytes, ptr::null_mut())?;
                // Drivers allocate at first use, so a lack of memory shows only now.
                queues.main.enqueue_fill_buffer(&mut buffer, &[0; 4], 0, bytes, &[])?.wait()?;
                Ok(buffer)
            }
        };
        let buffer = match zeroed() {
            Err(ClError(codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_OUT_OF_HOST_MEMORY)) => {
                return Err(out_of_memory());
            }
            outcome => outcome.during("allocating OpenCL memory")?,
        };
        queues.allocated.fetch_add(bytes as u64, Ordering::Relaxed);
        Ok(Arc::new(Allocation { buffer: Mutex::new(buffer), bytes, queues: Arc::clone(queues) }))
    }

    fn compile(&self, source: &KernelSource, cache: &Cache) -> Result<Arc<dyn Module>> {
        let context = &self.queues.context;
        let key = [self.fingerprint.as_str(), &self.options, &source.text];
        let stored = cache.get("opencl", &key).and_then(|binary| {
            // SAFETY: the device is the context's, and the binary is what this driver made for it.
            let program = unsafe { Program::create_from_binary(context, &[self.device.id()], &[&binary]) };
            self.build(program.ok()?, &source.name).ok()
        });
        if let Some(program) = stored {
            return Ok(Arc::new(Built(program)));
        }
        let program =
            Program::create_from_source(context, &source.text).during("creating an OpenCL program")?;
        let program = self.build(program, &source.name)?;
        if self.stores_binaries
            && let Some(binary) = program.get_binaries().unwrap_or_default().first()
        {
            cache.put("opencl", &key, binary);
        }
        Ok(Arc::new(Built(program)))
    }

    unsafe fn record(&self, phases: &[Vec<Launch>]) -> Result<Box<dyn Recording>> {
        let bind_all = |phase: &Vec<Launch>| phase.iter().map(|launch| self.bind(launch)).collect();
        let phases = Mutex::new(phases.iter().map(bind_all).collect::<Result<_>>()?);
        Ok(Box::new(Sequence { phases, queues: Arc::clone(&self.queues) }))
    }

    fn wait(&self) -> Result<()> {
        self.queues.main.finish().during("waiting for the OpenCL device")
    }
}

struct Allocation {
    buffer: Mutex<ClBuffer<u8>>,
    bytes: usize,
    queues: Arc<Queues>,
}

impl Memory for Allocation {
    unsafe fn write(&self, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: the caller checked the range, and the call blocks until `data` has been read.
        unsafe {
            self.queues.main.enqueue_write_buffer(&mut lock(&self.buffer), CL_BLOCKING, offset, data, &[])
        }
        .map(drop)
        .during("copying to the OpenCL device")
    }

    unsafe fn read(&self, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: the caller checked the range, and the call blocks until `data` has been written.
        unsafe { self.queues.main.enqueue_read_buffer(&lock(&self.buffer), CL_BLOCKING, offset, data, &[]) }
            .map(drop)
            .during("copying from the OpenCL device")
    }

    fn fill(&self, word: u32) -> Result<()> {
        let pattern = word.to_ne_bytes();
        // SAFETY: the fill covers exactly the buffer, and the driver copies the pattern at once.
        unsafe { self.queues.main.enqueue_fill_buffer(&mut lock(&self.buffer), &pattern, 0, self.bytes, &[]) }
            .map(drop)
            .during("filling OpenCL memory")
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.queues.allocated.fetch_sub(self.bytes as u64, Ordering::Relaxed);
    }
}

struct Built(Program);

impl Module for Built {}

/// A kernel object of its own, whose arguments are set once.
struct Bound {
    kernel: ClKernel,
    threads: usize,
    workgroup: usize,
}

impl Bound {
    fn enqueue(&self, queue: &CommandQueue, after: &[cl_event]) -> opencl3::Result<Event> {
        // SAFETY: `record`'s caller vouched for the launch; both sizes have the one dimension named.
        unsafe {
            queue.enqueue_nd_range_kernel(
                self.kernel.get(),
                1,
                ptr::null(),
                &self.threads,
                &self.workgroup,
                after,
            )
        }
    }
}

struct Sequence {
    phases: Mutex<Vec<Vec<Bound>>>,
    queues: Arc<Queues>,
}

impl Sequence {
    fn enqueue_phase(&self, phase: &[Bound]) -> opencl3::Result<()> {
        let Queues { main, sides, .. } = &*self.queues;
        let (last, earlier) = match phase {
            [earlier @ .., last] if !earlier.is_empty() && !sides.is_empty() => (last, earlier),
            _ => return phase.iter().try_for_each(|launch| launch.enqueue(main, &[]).map(drop)),
        };
        // SAFETY: the list of events is empty.
        let fork = unsafe { main.enqueue_marker_with_wait_list(&[]) }?;
        // A queue must be flushed before another waits for its events.
        main.flush()?;
        let mut branches = Vec::new();
        for (launch, side) in earlier.iter().zip(sides.iter().cycle()) {
            branches.push(launch.enqueue(side, &[fork.get()])?);
            side.flush()?;
        }
        last.enqueue(main, &[])?;
        let events: Vec<cl_event> = branches.iter().map(Event::get).collect();
        // SAFETY: `branches` keeps the events alive during the call.
        unsafe { main.enqueue_barrier_with_wait_list(&events) }.map(drop)
    }
}

impl Recording for Sequence {
    fn replay(&self) -> Result<()> {
        let enqueued = lock(&self.phases).iter().try_for_each(|phase| self.enqueue_phase(phase));
        enqueued.and_then(|()| self.queues.main.flush()).during("launching an OpenCL kernel")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, testing};

    /// Only GPUs get side queues by themselves, so they are forced on whatever device there is.
    #[test]
    fn side_queues_keep_phases_in_order() {
        let opened = devices().and_then(|devices| open_device(devices[0], 2));
        let Some(opened) = testing::available("opencl", opened) else { return };
        let device = Device::new(opened, Cache::from_environment());
        let text = "kernel void pass(global int* a, int to, int from) { a[to] = a[from] + 1; }".to_owned();
        let source = KernelSource { name: "pass".to_owned(), text, workgroup: 1, scratch_bytes: 0 };
        let (kernel, buffer) = (device.compile(&source).unwrap(), device.allocate(32).unwrap());
        let launch = |to, from| Launch {
            kernel: kernel.clone(),
            groups: 1,
            arguments: vec![Argument::Buffer(buffer.clone()), Argument::I32(to), Argument::I32(from)],
        };
        let phase = |to, from| (0..4).map(|lane| launch(to + lane, from + (lane + 1) % 4)).collect();
        // SAFETY: each phase reads one half of the buffer and writes distinct words of the other.
        let replay = unsafe { device.record(vec![phase(4, 0), phase(0, 4)]) }.unwrap();
        (0..50).for_each(|_| device.replay(&replay).unwrap());
        let mut counts = [0_i32; 4];
        device.read(&buffer, 0, bytemuck::cast_slice_mut(&mut counts)).unwrap();
        assert_eq!(counts, [100; 4]);
    }
}
