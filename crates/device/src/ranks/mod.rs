//! The processes of one run, and the messages between them.
//!
//! Every rank runs the same code, and makes the same *collective* calls in the same order. A rank that fails just
//! returns its error, and [leaves](Ranks::leave). Whoever waits for it then gets
//! [`Abandoned`](crate::DeviceError::Abandoned) and leaves in turn, so no failure becomes a hang.

mod collective;
mod in_place;
mod mailbox;
mod node;
mod threads;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::backend::lock;
use crate::error::Result;
pub use in_place::Message;
pub(crate) use in_place::{Span, Traffic};
use mailbox::Mailbox;
use node::Node;

/// A wait polls for this long before it starts to nap between polls.
const EAGER_WAIT: Duration = Duration::from_millis(50);
const NAP: Duration = Duration::from_micros(200);

/// Carries bytes between ranks: MPI, or threads in tests. Messages from one rank to another arrive in order.
pub trait Transport: Send {
    /// Starts to send a message of under 2 GiB, to another rank or to this one.
    fn post(&mut self, to: usize, tag: u8, message: Message);

    /// Hands back the receiver, tag and buffer of each message that has left since the last call.
    fn collect_sent(&mut self) -> Vec<(usize, u8, Message)>;

    /// The sender, tag and length of the next message from a rank, or from any, if one has come.
    fn probe(&mut self, from: Option<usize>) -> Option<(usize, u8, usize)>;

    /// Takes the message that [`probe`](Self::probe) has just described, into as many bytes as it has.
    fn take(&mut self, from: usize, tag: u8, message: &mut [u8]);

    /// The same without waiting. Some networks move a long message only while its sender polls.
    fn start_taking(&mut self, from: usize, tag: u8, message: Vec<u8>);

    /// Hands over the sender, tag and bytes of those that have since arrived whole, each sender's in order.
    fn collect_taken(&mut self) -> Vec<(usize, u8, Vec<u8>)>;
}

/// Messages of different channels do not wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Channel {
    Solver,
    Collective,
    /// Planes on their way to the rank below, and to the one above.
    Downward,
    Upward,
    Farewell,
}

/// This process's place among those of a run. Clones share it. The default is a rank on its own.
#[derive(Clone)]
pub struct Ranks {
    rank: usize,
    count: usize,
    node: Node,
    mailbox: Arc<Mutex<Mailbox>>,
}

impl Default for Ranks {
    fn default() -> Self {
        Self::over(threads::Queues::new(1).of(0), 0, 1)
    }
}

impl Ranks {
    /// Collective: joins the others. Ranks with the same `host` share a node.
    pub fn join(transport: impl Transport + 'static, rank: usize, count: usize, host: &str) -> Result<Self> {
        let ranks = Self::over(transport, rank, count);
        Ok(Self { node: Node::find(&ranks, host)?, ..ranks })
    }

    fn over(transport: impl Transport + 'static, rank: usize, count: usize) -> Self {
        let mailbox = Arc::new(Mutex::new(Mailbox::new(Box::new(transport), count)));
        Self { rank, count, node: Node::ALONE, mailbox }
    }

    /// Its number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether this is rank 0, which speaks to the user and writes the results.
    pub fn is_first(&self) -> bool {
        self.rank == 0
    }

    /// Starts to send a message, and returns at once. It may not travel until this rank next waits for something.
    pub fn post(&self, to: usize, message: Vec<u8>) {
        self.post_on(Channel::Solver, to, message);
    }

    /// Sends a message, and waits until it has left. A long one leaves only as it is received, so a sender cannot flood
    /// a receiver; ranks that send to each other must [`post`](Self::post).
    pub fn send(&self, to: usize, message: Vec<u8>) {
        self.post(to, message);
        self.flush(to);
    }

    /// Waits for the next message that a rank has sent or posted to this one.
    pub fn receive(&self, from: usize) -> Result<Vec<u8>> {
        self.receive_on(Channel::Solver, from)
    }

