//! The keys of the grid and its sides.

use fieldsmith_study::units::{Length, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The extent of the model, and its resolution.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveGrid")]
pub struct Grid {
    /// The low and high end of x, edges included. By default, those of the image or map.
    pub x: Option<[Length; 2]>,
    /// The low and high end of y. Giving them makes the case 3-D. By default, those of a voxel volume.
    pub y: Option<[Length; 2]>,
    /// The low and high end of z, which is depth. By default, those of the image or map.
    pub z: Option<[Length; 2]>,
    /// The side of a cell. By default, chosen to meet `tolerance`.
    pub spacing: Option<Length>,
    /// The misfit that the automatic spacing aims for, as a fraction up to 1. Default 0.05.
    pub tolerance: Option<f64>,
    /// The time step. By default, 0.9 of the longest stable one, or about half of it at fourth order.
    pub step: Option<Time>,
    /// With `false`, `step` may exceed the stability limit, so that you can watch the run diverge. Default `true`.
    pub check_stability: Option<bool>,
    /// The order of accuracy in space, which is 2 or 4. Default 2.
    pub order: Option<u32>,
}

/// What happens at each side of the extent. Absorbers are added outside it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveBoundaries")]
pub struct Boundaries {
    /// The kind of every side that is not named.
    #[serde(default)]
    pub default: Side,
    /// The side at the low end of x. By default, as `default`.
    pub x_min: Option<Side>,
    /// The side at the high end of x. By default, as `default`.
    pub x_max: Option<Side>,
    /// The side at the low end of y. By default, as `default`.
    pub y_min: Option<Side>,
    /// The side at the high end of y. By default, as `default`.
    pub y_max: Option<Side>,
    /// The top, at the low end of z. By default, as `default`.
    pub z_min: Option<Side>,
    /// The bottom, at the high end of z. By default, as `default`.
    pub z_max: Option<Side>,
    /// The thickness of an absorbing side, from 6 to 1000 cells. Default 12.
    pub absorber_cells: Option<usize>,
    /// The thickness of a sponge. By default, three P wavelengths of the fastest material at that side.
    pub sponge_thickness: Option<Length>,
}

/// The kinds of side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "WaveSide")]
pub enum Side {
    /// A thin perfectly matched layer.
    #[default]
    Absorbing,
    /// A thick layer of gradually rising loss.
    Sponge,
    /// Free of traction.
    Free,
    /// Joined to the opposite side, which must be periodic too.
    Periodic,
}
