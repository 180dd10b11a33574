//! Circular loops about the z axis, by the arithmetic-geometric mean.
//!
//! A = g(R², z) (−y, x, 0) and B is its curl. Maxwell's form of the flux, (r₁ + r₂)(K − E) with r₁ and r₂ the
//! distances to the two sides of the loop, is a sum of positive terms in R², so no digits are lost on the axis
//! or far away. With s the mean of r₁ and r₂, a the radius and m = (a R / s²)², g = (μ0 I / 4) (a² / s³) H(m),
//! where H = 4 (K(m) − E(m)) / (π m).

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::{repeat, variable};
use fieldsmith_kernel::{DoubleDouble, Precision, Value, Vector3, constant, jacobian, tangent};

use super::{Query, flagged};

/// Radius, height and current.
pub const COLUMNS: usize = 3;

/// Enough for f64 down to 1e-16 radii from the wire.
const MEANS: i32 = 8;

pub fn rows(circles: &[([f64; 2], f64)]) -> Vec<f64> {
    circles.iter().flat_map(|&([radius, height], current)| [radius, height, current]).collect()
}

pub fn term(array: &DeviceArray, row: Value, query: Query, _: Precision) -> Vec<Value> {
    let [radius, height, current] = [0, 1, 2].map(|column| array.at(row, column));
    let (radius_squared, strength) = (radius * radius, current * DoubleDouble::PI);
    let reduced = |Vector3([x, y, z]): Vector3| [x * x + y * y, z - height];
    // r₁ r₂, s² and m, from R² and z.
    let shape = |[square, above]: [Value; 2]| {
        let offset = square - radius_squared + above * above;
        let product = (offset * offset + 4.0 * radius_squared * above * above).sqrt();
        let mean_squared = 0.5 * (radius_squared + square + above * above + product);
        (product, mean_squared, radius_squared * square / (mean_squared * mean_squared))
    };
    let (product, mean_squared, m) = shape(reduced(query.x));
    let [h, slope, curvature] = elliptic(m, (product / mean_squared).sqrt());
    let g = |place: [Value; 2]| {
        let (_, mean_squared, m) = shape(place);
        let h = h.with_slopes(&[(m, slope.with_slopes(&[(m, curvature)]))]);
        strength * radius_squared * h / (mean_squared * mean_squared.sqrt())
    };
    let field = |point: Vector3| {
        let (value, slopes) = jacobian(&reduced(point), |place| vec![g([place[0], place[1]])]);
        let (by_square, by_z, [x, y, _]) = (slopes[0][0], slopes[1][0], point.0);
        Vector3([-x * by_z, -y * by_z, 2.0 * (value[0] + reduced(point)[0] * by_square)])
    };
    let ([square, above], [x, y, _]) = (reduced(query.x), query.x.0);
    let potential = || Vector3([-y, x, constant(0.0)]) * g([square, above]);
    let beside = square.sqrt() - radius;
    let is_near = (beside * beside + above * above).le(query.wire_radius * query.wire_radius);
    flagged(query.extras.of(query.x, field, potential), is_near, is_near)
}

/// H and its first two derivatives. `complement` is √(1 − m), which keeps its digits beside the wire.
fn elliptic(m: Value, complement: Value) -> [Value; 3] {
    let (zero, one, inverse) = (constant(0.0), constant(1.0), 0.5 / complement);
    // The two means, the square of half the difference of those before over m, the series, and m.
    let first = [
        [one, complement, one, one, m],
        [zero, -inverse, zero, zero, one],
        [zero, -2.0 * inverse * inverse * inverse, zero, zero, zero],
    ];
    let (state, weight) =
        (first.as_flattened().iter().map(|&value| variable(value)).collect::<Vec<_>>(), variable(one));
    let now = || state.iter().map(|value| value.get()).collect::<Vec<_>>();
    repeat(0, MEANS, |_| {
        let factor = 2.0 * weight.get();
        weight.set(factor);
        let next = with_two_derivatives(&now(), |at| {
            let mean = 0.5 * (at[0] + at[1]);
            let term = at[4] * at[2] * at[2] / (16.0 * mean * mean);
            vec![mean, (at[0] * at[1]).sqrt(), term, at[3] + factor * term, at[4]]
        });
        state.iter().zip(next).for_each(|(value, next)| value.set(next));
    });
    let h = with_two_derivatives(&now(), |at| vec![at[3] / at[0]]);
    [h[0], h[1], h[2]]
}

/// Applies a function to values that are followed by their first derivatives and then their second.
fn with_two_derivatives(values: &[Value], function: impl Fn(&[Value]) -> Vec<Value>) -> Vec<Value> {
    let count = values.len() / 3;
    let (mut known, rates) = tangent(&values[..2 * count], &values[count..], |at| {
        let (results, rates) = tangent(&at[..count], &at[count..], &function);
        [results, rates].concat()
    });
    known.extend(&rates[rates.len() / 2..]);
    known
}
