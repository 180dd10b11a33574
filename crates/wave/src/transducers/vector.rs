//! Arithmetic on points and directions.

use fieldsmith_kernel::Axis;

use crate::domain::Point;

pub fn unit(axis: Axis) -> Point {
    Axis::ALL.map(|other| f64::from(other == axis))
}

pub fn scaled(vector: Point, factor: f64) -> Point {
    vector.map(|component| component * factor)
}

/// point + distance × direction
pub fn moved(point: Point, direction: Point, distance: f64) -> Point {
    [0, 1, 2].map(|axis| point[axis] + distance * direction[axis])
}

pub fn between(from: Point, to: Point) -> Point {
    moved(to, from, -1.0)
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub fn length(vector: Point) -> f64 {
    dot(vector, vector).sqrt()
}

pub fn normalised(vector: Point) -> Option<Point> {
    (length(vector) > 0.0).then(|| scaled(vector, length(vector).recip()))
}

/// The unit vector at an angle from one towards another that is normal to it.
pub fn leaning(from: Point, towards: Point, angle: f64) -> Point {
    moved(scaled(from, angle.cos()), towards, angle.sin())
}

/// Turned from x towards z.
pub fn turned([x, y, z]: Point, angle: f64) -> Point {
    let (sin, cos) = angle.sin_cos();
    [x * cos - z * sin, y, x * sin + z * cos]
}

/// The axis that a vector runs most nearly along; z wins a tie.
pub fn nearest_axis(vector: Point) -> Axis {
    let size = |axis: &Axis| vector[axis.index()].abs();
    Axis::ALL.into_iter().max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(Axis::Z)
}
