//! Probes as sheets of point forces, which can face any way, bend, and lie within matter. The same points
//! listen, with the same weights.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use rayon::prelude::*;

use super::vector::{cross, dot, leaning, moved, nearest_axis, normalised, turned};
use super::{Aperture, Coupling, Sense, Transducer};
use crate::case::{Apodisation, DriveKind};
use crate::domain::Point;
use crate::material::Material;
use crate::mesh::Mesh;

/// So many cells from a sheet, its beam is clear of any staircase that the sheet lies on.
const CLEAR_CELLS: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct Sheet {
    /// Unit vectors along its beam, and along its width.
    pub axis: Point,
    pub along: Point,
    /// Which way a shear probe pushes. Others push along their normal.
    pub polarisation: Option<Point>,
    /// Its radius of curvature.
    pub focal_length: Option<f64>,
    pub apodisation: Apodisation,
    pub drive: DriveKind,
    /// Whether it bends to a surface that it stands on.
    pub conforms: bool,
}

/// One point of a sheet.
#[derive(Clone, Copy)]
struct Patch {
    position: Point,
    push: Point,
    area: f64,
}

impl Apodisation {
    /// The weight at a place across an aperture, whose edges are at ±1.
    pub fn weight(self, place: f64) -> f64 {
        let ripple = [0.0, 0.5, 0.46][self as usize];
        1.0 - ripple + ripple * (PI * place).cos()
    }
}

impl Sheet {
    pub fn turned(self, angle: f64) -> Self {
        let turn = |vector| turned(vector, angle);
        Self {
            axis: turn(self.axis),
            along: turn(self.along),
            polarisation: self.polarisation.map(turn),
            ..self
        }
    }

    /// Its point at some distances along its width and length, and the normal there. A focused disc is a cap
    /// of a sphere, and a focused rectangle part of a cylinder.
    pub fn at(&self, centre: Point, aperture: Aperture, [first, second]: [f64; 2]) -> (Point, Point) {
        let across = cross(self.axis, self.along);
        let flat = moved(moved(centre, self.along, first), across, second);
        let Some(radius) = self.focal_length else { return (flat, self.axis) };
        let bent = if matches!(aperture, Aperture::Disc { .. }) { second } else { 0.0 };
        let inward = normalised(moved(moved([0.0; 3], self.along, -first), across, -bent));
        let angle = (first.hypot(bent) / radius).asin();
        let normal = inward.map_or(self.axis, |inward| leaning(self.axis, inward, angle));
        (moved(flat, self.axis, radius * (1.0 - angle.cos())), normal)
    }

    fn patches(&self, transducer: &Transducer, mesh: &Mesh) -> Vec<Patch> {
        let (is_3d, sizes) = (mesh.axes().len() == 3, transducer.aperture.sizes());
        let points_per_cell = if is_3d { 2.0 } else { 4.0 };
        let mut counts = sizes.map(|size| (points_per_cell * size / mesh.spacing).ceil().max(1.0) as usize);
        let mut area = sizes[0] / counts[0] as f64;
        if is_3d {
            area *= sizes[1] / counts[1] as f64;
        } else {
            counts[1] = 1;
        }
        let places = |count: usize| (0..count).map(move |point| (2 * point + 1) as f64 / count as f64 - 1.0);
        let places = places(counts[0]).flat_map(|first| places(counts[1]).map(move |second| [first, second]));
        let patch = |[first, second]: [f64; 2]| {
            let weight = match transducer.aperture {
                Aperture::Disc { .. } if first.hypot(second) > 1.0 => return None,
                Aperture::Disc { .. } => self.apodisation.weight(first.hypot(second)),
                _ => self.apodisation.weight(first) * self.apodisation.weight(second),
            };
            let offsets = [0.5 * first * sizes[0], 0.5 * second * sizes[1]];
            let (position, normal) = self.at(transducer.position, transducer.aperture, offsets);
            let area = weight * area / dot(normal, self.axis);
            Some(Patch { position, push: self.polarisation.unwrap_or(normal), area })
        };
        places.filter_map(patch).collect()
    }

    /// The force on each unit of area, for each unit of signal. What lies behind takes its share of it.
    fn gain(&self, ahead: &Material, behind: &Material) -> f64 {
        let impedance = |material: &Material| match self.polarisation {
            _ if !material.is_matter() => 0.0,
            Some(_) => material.density * material.vs,
            None => material.impedance(),
        };
        let load = impedance(ahead) + impedance(behind);
        if self.drive == DriveKind::Velocity { load } else { load / impedance(ahead) }
    }

