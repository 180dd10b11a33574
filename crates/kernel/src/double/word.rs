//! The f64 arithmetic that double-double numbers are made of.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// An f64, computed now or recorded for later. Every operation rounds exactly once.
pub(super) trait Word:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    type Truth: Copy + BitAnd<Output = Self::Truth> + BitOr<Output = Self::Truth> + Not<Output = Self::Truth>;

    /// A constant that can be combined with this word.
    fn constant(self, number: f64) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn less(self, other: Self) -> Self::Truth;
    fn equals(self, other: Self) -> Self::Truth;
    fn select(condition: Self::Truth, then: Self, otherwise: Self) -> Self;

    fn is(self, number: f64) -> Self::Truth {
        self.equals(self.constant(number))
    }

    fn is_below(self, number: f64) -> Self::Truth {
        self.less(self.constant(number))
    }

    fn is_above(self, number: f64) -> Self::Truth {
        self.constant(number).less(self)
    }

    fn is_finite(self) -> Self::Truth {
        self.abs().is_below(f64::INFINITY)
    }

    /// Whether it is below zero or is -0.
    fn has_minus_sign(self) -> Self::Truth {
        self.is_below(0.0) | (self.constant(1.0) / self).is_below(0.0)
    }

    fn times(self, number: f64) -> Self {
        self * self.constant(number)
    }

    /// One of two constants.
    fn choose(self, condition: Self::Truth, then: f64, otherwise: f64) -> Self {
        Self::select(condition, self.constant(then), self.constant(otherwise))
    }

    /// The nearest whole number, for magnitudes below 2⁵¹: the sum has no bits left for a fraction.
    fn nearest(self) -> Self {
        let shift = self.constant(1.5 * power_of_two(52));
        (self + shift) - shift
    }
}

/// For exponents from -1022 to 1023.
pub(super) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Word for f64 {
    type Truth = bool;

    #[inline]
    fn constant(self, number: f64) -> Self {
        number
    }

    #[inline]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        f64::mul_add(self, factor, term)
    }

    #[inline]
    fn abs(self) -> Self {
        f64::abs(self)
    }

    #[inline]
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }

    #[inline]
    fn floor(self) -> Self {
        f64::floor(self)
    }

    #[inline]
    fn less(self, other: Self) -> bool {
        self < other
    }

    #[inline]
    fn equals(self, other: Self) -> bool {
        self == other
    }

    #[inline]
    fn select(condition: bool, then: Self, otherwise: Self) -> Self {
        if condition { then } else { otherwise }
    }
}
