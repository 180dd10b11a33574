//! What an ultrasonic array recorded with its elements firing one at a time, whether simulated or measured.
//!
//! Everything is in SI. Points are `[x, y, z]` in the case's coordinates, with z as depth and y = 0 in 2-D.

mod exp_data;
mod file;
mod mfmc;

pub use self::exp_data::write_mat;
pub use self::file::{CaptureFile, Selection, read};
pub use self::mfmc::write_mfmc;
use crate::input::Cause;
use crate::space::{cross, dot, minus};

/// The most elements that a capture may have.
pub const MOST_ELEMENTS: usize = 4096;
/// The most samples that its traces may hold together.
pub const MOST_SAMPLES: usize = 1 << 29;

/// One flat, rectangular element of an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArrayElement {
    /// The middle of its face.
    pub centre: [f64; 3],
    /// The unit vector along which it sends: `[0, 0, 1]` on top of a specimen.
    pub normal: [f64; 3],
    /// Its size along the array.
    pub width: f64,
    /// Its size along y. In 2-D, where it has none, its width.
    pub length: f64,
}

impl ArrayElement {
    /// From its centre to the middle of an edge, across y.
    fn half_width(&self) -> [f64; 3] {
        let across = unit(cross([0.0, 1.0, 0.0], self.normal)).unwrap_or([1.0, 0.0, 0.0]);
        across.map(|component| 0.5 * self.width * component)
    }
}

/// A wedge or a water path: one medium between the elements and a flat face of the specimen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coupling {
    /// The speed of longitudinal waves in it.
    pub speed: f64,
    /// Any point of the interface.
    pub point: [f64; 3],
    /// The interface's unit normal, which points into the specimen.
    pub normal: [f64; 3],
}

/// A full matrix of traces, or any part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    /// The array.
    pub elements: Vec<ArrayElement>,
    /// For each trace, the element that sent and the one that received, counted from 0.
    pub pairs: Vec<[usize; 2]>,
    /// The time of each trace's first sample.
    pub start_time: f64,
    /// The time between samples.
    pub interval: f64,
    /// The traces, one after another in the order of `pairs`, and all of one length.
    pub samples: Vec<f32>,
    /// When the pulse's peak leaves its element, on the clock of `start_time`. Files count time from this
    /// moment, so it is subtracted on writing and is 0 after reading.
    pub time_zero: f64,
    /// The pulse's centre frequency, if known.
    pub centre_frequency: Option<f64>,
    /// The speed of longitudinal waves in the specimen, if known.
    pub vp: Option<f64>,
    /// That of shear waves; none in a fluid.
    pub vs: Option<f64>,
    /// What lies between the elements and the specimen; nothing for an array in contact.
    pub coupling: Option<Coupling>,
}

/// Why the parts of a capture do not fit together. It counts elements and traces from 1, as files do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Inconsistent(String);

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), Inconsistent> {
    if holds { Ok(()) } else { Err(Inconsistent(fault())) }
}

fn is_finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

fn unit(vector: [f64; 3]) -> Option<[f64; 3]> {
    known(dot(vector, vector).sqrt()).map(|length| vector.map(|component| component / length))
}

/// Files hold 0 or NaN for a speed or a frequency that their writer did not know.
fn known(value: f64) -> Option<f64> {
    (value > 0.0 && value.is_finite()).then_some(value)
}

/// The index that a file's `name` means by a number counted from 1.
fn index_of(number: f64, name: &str) -> Result<usize, Cause> {
    if (1.0..=f64::from(u32::MAX)).contains(&number) && number.fract() == 0.0 {
        return Ok(number as usize - 1);
    }
    Err(format!("`{name}` holds {number:?}, where a whole number counted from 1 is needed").into())
}

impl Capture {
    /// The mean of its elements' centres.
    pub fn centre(&self) -> [f64; 3] {
        let total = |axis: usize| self.elements.iter().map(|element| element.centre[axis]).sum::<f64>();
        [0, 1, 2].map(|axis| total(axis) / self.elements.len() as f64)
    }

    /// The length of each trace.
    pub fn samples_per_trace(&self) -> usize {
        self.samples.len() / self.pairs.len().max(1)
    }

    /// The trace of `pairs[index]`.
    pub fn trace(&self, index: usize) -> &[f32] {
        let length = self.samples_per_trace();
        &self.samples[index * length..][..length]
    }

    /// Confirms that the sizes agree and the numbers make sense. Readers return only captures that pass.
    pub fn validate(&self) -> Result<(), Inconsistent> {
        self.validate_array()?;
        let (traces, samples) = (self.pairs.len(), self.samples.len());
        ensure(traces > 0, || "it has no traces".to_owned())?;
        ensure(samples % traces == 0, || {
            format!("its {samples} samples do not divide into {traces} traces")
        })?;
        ensure(samples >= 2 * traces, || "its traces have fewer than two samples".to_owned())?;
        ensure(samples <= MOST_SAMPLES, || format!("its {samples} samples are past the limit of 2²⁹"))?;
        let elements = self.elements.len();
        for (trace, pair) in self.pairs.iter().enumerate() {
            let element = pair[0].max(pair[1]);
            ensure(element < elements, || {
                format!("trace {} uses element {}, but the array has {elements}", trace + 1, element + 1)
            })?;
        }
        ensure(self.interval > 0.0 && is_finite(&[self.interval, self.start_time, self.time_zero]), || {
            format!("its time starts at {} s and goes in steps of {} s", self.start_time, self.interval)
        })?;
        match self.samples.iter().position(|sample| !sample.is_finite()) {
            None => Ok(()),
            Some(index) => {
                let length = self.samples_per_trace();
                let (trace, sample) = (index / length + 1, index % length + 1);
                Err(Inconsistent(format!("sample {sample} of trace {trace} is not a finite number")))
            }
        }
    }

    fn validate_array(&self) -> Result<(), Inconsistent> {
        let elements = self.elements.len();
        ensure((1..=MOST_ELEMENTS).contains(&elements), || {
            format!("its array has {elements} elements, where 1 to {MOST_ELEMENTS} are allowed")
        })?;
        for (index, element) in self.elements.iter().enumerate() {
            let ArrayElement { centre, normal, width, length } = *element;
            ensure(is_finite(&centre) && is_finite(&normal) && is_finite(&[width, length]), || {
                format!("the position or size of element {} is not a finite number", index + 1)
            })?;
        }
        for (name, value) in [
            ("centre frequency", self.centre_frequency),
            ("longitudinal speed", self.vp),
            ("shear speed", self.vs),
            ("coupling's speed", self.coupling.map(|coupling| coupling.speed)),
        ] {
            let value = value.unwrap_or(1.0);
            ensure(value > 0.0 && value.is_finite(), || format!("its {name} is {value}"))?;
        }
        let is_plane = |Coupling { point, normal, .. }| is_finite(&point) && is_finite(&normal);
        ensure(self.coupling.is_none_or(is_plane), || "its coupling's interface is not a plane".to_owned())
    }
}
