//! The keys of a convection case. Their descriptions become the JSON Schema that editors show.

use std::borrow::Cow;
use std::fmt;

use fieldsmith_study::field::{Definitions, FieldValue};
use fieldsmith_study::sides;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Buoyant Darcy flow carries heat through a box. All numbers are dimensionless.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ConvectionCase")]
pub struct Case {
    /// The Rayleigh number of a unit height, temperature difference and permeability, from 0 to 1e9.
    pub rayleigh: f64,
    /// How long to run, in diffusive times, or `steady` to run until the flow has settled. Default `steady`.
    #[serde(default)]
    pub duration: Duration,
    /// A run that is not steady by this time ends with `steady = false` and a warning. Default 100 windows of the
    /// test for steadiness, which is 5000 / (Ra + 100) in a unit box.
    pub max_duration: Option<f64>,
    /// The largest |∂T/∂t| that counts as steady, in ranges of temperature per diffusive time. Default 1e-5.
    pub steady_tolerance: Option<f64>,
    /// Nusselt numbers are means from this time to the end. By default, the values at the end.
    pub average_from: Option<f64>,
    /// The permeability of each cell over that in `rayleigh`, which is zero or more. Default 1.
    #[serde(default = "one")]
    pub relative_permeability: FieldValue,
    /// The temperature at the start, such as the `temperature.npy` of an earlier run. By default, that of
    /// conduction between the walls.
    pub initial_temperature: Option<FieldValue>,
    /// Adds uniform noise of up to ± this to each cell at the start. It is the same on every device. Default 1 % of
    /// the range of temperatures, or 0 with `initial_temperature`.
    pub noise: Option<f64>,
    /// Picks the noise. Default 0.
    #[serde(default)]
    pub seed: u32,
    /// With `true`, fronts that the grid cannot resolve do not overshoot.
    #[serde(default)]
    pub limiter: bool,
    /// The longest time step. By default, steps follow from the flow alone.
    pub time_step: Option<f64>,
    /// How many cells the flow may cross in a step, at most 1. Default 0.5, or 0.3 with the limiter.
    pub courant: Option<f64>,
    /// The divergence that may remain in cells, relative to the flow through them. Default 1e-3.
    pub tolerance: Option<f64>,
    /// The box and its cells.
    pub grid: Grid,
    /// Names for numbers and formulas.
    #[serde(default, skip_serializing_if = "Definitions::is_empty")]
    pub definitions: Definitions,
    /// What holds at each wall. By default, the bottom is at 1, the top is at 0, and the sides are insulated.
    #[serde(default = "Boundaries::heated_from_below")]
    pub boundaries: Boundaries,
    /// What is saved on the way.
    #[serde(default)]
    pub output: Output,
}

fn one() -> FieldValue {
    FieldValue::Number(1.0)
}

/// The box and its cells. Gravity points down z.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ConvectionGrid")]
pub struct Grid {
    /// The positions of the two walls along x.
    pub x: [f64; 2],
    /// The positions of the two walls along y. Giving them makes the case 3-D.
    pub y: Option<[f64; 2]>,
    /// The positions of the bottom and the top.
    pub z: [f64; 2],
    /// How many cells lie along x and z, or along x, y and z.
    pub cells: Vec<usize>,
}

sides! {
    /// What holds at each wall; `z_min` is the bottom. No fluid crosses one, unless it is periodic.
    #[schemars(rename = "ConvectionBoundaries")]
    pub struct Boundaries {
        /// The condition on every wall that is not named. Default `insulated`.
        pub default: Condition,
    }
}

impl Boundaries {
    fn heated_from_below() -> Self {
        let at = |temperature| Some(Condition::Temperature(FieldValue::Number(temperature)));
        Self { z_min: at(1.0), z_max: at(0.0), ..Self::default() }
    }
}

/// What a wall does to heat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ConvectionCondition")]
pub enum Condition {
    /// No heat crosses it.
    #[default]
    Insulated,
    /// It is joined to the opposite wall, along x or y.
    Periodic,
    /// It is held at this temperature.
    Temperature(FieldValue),
    /// This much heat enters through each unit of its area.
    HeatFlux(FieldValue),
}

/// What is saved on the way.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ConvectionOutput")]
pub struct Output {
    /// How many snapshots follow the initial one, from 0 to 9999. Their intervals are even, or grow up to
    /// `max_duration` in a steady run. Default 60.
    pub snapshots: Option<usize>,
    /// Snapshots keep one cell in so many along each axis. By default, enough to leave at most 512 along an axis in
    /// 2-D, and 128 in 3-D.
    pub stride: Option<usize>,
}

/// When a run ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Duration {
    #[default]
    Steady,
    Time(f64),
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Steady => serializer.serialize_str("steady"),
            Self::Time(time) => serializer.serialize_f64(time),
        }
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TimeOrSteady)
    }
}

struct TimeOrSteady;

impl Visitor<'_> for TimeOrSteady {
    type Value = Duration;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"steady\", or a time in diffusive units as a bare number")
    }

    fn visit_i64<E: de::Error>(self, time: i64) -> Result<Duration, E> {
        self.visit_f64(time as f64)
    }

    fn visit_f64<E: de::Error>(self, time: f64) -> Result<Duration, E> {
        Ok(Duration::Time(time))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Duration, E> {
        if text == "steady" {
            Ok(Duration::Steady)
        } else {
            Err(E::invalid_value(Unexpected::Str(text), &self))
        }
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "ConvectionDuration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "number" }, { "const": "steady" }] })
    }
}
