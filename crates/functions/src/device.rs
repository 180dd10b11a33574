//! Devices, opened once for each process.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fieldsmith_compiler::{Rearrangement, Word};
use fieldsmith_device::{Buffer, DeviceChoice, DeviceOptions, Kernel, lock};

use crate::array::Arrangement;
use crate::call::Joiners;
use crate::error::{ErrorKind, Result};

/// Buffers that wait to be used again are at most so many, and take at most this share of a device's memory.
const MOST_IDLE: usize = 64;
const IDLE_SHARE: u64 = 8;

/// How often long work asks whether it is to stop.
pub(crate) const PAUSE_BETWEEN_ASKING: Duration = Duration::from_millis(50);

/// A CPU or a GPU. Work on it is done in the order in which it was asked for.
#[derive(Clone, Copy)]
pub struct Device(&'static Opened);

struct Opened {
    engine: fieldsmith_device::Device,
    choice: DeviceChoice,
    process: u32,
    /// Oldest first. Outside its entries and their periodic images, each holds zeros.
    idle: Mutex<VecDeque<(Arc<Arrangement>, Word, Buffer)>>,
    rearrangements: Mutex<HashMap<Rearrangement, Kernel>>,
    joiners: Joiners,
}

type AllOpened = Mutex<Vec<(DeviceChoice, Device)>>;

/// A forked process starts anew. It has none of its parent's threads, which may even have held the lock.
fn opened_by_this_process() -> &'static AllOpened {
    static LATEST: AtomicPtr<(u32, AllOpened)> = AtomicPtr::new(std::ptr::null_mut());
    loop {
        let latest = LATEST.load(Ordering::Acquire);
        // SAFETY: it is null, or from a box that is never freed.
        match unsafe { latest.as_ref() } {
            Some((process, all)) if *process == std::process::id() => return all,
            _ => {
                let own = Box::into_raw(Box::new((std::process::id(), Mutex::default())));
                _ = LATEST.compare_exchange(latest, own, Ordering::AcqRel, Ordering::Relaxed);
            }
        }
    }
}

impl Device {
    /// Opens `cpu`, `cuda[:N]`, `opencl[:N]`, or with `auto` the best of them. It stays open for good.
    pub fn open(name: &str) -> Result<Self> {
        let all = opened_by_this_process();
        let asked = name.parse().map_err(|error| ErrorKind::Value.because(format!("{error}")))?;
        let find = |opened: &[(DeviceChoice, Self)], choice| {
            opened.iter().find(|entry| entry.0 == choice).map(|entry| entry.1)
        };
        if let Some(device) = find(&lock(all), asked) {
            return Ok(device);
        }
        let engine = fieldsmith_device::Device::open(asked, &DeviceOptions::default())?;
        let choice = match (asked, engine.info().backend) {
            (DeviceChoice::Auto, backend) => backend.parse()?,
            _ => asked,
        };
        let mut opened = lock(all);
        let device = find(&opened, choice).unwrap_or_else(|| {
            let (idle, rearrangements, process) = (Mutex::default(), Mutex::default(), std::process::id());
            Self(Box::leak(Box::new(Opened {
                engine,
                choice,
                process,
                idle,
                rearrangements,
                joiners: Joiners::default(),
            })))
        });
        opened.extend([(asked, device), (choice, device)]);
        Ok(device)
    }

    /// Waits until it has done all that it was asked for. Reading an array does so too.
    pub fn wait(self) -> Result<()> {
        self.check()?;
        Ok(self.0.engine.wait()?)
    }

    /// Its number and stream, if it is driven through CUDA.
    #[doc(hidden)]
    pub fn cuda(self) -> Option<(usize, usize)> {
        let DeviceChoice::Cuda(number) = self.0.choice else { return None };
        Some((number, self.0.engine.cuda_stream()?))
    }

