//! The tables through which sources push on the grid.
//!
//! Every source is a force. An explosion takes M(t) delta from each normal stress, where M is the integral of
//! its signal; the divergence of that is the force that stands for it.

use std::collections::{BTreeMap, HashMap};

use fieldsmith_kernel::Cell;
use fieldsmith_study::Diagnostic;

use super::Coupling;
use super::coupling::Face;
use crate::batch::Batch;
use crate::medium::buoyancy;
use crate::mesh::{Mesh, place_of};
use crate::signal::Wavelet;

/// 2 GB on the host.
const MOST_SAMPLES: usize = 1 << 28;

/// The way that a force changes with time.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub wavelet: Wavelet,
    pub is_integrated: bool,
}

impl History {
    /// Its values at whole steps. The integral is in units of the step, and is summed at half steps, as a
    /// stored stress would sum it.
    pub fn samples(&self, time_step: f64) -> impl Iterator<Item = f64> {
        (0_u32..).map(f64::from).scan(0.0, move |sum, step| {
            Some(match self.is_integrated {
                true => std::mem::replace(sum, *sum + self.wavelet.at((step + 0.5) * time_step)),
                false => self.wavelet.at(step * time_step),
            })
        })
    }
}

/// Each driven face follows one channel, times its weight. A face that sources with different histories share
/// gets a channel that mixes them, so the kernel is the same for any number of sources.
#[derive(Debug, Default)]
pub struct Drive {
    pub cells: Vec<Cell>,
    pub channels: usize,
    /// After so many steps every signal is zero, as are the rows that a table lacks.
    pub signal_steps: usize,
    /// As `[cell, axis]`.
    pub channel_of: Vec<i32>,
    pub weights: Vec<f64>,
    /// The velocity, in m/s, that 1 on the device stands for. The largest weight is 1, so that no amplitude
    /// brings f32 near the ends of its range.
    pub velocity_unit: f64,
    histories: Vec<History>,
    /// For each channel, the factors on some histories.
    mixtures: Vec<Vec<(usize, f64)>>,
}

impl Drive {
    pub fn new(
        mesh: &Mesh,
        couplings: &[Coupling],
        time_step: f64,
        steps: usize,
    ) -> Result<Self, Diagnostic> {
        let (histories, kicks) = kicks(mesh, couplings, time_step);
        let mut cells: Vec<Cell> = kicks.keys().map(|&(cell, _)| cell).collect();
        cells.dedup();
        let axes = mesh.axes();
        let (mut channel_of, mut weights) = (Vec::new(), Vec::new());
        let (mut mixtures, mut known) = (Vec::new(), HashMap::new());
        for face in cells.iter().flat_map(|&cell| axes.iter().map(move |&axis| (cell, axis))) {
            let parts = || kicks.get(&face).into_iter().flatten().filter(|&(_, &kick)| kick != 0.0);
            let weight = parts().map(|(_, &kick)| kick).max_by(|a, b| a.abs().total_cmp(&b.abs()));
            let channel = weight.map_or(0, |weight| {
                let mixture: Vec<(usize, f64)> =
                    parts().map(|(&history, kick)| (history, kick / weight)).collect();
                let key: Vec<_> =
                    mixture.iter().map(|&(history, part)| (history, (part * 1e14).round() as i64)).collect();
                *known.entry(key).or_insert_with(|| {
                    mixtures.push(mixture);
                    mixtures.len() as i32 - 1
                })
            });
            channel_of.push(channel);
            weights.push(weight.unwrap_or(0.0));
        }
        let velocity_unit = weights.iter().map(|weight| weight.abs()).fold(0.0, f64::max);
        if velocity_unit == 0.0 {
            return Err(
                Diagnostic::error("the sources cancel each other").at_key("sources", "no force is left")
            );
        }
        weights.iter_mut().for_each(|weight| *weight /= velocity_unit);
        let channels = mixtures.len();
        if channels.saturating_mul(steps) > MOST_SAMPLES {
            return Err(Diagnostic::error(format!("the sources need more than {MOST_SAMPLES} samples"))
                .at("duration", format!("this is {steps} steps of {channels} different signals")));
        }
        let ends = histories.iter().map(|history| match history.is_integrated {
            true => steps,
            false => (history.wavelet.end_time() / time_step + 2.0) as usize,
        });
        let signal_steps = ends.max().unwrap_or(steps).min(steps);
        Ok(Self { cells, channels, signal_steps, channel_of, weights, velocity_unit, histories, mixtures })
    }

