//! Traced values and the words of the language.

use std::ops::{Add, AddAssign, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub, SubAssign};

use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::double::DoubleDouble;
use crate::function::Function;
use crate::graph::{NodeId, Op};
use crate::grid::{Axis, Offset};
use crate::program::{Field, Region, Table};
use crate::trace::{Stage, record_value};
use crate::types::Type;

/// A number or truth value in every cell. Operators record a graph instead of computing.
///
/// Both operands must have one type; a plain Rust number takes the type of the other operand.
/// `a * b + c` is rounded once, on every device.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub(crate) node: NodeId,
    pub(crate) serial: u32,
}

/// A traced value, or a plain number that becomes a constant of the generated source.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// A traced value.
    Traced(Value),
    /// A real number.
    Real(DoubleDouble),
    /// A whole number, which can also stand for a real.
    Integer(i64),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Traced(value)
    }
}

impl From<f64> for Operand {
    fn from(number: f64) -> Self {
        Self::Real(number.into())
    }
}

impl From<DoubleDouble> for Operand {
    fn from(number: DoubleDouble) -> Self {
        Self::Real(number)
    }
}

impl From<i32> for Operand {
    fn from(number: i32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<i64> for Operand {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

/// A plain number as a value: a real of the trace's precision, or an integer.
pub fn constant(number: impl Into<Operand>) -> Value {
    record_value(|recording| recording.operand(number.into(), None))
}

/// The cell's position along an axis, as an `I32`.
pub fn index(axis: Axis) -> Value {
    record_value(|recording| {
        recording.check_axis(axis)?;
        Ok(recording.chain.graph.add(Op::Index(axis), Type::I32))
    })
}

/// How many times this chain has run before, as an `I32`.
pub fn step() -> Value {
    record_value(|recording| Ok(recording.chain.graph.add(Op::Step(0), Type::I32)))
}

/// `then` where the condition holds, and `otherwise` elsewhere.
pub fn select(condition: Value, then: impl Into<Operand>, otherwise: impl Into<Operand>) -> Value {
    record_value(|recording| {
        let condition = recording.typed(condition.into(), Type::Bool)?;
        let (then, otherwise) = recording.pair(then.into(), otherwise.into())?;
        let ty = recording.type_of(then);
        Ok(recording.chain.graph.add(Op::Select(condition, then, otherwise), ty))
    })
}

fn unary(op: UnaryOp, operand: Value) -> Value {
    record_value(|recording| {
        let operand = recording.operand(operand.into(), None)?;
        match recording.type_of(operand) {
            ty if op.accepts(ty) => Ok(recording.chain.graph.add(Op::Unary(op, operand), ty)),
            ty => Err(match op {
                UnaryOp::Function(function) => format!("`{}` is not defined for {ty}", function.name()),
                _ => format!("{op:?} is not defined for {ty}"),
            }),
        }
    })
}

fn binary(op: BinaryOp, left: impl Into<Operand>, right: impl Into<Operand>) -> Value {
    record_value(|recording| {
        let (left, right) = recording.pair(left.into(), right.into())?;
        let ty = recording.type_of(left);
        if !op.accepts(ty) {
            return Err(format!("`{}` is not defined for {ty}", op.symbol()));
        }
        Ok(recording
            .chain
            .graph
            .add(Op::Binary(op, left, right), if op.compares() { Type::Bool } else { ty }))
    })
}

impl Value {
    /// The magnitude of a real.
    pub fn abs(self) -> Self {
        unary(UnaryOp::Abs, self)
    }

    /// The correctly rounded square root.
    pub fn sqrt(self) -> Self {
        unary(UnaryOp::Sqrt, self)
    }

    /// A function of the mathematical library. Each also has a method, such as [`exp`](Self::exp).
    pub fn apply(self, function: Function) -> Self {
        unary(UnaryOp::Function(function), self)
    }

    /// A real to any power. For small whole powers, multiplying is faster and the same on every device.
    pub fn powf(self, exponent: impl Into<Operand>) -> Self {
        binary(BinaryOp::Power, self, exponent)
    }

    /// The angle of the point (`x`, `self`), from -π to π.
    pub fn atan2(self, x: impl Into<Operand>) -> Self {
        binary(BinaryOp::Atan2, self, x)
    }

    /// An integer divided by another and rounded down. Neither may be negative; a divisor of zero counts as one.
    pub fn quotient(self, divisor: impl Into<Operand>) -> Self {
        binary(BinaryOp::Quotient, self, constant(divisor).max(1).with_type_of(self))
    }

    /// What [`quotient`](Self::quotient) leaves over.
    pub fn remainder(self, divisor: impl Into<Operand> + Copy) -> Self {
        self - self.quotient(divisor) * divisor
    }

    /// A real as an `I32`, rounded towards zero and kept within ±2³⁰. NaN gives the lower end.
    pub fn to_integer(self) -> Self {
        let limit = f64::from(1 << 30);
        let kept = self.max(-limit).min(limit);
        record_value(|recording| Ok(recording.chain.graph.add(Op::Convert(kept.node), Type::I32)))
    }

    fn with_type_of(self, other: Self) -> Self {
        record_value(|recording| {
            let ty = recording.operand(other.into(), None).map(|node| recording.type_of(node))?;
            Ok(recording.chain.graph.add(Op::Convert(self.node), ty))
        })
    }

    /// The smaller of two; `other` if either is NaN.
    pub fn min(self, other: impl Into<Operand> + Copy) -> Self {
        select(self.lt(other), self, other)
    }

    /// The larger of two; `other` if either is NaN.
    pub fn max(self, other: impl Into<Operand> + Copy) -> Self {
        select(self.gt(other), self, other)
    }

    /// `self < other`
    pub fn lt(self, other: impl Into<Operand>) -> Self {
        binary(BinaryOp::Less, self, other)
    }

    /// `self <= other`
    pub fn le(self, other: impl Into<Operand>) -> Self {
        binary(BinaryOp::LessOrEqual, self, other)
    }

    /// `self > other`
    pub fn gt(self, other: impl Into<Operand>) -> Self {
        binary(BinaryOp::Less, other, self)
    }

    /// `self >= other`
    pub fn ge(self, other: impl Into<Operand>) -> Self {
        binary(BinaryOp::LessOrEqual, other, self)
    }

    /// `self == other`
    pub fn equals(self, other: impl Into<Operand>) -> Self {
        binary(BinaryOp::Equal, self, other)
    }

    /// Whether a real is neither infinite nor NaN.
    pub fn is_finite(self) -> Self {
        self.abs().lt(f64::INFINITY)
    }

    /// The nearest value of another numeric type; integers wrap. Reals become integers only by
    /// [`to_integer`](Self::to_integer), because devices disagree about those out of range.
    pub fn convert(self, to: Type) -> Self {
        record_value(|recording| {
            let operand = recording.operand(self.into(), None)?;
            match recording.type_of(operand) {
                from if from.is_integer() && to != Type::Bool || from.is_real() && to.is_real() => {
                    Ok(recording.chain.graph.add(Op::Convert(operand), to))
                }
                from => Err(format!("{from} cannot be converted to {to}")),
            }
        })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<T: Into<Operand>> $name<T> for Value {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                binary(BinaryOp::$op, self, right)
            }
        }
        operators!(@left $name $method $op f64);
        operators!(@left $name $method $op i32);
        operators!(@left $name $method $op DoubleDouble);
    )*};
    (@left $name:ident $method:ident $op:ident $number:ty) => {
        impl $name<Value> for $number {
            type Output = Value;

            fn $method(self, right: Value) -> Value {
                binary(BinaryOp::$op, self, right)
            }
        }
    };
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl<T: Into<Operand>> AddAssign<T> for Value {
    fn add_assign(&mut self, right: T) {
        *self = *self + right;
    }
}

impl<T: Into<Operand>> SubAssign<T> for Value {
    fn sub_assign(&mut self, right: T) {
        *self = *self - right;
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        unary(UnaryOp::Negate, self)
    }
}

impl Not for Value {
    type Output = Self;

    fn not(self) -> Self {
        unary(UnaryOp::Not, self)
    }
}

/// Adds from left to right, starting with the first term rather than with zero.
impl std::iter::Sum for Value {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(Add::add).unwrap_or_else(|| constant(0.0))
    }
}

/// Reading a field or stage near the cell. Beyond the grid it is zero, unless the axis is periodic.
pub trait Sample: Copy {
    /// The value at `[x, y, z]` cells from this one.
    fn at(self, offset: Offset) -> Value;

