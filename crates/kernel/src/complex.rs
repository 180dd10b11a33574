//! Complex numbers over any [`Real`]. Nothing here branches, so traced ones vectorise and differentiate.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::double::DoubleDouble;
use crate::real::{Real, whole_power};
use crate::value::Value;

/// `re + i im`. Operators take a complex number, a `T` or an `f64` on the right.
///
/// Roots, logarithms and powers are cut along the negative real axis, where the sign of a zero `im` picks the side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

impl<T> Complex<T> {
    /// From its parts.
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    /// Applies a function to both parts: a conversion, say, or a derivative by a real.
    pub fn map<U>(self, mut function: impl FnMut(T) -> U) -> Complex<U> {
        Complex { re: function(self.re), im: function(self.im) }
    }
}

impl<T: Real> Complex<T> {
    /// A real number.
    pub fn real(re: T) -> Self {
        Self { re, im: re.like(0.0) }
    }

    /// An imaginary number.
    pub fn imaginary(im: T) -> Self {
        Self { re: im.like(0.0), im }
    }

    /// exp(i `angle`)
    pub fn cis(angle: T) -> Self {
        Self { re: angle.cos(), im: angle.sin() }
    }

    /// `radius` exp(i `angle`)
    pub fn from_polar(radius: T, angle: T) -> Self {
        Self::cis(angle).map(|part| radius * part)
    }

    /// `then` where the condition holds, and `otherwise` elsewhere.
    pub fn select(condition: T::Truth, then: Self, otherwise: Self) -> Self {
        Self {
            re: T::select(condition, then.re, otherwise.re),
            im: T::select(condition, then.im, otherwise.im),
        }
    }

    /// The conjugate.
    pub fn conj(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    /// The product with i, which takes no arithmetic.
    pub fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re }
    }

    /// The square of the magnitude.
    pub fn norm_sqr(self) -> T {
        self.re * self.re + self.im * self.im
    }

    /// Whether the imaginary part is the larger; the larger part; and the smaller. Both keep their signs, so that
    /// derivatives hold where one is zero.
    fn by_size(self) -> (T::Truth, T, T) {
        let is_steep = self.re.abs().less(self.im.abs());
        (is_steep, T::select(is_steep, self.im, self.re), T::select(is_steep, self.re, self.im))
    }

    /// s and e such that the magnitude is s √(1 + e), with e at most 1.
    fn size_and_excess(self) -> (T, T) {
        let (_, large, small) = self.by_size();
        let ratio = small / or_one(large);
        (large.abs(), ratio * ratio)
    }

    /// The magnitude. It overflows only if the result does.
    pub fn abs(self) -> T {
        let (size, excess) = self.size_and_excess();
        size * (excess + 1.0).sqrt()
    }

    /// The angle, from -π to π.
    pub fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    /// 1/z
    pub fn recip(self) -> Self {
        Self::real(self.re.like(1.0)) / self
    }

    /// The root whose real part is not negative.
    pub fn sqrt(self) -> Self {
        let is_left = self.re.less(self.re.like(0.0));
        let large = (self.abs() * 0.5 + T::select(is_left, -self.re, self.re) * 0.5).sqrt();
        let small = self.im * 0.5 / or_one(large);
        let upper = Self::new(small, large);
        Self::select(is_left, Self::select(self.im.has_minus_sign(), -upper, upper), Self::new(large, small))
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        Self::from_polar(self.re.exp(), self.im)
    }

    /// The principal logarithm.
    pub fn ln(self) -> Self {
        let (size, excess) = self.size_and_excess();
        Self { re: size.ln() + excess.ln_1p() * 0.5, im: self.arg() }
    }

    /// The sine.
    pub fn sin(self) -> Self {
        -self.times_i().sinh().times_i()
    }

    /// The cosine.
    pub fn cos(self) -> Self {
        self.times_i().cosh()
    }

    /// The tangent.
    pub fn tan(self) -> Self {
        -self.times_i().tanh().times_i()
    }

    /// The hyperbolic sine.
    pub fn sinh(self) -> Self {
        Self { re: self.re.sinh() * self.im.cos(), im: self.re.cosh() * self.im.sin() }
    }

    /// The hyperbolic cosine.
    pub fn cosh(self) -> Self {
        Self { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() }
    }

    /// The hyperbolic tangent, which stays finite where its sine and cosine overflow.
    pub fn tanh(self) -> Self {
        let (tangent, Self { re: cosine, im: sine }) = (self.re.tanh(), Self::cis(self.im));
        let denominator = Self::new(cosine, tangent * sine).norm_sqr();
        Self::new(tangent, sine * cosine * (-tangent + 1.0) * (tangent + 1.0)).map(|part| part / denominator)
    }

    /// To a whole power, by repeated squaring.
    pub fn powi(self, exponent: i32) -> Self {
        whole_power(self, Self::real(self.re.like(1.0)), exponent)
    }

    /// The principal value of a real power.
    pub fn powf(self, exponent: T) -> Self {
        Self::from_polar(self.abs().powf(exponent), self.arg() * exponent)
    }

    /// The principal value of a complex power. Zero to a power is zero to the real part of that power.
    pub fn powc(self, exponent: Self) -> Self {
        let zero = self.re.like(0.0);
        let is_zero = self.re.equals(zero) & self.im.equals(zero);
        let one = Self::real(zero.like(1.0));
        let at_zero = T::select(exponent.re.equals(zero), one.re, zero.like(f64::INFINITY));
        let at_zero = Self::real(T::select(zero.less(exponent.re), zero, at_zero));
        Self::select(is_zero, at_zero, (Self::select(is_zero, one, self).ln() * exponent).exp())
    }
}

