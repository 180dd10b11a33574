//! Smooth coils by the trapezoid rule. With a = x − r at a node: B = I dl × a / |a|³ and A = I dl / |a|.

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::{repeat, variable};
use fieldsmith_kernel::{Precision, Value, Vector3, constant};

use super::{CHUNK, Extras, Fractions, Query, chunk_total, flagged, length_squared, vector_at, vector_from};
use crate::space::{Point, norm};

// A row is a chunk of nodes, each with its place and I dl, and then the square of its reach. A short chunk
// repeats its last node without current.
const REACH: usize = 6 * CHUNK;
pub const COLUMNS: usize = REACH + 1;

/// Nodes no longer add up to a wire within about their own spacing of it. Every second node looks this far.
const REACH_IN_SPACINGS: f64 = 1.5;

pub fn rows(quadratures: &[(Vec<[Point; 2]>, f64)], wire_radius: f64) -> Vec<f64> {
    let each = quadratures.iter().flat_map(|(nodes, current)| nodes.iter().map(|&node| (node, *current)));
    let mut rows = Vec::new();
    for chunk in each.collect::<Vec<_>>().chunks(CHUNK) {
        let filler = (chunk[chunk.len() - 1].0, 0.0);
        for ([place, element], current) in (0..CHUNK).map(|at| chunk.get(at).copied().unwrap_or(filler)) {
            rows.extend(place.into_iter().chain(element.map(|part| current * part)));
        }
        let spacing = chunk.iter().map(|([_, element], _)| norm(*element)).fold(0.0, f64::max);
        rows.push((REACH_IN_SPACINGS * spacing).max(wire_radius.hypot(spacing)).powi(2));
    }
    rows
}

pub fn term(array: &DeviceArray, row: Value, query: Query, precision: Precision) -> Vec<Value> {
    let arm = |at: usize| query.x - vector_at(array, row, 6 * at);
    let square = |at: usize| length_squared(arm(at));
    let values = if query.extras == Extras::default() {
        let root = |at: usize| square(at).sqrt();
        let normal = |at: usize| vector_at(array, row, 6 * at + 3).cross(arm(at));
        let (one, cube) = (constant(1.0), |at: usize| square(at) * root(at));
        let fractions =
            |at: usize| Fractions { above: [one; 2], below: [cube(at), cube(at + 1)], shared: one };
        let add = |at: usize, [first, second]: [Value; 2], total: Option<Vector3>| {
            let term = normal(at) * first;
            total.map_or(term, |total| total + term) + normal(at + 1) * second
        };
        chunk_total(root, fractions, add, precision).0.to_vec()
    } else {
        with_extras(array, row, query)
    };
    let nearest = (0..CHUNK).step_by(2).map(square).reduce(Value::min).expect("a chunk has nodes");
    let is_on_a_node = !(values[0] + values[1] + values[2]).is_finite();
    flagged(values, is_on_a_node, nearest.le(array.at(row, REACH)) | is_on_a_node)
}

fn with_extras(array: &DeviceArray, row: Value, Query { x, extras, .. }: Query) -> Vec<Value> {
    let totals: Vec<_> = (0..extras.values()).map(|_| variable(constant(0.0))).collect();
    repeat(0, CHUNK as i32, |at| {
        let [place, element] = [0, 3].map(|offset| vector_from(array, row, at * 6 + offset));
        let inverse = |x: Vector3| 1.0 / (x - place).norm();
        let field = |x| element.cross(x - place) * (inverse(x) * inverse(x) * inverse(x));
        let values = extras.of(x, field, || element * inverse(x));
        totals.iter().zip(values).for_each(|(total, value)| total.set(total.get() + value));
    });
    totals.iter().map(|total| total.get()).collect()
}
