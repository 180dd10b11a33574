//! A face as a smooth map from (s, t): the unit square, or its half with s + t ≤ 1.

use crate::mesh::FaceShape;

pub(super) type Vector = [f64; 3];

pub(super) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Of unit length, on the side from which the corners run anticlockwise.
pub(super) fn normal([a, b, c]: [Vector; 3]) -> Vector {
    let [u, v] = [b, c].map(|corner| [0, 1, 2].map(|i| corner[i] - a[i]));
    let cross = [(1, 2), (2, 0), (0, 1)].map(|(j, k)| u[j] * v[k] - u[k] * v[j]);
    let length = dot(cross, cross).sqrt();
    cross.map(|entry| entry / length)
}

/// A face with `N` numbers at each node.
#[derive(Clone, Copy)]
pub(super) struct Patch<const N: usize> {
    shape: FaceShape,
    nodes: [[f64; N]; 9],
}

impl<const N: usize> Patch<N> {
    pub(super) fn new(shape: FaceShape, values: impl Iterator<Item = [f64; N]>) -> Self {
        let mut nodes = [[0.0; N]; 9];
        nodes.iter_mut().zip(values).for_each(|(node, value)| *node = value);
        Self { shape, nodes }
    }

    pub(super) fn at(&self, place: [f64; 2]) -> [f64; N] {
        let weighted = weights(self.shape, place).into_iter().zip(&self.nodes);
        weighted.fold([0.0; N], |sum, (weight, node)| std::array::from_fn(|i| sum[i] + weight * node[i]))
    }

    /// The place that lies `share` of the way along an edge.
    pub(super) fn on_edge(&self, edge: usize, share: f64) -> [f64; 2] {
        let corners: &[[f64; 2]] = match self.shape.corners() {
            3 => &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]],
            _ => &[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]],
        };
        let (from, to) = (corners[edge], corners[(edge + 1) % corners.len()]);
        [0, 1].map(|i| from[i] + share * (to[i] - from[i]))
    }

    /// The first three numbers are taken for a position.
    pub(super) fn normal(&self, [s, t]: [f64; 2]) -> Vector {
        const STEP: f64 = 1e-3;
        normal([[s, t], [s + STEP, t], [s, t + STEP]].map(|place| {
            let value = self.at(place);
            [value[0], value[1], value[2]]
        }))
    }

    /// Into how many pieces to cut each edge, so that none is much longer than `length`.
    pub(super) fn pieces(&self, length: f64) -> usize {
        let reach = |node: &[f64; N]| (node[0] - self.nodes[0][0]).hypot(node[1] - self.nodes[0][1]);
        let size = self.nodes[..self.shape.nodes()].iter().map(reach).fold(0.0, f64::max);
        if self.shape == FaceShape::Tri3 { 1 } else { ((size / length).ceil() as usize).clamp(1, 12) }
    }

    pub(super) fn for_each_triangle(&self, pieces: usize, mut visit: impl FnMut([[f64; N]; 3])) {
        let at = |[i, j]: [usize; 2]| self.at([i, j].map(|count| count as f64 / pieces as f64));
        let highest_sum = if self.shape.corners() == 3 { pieces } else { 2 * pieces };
        for (i, j) in (0..pieces).flat_map(|i| (0..pieces).map(move |j| (i, j))) {
            if i + j < highest_sum {
                let (right, above) = (at([i + 1, j]), at([i, j + 1]));
                visit([at([i, j]), right, above]);
                if i + j + 1 < highest_sum {
                    visit([right, at([i + 1, j + 1]), above]);
                }
            }
        }
    }
}

/// The shape functions.
fn weights(shape: FaceShape, [s, t]: [f64; 2]) -> [f64; 9] {
    let padded = |some: &[f64]| std::array::from_fn(|node| some.get(node).copied().unwrap_or(0.0));
    let r = 1.0 - s - t;
    let end = |x: f64| x * (2.0 * x - 1.0);
    let [a, b] = [s, t].map(|x| [end(1.0 - x), 4.0 * x * (1.0 - x), end(x)]);
    let lattice = [(0, 0), (2, 0), (2, 2), (0, 2), (1, 0), (2, 1), (1, 2), (0, 1), (1, 1)];
    let biquadratic = lattice.map(|(i, j)| a[i] * b[j]);
    match shape {
        FaceShape::Tri3 => padded(&[r, s, t]),
        FaceShape::Tri6 => padded(&[end(r), end(s), end(t), 4.0 * r * s, 4.0 * s * t, 4.0 * t * r]),
        FaceShape::Quad4 => padded(&[(1.0 - s) * (1.0 - t), s * (1.0 - t), s * t, (1.0 - s) * t]),
        // The centre that a serendipity face lacks is half its middles less a quarter of its corners.
        FaceShape::Quad8 => {
            std::array::from_fn(|node| biquadratic[node] + [-0.25, 0.5, -1.0][node / 4] * biquadratic[8])
        }
        FaceShape::Quad9 => biquadratic,
    }
}
