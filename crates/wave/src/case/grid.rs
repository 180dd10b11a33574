//! The keys of the grid and its sides.

use fieldsmith_study::sides;
use fieldsmith_study::units::Length;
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
    /// The order of accuracy in space, which is 2 or 4. Default 2.
    pub order: Option<u32>,
}

sides! {
    /// What happens at each side of the extent; `z_min` is the top. Absorbers are added outside it.
    #[schemars(rename = "WaveBoundaries")]
    pub struct Boundaries {
        /// The kind of every side that is not named.
        pub default: Side,
        /// The thickness of an absorbing side, from 6 to 1000 cells. Default 12.
        pub absorber_cells: Option<usize>,
        /// The thickness of a sponge. By default, three P wavelengths of the fastest material at that side.
        pub sponge_thickness: Option<Length>,
    }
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
