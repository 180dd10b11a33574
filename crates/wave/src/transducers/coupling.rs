//! The weights through which a transducer touches the grid.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use fieldsmith_kernel::{Axis, Cell};
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::Length;

use super::interpolation::{Lattice, STAIRCASE, Spot};
use super::vector::{moved, unit};
use super::{Aperture, Role, Sense, Transducer};
use crate::case::Side;
use crate::domain::Point;
use crate::material::VACUUM;
use crate::mesh::{Mesh, place_of, shifted};
use crate::stencil::{Order, stretch_weights};

/// The low face of a cell along an axis.
pub type Face = (Cell, Axis);

/// A transducer on a mesh. What it measures is the sum of its weights times the values that they lie on.
#[derive(Debug)]
pub struct Coupling {
    pub transducer: Transducer,
    /// On velocities.
    pub faces: BTreeMap<Face, f64>,
    /// On pressures.
    pub centres: BTreeMap<Cell, f64>,
    /// The area, or in 2-D the width, of its aperture that touches matter; 1 for a point.
    pub area: f64,
    /// The axis that its aperture is normal to.
    pub normal: Axis,
    /// The fraction of its aperture that touches matter.
    pub contact: f64,
}

/// A free surface, by the axis that it is normal to and the sign of the way into the specimen.
#[derive(Clone, Copy, PartialEq)]
struct Surface {
    normal: Axis,
    inward: i64,
}

impl Coupling {
    pub fn new(transducer: Transducer, mesh: &Mesh) -> Result<Self, Diagnostic> {
        let centre = centre_in_cells(mesh, transducer.position);
        let surface = (transducer.sense == Sense::Surface).then(|| {
            Surface::at(mesh, centre).or_else(|| Surface::bridged(mesh, centre, transducer.aperture))
        });
        let surface = surface.map(|found| found.ok_or_else(|| off_surface(&transducer, mesh))).transpose()?;
        let normal = match transducer.aperture {
            Aperture::Plane(normal) => normal,
            _ => surface.map_or(Axis::Z, |surface| surface.normal),
        };
        refuse_overhang(&transducer, mesh, normal)?;

        let (patches, area) = patches(mesh, transducer.aperture, centre, normal);
        let loose = if transducer.aperture == Aperture::Point { mesh.axes() } else { &[normal] };
        let locate = |point| match surface {
            Some(surface) => surface.spot(mesh, point),
            None => Spot::locate(mesh, point, loose, transducer.sense != Sense::Pressure),
        };
        let spots: Vec<(Spot, &Patch)> =
            patches.iter().filter_map(|patch| Some((locate(patch.point)?, patch))).collect();
        let touching: f64 = spots.iter().map(|(_, patch)| patch.share).sum();
        if spots.is_empty() {
            return Err(Diagnostic::error(format!("the {} lies in vacuum", transducer.role.noun()))
                .at(format!("{}.position", transducer.path), "there is no material here")
                .note(format!("it is at {}", mesh.domain.describe_point(transducer.position))));
        }
        let contact = touching / patches.iter().map(|patch| patch.share).sum::<f64>();

        let direction = match (transducer.sense, surface) {
            (Sense::Velocity(direction), _) => Some(direction),
            (_, surface) => {
                surface.map(|surface| shifted([0; 3], normal, surface.inward).map(|way| way as f64))
            }
        };
        let (faces, centres) = (BTreeMap::new(), BTreeMap::new());
        let mut coupling = Self { transducer, faces, centres, area: area * contact, normal, contact };
        for (spot, patch) in spots {
            coupling.add(mesh, spot, patch.sizes, direction, patch.share / touching);
        }
        Ok(coupling)
    }

    /// Adds a share of the velocity along a direction at one spot, or else of the pressure.
    fn add(&mut self, mesh: &Mesh, spot: Spot, sizes: Point, direction: Option<Point>, share: f64) {
        let weights = |lattice| {
            let weights = spot.weights(mesh, lattice, sizes).into_iter();
            weights.filter_map(move |(place, weight)| Some((mesh.resolve(place)?, share * weight)))
        };
        let Some(direction) = direction else {
            return weights(Lattice::Centres)
                .for_each(|(cell, weight)| *self.centres.entry(cell).or_default() += weight);
        };
        for &axis in mesh.axes().iter().filter(|axis| direction[axis.index()] != 0.0) {
            for (cell, weight) in weights(Lattice::Faces(axis)) {
                *self.faces.entry((cell, axis)).or_default() += direction[axis.index()] * weight;
            }
        }
    }

