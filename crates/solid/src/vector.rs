//! Vectors of three numbers, on the host.

use fieldsmith_study::units::significant;

/// A position, a displacement or a force.
pub type Point = [f64; 3];

/// The names of the components.
pub const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

pub fn add(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

pub fn subtract(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub fn scaled(a: Point, factor: f64) -> Point {
    [a[0] * factor, a[1] * factor, a[2] * factor]
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub fn length(a: Point) -> f64 {
    dot(a, a).sqrt()
}

pub fn determinant([a, b, c]: [Point; 3]) -> f64 {
    dot(a, cross(b, c))
}

pub fn weighted(weights: &[f64], points: &[Point]) -> Point {
    weights.iter().zip(points).fold([0.0; 3], |sum, (&weight, &point)| add(sum, scaled(point, weight)))
}

pub fn mean(points: &[Point]) -> Point {
    scaled(points.iter().copied().fold([0.0; 3], add), 1.0 / points.len() as f64)
}

/// The lowest and the highest corner of the box around some points.
pub fn bounds(points: impl IntoIterator<Item = Point>) -> [Point; 2] {
    points.into_iter().fold([[f64::MAX; 3], [f64::MIN; 3]], |[low, high], point| {
        [[0, 1, 2].map(|i| low[i].min(point[i])), [0, 1, 2].map(|i| high[i].max(point[i]))]
    })
}

/// The length of the diagonal of that box.
pub fn diameter(points: impl IntoIterator<Item = Point>) -> f64 {
    let [low, high] = bounds(points);
    length(subtract(high, low))
}

/// The largest magnitude among some numbers, or 0.
pub fn largest(numbers: impl IntoIterator<Item = f64>) -> f64 {
    numbers.into_iter().fold(0.0, |largest, number| largest.max(number.abs()))
}

/// The entries of a nodal vector at some nodes, in a buffer that is used again.
pub fn gather(vector: &[Point], nodes: impl IntoIterator<Item = u32>, buffer: &mut Vec<Point>) {
    buffer.clear();
    buffer.extend(nodes.into_iter().map(|node| vector[node as usize]));
}

/// For people. Components that are mere rounding beside the largest read as 0.
pub fn describe(vector: Point) -> String {
    let noise = 1e-8 * largest(vector);
    let [x, y, z] = vector.map(|part| significant(if part.abs() < noise { 0.0 } else { part }, 7));
    format!("({x}, {y}, {z})")
}
