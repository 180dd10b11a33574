//! The source of s = −2 waves that a point particle of unit mass makes: S = S0 + ∂T S1 + ∂T² S2.
//!
//! Teukolsky's source is projected on a harmonic, smoothed in radius by a kernel G and integrated by parts. All its
//! derivatives then fall on the harmonic and on G, and each factor is evaluated once, at the particle:
//!
//! ```text
//! S0 = c00 G + c01 G′ + c02 G″      S1 = c10 G + c11 G′      S2 = c20 G
//! ```

use fieldsmith_kernel::{Complex, DoubleDouble, Real};

use crate::worldline::Point;

/// The time over which the particle is switched on.
pub const SWITCH_ON: f64 = 200.0;

/// The kernel's width in nodes, and the widths at which it ends.
const WIDTH: f64 = 1.5;
const REACH: f64 = 9.0;

/// The nodes that the kernel covers on each side.
pub const KERNEL_NODES: f64 = WIDTH * REACH;

/// The stress-energy of the particle in the Kinnersley tetrad, for one m.
#[derive(Clone, Copy, Debug)]
pub struct Stress<R> {
    r: R,
    /// ζ = r − i a cos θ
    zeta: Complex<R>,
    /// q = i a sin θ
    q: Complex<R>,
    /// The components n n, n m̄ and m̄ m̄, rescaled so that none is singular at the horizon.
    alpha: Complex<R>,
    gamma: Complex<R>,
    nu: Complex<R>,
}

impl<R: Real> Stress<R> {
    pub fn new(a: R, m: R, time: R, point: Point<R>) -> Self {
        let Point { position: [r, theta, phi], velocity: [_, theta_rate, _] } = point;
        let Motion { sigma, b, c, proper_rate_squared } = Motion::new(a, point);
        let (sine, zeta) = (theta.sin(), Complex::new(r, -a * theta.cos()));
        // W and Θ, each over the rate of T in Mino time.
        let (w, turning) = (b / sigma, Complex::new(theta_rate, -c / sigma));
        let size = -R::number(DoubleDouble::PI) * switch(time) / proper_rate_squared.sqrt();
        let n = Complex::cis(-m * phi) * zeta * size;
        Self {
            r,
            zeta,
            q: Complex::imaginary(a * sine),
            alpha: n * (w * w),
            gamma: n * turning * (w * -2.0),
            nu: n * turning * turning,
        }
    }

    /// c00, c01, c02, c10, c11 and c20. `harmonics` are ₋₂y, −√((l−1)(l+2)) ₋₁y and √((l−1)l(l+1)(l+2)) ₀y.
    pub fn coefficients(&self, [y0, y1, y2]: [R; 3]) -> [Complex<R>; 6] {
        let Self { r, zeta, q, alpha, gamma, nu } = *self;
        let (kappa, h) = (zeta * zeta / zeta.norm_sqr(), height_slope(r));
        let (more, less) = (kappa + 1.0, -kappa + 1.0);
        // Gathered by harmonic, so that the factors do not depend on l.
        [
            alpha * zeta * y2 - (alpha * q * 2.0 + gamma * more) * y1,
            gamma * zeta * y1 - (gamma * q * less + nu * 2.0) * y0,
            nu * zeta * y0,
            (alpha * q * 2.0 + gamma * h) * zeta * y1
                - ((alpha * q * 2.0 + gamma * (more + less * h)) * q + nu * (zeta * 4.0 / (r * r) + h * 2.0))
                    * y0,
            (gamma * q + nu * (h * 2.0)) * zeta * y0,
            ((alpha * q + gamma * h) * q + nu * (h * h)) * zeta * y0,
        ]
    }
}

/// A velocity in the terms of the metric ds² = −(Δ/Σ) b² + 2 b dr + Σ dθ² + c²/Σ, where b = dv − a sin²θ dφ̃,
/// c = sin θ ((r² + a²) dφ̃ − a dv), and v = T + 2r + 4 ln r is advanced time.
pub struct Motion<R> {
    sigma: R,
    b: R,
    c: R,
    /// (dτ/dT)², which is positive for whatever moves slower than light.
    pub proper_rate_squared: R,
}

impl<R: Real> Motion<R> {
    pub fn new(a: R, point: Point<R>) -> Self {
        let Point { position: [r, theta, _], velocity: [r_rate, theta_rate, phi_rate] } = point;
        let (sine, height) = (theta.sin(), a * theta.cos());
        let (sigma, ring) = (r * r + height * height, r * r + a * a);
        let v_rate = height_slope(r) * r_rate + 1.0;
        let (b, c) = (v_rate - a * sine * sine * phi_rate, sine * (ring * phi_rate - a * v_rate));
        let proper_rate_squared =
            ((ring - r * 2.0) * b * b - c * c) / sigma - b * r_rate * 2.0 - sigma * theta_rate * theta_rate;
        Self { sigma, b, c, proper_rate_squared }
    }
}

/// H = d(v − T)/dr
fn height_slope<R: Real>(r: R) -> R {
    R::number(4.0) / r + 2.0
}

/// Rises from 0 to 1 with every derivative continuous.
fn switch<R: Real>(time: R) -> R {
    // Beyond these limits it is within 1e-85 of its ends.
    let u = (time / SWITCH_ON).max(R::number(1e-2)).min(R::number(1.0 - 1e-2));
    R::number(1.0) / ((R::number(2.0) / u - R::number(2.0) / (-u + 1.0)).exp() + 1.0)
}

/// G and its first two derivatives by the particle's r, at the node whose 1/r is `node`.
///
/// G is a Gaussian in 1/r whose moments 1 to 7 vanish, over r. Smoothing thus costs no more accuracy than the stencils.
pub fn kernel<R: Real>(r: R, node: R, spacing: R) -> [R; 3] {
    let (inverse, sharpness) = (R::number(1.0) / r, R::number(1.0) / (spacing * WIDTH));
    let v = (inverse - node) * sharpness;
    let square = v * v;
    let bell = (square * -0.5).exp() * sharpness * R::number(1.0 / (48.0 * DoubleDouble::TAU.sqrt()));
    let bell = R::select(v.abs().at_most(R::number(REACH)), bell, R::number(0.0));
    let polynomial = |highest_first: &[f64]| {
        highest_first[1..].iter().fold(R::number(highest_first[0]), |sum, &next| sum * square + next)
    };
    let g0 = bell * polynomial(&[-1.0, 21.0, -105.0, 105.0]);
    let g1 = bell * v * polynomial(&[1.0, -27.0, 189.0, -315.0]) * sharpness * inverse;
    let g2 = bell * polynomial(&[-1.0, 34.0, -324.0, 882.0, -315.0]) * (sharpness * inverse).powi(2);
    [inverse * g0, -inverse.powi(2) * (g0 + g1), inverse.powi(3) * (g0 * 2.0 + g1 * 4.0 + g2)]
}

/// S0, S1 and S2.
pub fn source<R: Real>(
    [c00, c01, c02, c10, c11, c20]: [Complex<R>; 6],
    [g0, g1, g2]: [R; 3],
) -> [Complex<R>; 3] {
    [c00 * g0 + c01 * g1 + c02 * g2, c10 * g0 + c11 * g1, c20 * g0]
}

#[cfg(test)]
mod nested;
