//! The properties of materials, averaged onto the points of the staggered grid and weighted as `stencil` says.

use std::collections::BTreeSet;

use fieldsmith_kernel::Axis;

use super::census::{Neighbourhood, for_each_run};
use crate::material::{Label, Material, Moduli, Palette};
use crate::mesh::{Mesh, Place, shifted};
use crate::stencil::{Order, Roughness, edge_weights};

/// What each column of the table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coefficient {
    /// 1 / density, on the face normal to an axis.
    Buoyancy(Axis),
    /// Lambda, at the centre, if all materials are isotropic.
    Lambda(Response),
    /// 2 mu, likewise.
    TwoMu(Response),
    /// Otherwise, what the stretch along either of two axes, in order, adds to the normal stress along the other.
    Normal(Response, Axis, Axis),
    /// Mu, on the edge between the faces normal to two axes.
    Mu(Response, Axis, Axis),
    /// At fourth order, k / w in the derivative of the first axis's component along the second.
    Correction(Axis, Axis),
}

/// Whether a modulus multiplies strain, or is the viscosity that multiplies its rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Elastic,
    Viscous,
}

/// Each two different axes, once.
pub fn axis_pairs(axes: &[Axis]) -> impl Iterator<Item = (Axis, Axis)> + '_ {
    axes.iter().flat_map(|&a| axes.iter().filter(move |&&b| a < b).map(move |&b| (a, b)))
}

/// 1 / the mean density of two cells. A free surface so has half a cell's mass; empty space does not move.
fn buoyancy_between([low, high]: [(Label, Roughness); 2], axis: Axis, palette: &Palette) -> f64 {
    let mass = |(label, roughness): (Label, Roughness), side| {
        palette[label].density * roughness.half_volume(axis, side)
    };
    let density = mass(low, 1) + mass(high, -1);
    if density > 0.0 { 1.0 / density } else { 0.0 }
}

/// 1 / density on the low face of a cell.
pub fn buoyancy(mesh: &Mesh, place: Place, axis: Axis) -> f64 {
    let cells =
        [shifted(place, axis, -1), place].map(|place| (mesh.label(place), Roughness::at(mesh, place)));
    buoyancy_between(cells, axis, &mesh.palette)
}

/// 1 / density on the faces normal to an axis, along one row of cells.
pub fn face_buoyancies(mesh: &Mesh, axis: Axis, y: usize, z: usize) -> Vec<f64> {
    let mut buoyancies = vec![0.0; mesh.grid.extents()[0]];
    for_each_run(mesh, [y, z], |run, cells| {
        buoyancies[run].fill(Coefficient::Buoyancy(axis).of(&cells, &mesh.palette));
    });
    buoyancies
}

/// Zero if any value is, so that fluids and vacuum carry no shear.
fn harmonic_mean(mut values: [f64; 4]) -> f64 {
    // Sorted, mirror images of a neighbourhood round alike and share a row.
    values.sort_by(f64::total_cmp);
    if values[0] > 0.0 { 4.0 / values.iter().map(|value| value.recip()).sum::<f64>() } else { 0.0 }
}

impl Response {
    fn moduli(self, material: &Material) -> Moduli {
        match self {
            Self::Elastic => material.elastic(),
            Self::Viscous => material.viscous(),
        }
    }

    fn lame(self, material: &Material) -> (f64, f64) {
        let moduli = self.moduli(material);
        (moduli.normal[0][2], moduli.shear[1])
    }
}

impl Coefficient {
    /// The columns that a mesh with these materials needs.
    pub(super) fn needed(mesh: &Mesh, labels: &BTreeSet<Label>) -> Vec<Self> {
        let (axes, materials) = (mesh.axes(), labels.iter().map(|&label| &mesh.palette[label]));
        let is_lossy = materials.clone().any(Material::is_lossy);
        let is_isotropic = materials.clone().all(|material| material.orthotropy.is_none());
        let all_pairs = axes.iter().flat_map(|&a| axes.iter().map(move |&b| (a, b)));
        let mut columns: Vec<Self> = axes.iter().copied().map(Self::Buoyancy).collect();
        for response in [Response::Elastic].into_iter().chain(is_lossy.then_some(Response::Viscous)) {
            if is_isotropic {
                columns.extend([Self::Lambda(response), Self::TwoMu(response)]);
            } else {
                columns.extend(
                    all_pairs.clone().filter(|(a, b)| a <= b).map(|(a, b)| Self::Normal(response, a, b)),
                );
            }
            columns.extend(axis_pairs(axes).map(|(a, b)| Self::Mu(response, a, b)));
        }
        if mesh.domain.order == Order::Fourth {
            columns.extend(all_pairs.map(|(a, b)| Self::Correction(a, b)));
        }
        columns
    }

    /// Its value in SI units.
    pub(super) fn of(self, cells: &Neighbourhood, palette: &Palette) -> f64 {
        let (label, roughness) = cells.behind(&[]);
        let volume = || roughness.volume();
        let around = |a: Axis, b: Axis| [&[][..], &[a], &[b], &[a, b]].map(|axes| cells.behind(axes));
        let edge = |a: Axis, b: Axis| edge_weights(around(a, b).map(|(_, roughness)| roughness), [a, b]);
        match self {
            Self::Buoyancy(axis) => {
                buoyancy_between([cells.behind(&[axis]), (label, roughness)], axis, palette)
            }
            Self::Lambda(response) => volume() * response.lame(&palette[label]).0,
            Self::TwoMu(response) => volume() * 2.0 * response.lame(&palette[label]).1,
            Self::Normal(response, a, b) => {
                volume() * response.moduli(&palette[label]).normal[a.index()][b.index()]
            }
            Self::Mu(response, a, b) => {
                let moduli =
                    around(a, b).map(|(label, _)| response.moduli(&palette[label]).shear_between(a, b));
                edge(a, b).0 * harmonic_mean(moduli)
            }
            Self::Correction(a, b) if a == b => {
                f64::from(roughness.smooth(a, 0)) / (24.0 * roughness.weight(a))
            }
            Self::Correction(a, b) => edge(a, b).1[1],
        }
    }
}
