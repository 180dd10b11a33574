//! What all ranks do together. Each passes through rank 0, which suits a few calls a second.

use bytemuck::Pod;

use super::{Channel, Ranks};
use crate::error::{DeviceError, Result};

impl Ranks {
    /// Collective: on rank 0, the numbers of every rank, in order. The others get an empty list.
    pub fn gather<T: Pod>(&self, own: &[T]) -> Result<Vec<Vec<T>>> {
        if !self.is_first() {
            self.post_on(Channel::Collective, 0, bytemuck::cast_slice(own).to_vec());
            self.flush(0);
            return Ok(Vec::new());
        }
        let others = (1..self.count).map(|from| self.receive_numbers(from));
        std::iter::once(Ok(own.to_vec())).chain(others).collect()
    }

    /// Collective: the numbers of rank 0, on every rank. What the others pass is ignored.
    pub fn broadcast<T: Pod>(&self, numbers: &[T]) -> Result<Vec<T>> {
        if !self.is_first() {
            return self.receive_numbers(0);
        }
        for to in 1..self.count {
            self.post_on(Channel::Collective, to, bytemuck::cast_slice(numbers).to_vec());
        }
        (1..self.count).for_each(|to| self.flush(to));
        Ok(numbers.to_vec())
    }

    /// Collective: the numbers of every rank, in order, on every rank.
    pub fn all_gather<T: Pod>(&self, own: &[T]) -> Result<Vec<Vec<T>>> {
        let lists = self.gather(own)?;
        let lengths = self.broadcast(&Vec::from_iter(lists.iter().map(Vec::len)))?;
        let mut all = self.broadcast(&lists.concat())?.into_iter();
        Ok(lengths.into_iter().map(|length| all.by_ref().take(length).collect()).collect())
    }

    /// Collective: the values of all ranks, joined in the order of the ranks.
    pub fn reduce<T: Pod>(&self, own: T, join: impl FnMut(T, T) -> T) -> Result<T> {
        let joined = self.gather(&[own])?.into_iter().flatten().reduce(join);
        Ok(self.broadcast(joined.as_slice())?[0])
    }

    /// Collective: whether any rank raises each flag.
    pub fn any<const FLAGS: usize>(&self, flags: [bool; FLAGS]) -> Result<[bool; FLAGS]> {
        const { assert!(FLAGS <= u32::BITS as usize) };
        let bits = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u32::from(flag));
        let bits = self.reduce(bits, |one, other| one | other)?;
        Ok(std::array::from_fn(|flag| bits >> flag & 1 == 1))
    }

    /// Takes the numbers that `make` gives on one rank to another, or to itself. All others get none, and need not call.
    pub fn relay<T: Pod, E: From<DeviceError>>(
        &self,
        [from, to]: [usize; 2],
        make: impl FnOnce() -> std::result::Result<Vec<T>, E>,
    ) -> std::result::Result<Option<Vec<T>>, E> {
        match [from, to].map(|rank| rank == self.rank) {
            [true, true] => return make().map(Some),
            [false, true] => return Ok(Some(self.receive_numbers(from)?)),
            [true, false] => self.post_on(Channel::Collective, to, bytemuck::cast_slice(&make()?).to_vec()),
            [false, false] => return Ok(None),
        }
        self.flush(to);
        Ok(None)
    }

    fn receive_numbers<T: Pod>(&self, from: usize) -> Result<Vec<T>> {
        let bytes = self.receive_on(Channel::Collective, from)?;
        let mut numbers = vec![T::zeroed(); bytes.len() / size_of::<T>()];
        bytemuck::cast_slice_mut(&mut numbers).copy_from_slice(&bytes);
        Ok(numbers)
    }
}
