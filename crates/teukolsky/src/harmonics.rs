//! Spin-weighted spherical harmonics ₛy_lm(θ), with 2π ∫ y² sin θ dθ = 1, and the operators that are banded in them.

use std::ops::RangeInclusive;

use fieldsmith_kernel::DoubleDouble;

/// The harmonics of one spin weight and one m, up to `l_max`.
#[derive(Clone, Copy, Debug)]
pub struct Harmonics {
    pub spin_weight: i32,
    pub m: i32,
    pub l_max: i32,
}

/// With y_l = p_l · sin(θ/2)^|m+s| cos(θ/2)^|m−s|, the polynomials p obey
/// p_l = (`slope` cos θ + `offset`) p_(l−1) − `damping` p_(l−2) + `seed`.
/// Unlike the sum that defines the harmonics, this loses no digits at large l.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recurrence {
    pub slope: DoubleDouble,
    pub offset: DoubleDouble,
    pub damping: DoubleDouble,
    pub seed: DoubleDouble,
}

impl Harmonics {
    pub fn lowest(&self) -> i32 {
        self.spin_weight.abs().max(self.m.abs())
    }

    pub fn degrees(&self) -> RangeInclusive<i32> {
        self.lowest()..=self.l_max
    }

    pub fn count(&self) -> usize {
        self.degrees().count()
    }

    /// Of the angular operator Λ.
    pub fn eigenvalue(&self, l: i32) -> f64 {
        ((l - self.spin_weight) * (l + self.spin_weight + 1)).into()
    }

    /// An entry of the tridiagonal matrix of cos θ, which does not stop at `l_max`.
    pub fn cosine(&self, row: i32, column: i32) -> DoubleDouble {
        let [l, m, s] = [row.max(column), self.m, self.spin_weight].map(f64::from);
        match (row - column).abs() {
            _ if row.min(column) < self.lowest() || l == 0.0 => DoubleDouble::default(),
            0 => DoubleDouble::from(-m * s) / (l * (l + 1.0)),
            1 => (DoubleDouble::from((l * l - m * m) * (l * l - s * s)) / (4.0 * l * l - 1.0)).sqrt() / l,
            _ => DoubleDouble::default(),
        }
    }

    /// An entry of the pentadiagonal matrix of cos² θ.
    pub fn cosine_squared(&self, row: i32, column: i32) -> DoubleDouble {
        (row - 1..=row + 1).map(|between| self.cosine(row, between) * self.cosine(between, column)).sum()
    }

    /// The powers of sin(θ/2) and cos(θ/2) that all the harmonics share.
    pub fn powers(&self) -> [i32; 2] {
        [(self.m + self.spin_weight).abs(), (self.m - self.spin_weight).abs()]
    }

    /// The step to any l. It gives zero below the lowest.
    pub fn recurrence(&self, l: i32) -> Recurrence {
        if l < self.lowest() {
            return Recurrence::default();
        }
        if l == self.lowest() {
            return Recurrence { seed: self.normalisation(), ..Recurrence::default() };
        }
        let slope = 1.0 / self.cosine(l, l - 1);
        let (offset, damping) = (-slope * self.cosine(l - 1, l - 1), slope * self.cosine(l - 1, l - 2));
        Recurrence { slope, offset, damping, ..Recurrence::default() }
    }

    fn normalisation(&self) -> DoubleDouble {
        let (l, [sines, cosines]) = (self.lowest(), self.powers());
        let grow = |product: DoubleDouble, k: i32| product * f64::from(cosines + k) / f64::from(k);
        let binomial = (1..=sines).fold(DoubleDouble::from(1.0), grow);
        let size = (binomial * f64::from(2 * l + 1) / (DoubleDouble::PI * 4.0)).sqrt();
        let flips = self.m + l - self.spin_weight - (self.m - self.spin_weight).max(0);
        if flips % 2 == 0 { size } else { -size }
    }

    /// The value of each at an angle from the axis.
    pub fn values(&self, theta: f64) -> Vec<f64> {
        let ([sines, cosines], half) = (self.powers(), theta / 2.0);
        let shared = half.sin().powi(sines) * half.cos().powi(cosines);
        let mut earlier = [0.0; 2];
        let next = |l| {
            let Recurrence { slope, offset, damping, seed } = self.recurrence(l);
            let [slope, offset, damping, seed] = [slope, offset, damping, seed].map(DoubleDouble::to_f64);
            earlier = [(slope * theta.cos() + offset) * earlier[0] - damping * earlier[1] + seed, earlier[0]];
            earlier[0] * shared
        };
        self.degrees().map(next).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    /// Goldberg's sum.
    fn by_definition(s: i32, l: i32, m: i32, theta: f64) -> f64 {
        let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
        let binomial = |n: i32, k: i32| factorial(n) / (factorial(k) * factorial(n - k));
        let term = |k: i32| {
            let (sine, cosine) = (theta / 2.0).sin_cos();
            let powers = cosine.powi(2 * k + s - m) * sine.powi(2 * l - 2 * k - s + m);
            (-1f64).powi(m + l - k - s) * binomial(l - s, k) * binomial(l + s, k + s - m) * powers
        };
        let ratio = factorial(l + m) * factorial(l - m) / (factorial(l + s) * factorial(l - s));
        (f64::from(2 * l + 1) * ratio / (4.0 * PI)).sqrt()
            * (0.max(m - s)..=(l - s).min(l + m)).map(term).sum::<f64>()
    }

    #[test]
    fn the_recurrence_gives_the_harmonics_with_their_signs() {
        for (spin_weight, m) in (-2..=2).flat_map(|s| (-5..=5).map(move |m| (s, m))) {
            let harmonics = Harmonics { spin_weight, m, l_max: 8 };
            for (l, value) in harmonics.degrees().zip(harmonics.values(1.1)) {
                assert!(
                    (value - by_definition(spin_weight, l, m, 1.1)).abs() < 1e-13,
                    "{spin_weight} {l} {m}"
                );
            }
        }
    }
}
