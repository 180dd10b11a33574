//! Exponentials, logarithms, powers and the hyperbolic functions.

use super::host::DoubleDouble;
use super::pair::Pair;
use super::series::inverse_factorial;
use super::word::{Word, power_of_two};

const LN_2: [f64; 3] = [DoubleDouble::LN_2.hi, DoubleDouble::LN_2.lo, 5.707708438416212e-34];

/// Beyond these, the exponential is infinite or zero.
const OVERFLOW: f64 = 709.782712893384;
const UNDERFLOW: f64 = -746.0;

/// Beyond this, exp(-x) is lost beside exp(x).
const ONE_SIDED: f64 = 40.0;

/// Beyond this, 1 is lost beside x.
const HUGE: f64 = power_of_two(112);

impl<W: Word> Pair<W> {
    /// k and e such that the exponential is 2^k (1 + e).
    fn exponent_and_excess(self) -> (W, Self) {
        let (exponent, rest) = self.reduce(LN_2);
        (exponent, rest + rest * rest * rest.series(12, 22, |n| self.constant(inverse_factorial(n + 2))))
    }

    /// Infinity where `hi` exceeds the limit.
    fn overflowing(self, argument: Self, limit: f64) -> Self {
        self.unless(argument.hi.is_above(limit), self.hi.constant(f64::INFINITY))
    }

    pub fn exp(self) -> Self {
        let (exponent, excess) = self.exponent_and_excess();
        let result = excess.plus(1.0).times_two_to(exponent).overflowing(self, OVERFLOW);
        result.unless(self.hi.is_below(UNDERFLOW), self.hi.constant(0.0))
    }

    pub fn exp_m1(self) -> Self {
        // 2^k (e + 1 - 2^-k), in which the difference is exact.
        let (exponent, excess) = self.exponent_and_excess();
        let one = self.constant(1.0);
        let offset = Self::sum(one.hi, -one.times_two_to(-exponent).hi);
        let result = (excess + offset).times_two_to(exponent).overflowing(self, OVERFLOW);
        result.unless(self.hi.is_below(-2.0 * ONE_SIDED), -one.hi)
    }

    /// Half the exponential of a number that is not negative, which overflows later than the whole.
    fn half_exp(self) -> Self {
        let (exponent, excess) = self.exponent_and_excess();
        excess.plus(1.0).times(0.5).times_two_to(exponent).overflowing(self, OVERFLOW + LN_2[0])
    }

    pub fn sinh(self) -> Self {
        self.odd(|size| {
            let excess = size.exp_m1();
            let near = (excess + excess / excess.plus(1.0)).times(0.5);
            Self::select(size.hi.is_above(ONE_SIDED), size.half_exp(), near)
        })
    }

    pub fn cosh(self) -> Self {
        let half = self.abs().half_exp();
        Self::select(self.hi.abs().is_above(ONE_SIDED), half, half + self.constant(0.25) / half)
    }

    pub fn tanh(self) -> Self {
        self.odd(|size| {
            let excess = size.times(2.0).exp_m1();
            (excess / excess.plus(2.0)).unless(size.hi.is_above(ONE_SIDED), size.hi.constant(1.0))
        })
    }

    /// ln(1 + f) for 1 + f from 1/√2 to √2. With s = f/(2 + f) it is 2 atanh(s), arranged so that the error
    /// of s touches only a small correction to f.
    fn ln_near_one(self) -> Self {
        let ratio = self / self.plus(2.0);
        self - ratio * (self - (ratio * ratio).arctangent_excess().times(2.0))
    }

    /// Gives a logarithm of `argument` its values at zero, at infinity and below zero.
    fn with_limits_of_logarithm(self, argument: Self) -> Self {
        let word = argument.hi;
        let limit = W::select(word.is(0.0), word.constant(f64::NEG_INFINITY), word.sqrt());
        self.unless(!(word.is_above(0.0) & word.is_finite()), limit)
    }