    /// Moves a point along the beam to the surface of matter, if that is near.
    fn settle(&self, mesh: &Mesh, point: Point, width: f64) -> Option<Point> {
        let step = 0.25 * mesh.spacing;
        let is_matter =
            |steps: i64| material_at(mesh, moved(point, self.axis, steps as f64 * step)).is_matter();
        let reach = (0.25 * width / step) as i64 + 8;
        let first_inside = match is_matter(0) {
            true => -(0..reach).find(|&steps| !is_matter(-steps - 1))?,
            false => (1..=reach).find(|&steps| is_matter(steps))?,
        };
        Some(moved(point, self.axis, (first_inside as f64 - 0.5) * step))
    }
}

fn material_at(mesh: &Mesh, point: Point) -> &Material {
    let cell =
        |axis| if mesh.axes().contains(&axis) { mesh.to_cells(axis, point[axis.index()]) } else { 0.0 };
    mesh.material(Axis::ALL.map(|axis| cell(axis).floor() as i64))
}

/// The weights of any transducer.
pub fn couple(transducer: Transducer, mesh: &Mesh) -> Result<Coupling, Diagnostic> {
    let Some(sheet) = transducer.sheet else { return Coupling::new(transducer, mesh) };
    let (noun, [width, _]) = (transducer.role.noun(), transducer.aperture.sizes());
    let place = |point| mesh.domain.describe_point(point);
    let off_specimen = || {
        Diagnostic::error(format!("the {noun} is off the specimen"))
            .at(format!("{}.position", transducer.path), "there is no material in front of it")
            .note(format!("it is at {}", place(transducer.position)))
    };
    let outside = |point: Point| {
        mesh.axes()
            .iter()
            .find(|&&axis| !mesh.grid.is_periodic(axis) && !mesh.domain.spans(axis, point[axis.index()]))
    };
    let overhang = |label: String, axis: Axis| {
        let error = Diagnostic::error(format!("the {noun} reaches outside the grid"));
        error.at(&transducer.path, label).note(mesh.domain.describe_extent(axis))
    };
    let diagonal = mesh.domain.diagonal_of(mesh.domain.extent).unwrap_or(0.0);
    if transducer.aperture.sizes().iter().any(|&size| size > diagonal) {
        return Err(overhang("it is larger than the whole extent".into(), nearest_axis(sheet.along)));
    }

    let beside = |part: f64| {
        let point = moved(transducer.position, sheet.along, part * width);
        [1.0, -1.0].map(|way| material_at(mesh, moved(point, sheet.axis, way * CLEAR_CELLS * mesh.spacing)))
    };
    // Its middle may lie over a crack or a notch.
    let mut feet = [0.2, -0.2, 0.45, -0.45].into_iter().map(beside);
    let [ahead, behind] = Some(beside(0.0))
        .filter(|[ahead, _]| ahead.is_matter())
        .or_else(|| feet.find(|[ahead, behind]| ahead.is_matter() && !behind.is_matter()))
        .ok_or_else(off_specimen)?;
    if sheet.polarisation.is_some() && !ahead.is_solid() {
        return Err(Diagnostic::error(format!("a shear {noun} needs a solid"))
            .at(format!("{}.wave", transducer.path), format!("{} carries no shear waves", ahead.name)));
    }
    let mut patches = sheet.patches(&transducer, mesh);
    let whole: f64 = patches.iter().map(|patch| patch.area).sum();
    if sheet.conforms && !behind.is_matter() {
        let settled =
            |patch: Patch| Some(Patch { position: sheet.settle(mesh, patch.position, width)?, ..patch });
        patches = patches.into_par_iter().filter_map(settled).collect();
    } else if let Some((point, &axis)) =
        patches.iter().find_map(|patch| Some((patch.position, outside(patch.position)?)))
    {
        return Err(overhang(format!("part of it is at {}", place(point)), axis));
    }

    let point = |patch: &Patch| {
        let (position, sense) = (patch.position, Sense::Velocity(patch.push));
        let point = Transducer::new(transducer.role, String::new(), position, sense, Aperture::Point);
        Some((Coupling::new(point, mesh).ok()?, patch.area))
    };
    let (mut faces, mut touching, mut any) = (BTreeMap::new(), 0.0, None);
    for some in patches.chunks(4096) {
        for (part, area) in some.par_iter().filter_map(point).collect::<Vec<_>>() {
            part.faces.iter().for_each(|(&face, weight)| *faces.entry(face).or_insert(0.0) += area * weight);
            (touching, any) = (touching + area, Some(part));
        }
    }
    let any = any.ok_or_else(off_specimen)?;
    faces.values_mut().for_each(|weight| *weight /= touching);
    let (area, normal) = (touching * sheet.gain(ahead, behind), nearest_axis(sheet.axis));
    Ok(Coupling { transducer, faces, area, normal, contact: touching / whole, ..any })
}
