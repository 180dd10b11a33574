//! The keys that describe the coils.

use std::path::PathBuf;

use fieldsmith_study::keys::optional_file;
use fieldsmith_study::units::{Current, Length};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What makes the field: a file, coils described here, or both.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesCoils")]
pub struct Coils {
    /// A BS-SOLCTRA folder, a MAKEGRID coils file, a Fourier table, SIMSOPT JSON or an mgrid file.
    #[serde(default, deserialize_with = "optional_file")]
    pub file: Option<PathBuf>,
    /// Multiplies the file's currents, by group. Give at most one of `factors`, `currents` and `current`. Default 1
    /// for each.
    pub factors: Option<Vec<f64>>,
    /// Sets the largest current in each of the file's groups. Its other coils keep their ratios.
    pub currents: Option<Vec<Current>>,
    /// As `currents`, with one value for all groups. Default −4350 A for BS-SOLCTRA.
    pub current: Option<Current>,
    /// The number of field periods. A Fourier table needs it, and its coils are repeated this often. By default,
    /// the file's, or else found from the field.
    pub periods: Option<usize>,
    /// With `false`, no use is made of the periods: maps, tables and mgrid files span the whole turn, and even a
    /// faint error field counts. Default `true`.
    pub periodic: Option<bool>,
    /// Whether each coil of a Fourier table has a mirror image. Default `true`.
    pub stellarator_symmetric: Option<bool>,
    /// The number of quadrature nodes on each smooth coil. By default, the file's own, or else enough for
    /// `tolerance`.
    pub nodes: Option<usize>,
    /// A line that comes this near a wire ends. Default 1/2000 of the machine's size.
    pub wire_radius: Option<Length>,
    /// Helical windings with one current. Like `circles` and `polylines`, they add to a file's coils, and `factors`
    /// leave them alone.
    pub torsatron: Option<Torsatron>,
    /// Circular loops about the z axis.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub circles: Vec<Circle>,
    /// Chains of straight wires.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub polylines: Vec<Polyline>,
}

/// The windings lie on a circular torus, at the poloidal angle t + `pitch_modulation` sin t, with t = `periods` φ /
/// `poles`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesTorsatron")]
pub struct Torsatron {
    /// The distance from the z axis to the centre of the torus's section.
    pub major_radius: Length,
    /// The radius of the torus's section.
    pub minor_radius: Length,
    /// How many windings cross each plane.
    pub poles: usize,
    /// The number of field periods.
    pub periods: usize,
    /// The current in each winding, towards rising φ.
    pub current: Current,
    /// How much the pitch of the windings varies, between −1 and 1. Default 0.
    #[serde(default)]
    pub pitch_modulation: f64,
    /// The number of straight segments of each winding in each period. Default 48.
    #[serde(default = "segments")]
    pub segments: usize,
}

fn segments() -> usize {
    48
}

/// A circular loop about the z axis.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesCircle")]
pub struct Circle {
    /// The radius of the loop.
    pub radius: Length,
    /// The height of its plane. Default 0.
    #[serde(default)]
    pub z: Length,
    /// Its current, towards rising φ.
    pub current: Current,
}

/// A chain of straight wires.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesPolyline")]
pub struct Polyline {
    /// A list of [x, y, z]. Repeat the first to close the chain.
    pub points: Vec<[Length; 3]>,
    /// The current, from the first point to the last.
    pub current: Current,
}
