//! The keys of a conductivity case. Their descriptions become the JSON Schema that editors show.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fieldsmith_study::field::{AxisName, Crop};
use fieldsmith_study::units::Length;
use fieldsmith_study::{FileRef, OneOrMany};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The effective conductivity of a picture or voxel volume.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ConductivityCase")]
pub struct Case {
    /// The axes to measure along. By default, all that the specimen has.
    pub axes: Option<OneOrMany<AxisName>>,
    /// The relative error allowed in each conductivity. Fluxes are held to its square root. Default 1e-10, or 1e-6
    /// in f32.
    pub tolerance: Option<f64>,
    /// A solve that needs more iterations than this fails. Default 500.
    pub max_iterations: Option<usize>,
    /// The specimen, from a file.
    pub image: Option<FileRef<Image>>,
    /// A specimen of random spheres, in place of an image.
    pub spheres: Option<Spheres>,
    /// What is saved.
    #[serde(default)]
    pub output: Output,
}

/// A picture or voxel volume. Its first row lies at the low end of its axis.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ConductivityImage")]
pub struct Image {
    /// A TIFF, NPY, PNG or BMP file, or raw voxels. Volumes are stored [z, y, x].
    pub file: PathBuf,
    /// The size of a voxel, or its size along each axis. Only their ratios affect the conductivity. Default 1.
    pub spacing: Option<OneOrMany<Length>>,
    /// A grey level, or several that rise. A voxel's label is then how many of them it reaches. It needs `labels`.
    pub threshold: Option<OneOrMany<f64>>,
    /// The labels that count as pore space. By default, all that conduct.
    pub pore_labels: Option<OneOrMany<LabelName>>,
    /// The axes to reverse, after cropping.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flip: Vec<AxisName>,
    /// The voxels to keep. Only their planes are read. By default, all.
    pub crop: Option<Crop>,
    /// The conductivity of each label, such as 1 or "#ff0000". Every label within the crop must be listed. By
    /// default, the values are the conductivities.
    pub labels: Option<BTreeMap<String, f64>>,
    /// The layout of a file of raw voxels.
    pub raw: Option<Raw>,
}

/// A label, such as 1 or "#ff0000".
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a label is a whole number, or a colour in quotes")]
pub enum LabelName {
    Number(i64),
    Text(String),
}

/// Bare numbers, with x fastest and z slowest. A file that is shorter or longer than its layout says is refused.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RawVoxels")]
pub struct Raw {
    /// The number of voxels in a row.
    pub x: usize,
    /// The number of rows in a plane of a volume. A picture has no y.
    pub y: Option<usize>,
    /// The number of planes of a volume, or of rows of a picture.
    pub z: usize,
    /// The type of each number.
    #[serde(default, rename = "type")]
    pub number: RawNumber,
    /// Which end of a number comes first.
    #[serde(default)]
    pub byte_order: ByteOrder,
    /// The number of bytes to skip before the first voxel.
    #[serde(default)]
    pub header: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RawNumber {
    #[default]
    Uint8,
    Uint16,
    Uint32,
    Int8,
    Int16,
    Int32,
    Float32,
    Float64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ByteOrder {
    #[default]
    Little,
    Big,
}

/// Equal spheres, or discs in 2-D, placed at random and free to overlap. Pore space is what they leave.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spheres {
    /// How many voxels lie along x and z, or along x, y and z.
    pub cells: Vec<usize>,
    /// The radius of the spheres, in voxels.
    pub radius: f64,
    /// Spheres are added until this share of the voxels, or less, is left.
    pub porosity: f64,
    /// The same seed gives the same specimen.
    #[serde(default)]
    pub seed: u32,
    /// The conductivity of the spheres.
    #[serde(default)]
    pub inside: f64,
    /// The conductivity of the pore space.
    #[serde(default = "one")]
    pub outside: f64,
}

fn one() -> f64 {
    1.0
}

/// What is saved.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "ConductivityOutput")]
pub struct Output {
    /// The formats in which potential and flux are written. Each takes 16 bytes a voxel for each axis, and an empty
    /// list writes none.
    pub formats: Vec<FieldFormat>,
}

impl Default for Output {
    fn default() -> Self {
        Self { formats: vec![FieldFormat::Npy, FieldFormat::Vti] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FieldFormat {
    Npy,
    Vti,
}
