//! Arithmetic, comparison and rounding. Errors are relative, in units of u² = 2⁻¹⁰⁶.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::host::DoubleDouble;
use super::word::Word;

/// `hi + lo`, where `hi` is that sum rounded to f64.
#[derive(Clone, Copy)]
pub(super) struct Pair<W> {
    pub hi: W,
    pub lo: W,
}

impl<W: Word> Pair<W> {
    #[inline]
    pub fn from_word(hi: W) -> Self {
        Self { hi, lo: hi.constant(0.0) }
    }

    /// A constant that can be combined with this pair.
    #[inline]
    pub fn constant(self, number: impl Into<DoubleDouble>) -> Self {
        let DoubleDouble { hi, lo } = number.into();
        Self { hi: self.hi.constant(hi), lo: self.hi.constant(lo) }
    }

    /// `a + b`, exactly.
    #[inline]
    pub fn sum(a: W, b: W) -> Self {
        let hi = a + b;
        let part_of_b = hi - a;
        Self { hi, lo: (a - (hi - part_of_b)) + (b - part_of_b) }
    }

    /// `a + b`, exactly, where `a` is zero or its exponent is not below that of `b`.
    #[inline]
    pub fn ordered_sum(a: W, b: W) -> Self {
        let hi = a + b;
        Self { hi, lo: b - (hi - a) }
    }

    /// `a * b`, exactly.
    #[inline]
    pub fn product(a: W, b: W) -> Self {
        let hi = a * b;
        Self { hi, lo: a.mul_add(b, -hi) }
    }

    #[inline]
    pub fn select(condition: W::Truth, then: Self, otherwise: Self) -> Self {
        Self {
            hi: W::select(condition, then.hi, otherwise.hi),
            lo: W::select(condition, then.lo, otherwise.lo),
        }
    }

    /// This pair, but `exception` where the condition holds.
    #[inline]
    pub fn unless(self, condition: W::Truth, exception: W) -> Self {
        Self::select(condition, Self::from_word(exception), self)
    }

    /// Adds a plain number, at half the cost of adding a pair.
    pub fn plus(self, number: f64) -> Self {
        let sum = Self::sum(self.hi, self.hi.constant(number));
        Self::ordered_sum(sum.hi, sum.lo + self.lo)
    }

    /// Multiplies, exactly, by a power of two or its negative.
    #[inline]
    pub fn scale(self, factor: W) -> Self {
        Self { hi: self.hi * factor, lo: self.lo * factor }
    }

    /// [`Pair::scale`] by a constant.
    pub fn times(self, factor: f64) -> Self {
        self.scale(self.hi.constant(factor))
    }

    #[inline]
    pub fn negate_if(self, condition: W::Truth) -> Self {
        Self::select(condition, -self, self)
    }

    #[inline]
    pub fn abs(self) -> Self {
        Self { hi: self.hi.abs(), lo: W::select(self.hi.is_below(0.0), -self.lo, self.lo) }
    }

    /// An odd function, from its values for arguments that are not negative.
    pub fn odd(self, function: impl FnOnce(Self) -> Self) -> Self {
        function(self.abs()).negate_if(self.hi.is_below(0.0))
    }

    /// One step of Newton's method from the root of `hi`.
    pub fn sqrt(self) -> Self {
        let root = self.hi.sqrt();
        let (remainder, twice) = ((-root).mul_add(root, self.hi) + self.lo, root + root);
        // Only zero and infinity are their own doubles.
        Self::ordered_sum(root, remainder / twice).unless(twice.equals(root), root)
    }

    #[inline]
    pub fn less(self, other: Self) -> W::Truth {
        self.hi.less(other.hi) | self.hi.equals(other.hi) & self.lo.less(other.lo)
    }

    #[inline]
    pub fn at_most(self, other: Self) -> W::Truth {
        self.hi.less(other.hi) | self.hi.equals(other.hi) & !other.lo.less(self.lo)
    }

    #[inline]
    pub fn equals(self, other: Self) -> W::Truth {
        self.hi.equals(other.hi) & self.lo.equals(other.lo)
    }

    pub fn floor(self) -> Self {
        let whole = self.hi.floor();
        let is_settled = !whole.equals(self.hi) | self.lo.is(0.0);
        Self::ordered_sum(whole, self.lo.floor()).unless(is_settled, whole)
    }

    pub fn ceil(self) -> Self {
        -(-self).floor()
    }

    pub fn trunc(self) -> Self {
        self.odd(Self::floor)
    }

    pub fn round(self) -> Self {
        self.odd(|size| size.plus(0.5).floor()).unless(!self.hi.is_finite(), self.hi)
    }
}

impl<W: Word> Neg for Pair<W> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { hi: -self.hi, lo: -self.lo }
    }
}

/// 20 operations, and within 3 u² however much cancels.
impl<W: Word> Add for Pair<W> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (high, low) = (Self::sum(self.hi, other.hi), Self::sum(self.lo, other.lo));
        let partial = Self::ordered_sum(high.hi, high.lo + low.hi);
        Self::ordered_sum(partial.hi, partial.lo + low.lo)
    }
}

impl<W: Word> Sub for Pair<W> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// 9 operations, within 7 u². Fusing the cross terms would save two, but then `a * b` and `b * a` would differ.
impl<W: Word> Mul for Pair<W> {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let high = Self::product(self.hi, other.hi);
        Self::ordered_sum(high.hi, high.lo + (self.hi * other.lo + self.lo * other.hi))
    }
}

/// 8 operations, within 11 u². The remainder of the high words is exact.
impl<W: Word> Div for Pair<W> {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let quotient = self.hi / other.hi;
        let remainder = (-quotient).mul_add(other.hi, self.hi) + self.lo;
        Self::ordered_sum(quotient, (-quotient).mul_add(other.lo, remainder) / other.hi)
    }
}
