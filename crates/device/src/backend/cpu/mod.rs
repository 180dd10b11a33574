//! The CPU back end: C compiled to a shared library and run by a team of threads.
//!
//! Its queue is a lock. Each operation takes it and finishes before returning.

mod flush;
mod team;
mod toolchain;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use fieldsmith_compiler::{Dialect, KernelSource, Target};
use libloading::Library;
use memmap2::{MmapOptions, MmapRaw};

use self::team::{Entry, Plan, Task, Team};
use self::toolchain::Toolchain;
use super::{ALIGNMENT, Backend, Memory, Module, Opened, Recording, argument_slots, host, lock};
use crate::cache::ADVICE;
use crate::error::{DeviceError, During, Result};
use crate::{Cache, DeviceInfo, Launch};

/// Beyond any real machine; guards against a mistyped count.
pub const MAX_THREADS: usize = 4096;

/// Fills are shared among the threads in pieces of this size.
const HUGE_PAGE: usize = 2 << 20;

pub fn open(threads: Option<usize>) -> Result<Opened> {
    let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let toolchain = Toolchain::find()?;
    let (name, memory_bytes) = (host::processor_name(), host::memory().total);
    let (local_bytes, cache_bytes) = host::cache_sizes();
    let info = DeviceInfo {
        backend: "cpu",
        fingerprint: format!("cpu; {name}; {threads} threads; {}", toolchain.identity),
        name,
        compiler: toolchain.version.clone(),
        memory_bytes,
        max_buffer_bytes: memory_bytes,
        has_f64: true,
        exact_f32_division: true,
        target: Target {
            dialect: Dialect::C,
            processors: threads,
            vector_bytes: toolchain.vector_bytes,
            max_workgroup: 1,
            local_bytes,
            cache_bytes,
        },
    };
    let team = Arc::new(Mutex::new(Team::new(threads)?));
    Ok(Opened { backend: Box::new(Cpu { toolchain, team, allocations: AtomicUsize::new(0) }), info })
}

struct Cpu {
    toolchain: Toolchain,
    team: Arc<Mutex<Team>>,
    allocations: AtomicUsize,
}

impl Backend for Cpu {
    fn free_memory(&self) -> u64 {
        host::memory().free
    }

    fn allocate(&self, bytes: usize) -> Result<Arc<dyn Memory>> {
        // Equal fields that all began on a page boundary would compete for the same cache sets.
        // An odd stride visits every offset within 4 KiB (level 1) and within 64 KiB (level 2).
        let stagger = self.allocations.fetch_add(1, Ordering::Relaxed) % 256 * 19 % 256 * ALIGNMENT;
        let map = MmapOptions::new().len(stagger + bytes).map_anon();
        let map = map
            .map_err(|_| DeviceError::OutOfMemory { needed: bytes as u64, available: self.free_memory() })?;
        // Only a hint, which a system without huge pages refuses.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Arc::new(Pages { map: map.into(), stagger, team: Arc::clone(&self.team) }))
    }

    fn compile(&self, source: &KernelSource, cache: &Cache) -> Result<Arc<dyn Module>> {
        let key = [self.toolchain.identity.as_str(), &source.text];
        let build = || self.toolchain.build(source, cache.workspace()?.path());
        Ok(Arc::new(cache.load_or_build("c", &key, build, |image| SharedObject::load(image, source, cache))?))
    }

    unsafe fn record(&self, phases: &[Vec<Launch>]) -> Result<Box<dyn Recording>> {
        let mut plan = Plan::default();
        for phase in phases {
            let mut tasks = Vec::new();
            for launch in phase {
                let object = launch.kernel.module_as::<SharedObject>()?;
                let arguments =
                    argument_slots(launch, |buffer| Ok(buffer.memory_as::<Pages>()?.start() as i64))?;
                plan.scratch_bytes = plan.scratch_bytes.max(object.scratch_bytes);
                tasks.push(Task { entry: object.entry, arguments, groups: launch.groups });
            }
            plan.phases.push(tasks);
        }
        Ok(Box::new(Planned { plan: Arc::new(plan), team: Arc::clone(&self.team) }))
    }

