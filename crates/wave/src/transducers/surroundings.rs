//! The specimen as a probe finds it, before there is a grid.

use fieldsmith_kernel::Axis;

use super::vector::{cross, moved, scaled, unit};
use crate::case::Side;
use crate::domain::{Domain, Point};
use crate::geometry::{Line, Specimen};
use crate::material::{Label, Material, Palette, VACUUM};

/// The points of a face from which it looks. The middle one is its centre.
pub const RAYS: usize = 9;
/// The depths at which each of them samples what it enters.
const DEPTHS: usize = 16;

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
    /// What a beam enters there.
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

    pub fn diagonal(&self) -> f64 {
        self.domain.diagonal_of(self.domain.extent).unwrap_or(1.0)
    }

    /// A distance that rounding does not cross, and one that a drawing's precision does not.
    pub fn hairs(&self) -> [f64; 2] {
        let sizes = self.domain.axes.iter().map(|&axis| self.domain.size(axis));
        let narrowest = sizes.fold(f64::INFINITY, f64::min);
        [1e-6 * narrowest, 2e-3 * narrowest]
    }

    /// Points all over a face of some sizes, in their order along its width.
    pub fn spread(&self, centre: Point, [axis, along]: [Point; 2], sizes: [f64; 2]) -> [Point; RAYS] {
        let [width, length] = sizes.map(|size| size.min(self.diagonal()));
        let length = if self.domain.dimensions() == 3 { length } else { 0.0 };
        let part = |place: usize| (place as f64 - (RAYS / 2) as f64) / RAYS as f64;
        std::array::from_fn(|ray| {
            let aside = part((2 * ray + RAYS / 2 + 1) % RAYS) * length;
            moved(moved(centre, along, part(ray) * width), cross(axis, along), aside)
        })
    }

    /// The material that waves enter from most of some points. Given a frequency, it is the one that fills most of
    /// the first wavelength, so that neither a coating nor a grain passes for the specimen.
    pub fn entered(&self, starts: &[Point], inward: Point, frequency: Option<f64>) -> Label {
        let hair = self.hairs()[1];
        let layer =
            |depth: f64| starts.iter().map(move |&start| self.label(moved(start, inward, hair + depth)));
        let Some(skin) = self.palette.typical(layer(0.0)) else { return VACUUM };
        let wavelength = frequency.map_or(0.0, |frequency| self.palette[skin].vp / frequency);
        let all = (0..DEPTHS).flat_map(|step| layer(wavelength * step as f64 / DEPTHS as f64));
        let alike = all.filter(|&label| self.palette[label].is_solid() == self.palette[skin].is_solid());
        self.palette.typical(alike).unwrap_or(skin)
    }

    /// The free side, or the face of a void, that a face of some sizes stands on. It may bridge a crack or a notch.
    pub fn free_surface(&self, point: Point, sizes: [f64; 2], frequency: Option<f64>) -> Option<Surface> {
        let support = |hair: f64, normal: Axis, way: f64| {
            let first = self.domain.axes.iter().find(|&&axis| axis != normal).copied().unwrap_or(Axis::X);
            let (inward, along) = (scaled(unit(normal), way), unit(first));
            let feet = self.spread(point, [inward, along], sizes);
            let labels = feet.map(|foot| [-hair, hair].map(|depth| self.label(moved(foot, inward, depth))));
            let touching =
                Vec::from_iter((0..RAYS).filter(|&ray| labels[ray][0] == VACUUM && labels[ray][1] != VACUUM));
            if !(*touching.first()?..=*touching.last()?).contains(&(RAYS / 2)) {
                return None;
            }
            let material = match self.entered(&feet, inward, frequency) {
                VACUUM => labels[touching[0]][1],
                material => material,
            };
            Some((touching.len(), Surface { point, normal, inward, along, material }))
        };
        self.hairs().into_iter().find_map(|hair| {
            let ways = self.domain.axes.iter().flat_map(|&normal| [(normal, -1.0), (normal, 1.0)]);
            // The last wins a tie, and that is the usual way: down along z.
            let best =
                ways.filter_map(|(normal, way)| support(hair, normal, way)).max_by_key(|found| found.0);
            best.map(|(_, surface)| surface)
        })
    }
}