    /// The drives of a batch's copies as one. Each keeps its own unit; that of the whole is the first's.
    pub fn stacked(
        drives: impl Iterator<Item = Self>,
        batch: &Batch,
        steps: usize,
    ) -> Result<Self, Diagnostic> {
        let mut all = Self::default();
        for (copy, drive) in drives.enumerate() {
            if copy == 0 {
                all.velocity_unit = drive.velocity_unit;
            }
            let (channels, histories) = (all.channels as i32, all.histories.len());
            all.cells.extend(drive.cells.into_iter().map(|cell| batch.cell(copy, cell)));
            all.channel_of.extend(drive.channel_of.into_iter().map(|channel| channels + channel));
            all.weights.extend(drive.weights);
            all.histories.extend(drive.histories);
            let renumbered =
                |parts: Vec<(usize, f64)>| parts.iter().map(|part| (histories + part.0, part.1)).collect();
            all.mixtures.extend(drive.mixtures.into_iter().map(renumbered));
            all.channels += drive.channels;
            all.signal_steps = all.signal_steps.max(drive.signal_steps);
        }
        if all.channels * steps > i32::MAX as usize || all.channels * all.signal_steps > 2 * MOST_SAMPLES {
            return Err(Diagnostic::error("a batch needs too many different signals")
                .at("duration", format!("this is {steps} steps of {} signals", all.channels))
                .help("give a small `shots_per_batch`"));
        }
        Ok(all)
    }

    /// As `[step, channel]`.
    pub fn signals(&self, time_step: f64) -> Vec<f64> {
        let mut histories: Vec<_> = self.histories.iter().map(|history| history.samples(time_step)).collect();
        let mut signals = Vec::with_capacity(self.signal_steps * self.channels);
        for _ in 0..self.signal_steps {
            let now: Vec<f64> = histories.iter_mut().filter_map(Iterator::next).collect();
            let mix = |parts: &Vec<(usize, f64)>| {
                parts.iter().map(|&(history, part)| part * now[history]).sum::<f64>()
            };
            signals.extend(self.mixtures.iter().map(mix));
        }
        signals
    }
}

/// The distinct histories, and dt f / density on each face for each of them.
fn kicks(
    mesh: &Mesh,
    couplings: &[Coupling],
    time_step: f64,
) -> (Vec<History>, BTreeMap<Face, BTreeMap<usize, f64>>) {
    let mut histories = Vec::new();
    let mut kicks: BTreeMap<Face, BTreeMap<usize, f64>> = BTreeMap::new();
    for coupling in couplings {
        let Some(pulse) = &coupling.transducer.pulse else { continue };
        let history = History { wavelet: pulse.wavelet.clone(), is_integrated: !coupling.centres.is_empty() };
        let number = histories.iter().position(|other| *other == history).unwrap_or_else(|| {
            histories.push(history);
            histories.len() - 1
        });
        let strength = pulse.amplitude * coupling.area / mesh.cell_volume();
        let outward = coupling.dilatation(mesh, |_, _| time_step / mesh.spacing);
        for (&(cell, axis), weight) in coupling.faces.iter().chain(&outward) {
            let kick = time_step * buoyancy(mesh, place_of(cell), axis) * strength * weight;
            *kicks.entry((cell, axis)).or_default().entry(number).or_default() += kick;
        }
    }
    (histories, kicks)
}
