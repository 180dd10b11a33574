//! Double-double numbers on the host.

use std::cmp::Ordering;
use std::f64::consts;
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::pair::Pair;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::real::Real;
use crate::types::{Element, Number, Scalar};

/// A real number of about 31 digits, with the range of f64.
///
/// An `f64` converts exactly, so `0.1` stays the f64 nearest to a tenth: parse `"0.1"`, or divide.
/// Arithmetic that overflows or meets an infinity gives NaN.
///
/// ```
/// use fieldsmith_kernel::DoubleDouble;
///
/// let spin: DoubleDouble = "0.6".parse()?;
/// assert_eq!(format!("{:.30}", (1.0 - spin * spin).sqrt()), "0.800000000000000000000000000000");
/// # Ok::<(), fieldsmith_kernel::double::ParseDoubleDoubleError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct DoubleDouble {
    /// The nearest f64.
    pub hi: f64,
    /// What the nearest f64 lacks.
    pub lo: f64,
}

// SAFETY: it is two f64 without padding, and every bit pattern is a value.
unsafe impl bytemuck::Zeroable for DoubleDouble {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for DoubleDouble {}

macro_rules! constants {
    ($($name:ident, $lo:literal, $doc:literal;)*) => {$(
        #[doc = $doc]
        pub const $name: Self = Self { hi: consts::$name, lo: $lo };
    )*};
}

macro_rules! functions {
    ($($method:ident),*) => {$(
        #[doc = concat!("As [`f64::", stringify!($method), "`].")]
        pub fn $method(self) -> Self {
            Self::from_pair(self.pair().$method())
        }
    )*};
}

impl DoubleDouble {
    /// 0
    pub const ZERO: Self = Self { hi: 0.0, lo: 0.0 };
    /// 1
    pub const ONE: Self = Self { hi: 1.0, lo: 0.0 };
    /// 2⁻¹⁰⁴, the square of [`f64::EPSILON`]. A sum is within 0.75 of this, relatively, and a product within 1.75.
    pub const EPSILON: f64 = f64::EPSILON * f64::EPSILON;

    constants! {
        PI, 1.2246467991473532e-16, "π";
        TAU, 2.4492935982947064e-16, "2π";
        FRAC_PI_2, 6.123233995736766e-17, "π/2";
        FRAC_PI_4, 3.061616997868383e-17, "π/4";
        E, 1.4456468917292502e-16, "Euler's number.";
        SQRT_2, -9.667293313452913e-17, "√2";
        LN_2, 2.3190468138462996e-17, "ln 2";
        LN_10, -2.1707562233822494e-16, "ln 10";
        LOG2_E, 2.0355273740931033e-17, "1/ln 2";
        LOG10_E, 1.098319650216765e-17, "1/ln 10";
    }

    /// The exact sum of two finite numbers.
    pub fn new(a: f64, b: f64) -> Self {
        Self::from_pair(Pair::sum(a, b))
    }

    /// The nearest f64.
    pub fn to_f64(self) -> f64 {
        self.hi
    }

    /// Whether it is neither infinite nor NaN.
    pub fn is_finite(self) -> bool {
        self.hi.is_finite()
    }

    /// Whether it is NaN.
    pub fn is_nan(self) -> bool {
        self.hi.is_nan()
    }

    functions!(abs, sqrt, cbrt, exp, exp_m1, ln, ln_1p, log2, log10, floor, ceil, trunc, round);
    functions!(sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh);

    /// To any power. For whole powers [`powi`](Self::powi) is faster, and exact where it can be.
    pub fn powf(self, exponent: impl Into<Self>) -> Self {
        Self::from_pair(self.pair().powf(exponent.into().pair()))
    }

    /// To a whole power, by repeated squaring.
    pub fn powi(self, exponent: i32) -> Self {
        Real::powi(self, exponent)
    }

    /// The angle of the point (`x`, `self`), from -π to π.
    pub fn atan2(self, x: impl Into<Self>) -> Self {
        Self::from_pair(self.pair().atan2(x.into().pair()))
    }

    /// The smaller of two; `other` if either is NaN.
    pub fn min(self, other: impl Into<Self>) -> Self {
        Real::min(self, other.into())
    }

    /// The larger of two; `other` if either is NaN.
    pub fn max(self, other: impl Into<Self>) -> Self {
        Real::max(self, other.into())
    }

    /// Cut towards zero; it saturates, and NaN gives 0.
    pub(crate) fn to_i64(self) -> i64 {
        let Self { hi, lo } = self.trunc();
        (hi as i128).saturating_add(lo as i128).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    pub(crate) fn unary(self, op: UnaryOp) -> Option<Self> {
        self.pair().unary(op).map(Self::from_pair)
    }

    pub(crate) fn binary(self, op: BinaryOp, other: Self) -> Option<Scalar> {
        let (a, b) = (self.pair(), other.pair());
        a.compare(op, b).map(Scalar::Bool).or_else(|| Some(Scalar::Dd(Self::from_pair(a.binary(op, b)?))))
    }

    #[inline]
    fn pair(self) -> Pair<f64> {
        Pair { hi: self.hi, lo: self.lo }
    }

    #[inline]
    fn from_pair(Pair { hi, lo }: Pair<f64>) -> Self {
        Self { hi, lo }
    }
}

impl From<f64> for DoubleDouble {
    #[inline]
    fn from(hi: f64) -> Self {
        Self { hi, lo: 0.0 }
    }
}

impl From<i32> for DoubleDouble {
    fn from(number: i32) -> Self {
        f64::from(number).into()
    }
}

impl From<i64> for DoubleDouble {
    fn from(number: i64) -> Self {
        let hi = number as f64;
        Self { hi, lo: (i128::from(number) - hi as i128) as f64 }
    }
}

impl Number for DoubleDouble {
    const ELEMENT: Element = Element::Dd;

    #[inline]
    fn to_scalar(self) -> Scalar {
        Scalar::Dd(self)
    }

    #[inline]
    fn from_scalar(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Dd(number) => number,
            Scalar::I64(number) => number.into(),
            narrow => f64::from_scalar(narrow).into(),
        }
    }
}

impl PartialOrd for DoubleDouble {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.hi, self.lo).partial_cmp(&(other.hi, other.lo))
    }
}

impl PartialEq<f64> for DoubleDouble {
    fn eq(&self, other: &f64) -> bool {
        *self == Self::from(*other)
    }
}

impl PartialOrd<f64> for DoubleDouble {
    fn partial_cmp(&self, other: &f64) -> Option<Ordering> {
        self.partial_cmp(&Self::from(*other))
    }
}

impl Neg for DoubleDouble {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::from_pair(-self.pair())
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        operators!(@binary $name $method DoubleDouble, DoubleDouble);
        operators!(@binary $name $method DoubleDouble, f64);
        operators!(@binary $name $method f64, DoubleDouble);

        impl<T: Into<Self>> $assign<T> for DoubleDouble {
            #[inline]
            fn $assign_method(&mut self, right: T) {
                *self = $name::<Self>::$method(*self, right.into());
            }
        }
    )*};
    (@binary $name:ident $method:ident $left:ty, $right:ty) => {
        impl $name<$right> for $left {
            type Output = DoubleDouble;

            #[inline]
            fn $method(self, right: $right) -> DoubleDouble {
                DoubleDouble::from_pair(DoubleDouble::from(self).pair().$method(DoubleDouble::from(right).pair()))
            }
        }
    };
}

operators!(
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign, Div div DivAssign div_assign
);

impl Sum for DoubleDouble {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl Product for DoubleDouble {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self::ONE, Mul::mul)
    }
}
