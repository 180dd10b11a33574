//! The part of space that a case models, before it is cut into cells.

use fieldsmith_kernel::Axis;
use fieldsmith_study::keys::{NO_Y_AXIS, inapplicable};
use fieldsmith_study::units::{Length, OrInfinite};
use fieldsmith_study::{Diagnostic, Sides};

use crate::case::{Boundaries, Grid, Interval, Side};
use crate::stencil::Order;

/// A position or vector as `[x, y, z]`, with y zero in 2-D.
pub type Point = [f64; 3];

/// The low and high end along each axis.
pub type Bounds = [[f64; 2]; 3];

pub const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

#[derive(Clone, Debug)]
pub struct Domain {
    pub axes: &'static [Axis],
    pub extent: Bounds,
    pub sides: [[Side; 2]; 3],
    pub order: Order,
}

impl Domain {
    /// Reads the extent, the sides and the order, and fills in their defaults. `fallback` is the extent of the image.
    pub fn new(
        grid: &mut Grid,
        fallback: [Option<[f64; 2]>; 3],
        boundaries: &mut Boundaries,
    ) -> Result<Self, Diagnostic> {
        let axes = axes_of(if grid.y.is_some() || fallback[1].is_some() { 3 } else { 2 });
        let order = Order::read(grid)?;
        let mut domain = Self { axes, order, extent: [[0.0; 2]; 3], sides: [[Side::Periodic; 2]; 3] };
        boundaries.admit(axes, |&side| side == Side::Periodic)?;
        let (extents, default) = ([&mut grid.x, &mut grid.y, &mut grid.z], boundaries.default);
        for ((axis, extent), sides) in Axis::ALL.into_iter().zip(extents).zip(boundaries.named_mut()) {
            if !axes.contains(&axis) {
                continue;
            }
            *extent = extent.or(fallback[axis.index()].map(|ends| ends.map(Length)));
            let Some([Length(low), Length(high)]) = *extent else {
                let error = Diagnostic::error(format!("the grid needs an extent along {axis}"));
                return Err(error.at_key("grid", format!("add, say, `{axis} = [0, \"40 mm\"]`")));
            };
            domain.extent[axis.index()] = rising([low, high], &format!("grid.{axis}"))?;
            domain.sides[axis.index()] = sides.map(|side| *side.get_or_insert(default));
        }
        Ok(domain)
    }

    pub fn dimensions(&self) -> usize {
        self.axes.len()
    }

    pub fn size(&self, axis: Axis) -> f64 {
        let [low, high] = self.extent[axis.index()];
        high - low
    }

    pub fn has_side(&self, side: Side) -> bool {
        self.axes.iter().any(|axis| self.sides[axis.index()].contains(&side))
    }

    /// Whether the size along an axis shapes the answer, as it does not where waves leave through an end.
    pub fn is_closed(&self, axis: Axis) -> bool {
        self.sides[axis.index()].iter().all(|side| matches!(side, Side::Free | Side::Periodic))
    }

    /// The end of an axis that a face of the grid lies on exactly: the low one, unless only the high is free.
    pub fn anchor(&self, axis: Axis) -> f64 {
        let is_high = matches!(self.sides[axis.index()], [Side::Absorbing | Side::Sponge, Side::Free]);
        self.extent[axis.index()][usize::from(is_high)]
    }

    /// The diagonal of the part of a box that lies in the extent, if any does.
    pub fn diagonal_of(&self, bounds: Bounds) -> Option<f64> {
        self.axes.iter().try_fold(0.0, |diagonal: f64, axis| {
            let ([low, high], [first, last]) = (self.extent[axis.index()], bounds[axis.index()]);
            let overlap = high.min(last) - low.max(first);
            (overlap > 0.0).then(|| diagonal.hypot(overlap))
        })
    }

    /// The point that the case lists at `path`.
    pub fn point(&self, listed: &[Length], path: &str) -> Result<Point, Diagnostic> {
        spread(self.axes, listed.iter().map(|length| length.0), path)
            .map_err(|error| error.note("a case is 3-D if it has `grid.y`, or an image with three axes"))
    }

    /// The interval that the case gives at `path`. One that is left out is unbounded.
    pub fn interval(&self, axis: Axis, given: Option<Interval>, path: &str) -> Result<[f64; 2], Diagnostic> {
        inapplicable(given.is_some() && !self.axes.contains(&axis), path, NO_Y_AXIS)?;
        given.map_or(Ok(UNBOUNDED), |ends| rising(ends.map(|OrInfinite(Length(end))| end), path))
    }

    /// The unit vector along the one that the case lists at `path`.
    pub fn direction(&self, listed: &[f64], path: &str) -> Result<Point, Diagnostic> {
        let vector = spread(self.axes, listed.iter().copied(), path)?;
        let length = vector.into_iter().fold(0.0, f64::hypot);
        if length == 0.0 || !length.is_finite() {
            let error = Diagnostic::error("this vector has no direction");
            return Err(error.at(path, "its length must be finite and not zero"));
        }
        Ok(vector.map(|component| component / length))
    }

    /// Whether a position lies in the extent along an axis, allowing for the rounding of units.
    pub fn spans(&self, axis: Axis, position: f64) -> bool {
        let ([low, high], slack) = (self.extent[axis.index()], 1e-9 * self.size(axis));
        (low - slack..=high + slack).contains(&position)
    }

    /// Such as "x runs from -30 mm to 30 mm".
    pub fn describe_extent(&self, axis: Axis) -> String {
        let [low, high] = self.extent[axis.index()].map(Length);
        format!("{axis} runs from {low:.6} to {high:.6}")
    }

    /// Such as "x = 3 mm, z = 25 mm".
    pub fn describe_point(&self, point: Point) -> String {
        let coordinates = self.axes.iter().map(|axis| format!("{axis} = {:.4}", Length(point[axis.index()])));
        coordinates.collect::<Vec<_>>().join(", ")
    }
}

pub fn axes_of(dimensions: usize) -> &'static [Axis] {
    if dimensions == 3 { &Axis::ALL } else { &[Axis::X, Axis::Z] }
}

/// Places one listed number on each axis.
pub fn spread(
    axes: &[Axis],
    listed: impl ExactSizeIterator<Item = f64>,
    path: &str,
) -> Result<Point, Diagnostic> {
    if listed.len() != axes.len() {
        let form = if axes.len() == 3 { "[x, y, z]" } else { "[x, z]" };
        let error = Diagnostic::error(format!("{} coordinates are needed here", axes.len()));
        return Err(error.at(path, format!("found {}, where {form} is expected", listed.len())));
    }
    let mut point = [0.0; 3];
    axes.iter().zip(listed).for_each(|(axis, value)| point[axis.index()] = value);
    Ok(point)
}

/// The interval, if its ends are in order.
pub fn rising(ends: [f64; 2], path: &str) -> Result<[f64; 2], Diagnostic> {
    if ends[0] < ends[1] {
        return Ok(ends);
    }
    Err(Diagnostic::error("this interval is empty").at(path, "its second end must be higher than its first"))
}
