//! The keys of a Poisson case. Their descriptions become the JSON Schema that editors show.

use std::borrow::Cow;
use std::fmt;

use fieldsmith_study::field::{Definitions, FieldValue};
use fieldsmith_study::units::Length;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::discrete::Scheme;
use crate::method::Method;

/// Solves shift u - div(conductivity grad u) = source in a box.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonCase")]
pub struct Case {
    /// The right-hand side, at the points of the scheme. Default 0.
    #[serde(default)]
    pub source: FieldValue,
    /// Zero or more in each cell; or a list with an entry for each axis. Default 1.
    #[serde(default)]
    pub conductivity: Conductivity,
    /// Zero or more in each cell. Default 0.
    #[serde(default)]
    pub shift: FieldValue,
    /// A solution to measure the error against.
    pub exact: Option<FieldValue>,
    /// Where the iteration starts, such as the `solution.npy` of an earlier run. Default 0.
    #[serde(default)]
    pub initial_guess: FieldValue,
    /// Where nothing holds the solution, true takes the mean off a source that does not sum to zero.
    #[serde(default)]
    pub balance_source: bool,
    /// How to solve.
    #[serde(default)]
    pub method: Method,
    /// The residual to reach, relative to the right-hand side. Default 1e-8, or 1e-5 in f32.
    pub tolerance: Option<f64>,
    /// The run fails if it needs more. Default 200.
    pub max_iterations: Option<usize>,
    /// The box and its cells.
    pub grid: Grid,
    /// Names for numbers and formulas.
    #[serde(default, skip_serializing_if = "Definitions::is_empty")]
    pub definitions: Definitions,
    /// What holds at each wall.
    #[serde(default)]
    pub boundaries: Boundaries,
    /// Regions whose value is given. Later ones cover earlier ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Fixed>,
}

/// The box and its cells.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonGrid")]
pub struct Grid {
    /// The walls along x.
    pub x: [Length; 2],
    /// The walls along y, which make the case 3-D.
    pub y: Option<[Length; 2]>,
    /// The walls along z.
    pub z: [Length; 2],
    /// How many cells lie along x and z, or along x, y and z.
    pub cells: Vec<usize>,
    /// Where the unknowns lie, and how they are coupled.
    #[serde(default)]
    pub scheme: Scheme,
}

/// What holds at each wall.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonBoundaries")]
pub struct Boundaries {
    /// The walls that are not named. By default, u = 0.
    #[serde(default)]
    pub default: Side,
    /// The low end of x.
    pub x_min: Option<Side>,
    /// The high end of x.
    pub x_max: Option<Side>,
    /// The low end of y.
    pub y_min: Option<Side>,
    /// The high end of y.
    pub y_max: Option<Side>,
    /// The low end of z.
    pub z_min: Option<Side>,
    /// The high end of z.
    pub z_max: Option<Side>,
}

/// A condition, for which the name of its kind may stand.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Side(pub Condition);

/// a u + b k du/dn = value, with n outward.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonCondition")]
pub struct Condition {
    /// Which terms it has.
    pub kind: Kind,
    /// On a Robin wall, the weight of the value.
    pub a: Option<f64>,
    /// On a Robin wall, the weight of the flux. Default 1.
    pub b: Option<f64>,
    /// The right-hand side. Default 0.
    pub value: Option<FieldValue>,
}

/// The kinds of wall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "PoissonWallKind")]
pub enum Kind {
    /// u = value
    #[default]
    Dirichlet,
    /// k du/dn = value, which is the flux into the box.
    Neumann,
    /// a u + b k du/dn = value
    Robin,
    /// Joined to the opposite wall.
    Periodic,
}

/// A region whose value is given.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonFixed")]
pub struct Fixed {
    /// A condition or an image. The region holds the points at which it is not zero.
    pub mask: FieldValue,
    /// The solution there.
    pub value: FieldValue,
}

/// One field for all axes, or one for each.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "PoissonConductivity")]
pub enum Conductivity {
    /// The same in every direction.
    Scalar(FieldValue),
    /// The diagonal of a tensor.
    Diagonal(Vec<FieldValue>),
}

impl Default for Conductivity {
    fn default() -> Self {
        Self::Scalar(FieldValue::Number(1.0))
    }
}

impl<'de> Deserialize<'de> for Conductivity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany)
    }
}

struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Conductivity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a formula or a file, or a list with one for each axis")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Conductivity, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Conductivity, E> {
        FieldValue::deserialize(number.into_deserializer()).map(Conductivity::Scalar)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Conductivity, E> {
        FieldValue::deserialize(text.into_deserializer()).map(Conductivity::Scalar)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Conductivity, A::Error> {
        FieldValue::deserialize(MapAccessDeserializer::new(table)).map(Conductivity::Scalar)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Conductivity, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Conductivity::Diagonal)
    }
}

impl<'de> Deserialize<'de> for Side {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(KindOrTable).map(Self)
    }
}

struct KindOrTable;

impl<'de> Visitor<'de> for KindOrTable {
    type Value = Condition;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a kind such as \"periodic\", or a table such as { kind = \"dirichlet\", value = 1 }")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Condition, E> {
        Kind::deserialize(name.into_deserializer()).map(|kind| Condition { kind, ..Condition::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Condition, A::Error> {
        Condition::deserialize(MapAccessDeserializer::new(table))
    }
}

impl JsonSchema for Side {
    fn schema_name() -> Cow<'static, str> {
        "PoissonSide".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Kind>(), generator.subschema_for::<Condition>()] })
    }
}
