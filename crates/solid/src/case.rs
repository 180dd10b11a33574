//! The keys of a solid case. Their descriptions become the JSON Schema that editors show.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fieldsmith_formats::mesh::Shape;
use fieldsmith_study::field::{Definitions, Expression};
use fieldsmith_study::keys::optional_file;
use fieldsmith_study::{FileRef, OneOrMany};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The static equilibrium of a hyperelastic part. Numbers are in the mesh's own consistent units.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SolidCase")]
pub struct Case {
    /// Results are wanted at so many equal steps of the load factor t, up to 1000. More steps are taken as needed.
    /// Default 1.
    pub steps: Option<usize>,
    /// The 2-norm of the residual to reach, over that of the applied forces, or of the reactions if that is larger.
    /// Default 1e-8.
    pub tolerance: Option<f64>,
    /// The most Newton iterations of one step, after which it is halved. Default 25.
    pub max_iterations: Option<usize>,
    /// How to solve the linear systems.
    #[serde(default)]
    pub method: Method,
    /// A Gmsh or Abaqus file, or a box.
    pub mesh: FileRef<MeshCase>,
    /// Names for numbers and formulas.
    #[serde(default, skip_serializing_if = "Definitions::is_empty")]
    pub definitions: Definitions,
    /// Up to 1000 named places in the undeformed part, whose displacement is reported. They need not be nodes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub points: BTreeMap<String, [Expression; 3]>,
    /// The material of each group of cells, under the group's name. Every cell needs exactly one.
    pub materials: BTreeMap<String, MaterialCase>,
    /// Prescribed displacements. Constraints may share nodes if they agree there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<ConstraintCase>,
    /// Forces and pressures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loads: Vec<LoadCase>,
}

/// How to solve the linear systems.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SolidMethod")]
pub enum Method {
    /// Factorise while that is cheap, and otherwise use multigrid.
    #[default]
    Auto,
    /// A sparse factorisation on the host.
    Direct,
    /// Krylov iterations with multigrid, on the device.
    Multigrid,
}

/// A mesh file, or a box with the groups `body` and `x_min` … `z_max`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SolidMesh")]
pub struct MeshCase {
    /// A mesh in Gmsh's format 4.1 or 2.2, or an Abaqus deck.
    #[serde(default, deserialize_with = "optional_file", skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    /// In place of a file, the ends of a box along x.
    pub x: Option<[f64; 2]>,
    /// The ends of the box along y.
    pub y: Option<[f64; 2]>,
    /// The ends of the box along z.
    pub z: Option<[f64; 2]>,
    /// How many bricks lie along x, y and z. For tetrahedra each is cut into six.
    pub cells: Option<[usize; 3]>,
    /// The element of the box. Default `hex8`.
    pub element: Option<Element>,
}

/// The elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SolidElement")]
pub enum Element {
    /// Linear tetrahedra.
    Tet4,
    /// Quadratic tetrahedra.
    Tet10,
    /// Trilinear hexahedra.
    Hex8,
    /// Serendipity hexahedra.
    Hex20,
    /// Triquadratic hexahedra.
    Hex27,
}

impl Element {
    /// Its shape in a mesh.
    pub fn shape(self) -> Shape {
        Shape::ALL[self as usize]
    }
}

/// The built-in energies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SolidModel")]
pub enum Model {
    /// St. Venant-Kirchhoff, with `E` and `nu`, or `mu` and `lambda`.
    Stvk,
    /// Compressible neo-Hookean, with `mu` and `lambda`, or `E` and `nu`.
    NeoHookeLog,
    /// Neo-Hookean, with `mu` and `K`, or `E` and `nu`.
    NeoHooke,
    /// Mooney-Rivlin, with `C10`, `C01` and `K`.
    MooneyRivlin,
    /// Yeoh, with `C10`, `C20`, `C30` and `K`.
    Yeoh,
    /// Ogden, with `K` and lists `mu` and `alpha` of 1 to 6 terms.
    Ogden,
    /// Holzapfel-Gasser-Ogden, with `mu`, `K`, `k1`, `k2`, `kappa` and `fibres`.
    Hgo,
}

