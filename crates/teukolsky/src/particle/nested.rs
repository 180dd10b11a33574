//! The source as its nested derivatives, which the compiler takes, against the closed form:
//!
//! ```text
//! 𝒥 = ∂r + H D      ℒ_n = ∂θ − m/sin θ + n cot θ + q D      Φ = ζ⁻³ G(r) y(θ)
//! S0 + S1 D + S2 D² = α ℒ₁[ζ⁴ ℒ₂Φ] + ½ γ ζ̄² (𝒥[ζ⁴ ζ̄⁻² ℒ₂Φ] + ℒ₂[ζ⁴ ζ̄⁻² 𝒥Φ]) + ν 𝒥[ζ⁴ 𝒥Φ]
//! ```

use fieldsmith_kernel::map::{Array, Interpreter, Map, Order, item};
use fieldsmith_kernel::{Precision, Type, Value, constant, tangent};

use super::*;
use crate::harmonics::{Harmonics, Recurrence};

type Number = Complex<Value>;

/// A function of r and θ.
type Function<'a> = &'a dyn Fn(Value, Value) -> Number;

/// The function and its derivative along a direction.
fn differentiate(function: Function, at: [Value; 2], along: [f64; 2]) -> [Number; 2] {
    let (values, rates) = tangent(&at, &along.map(constant), |at| {
        let value = function(at[0], at[1]);
        vec![value.re, value.im]
    });
    [values, rates].map(|parts| Complex::new(parts[0], parts[1]))
}

fn harmonic(spin_weight: i32, l: i32, m: i32, theta: Value) -> Value {
    let harmonics = Harmonics { spin_weight, m, l_max: l };
    let [polynomial, _] = harmonics.degrees().fold([constant(0.0); 2], |[last, before], l| {
        let Recurrence { slope, offset, damping, seed } = harmonics.recurrence(l);
        [(theta.cos() * slope + offset) * last - before * damping + seed, last]
    });
    let [sines, cosines] = harmonics.powers();
    polynomial * (theta * 0.5).sin().powi(sines) * (theta * 0.5).cos().powi(cosines)
}

/// Both forms, with a number for the symbol D.
fn both_forms(l: i32, m: i32, [r, theta, d]: [Value; 3]) -> [Number; 2] {
    let (a, node, spacing, order) = (constant(0.9), constant(0.16), constant(0.01), f64::from(m));
    let point = Point { position: [r, theta, constant(0.7)], velocity: [0.05, -0.02, 0.04].map(constant) };
    let stress = Stress::new(a, constant(order), constant(120.0), point);

    let y = |spin_weight, theta| harmonic(spin_weight, l, m, theta);
    let [first, second] = [(l - 1) * (l + 2), l * (l + 1)].map(|factor| DoubleDouble::from(factor).sqrt());
    let harmonics = [y(-2, theta), -y(-1, theta) * first, y(0, theta) * (first * second)];
    let [s0, s1, s2] = source(stress.coefficients(harmonics), kernel(r, node, spacing));

    let zeta = |r: Value, theta: Value| Complex::new(r, -a * theta.cos());
    let j = |function: Function, r: Value, theta: Value| {
        let [value, slope] = differentiate(function, [r, theta], [1.0, 0.0]);
        slope + value * (height_slope(r) * d)
    };
    let ell = |n: f64, function: Function, r: Value, theta: Value| {
        let [value, slope] = differentiate(function, [r, theta], [0.0, 1.0]);
        slope + value * Complex::new((n * theta.cos() - order) / theta.sin(), a * theta.sin() * d)
    };
    let phi = |r, theta| zeta(r, theta).powi(-3) * (kernel(r, node, spacing)[0] * y(-2, theta));
    let mixed = |r, theta| zeta(r, theta).powi(4) * zeta(r, theta).conj().powi(-2);
    let nn = ell(1.0, &|r, theta| zeta(r, theta).powi(4) * ell(2.0, &phi, r, theta), r, theta);
    let nm = j(&|r, theta| mixed(r, theta) * ell(2.0, &phi, r, theta), r, theta)
        + ell(2.0, &|r, theta| mixed(r, theta) * j(&phi, r, theta), r, theta);
    let mm = j(&|r, theta| zeta(r, theta).powi(4) * j(&phi, r, theta), r, theta);
    let nested = stress.alpha * nn + stress.gamma * zeta(r, theta).conj().powi(2) * nm * 0.5 + stress.nu * mm;
    [s0 + (s1 + s2 * d) * d, nested]
}

#[test]
fn the_nested_derivatives_equal_the_closed_form_to_rounding() {
    // Three values of D settle the three coefficients of a quadratic.
    let points = [[5.7, 0.8], [6.9, 2.3]].map(|[r, theta]| [0.0, 1.0, -2.0].map(|d| [r, theta, d]));
    // A few hundred operations, of which some cancel.
    for (precision, ty, tolerance) in [(Precision::F64, Type::F64, 1e-13), (Precision::Dd, Type::Dd, 1e-29)] {
        for (l, m) in [(2, 2), (3, -1), (5, 0)] {
            let [inputs, outputs] =
                [3, 4].map(|columns| Array::new("table", ty, [6, columns], Order::Rows, ()));
            let map = Map::trace("source", precision, || {
                let forms = both_forms(l, m, [0, 1, 2].map(|column: usize| inputs.at(item(), column)));
                let parts = forms.into_iter().flat_map(|form| [form.re, form.im]);
                parts.enumerate().for_each(|(column, part)| outputs.store(item(), column, part));
            });
            let mut interpreter = Interpreter::default();
            interpreter.write(&inputs, points.as_flattened().as_flattened());
            interpreter.run(&map.unwrap(), 6);
            for row in interpreter.read::<DoubleDouble>(&outputs).chunks(4) {
                let (closed, nested) = (Complex::new(row[0], row[1]), Complex::new(row[2], row[3]));
                let error = ((closed - nested).abs() / closed.abs()).to_f64();
                println!("{precision}, l = {l}, m = {m}: {error:.1e}");
                assert!(error < tolerance, "{precision}, l = {l}, m = {m}: {error:e}");
            }
        }
    }
}
