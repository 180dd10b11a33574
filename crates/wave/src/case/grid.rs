//! The keys of the grid and its sides.

use fieldsmith_study::units::{Length, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The extent of the model, and its resolution.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveGrid")]
pub struct Grid {
    /// The extent along x, edges included. By default, that of the image.
    pub x: Option<[Length; 2]>,
    /// The extent along y, which makes the case 3-D.
    pub y: Option<[Length; 2]>,
    /// The extent along z, which is depth. By default, that of the image.
    pub z: Option<[Length; 2]>,
    /// The side of a cell. By default it is chosen to meet `tolerance`.
    pub spacing: Option<Length>,
    /// The misfit that automatic spacing aims for, as a fraction. Default 0.05.
    pub tolerance: Option<f64>,
    /// The time step. By default, 0.9 of the longest stable one, or half of it at fourth order.
    pub step: Option<Time>,
    /// False lets `step` exceed the stability limit, to watch the run diverge. Default true.
    pub check_stability: Option<bool>,
    /// The order of accuracy in space: 2, the default, or 4.
    pub order: Option<u32>,
}

/// What happens at each side of the extent. Absorbers are added outside it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveBoundaries")]
pub struct Boundaries {
    /// The sides that are not named.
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
    /// The top.
    pub z_min: Option<Side>,
    /// The bottom.
    pub z_max: Option<Side>,
    /// The thickness of an absorbing side, in cells. Default 12.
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
    /// Joined to the opposite side.
    Periodic,
}
