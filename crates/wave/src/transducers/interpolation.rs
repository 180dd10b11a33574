//! Values between the points of the staggered lattices.

use std::ops::RangeInclusive;

use fieldsmith_kernel::Axis;

use crate::domain::Point;
use crate::material::Label;
use crate::mesh::{Mesh, Place, shifted};
use crate::stencil::{Order, is_sharp};

/// A point this close to a face, in cells, lies on it.
const ON_FACE: f64 = 1e-6;

/// No point of a smooth surface is farther than this, in cells, from its staircase.
pub const STAIRCASE: f64 = 0.75;

/// Where a quantity is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lattice {
    /// Velocity along an axis.
    Faces(Axis),
    /// Pressure.
    Centres,
}

/// A point, in cells, and the cell of matter whose side of any interface it takes.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub point: Point,
    pub home: Place,
}

impl Spot {
    /// Finds matter at a point, or else just beside it along the `loose` axes. On an interface, the point
    /// goes to the solid or to the fluid, as preferred.
    pub fn locate(mesh: &Mesh, point: Point, loose: &[Axis], prefers_solid: bool) -> Option<Self> {
        [ON_FACE, STAIRCASE].into_iter().find_map(|reach| {
            let [xs, ys, zs] = Axis::ALL.map(|axis| {
                let (middle, reach) = (point[axis.index()], if loose.contains(&axis) { reach } else { 0.0 });
                ((middle - reach).floor() as i64..=(middle + reach).floor() as i64).rev()
            });
            let homes = zs.flat_map(|z| ys.clone().map(move |y| (y, z)));
            let homes = homes.flat_map(|(y, z)| xs.clone().map(move |x| [x, y, z]));
            let candidates = homes.filter_map(|home| {
                let inside =
                    [0, 1, 2].map(|axis| point[axis].clamp(home[axis] as f64, home[axis] as f64 + 1.0));
                let distance = (0..3).map(|axis| inside[axis] - point[axis]).fold(0.0, f64::hypot);
                let material = mesh.material(home);
                let rank = ((distance / (4.0 * ON_FACE)) as u64, material.is_solid() != prefers_solid);
                (material.is_matter() && distance <= STAIRCASE)
                    .then_some((rank, Self { point: inside, home }))
            });
            candidates.min_by_key(|&(rank, _)| rank).map(|(_, spot)| spot)
        })
    }

    /// The weights on a lattice, of the order of the scheme, that give the mean over a small box around the point.
    pub fn weights(&self, mesh: &Mesh, lattice: Lattice, sizes: Point) -> Vec<(Place, f64)> {
        let cubic = (mesh.domain.order == Order::Fourth).then(|| self.cubic_weights(mesh, lattice, sizes));
        cubic.flatten().unwrap_or_else(|| self.linear_weights(mesh, lattice))
    }

    /// Beside a sharp interface they are one-sided and quadratic. In a corner of a staircase there are none.
    fn cubic_weights(&self, mesh: &Mesh, lattice: Lattice, sizes: Point) -> Option<Vec<(Place, f64)>> {
        let home = mesh.label(self.home);
        let is_smooth = |place: Place| {
            let other = mesh.label(place);
            is_continuous(mesh, lattice, home, other) && !is_sharp(&mesh.palette[home], &mesh.palette[other])
        };
        // Each with the cell whose material it sees.
        let mut weights = vec![(self.home, self.home, 1.0)];
        for &axis in mesh.axes() {
            let is_on_faces = lattice == Lattice::Faces(axis);
            let [first_cell, last_cell] = [-1, 1].map(|way| {
                way * (1..=2).take_while(|step| is_smooth(shifted(self.home, axis, way * step))).count()
                    as i64
            });
            let at = self.point[axis.index()]
                - self.home[axis.index()] as f64
                - if is_on_faces { 0.0 } else { 0.5 };
            let (below, last_node) =
                (if is_on_faces { 0 } else { at.floor() as i64 }, last_cell + i64::from(is_on_faces));
            let (first, last) = ((below - 1).max(first_cell), (below + 2).min(last_node));
            let nodes = first.min(last - 2).max(first_cell)..=last.max(first + 2).min(last_node);
            let factors =
                nodes.clone().map(|node| (node, mean_of_basis(node, &nodes, at, sizes[axis.index()])));
            let factors: Vec<(i64, f64)> = factors.filter(|(_, factor)| factor.abs() > 1e-10).collect();
            let spread = |(place, cell, weight): (Place, Place, f64)| {
                factors.iter().map(move |&(node, factor)| {
                    (shifted(place, axis, node), shifted(cell, axis, node.min(last_cell)), weight * factor)
                })
            };
            weights = weights.into_iter().flat_map(spread).collect();
        }
        weights.into_iter().map(|(place, cell, weight)| is_smooth(cell).then_some((place, weight))).collect()
    }

