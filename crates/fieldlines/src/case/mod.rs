//! The keys of a field-line case. Their descriptions become the JSON Schema that editors show.

mod coils;
mod lines;

use std::path::PathBuf;

use fieldsmith_study::units::{Angle, Length};
use fieldsmith_study::{FileRef, ListOr};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::coils::{Coils, Torsatron};
pub use self::lines::{Axis, Connection, Direction, Island, Method, Poincare, Span, Trace};

/// A list of [x, y, z], or a file with a row for each.
pub type Points = ListOr<[Length; 3], FileRef>;

/// The magnetic field of a set of coils, and its lines.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesCase")]
pub struct Case {
    /// The error of an adaptive step, as a share of the machine's size. Default 1e-10, or 1e-8 in an interpolated
    /// field, or 1e-7 in f32.
    pub tolerance: Option<f64>,
    /// What makes the field.
    pub coils: FileRef<Coils>,
    /// Triangles at which all lines end.
    pub wall: Option<FileRef<Wall>>,
    /// Tabulates the field of the coils once, and interpolates in the table.
    pub interpolation: Option<Interpolation>,
    /// The field at chosen points.
    pub field: Option<FieldPoints>,
    /// Finds the magnetic axis. `axis = {}` is enough.
    pub axis: Option<Axis>,
    /// Finds the O- and X-points of islands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub islands: Vec<Island>,
    /// Poincaré sections and the rotational transform.
    pub poincare: Option<Poincare>,
    /// Lines from any points, for a given length.
    pub trace: Option<Trace>,
    /// The length of lines to the wall, in both directions.
    pub connection: Option<Connection>,
    /// Writes the field of each group of coils as `mgrid.nc`.
    pub export_mgrid: Option<ExportMgrid>,
}

/// Triangles at which lines end.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesWall")]
pub struct Wall {
    /// A `.dat` mesh or an STL file, in metres.
    pub file: PathBuf,
    /// How many copies of the mesh, equally spaced about the z axis, make the wall. Default 1.
    #[serde(default = "one")]
    pub copies: usize,
}

fn one() -> usize {
    1
}

/// A table of the field over one period.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesInterpolation")]
pub struct Interpolation {
    /// The least and greatest R of the table. By default, around the wall, or else the coils.
    pub r: Option<[Length; 2]>,
    /// The least and greatest Z of the table. By default, around the wall, or else the coils.
    pub z: Option<[Length; 2]>,
    /// The widest that a cell may be. Default 1/64 of the longer of those two ranges.
    pub spacing: Option<Length>,
    /// The degree of the polynomials: 3, 5 or 7. It is the only key here that applies to an mgrid file. Default 5.
    pub degree: Option<usize>,
}

/// The field at chosen points.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesFieldPoints")]
pub struct FieldPoints {
    /// A list of [x, y, z], or a file with a row for each.
    pub points: Option<Points>,
    /// A rectangle of points at one toroidal angle, on which the report draws |B|. Its rows in `field.csv` follow
    /// those of `points`, with R fastest.
    pub plane: Option<Plane>,
    /// Adds the nine derivatives of B, as the columns `dbx_dx` … `dbz_dz`.
    #[serde(default)]
    pub gradient: bool,
    /// Adds the vector potential, as the columns `ax`, `ay` and `az`.
    #[serde(default)]
    pub potential: bool,
}

/// A rectangle of points at one toroidal angle.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesPlane")]
pub struct Plane {
    /// The toroidal angle of the plane. Default 0.
    #[serde(default)]
    pub phi: Angle,
    /// The first and last R.
    pub r: [Length; 2],
    /// The first and last Z.
    pub z: [Length; 2],
    /// How many points lie along R and Z.
    pub points: [usize; 2],
}

/// The field of each group of coils, at the currents of their file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FieldLinesExportMgrid")]
pub struct ExportMgrid {
    /// The first and last R.
    pub r: [Length; 2],
    /// The first and last Z.
    pub z: [Length; 2],
    /// How many points lie along R and Z: MAKEGRID's `ir` and `jz`.
    pub points: [usize; 2],
    /// How many planes lie in a period: MAKEGRID's `kp`.
    pub planes: usize,
    /// Divides each group by its largest current, as MAKEGRID's mode S does.
    #[serde(default)]
    pub scaled: bool,
    /// Adds the vector potential.
    #[serde(default)]
    pub potential: bool,
}
