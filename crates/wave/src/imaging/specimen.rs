//! Images take a specimen to be uniform, with a flat back wall. This holds a simulated one against that.

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::{Length, Speed};

use super::region::Region;
use super::surface::{Point, Surface};
use crate::case::WaveKind;
use crate::material::Label;
use crate::mesh::{Mesh, Place};
use crate::transducers::vector::{between, length, moved};

/// The columns of cells that are searched for the back wall.
const SOUNDINGS: usize = 33;
/// The points that stand for an image, along each of its sides.
const POINTS: usize = 12;
const SAMPLES_ON_A_RAY: usize = 200;
/// In wavelengths. There and back, this is a quarter of a period.
const DOUBTFUL_SHIFT: f64 = 1.0 / 8.0;

pub struct Specimen<'a> {
    pub mesh: &'a Mesh,
    pub surface: Surface,
    /// What the array's beam enters first.
    pub entered: Label,
}

pub fn cell_at(mesh: &Mesh, point: Point) -> Place {
    let along = |axis: Axis| mesh.to_cells(axis, point[axis.index()]).floor() as i64;
    Axis::ALL.map(|axis| if mesh.axes().contains(&axis) { along(axis) } else { 0 })
}

impl Specimen<'_> {
    /// Voids, the fluid around a solid and solids in a fluid are what is looked for, not what is looked through.
    fn medium_at(&self, point: Point) -> Option<Label> {
        let (label, palette) = (self.mesh.label(cell_at(self.mesh, point)), &self.mesh.palette);
        let is_alike =
            palette[label].is_matter() && palette[label].is_solid() == palette[self.entered].is_solid();
        is_alike.then_some(label)
    }

    /// Points all over the part of a region that lies in the specimen.
    fn points(&self, region: &Region) -> impl Iterator<Item = (Point, Label)> {
        let (edges, y) = (region.edges(), region.first[1]);
        let points = (0..POINTS * POINTS).map(move |number| {
            let [x, z] = [(edges[0], number % POINTS), (edges[1], number / POINTS)]
                .map(|([low, high], at)| low + (high - low) * (at as f64 + 0.5) / POINTS as f64);
            [x, y, z]
        });
        let below = points.filter(|&point| !self.surface.is_flat || self.surface.local(point)[2] > 0.0);
        below.filter_map(|point| Some((point, self.medium_at(point)?)))
    }

    pub fn dominant(&self, region: &Region) -> Option<Label> {
        self.mesh.palette.typical(self.points(region).map(|(_, label)| label))
    }

    /// Warns if other materials than `assumed` shift the echoes of a quarter of a region. `start` is where rays enter.
    pub fn doubt_uniformity(
        &self,
        region: &Region,
        start: Point,
        (assumed, wave): (Label, WaveKind),
        frequency: f64,
    ) -> Option<Diagnostic> {
        let palette = &self.mesh.palette;
        let speed = wave.speed(&palette[assumed]);
        let shift = |(point, _): (Point, Label)| {
            let ray = between(start, point);
            let parts = (0..SAMPLES_ON_A_RAY).map(|sample| (sample as f64 + 0.5) / SAMPLES_ON_A_RAY as f64);
            let media = parts.filter_map(|part| self.medium_at(moved(start, ray, part)));
            let excess: f64 = media.map(|label| speed / wave.speed(&palette[label]) - 1.0).sum();
            excess.abs() * length(ray) / SAMPLES_ON_A_RAY as f64
        };
        let mut shifts: Vec<f64> = self.points(region).map(shift).collect();
        shifts.sort_by(f64::total_cmp);
        let shift = *shifts.get(3 * shifts.len() / 4)?;
        (shift > DOUBTFUL_SHIFT * speed / frequency).then(|| {
            let label = format!("they take it all to be {}, at {}", palette[assumed].name, Speed(speed));
            Diagnostic::warning("the specimen is not uniform, so images of it will misplace echoes")
                .at_key("imaging", label)
                .note(format!("its other materials shift a quarter of the image by {:.2} or more", Length(shift)))
                .help("set `imaging.vp` or `imaging.vs` to a mean speed, or add a layer's delay to `imaging.time_zero`")
        })
    }

    /// The depth at which the solid ends in most of the specimen, unless it runs on into an absorber.
    pub fn back_wall(&self) -> Option<f64> {
        let depths = self.soundings();
        depths.get(depths.len() / 2).copied().filter(|&depth| depth.is_finite() && depth > self.mesh.spacing)
    }

    /// For views that skip.
    pub fn doubt_back_wall(&self, wavelength: f64) -> Option<Diagnostic> {
        let (wall, depths) = (self.back_wall()?, self.soundings());
        let is_off = |depth: &&f64| (**depth - wall).abs() > DOUBTFUL_SHIFT * wavelength;
        (3 * depths.iter().filter(is_off).count() > depths.len()).then(|| {
            Diagnostic::warning(
                "the back wall is not parallel to the surface, so views that skip will misplace echoes",
            )
            .at_key("imaging", format!("they take it to lie at a depth of {} everywhere", Length(wall)))
            .help("set `imaging.thickness` to its depth where the beam meets it")
        })
    }

    /// How deep the solid goes in columns all along the surface, in rising order.
    fn soundings(&self) -> Vec<f64> {
        let Self { mesh, surface, .. } = self;
        let (origin, inward) = (surface.global([0.0; 3]), surface.inward());
        let is_normal = |axis: &Axis| surface.is_flat && inward[axis.index()].abs() > 1.0 - 1e-9;
        let Some(normal) = Axis::ALL.into_iter().find(is_normal) else { return Vec::new() };
        let along = if normal == Axis::X { Axis::Z.index() } else { Axis::X.index() };
        let is_rising = inward[normal.index()] > 0.0;
        let inside = &mesh.interior[normal.index()];
        // From the cell beyond the far side back towards the surface.
        let mut layers: Vec<i64> = (inside.start as i64 - 1..=inside.end as i64).collect();
        if is_rising {
            layers.reverse();
        }
        let sounding = |number: usize| {
            let mut place = cell_at(mesh, origin);
            place[along] = (mesh.interior[along].start
                + mesh.interior[along].len() * (2 * number + 1) / (2 * SOUNDINGS))
                as i64;
            let last = layers.iter().position(|&layer| {
                place[normal.index()] = layer;
                mesh.material(place).is_solid()
            })?;
            let face = mesh.to_metres(normal, (layers[last] + i64::from(is_rising)) as f64);
            Some(if last == 0 {
                f64::INFINITY
            } else {
                (face - origin[normal.index()]) * inward[normal.index()]
            })
        };
        let mut depths: Vec<f64> = (0..SOUNDINGS).filter_map(sounding).collect();
        depths.sort_by(f64::total_cmp);
        depths
    }
}