    /// The weights on faces that give the weighted sum of h div v over its centres, with a factor on the stretch of
    /// each cell along each axis.
    pub fn dilatation(&self, mesh: &Mesh, factor: impl Fn(Cell, Axis) -> f64) -> BTreeMap<Face, f64> {
        let mut faces = BTreeMap::new();
        for (&cell, weight) in &self.centres {
            for &axis in mesh.axes() {
                let weight = weight * factor(cell, axis);
                for (offset, part) in stretch_weights(mesh, place_of(cell), axis) {
                    if let Some(owner) = mesh.resolve(shifted(place_of(cell), axis, offset)) {
                        *faces.entry((owner, axis)).or_default() += part * weight;
                    }
                }
            }
        }
        faces.retain(|_, weight| *weight != 0.0);
        faces
    }
}

impl Aperture {
    /// Its sizes along the first and second axis of its plane.
    pub fn sizes(self) -> [f64; 2] {
        match self {
            Self::Point => [0.0; 2],
            Self::Rectangle(sizes) => sizes,
            Self::Disc { diameter } => [diameter; 2],
            Self::Plane(_) => [f64::INFINITY; 2],
        }
    }
}

/// A position on a free side stays on it, wherever the rounding of the cell count has moved that side.
fn centre_in_cells(mesh: &Mesh, position: Point) -> Point {
    Axis::ALL.map(|axis| {
        let (index, inside) = (axis.index(), &mesh.interior[axis.index()]);
        let is_on_free_side = |end: usize| {
            let distance = (position[index] - mesh.domain.extent[index][end]).abs();
            mesh.domain.sides[index][end] == Side::Free && distance <= 1e-9 * mesh.domain.size(axis)
        };
        match [0, 1].map(is_on_free_side) {
            _ if !mesh.axes().contains(&axis) => 0.5,
            [true, _] => inside.start as f64,
            [_, true] => inside.end as f64,
            _ => mesh.to_cells(axis, position[index]),
        }
    })
}

impl Surface {
    /// The free side of the grid that a point lies on, or else the nearest face of vacuum beside it.
    fn at(mesh: &Mesh, point: Point) -> Option<Self> {
        let all = mesh.axes().iter().rev().flat_map(|&normal| [1, -1].map(|inward| Self { normal, inward }));
        let side = all.clone().find(|&Self { normal, inward }| {
            let (inside, end) = (&mesh.interior[normal.index()], usize::from(inward < 0));
            let is_on_it = point[normal.index()] == [inside.start, inside.end][end] as f64;
            is_on_it && mesh.domain.sides[normal.index()][end] == Side::Free
        });
        side.or_else(|| {
            let Spot { point, home } = Spot::locate(mesh, point, mesh.axes(), true)?;
            let distance = |surface: &Self| {
                let face = home[surface.normal.index()] + i64::from(surface.inward < 0);
                (point[surface.normal.index()] - face as f64).abs()
            };
            let free =
                all.filter(|surface| mesh.label(shifted(home, surface.normal, -surface.inward)) == VACUUM);
            free.filter(|surface| distance(surface) <= STAIRCASE)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        })
    }

    /// The one that an aperture finds on both sides of a notch under its centre.
    fn bridged(mesh: &Mesh, centre: Point, aperture: Aperture) -> Option<Self> {
        let width = Some(aperture.sizes()[0] / mesh.spacing).filter(|width| width.is_finite())?;
        mesh.axes().iter().find_map(|&along| {
            let foot = |part: f64| Self::at(mesh, moved(centre, unit(along), part * width));
            let [before, after] = [-1.0, 1.0].map(|way| {
                [0.2, 0.45]
                    .into_iter()
                    .find_map(|part| foot(way * part).filter(|found| found.normal != along))
            });
            before.filter(|_| before == after)
        })
    }

    /// Where it passes within a cell of a point, if it does.
    fn spot(self, mesh: &Mesh, mut point: Point) -> Option<Spot> {
        let (axis, nearest) = (self.normal.index(), point[self.normal.index()].round());
        [0.0, 1.0, -1.0].into_iter().find_map(|step| {
            point[axis] = nearest + step;
            let home =
                shifted(point.map(|position| position.floor() as i64), self.normal, self.inward.min(0));
            let is_free = mesh.label(shifted(home, self.normal, -self.inward)) == VACUUM;
            (is_free && mesh.material(home).is_matter()).then_some(Spot { point, home })
        })
    }
}

/// The piece of an aperture in one cell.
#[derive(Clone, Copy)]
struct Patch {
    point: Point,
    /// In cells.
    sizes: Point,
    /// Its area, relative to the others'.
    share: f64,
}

