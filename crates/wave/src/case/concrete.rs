//! The keys of random concrete.

use fieldsmith_study::units::Length;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Interval;
use super::geometry::vacuum;

/// Stones and pores that lie at random in a box, without touching each other or its faces.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Concrete {
    /// The box along x. By default, the extent.
    pub x: Option<Interval>,
    /// The same along y.
    pub y: Option<Interval>,
    /// The same along z.
    pub z: Option<Interval>,
    /// The material that fills the box first. By default, what lies there stays.
    pub mortar: Option<String>,
    /// The stones.
    pub aggregate: Option<Grains>,
    /// The pores.
    pub pores: Option<Grains>,
    /// The least distance between two grains. By default, a tenth of the smallest size.
    pub gap: Option<Length>,
    /// Each gives another specimen, which is the same on any machine and at any spacing.
    #[serde(default)]
    pub seed: u32,
}

/// Ellipses in 2-D, and spheres in 3-D.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grains {
    /// What they are made of. Stones need one; pores are vacuum by default.
    #[serde(default = "vacuum")]
    pub material: String,
    /// The share of the box's area or volume that they fill.
    pub fraction: f64,
    /// The smallest and largest diameter, between which they follow Fuller's curve.
    pub sizes: Option<[Length; 2]>,
    /// In place of `sizes`, pairs of a sieve's size and the fraction, or per cent, that passes it.
    pub sieves: Option<Vec<(Length, f64)>>,
    /// In 2-D, the largest ratio of length to width. Default 2 for stones, and 1 for pores.
    pub aspect_ratio: Option<f64>,
}
