//! The keys that describe a specimen.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fieldsmith_study::units::{Angle, Length, OrInfinite};
use fieldsmith_study::{FileRef, OneOrMany};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AxisName, Concrete, Map};

/// From low to high along one axis; either end may be infinite.
pub type Interval = [OrInfinite<Length>; 2];

/// Which material lies where: the background, then the image or map, then the concrete, then each shape in turn.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Geometry {
    /// The material wherever there is nothing else. An image or map that covers the extent needs none.
    pub background: Option<String>,
    /// A picture or voxel volume whose values stand for materials.
    pub image: Option<FileRef<Image>>,
    /// Arrays of speeds and density, in place of an image.
    pub map: Option<Map>,
    /// Stones and pores, placed at random.
    pub concrete: Option<Concrete>,
    /// Later shapes cover earlier ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shapes: Vec<Shape>,
}

/// A picture or voxel volume. Its first row lies at the low end of z.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveImage")]
pub struct Image {
    /// A PNG, BMP, TIFF or NPY file. Volumes are stored [z, y, x].
    pub file: PathBuf,
    /// The side of a pixel.
    pub spacing: Option<Length>,
    /// For a photograph, a grey level or several that rise. A pixel's label is how many of them it reaches.
    pub threshold: Option<OneOrMany<f64>>,
    /// The material for each value, such as 60, or colour, such as "#ff0000".
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Where its low corner lies. By default, at the origin.
    pub origin: Option<Vec<Length>>,
    /// The pixels to keep.
    pub crop: Option<Crop>,
    /// The axes to reverse, after cropping.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flip: Vec<AxisName>,
}

/// Pixels from the first number up to, but without, the second. An axis left out is kept whole.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveCrop")]
pub struct Crop {
    /// Columns.
    pub x: Option<[usize; 2]>,
    /// The middle axis of a volume.
    pub y: Option<[usize; 2]>,
    /// Rows of a picture, or planes of a volume.
    pub z: Option<[usize; 2]>,
}

/// A body of one material. A cell belongs to it if the cell's centre does. Cracks and notches are at least one
/// cell wide.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "shape", rename_all = "snake_case", deny_unknown_fields)]
pub enum Shape {
    /// A box along the axes. An axis left out is unbounded.
    Box { x: Option<Interval>, y: Option<Interval>, z: Option<Interval>, material: String },
    /// A circle, in 2-D.
    Circle { center: Vec<Length>, radius: Length, material: String },
    /// An ellipse, in 2-D. `angle` turns the first semi-axis from x towards z.
    Ellipse {
        center: Vec<Length>,
        semi_axes: [Length; 2],
        #[serde(default)]
        angle: Angle,
        material: String,
    },
    /// A polygon of [x, z] vertices. In 3-D it is drawn out along `y`, by default without end.
    Polygon { vertices: Vec<[Length; 2]>, y: Option<Interval>, material: String },
    /// A sphere, in 3-D.
    Sphere { center: Vec<Length>, radius: Length, material: String },
    /// A cylinder along the vector `axis`, in 3-D. Without `length` it has no ends.
    Cylinder { center: Vec<Length>, axis: Vec<f64>, radius: Length, length: Option<Length>, material: String },
    /// A crack along a line of [x, z] vertices. In 3-D it is drawn out along `y`, by default without end.
    Crack {
        vertices: Vec<[Length; 2]>,
        y: Option<Interval>,
        #[serde(default)]
        opening: Length,
        #[serde(default = "vacuum")]
        material: String,
    },
    /// A crack across a convex polygon of [x, y, z] vertices, in 3-D.
    PlanarCrack {
        vertices: Vec<Vec<Length>>,
        #[serde(default)]
        opening: Length,
        #[serde(default = "vacuum")]
        material: String,
    },
    /// A circular crack, in 3-D.
    PennyCrack {
        center: Vec<Length>,
        normal: Vec<f64>,
        radius: Length,
        #[serde(default)]
        opening: Length,
        #[serde(default = "vacuum")]
        material: String,
    },
    /// A slot from its `mouth` on a surface to its `tip`, both [x, z]. In 3-D it is drawn out along `y`.
    Notch {
        mouth: [Length; 2],
        tip: [Length; 2],
        width: Length,
        y: Option<Interval>,
        #[serde(default = "vacuum")]
        material: String,
    },
}

pub(super) fn vacuum() -> String {
    "vacuum".to_owned()
}

impl Shape {
    pub fn material(&self) -> &str {
        match self {
            Self::Box { material, .. }
            | Self::Circle { material, .. }
            | Self::Ellipse { material, .. }
            | Self::Polygon { material, .. }
            | Self::Sphere { material, .. }
            | Self::Cylinder { material, .. }
            | Self::Crack { material, .. }
            | Self::PlanarCrack { material, .. }
            | Self::PennyCrack { material, .. }
            | Self::Notch { material, .. } => material,
        }
    }
}
