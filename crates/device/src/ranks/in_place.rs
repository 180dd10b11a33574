//! Messages that go straight from one CPU's fields into another's. Staging them would triple the copying.

use std::collections::VecDeque;
use std::ops::{Deref, Range};

use super::{Channel, Ranks};
use crate::Buffer;
use crate::error::Result;

/// The bytes that a [`Transport`](super::Transport) sends. They stay in one place for as long as it lives.
#[derive(Clone)]
pub struct Message(pub(super) Contents);

#[derive(Clone)]
pub(super) enum Contents {
    Owned(Vec<u8>),
    Lent(Span),
}

/// Some bytes of a CPU's buffer.
#[derive(Clone)]
pub(crate) struct Span {
    _buffer: Buffer,
    address: usize,
    bytes: usize,
}

/// What travels between this rank and one neighbour.
pub(crate) struct Traffic {
    pub neighbour: usize,
    pub outward: (Channel, Vec<Span>),
    pub inward: (Channel, VecDeque<Span>),
}

impl Span {
    /// None unless it fits one piece of a message.
    ///
    /// # Safety
    ///
    /// The buffer must be a CPU's. While the span is being sent nothing may write these bytes, and while it is being
    /// received nothing else may touch them.
    pub unsafe fn new(buffer: &Buffer, bytes: &Range<usize>) -> Option<Self> {
        let fits = bytes.end <= buffer.len() && bytes.len() <= super::mailbox::LONGEST_PIECE;
        let address = buffer.address().filter(|_| fits)? as usize + bytes.start;
        Some(Self { _buffer: buffer.clone(), address, bytes: bytes.len() })
    }

    fn as_destination(&mut self) -> &mut [u8] {
        // SAFETY: the bytes lie in a live buffer of the host, and the caller of `new` keeps all others off them.
        unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, self.bytes) }
    }
}

impl Deref for Message {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Contents::Owned(bytes) => bytes,
            // SAFETY: the bytes lie in a live buffer of the host, and the caller of `Span::new` keeps writers off them.
            Contents::Lent(span) => unsafe {
                std::slice::from_raw_parts(span.address as *const u8, span.bytes)
            },
        }
    }
}

impl Ranks {
    /// Sends and receives some spans, and returns when all have left and arrived.
    pub(crate) fn trade(&self, mut traffic: Vec<Traffic>) -> Result<()> {
        let mut outcome = Ok(());
        self.wait_for(|mailbox| {
            for Traffic { neighbour, outward: (outward, sent), inward: (inward, awaited) } in &mut traffic {
                for span in sent.drain(..) {
                    mailbox.post_piece(*outward as u8, *neighbour, Message(Contents::Lent(span)));
                }
                while let Some(span) = awaited.front_mut()
                    && mailbox.take_into(*inward, *neighbour, span.as_destination())
                {
                    awaited.pop_front();
                }
                if !awaited.is_empty() && mailbox.farewell(*neighbour).is_some() {
                    outcome = Err(mailbox.abandoned_by(*neighbour));
                    awaited.clear();
                }
            }
            // Even a neighbour that has left takes what is sent to it, so no span outlives this call.
            let is_done = |way: &Traffic| way.inward.1.is_empty() && !mailbox.is_sending(Some(way.neighbour));
            traffic.iter().all(is_done).then_some(())
        });
        outcome
    }
}
