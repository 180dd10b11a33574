//! A depth buffer: what lies nearest at each pixel. Rows count from the bottom.

use super::patch::{Vector, dot, normal};

/// From above the viewer's left shoulder.
const LIGHT: Vector = [-0.34, 0.6, 0.724];

#[derive(Clone, Copy)]
pub(super) struct Sample {
    nearness: f32,
    pub(super) value: f32,
    /// From 0 to 1. Shadows are mild, so that colours can still be read from the bar.
    pub(super) brightness: f32,
}

pub(super) struct DepthBuffer {
    size: [usize; 2],
    samples: Vec<Sample>,
    /// The area of all triangles that face the viewer, hidden or not.
    pub(super) facing: f64,
}

impl DepthBuffer {
    pub(super) fn new(size: [usize; 2]) -> Self {
        let nothing = Sample { nearness: f32::NEG_INFINITY, value: 0.0, brightness: 0.0 };
        Self { size, samples: vec![nothing; size[0] * size[1]], facing: 0.0 }
    }

    pub(super) fn get(&self, column: usize, row: usize) -> Option<Sample> {
        self.samples.get(row * self.size[0] + column).copied().filter(|sample| sample.nearness.is_finite())
    }

    pub(super) fn covered(&self) -> usize {
        self.samples.iter().filter(|sample| sample.nearness.is_finite()).count()
    }

    /// Each corner is a projected position and a value.
    pub(super) fn fill(&mut self, corners: [[f64; 4]; 3]) {
        let [a, b, c] = corners;
        let twice_area =
            |p: [f64; 4], q: [f64; 4], x: f64, y: f64| (p[0] - x) * (q[1] - y) - (p[1] - y) * (q[0] - x);
        let whole = twice_area(a, b, c[0], c[1]);
        if !whole.is_normal() {
            return;
        }
        self.facing += whole.max(0.0) / 2.0;
        let lit = dot(normal(corners.map(|[x, y, z, _]| [x, y, z])), LIGHT) * whole.signum();
        let brightness = (0.72 + 0.3 * lit).min(1.0) as f32;
        let [columns, rows] = [0, 1].map(|i| {
            let (low, high) = (a[i].min(b[i]).min(c[i]), a[i].max(b[i]).max(c[i]));
            (low + 0.499) as usize..((high + 0.501) as usize).min(self.size[i])
        });
        for row in rows {
            let [left, right] = crossing(corners, row as f64 + 0.5);
            for column in columns.start.max(left as usize)..columns.end.min((right + 1.0) as usize) {
                let (x, y) = (column as f64 + 0.5, row as f64 + 0.5);
                let weights = [(b, c), (c, a), (a, b)].map(|(p, q)| twice_area(p, q, x, y) / whole);
                let blend = |i: usize| dot(weights, [a[i], b[i], c[i]]) as f32;
                let sample = &mut self.samples[row * self.size[0] + column];
                if weights.iter().all(|&weight| weight >= -1e-9) && blend(2) > sample.nearness {
                    *sample = Sample { nearness: blend(2), value: blend(3), brightness };
                }
            }
        }
    }

    /// Whether a projected point is covered. One that lies on a sloping surface is nearer than some neighbour.
    pub(super) fn hides(&self, [x, y, nearness]: Vector) -> bool {
        let around = |at: f64, count: usize| (at - 1.0) as usize..((at + 2.0) as usize).min(count);
        around(y, self.size[1]).all(|row| {
            let samples = &self.samples[row * self.size[0]..];
            around(x, self.size[0]).all(|column| f64::from(samples[column].nearness) > nearness + 0.5)
        })
    }
}

/// Where a triangle lies at some height, or a little more. A sliver that slopes covers little of its bounding box.
fn crossing([a, b, c]: [[f64; 4]; 3], y: f64) -> [f64; 2] {
    let reaches =
        |(p, q): &([f64; 4], [f64; 4])| (p[1].min(q[1]) - 0.01..=p[1].max(q[1]) + 0.01).contains(&y);
    // A level edge gives NaN or one of its ends, and the other edges give both.
    let place =
        |(p, q): ([f64; 4], [f64; 4])| p[0] + ((y - p[1]) / (q[1] - p[1])).clamp(0.0, 1.0) * (q[0] - p[0]);
    let places = [(a, b), (b, c), (c, a)].into_iter().filter(reaches).map(place);
    places.fold([f64::INFINITY, 0.0], |[left, right], x| [left.min(x), right.max(x)])
}
