//! The fluxes of one frequency in spheroidal harmonics, as frequency-domain codes label them. The flux through
//! the horizon is known only in this form (Teukolsky and Press 1974).

use std::f64::consts::PI;

use faer::{Mat, Side};

use super::Number;
use crate::harmonics::Harmonics;

/// The fluxes of energy in one spheroidal harmonic.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpheroidalFlux {
    pub infinity: f64,
    /// Negative where the waves draw on the hole's spin.
    pub horizon: f64,
}

/// The fluxes of each l, from the spherical amplitudes of Ψ for s = −2 at infinity and on the horizon.
pub fn fluxes(
    harmonics: Harmonics,
    spin: f64,
    frequency: f64,
    [infinity, horizon]: [&[Number]; 2],
) -> Option<Vec<SpheroidalFlux>> {
    let (count, oblateness) = (harmonics.count(), spin * frequency);
    if frequency == 0.0 {
        return Some(vec![SpheroidalFlux::default(); count]);
    }
    let operator = Mat::from_fn(count, count, |row, column| {
        let [row, column] = [row, column].map(|index| harmonics.lowest() + index as i32);
        let laplacian = if row == column { harmonics.eigenvalue(row) } else { 0.0 };
        laplacian
            - oblateness * oblateness * harmonics.cosine_squared(row, column).to_f64()
            - 4.0 * oblateness * harmonics.cosine(row, column).to_f64()
    });
    let eigen = operator.self_adjoint_eigen(Side::Lower).ok()?;
    let flux = |mode: usize| {
        let power = |amplitudes: &[Number]| {
            let terms = amplitudes.iter().zip(eigen.U().col(mode).iter());
            terms.map(|(amplitude, share)| amplitude * share).sum::<Number>().norm_sqr()
        };
        let absorption = absorption(spin, harmonics.m.into(), frequency, eigen.S()[mode]);
        SpheroidalFlux {
            infinity: power(infinity) / (4.0 * PI * frequency * frequency),
            horizon: power(horizon) * absorption,
        }
    };
    Some((0..count).map(flux).collect())
}

/// The flux into the horizon for a unit amplitude there: 2048 r₊³ ω k (k² + 4ε²) (k² + 16ε²) / (π |C|²), where
/// C is the Teukolsky-Starobinsky constant.
fn absorption(a: f64, m: f64, frequency: f64, eigenvalue: f64) -> f64 {
    let horizon = 1.0 + (1.0 - a * a).sqrt();
    let (squared, mixed) = ((a * frequency).powi(2), m * a * frequency);
    let lambda = eigenvalue + squared - 2.0 * mixed;
    let k = frequency - m * a / (2.0 * horizon);
    let epsilon_squared = (1.0 - a * a) / (4.0 * horizon).powi(2);
    let starobinsky = ((lambda + 2.0).powi(2) + 4.0 * (mixed - squared))
        * (lambda * lambda + 36.0 * (mixed - squared))
        + (2.0 * lambda + 3.0) * (96.0 * squared - 48.0 * mixed)
        + 144.0 * frequency * frequency * (1.0 - a * a);
    let numerator = frequency * k * (k * k + 4.0 * epsilon_squared) * (k * k + 16.0 * epsilon_squared);
    2048.0 * horizon.powi(3) * numerator / (PI * starobinsky)
}