/// Cuts an aperture along the cells. Returns the pieces and the whole area.
///
/// At second order each piece moves to the middle of its cell, and an aperture narrower than a cell is widened to
/// one, which is linear interpolation. So it is with a disc at any order.
fn patches(mesh: &Mesh, aperture: Aperture, centre: Point, normal: Axis) -> (Vec<Patch>, f64) {
    let across = mesh.axes_across(normal);
    let is_exact = mesh.domain.order == Order::Fourth && !matches!(aperture, Aperture::Disc { .. });
    let narrowest = if is_exact { 1e-3 } else { 1.0 };
    let mut patches = vec![Patch { point: centre, sizes: [0.0; 3], share: 1.0 }];
    let mut area = 1.0;
    for (axis, size) in
        across.iter().map(|axis| axis.index()).zip(aperture.sizes()).filter(|&(_, size)| size > 0.0)
    {
        let (count, reach) = (mesh.grid.extents()[axis] as f64, 0.5 * (size / mesh.spacing).max(narrowest));
        let [low, high] =
            if size.is_finite() { [centre[axis] - reach, centre[axis] + reach] } else { [0.0, count] };
        area *= if size.is_finite() { size } else { count * mesh.spacing };
        let cut = |mut patch: Patch| {
            (low.floor() as i64..high.ceil() as i64).map(move |cell| {
                let (from, to) = (low.max(cell as f64), high.min(cell as f64 + 1.0));
                (patch.point[axis], patch.sizes[axis]) =
                    if is_exact { (0.5 * (from + to), to - from) } else { (cell as f64 + 0.5, 0.0) };
                Patch { share: patch.share * (to - from), ..patch }
            })
        };
        patches = patches.into_iter().flat_map(cut).collect();
    }
    if let Aperture::Disc { diameter } = aperture {
        let radius = 0.5 * (diameter / mesh.spacing).max(1.0);
        for Patch { point, share, .. } in &mut patches {
            *share =
                disc_cover([0, 1].map(|at| point[across[at].index()] - centre[across[at].index()]), radius);
        }
        area *= PI / 4.0;
    }
    patches.retain(|patch| patch.share > 1e-9);
    (patches, area)
}

/// The fraction of a cell that a disc covers, given the cell's offset from its centre.
fn disc_cover([first, second]: [f64; 2], radius: f64) -> f64 {
    let half_chord = |at: f64| ((radius - at) * (radius + at)).sqrt();
    let under_arc = |at: f64| 0.5 * (at * half_chord(at) + radius * radius * at.atan2(half_chord(at)));
    // The signed area of the disc within the rectangle between its centre and a corner.
    let up_to = |a: f64, b: f64| {
        let [width, height] = [a, b].map(|side| side.abs().min(radius));
        let flat = half_chord(height).min(width);
        (a * b).signum() * (flat * height + (under_arc(width) - under_arc(flat)))
    };
    let column = |a: f64| up_to(a, second + 0.5) - up_to(a, second - 0.5);
    column(first + 0.5) - column(first - 0.5)
}

fn refuse_overhang(transducer: &Transducer, mesh: &Mesh, normal: Axis) -> Result<(), Diagnostic> {
    let domain = &mesh.domain;
    for (axis, size) in mesh.axes_across(normal).into_iter().zip(transducer.aperture.sizes()) {
        let is_periodic = mesh.grid.is_periodic(axis);
        let [low, high] = domain.extent[axis.index()];
        let middle = if is_periodic { 0.5 * (low + high) } else { transducer.position[axis.index()] };
        let ends = [middle - 0.5 * size, middle + 0.5 * size];
        if size.is_finite() && !ends.iter().all(|&end| domain.spans(axis, end)) {
            let [from, to] = ends.map(Length);
            return Err(Diagnostic::error(format!(
                "the {} reaches outside the grid",
                transducer.role.noun()
            ))
            .at(&transducer.path, format!("along {axis} it covers {from:.6} to {to:.6}"))
            .note(domain.describe_extent(axis)));
        }
    }
    Ok(())
}

fn off_surface(transducer: &Transducer, mesh: &Mesh) -> Diagnostic {
    let noun = if transducer.role == Role::Source { "pressure source" } else { transducer.role.noun() };
    let place = mesh.domain.describe_point(transducer.position);
    Diagnostic::error(format!("the {noun} is not on a free surface"))
        .at(format!("{}.position", transducer.path), format!("no material meets vacuum at {place}"))
        .help("put it on a side that `boundaries` makes \"free\", or on the face of a void")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_under_a_disc_add_up_to_its_area() {
        assert!((disc_cover([0.5, -0.5], 1.0) - PI / 4.0).abs() < 1e-15);
        let offsets = |shift: f64| (-9..=9).map(move |cell| f64::from(cell) + shift);
        let covers = offsets(0.3).flat_map(|a| offsets(-0.5).map(move |b| disc_cover([a, b], 6.25)));
        assert!(covers.clone().all(|cover| (-1e-12..=1.0 + 1e-12).contains(&cover)));
        assert!((covers.sum::<f64>() - PI * 6.25 * 6.25).abs() < 1e-10);
    }
}
