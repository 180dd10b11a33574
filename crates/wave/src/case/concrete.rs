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
    /// The ends of the box along x. Only its part within the grid counts. By default, those of the grid.
    pub x: Option<Interval>,
    /// The ends of the box along y. By default, those of the grid.
    pub y: Option<Interval>,
    /// The ends of the box along z. By default, those of the grid.
    pub z: Option<Interval>,
    /// The material that fills the box first. By default, what lies there already.
    pub mortar: Option<String>,
    /// The stones. A case needs these, the pores or both.
    pub aggregate: Option<Grains>,
    /// The pores.
    pub pores: Option<Grains>,
    /// The least distance between two grains. By default, a tenth of the smallest size.
    pub gap: Option<Length>,
    /// Each seed gives another specimen, which is the same on any machine and at any spacing.
    #[serde(default)]
    pub seed: u32,
}

/// Grains are ellipses in 2-D, and spheres in 3-D.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grains {
    /// What the grains are made of. It must be given for stones.
    #[serde(default = "vacuum")]
    pub material: String,
    /// The share of the box's area or volume that they fill.
    pub fraction: f64,
    /// The smallest and largest diameter. Between them, the share that passes a sieve follows Fuller's √d.
    pub sizes: Option<[Length; 2]>,
    /// In place of `sizes`, pairs of a sieve's size and the fraction, or per cent, that passes it, as in `[["2 mm",
    /// 20], ["8 mm", 76], ["16 mm", 100]]`. What passes the finest sieve counts as mortar.
    pub sieves: Option<Vec<(Length, f64)>>,
    /// In 2-D, the largest ratio of length to width. An ellipse has the area of a circle of its size. Default 2 for
    /// stones, and 1 for pores.
    pub aspect_ratio: Option<f64>,
}
