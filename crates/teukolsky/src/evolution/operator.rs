//! The coefficients of Teukolsky's equation in the minimal gauge (Ripley and others 2021), for one m:
//!
//! ```text
//! A ∂T²Ψ + B ∂TΨ + C Ψ = S
//! A = A0 + a² cos²θ      B = B1 ∂R + B0 + 2ias cos θ      C = C2 ∂R² + C1 ∂R + C0 + Λ
//! ```

use fieldsmith_kernel::DoubleDouble;

use super::record::record;
use crate::harmonics::Harmonics;

/// The centred stencils of eighth order at offsets 1 to 4, scaled so that one weight is 1 and all are exact.
pub const SLOPE_WEIGHTS: [f64; 4] = [21.0, -5.25, 1.0, -3.0 / 32.0];
pub const CURVATURE_WEIGHTS: [f64; 4] = [63.0, -7.875, 1.0, -9.0 / 128.0];
pub const CURVATURE_CENTRE: f64 = -112.109375;

record! {
    /// The parts that depend on R. Those of derivatives include the scale of their stencil.
    Radial { b1, b0_re, b0_im, c2, c1_re, c1_im, c0_re, c0_im, }
}

record! {
    /// The parts that depend on l.
    Angular {
        /// Λ
        eigenvalue,
        /// 2as cos θ, between this l and the one below, itself and the one above.
        below,
        same,
        above,
    }
}

record! {
    /// One row of A = L D Lᵀ at one radius.
    Factor {
        /// L, one and two places left of the diagonal.
        near,
        far,
        inverse_diagonal,
    }
}

pub struct Operator {
    spin: DoubleDouble,
    spacing: DoubleDouble,
    harmonics: Harmonics,
    /// For each l, a² cos²θ on the diagonal and one and two places left of it.
    band: Vec<[DoubleDouble; 3]>,
}

impl Operator {
    pub fn new(spin: DoubleDouble, spacing: DoubleDouble, harmonics: Harmonics) -> Self {
        let row = |l| [0, 1, 2].map(|left| spin * spin * harmonics.cosine_squared(l, l - left));
        Self { spin, spacing, harmonics, band: harmonics.degrees().map(row).collect() }
    }

    pub fn radial(&self, node: usize) -> Radial<DoubleDouble> {
        let (s, r) = (f64::from(self.harmonics.spin_weight), self.spacing * node as f64);
        let (aa, am) = (self.spin * self.spin, self.spin * f64::from(self.harmonics.m));
        let slope = 4.0 / (105.0 * self.spacing);
        let curvature = 8.0 / (315.0 * self.spacing * self.spacing);
        Radial {
            b1: -2.0 * (1.0 + (aa - 8.0) * r * r + 4.0 * aa * r * r * r) * slope,
            b0_re: -4.0 * s + (16.0 + 8.0 * s - 2.0 * aa) * r - 12.0 * aa * r * r,
            b0_im: 2.0 * am * (1.0 + 4.0 * r),
            c2: -r * r * (1.0 - 2.0 * r + aa * r * r) * curvature,
            c1_re: (-2.0 * (1.0 + s) * r + 2.0 * (3.0 + s) * r * r - 4.0 * aa * r * r * r) * slope,
            c1_im: 2.0 * am * r * r * slope,
            c0_re: 2.0 * (1.0 + s) * r - 2.0 * aa * r * r,
            c0_im: 2.0 * am * r,
        }
    }

    pub fn angular(&self, l: i32) -> Angular<DoubleDouble> {
        let Harmonics { spin_weight, l_max, .. } = self.harmonics;
        let coupling = |other| f64::from(2 * spin_weight) * self.spin * self.harmonics.cosine(l, other);
        Angular {
            eigenvalue: self.harmonics.eigenvalue(l).into(),
            below: coupling(l - 1),
            same: coupling(l),
            above: if l < l_max { coupling(l + 1) } else { DoubleDouble::ZERO },
        }
    }

    /// A row for each l.
    pub fn factors(&self, node: usize) -> Vec<Factor<DoubleDouble>> {
        let (aa, r, zero) = (self.spin * self.spin, self.spacing * node as f64, DoubleDouble::ZERO);
        let a0 = 8.0 * (2.0 - aa * r) * (1.0 + 2.0 * r) - aa;
        let mut above = [Factor { near: zero, far: zero, inverse_diagonal: zero }; 2];
        let eliminate = |&[diagonal, near, far]: &[DoubleDouble; 3]| {
            let near = near - far * above[0].near;
            let ratios = [near * above[0].inverse_diagonal, far * above[1].inverse_diagonal];
            let pivot = a0 + diagonal - ratios[0] * near - ratios[1] * far;
            above = [Factor { near: ratios[0], far: ratios[1], inverse_diagonal: 1.0 / pivot }, above[0]];
            above[0]
        };
        self.band.iter().map(eliminate).collect()
    }
}
