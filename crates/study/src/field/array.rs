//! Fields from files: arrays of numbers, and images whose labels stand for numbers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fieldsmith_formats::{Label, Raster, ReadError};
use fieldsmith_kernel::Axis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Lattice;
use crate::keys::positive;
use crate::units::{Length, significant};
use crate::{CaseFile, Diagnostic, quote_key};

/// An array or image with one value for each point. Its first row lies at the low end of its axis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArrayFile {
    /// An NPY, TIFF, PNG or BMP file, stored [z, y, x].
    pub file: PathBuf,
    /// The number that each value, such as 60, or colour, such as "#ff0000", stands for. Without it, the file
    /// holds the numbers themselves.
    pub labels: Option<BTreeMap<String, f64>>,
    /// The side of a pixel. If it is given, the grid's cells must be as wide.
    pub spacing: Option<Length>,
    /// The pixels to keep.
    pub crop: Option<Crop>,
    /// The axes to reverse, after cropping.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flip: Vec<AxisName>,
}

/// Pixels from the first number up to, but without, the second. An axis left out is kept whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Crop {
    /// Columns.
    pub x: Option<[usize; 2]>,
    /// The middle axis of a volume.
    pub y: Option<[usize; 2]>,
    /// Rows of a picture, or planes of a volume.
    pub z: Option<[usize; 2]>,
}

/// An axis, as a case names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say all")]
pub enum AxisName {
    X,
    Y,
    Z,
}

impl From<AxisName> for Axis {
    fn from(name: AxisName) -> Self {
        Self::ALL[name as usize]
    }
}

/// The pixels of an image that are kept along one axis.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// How many the file has.
    pub stored: usize,
    /// The first that is kept.
    pub first: usize,
    /// How many are kept.
    pub count: usize,
    is_flipped: bool,
}

impl Window {
    /// The windows along x, y and z of the image at a key path. `axes` are those of the file, fastest first,
    /// and `shape` is as it is stored. An axis that it lacks has one pixel.
    pub fn of_image(
        axes: &[Axis],
        shape: &[usize],
        crop: Option<Crop>,
        flip: &[AxisName],
        path: &str,
    ) -> Result<[Self; 3], Diagnostic> {
        let Crop { x, y, z } = crop.unwrap_or_default();
        let window = |axis: Axis, crop: Option<[usize; 2]>| {
            let is_flipped = flip.iter().any(|&name| Axis::from(name) == axis);
            let stored = axes.iter().zip(shape.iter().rev()).find(|pair| *pair.0 == axis).map(|pair| *pair.1);
            let crop_path = format!("{path}.crop.{axis}");
            if stored.is_none() && (is_flipped || crop.is_some()) {
                let path = if is_flipped { format!("{path}.flip") } else { crop_path };
                let names: Vec<_> = axes.iter().map(Axis::to_string).collect();
                let label = format!("it runs only along {}", names.join(" and "));
                return Err(Diagnostic::error(format!("the image has no axis {axis}")).at(path, label));
            }
            let stored = stored.unwrap_or(1);
            let [first, end] = crop.unwrap_or([0, stored]);
            if first >= end || end > stored {
                let error = Diagnostic::error(format!("the crop along {axis} does not fit the image"));
                return Err(error.at(crop_path, format!("it must rise within 0 to {stored}")));
            }
            Ok(Self { stored, first, count: end - first, is_flipped })
        };
        Ok([window(Axis::X, x)?, window(Axis::Y, y)?, window(Axis::Z, z)?])
    }

    /// Where a kept pixel lies in the file.
    pub fn source(self, pixel: usize) -> usize {
        self.first + if self.is_flipped { self.count - 1 - pixel } else { pixel }
    }
}

