//! The keys of a wave case. Their descriptions become the JSON Schema that editors show.

mod concrete;
mod geometry;
mod grid;
mod inspection;
mod map;
mod materials;
mod transducers;

use std::collections::BTreeMap;

use fieldsmith_study::FileRef;
use fieldsmith_study::field::AxisName;
use fieldsmith_study::units::{Frequency, Length, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::concrete::*;
pub use self::geometry::*;
pub use self::grid::*;
pub use self::inspection::*;
pub use self::map::*;
pub use self::materials::*;
pub use self::transducers::*;
use crate::imaging::{CaptureFormat, Imaging};

/// Ultrasonic waves in viscoelastic solids and fluids.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveCase")]
pub struct Case {
    /// How long to simulate. A case that only images a measured capture does without it.
    pub duration: Time,
    /// The length of a step in time. By default, 0.9 of the longest stable one, or about half of it at fourth order.
    pub time_step: Option<Time>,
    /// With `false`, `time_step` may exceed the stability limit, so that you can watch the run diverge. Default `true`.
    pub check_stability: Option<bool>,
    /// The extent of the model, and its resolution.
    #[serde(default)]
    pub grid: Grid,
    /// Your own materials, by name. They hide those of `material_table`, which hide the built-in ones.
    #[serde(default)]
    pub materials: BTreeMap<String, Material>,
    /// A CSV file of further materials, with the columns name, density, vp and vs.
    pub material_table: Option<FileRef>,
    /// Which material lies where.
    pub geometry: Geometry,
    /// What happens at each side of the extent.
    #[serde(default)]
    pub boundaries: Boundaries,
    /// The pulse that drives every source, probe and array that has none of its own.
    pub signal: Option<FileRef<Signal>>,
    /// Forces, explosions and pressures. Every source fires in every shot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// Probes in contact, on wedges or in a fluid, which send and record. Every probe fires in every shot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<Probe>,
    /// Points and apertures that only record a trace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub receivers: Vec<Receiver>,
    /// A row or a ring of elements.
    pub array: Option<Array>,
    /// Repeats the case with its transducers moved on each time.
    pub scan: Option<Scan>,
    /// Spans of time in which to measure every trace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Gate>,
    /// Images of the array's full matrix capture, or of a measured one.
    pub imaging: Option<Imaging>,
    /// Runs the case again on a second grid, and reports how much each trace changes.
    pub comparison: Option<Comparison>,
    /// The most shots to run at once. It does not change the answer. By default, as many as suit the device.
    pub shots_per_batch: Option<usize>,
    /// Snapshots of the wave field, and the form of the traces.
    #[serde(default)]
    pub output: Output,
}

/// Snapshots of the wave field, and the form of the traces.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveOutput")]
pub struct Output {
    /// How many snapshots to take, spread over the duration. There is at most one for each time step.
    #[serde(default)]
    pub snapshots: usize,
    /// What the snapshots show. Default `speed`.
    pub field: Option<Shown>,
    /// VTI files keep one cell in so many along each axis, and 1 keeps all. By default, enough to leave at most 480
    /// samples along an axis, or 96 in a volume.
    pub stride: Option<usize>,
    /// In 3-D, the plane that pictures show. By default, that of constant y through the first source or probe.
    pub slice: Option<Slice>,
    /// In 3-D, whether VTI files hold the whole volume or only the slice. Default `true`.
    pub volume: Option<bool>,
    /// Of several shots, the one that snapshots and A-scans show, counted from 0. By default, the middle one.
    pub shot: Option<usize>,
    /// Samples the traces at this rate from time 0. A filter first keeps all below a third of the rate, and removes
    /// all above a half. By default, a sample in the middle of every time step.
    pub sample_rate: Option<Frequency>,
    /// Further formats in which to save the traces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<TraceFormat>,
    /// Formats in which to save a full matrix capture, unfiltered. A simulation needs no `imaging` for this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capture: Vec<CaptureFormat>,
}

/// What a snapshot can show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    /// The magnitude of the particle velocity.
    #[default]
    Speed,
    /// Particle velocity along x.
    Vx,
    /// Particle velocity along y.
    Vy,
    /// Particle velocity along z.
    Vz,
    /// Minus the mean normal stress.
    Pressure,
}

/// A plane across one axis.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slice {
    /// The axis that the plane is normal to.
    pub normal: AxisName,
    /// Where the plane crosses that axis.
    pub position: Length,
}
