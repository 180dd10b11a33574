//! Phases of launches that run once, for which a graph would take longer to build than to run.

use std::ptr;
use std::sync::{Arc, Mutex};

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys;

use super::Queue;
use super::graph::Node;
use crate::Launch;
use crate::backend::lock;
use crate::error::{During, Result};

/// Streams beside the main one, on which the launches of a phase overlap.
const SIDE_STREAMS: usize = 3;

pub struct Launcher {
    /// Each with an event that passes the order to and from the main stream. They are made when first needed.
    sides: Mutex<Vec<(sys::CUstream, sys::CUevent)>>,
    queue: Arc<Queue>,
}

// SAFETY: the handles belong to a context, not to a thread.
unsafe impl Send for Launcher {}
// SAFETY: they are used only under their lock.
unsafe impl Sync for Launcher {}

impl Launcher {
    pub fn new(queue: &Arc<Queue>) -> Self {
        Self { sides: Mutex::default(), queue: Arc::clone(queue) }
    }

    /// # Safety
    ///
    /// As for [`Backend::launch`](crate::backend::Backend::launch).
    pub unsafe fn launch(&self, phases: &[Vec<Launch>]) -> Result<()> {
        let phases = Node::of_phases(phases)?;
        let (mut sides, main) = (lock(&self.sides), self.queue.stream);
        let launch_phase = |phase: &Vec<Node>| {
            let Some((last, earlier)) = phase.split_last() else { return Ok(()) };
            let wanted = earlier.len().min(SIDE_STREAMS);
            while sides.len() < wanted {
                let stream = driver::stream::create(driver::stream::StreamKind::NonBlocking)?;
                sides.push((stream, driver::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?));
            }
            let sides = &sides[..wanted];
            // SAFETY: the streams and events live as long as `self`, and the caller vouches for the launches.
            unsafe {
                sides.iter().try_for_each(|&(side, event)| order(main, event, side))?;
                earlier
                    .iter()
                    .zip(sides.iter().cycle())
                    .try_for_each(|(node, &(side, _))| launch(node, side))?;
                launch(last, main)?;
                sides.iter().try_for_each(|&(side, event)| order(side, event, main))
            }
        };
        self.queue.call(|| phases.iter().try_for_each(launch_phase)).during("launching a CUDA kernel")
    }
}

/// Makes what `then` is given from now on wait for what `first` has been given so far.
///
/// # Safety
///
/// The handles must be alive, and of the current context.
unsafe fn order(
    first: sys::CUstream,
    event: sys::CUevent,
    then: sys::CUstream,
) -> std::result::Result<(), DriverError> {
    // SAFETY: passed on from our caller. A wait is for the event as last recorded, so it can be recorded again at once.
    unsafe {
        sys::cuEventRecord(event, first).result()?;
        sys::cuStreamWaitEvent(then, event, 0).result()
    }
}

/// # Safety
///
/// The node must be safe to run, and the stream alive.
unsafe fn launch(node: &Node, stream: sys::CUstream) -> std::result::Result<(), DriverError> {
    let (Node { function, groups, workgroup, .. }, mut arguments) = (node, node.arguments());
    // SAFETY: passed on from our caller. The driver copies the arguments.
    unsafe {
        sys::cuLaunchKernel(
            *function,
            *groups,
            1,
            1,
            *workgroup,
            1,
            1,
            0,
            stream,
            arguments.as_mut_ptr(),
            ptr::null_mut(),
        )
    }
    .result()
}

impl Drop for Launcher {
    fn drop(&mut self) {
        for &(stream, event) in lock(&self.sides).iter() {
            // SAFETY: the main stream has waited for this one, and `release` waits for the main stream.
            self.queue
                .release(|| unsafe { driver::event::destroy(event).and(driver::stream::destroy(stream)) });
        }
    }
}
