//! The size of one class's tiles, and how their cells are dealt to threads or lanes.

use crate::layout::PAGE;
use crate::pass::Pass;
use crate::schedule::{Knob, ScheduleError, Settings};
use crate::target::{Dialect, Target};
use crate::windows::Windows;

/// Registers of a GPU's processor, and the most for one thread.
const REGISTER_FILE: usize = 1 << 16;
const THREAD_REGISTERS: usize = 255;
/// The most workgroups that a GPU's processor holds at once.
const RESIDENT_GROUPS: usize = 32;
/// Registers that a thread needs beside its windows.
const WORKING_REGISTERS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// The cells of a thread, or of a vector, along x and y.
    pub block: [usize; 2],
    /// Threads along x and y.
    pub threads: [usize; 2],
    /// How far before the tile's first cell the first thread stands.
    pub margin: [i32; 2],
    /// The most cells that a tile can own along x and y.
    pub owned: [usize; 2],
    /// Tiles start at multiples of these along x and y.
    pub alignment: [usize; 2],
    /// About how many tiles the device works on at once.
    pub concurrent_tiles: usize,
    pub prefetch: usize,
    pub unroll: usize,
    pub shares_inputs: bool,
    pub bypasses_cache: bool,
}

impl Shape {
    pub fn new(
        target: &Target,
        settings: &Settings,
        pass: &Pass,
        windows: &Windows,
    ) -> Result<Self, ScheduleError> {
        let shape = Self {
            block: [settings[Knob::Vector], settings[Knob::Rows]],
            threads: [settings[Knob::Width], settings[Knob::Height]],
            margin: [0; 2],
            owned: [settings[Knob::Width].next_multiple_of(PAGE), settings[Knob::Height]],
            alignment: [PAGE, 1],
            concurrent_tiles: target.processors,
            prefetch: settings[Knob::Prefetch],
            unroll: settings[Knob::Unroll],
            shares_inputs: settings[Knob::Share] == 1,
            bypasses_cache: settings[Knob::Bypass] == 1,
        };
        let real_bytes = pass.widest_real(&windows.computed);
        if target.dialect == Dialect::C {
            let lanes = settings[Knob::Vector].min(target.vector_bytes / real_bytes).max(1);
            return Ok(Self { block: [lanes, 1], threads: [1, 1], ..shape });
        }
        // Tiles meet at the edge of a 32-byte sector, so that none writes part of one.
        let pairs_rows = pass.is_paired && settings[Knob::Rows] > 1;
        let alignment = [settings[Knob::Vector].max(32 / real_bytes), 1 + usize::from(pairs_rows)];
        Self { alignment, ..shape }.fit(target, pass, windows)
    }

    pub fn workgroup(&self) -> usize {
        self.threads[0] * self.threads[1]
    }

    /// Whether the first cell of every thread is even along x or y.
    pub fn starts_even(&self, axis: usize) -> bool {
        self.block[axis].is_multiple_of(2) && self.alignment[axis].is_multiple_of(2)
    }

    /// The words of windows that a thread can hold without spilling.
    pub fn window_registers(workgroup: usize) -> usize {
        (REGISTER_FILE / workgroup).min(THREAD_REGISTERS).saturating_sub(WORKING_REGISTERS)
    }

    /// A class with more state than the lean one gives each thread fewer cells.
    fn fit(mut self, target: &Target, pass: &Pass, windows: &Windows) -> Result<Self, ScheduleError> {
        // Threads stand wherever something is computed, or loaded for their neighbours.
        let is_held = |&stage: &usize| {
            pass.stages[stage].value().is_some()
                || (self.shares_inputs && pass.stages[stage].coarser.is_none())
        };
        let halo = windows.halo_of(&windows.live.iter().copied().filter(is_held).collect::<Vec<_>>());
        let words = windows.words(pass, self.prefetch);
        while words * self.block[0] * self.block[1] > Self::window_registers(self.workgroup()) {
            match self.block {
                [1, 1] => break,
                [vector, 1] => self.block[0] = vector / 2,
                [_, rows] => self.block[1] = rows / 2,
            }
        }
        self.margin = [(0, self.block[0]), (1, self.alignment[1])]
            .map(|(axis, multiple)| (halo.low[axis] as usize).next_multiple_of(multiple) as i32);
        for (axis, alignment) in self.alignment.into_iter().enumerate() {
            let lost = (self.margin[axis] + halo.high[axis]) as usize;
            while self.threads[axis] * self.block[axis] < lost + alignment {
                self.threads[axis] *= 2;
            }
            self.owned[axis] = (self.threads[axis] * self.block[axis] - lost) / alignment * alignment;
        }
        if self.workgroup() > target.max_workgroup {
            return Err(ScheduleError(format!(
                "a tile with its halo needs {} threads, and the device allows {}",
                self.workgroup(),
                target.max_workgroup
            )));
        }
        let registers = (words * self.block[0] * self.block[1] + WORKING_REGISTERS).min(THREAD_REGISTERS);
        self.concurrent_tiles *= (REGISTER_FILE / (registers * self.workgroup())).clamp(1, RESIDENT_GROUPS);
        Ok(self)
    }
}
