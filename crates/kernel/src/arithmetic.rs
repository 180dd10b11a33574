//! What each operation means. Constant folding and the interpreter both ask here.

use crate::double::has_function;
use crate::function::Function;
use crate::graph::{Node, NodeId, Op};
use crate::types::{Scalar, Type};

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// `-a`
    Negate,
    /// `|a|`, of a real.
    Abs,
    /// The correctly rounded square root.
    Sqrt,
    /// Logical or bitwise negation.
    Not,
    /// A function of the mathematical library.
    Function(Function),
}

impl UnaryOp {
    /// Whether it is defined for a type. The result has that type.
    pub fn accepts(self, ty: Type) -> bool {
        match self {
            Self::Negate => ty != Type::Bool,
            Self::Function(function) if ty == Type::Dd => has_function(function),
            Self::Abs | Self::Sqrt | Self::Function(_) => ty.is_real(),
            Self::Not => !ty.is_real(),
        }
    }

    pub(crate) fn apply(self, operand: Scalar) -> Scalar {
        use Scalar::{Bool, F32, F64, I32, I64};
        match (self, operand) {
            (Self::Negate, I32(a)) => I32(a.wrapping_neg()),
            (Self::Negate, I64(a)) => I64(a.wrapping_neg()),
            (Self::Negate, F32(a)) => F32(-a),
            (Self::Negate, F64(a)) => F64(-a),
            (Self::Abs, F32(a)) => F32(a.abs()),
            (Self::Abs, F64(a)) => F64(a.abs()),
            (Self::Sqrt, F32(a)) => F32(a.sqrt()),
            (Self::Sqrt, F64(a)) => F64(a.sqrt()),
            (Self::Function(function), F32(a)) => F32(function.evaluate(a.into()) as f32),
            (Self::Function(function), F64(a)) => F64(function.evaluate(a)),
            (_, Scalar::Dd(a)) => Scalar::Dd(a.unary(self).expect("tracing refuses what dd lacks")),
            (Self::Not, Bool(a)) => Bool(!a),
            (Self::Not, I32(a)) => I32(!a),
            (Self::Not, I64(a)) => I64(!a),
            _ => unreachable!("tracing refuses {self:?} of {}", operand.ty()),
        }
    }
}

/// An operation on two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a * b`
    Multiply,
    /// `a / b`, of reals.
    Divide,
    /// `a / b` rounded down, of integers taken as unsigned. Tracing keeps `b` from being zero.
    Quotient,
    /// Logical or bitwise conjunction.
    And,
    /// Logical or bitwise disjunction.
    Or,
    /// Logical or bitwise exclusive disjunction.
    Xor,
    /// `a < b`
    Less,
    /// `a <= b`
    LessOrEqual,
    /// `a == b`
    Equal,
    /// `a` to the power `b`, of reals.
    Power,
    /// The angle of the point whose y is `a` and whose x is `b`.
    Atan2,
}

impl BinaryOp {
    /// Whether it is defined for a type.
    pub fn accepts(self, ty: Type) -> bool {
        match self {
            Self::Divide | Self::Power | Self::Atan2 => ty.is_real(),
            Self::Quotient => ty.is_integer(),
            Self::And | Self::Or | Self::Xor => !ty.is_real(),
            _ => ty != Type::Bool,
        }
    }

    /// Whether the result is a truth value, whatever the type of the operands.
    pub fn compares(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Equal)
    }

    /// Whether it is a function of the mathematical library, on whose last bits devices disagree.
    pub fn is_function(self) -> bool {
        matches!(self, Self::Power | Self::Atan2)
    }

    /// The operator or function in C.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide | Self::Quotient => "/",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Equal => "==",
            Self::Power => "pow",
            Self::Atan2 => "atan2",
        }
    }

    pub(crate) fn apply(self, left: Scalar, right: Scalar) -> Scalar {
        use Scalar::{Bool, F32, F64, I32, I64};
        macro_rules! numeric {
            ($a:ident, $b:ident, $($op:ident => $result:expr),*) => {
                match self {
                    Self::Less => Bool($a < $b),
                    Self::LessOrEqual => Bool($a <= $b),
                    Self::Equal => Bool($a == $b),
                    $(Self::$op => $result,)*
                    _ => unreachable!("tracing refuses {self:?} of {}", left.ty()),
                }
            };
        }
        macro_rules! real {
            ($wrap:ident, $a:ident, $b:ident) => {
                numeric!($a, $b, Add => $wrap($a + $b), Subtract => $wrap($a - $b),
                    Multiply => $wrap($a * $b), Divide => $wrap($a / $b),
                    Power => $wrap($a.powf($b)), Atan2 => $wrap($a.atan2($b)))
            };
        }
        macro_rules! integer {
            ($wrap:ident, $a:ident, $b:ident) => {
                numeric!($a, $b, Add => $wrap($a.wrapping_add($b)), Subtract => $wrap($a.wrapping_sub($b)),
                    Multiply => $wrap($a.wrapping_mul($b)),
                    Quotient => $wrap($a.cast_unsigned().checked_div($b.cast_unsigned()).unwrap_or(0).cast_signed()),
                    And => $wrap($a & $b), Or => $wrap($a | $b), Xor => $wrap($a ^ $b))
            };
        }
        match (left, right) {
            (F32(a), F32(b)) => real!(F32, a, b),
            (F64(a), F64(b)) => real!(F64, a, b),
            (Scalar::Dd(a), Scalar::Dd(b)) => a.binary(self, b).expect("tracing refuses what dd lacks"),
            (I32(a), I32(b)) => integer!(I32, a, b),
            (I64(a), I64(b)) => integer!(I64, a, b),
            (Bool(a), Bool(b)) => self.apply(I32(a.into()), I32(b.into())).convert(Type::Bool),
            _ => unreachable!("tracing refuses to mix {} and {}", left.ty(), right.ty()),
        }
    }
}

/// `a * b + c`, rounded once.
pub(crate) fn multiply_add(a: Scalar, b: Scalar, c: Scalar) -> Scalar {
    match (a, b, c) {
        (Scalar::F32(a), Scalar::F32(b), Scalar::F32(c)) => Scalar::F32(a.mul_add(b, c)),
        (Scalar::F64(a), Scalar::F64(b), Scalar::F64(c)) => Scalar::F64(a.mul_add(b, c)),
        _ => unreachable!("only reals of one type are contracted"),
    }
}

/// A node that is a function of its operands alone.
pub(crate) fn compute(node: Node, value: impl Fn(NodeId) -> Scalar) -> Scalar {
    match node.op {
        Op::Constant(constant) => constant,
        Op::Unary(op, a) => op.apply(value(a)),
        Op::Binary(op, a, b) => op.apply(value(a), value(b)),
        Op::MultiplyAdd(a, b, c) => multiply_add(value(a), value(b), value(c)),
        Op::Select(condition, a, b) => value(if value(condition) == Scalar::Bool(true) { a } else { b }),
        Op::Convert(a) => value(a).convert(node.ty),
        other => unreachable!("{other:?} has no meaning here"),
    }
}