    /// A quantity that jumps at an interface, as tangential velocity does at a
    /// free surface, is extrapolated from the home side.
    fn linear_weights(&self, mesh: &Mesh, lattice: Lattice) -> Vec<(Place, f64)> {
        let home = mesh.label(self.home);
        let is_continuous = |place: Place| is_continuous(mesh, lattice, home, mesh.label(place));
        let mut weights = vec![(self.home, 1.0)];
        for &axis in mesh.axes().iter().filter(|&&axis| lattice != Lattice::Faces(axis)) {
            let offset = self.point[axis.index()] - (self.home[axis.index()] as f64 + 0.5);
            let mut sides = [1, -1].map(|way| way * offset.signum() as i64).into_iter();
            if let Some(side) = sides.find(|&side| is_continuous(shifted(self.home, axis, side))) {
                weights = share(weights, axis, side, offset * side as f64);
            }
        }
        weights.retain(|&(place, _)| is_continuous(place));
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        weights.iter_mut().for_each(|(_, weight)| *weight /= total);
        match lattice {
            Lattice::Centres => weights,
            Lattice::Faces(axis) => {
                share(weights, axis, 1, self.point[axis.index()] - self.home[axis.index()] as f64)
            }
        }
    }
}

/// The mean of Lagrange's polynomial for one node over an interval. Two Gauss points make it exact for a cubic.
fn mean_of_basis(node: i64, nodes: &RangeInclusive<i64>, middle: f64, length: f64) -> f64 {
    let basis = |at: f64| {
        let others = nodes.clone().filter(|&other| other != node);
        others.map(|other| (at - other as f64) / (node - other) as f64).product::<f64>()
    };
    let reach = length / 12_f64.sqrt();
    0.5 * (basis(middle - reach) + basis(middle + reach))
}

/// Gives a fraction of each weight to a neighbour.
fn share(weights: Vec<(Place, f64)>, axis: Axis, side: i64, fraction: f64) -> Vec<(Place, f64)> {
    let split = |(place, weight): (Place, f64)| {
        [(place, weight * (1.0 - fraction)), (shifted(place, axis, side), weight * fraction)]
    };
    // Without the rounding of positions, these would be zero.
    weights.into_iter().flat_map(split).filter(|(_, weight)| weight.abs() > 1e-10).collect()
}

/// Whether a quantity can be interpolated between cells of two materials. Solids are welded to each other
/// but slide on fluids; only fluids, and the gradual levels of a map, share their pressure.
fn is_continuous(mesh: &Mesh, lattice: Lattice, home: Label, other: Label) -> bool {
    let (a, b) = (&mesh.palette[home], &mesh.palette[other]);
    let same_phase = b.is_matter() && a.is_solid() == b.is_solid();
    let is_gradual = mesh.palette.is_level(home) && mesh.palette.is_level(other) && !is_sharp(a, b);
    home == other || same_phase && (lattice != Lattice::Centres || !a.is_solid() || is_gradual)
}
