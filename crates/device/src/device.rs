//! The one face of all back ends. Every request is checked here, before a driver sees it.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use fieldsmith_compiler::{KernelSource, Target};

use crate::backend::{self, ALIGNMENT, Backend, Opened, cpu, cuda, lock, opencl};
use crate::error::{DeviceError, During, Result};
use crate::handles::{Owner, foreign};
use crate::{Argument, Buffer, Cache, DeviceChoice, Kernel, Launch, Replay};

/// CUDA's limit, applied everywhere so that a launch that records on one device records on all.
const MAX_GROUPS: usize = i32::MAX as usize;

/// How to open a device.
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    /// Threads for the CPU back end; by default, all that the process may use.
    pub threads: Option<usize>,
}

/// What a device is and what it can do.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// `"cpu"`, `"cuda"` or `"opencl"`.
    pub backend: &'static str,
    /// The maker's name for it.
    pub name: String,
    /// The compiler of its kernels, with its version.
    pub compiler: String,
    /// All of its memory.
    pub memory_bytes: u64,
    /// The largest single buffer.
    pub max_buffer_bytes: u64,
    /// Whether it computes in double precision.
    pub has_f64: bool,
    /// Whether f32 division and square root are correctly rounded.
    pub exact_f32_division: bool,
    /// What the compiler needs to know of it.
    pub target: Target,
    /// Changes with the device, the compiler's version and the CPU features in use.
    pub fingerprint: String,
}

/// What one back end found.
#[derive(Clone, Debug)]
pub struct Survey {
    /// `"cpu"`, `"cuda"` or `"opencl"`.
    pub backend: &'static str,
    /// The devices that opened.
    pub devices: Vec<(DeviceChoice, DeviceInfo)>,
    /// Why the back end, or one of its devices, cannot be used.
    pub problems: Vec<DeviceError>,
}

/// A CPU or GPU with one ordered queue of work. Clones share it.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    owner: Owner,
    info: DeviceInfo,
    cache: Cache,
    /// A lock for each source: different kernels compile at once, and equal ones once.
    kernels: Mutex<HashMap<KernelSource, Arc<Mutex<Option<Kernel>>>>>,
    stops: Mutex<Vec<Weak<AtomicBool>>>,
    backend: Box<dyn Backend>,
}

impl Device {
    /// Opens a device. Only [`DeviceChoice::Auto`] ever falls back to another.
    pub fn open(choice: DeviceChoice, options: &DeviceOptions) -> Result<Self> {
        if let Some(threads) = options.threads.filter(|threads| !(1..=cpu::MAX_THREADS).contains(threads)) {
            let limit = cpu::MAX_THREADS;
            return Err(DeviceError::Invalid(format!("threads must be from 1 to {limit}, not {threads}")));
        }
        let cache = Cache::from_environment();
        let opened = match choice {
            DeviceChoice::Auto => {
                cuda::open(0, &cache).or_else(|_| opencl::open_gpu()).or_else(|_| cpu::open(options.threads))
            }
            DeviceChoice::Cpu => cpu::open(options.threads),
            DeviceChoice::Cuda(number) => cuda::open(number, &cache),
            DeviceChoice::OpenCl(number) => opencl::open(number),
        }?;
        Ok(Self::new(opened, cache))
    }