    /// The logarithm of this number, given also as its excess over 1, which may hold more digits.
    fn ln_given_excess(self, excess: Option<Self>) -> Self {
        let (fraction, exponent) = self.fraction_and_exponent();
        let rest = fraction.plus(-1.0);
        let rest = excess.map_or(rest, |excess| Self::select(exponent.is(0.0), excess, rest));
        let whole = Self::from_word(exponent) * self.constant(DoubleDouble::LN_2);
        (whole + rest.ln_near_one()).with_limits_of_logarithm(self)
    }

    pub fn ln(self) -> Self {
        self.ln_given_excess(None)
    }

    pub fn ln_1p(self) -> Self {
        self.plus(1.0).unless(!self.hi.is_finite(), self.hi).ln_given_excess(Some(self))
    }

    pub fn log2(self) -> Self {
        let (fraction, exponent) = self.fraction_and_exponent();
        let rest = fraction.plus(-1.0).ln_near_one() * self.constant(DoubleDouble::LOG2_E);
        (Self::from_word(exponent) + rest).with_limits_of_logarithm(self)
    }

    pub fn log10(self) -> Self {
        (self.ln() * self.constant(DoubleDouble::LOG10_E)).with_limits_of_logarithm(self)
    }

    /// ln(1 + `near`), which for a huge argument is the logarithm of twice that argument.
    fn area(self, near: Self) -> Self {
        let is_huge = self.hi.is_above(HUGE);
        let doubling = Self::select(is_huge, self.constant(DoubleDouble::LN_2), self.constant(0.0));
        (Self::select(is_huge, self, near).ln_1p() + doubling).unless(!self.hi.is_finite(), self.hi)
    }

    pub fn asinh(self) -> Self {
        self.odd(|size| {
            let square = size * size;
            size.area(size + square / square.plus(1.0).sqrt().plus(1.0))
        })
    }

    pub fn acosh(self) -> Self {
        let excess = self.plus(-1.0);
        let result = self.area(excess + (excess * self.plus(1.0)).sqrt());
        result.unless(self.hi.is_below(0.0), self.hi.constant(f64::NAN))
    }

    pub fn atanh(self) -> Self {
        self.odd(|size| {
            let gap = (-size).plus(1.0);
            let result = (size.times(2.0) / gap).ln_1p().times(0.5);
            result.unless(gap.hi.is(0.0), gap.hi.constant(f64::INFINITY))
        })
    }

    pub fn cbrt(self) -> Self {
        let result = self.odd(|size| {
            let (fraction, exponent) = size.fraction_and_exponent();
            let third = exponent.times(1.0 / 3.0).nearest();
            let cube = fraction.times_two_to(exponent - third.times(3.0));
            // Newton's method: six steps in f64 from 1, and one with the exact remainder.
            let step = |root: W, excess: W| excess / (root * root).times(3.0);
            let root = (0..6).fold(third.constant(1.0), |root, _| {
                root - step(root, (root * root).mul_add(root, -cube.hi))
            });
            let remainder = cube - Self::product(root, root) * Self::from_word(root);
            Self::ordered_sum(root, step(root, remainder.hi)).times_two_to(third)
        });
        result.unless((self.hi + self.hi).equals(self.hi), self.hi)
    }

    pub fn powf(self, exponent: Self) -> Self {
        let logarithm = self.abs().ln();
        let rough = logarithm.hi * exponent.hi;
        let size = (logarithm * exponent).unless(!rough.is_finite(), rough).exp();
        let is_whole = |number: Self| number.floor().equals(number);
        let is_negative = self.hi.is_below(0.0);
        size.negate_if(is_negative & !is_whole(exponent.times(0.5)))
            .unless(is_negative & !is_whole(exponent), rough.constant(f64::NAN))
            .unless(exponent.hi.is(0.0) | self.equals(self.constant(1.0)), rough.constant(1.0))
    }
}
