//! The keys of a Poisson case. Their descriptions become the JSON Schema that editors show.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use fieldsmith_study::field::{Definitions, FieldValue};
use fieldsmith_study::units::Length;
use fieldsmith_study::{OneOrMany, sides};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::discrete::Scheme;
use crate::method::Method;

/// The equation is shift u − div(conductivity grad u) = source, in a box.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonCase")]
pub struct Case {
    /// The right-hand side, at the points of the scheme. Default 0.
    #[serde(default)]
    pub source: FieldValue,
    /// The conductivity of each cell, which is zero or more. A list has an entry for each axis. Default 1.
    #[serde(default = "one")]
    pub conductivity: OneOrMany<FieldValue>,
    /// The factor of u in each cell, which is zero or more. Default 0.
    #[serde(default)]
    pub shift: FieldValue,
    /// A solution to measure the error against, at the points of the scheme.
    pub exact: Option<FieldValue>,
    /// Where the iteration starts, such as the `solution.npy` of an earlier run. Default 0.
    #[serde(default)]
    pub initial_guess: FieldValue,
    /// With `true`, the mean is taken off the source in every part of the box that nothing holds, and sources at
    /// points without conductivity are dropped, without complaint.
    #[serde(default)]
    pub balance_source: bool,
    /// How to solve the linear system.
    #[serde(default)]
    pub method: Method,
    /// The 2-norm of the residual to reach, over that of the right-hand side. Values on walls or in fixed regions
    /// can dominate that, so with them the last correction must also be under √`tolerance` / 10 of the solution's
    /// range. Default 1e-8, or 1e-5 in f32.
    pub tolerance: Option<f64>,
    /// The run fails if it needs more iterations than this. Default 200.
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

fn one() -> OneOrMany<FieldValue> {
    OneOrMany(vec![FieldValue::Number(1.0)])
}

/// The box and its cells.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonGrid")]
pub struct Grid {
    /// The positions of the two walls along x.
    pub x: [Length; 2],
    /// The positions of the two walls along y. Giving them makes the case 3-D.
    pub y: Option<[Length; 2]>,
    /// The positions of the two walls along z.
    pub z: [Length; 2],
    /// How many cells lie along x and z, or along x, y and z. Each number is from 1 to 2²⁴.
    pub cells: Vec<usize>,
    /// Where the unknowns lie, and how they are coupled.
    #[serde(default)]
    pub scheme: Scheme,
}

sides! {
    /// What holds at each wall.
    #[schemars(rename = "PoissonBoundaries")]
    pub struct Boundaries {
        /// The condition on every wall that is not named. By default, u = 0.
        pub default: Side,
    }
}

/// A condition, for which the name of its kind may stand.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Side(pub Condition);

impl Deref for Side {
    type Target = Condition;

    fn deref(&self) -> &Condition {
        &self.0
    }
}

/// The condition on a wall, where k is the conductivity and n points out of the box.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonCondition")]
pub struct Condition {
    /// The kind of condition.
    pub kind: Kind,
    /// On a Robin wall, the weight of u. It must not differ in sign from `b`.
    pub a: Option<f64>,
    /// On a Robin wall, the weight of the flux. Default 1.
    pub b: Option<f64>,
    /// The right-hand side of the condition, on the wall's faces or vertices. Default 0.
    pub value: Option<FieldValue>,
}

/// The kinds of wall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "PoissonWallKind")]
pub enum Kind {
    /// u = `value`.
    #[default]
    Dirichlet,
    /// k ∂u/∂n = `value`, which is the flux into the box.
    Neumann,
    /// `a` u + `b` k ∂u/∂n = `value`.
    Robin,
    /// Joined to the opposite wall, which must be periodic too.
    Periodic,
}

/// A region whose value is given.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PoissonFixed")]
pub struct Fixed {
    /// A condition or an image. The region holds the points at which it is not zero.
    pub mask: FieldValue,
    /// The solution in the region.
    pub value: FieldValue,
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
