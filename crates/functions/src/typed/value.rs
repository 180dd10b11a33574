//! Operators and words for closures. A mistake in one is returned by the call that traced it.

use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use fieldsmith_kernel::{DoubleDouble, Reduction};
use num_complex::Complex;

use crate::trace::{self, or_stand_in};
use crate::{Operand, Result, Value};

fn apply<const N: usize>(name: &str, operands: [Operand; N]) -> Value {
    or_stand_in(trace::apply(name, &operands))
}

fn all<const N: usize>(outcome: Result<Vec<Value>>) -> [Value; N] {
    std::array::from_fn(|place| {
        or_stand_in(outcome.as_ref().map(|values| values[place]).map_err(Clone::clone))
    })
}

fn fixed<const N: usize>(values: &[Value]) -> [Value; N] {
    std::array::from_fn(|place| values[place])
}

fn operands<const N: usize>(values: [Value; N]) -> Result<Vec<Operand>> {
    Ok(values.map(Operand::from).into())
}

/// A plain number as a value.
pub fn constant(number: impl Into<Operand>) -> Value {
    apply("positive", [number.into()])
}

/// `then` where the condition holds, and `otherwise` elsewhere.
pub fn select(condition: Value, then: impl Into<Operand>, otherwise: impl Into<Operand>) -> Value {
    apply("where", [condition.into(), then.into(), otherwise.into()])
}

/// The entry's position along an axis.
pub fn index(axis: usize) -> Value {
    or_stand_in(trace::index(axis.try_into().unwrap_or(isize::MAX)))
}

/// How many steps of a repeated stencil have gone before.
pub fn step() -> Value {
    or_stand_in(trace::step())
}

/// Replaces a state by `body(turn, state)` some times.
pub fn repeat<const N: usize>(
    count: impl Into<Operand>,
    initial: [Value; N],
    mut body: impl FnMut(Value, [Value; N]) -> [Value; N],
) -> [Value; N] {
    let body = &mut |turn, state: &[Value]| operands(body(turn, fixed(state)));
    all(trace::repeat_until(count.into(), &initial.map(Operand::from), body, None))
}

/// The same, but it ends as soon as `until(state)` holds before a turn.
pub fn repeat_until<const N: usize>(
    count: impl Into<Operand>,
    initial: [Value; N],
    mut until: impl FnMut([Value; N]) -> Value,
    mut body: impl FnMut(Value, [Value; N]) -> [Value; N],
) -> [Value; N] {
    let body = &mut |turn, state: &[Value]| operands(body(turn, fixed(state)));
    let until = &mut |state: &[Value]| Ok(until(fixed(state)).into());
    all(trace::repeat_until(count.into(), &initial.map(Operand::from), body, Some(until)))
}

/// The sums of some terms over the integers from 0 up to but without `count`.
pub fn sum_over<const N: usize>(
    count: impl Into<Operand>,
    mut terms: impl FnMut(Value) -> [Value; N],
) -> [Value; N] {
    all(trace::sum_over(count.into(), &mut |turn| operands(terms(turn))))
}

/// The derivatives of a function by each of its inputs.
///
/// By a complex input, a complex result has its analytic derivative, and a real one ∂/∂re + i ∂/∂im.
pub fn gradient<const N: usize>(
    inputs: [Value; N],
    mut function: impl FnMut([Value; N]) -> Value,
) -> [Value; N] {
    all(trace::gradient(&inputs.map(Operand::from), &mut |inputs| Ok(function(fixed(inputs)).into())))
}

macro_rules! methods {
    ($($doc:literal $method:ident($($other:ident)?) $name:literal;)*) => {$(
        #[doc = $doc]
        pub fn $method(self $(, $other: impl Into<Operand>)?) -> Self {
            apply($name, [self.into() $(, $other.into())?])
        }
    )*};
}

impl Value {
    /// In a stencil, the value at a constant offset along each axis. Of a table, an entry; those that it lacks are zero.
    pub fn at<T: Into<Operand>, const N: usize>(self, indices: [T; N]) -> Self {
        or_stand_in(trace::at(self, &indices.map(T::into)))
    }

    /// The length of an axis of a table, or of the arrays that the function is called on; 0 if there is no such axis.
    pub fn length(self, axis: usize) -> i64 {
        trace::shape_of(self).ok().and_then(|(shape, _)| shape.get(axis).copied()).unwrap_or(0) as i64
    }

