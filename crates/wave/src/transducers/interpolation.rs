//! Values between the points of the staggered lattices.

use fieldsmith_kernel::Axis;

use crate::domain::Point;
use crate::material::Label;
use crate::mesh::{Mesh, Place, shifted};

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

    /// Linear weights on a lattice. A quantity that jumps at an interface, as tangential velocity does at a
    /// free surface, is extrapolated from the home side.
    pub fn weights(&self, mesh: &Mesh, lattice: Lattice) -> Vec<(Place, f64)> {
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

/// Gives a fraction of each weight to a neighbour.
fn share(weights: Vec<(Place, f64)>, axis: Axis, side: i64, fraction: f64) -> Vec<(Place, f64)> {
    let split = |(place, weight): (Place, f64)| {
        [(place, weight * (1.0 - fraction)), (shifted(place, axis, side), weight * fraction)]
    };
    // Without the rounding of positions, these would be zero.
    weights.into_iter().flat_map(split).filter(|(_, weight)| weight.abs() > 1e-10).collect()
}

/// Whether a quantity can be interpolated between cells of two materials. Solids are welded to each other
/// but slide on fluids; only fluids share their pressure.
fn is_continuous(mesh: &Mesh, lattice: Lattice, home: Label, other: Label) -> bool {
    let (a, b) = (&mesh.palette[home], &mesh.palette[other]);
    let same_phase = b.is_matter() && a.is_solid() == b.is_solid();
    home == other || same_phase && (lattice != Lattice::Centres || !a.is_solid())
}
