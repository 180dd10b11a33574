//! Where each mode lies in the arrays that the whole batch shares.
//!
//! Ψ is read at neighbouring nodes, so it lies in *lines*: stretches of a flat array, with ghost nodes at both ends.
//! All else that varies with radius is read only at its own node, and lies in the rows of interleaved arrays, where
//! one address serves every column. Both load as vectors on a CPU, and coalesce on a GPU.

use std::collections::BTreeMap;

use fieldsmith_kernel::Precision;

use super::record::record;
use crate::setup::Batch;

/// The nodes beyond each end of a line of Ψ.
pub const GHOSTS: usize = 4;

/// Lines start at multiples of this many entries.
const ALIGNMENT: usize = 16;

/// For each l, Ψ has two complex buffers, which the stages read and write in turn. A step starts and ends in the first.
pub const PSI_LINES: usize = 4;

/// The rows that an interleaved array keeps side by side. Each l starts a new block.
pub const BLOCK: usize = 32;

/// The columns of the state: A Ψ and P at the start of the step, and P of the stages. Each is complex.
pub const WEIGHTED_PSI: i32 = 0;
pub const MOMENTUM: i32 = 2;
pub const STAGE_MOMENTUM: i32 = 4;
pub const STATE_COLUMNS: usize = 6;

pub const RADIAL_COLUMNS: usize = 8;
pub const FACTOR_COLUMNS: usize = 3;

/// The nodes that the particle can reach in one step.
pub const WINDOW: usize = 32;

/// For each step and l: four stages, in which Ψ and P each get a complex drive.
pub const DRIVE_LINES: usize = 16;

/// What the buffers of one launch may take, where a step needs no more. A GPU takes many more modes at once.
const CPU_LAUNCH_BYTES: usize = 32 << 20;
const GPU_LAUNCH_BYTES: usize = 1 << 30;
const LONGEST_LAUNCH: usize = 4096;

record! {
    /// The sizes and offsets of one mode.
    Place {
        /// Its number in the batch, and that of the particle's track which drives it.
        mode,
        track,
        nodes,
        /// How many l it has.
        degrees,
        /// From one line to the next.
        pitch,
        /// Its first entry of Ψ.
        psi,
        /// The blocks of one l.
        blocks,
        /// Its first block of the state and the factors, and of the radial coefficients.
        first_block,
        first_radial_block,
        /// The number of its lowest l among those of all modes.
        first_series,
        /// The step at which this evolution takes it up, and its last.
        start,
        steps,
        steps_per_sample,
    }
}

/// A mode of a batch, from some step on.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub mode: usize,
    pub start: usize,
}

impl Part {
    /// The whole batch, from the beginning.
    pub fn all(batch: &Batch) -> Vec<Self> {
        (0..batch.modes.len()).map(|mode| Self { mode, start: 0 }).collect()
    }
}

pub struct Layout {
    /// In the order of the parts.
    pub places: Vec<Place<usize>>,
    /// The member and the first step of each track. Modes that agree in both share one.
    pub tracks: Vec<(usize, usize)>,
    pub psi_entries: usize,
    pub state_rows: usize,
    pub radial_rows: usize,
    /// The pairs of l and m.
    pub series: usize,
    /// The most steps and samples of one launch.
    pub launch_steps: usize,
    pub launch_samples: usize,
    pub bytes: usize,
}

impl Layout {
    pub fn new(batch: &Batch, parts: &[Part], precision: Precision, is_cpu: bool) -> Self {
        let (mut psi_entries, mut state_rows, mut radial_rows, mut series) = (ALIGNMENT, 0, 0, 0);
        let (mut places, mut tracks, mut numbers) = (Vec::new(), Vec::new(), BTreeMap::new());
        for part in parts {
            let mode = &batch.modes[part.mode];
            let track = *numbers.entry((mode.member, part.start)).or_insert_with_key(|&track| {
                tracks.push(track);
                tracks.len() - 1
            });
            let (member, degrees) = (&batch.members[mode.member], mode.harmonics.count());
            let nodes = member.intervals + 1;
            // An odd multiple spreads the lines over the sets of a cache.
            let pitch = ((nodes + 2 * GHOSTS).div_ceil(ALIGNMENT) | 1) * ALIGNMENT;
            let blocks = nodes.div_ceil(BLOCK);
            places.push(Place {
                mode: part.mode,
                track,
                start: part.start,
                nodes,
                degrees,
                pitch,
                psi: psi_entries,
                blocks,
                first_block: state_rows / BLOCK,
                first_radial_block: radial_rows / BLOCK,
                first_series: series,
                steps: member.clock.steps(),
                steps_per_sample: member.clock.steps_per_sample,
            });
            psi_entries += degrees * PSI_LINES * pitch + ALIGNMENT;
            state_rows += degrees * blocks * BLOCK;
            radial_rows += blocks * BLOCK;
            series += degrees;
        }

        let entry_bytes = if precision == Precision::Dd { 16 } else { 8 };
        let sampling = places.iter().map(|place| place.steps_per_sample).min().unwrap_or(1);
        let source_entries = if batch.has_particles() { DRIVE_LINES * WINDOW + 24 } else { 0 };
        let step_bytes = series * (source_entries + 4usize.div_ceil(sampling)) * entry_bytes;
        let budget = if is_cpu { CPU_LAUNCH_BYTES } else { GPU_LAUNCH_BYTES };
        let launch_steps = (budget / step_bytes).clamp(1, LONGEST_LAUNCH);
        let entries =
            psi_entries + state_rows * (STATE_COLUMNS + FACTOR_COLUMNS) + radial_rows * RADIAL_COLUMNS;
        Self {
            places,
            tracks,
            psi_entries,
            state_rows,
            radial_rows,
            series,
            launch_steps,
            launch_samples: launch_steps.div_ceil(sampling),
            bytes: entries * entry_bytes + launch_steps * step_bytes,
        }
    }

    pub fn drive_entries(&self) -> usize {
        self.launch_steps * self.series * DRIVE_LINES * WINDOW
    }

    /// Of the part that has the most to take.
    pub fn steps(&self) -> usize {
        self.places.iter().map(|place| place.steps - place.start).max().unwrap_or(0)
    }

    /// Each is one stage of one l at one node, within the first `steps` steps.
    pub fn point_updates(&self, steps: usize) -> f64 {
        let updates = |place: &Place<usize>| {
            4.0 * (place.nodes * place.degrees) as f64 * steps.min(place.steps - place.start) as f64
        };
        self.places.iter().map(updates).sum()
    }
}
