//! The keys of what sends and receives waves.

use std::path::PathBuf;

use fieldsmith_study::FileRef;
use fieldsmith_study::units::{Angle, Frequency, Length, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Apodisation, AxisName, DriveKind, WaveKind, Wedge};

pub(super) fn one() -> f64 {
    1.0
}

/// A bare name reaches `file` as text, which would not pass for an option.
fn some_path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    PathBuf::deserialize(deserializer).map(Some)
}

/// A pulse.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    /// Its form. Default `ricker`.
    pub shape: Option<SignalShape>,
    /// Or else a measured pulse: a table with a column of times and one of values.
    #[serde(default, deserialize_with = "some_path")]
    pub file: Option<PathBuf>,
    /// The unit of those times, such as "1 us". By default that in their heading, or else a second.
    pub time_unit: Option<Time>,
    /// Its centre frequency. That of a file is found from its spectrum.
    pub frequency: Option<Frequency>,
    /// For a Gaussian burst, the periods in which its envelope exceeds half its peak. Default 2.
    pub cycles: Option<f64>,
    /// The time of its peak. By default, just late enough for it to start from rest, or as in its file.
    pub delay: Option<Time>,
    /// A factor on it, in the SI unit of the source that it drives.
    #[serde(default = "one")]
    pub amplitude: f64,
}

/// The forms of pulse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalShape {
    /// Minus the second derivative of a Gaussian.
    #[default]
    Ricker,
    /// A sine under a Gaussian envelope.
    GaussianBurst,
    /// Two periods of a cosine under a raised cosine, which peaks at 2.
    RaisedCosine,
}

/// A source of waves.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveSource")]
pub struct Source {
    /// What it does.
    pub kind: SourceKind,
    /// Its centre.
    pub position: Vec<Length>,
    /// Which way a force points. The vector's length does not matter.
    pub direction: Option<Vec<f64>>,
    /// The axis that a plane source is normal to. Default z.
    pub normal: Option<AxisName>,
    /// The size of a pressure's aperture along the first axis of its surface.
    pub width: Option<Length>,
    /// In 3-D, its size along the second. By default, the width.
    pub length: Option<Length>,
    /// In 3-D, the size of a circular aperture.
    pub diameter: Option<Length>,
    /// A factor on the signal.
    #[serde(default = "one")]
    pub amplitude: f64,
    /// How much later than its signal it fires.
    #[serde(default)]
    pub delay: Time,
    /// Its own signal, in place of the case's.
    pub signal: Option<FileRef<Signal>>,
}

/// The kinds of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    /// A point force along `direction`: the signal in N, or in N/m in 2-D.
    Force,
    /// The rate of every normal stress loses the signal times a delta function at the point.
    Explosion,
    /// The same with a delta function across a whole plane, which launches plane waves.
    ExplosionPlane,
    /// The signal, in Pa, pushes on a free surface over an aperture.
    Pressure,
}

/// A probe. It pushes with the signal, in Pa, and records the mean velocity of its face in that direction.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// Its column in traces.csv.
    pub name: Option<String>,
    /// Its centre; on a wedge, where its beam enters the specimen.
    pub position: Vec<Length>,
    /// Its size along the first axis of its surface.
    pub width: Option<Length>,
    /// In 3-D, its size along the second. By default, the width.
    pub length: Option<Length>,
    /// In 3-D, the size of a circular probe.
    pub diameter: Option<Length>,
    /// The wave wanted in the specimen. Default `longitudinal`, or on a wedge `shear`.
    pub wave: Option<WaveKind>,
    /// Which way a shear probe pushes, as a vector. By default, along its width.
    pub polarisation: Option<Vec<f64>>,
    /// How its strength falls towards its edges.
    #[serde(default)]
    pub apodisation: Apodisation,
    /// What the signal stands for. Default `stress`.
    pub drive: Option<DriveKind>,
    /// The material of a block behind a probe in contact.
    pub backing: Option<String>,
    /// A wedge to stand on.
    pub wedge: Option<Wedge>,
    /// Which way it faces, as a vector. By default into its surface, or in a fluid along z.
    pub direction: Option<Vec<f64>>,
    /// The same as an angle from z towards x.
    pub angle: Option<Angle>,
    /// The radius of curvature of a focused probe in a fluid.
    pub focal_length: Option<Length>,
    /// A factor on the signal; 0 for a probe that only listens.
    #[serde(default = "one")]
    pub amplitude: f64,
    /// How much later than its signal it fires.
    #[serde(default)]
    pub delay: Time,
    /// Its own signal, in place of the case's.
    pub signal: Option<FileRef<Signal>>,
}

/// Records a trace at a point, or the mean over an aperture at constant z.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receiver {
    /// Its column in traces.csv.
    pub name: Option<String>,
    /// What it records.
    pub field: Quantity,
    /// Its centre.
    pub position: Vec<Length>,
    /// The size of its aperture along x.
    pub width: Option<Length>,
    /// In 3-D, the size of its aperture along y.
    pub length: Option<Length>,
    /// In 3-D, the size of a circular aperture.
    pub diameter: Option<Length>,
}

/// What a receiver can record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ReceiverField")]
pub enum Quantity {
    /// Particle velocity along x, in m/s.
    Vx,
    /// Particle velocity along y, in m/s.
    Vy,
    /// Particle velocity along z, in m/s.
    Vz,
    /// Minus the mean normal stress, in Pa. In 2-D, -(sxx + szz) / 2.
    Pressure,
}