    /// The sum over all entries. Like the other totals, it can only be returned, and comes as an array without axes.
    pub fn total(self) -> Self {
        or_stand_in(trace::total(Reduction::Sum, self.into()))
    }

    /// The least of all entries.
    pub fn least(self) -> Self {
        or_stand_in(trace::total(Reduction::Min, self.into()))
    }

    /// The greatest of all entries.
    pub fn greatest(self) -> Self {
        or_stand_in(trace::total(Reduction::Max, self.into()))
    }

    methods! {
        "The magnitude." abs() "absolute";
        "-1, 0 or 1." sign() "sign";
        "The square root." sqrt() "sqrt";
        "The real cube root." cbrt() "cbrt";
        "The exponential." exp() "exp";
        "The exponential less one." exp_m1() "expm1";
        "The natural logarithm." ln() "log";
        "The logarithm of one more." ln_1p() "log1p";
        "The logarithm to base 2." log2() "log2";
        "The logarithm to base 10." log10() "log10";
        "The sine." sin() "sin";
        "The cosine." cos() "cos";
        "The tangent." tan() "tan";
        "The inverse sine." asin() "arcsin";
        "The inverse cosine." acos() "arccos";
        "The inverse tangent." atan() "arctan";
        "The hyperbolic sine." sinh() "sinh";
        "The hyperbolic cosine." cosh() "cosh";
        "The hyperbolic tangent." tanh() "tanh";
        "The inverse hyperbolic sine." asinh() "arcsinh";
        "The inverse hyperbolic cosine." acosh() "arccosh";
        "The inverse hyperbolic tangent." atanh() "arctanh";
        "The error function, which double-double lacks." erf() "erf";
        "One less the error function." erfc() "erfc";
        "The nearest whole number that is not greater." floor() "floor";
        "The nearest whole number that is not less." ceil() "ceil";
        "The nearest whole number towards zero." trunc() "trunc";
        "The nearest whole number; halves go to the even one." round_ties_even() "rint";
        "An integer: the real rounded towards zero, and kept within ±2³⁰." to_integer() "integer";
        "The real part." re() "real";
        "The imaginary part." im() "imag";
        "The conjugate." conj() "conjugate";
        "The angle, from -π to π." arg() "angle";
        "Whether it is NaN." is_nan() "isnan";
        "Whether it is neither infinite nor NaN." is_finite() "isfinite";
        "To a power. Small plain whole ones become products." pow(exponent) "power";
        "The quotient, rounded down." div_floor(divisor) "floor_divide";
        "What that leaves over." mod_floor(divisor) "remainder";
        "The smaller of two; NaN if either is." min(other) "minimum";
        "The larger of two; NaN if either is." max(other) "maximum";
        "The angle of the point (`x`, `self`)." atan2(x) "arctan2";
        "The root of the sum of two squares." hypot(other) "hypot";
        "`self < other`" lt(other) "less";
        "`self <= other`" le(other) "less_equal";
        "`self > other`" gt(other) "greater";
        "`self >= other`" ge(other) "greater_equal";
        "`self == other`" equals(other) "equal";
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $name:literal $($assign:ident $assign_method:ident)?;)*) => {$(
        impl<T: Into<Operand>> $trait<T> for Value {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                apply($name, [self.into(), right.into()])
            }
        }

        operators!(@left $trait $method $name: i32, f64, DoubleDouble, Complex<f64>);

        $(impl<T: Into<Operand>> $assign<T> for Value {
            fn $assign_method(&mut self, right: T) {
                *self = $trait::$method(*self, right);
            }
        })?
    )*};
    (@left $trait:ident $method:ident $name:literal: $($number:ty),*) => {$(
        impl $trait<Value> for $number {
            type Output = Value;

            fn $method(self, right: Value) -> Value {
                apply($name, [self.into(), right.into()])
            }
        }
    )*};
}

operators! {
    Add add "add" AddAssign add_assign;
    Sub sub "subtract" SubAssign sub_assign;
    Mul mul "multiply" MulAssign mul_assign;
    Div div "divide" DivAssign div_assign;
    BitAnd bitand "bitwise_and";
    BitOr bitor "bitwise_or";
    BitXor bitxor "bitwise_xor";
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        apply("negative", [self.into()])
    }
}

impl Not for Value {
    type Output = Self;

    fn not(self) -> Self {
        apply("invert", [self.into()])
    }
}
