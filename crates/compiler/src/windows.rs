//! From the offsets of a pass: each stage's lag along the march, its window of rows, and its halo.
//!
//! When the march is at plane z, a stage with lag d computes plane z - d. A read at `dz` by that stage is
//! of plane z - (d - dz), and d - dz is called the read's *delay*.

use std::ops::RangeInclusive;

use crate::pass::{Definition, Pass};

/// How far beyond a tile's own cells something is needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Halo {
    pub low: [i32; 3],
    pub high: [i32; 3],
}

impl Halo {
    pub fn union(self, other: Self) -> Self {
        Self {
            low: std::array::from_fn(|axis| self.low[axis].max(other.low[axis])),
            high: std::array::from_fn(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    /// The deeper side of each axis.
    pub fn widest(self) -> [usize; 3] {
        std::array::from_fn(|axis| self.low[axis].max(self.high[axis]) as usize)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Window {
    /// The smallest delay: the plane computed, or the first that is read of an input.
    pub lag: i32,
    /// The largest delay.
    pub oldest: i32,
    pub halo: Halo,
    /// The axes along which some stage reads this one at an offset.
    pub shifted: [bool; 3],
}

impl Window {
    pub fn delays(&self) -> RangeInclusive<i32> {
        self.lag..=self.oldest
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Windows {
    /// The stages that the results need, in order.
    pub live: Vec<usize>,
    /// Those of them that are computed rather than loaded.
    pub computed: Vec<usize>,
    windows: Vec<Window>,
}

impl Windows {
    pub fn new(pass: &Pass) -> Self {
        let live = pass.live_stages();
        let reads: Vec<_> = (0..pass.stages.len()).map(|stage| pass.reads(stage)).collect();
        let mut earliest = vec![0; pass.stages.len()];
        for &reader in live.iter().filter(|_| !pass.is_flat) {
            earliest[reader] =
                reads[reader].iter().map(|&(stage, [.., dz])| earliest[stage] + dz).max().unwrap_or(0);
        }
        for scatter in &pass.scatters {
            let lag = earliest[scatter.row].max(earliest[scatter.value]);
            (earliest[scatter.row], earliest[scatter.value]) = (lag, lag);
        }
        // Going backwards, each stage waits as long as its readers allow, which keeps its window short.
        let mut windows: Vec<Option<Window>> = vec![None; pass.stages.len()];
        for &reader in live.iter().rev() {
            let unread = Window { lag: earliest[reader], oldest: earliest[reader], ..Window::default() };
            let Window { lag, halo, .. } = *windows[reader].get_or_insert(unread);
            for &(stage, offset) in &reads[reader] {
                let delay = lag - offset[2];
                let window =
                    windows[stage].get_or_insert(Window { lag: delay, oldest: delay, ..Window::default() });
                (window.lag, window.oldest) = (window.lag.min(delay), window.oldest.max(delay));
                window.halo = window.halo.union(Halo {
                    low: std::array::from_fn(|axis| halo.low[axis] - offset[axis]),
                    high: std::array::from_fn(|axis| halo.high[axis] + offset[axis]),
                });
                window.shifted = std::array::from_fn(|axis| window.shifted[axis] || offset[axis] != 0);
            }
        }
        let computed = live.iter().copied().filter(|&stage| pass.stages[stage].value().is_some()).collect();
        Self { live, computed, windows: windows.into_iter().map(Option::unwrap_or_default).collect() }
    }

    /// How far beyond a tile anything is read.
    pub fn reach(&self) -> Halo {
        self.halo_of(&self.live)
    }

    /// The planes that a tile marches through beside its own.
    pub fn run_up(&self) -> usize {
        let reach = self.reach();
        (reach.low[2] + reach.high[2]) as usize
    }

    pub fn halo_of(&self, stages: &[usize]) -> Halo {
        stages.iter().fold(Halo::default(), |halo, &stage| halo.union(self[stage].halo))
    }

    /// The march at which some stages are needed, relative to the tile's first plane and to its end.
    pub fn march_of(&self, stages: &[usize]) -> (i32, i32) {
        let first = stages.iter().map(|&stage| self[stage].lag - self[stage].halo.low[2]).min();
        let last = stages.iter().map(|&stage| self[stage].lag + self[stage].halo.high[2]).max();
        (first.unwrap_or(0), last.unwrap_or(0))
    }

    /// The 32-bit words that the windows hold for each cell of a cross-section, from one plane to the next.
    pub fn words(&self, pass: &Pass, prefetch: usize) -> usize {
        let only_even = pass.needed_only_where_even();
        let bytes = self.live.iter().map(|&stage| {
            let (carried, own) = ((self[stage].oldest - self[stage].lag) as usize, &pass.stages[stage]);
            let sparseness = only_even[stage][..2].iter().filter(|&&is_halved| is_halved).count();
            match own.definition {
                Definition::Load(_) => own.element.bytes() * (carried + 1 + prefetch) / own.coarsening(),
                Definition::LoadOnce(_) => 0,
                Definition::Compute(_) if pass.as_coloured(stage).is_some() => {
                    own.element.bytes() * carried / 2
                }
                Definition::Compute(_) => (own.element.bytes() * carried) >> sparseness,
            }
        });
        bytes.sum::<usize>().div_ceil(4)
    }
}

impl std::ops::Index<usize> for Windows {
    type Output = Window;

    fn index(&self, stage: usize) -> &Window {
        &self.windows[stage]
    }
}
