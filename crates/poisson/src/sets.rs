//! Disjoint sets that many threads can join.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A parent is always lower than its child, so the root of a set is its lowest member whatever the order of
/// the joins.
pub struct Sets(Vec<AtomicU32>);

impl Sets {
    /// Each member starts alone.
    pub fn new(members: u32) -> Self {
        Self((0..members).map(AtomicU32::new).collect())
    }

    pub fn members(&self) -> usize {
        self.0.len()
    }

    pub fn root(&self, mut member: u32) -> u32 {
        loop {
            let parent = self.0[member as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if grandparent == parent {
                return parent;
            }
            self.0[member as usize].store(grandparent, Relaxed);
            member = grandparent;
        }
    }

    pub fn join(&self, first: u32, second: u32) {
        loop {
            let (first, second) = (self.root(first), self.root(second));
            let (low, high) = (first.min(second), first.max(second));
            if low == high || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }
}
