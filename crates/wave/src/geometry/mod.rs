//! The specimen: which material lies at any point. It is painted one row at a time, whenever a row is
//! needed, so that the host never holds a grid.

mod concrete;
mod crack;
mod fixture;
mod grading;
mod grain;
mod image;
mod map;
mod segmentation;
mod shape;

use std::collections::BTreeMap;
use std::ops::Range;

use fieldsmith_kernel::Axis;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::significant;
use fieldsmith_study::{CaseFile, Diagnostic, Results};

pub use self::concrete::{Concrete, Population};
pub use self::fixture::{FLARE_SLOPE, Fixture, Flare};
pub use self::image::LabelImage;
pub use self::shape::Shape;
use crate::case::{Case, Geometry};
use crate::domain::{Domain, Point};
use crate::material::{Label, Palette, VACUUM};

/// Shapes are sorted into this many slabs of z, so that a row meets few of them.
const SLABS: usize = 128;

#[derive(Debug)]
pub struct Specimen {
    background: Option<Label>,
    pub image: Option<LabelImage>,
    /// The largest relative change that sorting a map into levels made to any of its values.
    pub map_rounding: Option<f64>,
    pub concrete: Option<Concrete>,
    pub shapes: Vec<(Shape, Label)>,
    /// Those of one shot, painted over all else.
    pub fixtures: Vec<Fixture>,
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

/// Reads what a case is made of, and fills in the defaults of those keys.
pub fn read(case: &mut Case, file: &CaseFile) -> Result<(Domain, Specimen, Palette), Diagnostic> {
    let mut palette = Palette::new(case, file)?;
    let Geometry { image, map, .. } = &mut case.geometry;
    inapplicable(
        image.is_some() && map.is_some(),
        "geometry.map",
        "a case has either an `image` or a `map`",
    )?;
    let image = image.as_mut().map(|given| segmentation::read(given, file, &palette)).transpose()?;
    let (levels, map_rounding) =
        map.as_mut().map(|given| map::read(given, file, &mut palette)).transpose()?.unzip();
    let image = image.or(levels);
    let image_extent = image.as_ref().map(LabelImage::extent).unwrap_or_default();
    let domain = Domain::new(&mut case.grid, image_extent, &mut case.boundaries)?;
    palette.confine(domain.axes)?;
    let specimen = Specimen::new(&case.geometry, image, &domain, &palette)?;
    let concrete =
        case.geometry.concrete.as_mut().map(|given| Concrete::mix(given, &domain, &palette)).transpose()?;
    Ok((domain, Specimen { map_rounding, concrete, ..specimen }, palette))
}

impl Specimen {
    fn new(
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
        let mut specimen = Self {
            background,
            image,
            map_rounding: None,
            concrete: None,
            shapes: vec![],
            fixtures: vec![],
            depths,
            slabs: vec![vec![]; SLABS],
        };
        for (number, given) in (0..).zip(&geometry.shapes) {
            let path = format!("geometry.shapes[{number}]");
            let shape = Shape::new(given, domain, &path)?;
            // A crack reaches as far past its bounds as the cells are large.
            let depths = if shape.opening().is_some() { depths } else { shape.bounds[Axis::Z.index()] };
            let [top, bottom] = depths.map(|z| specimen.slab_at(z));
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
        if let Some(concrete) = &self.concrete {
            concrete.paint(line, labels);
        }
        let ([_, y, z], count) = (line.start, labels.len());
        for &number in &self.slabs[self.slab_at(z)] {
            let (shape, label) = &self.shapes[number as usize];
            shape.cross(line, |interval| labels[line.within(interval, count)].fill(*label));
        }
        for (interval, label) in self.fixtures.iter().filter_map(|own| Some((own.cross(y, z)?, own.label))) {
            labels[line.within(interval, count)].fill(label);
        }
    }

    /// Each material that may appear in the extent, with the farthest that a wave can go straight through it.
    pub fn reaches(&self, domain: &Domain) -> BTreeMap<Label, f64> {
        let whole = domain.diagonal_of(domain.extent).unwrap_or(0.0);
        let everywhere = self.background.map(|label| (label, domain.extent, 1.0));
        let pixels = self
            .image
            .iter()
            .flat_map(|image| &image.materials)
            .map(|(&label, &bounds)| (label, bounds, 1.0));
        let shapes = self.shapes.iter().map(|(shape, label)| (*label, shape.bounds, 1.0));
        // A beam only cuts the corner of its wedge, and what goes farther is lost.
        let shapes = shapes.chain(self.fixtures.iter().map(|own| (own.label, own.bounds, 0.25)));
        let mut reaches = BTreeMap::new();
        let concrete = self.concrete.iter().flat_map(Concrete::shares);
        for (label, bounds, share) in everywhere.into_iter().chain(pixels).chain(concrete).chain(shapes) {
            if let Some(diagonal) = domain.diagonal_of(bounds) {
                let reach: &mut f64 = reaches.entry(label).or_default();
                *reach = whole.min(*reach + share * diagonal);
            }
        }
        reaches
    }

    /// Reports what was made of a map or of concrete.
    pub fn describe(&self, results: &mut Results) {
        if let (Some(rounding), Some(image)) = (self.map_rounding, &self.image) {
            let change = match rounding {
                0.0 => String::new(),
                _ => format!(", which change no value by more than {} %", significant(100.0 * rounding, 2)),
            };
            results.row("Map", format!("{} levels{change}", image.materials.len()));
        }
        for Population { kind, count, fraction, .. } in self.concrete.iter().flat_map(|own| &own.populations)
        {
            results.row(kind.title, format!("{count}, filling {} %", significant(100.0 * fraction, 3)));
            results.set(kind.result, *fraction);
        }
    }
}