    /// The value in this cell.
    fn here(self) -> Value {
        self.at([0; 3])
    }

    /// The value some cells along one axis.
    fn along(self, axis: Axis, distance: i32) -> Value {
        self.at(Axis::ALL.map(|other| if other == axis { distance } else { 0 }))
    }
}

impl Sample for Field {
    fn at(self, offset: Offset) -> Value {
        record_value(|recording| recording.read_field(self, offset))
    }
}

impl Sample for Stage {
    fn at(self, offset: Offset) -> Value {
        record_value(|recording| recording.read_stage(self, offset))
    }
}

impl Table {
    /// The entry in a column, at a row given by an `I32`. Rows that the table lacks read as zero.
    pub fn at(self, row: impl Into<Operand>, column: usize) -> Value {
        record_value(|recording| {
            let ty = recording.column(self, column)?.ty;
            let row = recording.typed(row.into(), Type::I32)?;
            Ok(recording.chain.graph.add(Op::Lookup(self, column, row), ty))
        })
    }
}

impl Region {
    /// Whether the cell lies in the region.
    pub fn contains(self) -> Value {
        record_value(|recording| Ok(recording.chain.graph.add(Op::Inside(self), Type::Bool)))
    }

    /// One value in the region and another outside. Tiles that the region does not touch never compute `inside`.
    pub fn select(self, inside: impl Into<Operand>, outside: impl Into<Operand>) -> Value {
        select(self.contains(), inside, outside)
    }
}
