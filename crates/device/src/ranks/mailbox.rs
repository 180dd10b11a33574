//! Sorts the messages of a transport by sender and channel, and keeps their buffers for reuse.

use std::collections::{HashMap, VecDeque};

use super::in_place::Contents;
use super::{Channel, Message, Transport};
use crate::DeviceError;

/// MPI counts bytes in 32 bits, so a longer message travels in pieces.
pub const LONGEST_PIECE: usize = 1 << 30;
/// In a tag: more pieces follow.
const CONTINUES: u8 = 0x80;
const PLANES: [u8; 2] = [Channel::Downward as u8, Channel::Upward as u8];
/// More than one exchange of planes needs.
const MOST_SPARES: usize = 256;

pub(super) struct Mailbox {
    transport: Box<dyn Transport>,
    unread: HashMap<(usize, u8), VecDeque<Vec<u8>>>,
    /// From each rank, the pieces so far of a message that continues.
    begun: Vec<Vec<u8>>,
    /// From each rank, the planes that have begun to arrive.
    arriving: Vec<usize>,
    farewells: Vec<Option<Vec<u8>>>,
    /// To each rank, the pieces that have not left yet.
    under_way: Vec<usize>,
    spares: VecDeque<Vec<u8>>,
    pub has_left: bool,
    pub was_abandoned: bool,
}

impl Mailbox {
    pub fn new(transport: Box<dyn Transport>, ranks: usize) -> Self {
        Self {
            transport,
            unread: HashMap::new(),
            begun: vec![Vec::new(); ranks],
            arriving: vec![0; ranks],
            farewells: vec![None; ranks],
            under_way: vec![0; ranks],
            spares: VecDeque::new(),
            has_left: false,
            was_abandoned: false,
        }
    }

    pub fn post(&mut self, channel: Channel, to: usize, mut message: Vec<u8>) {
        // Nobody would take it.
        if self.has_left && channel != Channel::Farewell {
            return;
        }
        while message.len() > LONGEST_PIECE {
            let rest = message.split_off(LONGEST_PIECE);
            let piece = std::mem::replace(&mut message, rest);
            self.post_piece(channel as u8 | CONTINUES, to, Message(Contents::Owned(piece)));
        }
        self.post_piece(channel as u8, to, Message(Contents::Owned(message)));
    }

    pub fn post_piece(&mut self, tag: u8, to: usize, piece: Message) {
        self.under_way[to] += 1;
        self.transport.post(to, tag, piece);
    }

    /// Whether anything to a rank, or to any, has yet to leave.
    pub fn is_sending(&mut self, to: Option<usize>) -> bool {
        for (to, tag, Message(contents)) in self.transport.collect_sent() {
            self.under_way[to] -= 1;
            if let Contents::Owned(buffer) = contents
                && PLANES.contains(&tag)
            {
                self.recycle(buffer);
            }
        }
        to.map_or(self.under_way.iter().sum(), |to| self.under_way[to]) > 0
    }

    /// Takes in one piece from a rank, or from any, and says whether there was one.
    pub fn fetch(&mut self, from: Option<usize>) -> bool {
        let Some((from, tag, bytes)) = self.transport.probe(from) else { return self.collect_arrivals() };
        let mut message = self.buffer(bytes);
        // Their sender may have gone on to compute, and waiting for them would hold this rank up for as long.
        if PLANES.contains(&tag) && self.begun[from].is_empty() {
            self.arriving[from] += 1;
            self.transport.start_taking(from, tag, message);
            return true;
        }
        // Nothing may overtake them, least of all a farewell.
        while self.arriving[from] > 0 {
            self.collect_arrivals();
        }
        self.transport.take(from, tag, &mut message);
        if !self.begun[from].is_empty() {
            self.begun[from].extend(message);
            message = std::mem::take(&mut self.begun[from]);
        }
        match tag {
            _ if tag & CONTINUES != 0 => self.begun[from] = message,
            _ if tag == Channel::Farewell as u8 => self.farewells[from] = Some(message),
            _ => self.unread.entry((from, tag)).or_default().push_back(message),
        }
        true
    }

    fn collect_arrivals(&mut self) -> bool {
        let arrivals = self.transport.collect_taken();
        let has_any = !arrivals.is_empty();
        for (from, tag, message) in arrivals {
            self.arriving[from] -= 1;
            self.unread.entry((from, tag)).or_default().push_back(message);
        }
        has_any
    }

    pub fn fetch_all(&mut self) {
        while self.fetch(None) {}
    }

    pub fn take(&mut self, channel: Channel, from: usize) -> Option<Vec<u8>> {
        self.unread.get_mut(&(from, channel as u8))?.pop_front()
    }

    /// Puts the next message of a channel, which is one piece of the same length, in its place if it has come.
    pub fn take_into(&mut self, channel: Channel, from: usize, place: &mut [u8]) -> bool {
        loop {
            if let Some(message) = self.take(channel, from) {
                place.copy_from_slice(&message);
                self.recycle(message);
                return true;
            } else if self.arriving[from] > 0 {
                if self.collect_arrivals() {
                    continue;
                }
                return false;
            }
            match self.transport.probe(Some(from)) {
                Some((_, tag, bytes)) if (tag, bytes) == (channel as u8, place.len()) => {
                    self.transport.take(from, tag, place);
                    return true;
                }
                Some(_) => self.fetch(Some(from)),
                None => return false,
            };
        }
    }

    pub fn drop_unread(&mut self) {
        self.unread.clear();
    }

    /// The last words of a rank that has left. Nothing comes after them.
    pub fn farewell(&self, rank: usize) -> Option<&Vec<u8>> {
        self.farewells[rank].as_ref()
    }

    pub fn abandoned_by(&mut self, rank: usize) -> DeviceError {
        self.was_abandoned = true;
        DeviceError::Abandoned { rank }
    }

    pub fn buffer(&mut self, bytes: usize) -> Vec<u8> {
        self.is_sending(None);
        let latest = self.spares.iter().rposition(|spare| spare.len() == bytes);
        latest.and_then(|place| self.spares.remove(place)).unwrap_or_else(|| vec![0; bytes])
    }

    pub fn recycle(&mut self, buffer: Vec<u8>) {
        self.spares.push_back(buffer);
        if self.spares.len() > MOST_SPARES {
            self.spares.pop_front();
        }
    }
}
