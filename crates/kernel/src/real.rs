//! What f64, double-double numbers and traced values have in common, so that an algorithm is written once.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, Neg, Not, Sub, SubAssign};

use crate::arithmetic::UnaryOp;
use crate::double::DoubleDouble;
use crate::function::Function;
use crate::graph::Op;
use crate::trace::record_value;
use crate::types::Type;
use crate::value::{Value, constant, select};

macro_rules! functions {
    ($($method:ident $function:ident),*) => {$(
        #[doc = concat!("As [`f64::", stringify!($method), "`].")]
        fn $method(self) -> Self {
            self.apply(Function::$function)
        }
    )*};
}

/// A real number of the host, or a traced one. A plain `f64` may stand to the right of an operator.
///
/// ```
/// use fieldsmith_kernel::{DoubleDouble, Real};
///
/// fn horizon<R: Real>(spin: R) -> R {
///     (R::number(1.0) - spin * spin).sqrt() + 1.0
/// }
/// assert_eq!(horizon(0.6), 1.8);
/// assert_eq!(horizon(DoubleDouble::ZERO), 2.0);
/// ```
pub trait Real:
    Copy
    + Debug
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
{
    /// The result of a comparison: a `bool`, or a traced one.
    type Truth: Copy + BitAnd<Output = Self::Truth> + BitOr<Output = Self::Truth> + Not<Output = Self::Truth>;

    /// The nearest number. A traced one is a constant in the precision of the trace.
    fn number(number: impl Into<DoubleDouble>) -> Self;

    /// `then` where the condition holds, and `otherwise` elsewhere.
    fn select(condition: Self::Truth, then: Self, otherwise: Self) -> Self;

    /// `self < other`
    fn less(self, other: Self) -> Self::Truth;

    /// `self <= other`
    fn at_most(self, other: Self) -> Self::Truth;

    /// `self == other`
    fn equals(self, other: Self) -> Self::Truth;

    /// Whether it is below zero or is -0.
    fn has_minus_sign(self) -> Self::Truth;

    /// The magnitude.
    fn abs(self) -> Self;

    /// The square root.
    fn sqrt(self) -> Self;

    /// A function of the mathematical library. One that the type lacks gives NaN, or an error of the trace.
    fn apply(self, function: Function) -> Self;

    /// To any power.
    fn powf(self, exponent: Self) -> Self;

    /// The angle of the point (`x`, `self`), from -π to π.
    fn atan2(self, x: Self) -> Self;

    /// The nearest number of this one's type, which for a traced value need not be the precision of the trace.
    fn like(self, number: impl Into<DoubleDouble>) -> Self {
        Self::number(number)
    }

    /// A product that is rounded by itself, and never fused with a sum.
    fn rounded_product(self, other: Self) -> Self {
        self * other
    }

    /// To a whole power, by repeated squaring.
    fn powi(self, exponent: i32) -> Self {
        whole_power(self, self.like(1.0), exponent)
    }

    /// The smaller of two. Keep NaN away from it: f64's own method ignores NaN, and this gives `other`.
    fn min(self, other: Self) -> Self {
        Self::select(self.less(other), self, other)
    }

    /// The larger of two, as [`min`](Self::min) is the smaller.
    fn max(self, other: Self) -> Self {
        Self::select(other.less(self), self, other)
    }

    functions!(exp Exp, exp_m1 ExpMinusOne, ln Log, ln_1p LogOnePlus, cbrt Cbrt, floor Floor, round Round);
    functions!(sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan, sinh Sinh, cosh Cosh, tanh Tanh);
}

pub(crate) fn whole_power<T: Copy + Mul<Output = T> + Div<Output = T>>(base: T, one: T, exponent: i32) -> T {
    let size = exponent.unsigned_abs();
    let Some(highest_bit) = size.checked_ilog2() else { return one };
    let power = (0..highest_bit).rev().fold(base, |power, bit| match size >> bit & 1 {
        0 => power * power,
        _ => power * power * base,
    });
    if exponent < 0 { one / power } else { power }
}

/// The methods that f64 and double-double numbers spell alike.
macro_rules! host_methods {
    () => {
        type Truth = bool;

        fn select(condition: bool, then: Self, otherwise: Self) -> Self {
            if condition { then } else { otherwise }
        }

        fn less(self, other: Self) -> bool {
            self < other
        }

        fn at_most(self, other: Self) -> bool {
            self <= other
        }

        fn equals(self, other: Self) -> bool {
            self == other
        }

        fn has_minus_sign(self) -> bool {
            DoubleDouble::from(self).hi.is_sign_negative()
        }

        fn abs(self) -> Self {
            Self::abs(self)
        }

        fn sqrt(self) -> Self {
            Self::sqrt(self)
        }

        fn powf(self, exponent: Self) -> Self {
            Self::powf(self, exponent)
        }

        fn atan2(self, x: Self) -> Self {
            Self::atan2(self, x)
        }
    };
}

impl Real for f64 {
    host_methods!();

    fn number(number: impl Into<DoubleDouble>) -> Self {
        number.into().hi
    }

    fn apply(self, function: Function) -> Self {
        function.evaluate(self)
    }
}

impl Real for DoubleDouble {
    host_methods!();

    fn number(number: impl Into<DoubleDouble>) -> Self {
        number.into()
    }

    fn apply(self, function: Function) -> Self {
        self.unary(UnaryOp::Function(function)).unwrap_or(f64::NAN.into())
    }
}

impl Real for Value {
    type Truth = Self;

    fn number(number: impl Into<DoubleDouble>) -> Self {
        constant(number.into())
    }

    fn select(condition: Self, then: Self, otherwise: Self) -> Self {
        select(condition, then, otherwise)
    }

    fn less(self, other: Self) -> Self {
        self.lt(other)
    }

    fn at_most(self, other: Self) -> Self {
        self.le(other)
    }

    fn equals(self, other: Self) -> Self {
        Self::equals(self, other)
    }

    fn has_minus_sign(self) -> Self {
        // The reciprocal of -0 is below zero, but only in the types that have infinities.
        let word = self.convert(if self.real_type() == Type::F32 { Type::F32 } else { Type::F64 });
        word.lt(0.0) | (1.0 / word).lt(0.0)
    }

    fn abs(self) -> Self {
        Self::abs(self)
    }

    fn sqrt(self) -> Self {
        Self::sqrt(self)
    }

    fn apply(self, function: Function) -> Self {
        Self::apply(self, function)
    }

    fn powf(self, exponent: Self) -> Self {
        Self::powf(self, exponent)
    }

    fn atan2(self, x: Self) -> Self {
        Self::atan2(self, x)
    }

    fn like(self, number: impl Into<DoubleDouble>) -> Self {
        let number = number.into();
        record_value(|recording| Ok(recording.pair(self.into(), number.into())?.1))
    }

    fn rounded_product(self, other: Self) -> Self {
        if !matches!(self.real_type(), Type::F32 | Type::F64) {
            return self * other;
        }
        // Adding -0 changes nothing, and leaves no bare product for contraction to find.
        record_value(|recording| {
            let (a, b) = recording.pair(self.into(), other.into())?;
            let ty = recording.type_of(a);
            let zero = recording.typed((-0.0).into(), ty)?;
            Ok(recording.chain.graph.add(Op::MultiplyAdd(a, b, zero), ty))
        })
    }
}

impl Value {
    /// Its type, or f64 after a mistake in the trace.
    fn real_type(self) -> Type {
        let mut ty = Type::F64;
        record_value(|recording| {
            let node = recording.operand(self.into(), None)?;
            ty = recording.type_of(node);
            Ok(node)
        });
        ty
    }
}
