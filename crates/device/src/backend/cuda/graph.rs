//! Phases of launches as a CUDA graph.
//!
//! Nodes are added one by one. Capturing a stream would be spoilt by other threads loading modules.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys;

use super::{Allocation, Function, Queue};
use crate::Launch;
use crate::backend::{Recording, argument_slots, lock};
use crate::error::{During, Result};

pub struct Graph {
    /// Graph objects are the one thing that the driver does not lock itself.
    executable: Mutex<sys::CUgraphExec>,
    queue: Arc<Queue>,
}

// SAFETY: the handle belongs to a context, not to a thread.
unsafe impl Send for Graph {}
// SAFETY: it is used only under its lock.
unsafe impl Sync for Graph {}

impl Graph {
    /// # Safety
    ///
    /// As for [`Backend::record`](crate::backend::Backend::record).
    pub unsafe fn new(phases: &[Vec<Launch>], queue: &Arc<Queue>) -> Result<Self> {
        let phases = Node::of_phases(phases)?;
        // SAFETY: the graph is used only between its creation and its destruction; what is
        // instantiated from it does not refer back to it. The caller vouches for the launches.
        let executable = queue.call(|| unsafe {
            let mut graph = ptr::null_mut();
            sys::cuGraphCreate(&mut graph, 0).result()?;
            let executable = instantiate(graph, &phases);
            let _ = driver::graph::destroy(graph);
            executable
        });
        Ok(Self {
            executable: Mutex::new(executable.during("building a CUDA graph")?),
            queue: Arc::clone(queue),
        })
    }
}

/// # Safety
///
/// The graph must be empty and of the current context, and the nodes safe to run.
unsafe fn instantiate(
    graph: sys::CUgraph,
    phases: &[Vec<Node>],
) -> std::result::Result<sys::CUgraphExec, DriverError> {
    // Lower numbers are more urgent.
    let (least_urgent, most_urgent) = driver::stream::get_priority_range()?;
    let mut previous = Vec::new();
    for phase in phases {
        let mut current = Vec::new();
        for (later_launches, node) in (0..phase.len() as i32).rev().zip(phase) {
            let priority = (least_urgent - later_launches).max(most_urgent);
            // SAFETY: `previous` holds nodes of this graph.
            current.push(unsafe { node.add_to(graph, &previous, priority) }?);
        }
        previous = current;
    }
    let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY.0;
    let mut executable = ptr::null_mut();
    // SAFETY: the graph is complete, and one handle is written.
    unsafe { sys::cuGraphInstantiateWithFlags(&mut executable, graph, flags.into()) }.result()?;
    Ok(executable)
}

/// A launch in the driver's terms.
pub struct Node {
    pub function: sys::CUfunction,
    pub groups: u32,
    pub workgroup: u32,
    slots: Vec<i64>,
}

impl Node {
    pub fn of_phases(phases: &[Vec<Launch>]) -> Result<Vec<Vec<Self>>> {
        phases.iter().map(|phase| phase.iter().map(Self::new).collect()).collect()
    }

    /// A pointer to each. CUDA's hosts are little-endian, so a 32-bit parameter is the start of its slot.
    pub fn arguments(&self) -> Vec<*mut c_void> {
        self.slots.iter().map(|slot| ptr::from_ref(slot).cast_mut().cast()).collect()
    }

    fn new(launch: &Launch) -> Result<Self> {
        Ok(Self {
            function: launch.kernel.module_as::<Function>()?.handle,
            groups: launch.groups as u32,
            workgroup: launch.kernel.workgroup as u32,
            slots: argument_slots(launch, |buffer| Ok(buffer.memory_as::<Allocation>()?.address as i64))?,
        })
    }

    /// # Safety
    ///
    /// `after` must hold nodes of `graph`, and the slots must match the function's parameters.
    unsafe fn add_to(
        &self,
        graph: sys::CUgraph,
        after: &[sys::CUgraphNode],
        priority: i32,
    ) -> std::result::Result<sys::CUgraphNode, DriverError> {
        let mut arguments = self.arguments();
        let parameters = sys::CUDA_KERNEL_NODE_PARAMS {
            func: self.function,
            gridDimX: self.groups,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: self.workgroup,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            kernelParams: if arguments.is_empty() { ptr::null_mut() } else { arguments.as_mut_ptr() },
            extra: ptr::null_mut(),
            kern: ptr::null_mut(),
            ctx: ptr::null_mut(),
        };
        let dependencies = if after.is_empty() { ptr::null() } else { after.as_ptr() };
        let mut node = ptr::null_mut();
        // SAFETY: the driver only reads the arguments and the dependencies, and copies both.
        unsafe { sys::cuGraphAddKernelNode_v2(&mut node, graph, dependencies, after.len(), &parameters) }
            .result()?;

        let mut value = sys::CUkernelNodeAttrValue { pad: [0; 64] };
        value.priority = priority;
        let attribute = sys::CUkernelNodeAttrID::CU_LAUNCH_ATTRIBUTE_PRIORITY;
        // SAFETY: the node is a kernel node. A device without priorities may refuse, and runs it anyway.
        let _ = unsafe { sys::cuGraphKernelNodeSetAttribute(node, attribute, &value) };
        Ok(node)
    }
}

impl Recording for Graph {
    fn replay(&self) -> Result<()> {
        let executable = lock(&self.executable);
        // SAFETY: `new`'s caller vouched for the launches and keeps their buffers and kernels alive.
        let launch = || unsafe { driver::graph::launch(*executable, self.queue.stream) };
        self.queue.call(launch).during("launching a CUDA graph")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again, and the driver lets launches under way finish.
        let _ = self.queue.call(|| unsafe { driver::graph::exec_destroy(*lock(&self.executable)) });
    }
}
