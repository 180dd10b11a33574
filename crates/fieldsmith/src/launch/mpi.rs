//! The messages of ranks, carried by MPI.

use std::mem::ManuallyDrop;

use fieldsmith_device::{Message, Ranks, Transport};
use fieldsmith_study::Error;
use mpi::Threading;
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};

use super::Launch;

/// Starts MPI, and ends it when the work has returned.
pub fn with_ranks(launch: Launch, work: impl FnOnce(&Ranks) -> Result<(), Error>) -> Result<(), Error> {
    let started = mpi::initialize_with_threading(Threading::Serialized);
    let (universe, threading) = started.ok_or_else(|| Error::failed("MPI has been started already"))?;
    // After a panic, ending MPI would wait for the other ranks for ever. The launcher ends them when this one exits.
    let universe = ManuallyDrop::new(universe);
    let [rank, count] = [universe.world().rank(), universe.world().size()].map(|number| number as usize);
    let outcome = if count != launch.count {
        let refusal = launch.refusal(&format!("MPI has joined only {count}"));
        Err(refusal
            .help("use the launcher of the MPI that fieldsmith was built with, or `srun --mpi=pmix`")
            .into())
    } else if threading < Threading::Serialized {
        Err(Error::failed("this MPI does not allow a process to have threads"))
    } else {
        let host = mpi::environment::processor_name().unwrap_or_default();
        Ranks::join(World::default(), rank, count, &host).map_err(Error::from).and_then(|ranks| work(&ranks))
    };
    drop(ManuallyDrop::into_inner(universe));
    outcome
}

#[derive(Default)]
struct World {
    sending: Vec<Transfer<Message>>,
    taking: Vec<Transfer<Vec<u8>>>,
}

/// A message under way to or from another rank.
struct Transfer<Bytes> {
    request: Request<'static, [u8], StaticScope>,
    rank: usize,
    tag: u8,
    message: Bytes,
}

/// Takes out those that have ended. None overtakes an earlier one of its rank.
fn collect<Bytes>(transfers: &mut Vec<Transfer<Bytes>>) -> Vec<(usize, u8, Bytes)> {
    let mut ended = Vec::new();
    for Transfer { request, rank, tag, message } in std::mem::take(transfers) {
        let is_first = transfers.iter().all(|earlier| earlier.rank != rank);
        match if is_first { request.test() } else { Err(request) } {
            Ok(_) => ended.push((rank, tag, message)),
            Err(request) => transfers.push(Transfer { request, rank, tag, message }),
        }
    }
    ended
}

// SAFETY: MPI was started for calls from any thread, one at a time, and every call here has `&mut self`.
unsafe impl Send for World {}

impl Transport for World {
    fn post(&mut self, to: usize, tag: u8, message: Message) {
        // SAFETY: the bytes stay where they are, unchanged, beside their request until that has completed.
        let bytes = unsafe { std::slice::from_raw_parts(message.as_ptr(), message.len()) };
        let world = SimpleCommunicator::world();
        let request =
            world.process_at_rank(to as i32).immediate_send_with_tag(StaticScope, bytes, tag.into());
        self.sending.push(Transfer { request, rank: to, tag, message });
    }

    fn collect_sent(&mut self) -> Vec<(usize, u8, Message)> {
        collect(&mut self.sending)
    }

    fn probe(&mut self, from: Option<usize>) -> Option<(usize, u8, usize)> {
        let world = SimpleCommunicator::world();
        let status = match from {
            Some(from) => world.process_at_rank(from as i32).immediate_probe(),
            None => world.any_process().immediate_probe(),
        }?;
        Some((
            status.source_rank() as usize,
            status.tag() as u8,
            status.count(u8::equivalent_datatype()) as usize,
        ))
    }

    fn take(&mut self, from: usize, tag: u8, message: &mut [u8]) {
        SimpleCommunicator::world().process_at_rank(from as i32).receive_into_with_tag(message, tag.into());
    }

    fn start_taking(&mut self, from: usize, tag: u8, mut message: Vec<u8>) {
        // SAFETY: the bytes stay where they are, unread, beside their request until that has completed.
        let bytes = unsafe { std::slice::from_raw_parts_mut(message.as_mut_ptr(), message.len()) };
        let world = SimpleCommunicator::world();
        let request = world.process_at_rank(from as i32).immediate_receive_into_with_tag(
            StaticScope,
            bytes,
            tag.into(),
        );
        self.taking.push(Transfer { request, rank: from, tag, message });
    }

    fn collect_taken(&mut self) -> Vec<(usize, u8, Vec<u8>)> {
        collect(&mut self.taking)
    }
}

impl Drop for World {
    /// Messages are left only after a panic, and MPI may still use them.
    fn drop(&mut self) {
        std::mem::forget((std::mem::take(&mut self.sending), std::mem::take(&mut self.taking)));
    }
}
