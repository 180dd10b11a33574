//! Pictures and voxel volumes whose values stand for materials. Each cell takes the pixel under its centre:
//! interpolation would invent materials.

use std::collections::{BTreeMap, BTreeSet};

use fieldsmith_formats::{Label as Pixel, Labels};
use fieldsmith_kernel::Axis;
use fieldsmith_study::units::Length;
use fieldsmith_study::{CaseFile, Diagnostic, quote_key};

use super::Line;
use crate::case::{Image, inapplicable, positive};
use crate::domain::{Domain, Point, axes_of, spread};
use crate::material::{Label, Palette, VACUUM};

const PATH: &str = "geometry.image";

#[derive(Debug)]
pub struct LabelImage {
    /// The side of a pixel.
    pub spacing: f64,
    pub origin: Point,
    /// The materials that it shows.
    pub materials: BTreeSet<Label>,
    /// A picture in a 3-D case is drawn out along y.
    axes: &'static [Axis],
    windows: [Window; 3],
    /// The whole file, as `[z, y, x]`.
    labels: Vec<Label>,
}

/// The pixels that are kept along one axis.
#[derive(Clone, Copy, Debug)]
struct Window {
    stored: usize,
    first: usize,
    count: usize,
    is_flipped: bool,
}

impl Window {
    /// Where a kept pixel lies in the file.
    fn source(self, pixel: usize) -> usize {
        self.first + if self.is_flipped { self.count - 1 - pixel } else { pixel }
    }
}

impl LabelImage {
    /// Reads the file, and fills in the defaults of its keys.
    pub fn read(given: &mut Image, file: &CaseFile, palette: &Palette) -> Result<Self, Diagnostic> {
        let Some(Length(spacing)) = given.spacing else {
            let error = Diagnostic::error("the image needs `spacing`, the size of a pixel");
            return Err(error.at_key(PATH, "add, say, `spacing = \"0.1 mm\"`"));
        };
        let spacing = positive(spacing, &format!("{PATH}.spacing"))?;
        let meanings = read_meanings(&given.labels, palette)?;
        let Labels { shape, distinct, indices } = Labels::read(&file.resolve(&given.file))
            .map_err(|cause| Diagnostic::error(cause.to_string()).at(format!("{PATH}.file"), ""))?;
        let axes = axes_of(shape.len());
        let origin = given.origin.get_or_insert_with(|| vec![Length(0.0); axes.len()]);
        let origin = spread(axes, origin.iter().map(|length| length.0), &format!("{PATH}.origin"))?;
        let windows = read_windows(given, &shape)?;
        let mut image = Self { spacing, origin, materials: BTreeSet::new(), axes, windows, labels: indices };

        let mut is_shown = vec![false; distinct.len()];
        let [columns, rows, planes] = windows;
        for (z, y) in (0..planes.count).flat_map(|z| (0..rows.count).map(move |y| (z, y))) {
            let kept = &image.row(y, z)[columns.first..][..columns.count];
            kept.iter().for_each(|&index| is_shown[usize::from(index)] = true);
        }
        let shown = distinct.iter().zip(is_shown).filter_map(|(pixel, is_shown)| is_shown.then_some(pixel));
        let unmapped: BTreeSet<&Pixel> =
            shown.clone().filter(|pixel| !meanings.contains_key(pixel)).collect();
        if !unmapped.is_empty() {
            return Err(refuse_unmapped(&unmapped));
        }
        image.materials = shown.map(|pixel| meanings[pixel]).collect();
        let labels: Vec<Label> =
            distinct.iter().map(|pixel| *meanings.get(pixel).unwrap_or(&VACUUM)).collect();
        image.labels.iter_mut().for_each(|index| *index = labels[usize::from(*index)]);
        Ok(image)
    }

    /// The low and high end along each axis that it has.
    pub fn extent(&self) -> [Option<[f64; 2]>; 3] {
        Axis::ALL.map(|axis| {
            let (low, count) = (self.origin[axis.index()], self.windows[axis.index()].count);
            self.axes.contains(&axis).then_some([low, low + count as f64 * self.spacing])
        })
    }

