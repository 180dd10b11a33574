//! Pixels or voxels of materials, placed in space. Each cell takes the pixel under its centre: interpolation would
//! invent materials.

use std::collections::BTreeMap;
use std::ops::Range;

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::field::{AxisName, Crop, Window};
use fieldsmith_study::keys::positive;
use fieldsmith_study::units::Length;

use super::Line;
use crate::domain::{Bounds, Domain, Point, UNBOUNDED, axes_of, spread};
use crate::material::Label;

#[derive(Debug)]
pub struct LabelImage {
    /// The side of a pixel.
    pub spacing: f64,
    pub origin: Point,
    /// The materials that it shows, each with a box around the paths on which waves can be as slow as in it.
    pub materials: BTreeMap<Label, Bounds>,
    /// A picture in a 3-D case is drawn out along y.
    axes: &'static [Axis],
    windows: [Window; 3],
    /// The whole file, as `[z, y, x]`.
    pub(super) labels: Vec<Label>,
}

/// The keys of a table that say where its pixels lie.
pub struct Placement<'a> {
    spacing: f64,
    origin: &'a mut Option<Vec<Length>>,
    crop: Option<Crop>,
    flip: &'a [AxisName],
    table: &'static str,
}

impl<'a> Placement<'a> {
    pub fn new(
        spacing: Option<Length>,
        origin: &'a mut Option<Vec<Length>>,
        crop: Option<Crop>,
        flip: &'a [AxisName],
        table: &'static str,
    ) -> Result<Self, Diagnostic> {
        let Some(Length(spacing)) = spacing else {
            let error = Diagnostic::error(format!("`{table}` needs `spacing`, the size of a pixel"));
            return Err(error.at_key(table, "add, say, `spacing = \"0.1 mm\"`"));
        };
        let spacing = positive(spacing, &format!("{table}.spacing"))?;
        Ok(Self { spacing, origin, crop, flip, table })
    }

    /// Places the labels of a whole file, and fills in the default of `origin`.
    pub fn place(self, shape: &[usize], labels: Vec<Label>) -> Result<LabelImage, Diagnostic> {
        let (axes, table) = (axes_of(shape.len()), self.table);
        if shape.len() < 2 {
            return Err(Diagnostic::error("the array has one axis").at_key(table, "it needs two or three"));
        }
        let windows = Window::of_image(axes, shape, self.crop, self.flip, table)?;
        let origin = self.origin.get_or_insert_with(|| vec![Length(0.0); axes.len()]);
        let origin = spread(axes, origin.iter().map(|length| length.0), &format!("{table}.origin"))?;
        Ok(LabelImage { spacing: self.spacing, origin, materials: BTreeMap::new(), axes, windows, labels })
    }
}

impl LabelImage {
    /// Each row that is kept: its y and z among those, and where its kept pixels lie in the file.
    pub(super) fn kept_rows(&self) -> impl Iterator<Item = ([usize; 2], Range<usize>)> + Clone + use<> {
        let [columns, rows, planes] = self.windows;
        (0..planes.count).flat_map(move |z| {
            (0..rows.count).map(move |y| {
                let first =
                    (planes.source(z) * rows.stored + rows.source(y)) * columns.stored + columns.first;
                ([y, z], first..first + columns.count)
            })
        })
    }

    /// The box of one pixel, given as by [`kept_rows`](Self::kept_rows).
    pub(super) fn pixel_bounds(&self, [y, z]: [usize; 2], along_row: usize) -> Bounds {
        let columns = self.windows[0];
        let x = columns.source(along_row) - columns.first;
        Axis::ALL.map(|axis| {
            let low = self.origin[axis.index()] + [x, y, z][axis.index()] as f64 * self.spacing;
            if self.axes.contains(&axis) { [low, low + self.spacing] } else { UNBOUNDED }
        })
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
            let [x, y, z] = self.extent().map(|ends| ends.unwrap_or(UNBOUNDED));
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
