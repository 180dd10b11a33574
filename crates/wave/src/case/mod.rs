//! The keys of a wave case. Their descriptions become the JSON Schema that editors show.

mod concrete;
mod geometry;
mod grid;
mod inspection;
mod map;
mod materials;
mod transducers;

use std::collections::BTreeMap;

use fieldsmith_kernel::Axis;
use fieldsmith_study::units::{Frequency, Length, Time};
use fieldsmith_study::{Diagnostic, FileRef};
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
    /// How long to simulate.
    pub duration: Time,
    /// The extent of the model, and its resolution.
    #[serde(default)]
    pub grid: Grid,
    /// Materials by name. They hide built-in ones of the same name.
    #[serde(default)]
    pub materials: BTreeMap<String, Material>,
    /// A CSV file of further materials, with the columns name, density, vp and vs.
    pub material_table: Option<fieldsmith_study::FileRef>,
    /// Which material lies where.
    pub geometry: Geometry,
    /// What happens at each side of the extent.
    #[serde(default)]
    pub boundaries: Boundaries,
    /// What drives the sources and probes that have no signal of their own.
    pub signal: Option<FileRef<Signal>>,
    /// Forces, explosions and pressures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// Probes in contact, on wedges or in a fluid, which send and record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<Probe>,
    /// Points and apertures that record a trace.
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
    /// The most shots to run at once. By default, as many as suit the device. The answer is the same.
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
    /// How many snapshots to take, spread over the duration.
    #[serde(default)]
    pub snapshots: usize,
    /// What they show. Default `speed`.
    pub field: Option<Shown>,
    /// VTI files keep every so-many-th cell; 1 is full resolution. By default, as the grid's size suggests.
    pub stride: Option<usize>,
    /// In 3-D, the plane that pictures show. By default, that of constant y through the first source.
    pub slice: Option<Slice>,
    /// In 3-D, whether VTI files hold the volume, the default, or only the slice.
    pub volume: Option<bool>,
    /// Of several shots, the one that snapshots and A-scans show, counted from 0. By default, the middle one.
    pub shot: Option<usize>,
    /// Filters the traces and samples them at this rate. By default they have a sample for every step.
    pub sample_rate: Option<Frequency>,
    /// Further formats to save the traces in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<TraceFormat>,
    /// Formats to save a full matrix capture in.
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
    /// The axis that it is normal to.
    pub normal: AxisName,
    /// Where it crosses that axis.
    pub position: Length,
}

/// The name of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AxisName {
    X,
    Y,
    Z,
}

impl From<AxisName> for Axis {
    fn from(name: AxisName) -> Self {
        Self::ALL[name as usize]
    }
}

/// The last key of a path.
fn key_of(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// The value, if it is greater than zero.
pub fn positive(value: f64, path: &str) -> Result<f64, Diagnostic> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    let found = match value {
        0.0 => "this is zero",
        ..0.0 => "this is negative",
        _ => "this is infinite",
    };
    Err(Diagnostic::error(format!("`{}` must be positive", key_of(path))).at(path, found))
}

/// Refuses a key that was given but would have no effect.
pub fn inapplicable(is_given: bool, path: &str, reason: &str) -> Result<(), Diagnostic> {
    if !is_given {
        return Ok(());
    }
    let error = Diagnostic::error(format!("`{}` does not apply here", key_of(path)));
    Err(error.at_key(path, reason).help("remove it"))
}