/// A built-in `model` with its parameters, or an `energy` of your own.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SolidMaterial")]
pub struct MaterialCase {
    /// A built-in energy.
    pub model: Option<Model>,
    /// In place of `model`, a formula for the energy in each unit of undeformed volume, in `I1`, `I2`, `I3`,
    /// `I1bar`, `I2bar`, `J` and the `parameters`.
    pub energy: Option<String>,
    /// Young's modulus.
    #[serde(rename = "E")]
    pub young: Option<Expression>,
    /// Poisson's ratio.
    pub nu: Option<Expression>,
    /// The shear modulus. For Ogden's model, it lists each term's share.
    pub mu: Option<OneOrMany<Expression>>,
    /// Lamé's first parameter.
    pub lambda: Option<Expression>,
    /// The bulk modulus, which adds K/2 (J − 1)² to the energy.
    #[serde(rename = "K")]
    pub bulk: Option<Expression>,
    /// The factor of Ī₁ − 3.
    #[serde(rename = "C10")]
    pub c10: Option<Expression>,
    /// The factor of Ī₂ − 3.
    #[serde(rename = "C01")]
    pub c01: Option<Expression>,
    /// The factor of (Ī₁ − 3)². Default 0.
    #[serde(rename = "C20")]
    pub c20: Option<Expression>,
    /// The factor of (Ī₁ − 3)³. Default 0.
    #[serde(rename = "C30")]
    pub c30: Option<Expression>,
    /// Ogden's exponents.
    pub alpha: Option<OneOrMany<Expression>>,
    /// The modulus of the fibres.
    pub k1: Option<Expression>,
    /// How fast the fibres stiffen.
    pub k2: Option<Expression>,
    /// The dispersion of the fibres, from 0 to 1/3. Default 0.
    pub kappa: Option<Expression>,
    /// The directions of 1 to 6 families of fibres in the undeformed part. Each is the same throughout the group.
    pub fibres: Option<Vec<[Expression; 3]>>,
    /// Whether hex8 cells take their mean J in K/2 (J − 1)², which keeps them from locking. Default `true`.
    pub mean_dilatation: Option<bool>,
    /// Names for use in `energy`: numbers, or formulas in each other and the invariants. Changing a number here
    /// compiles nothing.
    #[serde(default, skip_serializing_if = "Definitions::is_empty")]
    pub parameters: Definitions,
}

impl MaterialCase {
    /// The keys of the parameters that it has.
    pub(crate) fn given_parameters(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("E", self.young.is_some()),
            ("nu", self.nu.is_some()),
            ("mu", self.mu.is_some()),
            ("lambda", self.lambda.is_some()),
            ("K", self.bulk.is_some()),
            ("C10", self.c10.is_some()),
            ("C01", self.c01.is_some()),
            ("C20", self.c20.is_some()),
            ("C30", self.c30.is_some()),
            ("alpha", self.alpha.is_some()),
            ("k1", self.k1.is_some()),
            ("k2", self.k2.is_some()),
            ("kappa", self.kappa.is_some()),
            ("fibres", self.fibres.is_some()),
            ("parameters", !self.parameters.is_empty()),
        ];
        keys.into_iter().filter_map(|(key, is_given)| is_given.then_some(key))
    }
}

/// Prescribes displacements at the nodes of a group.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SolidConstraint")]
pub struct ConstraintCase {
    /// The group of the mesh whose nodes are constrained.
    pub group: String,
    /// A condition in x, y and z, such as `"abs(x - 60) < 1e-6"`. Only the nodes that meet it are kept.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// The name under which the reaction is reported. Constraints of one name are summed. By default, the group's.
    pub name: Option<String>,
    /// The components to prescribe. Those that are left out are free.
    pub displacement: Components,
}

/// Numbers, or formulas in x, y, z and the load factor t. A value without t grows in proportion to t.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SolidComponents")]
pub struct Components {
    /// The displacement along x. By default, free.
    pub x: Option<Expression>,
    /// The displacement along y. By default, free.
    pub y: Option<Expression>,
    /// The displacement along z. By default, free.
    pub z: Option<Expression>,
}

/// A load has one of `traction`, `force`, `body_force` and `pressure`. A value without the load factor t grows in
/// proportion to t.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SolidLoad")]
pub struct LoadCase {
    /// The group of the mesh on which the load acts.
    pub group: String,
    /// A condition in x, y and z, which keeps the faces or cells whose nodes all meet it. From a group of cells it
    /// can pick boundary faces.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// A force of fixed direction for each unit of undeformed area.
    pub traction: Option<[Expression; 3]>,
    /// A total force of fixed direction. It is spread evenly over the group's cells, or else its faces, or else its
    /// nodes. A face that Abaqus/CAE lists with its cells counts as a face.
    pub force: Option<[Expression; 3]>,
    /// A force of fixed direction for each unit of undeformed volume.
    pub body_force: Option<[Expression; 3]>,
    /// A pressure that follows the deformed faces, and pushes into the solid.
    pub pressure: Option<Expression>,
}
