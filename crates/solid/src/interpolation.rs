//! Shape functions and quadrature, on the host. Parent tetrahedra span 0 to 1, and parent hexahedra −1 to 1.

use std::array::from_fn;

use fieldsmith_formats::mesh::Shape;

use crate::vector::{Point, add, scaled, subtract, weighted};

const TET_CORNERS: [Point; 4] = [[0., 0., 0.], [1., 0., 0.], [0., 1., 0.], [0., 0., 1.]];

#[rustfmt::skip]
const HEX_CORNERS: [Point; 8] = [
    [-1., -1., -1.], [1., -1., -1.], [1., 1., -1.], [-1., 1., -1.],
    [-1., -1., 1.], [1., -1., 1.], [1., 1., 1.], [-1., 1., 1.],
];

const AXES: [Point; 3] = [[1., 0., 0.], [0., 1., 0.], [0., 0., 1.]];

/// The shape functions at one point of a cell, with three directions, or of a face, with two.
#[derive(Clone, Debug)]
pub struct Sample<const DIRECTIONS: usize> {
    /// The quadrature weight.
    pub weight: f64,
    /// The function of each node.
    pub values: Vec<f64>,
    /// For each direction, the slope of each node's function.
    pub slopes: [Vec<f64>; DIRECTIONS],
}

impl<const DIRECTIONS: usize> Sample<DIRECTIONS> {
    fn along(shape: Shape, at: Point, directions: [Point; DIRECTIONS], weight: f64) -> Self {
        // Each function is at most quadratic along these directions, so a central difference is exact.
        let slopes = directions.map(|direction| {
            let [ahead, behind] = [0.5, -0.5].map(|step| values(shape, add(at, scaled(direction, step))));
            ahead.iter().zip(behind).map(|(ahead, behind)| ahead - behind).collect()
        });
        Self { weight, values: values(shape, at), slopes }
    }

    /// The value here of a vector that is given at the nodes.
    pub fn interpolate(&self, at_nodes: &[Point]) -> Point {
        weighted(&self.values, at_nodes)
    }

    /// Its slope along each direction.
    pub fn tangents(&self, at_nodes: &[Point]) -> [Point; DIRECTIONS] {
        from_fn(|direction| weighted(&self.slopes[direction], at_nodes))
    }
}

impl Sample<3> {
    /// At any point of the parent cell.
    pub fn at(shape: Shape, at: Point) -> Self {
        Self::along(shape, at, AXES, 0.0)
    }
}

fn is_tetrahedron(shape: Shape) -> bool {
    shape.linear() == Shape::Tet4
}

/// Where a node lies in the parent cell.
pub fn node_position(shape: Shape, node: usize) -> Point {
    let corners: &[Point] = if is_tetrahedron(shape) { &TET_CORNERS } else { &HEX_CORNERS };
    let parents = shape.parents(node);
    scaled(parents.iter().map(|&corner| corners[corner]).fold([0.0; 3], add), 1.0 / parents.len() as f64)
}

/// The centre of the parent cell.
pub fn centre(shape: Shape) -> Point {
    [if is_tetrahedron(shape) { 0.25 } else { 0.0 }; 3]
}

/// How far a point lies outside the parent cell, as a share of its size. Inside, this is negative.
pub fn excess(shape: Shape, at: Point) -> f64 {
    let beyond = match is_tetrahedron(shape) {
        true => barycentric(at).map(|share| -share),
        false => [0, 0, 1, 2].map(|axis| (at[axis].abs() - 1.0) / 2.0),
    };
    beyond.into_iter().fold(f64::MIN, f64::max)
}

fn barycentric([x, y, z]: Point) -> [f64; 4] {
    [1.0 - x - y - z, x, y, z]
}

fn values(shape: Shape, at: Point) -> Vec<f64> {
    let shares = barycentric(at);
    let value = |node: usize| {
        let place = node_position(shape, node);
        let product = |factor: fn(f64, f64) -> f64| -> f64 {
            (0..3).map(|axis| factor(place[axis], at[axis])).product()
        };
        let blend = |place: f64, x: f64| if place == 0.0 { 1.0 - x * x } else { (1.0 + place * x) / 2.0 };
        match (shape, shape.parents(node)) {
            (Shape::Tet4, _) => shares[node],
            (Shape::Tet10, &[a, b]) => 4.0 * shares[a] * shares[b],
            (Shape::Tet10, _) => shares[node] * (2.0 * shares[node] - 1.0),
            (Shape::Hex20, [_]) => product(blend) * (crate::vector::dot(place, at) - 2.0),
            (Shape::Hex8 | Shape::Hex20, _) => product(blend),
            (Shape::Hex27, _) => {
                product(|place, x| if place == 0.0 { 1.0 - x * x } else { x * (x + place) / 2.0 })
            }
        }
    };
    (0..shape.nodes()).map(value).collect()
}

/// The points and weights along one axis of a hexahedron.
fn gauss(shape: Shape) -> Vec<(f64, f64)> {
    match shape {
        Shape::Hex8 => vec![(-(1f64 / 3.0).sqrt(), 1.0), ((1f64 / 3.0).sqrt(), 1.0)],
        _ => vec![(-0.6f64.sqrt(), 5.0 / 9.0), (0.0, 8.0 / 9.0), (0.6f64.sqrt(), 5.0 / 9.0)],
    }
}

