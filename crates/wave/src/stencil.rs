//! Differences of fourth order, and how they end at surfaces and sharp interfaces.
//!
//! With d the plain difference at a point, and d- and d+ those at its neighbours along the same axis, strain is
//!
//! ```text
//! G u = d + (k / w) (2 d - d- - d+)
//! ```
//!
//! where k = 1/24 gives the usual weights 9/8 and -1/24. A cell is *rough* along an axis if one of its two faces
//! is a sharp interface, and k = 0 at any point that touches a rough cell, so no difference reaches across one.
//!
//! Stress is weighted by the volume that its point stands for, and force is minus the transpose of G applied to
//! that. The operator is thus symmetric and conserves an energy, whatever the geometry. The weights along an axis
//! follow from asking that a uniform stress exerts no force, and a linear one a uniform acceleration:
//!
//! ```text
//! w = 1 + k- - 2 k + k+        from a surface inward, 25/24, 23/24, 1, ...
//! masses of the faces          11/24, 1, 25/24, 1, ...
//! ```
//!
//! These are the midpoint and trapezoidal rules without their errors at the ends, which leaves an error of third
//! order in waves along a flat surface. Where the surface is free or wet, shear stress grows from zero, so the
//! weights of its first two points count at that order only. There they are 7/6 and 1, which cancels most of the
//! error for the Poisson ratios of metals and plastics.
//!
//! Where no cell is rough, as at second order, every weight is exactly 1.

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;

use crate::case::Grid;
use crate::material::{Label, Material};
use crate::mesh::{Mesh, Place, shifted};

/// Strain jumps by about the ratio of two moduli. Up to this contrast, a long difference does better across the
/// jump than a short one beside it.
const SHARP_CONTRAST: f64 = 2.0;

/// The order of accuracy in space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Second,
    Fourth,
}

impl Order {
    /// Reads it, and fills in its default.
    pub fn read(grid: &mut Grid) -> Result<Self, Diagnostic> {
        match *grid.order.get_or_insert(2) {
            2 => Ok(Self::Second),
            4 => Ok(Self::Fourth),
            _ => {
                Err(Diagnostic::error("`order` must be 2 or 4")
                    .at("grid.order", "no other scheme is available"))
            }
        }
    }
}

/// Whether two materials differ too much for a difference to span both. Solids, fluids and vacuum always do.
pub fn is_sharp(a: &Material, b: &Material) -> bool {
    let differ = |a: f64, b: f64| a > SHARP_CONTRAST * b || b > SHARP_CONTRAST * a;
    differ(a.density, b.density)
        || differ(a.impedance(), b.impedance())
        || differ(a.density * a.vs, b.density * b.vs)
}

/// Three bits for each axis: whether the cell before, a cell itself and the one after are rough along it. One
/// more says that a sharp face near it welds two solids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Roughness(pub u16);

/// The four faces that decide it along an axis, each by the offset of the cell that owns it.
const FACES: [i64; 4] = [-1, 0, 1, 2];

impl Roughness {
    const WELDED: u16 = 1 << 9;

    /// What the face between two materials adds.
    fn of_face(low: &Material, high: &Material, axis: Axis, owner: i64) -> u16 {
        let cells = ((0b11 << (owner + 1)) >> 1 & 0b111) << (3 * axis.index());
        match is_sharp(low, high) {
            true if low.is_solid() && high.is_solid() => cells | Self::WELDED,
            true => cells,
            false => 0,
        }
    }

    pub fn at(mesh: &Mesh, place: Place) -> Self {
        if mesh.domain.order == Order::Second {
            return Self::default();
        }
        let faces = mesh.axes().iter().flat_map(|&axis| FACES.map(|owner| (axis, owner)));
        Self(faces.fold(0, |bits, (axis, owner)| {
            let [low, high] = [owner - 1, owner].map(|offset| mesh.material(shifted(place, axis, offset)));
            bits | Self::of_face(low, high, axis, owner)
        }))
    }

    /// 24 k, for the cell at an offset of -1, 0 or 1.
    pub fn smooth(self, axis: Axis, offset: i64) -> i32 {
        i32::from(self.0 >> (3 * axis.index() as i64 + offset + 1) & 1 == 0)
    }

    /// w, at the centre of the cell.
    pub fn weight(self, axis: Axis) -> f64 {
        weight([-1, 0, 1].map(|offset| self.smooth(axis, offset)))
    }

    /// The volume, in cells, that the centre of the cell stands for.
    pub fn volume(self) -> f64 {
        Axis::ALL.map(|axis| self.weight(axis)).into_iter().product()
    }

