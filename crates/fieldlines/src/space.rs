//! Points on the host, and rings of space around the z axis.

pub type Point = [f64; 3];

fn difference(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

pub fn norm([x, y, z]: Point) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

pub fn distance(a: Point, b: Point) -> f64 {
    norm(difference(a, b))
}

/// Turned about the z axis, towards rising φ.
pub fn turned([x, y, z]: Point, angle: f64) -> Point {
    let (sin, cos) = angle.sin_cos();
    [x * cos - y * sin, x * sin + y * cos, z]
}

/// The point (R, Z) of the plane at `phi`.
pub fn in_plane([r, z]: [f64; 2], phi: f64) -> Point {
    turned([r, 0.0, z], phi)
}

pub fn r_and_z([x, y, z]: Point) -> [f64; 2] {
    [x.hypot(y), z]
}

/// The distance between two points of one plane.
pub fn gap(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The `index`th of `count` equally spaced values that include both ends.
pub fn spaced([from, to]: [f64; 2], index: usize, count: usize) -> f64 {
    let share = index as f64 / (count.max(2) - 1) as f64;
    if share == 1.0 { to } else { from + (to - from) * share }
}

/// The value that `share` of the others do not exceed; 0 if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get((share * (values.len() as f64 - 1.0)).round() as usize).copied().unwrap_or(0.0)
}

/// A rectangle in (R, Z), swept around the z axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ring {
    pub r: [f64; 2],
    pub z: [f64; 2],
}

impl Ring {
    /// The smallest that holds the points, if there are any.
    pub fn around(points: impl IntoIterator<Item = [f64; 2]>) -> Option<Self> {
        let join = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let each = points.into_iter().map(|[r, z]| Self { r: [r; 2], z: [z; 2] });
        each.reduce(|a, b| Self { r: join(a.r, b.r), z: join(a.z, b.z) })
    }

    pub fn sides(&self) -> [f64; 2] {
        [self.r, self.z].map(|[low, high]| high - low)
    }

    pub fn contains(&self, [r, z]: [f64; 2]) -> bool {
        (self.r[0]..=self.r[1]).contains(&r) && (self.z[0]..=self.z[1]).contains(&z)
    }

    /// The centres of equal cells, with R fastest.
    pub fn centres(&self, [across, up]: [usize; 2]) -> Vec<[f64; 2]> {
        let centre = |range, index: usize, cells: usize| spaced(range, 2 * index + 1, 2 * cells + 1);
        (0..across * up)
            .map(|at| [centre(self.r, at % across, across), centre(self.z, at / across, up)])
            .collect()
    }
}
