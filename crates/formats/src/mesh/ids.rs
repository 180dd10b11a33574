//! From the ids of a file to indices.

use std::collections::HashMap;

/// A table while ids are about as small as their number, which is usual, and a hash map for the others.
#[derive(Default)]
pub(super) struct IdMap {
    dense: Vec<Option<u32>>,
    sparse: HashMap<u64, u32>,
    count: u64,
}

impl IdMap {
    pub(super) fn get(&self, id: u64) -> Option<u32> {
        let dense = usize::try_from(id).ok().and_then(|id| *self.dense.get(id)?);
        dense.or_else(|| self.sparse.get(&id).copied())
    }

    /// Whether the id was new.
    pub(super) fn insert(&mut self, id: u64, index: u32) -> bool {
        if self.get(id).is_some() {
            return false;
        }
        self.count += 1;
        if id < 4 * self.count + 64 {
            self.dense.resize(self.dense.len().max(id as usize + 1), None);
            self.dense[id as usize] = Some(index);
        } else {
            self.sparse.insert(id, index);
        }
        true
    }

    /// How many ids [`Self::in_range`] looks at.
    pub(super) fn cost_of(&self, [first, last, step]: [u64; 3]) -> usize {
        ((last - first) / step).min(self.count) as usize
    }

    /// The indices of those of `first`, `first + step`, … `last` that exist, in no certain order.
    pub(super) fn in_range(&self, [first, last, step]: [u64; 3]) -> Vec<u32> {
        if (last - first) / step < self.count {
            return (0..=(last - first) / step).filter_map(|count| self.get(first + count * step)).collect();
        }
        let ids = (0..self.dense.len() as u64).chain(self.sparse.keys().copied());
        let within = ids.filter(|id| (first..=last).contains(id) && (id - first) % step == 0);
        within.filter_map(|id| self.get(id)).collect()
    }
}
