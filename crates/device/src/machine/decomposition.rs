//! How the ranks of a run share a grid.

use std::ops::Range;

use fieldsmith_compiler::{Dialect, Layouts, Target, cut_into_slabs, ghost_planes};
use fieldsmith_kernel::double::Split;
use fieldsmith_kernel::{Axis, Program, Slab};

use super::{EngineOptions, memory};
use crate::error::{DeviceError, Result};
use crate::{Device, Ranks};

/// A CPU copies its halos itself, so it gains little by overlapping them. It halves only slabs so many times as deep as
/// their ghosts, where the run-up of a further stretch does not matter.
const DEEP_SLAB: usize = 64;

/// A grid cut along z into a slab for each rank. See [`Machine::decomposed`](super::Machine::decomposed).
#[derive(Clone, Debug)]
pub struct Decomposition {
    pub(super) ranks: Ranks,
    /// The first plane of each rank, and the end of the last.
    cuts: Vec<usize>,
    pub(super) ghosts: usize,
    is_periodic: bool,
}

impl Decomposition {
    /// The most ranks that can share a program's grid.
    pub fn most_ranks(device: &Device, program: &Program) -> usize {
        let ghosts = ghost_planes(program, &device.info().target, &fieldsmith_compiler::Schedule::Direct);
        ghosts.map_or(1, |[least, _]| (program.grid().extents()[2] / least).max(1))
    }

    /// Collective: cuts a program's grid so that the ranks have about equal work.
    pub fn new(device: &Device, program: &Program, options: &EngineOptions, ranks: &Ranks) -> Result<Self> {
        let (target, depth) = (&device.info().target, program.grid().extents()[2]);
        let split = Split::of(program);
        let stored = split.as_ref().map_or(program, |split| &split.program);
        let [least, wanted] = ghost_planes(stored, target, &options.schedule.clone().unwrap_or_default())?;
        let (count, planes) = (ranks.count(), depth / ranks.count());
        if planes < least {
            let most = (depth / least).max(1);
            return Err(DeviceError::Invalid(format!(
                "a grid of {depth} planes along z can be shared by at most {most} ranks, not {count}"
            )));
        }
        // Planes are sent as they lie in memory.
        if ranks.any([target.dialect == Dialect::C, target.dialect != Dialect::C])? == [true; 2] {
            return Err(DeviceError::Invalid("a CPU and a GPU cannot share a grid".to_owned()));
        }
        let ghosts = ranks.reduce(wanted.min(planes / least * least), usize::min)?;
        let is_periodic = program.grid().is_periodic(Axis::Z);
        Ok(Self { ranks: ranks.clone(), cuts: cut_into_slabs(stored, count, ghosts), ghosts, is_periodic })
    }

    /// Those that share the grid.
    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// The planes that a rank owns.
    pub fn planes(&self, rank: usize) -> Range<usize> {
        self.cuts[rank]..self.cuts[rank + 1]
    }

    /// The planes that this rank holds: its own and its ghosts. On a periodic axis some may come twice.
    pub fn held_planes(&self, program: &Program) -> Result<Vec<usize>> {
        Ok(self.slab(program)?.positions)
    }

    /// The rank that owns a plane.
    pub fn owner(&self, z: usize) -> usize {
        self.cuts.partition_point(|&cut| cut <= z) - 1
    }

    /// The bytes that this rank's slab would take on a device. Nothing is allocated.
    pub fn memory_needed(&self, device: &Device, program: &Program) -> Result<u64> {
        let slab = self.slab(program)?;
        let split = Split::of(&slab.program);
        let stored = split.as_ref().map_or(&slab.program, |split| &split.program);
        Ok(memory::bytes_needed(stored, &self.layouts(stored, &slab.owned, &device.info().target)))
    }

    pub(super) fn slab(&self, program: &Program) -> Result<Slab> {
        Slab::of(program, self.planes(self.ranks.rank()), self.ghosts).map_err(DeviceError::Invalid)
    }

    /// The ranks below and above this one.
    pub(super) fn neighbours(&self) -> [Option<usize>; 2] {
        let (rank, count) = (self.ranks.rank(), self.ranks.count());
        [(rank > 0, rank + count - 1), (rank + 1 < count, rank + 1)]
            .map(|(is_inside, other)| (is_inside || self.is_periodic).then_some(other % count))
    }

    pub(super) fn layouts(&self, slab: &Program, owned: &Range<usize>, target: &Target) -> Layouts {
        let shallowest = self.ghosts * if target.dialect == Dialect::C { DEEP_SLAB } else { 4 };
        let [start, middle, end] =
            [owned.start, owned.start.midpoint(owned.end), owned.end].map(|z| z as i32);
        let mut parts = match owned.len() >= shallowest {
            true => vec![start..middle, middle..end],
            false => vec![start..end; 1],
        };
        // Neighbours thus work on the two sides of a border at the same time.
        if self.ranks.rank() % 2 == 1 {
            parts.reverse();
        }
        Layouts::of_slab(slab, target, self.ghosts, parts)
    }
}
