//! Exponents. Graphs cannot reach the bits of a number, so these search by comparison and multiply.

use std::f64::consts::FRAC_1_SQRT_2;

use super::pair::Pair;
use super::word::{Word, power_of_two};

/// They add up to any exponent below 1024.
const STEPS: [i32; 10] = [512, 256, 128, 64, 32, 16, 8, 4, 2, 1];

impl<W: Word> Pair<W> {
    /// Multiplies by two to a whole power of magnitude up to 2000.
    pub fn times_two_to(self, exponent: W) -> Self {
        // Each half is a normal number even where the whole would overflow.
        let half = exponent.times(0.5).nearest();
        let (mut rest, mut factor) = (half.abs(), half.constant(1.0));
        for step in STEPS {
            let is_past = rest.is_below(step.into());
            rest = W::select(is_past, rest, rest - rest.constant(step.into()));
            factor = W::select(is_past, factor, factor.times(power_of_two(step)));
        }
        let factor = W::select(half.is_below(0.0), half.constant(1.0) / factor, factor);
        let odd = exponent - (half + half);
        let odd_factor = W::select(odd.is(0.0), odd.constant(1.0), odd.choose(odd.is(1.0), 2.0, 0.5));
        self.scale(factor * odd_factor).scale(factor)
    }

    /// A fraction from 1/√2 to √2, and the power of two by which it differs from this positive number.
    pub fn fraction_and_exponent(self) -> (Self, W) {
        let (mut fraction, mut exponent) = (self, self.hi.constant(0.0));
        // Two steps up lift the least f64 to 1, and the greatest needs 512 twice.
        for step in [-537, -537, 512].into_iter().chain(STEPS) {
            let is_taken = match step {
                ..0 => fraction.hi.is_below(FRAC_1_SQRT_2),
                _ => !fraction.hi.is_below(FRAC_1_SQRT_2 * power_of_two(step)),
            };
            fraction = fraction.scale(exponent.choose(is_taken, power_of_two(-step), 1.0));
            exponent = exponent + exponent.choose(is_taken, step.into(), 0.0);
        }
        (fraction, exponent)
    }
}
