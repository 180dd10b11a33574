//! The keys that ask for lines.

use fieldsmith_study::ListOr;
use fieldsmith_study::units::{Angle, Length};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Points;

/// The magnetic axis, in the plane φ = 0.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesAxis")]
pub struct Axis {
    /// Roughly the [r, z] of the axis. By default, searched for.
    pub guess: Option<[Length; 2]>,
}

/// A closed line, in the plane φ = 0.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesIsland")]
pub struct Island {
    /// Roughly the [r, z] of an O-point or X-point.
    pub guess: [Length; 2],
    /// The number of field periods after which the line closes.
    pub periods: usize,
}

/// Lines that start at φ = 0 and go round the torus.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesPoincare")]
pub struct Poincare {
    /// Where the lines start: a list of [r, z], or equally spaced points.
    pub starts_rz: ListOr<[Length; 2], Span>,
    /// The toroidal angles of the sections. Default `[0]`.
    #[serde(default = "first_plane")]
    pub planes: Vec<Angle>,
    /// How often each line goes round. Default 200.
    #[serde(default = "transits")]
    pub transits: usize,
    /// Which way the lines set out. Default `rising_phi`.
    #[serde(default = "rising")]
    pub direction: Direction,
    /// Whether to find the axis, and each line's rotational transform about it. Default `true`.
    #[serde(default = "yes")]
    pub iota: bool,
    /// How to step along the lines.
    #[serde(default)]
    pub method: Method,
    /// The length of an RK4 step.
    pub step: Option<Length>,
    /// Ends lines that leave a torus. RK4 lines end at their first point outside it.
    pub stop_outside: Option<Torus>,
}

fn first_plane() -> Vec<Angle> {
    vec![Angle(0.0)]
}

fn transits() -> usize {
    200
}

fn rising() -> Direction {
    Direction::RisingPhi
}

fn yes() -> bool {
    true
}

/// Equally spaced points.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesSpan")]
pub struct Span {
    /// The first [r, z].
    pub from: [Length; 2],
    /// The last [r, z].
    pub to: [Length; 2],
    /// The number of points.
    pub count: usize,
}

/// Lines from any points.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesTrace")]
pub struct Trace {
    /// Where the lines start: a list of [x, y, z], or a file with a row for each.
    pub starts: Points,
    /// Which way the lines set out. Default `along_b`.
    #[serde(default)]
    pub direction: Direction,
    /// How to step along the lines.
    #[serde(default)]
    pub method: Method,
    /// The length of an RK4 step.
    pub step: Option<Length>,
    /// The most RK4 steps of a line.
    pub steps: Option<usize>,
    /// The greatest length of a line.
    pub limit: Option<Length>,
    /// Ends lines that leave a torus. RK4 lines end at their first point outside it.
    pub stop_outside: Option<Torus>,
    /// Keeps a point of every line after each stretch of this length, in `paths.csv` and `lines.vtp`.
    pub path_spacing: Option<Length>,
}

/// Lines from points to the wall, in both directions. Forward is along B.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesConnection")]
pub struct Connection {
    /// Where the lines start: a list of [x, y, z], or a file with a row for each.
    pub starts: Points,
    /// The greatest length each way.
    pub limit: Length,
}

/// A circular torus about the z axis.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesTorus")]
pub struct Torus {
    /// The distance from the z axis to the centre of the torus's section.
    pub major_radius: Length,
    /// The radius of the torus's section.
    pub minor_radius: Length,
}

impl Torus {
    pub fn radii(&self) -> [f64; 2] {
        [self.major_radius.0, self.minor_radius.0]
    }
}

/// Which way a line sets out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FieldLinesDirection")]
pub enum Direction {
    /// With the field.
    #[default]
    AlongB,
    /// Against the field.
    AgainstB,
    /// Whichever way φ rises.
    RisingPhi,
    /// Whichever way φ falls.
    FallingPhi,
}

/// How to step along a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FieldLinesMethod")]
pub enum Method {
    /// Dormand and Prince's method of order 8, with steps that meet the tolerance.
    #[default]
    Adaptive,
    /// The classical Runge-Kutta method, with steps of the length `step`, as in BS-SOLCTRA.
    Rk4,
}
