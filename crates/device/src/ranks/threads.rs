//! Ranks as threads of one process, for tests without MPI.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::in_place::Contents;
use super::{Message, Ranks, Transport};
use crate::backend::lock;

/// As in MPI, a message longer than this has not left until it is received.
const EAGER_BYTES: usize = 256;

/// A sender, a tag and a message.
type Letter = (usize, u8, Arc<Message>);

/// What is on its way to each rank.
#[derive(Clone)]
pub(super) struct Queues(Arc<Vec<Mutex<VecDeque<Letter>>>>);

impl Queues {
    pub fn new(ranks: usize) -> Self {
        Self(Arc::new((0..ranks).map(|_| Mutex::default()).collect()))
    }

    pub fn of(&self, rank: usize) -> impl Transport + use<> {
        End { queues: self.clone(), rank, sending: Vec::new(), taken: VecDeque::new() }
    }
}

struct End {
    queues: Queues,
    rank: usize,
    /// With the receiver in place of the sender.
    sending: Vec<Letter>,
    taken: VecDeque<(usize, u8, Vec<u8>)>,
}

impl Transport for End {
    fn post(&mut self, to: usize, tag: u8, message: Message) {
        let kept = Arc::new(message);
        let message = match kept.len() {
            ..=EAGER_BYTES => Arc::new(Message(Contents::Owned(kept.to_vec()))),
            _ => Arc::clone(&kept),
        };
        self.sending.push((to, tag, kept));
        lock(&self.queues.0[to]).push_back((self.rank, tag, message));
    }

    fn collect_sent(&mut self) -> Vec<(usize, u8, Message)> {
        let taken = self.sending.extract_if(.., |letter| Arc::strong_count(&letter.2) == 1);
        taken.map(|(to, tag, message)| (to, tag, Arc::unwrap_or_clone(message))).collect()
    }

    fn probe(&mut self, from: Option<usize>) -> Option<(usize, u8, usize)> {
        let queue = lock(&self.queues.0[self.rank]);
        let (sender, tag, message) = queue.iter().find(|letter| from.is_none_or(|from| from == letter.0))?;
        Some((*sender, *tag, message.len()))
    }

    fn take(&mut self, from: usize, _tag: u8, message: &mut [u8]) {
        let mut queue = lock(&self.queues.0[self.rank]);
        let place = queue.iter().position(|letter| letter.0 == from);
        message.copy_from_slice(&place.and_then(|place| queue.remove(place)).expect("it was probed").2);
    }

    fn start_taking(&mut self, from: usize, tag: u8, mut message: Vec<u8>) {
        self.take(from, tag, &mut message);
        self.taken.push_back((from, tag, message));
    }

    /// They come one at a time, as over a slow network.
    fn collect_taken(&mut self) -> Vec<(usize, u8, Vec<u8>)> {
        self.taken.pop_front().into_iter().collect()
    }
}

impl Ranks {
    /// Runs `work` as each of some ranks on one node, a thread to each, and returns their results in order.
    pub fn on_threads<T: Send>(count: usize, work: impl Fn(&Self) -> T + Sync) -> Vec<T> {
        let queues = Queues::new(count);
        let run = |rank| {
            let ranks = Self::join(queues.of(rank), rank, count, "threads").expect("none has left yet");
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&ranks)));
            ranks.leave(if outcome.is_ok() { Vec::new() } else { b"panic".to_vec() });
            outcome
        };
        std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..count).map(|rank| scope.spawn(move || run(rank))));
            let outcomes = threads.into_iter().map(|thread| thread.join().and_then(|outcome| outcome));
            outcomes.map(|outcome| outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }
}
