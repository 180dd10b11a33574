//! Plane waves in an orthotropic material against Christoffel's equation, solved here from the full tensor.

use std::f64::consts::TAU;

use fieldsmith_kernel::Axis;
use fieldsmith_study::{Context, Error, worst};

use super::load;
use crate::domain::Point;

/// Like a cross-ply laminate, but with nine different constants. In GPa, and in Voigt's order.
const STIFFNESS: [[f64; 6]; 6] = [
    [70.0, 9.0, 6.5, 0.0, 0.0, 0.0],
    [9.0, 35.0, 7.5, 0.0, 0.0, 0.0],
    [6.5, 7.5, 14.0, 0.0, 0.0, 0.0],
    [0.0, 0.0, 0.0, 3.5, 0.0, 0.0],
    [0.0, 0.0, 0.0, 0.0, 5.0, 0.0],
    [0.0, 0.0, 0.0, 0.0, 0.0, 8.0],
];
const DENSITY: f64 = 1600.0;
/// Along each side of a periodic box. Second order then slows a wave by up to 0.2 %.
const CELLS: f64 = 28.0;
const SPACING: f64 = 1e-4;

/// The largest relative error in speed among the waves that have 0 or 1 periods along each axis of a box.
pub fn christoffel_error(dimensions: usize, order: u32, context: &Context) -> Result<f64, Error> {
    let (side, is_flat) = (CELLS * SPACING, dimensions == 2);
    let (y, at) = if is_flat {
        (String::new(), "[3e-4, 2e-4]")
    } else {
        (format!("y = [0, {side}],"), "[3e-4, 0, 2e-4]")
    };
    let fields = if is_flat { &["vx", "vz"][..] } else { &["vx", "vy", "vz"] };
    let receivers: String =
        fields.iter().map(|field| format!("{{ field = '{field}', position = {at} }},")).collect();
    let stiffness = STIFFNESS.map(|row| row.map(|gigapascals| 1e9 * gigapascals));
    // The source fires long after the end.
    let case = format!(
        "duration = 1e-3
        signal = {{ frequency = 1e6, delay = 1e-2 }}
        grid = {{ x = [0, {side}], {y} z = [0, {side}], spacing = {SPACING}, order = {order} }}
        materials.laminate = {{ density = {DENSITY}, stiffness = {stiffness:?} }}
        geometry.background = 'laminate'
        boundaries.default = 'periodic'
        sources = [{{ kind = 'explosion', position = {at} }}]
        receivers = [{receivers}]"
    );
    let mut simulation = load(&case, &[], context)?;
    let mut errors = Vec::new();
    let all_periods = (1..8).map(|bits| [0, 1, 2].map(|axis| f64::from(bits >> axis & 1)));
    for periods in all_periods.filter(|periods| !is_flat || periods[1] == 0.0) {
        let waves = waves(periods.map(|count| count * TAU / side));
        for (omega, motion) in waves.into_iter().filter(|(_, motion)| !is_flat || motion[1].abs() < 0.5) {
            let storage = &simulation.equations.storage;
            for (&axis, &field) in storage.displacement.iter().chain(&storage.velocity) {
                let size = if storage.velocity[&axis] == field { motion[axis.index()] } else { 0.0 };
                simulation.machine.fill_field(field, |[y, z], row: &mut [f32]| {
                    for (x, value) in row.iter_mut().enumerate() {
                        let along =
                            |own: Axis| [x, y, z][own.index()] as f64 + if own == axis { 0.0 } else { 0.5 };
                        let turns: f64 =
                            Axis::ALL.map(|own| periods[own.index()] * along(own) / CELLS).iter().sum();
                        *value = (size * (TAU * turns + 1.5).sin()) as f32;
                    }
                })?;
            }
            let first = simulation.steps_taken();
            simulation.advance(48, context)?;
            // In a pure tone, v(n + 1) + v(n - 1) = 2 cos(omega dt) v(n).
            let traces = simulation.traces().columns;
            let triples = traces.iter().flat_map(|trace| trace.values[first..].windows(3));
            let sums = triples.fold([0.0; 2], |[a, b], v| [a + v[1] * (v[0] + v[2]), b + 2.0 * v[1] * v[1]]);
            errors.push((sums[0] / sums[1]).acos() / simulation.time_step() / omega - 1.0);
        }
    }
    Ok(worst(errors))
}

/// The angular frequency and the direction of motion of each wave, by iteration on c_ijkl k_j k_l / density.
fn waves(wave_vector: Point) -> [(f64, Point); 3] {
    let voigt = |i: usize, j: usize| if i == j { i } else { 6 - i - j };
    let dot = |a: Point, b: Point| (0..3).map(|i| a[i] * b[i]).sum::<f64>();
    let entry = |i: usize, k: usize| {
        let row = |j: usize| dot([0, 1, 2].map(|l| STIFFNESS[voigt(i, j)][voigt(k, l)]), wave_vector);
        1e9 / DENSITY * dot([0, 1, 2].map(row), wave_vector)
    };
    let mut matrix = [0, 1, 2].map(|i| [0, 1, 2].map(|k| entry(i, k)));
    [(); 3].map(|()| {
        let (mut motion, mut squared) = ([0.5, -0.3, 0.8], 0.0);
        for _ in 0..500 {
            let image = matrix.map(|row| dot(row, motion));
            squared = dot(image, image).sqrt();
            motion = image.map(|part| part / squared);
        }
        matrix = [0, 1, 2].map(|i| [0, 1, 2].map(|k| matrix[i][k] - squared * motion[i] * motion[k]));
        (squared.sqrt(), motion)
    })
}
