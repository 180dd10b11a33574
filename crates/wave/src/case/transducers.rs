//! The keys of what sends and receives waves.

use std::path::PathBuf;

use fieldsmith_study::FileRef;
use fieldsmith_study::field::AxisName;
use fieldsmith_study::keys::optional_file;
use fieldsmith_study::units::{Angle, Frequency, Length, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Apodisation, DriveKind, WaveKind, Wedge};

pub(super) fn one() -> f64 {
    1.0
}

/// A pulse.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    /// The form of the pulse. In the formulas, s counts the periods after its peak. Default `ricker`.
    pub shape: Option<SignalShape>,
    /// In place of `shape`, a measured pulse: a table with a column of times and one of values.
    #[serde(default, deserialize_with = "optional_file")]
    pub file: Option<PathBuf>,
    /// The unit of the file's times, such as "1 us". By default, that in their heading, or else a second.
    pub time_unit: Option<Time>,
    /// The centre frequency f, which every `shape` needs. By default, for a file, the middle of its −6 dB band.
    pub frequency: Option<Frequency>,
    /// For a Gaussian burst, the number of periods n in which its envelope exceeds half its peak. Default 2.
    pub cycles: Option<f64>,
    /// The time of the pulse's peak. Default 1.5/f for `ricker`, 2n/f for `gaussian_burst`, 1/f for
    /// `raised_cosine`, and for a file its own.
    pub delay: Option<Time>,
    /// A factor on the pulse, in the SI unit of the source that it drives.
    #[serde(default = "one")]
    pub amplitude: f64,
}

/// The forms of pulse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalShape {
    /// (1 − 2π²s²) exp(−π²s²).
    #[default]
    Ricker,
    /// 2^(−4s²/n²) sin 2πs.
    GaussianBurst,
    /// (1 + cos πs) cos 2πs for |s| < 1, which peaks at 2.
    RaisedCosine,
}

/// A source of waves.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveSource")]
pub struct Source {
    /// What the source does with the signal.
    pub kind: SourceKind,
    /// The centre of the source.
    pub position: Vec<Length>,
    /// Which way a force points, as a vector of any length.
    pub direction: Option<Vec<f64>>,
    /// The axis that a plane source is normal to. Default `z`.
    pub normal: Option<AxisName>,
    /// The size of a pressure's aperture along the first axis of its surface.
    pub width: Option<Length>,
    /// In 3-D, the size of the aperture along the second axis. By default, the width.
    pub length: Option<Length>,
    /// In 3-D, the size of a circular aperture, in place of the width and length.
    pub diameter: Option<Length>,
    /// A factor on the signal.
    #[serde(default = "one")]
    pub amplitude: f64,
    /// How much later than its signal the source fires.
    #[serde(default)]
    pub delay: Time,
    /// A signal of its own. By default, the case's.
    pub signal: Option<FileRef<Signal>>,
}

/// The kinds of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    /// A point force along `direction`. The signal is in N, or in N/m in 2-D.
    Force,
    /// The rate of every normal stress loses the signal times a delta function at the point.
    Explosion,
    /// An explosion across a whole plane. In a fluid, an amplitude of 2 vp sends 1 Pa each way.
    ExplosionPlane,
    /// The signal, in Pa, pushes on a free surface over an aperture.
    Pressure,
}

/// A probe. It pushes with the signal, in Pa, and records the mean velocity of its face in that direction.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The name of its trace. Default `probe1`, `probe2` and so on.
    pub name: Option<String>,
    /// The centre of the probe. On a wedge it is the index point, where the axis of the beam enters the specimen.
    pub position: Vec<Length>,
    /// The size of the probe along the first axis of its surface.
    pub width: Option<Length>,
    /// In 3-D, its size along the second axis. By default, the width.
    pub length: Option<Length>,
    /// In 3-D, the size of a circular probe, in place of the width and length.
    pub diameter: Option<Length>,
    /// The wave wanted in the specimen. Default `longitudinal`, or on a wedge `shear`.
    pub wave: Option<WaveKind>,
    /// Which way a shear probe pushes, as a vector. By default, along its width.
    pub polarisation: Option<Vec<f64>>,
    /// The weight across its face, which is 1 in the middle.
    #[serde(default)]
    pub apodisation: Apodisation,
    /// What the signal stands for. Default `stress`.
    pub drive: Option<DriveKind>,
    /// The material of a block that is welded behind a probe in contact.
    pub backing: Option<String>,
    /// A wedge for the probe to stand on.
    pub wedge: Option<Wedge>,
    /// Which way the probe faces, as a vector. By default, into its surface, or in a fluid along z.
    pub direction: Option<Vec<f64>>,
    /// In place of `direction`, an angle from z towards x.
    pub angle: Option<Angle>,
    /// Bends a probe in a fluid, or one with a `direction`, to this radius, which is the distance to its focus in
    /// that first medium. In 3-D a disc focuses to a point, and a rectangle to a line. By default, flat.
    pub focal_length: Option<Length>,
    /// A factor on the signal. A probe with 0 only listens.
    #[serde(default = "one")]
    pub amplitude: f64,
    /// How much later than its signal the probe fires.
    #[serde(default)]
    pub delay: Time,
    /// A signal of its own. By default, the case's.
    pub signal: Option<FileRef<Signal>>,
}

/// Records a trace at a point, or the mean over an aperture at constant z.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receiver {
    /// The name of its trace. Default `receiver1`, `receiver2` and so on.
    pub name: Option<String>,
    /// What the receiver records.
    pub field: Quantity,
    /// The centre of the receiver.
    pub position: Vec<Length>,
    /// The size of its aperture along x. By default, a point.
    pub width: Option<Length>,
    /// In 3-D, the size of its aperture along y.
    pub length: Option<Length>,
    /// In 3-D, the size of a circular aperture, in place of the width and length.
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
    /// Minus the mean normal stress, in Pa.
    Pressure,
}
