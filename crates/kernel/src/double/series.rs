//! Power series, and the reduction of arguments to where they converge quickly.

use std::sync::LazyLock;

use super::host::DoubleDouble;
use super::pair::Pair;
use super::word::Word;

/// 1/n!
pub(super) fn inverse_factorial(n: usize) -> DoubleDouble {
    static TABLE: LazyLock<[DoubleDouble; 30]> = LazyLock::new(|| {
        // Factorials this small are exact.
        std::array::from_fn(|n| 1.0 / (1..=n).fold(DoubleDouble::ONE, |product, k| product * k as f64))
    });
    TABLE[n]
}

impl<W: Word> Pair<W> {
    /// The sum of `coefficient(n) * self^n` for n below `terms`. Each term is at most half the one before,
    /// and from `long_terms` on they are small enough for f64.
    pub fn series(self, long_terms: usize, terms: usize, coefficient: impl Fn(usize) -> Self) -> Self {
        let short = (long_terms..terms - 1).rev();
        let tail = short.fold(coefficient(terms - 1).hi, |sum, n| sum.mul_add(self.hi, coefficient(n).hi));
        (0..long_terms).rev().fold(Self::from_word(tail), |sum, n| {
            // Nothing cancels and the order of sizes is known, which makes this a third of a product and a sum.
            let (high, next) = (Self::product(sum.hi, self.hi), coefficient(n));
            let low = sum.hi.mul_add(self.lo, sum.lo.mul_add(self.hi, high.lo));
            let total = Self::ordered_sum(next.hi, high.hi);
            Self::ordered_sum(total.hi, total.lo + (next.lo + low))
        })
    }

    /// atanh(s)/s - 1 from s², or atan(s)/s - 1 from -s², for |s| up to 0.172.
    pub fn arctangent_excess(self) -> Self {
        self * self.series(10, 21, |n| self.constant(DoubleDouble::ONE / (2 * n + 3) as f64))
    }

    /// The nearest whole number of periods, and what is left. The period has three words, so that the remainder
    /// keeps its digits.
    pub fn reduce(self, period: [f64; 3]) -> (W, Self) {
        let count = self.hi.times(1.0 / period[0]).nearest();
        let part = |word: f64| Self::product(count, count.constant(word));
        (count, self - part(period[0]) - part(period[1]) - Self::from_word(count.times(period[2])))
    }
}