    pub(crate) fn new(Opened { backend, info }: Opened, cache: Cache) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let owner = Owner(OPENED.fetch_add(1, Ordering::Relaxed));
        Self(Arc::new(Shared {
            owner,
            info,
            cache,
            kernels: Mutex::default(),
            stops: Mutex::default(),
            backend,
        }))
    }

    /// Tries every device of every back end.
    pub fn survey() -> Vec<Survey> {
        vec![
            survey_backend("cpu", Ok(1), |_| DeviceChoice::Cpu),
            survey_backend("cuda", cuda::count(), DeviceChoice::Cuda),
            survey_backend("opencl", opencl::count(), DeviceChoice::OpenCl),
        ]
    }

    /// What this device is.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The store for results worth keeping between runs.
    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// Makes the tuners, which may search for minutes before a long run, settle for their best while a flag is set.
    pub fn stop_tuning_on(&self, flag: &Arc<AtomicBool>) {
        let mut stops = lock(&self.0.stops);
        stops.retain(|stop| stop.strong_count() > 0);
        stops.push(Arc::downgrade(flag));
    }

    pub(crate) fn has_stopped_tuning(&self) -> bool {
        lock(&self.0.stops).iter().filter_map(Weak::upgrade).any(|stop| stop.load(Ordering::Relaxed))
    }

    /// Bytes that could be allocated now. On a CPU, pages not yet written to still count as free.
    pub fn free_memory(&self) -> u64 {
        self.0.backend.free_memory()
    }

    /// A buffer of zeros, aligned to 256 bytes. (OpenCL drivers choose for themselves: 128 or more.)
    pub fn allocate(&self, bytes: usize) -> Result<Buffer> {
        let limit = self.info().max_buffer_bytes;
        let padded =
            bytes.max(1).checked_next_multiple_of(ALIGNMENT).filter(|&padded| padded as u64 <= limit);
        let padded = padded.ok_or_else(|| DeviceError::OutOfMemory {
            needed: bytes as u64,
            available: limit.min(self.free_memory()),
        })?;
        Ok(Buffer { owner: self.0.owner, bytes, memory: self.0.backend.allocate(padded)? })
    }

    /// Copies bytes into a buffer, after everything queued so far.
    pub fn write(&self, buffer: &Buffer, offset_bytes: usize, data: &[u8]) -> Result<()> {
        self.check_range(buffer, offset_bytes, data.len())?;
        if data.is_empty() {
            return Ok(());
        }
        // SAFETY: the range was just checked.
        unsafe { buffer.memory.write(offset_bytes, data) }
    }

    /// Waits for everything queued so far, then copies bytes out of a buffer.
    pub fn read(&self, buffer: &Buffer, offset_bytes: usize, data: &mut [u8]) -> Result<()> {
        self.check_range(buffer, offset_bytes, data.len())?;
        if data.is_empty() {
            return self.wait();
        }
        // SAFETY: the range was just checked.
        unsafe { buffer.memory.read(offset_bytes, data) }
    }

    /// Copies bytes into a buffer. Under CUDA, queued work goes on meanwhile.
    ///
    /// # Safety
    ///
    /// No queued work may use those bytes.
    pub(crate) unsafe fn write_aside(&self, buffer: &Buffer, offset_bytes: usize, data: &[u8]) -> Result<()> {
        self.check_range(buffer, offset_bytes, data.len())?;
        // SAFETY: the range was just checked, and the caller vouches for the rest.
        unsafe { buffer.memory.write_aside(offset_bytes, data) }
    }

    /// Copies bytes out of a buffer. Under CUDA, queued work goes on meanwhile.
    ///
    /// # Safety
    ///
    /// No queued work may write those bytes.
    pub(crate) unsafe fn read_aside(
        &self,
        buffer: &Buffer,
        offset_bytes: usize,
        data: &mut [u8],
    ) -> Result<()> {
        self.check_range(buffer, offset_bytes, data.len())?;
        // SAFETY: the range was just checked, and the caller vouches for the rest.
        unsafe { buffer.memory.read_aside(offset_bytes, data) }
    }

    /// Queues the filling of a whole buffer with a repeated word.
    pub fn fill(&self, buffer: &Buffer, word: u32) -> Result<()> {
        self.check_owner(buffer.owner, "buffer")?;
        buffer.memory.fill(word)
    }

    /// Compiles a kernel, or finds it in memory or on disk. Calls from several threads overlap.
    pub fn compile(&self, source: &KernelSource) -> Result<Kernel> {
        backend::check_source(source, self.info().target.max_workgroup)?;
        let slot = Arc::clone(lock(&self.0.kernels).entry(source.clone()).or_default());
        let mut slot = lock(&slot);
        if let Some(kernel) = &*slot {
            return Ok(kernel.clone());
        }
        let module = backend::on_deep_stack(|| self.0.backend.compile(source, self.cache()))?;
        let name = source.name.as_str().into();
        Ok(slot.insert(Kernel { owner: self.0.owner, name, workgroup: source.workgroup, module }).clone())
    }

    /// Prepares launches for [`replay`](Self::replay). Phases run in order; the launches of one
    /// phase may overlap, and earlier ones start first.
    ///
    /// # Safety
    ///
    /// Each launch's arguments must match its kernel's parameters. Whenever it is replayed, the kernel
    /// must stay within its buffers and scratch, and no workgroup of a phase may write what another
    /// reads or writes.
    pub unsafe fn record(&self, phases: Vec<Vec<Launch>>) -> Result<Replay> {
        let phases = self.checked(phases)?;
        // SAFETY: the caller vouches for the kernels, and the replay keeps the launches alive.
        let recording = unsafe { self.0.backend.record(&phases) }?;
        Ok(Replay { owner: self.0.owner, recording, phases })
    }

    /// Queues launches that are not worth recording, because they run once.
    ///
    /// # Safety
    ///
    /// As for [`record`](Self::record).
    pub unsafe fn launch(&self, phases: Vec<Vec<Launch>>) -> Result<()> {
        // SAFETY: the caller vouches for the kernels.
        unsafe { self.0.backend.launch(&self.checked(phases)?) }
    }

    /// The stream that is its queue, by which other libraries order their work before ours.
    pub fn cuda_stream(&self) -> Option<usize> {
        self.0.backend.cuda_stream()
    }

    /// Queues recorded launches. A CPU runs them before returning.
    pub fn replay(&self, replay: &Replay) -> Result<()> {
        self.check_owner(replay.owner, "replay")?;
        if replay.phases.is_empty() { Ok(()) } else { replay.recording.replay() }
    }

    /// Waits for everything queued so far.
    pub fn wait(&self) -> Result<()> {
        self.0.backend.wait()
    }

    /// Saves a kernel's source for people to read.
    pub(crate) fn write_source(&self, folder: &Path, name: &str, source: &KernelSource) -> Result<()> {
        let action = format!("writing source to {}", folder.display());
        std::fs::create_dir_all(folder).during(&action)?;
        let file = folder.join(format!("{name}.{}", self.info().target.dialect.extension()));
        std::fs::write(file, &source.text).during(&action)
    }

    fn check_owner(&self, owner: Owner, what: &str) -> Result<()> {
        if owner == self.0.owner { Ok(()) } else { Err(foreign(what)) }
    }

    fn check_range(&self, buffer: &Buffer, offset: usize, bytes: usize) -> Result<()> {
        self.check_owner(buffer.owner, "buffer")?;
        match offset.checked_add(bytes) {
            Some(end) if end <= buffer.len() => Ok(()),
            _ => Err(DeviceError::Invalid(format!(
                "{bytes} bytes at offset {offset} do not fit in a buffer of {}",
                buffer.len()
            ))),
        }
    }

    /// The phases without their empty launches.
    fn checked(&self, mut phases: Vec<Vec<Launch>>) -> Result<Vec<Vec<Launch>>> {
        for phase in &mut phases {
            phase.iter().try_for_each(|launch| self.check_launch(launch))?;
            phase.retain(|launch| launch.groups > 0);
        }
        phases.retain(|phase| !phase.is_empty());
        Ok(phases)
    }

    fn check_launch(&self, launch: &Launch) -> Result<()> {
        self.check_owner(launch.kernel.owner, "kernel")?;
        if launch.groups > MAX_GROUPS {
            return Err(DeviceError::Invalid(format!(
                "kernel `{}` is launched with {} workgroups; the limit is {MAX_GROUPS}",
                launch.kernel.name, launch.groups
            )));
        }
        launch.arguments.iter().try_for_each(|argument| match argument {
            Argument::Buffer(buffer) => self.check_owner(buffer.owner, "buffer"),
            Argument::I32(_) | Argument::I64(_) => Ok(()),
        })
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({}: {})", self.info().backend, self.info().name)
    }
}

fn survey_backend(backend: &'static str, count: Result<usize>, choice: fn(usize) -> DeviceChoice) -> Survey {
    let mut survey = Survey { backend, devices: Vec::new(), problems: Vec::new() };
    let count = count.unwrap_or_else(|problem| {
        survey.problems.push(problem);
        0
    });
    for choice in (0..count).map(choice) {
        match Device::open(choice, &DeviceOptions::default()) {
            Ok(device) => survey.devices.push((choice, device.info().clone())),
            Err(problem) => survey.problems.push(problem),
        }
    }
    survey
}