    pub fn covers(&self, domain: &Domain) -> bool {
        let slack = 1e-6 * self.spacing;
        let mut extents = self.extent().into_iter().zip(domain.extent);
        extents
            .all(|(own, [low, high])| own.is_none_or(|own| own[0] - slack <= low && high <= own[1] + slack))
    }

    /// The stored row that holds a kept one.
    fn row(&self, y: usize, z: usize) -> &[Label] {
        let [columns, rows, planes] = self.windows;
        &self.labels[(planes.source(z) * rows.stored + rows.source(y)) * columns.stored..][..columns.stored]
    }

    /// Paints the points of a line that it covers. If it is known to cover all, rounding cannot leave any out.
    pub fn paint(&self, line: Line, labels: &mut [Label], covers_all: bool) {
        let mut covered = 0..labels.len();
        if !covers_all {
            let [x, y, z] = self.extent().map(|ends| ends.unwrap_or(super::shape::UNBOUNDED));
            if !((y[0]..y[1]).contains(&line.start[1]) && (z[0]..z[1]).contains(&line.start[2])) {
                return;
            }
            covered = line.within(x, labels.len());
        }
        let start = [0, 1, 2].map(|axis| (line.start[axis] - self.origin[axis]) / self.spacing);
        let pixel = |axis: usize, position: f64| (position as usize).min(self.windows[axis].count - 1);
        let (row, stride) = (self.row(pixel(1, start[1]), pixel(2, start[2])), line.spacing / self.spacing);
        for point in covered {
            labels[point] = row[self.windows[0].source(pixel(0, start[0] + point as f64 * stride))];
        }
    }
}

fn read_meanings(
    given: &BTreeMap<String, String>,
    palette: &Palette,
) -> Result<BTreeMap<Pixel, Label>, Diagnostic> {
    let mut meanings = BTreeMap::new();
    for (key, material) in given {
        let path = format!("{PATH}.labels.{}", quote_key(key));
        let pixel: Pixel = key.parse().map_err(|cause: String| Diagnostic::error(cause).at_key(&path, ""))?;
        if meanings.insert(pixel, palette.find(material, &path)?).is_some() {
            let error = Diagnostic::error(format!("the label {pixel} is listed twice"));
            return Err(error.at_key(path, "a grey colour is the same label as its level"));
        }
    }
    Ok(meanings)
}

fn read_windows(given: &Image, shape: &[usize]) -> Result<[Window; 3], Diagnostic> {
    let (is_volume, crop) = (shape.len() == 3, given.crop.unwrap_or_default());
    let is_flipped = |axis: Axis| given.flip.iter().any(|&name| Axis::from(name) == axis);
    let reason = "a picture has only the axes x and z";
    inapplicable(crop.y.is_some() && !is_volume, &format!("{PATH}.crop.y"), reason)?;
    inapplicable(is_flipped(Axis::Y) && !is_volume, &format!("{PATH}.flip"), reason)?;
    let window = |axis: Axis, stored: usize, crop: Option<[usize; 2]>| {
        let [first, end] = crop.unwrap_or([0, stored]);
        if first >= end || end > stored {
            let error = Diagnostic::error(format!("the crop along {axis} does not fit the image"));
            return Err(error.at(format!("{PATH}.crop.{axis}"), format!("it must rise within 0 to {stored}")));
        }
        Ok(Window { stored, first, count: end - first, is_flipped: is_flipped(axis) })
    };
    Ok([
        window(Axis::X, shape[shape.len() - 1], crop.x)?,
        window(Axis::Y, if is_volume { shape[1] } else { 1 }, crop.y)?,
        window(Axis::Z, shape[0], crop.z)?,
    ])
}

fn refuse_unmapped(unmapped: &BTreeSet<&Pixel>) -> Diagnostic {
    const LISTED: usize = 8;
    let listed: Vec<String> = unmapped.iter().take(LISTED).map(ToString::to_string).collect();
    let (more, help) = match unmapped.len().saturating_sub(LISTED) {
        0 => (String::new(), format!("add, say, `\"{}\" = \"steel\"`", listed[0])),
        more => (
            format!(" and {more} more"),
            "segment a photograph, or a drawing with smoothed edges, first".into(),
        ),
    };
    Diagnostic::error("the image has labels that stand for no material")
        .at(format!("{PATH}.labels"), format!("unmapped: {}{more}", listed.join(", ")))
        .help(help)
}