/// A divisor for numbers that vanish with it.
fn or_one<T: Real>(divisor: T) -> T {
    T::select(divisor.equals(divisor.like(0.0)), divisor.like(1.0), divisor)
}

impl<T: Real> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Self::real(re)
    }
}

impl<T: Real> Neg for Complex<T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Neg::neg)
    }
}

impl<T: Real> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<T: Real> Sub for Complex<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

/// The two terms of the imaginary part round alike, so z conj(z) is exactly real.
impl<T: Real> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re.rounded_product(other.im) + self.im.rounded_product(other.re),
        }
    }
}

/// Smith's method, which squares neither part of the divisor.
impl<T: Real> Div for Complex<T> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        // A steep divisor is turned by -i, and the dividend with it.
        let (is_steep, large, small) = other.by_size();
        let (small, turned) =
            (T::select(is_steep, -small, small), Self::select(is_steep, -self.times_i(), self));
        let ratio = small / large;
        let denominator = large + small * ratio;
        Self::new(turned.re + turned.im * ratio, turned.im - turned.re * ratio).map(|part| part / denominator)
    }
}

impl<T: Real + Add<S, Output = T>, S: Real> Add<S> for Complex<T> {
    type Output = Self;

    fn add(self, real: S) -> Self {
        Self { re: self.re + real, im: self.im }
    }
}

impl<T: Real + Sub<S, Output = T>, S: Real> Sub<S> for Complex<T> {
    type Output = Self;

    fn sub(self, real: S) -> Self {
        Self { re: self.re - real, im: self.im }
    }
}

impl<T: Real + Mul<S, Output = T>, S: Real> Mul<S> for Complex<T> {
    type Output = Self;

    fn mul(self, real: S) -> Self {
        self.map(|part| part * real)
    }
}

impl<T: Real + Div<S, Output = T>, S: Real> Div<S> for Complex<T> {
    type Output = Self;

    fn div(self, real: S) -> Self {
        self.map(|part| part / real)
    }
}

/// A real on the left, given the means to make it a part of the complex number on the right.
macro_rules! real_on_the_left {
    ([$($generics:tt)*] $real:ty, $part:ty, $lift:expr) => {
        real_on_the_left!(@one [$($generics)*] $real, $part, $lift, Add add, |x, z| z + x);
        real_on_the_left!(@one [$($generics)*] $real, $part, $lift, Sub sub, |x, z| -z + x);
        real_on_the_left!(@one [$($generics)*] $real, $part, $lift, Mul mul, |x, z| z * x);
        real_on_the_left!(@one [$($generics)*] $real, $part, $lift, Div div, |x, z| Complex::real(x) / z);
    };
    (@one [$($generics:tt)*] $real:ty, $part:ty, $lift:expr, $name:ident $method:ident, $result:expr) => {
        impl<$($generics)*> $name<Complex<$part>> for $real {
            type Output = Complex<$part>;

            fn $method(self, right: Complex<$part>) -> Complex<$part> {
                let result: fn($part, Complex<$part>) -> Complex<$part> = $result;
                result($lift(right.re, self), right)
            }
        }
    };
}

real_on_the_left!([T: Real] f64, T, T::like);
real_on_the_left!([T: Real] DoubleDouble, T, T::like);
real_on_the_left!([] Value, Value, |_, value| value);

macro_rules! assignments {
    ($($assign:ident $assign_method:ident $name:ident $method:ident),*) => {$(
        impl<T: Real, S> $assign<S> for Complex<T> where Self: $name<S, Output = Self> {
            fn $assign_method(&mut self, right: S) {
                *self = $name::$method(*self, right);
            }
        }
    )*};
}

assignments!(AddAssign add_assign Add add, SubAssign sub_assign Sub sub);
assignments!(MulAssign mul_assign Mul mul, DivAssign div_assign Div div);

/// Adds from left to right, starting with the first term rather than with zero.
impl<T: Real> Sum for Complex<T> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(Add::add).unwrap_or_else(|| Self::real(T::number(0.0)))
    }
}