/// In hexahedra, x runs fastest. In a quadratic tetrahedron, point k is nearest to corner k.
fn quadrature(shape: Shape) -> Vec<(Point, f64)> {
    match shape {
        Shape::Tet4 => vec![([0.25; 3], 1.0 / 6.0)],
        Shape::Tet10 => {
            let (least, rise) = ((5.0 - 5f64.sqrt()) / 20.0, 5f64.sqrt().recip());
            TET_CORNERS.map(|corner| (corner.map(|x| least + rise * x), 1.0 / 24.0)).into()
        }
        _ => {
            let (line, count) = (gauss(shape), gauss(shape).len());
            let point = |k: usize| {
                let factors = [k % count, k / count % count, k / count / count].map(|index| line[index]);
                (factors.map(|(x, _)| x), factors.iter().map(|(_, weight)| weight).product())
            };
            (0..count.pow(3)).map(point).collect()
        }
    }
}

/// The quadrature points of a cell.
pub fn cell_samples(shape: Shape) -> Vec<Sample<3>> {
    quadrature(shape).into_iter().map(|(at, weight)| Sample::along(shape, at, AXES, weight)).collect()
}

/// The quadrature points of any face of a cell, for the nodes of that face. The cross product of the two
/// tangents points outward.
pub fn face_samples(shape: Shape) -> Vec<Sample<2>> {
    // Dunavant's rule of degree 4: the repeated barycentric coordinate, and the weight.
    const TRIANGLE: [(f64, f64); 2] = [
        (0.445_948_490_915_964_9, 0.223_381_589_678_011_47),
        (0.091_576_213_509_770_74, 0.109_951_743_655_321_87),
    ];
    let rule: Vec<([f64; 2], f64)> = if is_tetrahedron(shape) {
        let orbit = |(a, weight): (f64, f64)| {
            [[a, a], [a, 1.0 - 2.0 * a], [1.0 - 2.0 * a, a]].map(|at| (at, weight / 2.0))
        };
        TRIANGLE.into_iter().flat_map(orbit).collect()
    } else {
        let line: Vec<_> = gauss(shape).iter().map(|(x, weight)| ((1.0 + x) / 2.0, weight / 2.0)).collect();
        line.iter().flat_map(|&(s, a)| line.iter().map(move |&(t, b)| ([s, t], a * b))).collect()
    };
    let nodes = shape.face(0);
    let [origin, next, last] =
        [0, 1, shape.face_shape().corners() - 1].map(|corner| node_position(shape, nodes[corner]));
    let edges = [subtract(next, origin), subtract(last, origin)];
    let on_face = |all: Vec<f64>| nodes.iter().map(|&node| all[node]).collect();
    let sample = |(at, weight): ([f64; 2], f64)| {
        let whole = Sample::along(shape, add(origin, weighted(&at, &edges)), edges, weight);
        Sample { weight, values: on_face(whole.values), slopes: whole.slopes.map(on_face) }
    };
    rule.into_iter().map(sample).collect()
}

/// For each node, the weight of each quadrature point in the polynomial through all of them.
pub fn extrapolation(shape: Shape) -> Vec<f64> {
    let (points, line) = (quadrature(shape), gauss(shape));
    let weight = |node: usize, point: usize| {
        let (to, from) = (node_position(shape, node), points[point].0);
        match shape {
            Shape::Tet4 => 1.0,
            Shape::Tet10 => 0.25 + 5f64.sqrt() * (barycentric(to)[point] - 0.25),
            _ => (0..3)
                .flat_map(|axis| line.iter().map(move |&(other, _)| (axis, other)))
                .filter(|&(axis, other)| other != from[axis])
                .map(|(axis, other)| (to[axis] - other) / (from[axis] - other))
                .product(),
        }
    };
    (0..shape.nodes() * points.len())
        .map(|entry| weight(entry / points.len(), entry % points.len()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_is_one_at_its_node_and_zero_at_the_others() {
        for shape in Shape::ALL {
            for node in 0..shape.nodes() {
                let expected: Vec<f64> = (0..shape.nodes()).map(|other| f64::from(other == node)).collect();
                assert_eq!(values(shape, node_position(shape, node)), expected, "{shape:?}");
            }
        }
    }

    #[test]
    fn a_uniform_load_on_a_six_node_triangle_reaches_only_its_midside_nodes() {
        let samples = face_samples(Shape::Tet10);
        for (node, expected) in [0., 0., 0., 1. / 6., 1. / 6., 1. / 6.].into_iter().enumerate() {
            let share: f64 = samples.iter().map(|sample| sample.weight * sample.values[node]).sum();
            assert!((share - expected).abs() < 1e-15, "{node}: {share}");
        }
    }

    #[test]
    fn extrapolation_keeps_a_linear_field() {
        let field = |[x, y, z]: Point| 1.0 + 2.0 * x - 3.0 * y + 5.0 * z;
        for shape in [Shape::Tet10, Shape::Hex8, Shape::Hex20, Shape::Hex27] {
            let (points, weights) = (quadrature(shape), extrapolation(shape));
            for (node, row) in weights.chunks(points.len()).enumerate() {
                let found: f64 = row.iter().zip(&points).map(|(weight, (at, _))| weight * field(*at)).sum();
                assert!((found - field(node_position(shape, node))).abs() < 1e-13, "{shape:?}");
            }
        }
    }
}
