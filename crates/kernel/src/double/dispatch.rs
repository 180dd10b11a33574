//! Which algorithm each operation of the graph stands for.

use super::pair::Pair;
use super::word::Word;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::function::Function;

/// Whether a function is defined for double-double numbers.
pub(crate) fn has_function(function: Function) -> bool {
    algorithm::<f64>(function).is_some()
}

fn algorithm<W: Word>(function: Function) -> Option<fn(Pair<W>) -> Pair<W>> {
    Some(match function {
        Function::Exp => Pair::exp,
        Function::ExpMinusOne => Pair::exp_m1,
        Function::Log => Pair::ln,
        Function::LogOnePlus => Pair::ln_1p,
        Function::Log2 => Pair::log2,
        Function::Log10 => Pair::log10,
        Function::Cbrt => Pair::cbrt,
        Function::Sin => Pair::sin,
        Function::Cos => Pair::cos,
        Function::Tan => Pair::tan,
        Function::Asin => Pair::asin,
        Function::Acos => Pair::acos,
        Function::Atan => Pair::atan,
        Function::Sinh => Pair::sinh,
        Function::Cosh => Pair::cosh,
        Function::Tanh => Pair::tanh,
        Function::Asinh => Pair::asinh,
        Function::Acosh => Pair::acosh,
        Function::Atanh => Pair::atanh,
        Function::Floor => Pair::floor,
        Function::Ceil => Pair::ceil,
        Function::Trunc => Pair::trunc,
        Function::Round => Pair::round,
        Function::Erf | Function::Erfc => return None,
    })
}

impl<W: Word> Pair<W> {
    pub fn unary(self, op: UnaryOp) -> Option<Self> {
        match op {
            UnaryOp::Negate => Some(-self),
            UnaryOp::Abs => Some(self.abs()),
            UnaryOp::Sqrt => Some(self.sqrt()),
            UnaryOp::Function(function) => Some(algorithm(function)?(self)),
            UnaryOp::Not => None,
        }
    }

    /// The result of an operation that gives a number.
    pub fn binary(self, op: BinaryOp, other: Self) -> Option<Self> {
        Some(match op {
            BinaryOp::Add => self + other,
            BinaryOp::Subtract => self - other,
            BinaryOp::Multiply => self * other,
            BinaryOp::Divide => self / other,
            BinaryOp::Power => self.powf(other),
            BinaryOp::Atan2 => self.atan2(other),
            _ => return None,
        })
    }

    /// The result of an operation that gives a truth value.
    pub fn compare(self, op: BinaryOp, other: Self) -> Option<W::Truth> {
        Some(match op {
            BinaryOp::Less => self.less(other),
            BinaryOp::LessOrEqual => self.at_most(other),
            BinaryOp::Equal => self.equals(other),
            _ => return None,
        })
    }
}
