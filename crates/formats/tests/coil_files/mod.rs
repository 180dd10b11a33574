//! The files of the field-line solver: coils, mgrid tables, walls and lines.

pub mod coils;
pub mod mgrid;
mod pictures;
mod samples;
pub mod simsopt;
pub mod wall;

use std::f64::consts::TAU;

use fieldsmith_formats::coils::{CoilSet, Shape};

use crate::{assert_refused, read};

fn length(vector: [f64; 3]) -> f64 {
    vector[0].hypot(vector[1]).hypot(vector[2])
}

fn minus(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

/// A plain Biot-Savart sum, by which coil sets are compared with fields.
fn field(set: &CoilSet, at: [f64; 3]) -> [f64; 3] {
    let mut total = [0.0; 3];
    for coil in set.coils.iter().filter(|coil| coil.current != 0.0) {
        let mut add = |d: [f64; 3], a: [f64; 3], weight: f64| {
            for (axis, [i, j]) in [[1, 2], [2, 0], [0, 1]].into_iter().enumerate() {
                total[axis] += 1e-7 * coil.current * weight * (d[i] * a[j] - d[j] * a[i]);
            }
        };
        let even = || (0..600).map(|node| TAU * f64::from(node) / 600.0).collect::<Vec<_>>();
        let nodes: Vec<_> = match &coil.shape {
            Shape::Polyline(points) => {
                for ends in points.windows(2) {
                    let (a, b, d) = (minus(at, ends[0]), minus(at, ends[1]), minus(ends[1], ends[0]));
                    let (product, dot) = (length(a) * length(b), (0..3).map(|i| a[i] * b[i]).sum::<f64>());
                    let area = length([[1, 2], [2, 0], [0, 1]].map(|[i, j]| d[i] * a[j] - d[j] * a[i]));
                    let sum = if dot < 0.0 { area * area / (product - dot) } else { product + dot };
                    add(d, a, (length(a) + length(b)) / (product * sum));
                }
                continue;
            }
            &Shape::Circle { radius: r, height } => {
                let node = |t: f64| ([r * t.cos(), r * t.sin(), height], [-r * t.sin(), r * t.cos(), 0.0]);
                even().into_iter().map(node).collect()
            }
            Shape::Fourier(curve) => {
                curve.nodes.clone().unwrap_or_else(even).iter().map(|&t| curve.at(t)).collect()
            }
        };
        for &(position, tangent) in &nodes {
            let a = minus(at, position);
            add(tangent, a, TAU / nodes.len() as f64 / length(a).powi(3));
        }
    }
    total
}

#[track_caller]
fn assert_near(found: [f64; 3], expected: [f64; 3], relative: f64) {
    assert!(length(minus(found, expected)) <= relative * length(expected), "{found:?} is not {expected:?}");
}
