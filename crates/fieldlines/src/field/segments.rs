//! Straight segments, after Hanson and Hirshman. With the current I from p to q, d = q − p, a = x − p,
//! b = x − q and s = |a| + |b|:
//!
//! ```text
//! B = 2 I s (d × a) / (|a| |b| (s² − |d|²))        A = I (d / |d|) ln((s + |d|) / (s − |d|))
//! ```

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::{repeat, variable, when};
use fieldsmith_kernel::{Precision, Value, Vector3, constant, select};

use super::{CHUNK, Extras, Fractions, Query, chunk_total, flagged, length_squared, vector_at, vector_from};
use crate::space::{Point, distance};

// A row is a chunk of one coil: its points, |d|² of each segment, the square of the reach of each four
// segments, and I. A short chunk repeats its last point.
const SQUARES: usize = 3 * (CHUNK + 1);
const REACHES: usize = SQUARES + CHUNK;
const CURRENT: usize = REACHES + CHUNK / 4;
pub const COLUMNS: usize = CURRENT + 1;

/// This many of its lengths from a segment, s² − |d|² has lost five bits.
const CANCELLING_DISTANCE: f64 = 0.1;

/// For a repeated point a × b is only nearly zero, since one of its products is rounded. This |d|² puts what is
/// left far below the last bit of any sum, and four of it still multiply to a double. In f32 it is infinite.
const FILLER_SQUARE: f64 = -1e50;

pub fn rows(polylines: &[(Vec<Point>, f64)], wire_radius: f64) -> Vec<f64> {
    let mut rows = Vec::new();
    for (points, current) in polylines {
        for first in (0..points.len().saturating_sub(1)).step_by(CHUNK) {
            let point = |at: usize| points[(first + at).min(points.len() - 1)];
            let lengths: [f64; CHUNK] = std::array::from_fn(|at| distance(point(at + 1), point(at)));
            rows.extend((0..=CHUNK).flat_map(point));
            rows.extend(lengths.map(|length| if length > 0.0 { length * length } else { FILLER_SQUARE }));
            rows.extend(lengths.chunks(4).map(|four| {
                let arm = (four[0] + four[1]).max(four[2] + four[3]);
                (arm * (1.0 + CANCELLING_DISTANCE) + 1.01 * wire_radius).powi(2)
            }));
            rows.push(*current);
        }
    }
    rows
}

pub fn term(array: &DeviceArray, row: Value, query: Query, precision: Precision) -> Vec<Value> {
    let zeros = || vec![constant(0.0); query.extras.values() + 1];
    let (first, needs_care) = if query.extras == Extras::default() && precision != Precision::Dd {
        let (field, is_within_reach) = from_afar(array, row, query.x, precision);
        ([&field.0[..], &[constant(0.0)]].concat(), Some(is_within_reach))
    } else {
        (zeros(), None)
    };
    let totals: Vec<_> = first.into_iter().map(variable).collect();
    let add_with_care = || {
        totals.iter().zip(zeros()).for_each(|(total, zero)| total.set(zero));
        repeat(0, CHUNK as i32, |at| {
            let [from, to] = [0, 3].map(|offset| vector_from(array, row, at * 3 + offset));
            let values = with_care(from, to, array.at(row, CURRENT), query);
            totals.iter().zip(values).for_each(|(total, value)| total.set(total.get() + value));
        });
    };
    match needs_care {
        Some(condition) => when(condition, add_with_care),
        None => add_with_care(),
    }
    totals.iter().map(|total| total.get()).collect()
}

/// B of a chunk, with one root a segment, and whether the point is too near for this form. d × a is a × b,
/// which halves the numbers that are read, and two segments share the cross product with the arm between them.
fn from_afar(array: &DeviceArray, row: Value, x: Vector3, precision: Precision) -> (Vector3, Value) {
    let arm = |at: usize| x - vector_at(array, row, 3 * at);
    let square = |at: usize| length_squared(arm(at));
    let root = |at: usize| square(at).sqrt();
    let span = |at: usize| root(at) + root(at + 1);
    let gap = |at: usize| span(at) * span(at) - array.at(row, SQUARES + at);
    let fractions = |at: usize| Fractions {
        above: [span(at), span(at + 1)],
        below: [root(at) * gap(at), root(at + 2) * gap(at + 1)],
        shared: root(at + 1),
    };
    let add = |at: usize, [first, second]: [Value; 2], total: Option<Vector3>| {
        let (middle, ends) = (arm(at + 1), arm(at + 2) * second - arm(at) * first);
        Vector3::from_fn(|axis| {
            let [next, last] = [1, 2].map(|ahead| (axis + ahead) % 3);
            let forward = middle[next] * ends[last];
            total.map_or(forward, |total| total[axis] + forward) - middle[last] * ends[next]
        })
    };
    let total = chunk_total(|at| root(at + 1), fractions, add, precision);
    let near = (0..CHUNK / 4).map(|four| square(4 * four + 2).le(array.at(row, REACHES + four)));
    (total * (2.0 * array.at(row, CURRENT)), near.reduce(|a, b| a | b).expect("a chunk has segments"))
}

/// One segment, to full precision at any distance.
fn with_care(
    from: Vector3,
    to: Vector3,
    current: Value,
    Query { x, wire_radius, extras }: Query,
) -> Vec<Value> {
    let side = to - from;
    // |a|, |b|, d × a, and 2 / (s² − |d|²), which is 1 / (|a||b| + a·b) and (|a||b| − a·b) / |d × a|².
    let parts = |x: Vector3| {
        let (a, b) = (x - from, x - to);
        let (normal, product, dot) = (side.cross(a), a.norm() * b.norm(), a.dot(b));
        let is_beside = dot.lt(0.0);
        let closeness =
            select(is_beside, product - dot, 1.0) / select(is_beside, normal.dot(normal), product + dot);
        (a.norm(), b.norm(), normal, closeness)
    };
    let field = |x| {
        let (a, b, normal, closeness) = parts(x);
        normal * (current * ((a + b) / (a * b)) * closeness)
    };
    let ((a, b, normal, closeness), length) = (parts(x), side.norm());
    let potential = || side * (current / length * (length * (a + b + length) * closeness).ln_1p());
    let is_along =
        (x - from).dot(x - to).lt(0.0) & normal.dot(normal).le(wire_radius * length * (wire_radius * length));
    let is_near = is_along | a.min(b).le(wire_radius);
    flagged(extras.of(x, field, potential), is_near | side.dot(side).equals(0.0), is_near)
}