    /// The next message from any rank, with its sender, if one has come.
    pub fn try_receive(&self) -> Option<(usize, Vec<u8>)> {
        let mut mailbox = lock(&self.mailbox);
        mailbox.fetch_all();
        (0..self.count).find_map(|from| Some((from, mailbox.take(Channel::Solver, from)?)))
    }

    /// Fails if another rank has left after a failure. For long work without messages; it does not wait.
    pub fn ensure_none_failed(&self) -> Result<()> {
        if self.count == 1 {
            return Ok(());
        }
        let mut mailbox = lock(&self.mailbox);
        mailbox.fetch_all();
        let has_failed = |&rank: &usize| mailbox.farewell(rank).is_some_and(|words| !words.is_empty());
        (0..self.count).find(has_failed).map_or(Ok(()), |rank| Err(mailbox.abandoned_by(rank)))
    }

    /// Whether it has been told that another rank stopped. Its own error is then only an echo of that one's.
    pub fn was_abandoned(&self) -> bool {
        lock(&self.mailbox).was_abandoned
    }

    /// Whether it has [left](Self::leave).
    pub fn has_left(&self) -> bool {
        lock(&self.mailbox).has_left
    }

    /// Ends this rank's part, waits for the others to end theirs, and returns the `complaint` of each. That of a rank
    /// which has not failed is empty. Messages that are still on their way are dropped. A second call says nothing more.
    pub fn leave(&self, complaint: Vec<u8>) -> Vec<Vec<u8>> {
        if !std::mem::replace(&mut lock(&self.mailbox).has_left, true) {
            (0..self.count).for_each(|to| self.post_on(Channel::Farewell, to, complaint.clone()));
        }
        self.wait_for(|mailbox| {
            mailbox.fetch_all();
            mailbox.drop_unread();
            let all: Option<Vec<_>> = (0..self.count).map(|rank| mailbox.farewell(rank).cloned()).collect();
            all.filter(|_| !mailbox.is_sending(None))
        })
    }

    pub(crate) fn post_on(&self, channel: Channel, to: usize, message: Vec<u8>) {
        assert!(to < self.count, "there is no rank {to}");
        lock(&self.mailbox).post(channel, to, message);
    }

    pub(crate) fn receive_on(&self, channel: Channel, from: usize) -> Result<Vec<u8>> {
        // Planes are taken from either neighbour as they come. Other messages wait with their senders until their turn.
        let sender = Some(from).filter(|_| !matches!(channel, Channel::Downward | Channel::Upward));
        self.wait_for(|mailbox| {
            loop {
                if let Some(message) = mailbox.take(channel, from) {
                    return Some(Ok(message));
                } else if mailbox.farewell(from).is_some() {
                    return Some(Err(mailbox.abandoned_by(from)));
                } else if !mailbox.fetch(sender) {
                    return None;
                }
            }
        })
    }

    /// Waits until all that was posted to a rank has left.
    pub(crate) fn flush(&self, to: usize) {
        self.wait_for(|mailbox| (!mailbox.is_sending(Some(to))).then_some(()));
    }

    /// The same for a rank that may be waiting to send to this one.
    pub(crate) fn flush_mutually(&self, to: usize) {
        self.wait_for(|mailbox| {
            mailbox.fetch_all();
            (!mailbox.is_sending(Some(to))).then_some(())
        });
    }

    /// So many bytes of any value, for planes. They have served before if they can, because fresh pages cost more than a copy.
    pub(crate) fn buffer(&self, bytes: usize) -> Vec<u8> {
        lock(&self.mailbox).buffer(bytes)
    }

    pub(crate) fn recycle(&self, buffer: Vec<u8>) {
        lock(&self.mailbox).recycle(buffer);
    }

    fn wait_for<T>(&self, mut poll: impl FnMut(&mut Mailbox) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            let mut mailbox = lock(&self.mailbox);
            if let Some(found) = poll(&mut mailbox) {
                return found;
            }
            // A long message may move only while its sender polls.
            let is_eager = mailbox.is_sending(None) || started.elapsed() < EAGER_WAIT;
            drop(mailbox);
            if is_eager { std::thread::yield_now() } else { std::thread::sleep(NAP) }
        }
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Ranks({} of {})", self.rank, self.count)
    }
}
