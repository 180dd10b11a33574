//! Traces. The device keeps the latest velocities of the cells that receivers touch in a ring, and the host
//! weighs them while the device runs on. Pressure follows from the same velocities:
//!
//! p(n + 1) = -K dt sum(k <= n) div v(k + 1/2) - eta_K div v(n + 1/2) + M(n + 1) delta

use std::collections::BTreeMap;

use fieldsmith_kernel::Cell;
use fieldsmith_study::Diagnostic;

use super::coupling::Face;
use super::drive::History;
use super::{Coupling, Sense};
use crate::mesh::{Mesh, place_of};

/// 2 GB on the host.
const MOST_SAMPLES: usize = 1 << 28;
/// The whole ring is read after each chunk of steps, so it is kept to about this many numbers.
const RING_ENTRIES: usize = 1 << 20;

/// Factors on the entries of one step of the ring.
type Terms = Vec<(usize, f64)>;

/// What is recorded, and how.
#[derive(Debug)]
pub struct Recording {
    pub cells: Vec<Cell>,
    /// A power of two.
    pub ring_steps: usize,
    entries_per_step: usize,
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

/// What one probe or receiver recorded.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// Its name in the case.
    pub name: String,
    /// Whether it holds a pressure in Pa, rather than a velocity in m/s.
    pub is_pressure: bool,
    /// One for each time.
    pub values: Vec<f64>,
}

/// What the probes, and then the receivers, recorded.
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
        let bulk = |cell: Cell| mesh.material(place_of(cell)).bulk(axes.len());
        let sensors = listeners.map(|(name, coupling)| {
            let viscous = coupling.dilatation(mesh, |cell| -bulk(cell).1 / mesh.spacing);
            let elastic = coupling.dilatation(mesh, |cell| -bulk(cell).0 * time_step / mesh.spacing);
            Sensor {
                name,
                is_pressure: coupling.transducer.sense == Sense::Pressure,
                instant: [terms(&coupling.faces), terms(&viscous)].concat(),
                cumulative: terms(&elastic),
                explosions: couplings
                    .iter()
                    .filter_map(|source| overlap(mesh, source, coupling, time_step))
                    .collect(),
            }
        });
        let sensors = sensors.collect();
        let entries_per_step = cells.len() * axes.len();
        let ring_steps = 1 << (RING_ENTRIES / entries_per_step.max(1)).clamp(64, 1024).ilog2();
        Ok(Self { cells, ring_steps, entries_per_step, time_step, sensors })
    }
}

/// The part of an explosion that a pressure receiver sees directly.
fn overlap(mesh: &Mesh, source: &Coupling, receiver: &Coupling, time_step: f64) -> Option<(History, f64)> {
    let pulse = source.transducer.pulse?;
    let shared: f64 =
        receiver.centres.iter().filter_map(|(cell, weight)| Some(weight * source.centres.get(cell)?)).sum();
    let factor = shared * pulse.amplitude * source.area * time_step / mesh.cell_volume();
    (factor != 0.0).then_some((History { wavelet: pulse.wavelet, is_integrated: true }, factor))
}

/// The samples of a run so far.
#[derive(Debug)]
pub struct Recorder {
    steps: usize,
    /// For each sensor, the sum of its cumulative terms, and its value after each step.
    samples: Vec<(f64, Vec<f64>)>,
}

impl Recorder {
    pub fn new(recording: &Recording) -> Self {
        Self { steps: 0, samples: vec![(0.0, Vec::new()); recording.sensors.len()] }
    }

    /// Takes the next steps out of a copy of the ring. Returns whether they are all finite.
    pub fn drain(&mut self, recording: &Recording, ring: &[f64], steps: usize) -> bool {
        let (mut is_finite, width) = (true, recording.entries_per_step);
        for (sensor, (total, values)) in recording.sensors.iter().zip(&mut self.samples) {
            for step in self.steps..self.steps + steps {
                let entries = &ring[step % recording.ring_steps * width..][..width];
                let weigh =
                    |terms: &Terms| terms.iter().map(|&(entry, weight)| weight * entries[entry]).sum::<f64>();
                *total += weigh(&sensor.cumulative);
                let value = *total + weigh(&sensor.instant);
                is_finite &= value.is_finite();
                values.push(value);
            }
        }
        self.steps += steps;
        is_finite
    }

    pub fn traces(&self, recording: &Recording) -> Traces {
        let column = |(sensor, (_, values)): (&Sensor, &(f64, Vec<f64>))| {
            let mut values = values.clone();
            for (history, factor) in &sensor.explosions {
                let moments = history.samples(recording.time_step).skip(1);
                values.iter_mut().zip(moments).for_each(|(value, moment)| *value += factor * moment);
            }
            let values = if sensor.is_pressure { half_a_step_earlier(&values) } else { values };
            Trace { name: sensor.name.clone(), is_pressure: sensor.is_pressure, values }
        };
        Traces {
            times: (0..self.steps).map(|step| (step as f64 + 0.5) * recording.time_step).collect(),
            columns: recording.sensors.iter().zip(&self.samples).map(column).collect(),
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
