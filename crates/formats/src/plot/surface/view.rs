//! Where a part is seen from: a parallel projection that fits it into a picture.

use super::patch::{Vector, dot};
use crate::plot::canvas::{Anchor, Canvas, Pen, Point, Text};
use crate::plot::colour::SERIES;
use crate::plot::frame::SMALL_TEXT;

/// The directions to the right of the picture, up it, and towards the viewer.
#[derive(Clone, Copy)]
pub(super) struct View([Vector; 3]);

/// The lowest and highest of each coordinate. Those that are not finite do not count.
fn bounds(points: impl Iterator<Item = Vector>) -> [[f64; 2]; 3] {
    let finite = points.filter(|point| point.iter().all(|coordinate| coordinate.is_finite()));
    finite.fold([[f64::INFINITY, f64::NEG_INFINITY]; 3], |bounds, point| {
        [0, 1, 2].map(|axis| [bounds[axis][0].min(point[axis]), bounds[axis][1].max(point[axis])])
    })
}

impl View {
    /// Looking along x, y and z.
    const SQUARE_ON: [Self; 3] = [
        Self([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]),
        Self([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]]),
        Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
    ];

    /// Views worth trying, the most customary first. A flat part is seen nearly square on.
    pub(super) fn candidates(points: impl Iterator<Item = Vector>) -> Vec<Self> {
        let sizes = bounds(points).map(|[low, high]| high - low);
        let is_thin = |&axis: &usize| sizes[axis] < 0.25 * sizes[(axis + 1) % 3].min(sizes[(axis + 2) % 3]);
        match (0..3).find(is_thin) {
            Some(axis) => vec![Self::SQUARE_ON[axis].orbited(18.0, 14.0)],
            None => [32.0, 58.0, -32.0, 122.0, -58.0, 148.0, -122.0, -148.0]
                .map(|azimuth| Self::SQUARE_ON[1].orbited(azimuth, 24.0))
                .to_vec(),
        }
    }

    /// Moves the viewer to the right and then upwards, by angles in degrees.
    fn orbited(self, azimuth: f64, elevation: f64) -> Self {
        let turn = |from: Vector, to: Vector, angle: f64| {
            let (sin, cos) = angle.to_radians().sin_cos();
            ([0, 1, 2].map(|i| cos * from[i] + sin * to[i]), [0, 1, 2].map(|i| cos * to[i] - sin * from[i]))
        };
        let [right, up, near] = self.0;
        let (near, right) = turn(near, right, azimuth);
        let (near, up) = turn(near, up, elevation);
        Self([right, up, near])
    }

    /// Shows all that this view hides of a convex part.
    pub(super) fn opposite(self) -> Self {
        self.orbited(180.0, 0.0)
    }

    fn turned(self, point: Vector) -> Vector {
        self.0.map(|direction| dot(direction, point))
    }

    /// The ratio of width to height that these points take up.
    pub(super) fn aspect(self, points: impl Iterator<Item = Vector>) -> f32 {
        let [wide, tall, _] = bounds(points.map(|point| self.turned(point))).map(|[low, high]| high - low);
        if (wide / tall).is_normal() { (wide / tall) as f32 } else { 1.0 }
    }

    pub(super) fn fit(self, points: impl Iterator<Item = Vector>, size: [usize; 2]) -> Projection {
        let bounds = bounds(points.map(|point| self.turned(point)));
        let [across, up] = [0, 1].map(|axis| 0.97 * size[axis] as f64 / (bounds[axis][1] - bounds[axis][0]));
        Projection {
            view: self,
            centre: bounds.map(|[low, high]| (low + high) / 2.0),
            scale: across.min(up),
            size,
        }
    }

    pub(super) fn draw_triad(self, canvas: &mut Canvas, origin: Point) {
        let [right, up, _] = self.0;
        for (axis, (name, colour)) in
            [("x", SERIES[3]), ("y", SERIES[2]), ("z", SERIES[0])].into_iter().enumerate()
        {
            let direction = [right[axis] as f32, -up[axis] as f32];
            let along = |length: f32| [0, 1].map(|i| origin[i] + length * direction[i]);
            canvas.line(&[origin, along(24.0)], Pen::solid(colour, 1.6));
            let beyond = along(24.0 + 8.0 / direction[0].hypot(direction[1]));
            canvas.text(&Text::new(name, SMALL_TEXT), beyond, Anchor::Middle, colour);
        }
    }
}

pub(super) struct Projection {
    view: View,
    centre: Vector,
    /// Pixels to a unit of length.
    pub(super) scale: f64,
    /// Columns and rows.
    pub(super) size: [usize; 2],
}

impl Projection {
    /// In pixels: from the left, from the bottom, and towards the viewer.
    pub(super) fn of(&self, point: Vector) -> Vector {
        let (turned, middle) = (self.view.turned(point), [self.size[0], self.size[1], 0]);
        [0, 1, 2].map(|axis| (turned[axis] - self.centre[axis]) * self.scale + middle[axis] as f64 / 2.0)
    }
}