impl ArrayFile {
    /// The values as `[z, y, x]`, if there is one for each point of the lattice.
    pub(super) fn read(
        &self,
        case: &CaseFile,
        path: &str,
        lattice: &Lattice,
    ) -> Result<Vec<f64>, Diagnostic> {
        let file = case.resolve(&self.file);
        let unreadable = |cause: ReadError| Diagnostic::error(cause.to_string()).at(path, "");
        let mut raster = Raster::open(&file).map_err(unreadable)?;
        let windows = self.windows(raster.shape(), path, lattice)?;
        self.ensure_same_spacing(path, lattice)?;
        let Some(meanings) = &self.labels else {
            return kept(
                &mut raster,
                windows,
                |raster, plane| raster.read_plane(plane).map_err(unreadable),
                Ok,
            );
        };
        let meanings = read_meanings(meanings, path)?;
        let number = |label: Label| {
            meanings.get(&label).copied().ok_or_else(|| {
                Diagnostic::error(format!("the image has the label {label}, which stands for no number"))
                    .at(format!("{path}.labels"), format!("add, say, `\"{label}\" = 1`"))
            })
        };
        kept(&mut raster, windows, |raster, plane| raster.read_labels(plane).map_err(unreadable), number)
    }

    fn ensure_same_spacing(&self, path: &str, lattice: &Lattice) -> Result<(), Diagnostic> {
        let (Some(Length(pixel)), path) = (self.spacing, format!("{path}.spacing")) else { return Ok(()) };
        positive(pixel, &path)?;
        for axis in &lattice.axes {
            let [first, second, ..] = lattice.positions[axis.index()][..] else { continue };
            let ratio = (second - first) / pixel;
            // Extents that are typed with five digits pass.
            if (ratio - 1.0).abs() > 1e-4 {
                let label = format!("along {axis}, a cell is {} pixels wide", significant(ratio, 5));
                let error = Diagnostic::error("the pixels are not the size of the grid's cells");
                return Err(error.at(path, label).help("change this, or the extent of the grid"));
            }
        }
        Ok(())
    }

    fn windows(&self, shape: &[usize], path: &str, lattice: &Lattice) -> Result<[Window; 3], Diagnostic> {
        let stored = |counts: [usize; 3]| -> Vec<usize> {
            lattice.axes.iter().rev().map(|axis| counts[axis.index()]).collect()
        };
        let mut found = shape.to_vec();
        if shape.len() == lattice.axes.len() {
            let windows = Window::of_image(&lattice.axes, shape, self.crop, &self.flip, path)?;
            found = stored(windows.map(|window| window.count));
            if found == stored(lattice.shape()) {
                return Ok(windows);
            }
        }
        let order: Vec<_> = lattice.axes.iter().rev().map(Axis::to_string).collect();
        let cropped = if found == shape { "" } else { " once cropped" };
        Err(Diagnostic::error(format!("{} has the shape {found:?}{cropped}", self.file.display()))
            .at(path, format!("expected {:?}, one value for each {}", stored(lattice.shape()), lattice.noun))
            .note(format!("this array is stored [{}]", order.join(", "))))
    }
}

/// The numbers of the pixels within the windows. Only their planes are read, one at a time.
fn kept<T: Copy>(
    raster: &mut Raster,
    [columns, rows, planes]: [Window; 3],
    read_plane: impl Fn(&mut Raster, usize) -> Result<Vec<T>, Diagnostic>,
    number: impl Fn(T) -> Result<f64, Diagnostic>,
) -> Result<Vec<f64>, Diagnostic> {
    let pixels = raster.shape().iter().product::<usize>() / raster.planes();
    let mut values = Vec::with_capacity(columns.count * rows.count * planes.count);
    let (mut first, mut plane) = (0, Vec::new());
    for (z, y) in (0..planes.count).flat_map(|z| (0..rows.count).map(move |y| (z, y))) {
        let start = (planes.source(z) * rows.stored + rows.source(y)) * columns.stored;
        if !(first..first + plane.len()).contains(&start) {
            (first, plane) = (start - start % pixels, read_plane(raster, start / pixels)?);
        }
        for x in 0..columns.count {
            values.push(number(plane[start - first + columns.source(x)])?);
        }
    }
    Ok(values)
}

fn read_meanings(given: &BTreeMap<String, f64>, path: &str) -> Result<BTreeMap<Label, f64>, Diagnostic> {
    let mut meanings = BTreeMap::new();
    for (key, &number) in given {
        let path = format!("{path}.labels.{}", quote_key(key));
        let label: Label = key.parse().map_err(|cause: String| Diagnostic::error(cause).at_key(&path, ""))?;
        if meanings.insert(label, number).is_some() {
            let error = Diagnostic::error(format!("the label {label} is listed twice"));
            return Err(error.at_key(path, "a grey colour is the same label as its level"));
        }
    }
    Ok(meanings)
}