    fn wait(&self) -> Result<()> {
        drop(lock(&self.team));
        Ok(())
    }
}

struct Pages {
    map: MmapRaw,
    stagger: usize,
    team: Arc<Mutex<Team>>,
}

impl Pages {
    fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr().wrapping_add(self.stagger)
    }
}

impl Memory for Pages {
    fn address(&self) -> Option<u64> {
        Some(self.start() as u64)
    }

    unsafe fn write(&self, offset: usize, data: &[u8]) -> Result<()> {
        let _queue = lock(&self.team);
        // SAFETY: the caller checked the range, and the lock keeps out all other use of these pages.
        unsafe { self.start().add(offset).copy_from_nonoverlapping(data.as_ptr(), data.len()) };
        Ok(())
    }

    unsafe fn read(&self, offset: usize, data: &mut [u8]) -> Result<()> {
        let _queue = lock(&self.team);
        // SAFETY: as for `write`.
        unsafe { self.start().add(offset).copy_to_nonoverlapping(data.as_mut_ptr(), data.len()) };
        Ok(())
    }

    fn fill(&self, word: u32) -> Result<()> {
        let bytes = self.map.len() - self.stagger;
        let arguments = vec![self.start() as i64, bytes as i64, word.into()];
        let task = Task { entry: fill_piece, arguments, groups: bytes.div_ceil(HUGE_PAGE) };
        let plan = Arc::new(Plan { phases: vec![vec![task]], scratch_bytes: 0 });
        // SAFETY: the groups write distinct pieces of these pages, whose start and size are whole words.
        unsafe { lock(&self.team).run(&plan) }
    }
}

/// A built-in kernel. Its arguments are an address, a size in bytes and a word.
unsafe extern "C" fn fill_piece(arguments: *const i64, group: i64, _scratch: *mut u8) {
    // SAFETY: `fill` passes three arguments, and only groups whose piece begins within the size.
    unsafe {
        let [address, bytes, word] = *arguments.cast::<[i64; 3]>();
        let offset = group as usize * HUGE_PAGE;
        let words = (bytes as usize - offset).min(HUGE_PAGE) / size_of::<u32>();
        std::slice::from_raw_parts_mut((address as usize + offset) as *mut u32, words).fill(word as u32);
    }
}

struct SharedObject {
    entry: Entry,
    scratch_bytes: usize,
    _library: Library,
}

impl SharedObject {
    /// Loads a private copy of the checked bytes, so that nothing done to the cache can disturb it.
    fn load(image: &[u8], source: &KernelSource, cache: &Cache) -> Result<Self> {
        let workspace = cache.workspace()?;
        let path = workspace.path().join(libloading::library_filename(&source.name));
        std::fs::write(&path, image).during("writing a compiled kernel")?;
        // SAFETY: the library is a generated kernel, which runs nothing when loaded or unloaded.
        let library = unsafe { Library::new(&path) }
            .map_err(|cause| format!("{}. {ADVICE}", super::explain(cause)))
            .during("loading a compiled kernel")?;
        // SAFETY: `KernelSource` fixes the signature, and the pointer is kept beside its library.
        let entry = *unsafe { library.get::<Entry>(source.name.as_str()) }
            .map_err(|error| DeviceError::compile(&source.name, super::explain(error)))?;
        Ok(Self { entry, scratch_bytes: source.scratch_bytes, _library: library })
    }
}

impl Module for SharedObject {}

struct Planned {
    plan: Arc<Plan>,
    team: Arc<Mutex<Team>>,
}

impl Recording for Planned {
    fn replay(&self) -> Result<()> {
        // SAFETY: `record`'s caller vouched for the tasks and keeps their code and buffers alive.
        unsafe { lock(&self.team).run(&self.plan) }
    }
}