    /// The volume, in cells, whose mass the cell gives to its low (-1) or high (1) face along an axis.
    pub fn half_volume(self, axis: Axis, side: i64) -> f64 {
        let across = Axis::ALL.into_iter().filter(|&other| other != axis).map(|other| self.weight(other));
        f64::from(12 + self.smooth(axis, side) - self.smooth(axis, -side)) / 24.0 * across.product::<f64>()
    }
}

/// w, given 24 k at a point and its two neighbours.
fn weight([before, own, after]: [i32; 3]) -> f64 {
    f64::from(24 + before - 2 * own + after) / 24.0
}

/// The volume, in cells, that the edge between four cells stands for, and k / w along each of its two axes.
pub fn edge_weights(around: [Roughness; 4], axes: [Axis; 2]) -> (f64, [f64; 2]) {
    let along = Axis::ALL[3 - axes[0].index() - axes[1].index()];
    let length = around.iter().map(|cell| cell.weight(along)).sum::<f64>() / 4.0;
    let smooth = axes.map(|axis| {
        [-1, 0, 1].map(|offset| i32::from(around.iter().all(|cell| cell.smooth(axis, offset) == 1)))
    });
    if around.iter().any(|cell| cell.0 & Roughness::WELDED != 0) {
        let area = weight(smooth[0]) * weight(smooth[1]);
        return (length * area, smooth.map(|own| f64::from(own[1]) / (24.0 * weight(own))));
    }
    let is_first = smooth.iter().any(|own| matches!(own, [0, 0, 1] | [1, 0, 0]));
    (length * if is_first { 7.0 / 6.0 } else { 1.0 }, smooth.map(|own| f64::from(own[1]) / 24.0))
}

/// Paints each row of a mesh once for all the rows beside it that ask for it.
pub struct Rows<'a> {
    mesh: &'a Mesh,
    painted: Vec<([i64; 2], Vec<Label>)>,
}

impl<'a> Rows<'a> {
    /// Places painted beyond each end of those that [`Mesh::row`] has.
    const MARGIN: usize = 2;

    pub fn new(mesh: &'a Mesh) -> Self {
        Self { mesh, painted: Vec::new() }
    }

    fn find(&mut self, y_z @ [y, z]: [i64; 2]) -> usize {
        self.painted.iter().position(|(own, _)| *own == y_z).unwrap_or_else(|| {
            self.painted.push((y_z, self.mesh.row_with_margin(y, z, Self::MARGIN)));
            self.painted.len() - 1
        })
    }

    /// The labels and the bits of [`Roughness`] along a row, laid out as by [`Mesh::row`]. At second order there
    /// are no bits.
    pub fn get(&mut self, y: i64, z: i64) -> (Vec<Label>, Option<Vec<u16>>) {
        let mesh = self.mesh;
        if mesh.domain.order == Order::Second {
            return (mesh.row(y, z), None);
        }
        let mut bits = vec![0; mesh.grid.extents()[0] + 1];
        for (axis, owner) in mesh.axes().iter().flat_map(|&axis| FACES.map(|owner| (axis, owner))) {
            let [low, high] = [owner - 1, owner].map(|offset| {
                let [x, y, z] = shifted([Self::MARGIN as i64, y, z], axis, offset);
                (self.find([y, z]), x as usize)
            });
            let [low, high] = [low, high].map(|(row, x)| &self.painted[row].1[x..][..bits.len()]);
            // Most stretches hold no interface, and comparing them whole is far faster.
            let stretches = bits.chunks_mut(64).zip(low.chunks(64).zip(high.chunks(64)));
            for (bits, (low, high)) in stretches.filter(|(_, (low, high))| low != high) {
                for (bits, (&low, &high)) in bits.iter_mut().zip(low.iter().zip(high)) {
                    if low != high {
                        *bits |= Roughness::of_face(&mesh.palette[low], &mesh.palette[high], axis, owner);
                    }
                }
            }
        }
        let own = self.find([y, z]);
        (self.painted[own].1[Self::MARGIN..][..bits.len()].to_vec(), Some(bits))
    }
}

/// The weights on the faces of a cell along an axis that give h times its stretch, each by its owner's offset.
pub fn stretch_weights(mesh: &Mesh, place: Place, axis: Axis) -> Vec<(i64, f64)> {
    let roughness = Roughness::at(mesh, place);
    if mesh.domain.order == Order::Second || roughness.smooth(axis, 0) == 0 {
        return vec![(0, -1.0), (1, 1.0)];
    }
    let far = 1.0 / (24.0 * roughness.weight(axis));
    vec![(-1, far), (0, -1.0 - 3.0 * far), (1, 1.0 + 3.0 * far), (2, -far)]
}
