//! Gives each cell its material.

use fieldsmith_formats::mesh::{Mesh, Shape};
use fieldsmith_study::units::significant;
use fieldsmith_study::{Context, Diagnostic, quote_key};

use super::{describe_cell, selection};
use crate::case::Case;
use crate::formulas::Constants;
use crate::material::Material;

/// Beyond this ratio of bulk to shear modulus, elements with only displacements are too stiff.
const LOCKING: f64 = 100.0;

const NONE: u32 = u32::MAX;

pub struct Materials {
    /// In the order of their groups' names.
    pub list: Vec<Material>,
    /// Which of them each cell has.
    pub of_cell: Vec<u32>,
}

impl Materials {
    pub fn new(
        case: &Case,
        mesh: &Mesh,
        constants: &mut Constants,
        context: &Context,
    ) -> Result<Self, Diagnostic> {
        let paths: Vec<String> =
            case.materials.keys().map(|name| format!("materials.{}", quote_key(name))).collect();
        let (mut list, mut of_cell) = (Vec::new(), vec![NONE; mesh.cell_count()]);
        for ((name, material), path) in case.materials.iter().zip(&paths) {
            let material = Material::new(material, path, constants)?;
            let group = selection::group(mesh, name, |error| error.at_key(path, ""))?;
            if group.cells.is_empty() {
                let volumes = mesh.groups.iter().filter(|group| !group.cells.is_empty());
                return Err(Diagnostic::error(format!("the group `{name}` has no cells to give a material"))
                    .at_key(path, "")
                    .suggest("", volumes.map(|group| group.name.as_str())));
            }
            for &cell in &group.cells {
                let earlier = std::mem::replace(&mut of_cell[cell as usize], list.len() as u32);
                if earlier != NONE {
                    let cell = describe_cell(mesh, mesh.cell(cell));
                    return Err(Diagnostic::error(format!("{cell} has two materials"))
                        .at_key(path, "it is in this group")
                        .at_key(&paths[earlier as usize], "and in this one"));
                }
            }
            let shapes = group.cells.iter().map(|&cell| mesh.cell(cell).shape);
            locking(&material, shapes, path).into_iter().for_each(|warning| context.warn(warning));
            list.push(material);
        }
        let Some(bare) = of_cell.iter().position(|&material| material == NONE) else {
            return Ok(Self { list, of_cell });
        };
        let (count, bare) = (of_cell.iter().filter(|&&material| material == NONE).count(), bare as u32);
        let owners = mesh.groups.iter().filter(|group| group.cells.binary_search(&bare).is_ok());
        let owners: Vec<&str> = owners.map(|group| group.name.as_str()).collect();
        Err(Diagnostic::error(format!("{count} of the {} cells have no material", of_cell.len()))
            .at("materials", format!("the first is {}", describe_cell(mesh, mesh.cell(bare))))
            .help(match owners.is_empty() {
                true => "it is in no group; `all` stands for the whole mesh".to_owned(),
                false => format!("it is in `{}`", owners.join("`, `")),
            }))
    }
}

fn locking(material: &Material, mut shapes: impl Iterator<Item = Shape>, path: &str) -> Option<Diagnostic> {
    let ratio = Some(material.incompressibility()).filter(|&ratio| ratio > LOCKING)?;
    let shape = shapes.find(|&shape| shape != Shape::Hex8 || !material.kind.mean_dilatation)?;
    let label = format!("its bulk modulus is {} times its shear modulus", significant(ratio, 3));
    Some(
        Diagnostic::warning(format!("{} elements of this material may lock, and be too stiff", shape.name()))
            .at_key(path, label)
            .help("hex8 elements do not lock if the material has a `K` and keeps `mean_dilatation`"),
    )
}