    pub(crate) fn engine(self) -> &'static fieldsmith_device::Device {
        &self.0.engine
    }

    pub(crate) fn joiners(self) -> &'static Joiners {
        &self.0.joiners
    }

    pub(crate) fn is_host(self) -> bool {
        self.0.choice == DeviceChoice::Cpu
    }

    pub(crate) fn check(self) -> Result<()> {
        if self.0.process == std::process::id() {
            return Ok(());
        }
        Err(ErrorKind::Device.because("an array from before a fork cannot be used after it; make it anew"))
    }

    /// A buffer whose entries hold anything.
    pub(crate) fn take(self, arrangement: &Arc<Arrangement>, word: Word) -> Result<Buffer> {
        let mut idle = lock(&self.0.idle);
        let place = idle.iter().rposition(|entry| entry.1 == word && entry.0 == *arrangement);
        if let Some((.., buffer)) = place.and_then(|place| idle.remove(place)) {
            return Ok(buffer);
        }
        drop(idle);
        let bytes = arrangement.words.saturating_mul(word.bytes());
        self.with_room(|| Ok(self.0.engine.allocate(bytes)?))
    }

    /// The queue is ordered, so a buffer may be given back while work on it is still queued.
    pub(crate) fn give_back(self, arrangement: &Arc<Arrangement>, word: Word, buffer: Buffer) {
        if self.check().is_err() {
            // A driver must not be called with what belongs to the parent.
            return std::mem::forget(buffer);
        }
        let (mut idle, most) = (lock(&self.0.idle), self.0.engine.info().memory_bytes / IDLE_SHARE);
        idle.push_back((Arc::clone(arrangement), word, buffer));
        while idle.len() > MOST_IDLE || idle.iter().map(|entry| entry.2.len() as u64).sum::<u64>() > most {
            idle.pop_front();
        }
    }

    /// Tries once more without the idle buffers, if memory runs out.
    pub(crate) fn with_room<T>(self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::Memory => {
                lock(&self.0.idle).clear();
                attempt()
            }
            outcome => outcome,
        }
    }

    /// Compiles and tunes on fresh threads, while this one asks whether to go on.
    pub(crate) fn prepare<T: Send>(
        self,
        is_interrupted: Option<&dyn Fn() -> bool>,
        work: impl Fn() -> Result<T> + Sync,
    ) -> Result<T> {
        let (stop, (sender, receiver), work) = (Arc::new(AtomicBool::new(false)), mpsc::channel(), &work);
        self.0.engine.stop_tuning_on(&stop);
        let outcome = fresh_threads(None)?.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(self.with_room(work)));
            loop {
                match receiver.recv_timeout(PAUSE_BETWEEN_ASKING) {
                    Err(RecvTimeoutError::Timeout) if is_interrupted.is_some_and(|asked| asked()) => {
                        stop.store(true, Ordering::Relaxed);
                        break None;
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    outcome => break outcome.ok(),
                }
            }
        });
        outcome.unwrap_or_else(|| Err(ErrorKind::Interrupted.because("interrupted")))
    }

    pub(crate) fn rearranger(self, rearrangement: Rearrangement) -> Result<Kernel> {
        if let Some(kernel) = lock(&self.0.rearrangements).get(&rearrangement) {
            return Ok(kernel.clone());
        }
        let kernel = self.0.engine.compile(&rearrangement.source(&self.0.engine.info().target))?;
        lock(&self.0.rearrangements).insert(rearrangement, kernel.clone());
        Ok(kernel)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

/// As [`Device::open`] takes it.
impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.choice.fmt(formatter)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.engine.fmt(formatter)
    }
}

/// Does parallel work on threads of its own, with deep stacks. Rayon's shared ones would not survive a fork.
pub fn on_fresh_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> T + Send) -> Result<T> {
    Ok(fresh_threads(threads)?.install(work))
}

fn fresh_threads(count: Option<usize>) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0)).stack_size(64 << 20).build();
    pool.map_err(|error| ErrorKind::Device.because(format!("starting threads failed: {error}")))
}
