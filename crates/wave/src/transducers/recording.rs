//! Traces. The device keeps the latest velocities of the cells that receivers touch in a ring, and the host
//! weighs them while the device runs on. Pressure follows from the same velocities:
//!
//! p(n + 1) = -K dt sum(k <= n) div v(k + 1/2) - eta_K div v(n + 1/2) + M(n + 1) delta

use std::collections::BTreeMap;
use std::ops::Range;

use fieldsmith_kernel::Cell;
use fieldsmith_study::Diagnostic;
use rayon::prelude::*;

use super::coupling::Face;
use super::drive::History;
use super::weighing::Terms;
use super::{Coupling, Sense, Weighing};
use crate::batch::Batch;
use crate::mesh::{Mesh, place_of};
use crate::stencil::Roughness;

/// 2 GB on the host.
const MOST_SAMPLES: usize = 1 << 28;
/// The whole ring is read after each chunk of steps, so it is kept to about this many numbers.
const RING_ENTRIES: usize = 1 << 20;
/// The same for a batch, whose ring stays on the device.
const BATCH_RING_ENTRIES: usize = 1 << 25;

/// What is recorded, and how.
#[derive(Debug)]
pub struct Recording {
    pub cells: Vec<Cell>,
    /// A power of two.
    pub ring_steps: usize,
    /// For a batch, the sums that the device forms. The terms of its sensors are then those sums.
    pub weighing: Option<Weighing>,
    /// How far apart neighbouring steps lie in what the host reads, and neighbouring entries.
    strides: [usize; 2],
    time_step: f64,
    sensors: Vec<Sensor>,
}

#[derive(Debug)]
struct Sensor {
    name: String,
    is_pressure: bool,
    /// On the latest step.
    instant: Terms,
    /// On every step so far.
    cumulative: Terms,
    /// The stress that explosions add in its own cells.
    explosions: Vec<(History, f64)>,
}

/// What one element, probe or receiver recorded.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// Its name in the case.
    pub name: String,
    /// Whether it holds a pressure in Pa, rather than a velocity in m/s.
    pub is_pressure: bool,
    /// One for each time.
    pub values: Vec<f64>,
}

/// What the elements of an array, then the probes, and then the receivers recorded in one shot.
#[derive(Clone, Debug, PartialEq)]
pub struct Traces {
    /// The middle of each step, in seconds, which is when velocities are known.
    pub times: Vec<f64>,
    /// In the order of the case.
    pub columns: Vec<Trace>,
}

impl Recording {
    pub fn new(
        mesh: &Mesh,
        couplings: &[Coupling],
        velocity_unit: f64,
        time_step: f64,
        steps: usize,
    ) -> Result<Self, Diagnostic> {
        let listeners =
            couplings.iter().filter_map(|coupling| Some((coupling.transducer.name.clone()?, coupling)));
        let count = listeners.clone().count();
        if count.saturating_mul(steps) > MOST_SAMPLES {
            return Err(Diagnostic::error(format!("the traces would hold more than {MOST_SAMPLES} samples"))
                .at("duration", format!("this is {steps} steps of {count} traces")));
        }
        let (axes, mut cells, mut numbers) = (mesh.axes(), Vec::new(), BTreeMap::new());
        let mut terms = |faces: &BTreeMap<Face, f64>| -> Terms {
            let term = |(&(cell, axis), weight): (&Face, &f64)| {
                let number = *numbers.entry(cell).or_insert_with(|| {
                    cells.push(cell);
                    cells.len() - 1
                });
                let column = axes.iter().take_while(|&&other| other != axis).count();
                (number * axes.len() + column, weight * velocity_unit)
            };
            faces.iter().map(term).collect()
        };
        let explosions = Vec::from_iter(couplings.iter().filter(|source| !source.centres.is_empty()));
        let bulk = |cell: Cell, axis| mesh.material(place_of(cell)).bulk(axes, axis);
        let sensors = listeners.map(|(name, coupling)| {
            let viscous = coupling.dilatation(mesh, |cell, axis| -bulk(cell, axis).1 / mesh.spacing);
            let elastic =
                coupling.dilatation(mesh, |cell, axis| -bulk(cell, axis).0 * time_step / mesh.spacing);
            Sensor {
                name,
                is_pressure: coupling.transducer.sense == Sense::Pressure,
                instant: [terms(&coupling.faces), terms(&viscous)].concat(),
                cumulative: terms(&elastic),
                explosions: explosions
                    .iter()
                    .filter_map(|source| overlap(mesh, source, coupling, time_step))
                    .collect(),
            }
        });
        let sensors = sensors.collect();
        let entries_per_step = cells.len() * axes.len();
        let ring_steps = 1 << (RING_ENTRIES / entries_per_step.max(1)).clamp(64, 1024).ilog2();
        Ok(Self { cells, ring_steps, weighing: None, strides: [entries_per_step, 1], time_step, sensors })
    }

    /// The recordings of a batch's copies as one, whose traces follow each other shot by shot.
    pub fn stacked(recordings: impl Iterator<Item = Self>, batch: &Batch, time_step: f64) -> Self {
        let axes = batch.grid().axes().len();
        let (mut cells, mut sensors, mut weighing) = (Vec::new(), Vec::new(), Weighing::new(axes));
        for (copy, recording) in recordings.enumerate() {
            for mut sensor in recording.sensors {
                sensor.instant = weighing.add(&sensor.instant, cells.len());
                sensor.cumulative = weighing.add(&sensor.cumulative, cells.len());
                sensors.push(sensor);
            }
            cells.extend(recording.cells.into_iter().map(|cell| batch.cell(copy, cell)));
        }
        let ring_steps = 1 << (BATCH_RING_ENTRIES / (cells.len() * axes).max(1)).clamp(64, 256).ilog2();
        Self { cells, ring_steps, weighing: Some(weighing), strides: [1, ring_steps], time_step, sensors }
    }
}

