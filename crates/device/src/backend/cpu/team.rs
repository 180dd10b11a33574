//! Threads that share out the workgroups of a plan, phase by phase.
//!
//! The barrier after a phase waits for its work, not for the threads. One that wakes late or loses
//! its core holds nobody up unless it is inside a workgroup, which keeps an overloaded machine moving.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::flush::FlushSubnormals;
use crate::error::{DeviceError, During, Result};

/// Some tens of microseconds: the length of a short phase.
const SPINS: u32 = 1000;
/// About a millisecond on an idle core, after which a nap's delay no longer matters.
const YIELDS: u32 = 2000;
const NAP: Duration = Duration::from_micros(50);

/// Runs one workgroup.
pub type Entry = unsafe extern "C" fn(arguments: *const i64, group: i64, scratch: *mut u8);

pub struct Task {
    pub entry: Entry,
    pub arguments: Vec<i64>,
    pub groups: usize,
}

#[derive(Default)]
pub struct Plan {
    pub phases: Vec<Vec<Task>>,
    pub scratch_bytes: usize,
}

/// The calling thread and its helpers.
pub struct Team {
    helpers: Option<ThreadPool>,
}

impl Team {
    pub fn new(threads: usize) -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(threads - 1).stack_size(8 << 20);
        let pool = pool.thread_name(|index| format!("fieldsmith-{}", index + 1));
        Ok(Self { helpers: (threads > 1).then(|| pool.build()).transpose().during("starting threads")? })
    }

    /// Returns when every workgroup has finished. A helper that wakes later finds nothing to claim.
    ///
    /// # Safety
    ///
    /// Every workgroup must be safe to run beside the others of its phase until this returns.
    pub unsafe fn run(&self, plan: &Arc<Plan>) -> Result<()> {
        with_scratch(plan.scratch_bytes, |scratch| {
            let progress = plan.phases.iter().map(|tasks| Progress::new(tasks)).collect();
            let run = Arc::new(Run { plan: Arc::clone(plan), progress });
            let has_work_to_share = run.progress.iter().any(|phase| phase.groups > 1);
            if let Some(helpers) = self.helpers.as_ref().filter(|_| has_work_to_share) {
                let run = Arc::clone(&run);
                helpers.spawn_broadcast(move |_| {
                    // A helper without room for scratch leaves the work to the others.
                    // SAFETY: workgroups can be claimed only while the caller is still in `take_part`.
                    let _ = with_scratch(run.plan.scratch_bytes, |scratch| unsafe { run.take_part(scratch) });
                });
            }
            // SAFETY: passed on from our caller.
            unsafe { run.take_part(scratch) }
        })
    }
}

/// Alone on its cache lines, so that polling one counter does not slow the claims on another.
#[repr(align(128))]
#[derive(Default)]
struct Counter(AtomicUsize);

struct Progress {
    groups: usize,
    claimed: Counter,
    finished: Counter,
}

impl Progress {
    fn new(tasks: &[Task]) -> Self {
        let groups = tasks.iter().map(|task| task.groups).sum();
        Self { groups, claimed: Counter::default(), finished: Counter::default() }
    }

    fn wait(&self) {
        let mut polls = 0_u32;
        while self.finished.0.load(Ordering::Acquire) < self.groups {
            match polls {
                ..SPINS => std::hint::spin_loop(),
                _ if polls < SPINS + YIELDS => std::thread::yield_now(),
                _ => std::thread::sleep(NAP),
            }
            polls = polls.saturating_add(1);
        }
    }
}

struct Run {
    plan: Arc<Plan>,
    progress: Vec<Progress>,
}

impl Run {
    /// # Safety
    ///
    /// As for [`Team::run`], with `scratch` of the plan's size and this thread's alone.
    unsafe fn take_part(&self, scratch: *mut u8) {
        let _mode = FlushSubnormals::new();
        for (tasks, progress) in self.plan.phases.iter().zip(&self.progress) {
            let claim = || progress.claimed.0.fetch_add(1, Ordering::Relaxed);
            let (mut ticket, mut first, mut finished) = (claim(), 0, 0);
            for task in tasks {
                while ticket < first + task.groups {
                    // SAFETY: this thread alone drew the ticket, and earlier phases have finished.
                    unsafe { (task.entry)(task.arguments.as_ptr(), (ticket - first) as i64, scratch) };
                    finished += 1;
                    ticket = claim();
                }
                first += task.groups;
            }
            if finished > 0 {
                drain_streaming_stores();
                progress.finished.0.fetch_add(finished, Ordering::Release);
            }
            progress.wait();
        }
    }
}

/// Non-temporal stores on x86 are not ordered by a release alone.
fn drain_streaming_stores() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

#[repr(align(64))]
#[derive(Clone, Copy)]
struct CacheLine {
    _bytes: [u8; 64],
}

/// Lends this thread's scratch, which is kept from one plan to the next.
fn with_scratch(bytes: usize, work: impl FnOnce(*mut u8)) -> Result<()> {
    thread_local!(static SCRATCH: RefCell<Vec<CacheLine>> = const { RefCell::new(Vec::new()) });
    SCRATCH.with_borrow_mut(|scratch| {
        let lines = bytes.div_ceil(size_of::<CacheLine>());
        if scratch.len() < lines {
            scratch.try_reserve_exact(lines - scratch.len()).map_err(|_| DeviceError::OutOfMemory {
                needed: bytes as u64,
                available: crate::backend::host::memory().free,
            })?;
            scratch.resize(lines, CacheLine { _bytes: [0; 64] });
        }
        work(scratch.as_mut_ptr().cast());
        Ok(())
    })
}
