//! The keys that describe a specimen.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fieldsmith_study::field::{AxisName, Crop};
use fieldsmith_study::units::{Angle, Length, OrInfinite};
use fieldsmith_study::{FileRef, OneOrMany};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Concrete, Map};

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
    /// Bodies and flaws of one material each. Later shapes cover earlier ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shapes: Vec<Shape>,
}

/// A picture or voxel volume. Its first row lies at the low end of z.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveImage")]
pub struct Image {
    /// A PNG, BMP, TIFF or NPY file. Volumes are stored [z, y, x]. In 3-D, a picture is drawn out along y.
    pub file: PathBuf,
    /// The side of a pixel. It must be given.
    pub spacing: Option<Length>,
    /// For a photograph, a grey level or several that rise. A pixel's label is then how many of them it reaches.
    /// Colours count by their luma, and NaN as `transparent`. By default, each value is its own label.
    pub threshold: Option<OneOrMany<f64>>,
    /// The material of each label, such as 60 or "#ff0000". A label in the image that is not listed is an error.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Where the low corner of the image lies. By default, at the origin.
    pub origin: Option<Vec<Length>>,
    /// The pixels to keep. By default, all.
    pub crop: Option<Crop>,
    /// The axes to reverse, after cropping.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flip: Vec<AxisName>,
}

/// A body of one material. A cell belongs to it if the cell's centre does. Cracks and notches are at least one
/// cell wide.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "shape", rename_all = "snake_case", deny_unknown_fields)]
pub enum Shape {
    /// A box along the axes. An end may be `inf` or `-inf`.
    Box {
        /// Its ends along x. By default, unbounded.
        x: Option<Interval>,
        /// Its ends along y. By default, unbounded.
        y: Option<Interval>,
        /// Its ends along z. By default, unbounded.
        z: Option<Interval>,
        /// What it is made of.
        material: String,
    },
    /// A circle, in 2-D.
    Circle {
        /// Its centre.
        center: Vec<Length>,
        /// Its radius.
        radius: Length,
        /// What it is made of.
        material: String,
    },
    /// An ellipse, in 2-D.
    Ellipse {
        /// Its centre.
        center: Vec<Length>,
        /// The lengths of its two semi-axes.
        semi_axes: [Length; 2],
        /// Turns the first semi-axis from x towards z.
        #[serde(default)]
        angle: Angle,
        /// What it is made of.
        material: String,
    },
    /// A polygon, filled by the even-odd rule. In 3-D it is drawn out along y.
    Polygon {
        /// Its corners, as [x, z].
        vertices: Vec<[Length; 2]>,
        /// In 3-D, its ends along y. By default, unbounded.
        y: Option<Interval>,
        /// What it is made of.
        material: String,
    },
    /// A sphere, in 3-D.
    Sphere {
        /// Its centre.
        center: Vec<Length>,
        /// Its radius.
        radius: Length,
        /// What it is made of.
        material: String,
    },
    /// A cylinder, in 3-D.
    Cylinder {
        /// Its centre.
        center: Vec<Length>,
        /// The direction of its axis, as a vector.
        axis: Vec<f64>,
        /// Its radius.
        radius: Length,
        /// Its length. By default, unbounded.
        length: Option<Length>,
        /// What it is made of.
        material: String,
    },
    /// A crack along a line. In 3-D it is drawn out along y.
    Crack {
        /// The points of the line, as [x, z].
        vertices: Vec<[Length; 2]>,
        /// In 3-D, its ends along y. By default, unbounded.
        y: Option<Interval>,
        /// The distance between its faces.
        #[serde(default)]
        opening: Length,
        /// What it is made of.
        #[serde(default = "vacuum")]
        material: String,
    },
    /// A crack across a convex polygon, in 3-D.
    PlanarCrack {
        /// The corners of the polygon, as [x, y, z].
        vertices: Vec<Vec<Length>>,
        /// The distance between its faces.
        #[serde(default)]
        opening: Length,
        /// What it is made of.
        #[serde(default = "vacuum")]
        material: String,
    },
    /// A circular crack, in 3-D.
    PennyCrack {
        /// Its centre.
        center: Vec<Length>,
        /// A vector at right angles to its faces.
        normal: Vec<f64>,
        /// Its radius.
        radius: Length,
        /// The distance between its faces.
        #[serde(default)]
        opening: Length,
        /// What it is made of.
        #[serde(default = "vacuum")]
        material: String,
    },
    /// A slot that is cut into a surface. In 3-D it is drawn out along y.
    Notch {
        /// Where it meets the surface, as [x, z].
        mouth: [Length; 2],
        /// Where it ends, as [x, z].
        tip: [Length; 2],
        /// The distance between its faces.
        width: Length,
        /// In 3-D, its ends along y. By default, unbounded.
        y: Option<Interval>,
        /// What it is made of.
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
