//! The specimen: which material lies at any point. It is painted one row at a time, whenever a row is
//! needed, so that the host never holds a grid.

mod image;
mod shape;

use std::collections::BTreeMap;
use std::ops::Range;

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;

pub use self::image::LabelImage;
pub use self::shape::Shape;
use crate::case::Geometry;
use crate::domain::{Bounds, Domain, Point};
use crate::material::{Label, Palette, VACUUM};

/// Shapes are sorted into this many slabs of z, so that a row meets few of them.
const SLABS: usize = 128;

#[derive(Debug)]
pub struct Specimen {
    background: Option<Label>,
    pub image: Option<LabelImage>,
    pub shapes: Vec<(Shape, Label)>,
    /// Boxes painted over all else: the wedges and backings of a shot, and the vacuum around them.
    pub fixtures: Vec<(Bounds, Label)>,
    depths: [f64; 2],
    slabs: Vec<Vec<u32>>,
}

/// Evenly spaced points along x.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub start: Point,
    pub spacing: f64,
}

impl Line {
    /// Which of the first `count` points lie in an interval of x, without its high end.
    pub fn within(&self, interval: [f64; 2], count: usize) -> Range<usize> {
        let [first, end] =
            interval.map(|x| (((x - self.start[0]) / self.spacing).ceil() as usize).min(count));
        first..end.max(first)
    }
}

impl Specimen {
    pub fn new(
        geometry: &Geometry,
        image: Option<LabelImage>,
        domain: &Domain,
        palette: &Palette,
    ) -> Result<Self, Diagnostic> {
        let background = geometry.background.as_ref();
        let mut background = background.map(|name| palette.find(name, "geometry.background")).transpose()?;
        if image.as_ref().is_some_and(|image| image.covers(domain)) {
            background = None;
        } else if background.is_none() {
            let reason =
                if image.is_some() { "the image does not cover the grid" } else { "nothing fills the grid" };
            let error = Diagnostic::error("the geometry needs a `background`").at_key("geometry", reason);
            return Err(error.help("add, say, `background = \"steel\"`"));
        }
        let depths = domain.extent[Axis::Z.index()];
        let mut specimen =
            Self { background, image, shapes: vec![], fixtures: vec![], depths, slabs: vec![vec![]; SLABS] };
        for (number, given) in (0..).zip(&geometry.shapes) {
            let path = format!("geometry.shapes[{number}]");
            let shape = Shape::new(given, domain, &path)?;
            let [top, bottom] = shape.bounds[Axis::Z.index()].map(|z| specimen.slab_at(z));
            specimen.slabs[top..=bottom].iter_mut().for_each(|slab| slab.push(number));
            specimen.shapes.push((shape, palette.find(given.material(), &format!("{path}.material"))?));
        }
        Ok(specimen)
    }

    fn slab_at(&self, z: f64) -> usize {
        let [top, bottom] = self.depths;
        (((z - top) / (bottom - top) * SLABS as f64) as usize).min(SLABS - 1)
    }

    /// The materials at the points of a line.
    pub fn paint(&self, line: Line, labels: &mut [Label]) {
        labels.fill(self.background.unwrap_or(VACUUM));
        if let Some(image) = &self.image {
            image.paint(line, labels, self.background.is_none());
        }
        let ([_, y, z], count) = (line.start, labels.len());
        for &number in &self.slabs[self.slab_at(z)] {
            let (shape, label) = &self.shapes[number as usize];
            shape.cross(y, z, |interval| labels[line.within(interval, count)].fill(*label));
        }
        for &([xs, ys, zs], label) in &self.fixtures {
            if (ys[0]..ys[1]).contains(&y) && (zs[0]..zs[1]).contains(&z) {
                labels[line.within(xs, count)].fill(label);
            }
        }
    }

    /// Each material that may appear in the extent, with the farthest that a wave can go straight through it.
    pub fn reaches(&self, domain: &Domain) -> BTreeMap<Label, f64> {
        let whole = domain.diagonal_of(domain.extent).unwrap_or(0.0);
        let everywhere = self.background.iter().chain(self.image.iter().flat_map(|image| &image.materials));
        let mut reaches: BTreeMap<Label, f64> = everywhere.map(|&label| (label, whole)).collect();
        let shapes = self.shapes.iter().map(|(shape, label)| (shape.bounds, *label));
        for (bounds, label) in shapes.chain(self.fixtures.iter().copied()) {
            if let Some(diagonal) = domain.diagonal_of(bounds) {
                let reach = reaches.entry(label).or_default();
                *reach = whole.min(*reach + diagonal);
            }
        }
        reaches
    }
}
