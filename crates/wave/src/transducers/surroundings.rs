//! The specimen as a probe finds it, before there is a grid.

use fieldsmith_kernel::Axis;

use super::vector::{moved, scaled, unit};
use crate::case::Side;
use crate::domain::{Domain, Point};
use crate::geometry::{Line, Specimen};
use crate::material::{Label, Material, Palette, VACUUM};

/// The samples in which the whole extent is searched for an interface.
const SEARCH_SAMPLES: usize = 8192;

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub domain: &'a Domain,
    pub specimen: &'a Specimen,
    pub palette: &'a Palette,
}

/// A flat surface that is normal to an axis.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub point: Point,
    pub normal: Axis,
    /// Unit vectors into the specimen, and along the first axis of the surface.
    pub inward: Point,
    pub along: Point,
    /// What lies just inside.
    pub material: Label,
}

impl Surroundings<'_> {
    pub fn label(&self, mut point: Point) -> Label {
        for axis in self.domain.axes.iter().map(|axis| axis.index()) {
            let ([low, high], sides) = (self.domain.extent[axis], self.domain.sides[axis]);
            if point[axis] < low && sides[0] == Side::Free || point[axis] > high && sides[1] == Side::Free {
                return VACUUM;
            }
            let inset = 1e-9 * (high - low);
            point[axis] = point[axis].clamp(low + inset, high - inset);
        }
        let mut label = [VACUUM];
        self.specimen.paint(Line { start: point, spacing: self.hairs()[0] }, &mut label);
        label[0]
    }

    pub fn material(&self, point: Point) -> &Material {
        &self.palette[self.label(point)]
    }

    fn diagonal(&self) -> f64 {
        self.domain.diagonal_of(self.domain.extent).unwrap_or(1.0)
    }

    /// A distance that rounding does not cross, and one that a drawing's precision does not.
    pub fn hairs(&self) -> [f64; 2] {
        let sizes = self.domain.axes.iter().map(|&axis| self.domain.size(axis));
        let narrowest = sizes.fold(f64::INFINITY, f64::min);
        [1e-6 * narrowest, 2e-3 * narrowest]
    }

    fn surface(&self, point: Point, normal: Axis, way: f64, material: Label) -> Surface {
        let first = self.domain.axes.iter().find(|&&axis| axis != normal).copied().unwrap_or(Axis::X);
        Surface { point, normal, inward: scaled(unit(normal), way), along: unit(first), material }
    }

    /// The free side, or the face of a void, that a point lies on.
    pub fn free_surface(&self, point: Point) -> Option<Surface> {
        self.hairs().into_iter().find_map(|hair| {
            let mut ways = self.domain.axes.iter().rev().flat_map(|&normal| [(normal, 1.0), (normal, -1.0)]);
            ways.find_map(|(normal, way)| {
                let [behind, ahead] =
                    [-way, way].map(|way| self.label(moved(point, unit(normal), way * hair)));
                (behind == VACUUM && ahead != VACUUM).then(|| self.surface(point, normal, way, ahead))
            })
        })
    }

    /// Where a ray first enters another material. The interface is taken to be normal to the nearest axis.
    pub fn interface(&self, start: Point, direction: Point) -> Option<Surface> {
        let step = self.diagonal() / SEARCH_SAMPLES as f64;
        let (own, at) = (self.label(moved(start, direction, step)), |s| moved(start, direction, s));
        let mut distances = (2..=SEARCH_SAMPLES).map(|sample| sample as f64 * step);
        let mut beyond = distances.find(|&distance| self.label(at(distance)) != own)?;
        let (material, mut before) = (self.label(at(beyond)), beyond - step);
        for _ in 0..40 {
            let middle = 0.5 * (before + beyond);
            *(if self.label(at(middle)) == own { &mut before } else { &mut beyond }) = middle;
        }
        let normal = super::vector::nearest_axis(direction);
        let way = direction[normal.index()].signum();
        (material != VACUUM).then(|| self.surface(at(beyond), normal, way, material))
    }
}