/// The part of an explosion that a pressure receiver sees directly.
fn overlap(mesh: &Mesh, source: &Coupling, receiver: &Coupling, time_step: f64) -> Option<(History, f64)> {
    let pulse = source.transducer.pulse.as_ref()?;
    let volume = |cell: &Cell| Roughness::at(mesh, place_of(*cell)).volume();
    let shared: f64 = receiver
        .centres
        .iter()
        .filter_map(|(cell, weight)| Some(weight * source.centres.get(cell)? / volume(cell)))
        .sum();
    let factor = shared * pulse.amplitude * source.area * time_step / mesh.cell_volume();
    (factor != 0.0).then_some((History { wavelet: pulse.wavelet.clone(), is_integrated: true }, factor))
}

/// The samples of a run so far.
#[derive(Clone, Debug)]
pub struct Recorder {
    steps: usize,
    /// For each sensor, the sum of its cumulative terms, and its value after each step.
    samples: Vec<(f64, Vec<f64>)>,
}

impl Recorder {
    pub fn new(recording: &Recording, steps: usize) -> Self {
        Self {
            steps: 0,
            samples: recording.sensors.iter().map(|_| (0.0, Vec::with_capacity(steps))).collect(),
        }
    }

    /// Takes the next steps out of a copy of the ring, or of its sums. Returns whether they are all finite.
    pub fn drain(&mut self, recording: &Recording, ring: &[f64], steps: usize) -> bool {
        let (range, [step_stride, entry_stride]) = (self.steps..self.steps + steps, recording.strides);
        let drain = |(sensor, (total, values)): (&Sensor, &mut (f64, Vec<f64>))| {
            let mut is_finite = true;
            values.extend(range.clone().map(|step| {
                let entries = &ring[(step & (recording.ring_steps - 1)) * step_stride..];
                let weigh = |terms: &Terms| {
                    terms.iter().map(|&(entry, weight)| weight * entries[entry * entry_stride]).sum::<f64>()
                };
                *total += weigh(&sensor.cumulative);
                let value = *total + weigh(&sensor.instant);
                is_finite &= value.is_finite();
                value
            }));
            is_finite
        };
        let sensors = recording.sensors.par_iter().zip(&mut self.samples).with_min_len(64);
        let is_finite = sensors.map(drain).reduce(|| true, |a, b| a && b);
        self.steps += steps;
        is_finite
    }

    pub fn sensors(&self) -> usize {
        self.samples.len()
    }

    /// For each of some sensors, its sum and then its values.
    pub fn save(&self, sensors: Range<usize>) -> Vec<f64> {
        let samples = self.samples[sensors].iter();
        samples.flat_map(|(total, values)| std::iter::once(total).chain(values)).copied().collect()
    }

    /// Takes back what [`save`](Self::save) gave after so many steps.
    pub fn restore(&mut self, sensors: Range<usize>, saved: &[f64], steps: usize) {
        self.steps = steps;
        for ((total, values), saved) in self.samples[sensors].iter_mut().zip(saved.chunks(steps + 1)) {
            *total = saved[0];
            values.extend(&saved[1..]);
        }
    }

    pub fn into_traces(self, recording: &Recording) -> Traces {
        let column = |(sensor, (_, mut values)): (&Sensor, (f64, Vec<f64>))| {
            for (history, factor) in &sensor.explosions {
                let moments = history.samples(recording.time_step).skip(1);
                values.iter_mut().zip(moments).for_each(|(value, moment)| *value += factor * moment);
            }
            let values = if sensor.is_pressure { half_a_step_earlier(&values) } else { values };
            Trace { name: sensor.name.clone(), is_pressure: sensor.is_pressure, values }
        };
        Traces {
            times: (0..self.steps).map(|step| (step as f64 + 0.5) * recording.time_step).collect(),
            columns: recording.sensors.iter().zip(self.samples).map(column).collect(),
        }
    }
}

/// Cubic interpolation of samples that start from rest; one-sided for the last.
fn half_a_step_earlier(samples: &[f64]) -> Vec<f64> {
    let earlier = |number: usize| {
        let back = |steps: usize| number.checked_sub(steps).map_or(0.0, |number| samples[number]);
        match samples.get(number + 1) {
            Some(next) => (9.0 * (back(0) + back(1)) - (next + back(2))) / 16.0,
            None => (5.0 * back(0) + 15.0 * back(1) - 5.0 * back(2) + back(3)) / 16.0,
        }
    };
    (0..samples.len()).map(earlier).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pressure_is_moved_to_half_steps_exactly_for_a_cubic() {
        let cubic = |time: f64| time.powi(3) - 2.0 * time;
        let samples: Vec<f64> = (0..8).map(|step| cubic(step.into())).collect();
        for (step, value) in half_a_step_earlier(&samples).into_iter().enumerate().skip(2) {
            assert_eq!(value, cubic(step as f64 - 0.5));
        }
    }
}
