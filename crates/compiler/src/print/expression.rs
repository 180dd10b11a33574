//! Types, constants and operations in each dialect. In C, a value is a vector of cells.

use fieldsmith_kernel::{BinaryOp, Element, Graph, NodeId, Op, Reduction, Scalar, Type, UnaryOp};

use crate::target::Dialect;

impl Dialect {
    /// The type of one stored element.
    pub(crate) fn element(self, element: Element) -> &'static str {
        match element {
            Element::U8 => "unsigned char",
            Element::U16 => "unsigned short",
            Element::I32 => "int",
            Element::I64 if self == Self::OpenCl => "long",
            Element::I64 => "long long",
            Element::F32 => "float",
            Element::F64 => "double",
            Element::Dd => "dd",
        }
    }

    /// The type of a pointer to device memory. One that `is_alone` is the only way to what it points at.
    pub(crate) fn pointer(self, pointee: &str, is_written: bool, is_alone: bool) -> String {
        let (global, restrict) = match self {
            Self::C => ("", ""),
            Self::Cuda => ("", " __restrict__"),
            Self::OpenCl => ("__global ", " restrict"),
        };
        format!(
            "{global}{}{pointee}*{}",
            if is_written { "" } else { "const " },
            if is_alone { restrict } else { "" }
        )
    }

    /// Single values are spelled in C as in CUDA.
    pub(crate) fn of_single_values(self) -> Self {
        if self == Self::C { Self::Cuda } else { self }
    }

    /// The type of a computed value.
    pub(crate) fn value_type(self, ty: Type) -> String {
        match (self, ty) {
            (Self::C, _) => format!("{ty}v"),
            (_, Type::Bool) => "bool".into(),
            _ => self.element(ty.element()).into(),
        }
    }

    /// Integers wrap, which C guarantees only for unsigned ones.
    fn unsigned(self, ty: Type) -> String {
        match self {
            Self::C => format!("u{}v", 8 * ty.bytes()),
            _ => format!("unsigned {}", self.element(ty.element())),
        }
    }

    pub(crate) fn constant(self, value: Scalar) -> String {
        let long = if self == Self::OpenCl { "L" } else { "LL" };
        let literal = match value {
            Scalar::Bool(truth) if self == Self::C => (-i32::from(truth)).to_string(),
            Scalar::Bool(truth) => truth.to_string(),
            Scalar::I32(i32::MIN) => format!("({} - 1)", i32::MIN + 1),
            Scalar::I32(number) => number.to_string(),
            Scalar::I64(i64::MIN) => format!("({}{long} - 1)", i64::MIN + 1),
            Scalar::I64(number) => format!("{number}{long}"),
            // Rust prints the shortest digits that read back to the same bits.
            Scalar::F32(number) if number.is_finite() => format!("{number:?}f"),
            Scalar::F64(number) if number.is_finite() => format!("{number:?}"),
            Scalar::F32(_) | Scalar::F64(_) => self.real_of_bits(value),
            Scalar::Dd(_) => unreachable!("a double-double constant is printed as its two words"),
        };
        match self {
            Self::C => format!("splat_{}({literal})", value.ty()),
            _ if literal.starts_with('-') => format!("({literal})"),
            _ => literal,
        }
    }

    fn real_of_bits(self, value: Scalar) -> String {
        let (bits, real) = (value.bits(), self.element(value.ty().element()));
        match (self, value.ty()) {
            (Self::Cuda, Type::F32) => format!("__uint_as_float({bits:#x}u)"),
            (Self::Cuda, _) => format!("__longlong_as_double({bits:#x}ull)"),
            (Self::OpenCl, Type::F32) => format!("as_float({bits:#x}u)"),
            (Self::OpenCl, _) => format!("as_double({bits:#x}ul)"),
            (Self::C, Type::F32) => format!("(union {{ unsigned bits; {real} real; }}){{{bits:#x}}}.real"),
            (Self::C, _) => format!("(union {{ unsigned long long bits; {real} real; }}){{{bits:#x}}}.real"),
        }
    }

    /// An operation on values that already have names. Leaves and look-ups depend on the schedule, and give none.
    pub(crate) fn operation(
        self,
        graph: &Graph,
        node: NodeId,
        name: impl Fn(NodeId) -> String,
    ) -> Option<String> {
        let (ty, vectors) = (graph[node].ty, self == Self::C);
        let (own, unsigned) = (self.value_type(ty), self.unsigned(ty));
        let call = |function: &str, operands: &[NodeId]| {
            let suffix = match (self, ty) {
                (Self::C, _) => format!("_{ty}"),
                (Self::Cuda, Type::F32) => "f".into(),
                _ => String::new(),
            };
            format!(
                "{function}{suffix}({})",
                operands.iter().map(|&operand| name(operand)).collect::<Vec<_>>().join(", ")
            )
        };
        Some(match graph[node].op {
            Op::Unary(UnaryOp::Negate, a) if ty.is_integer() => format!("({own})-({unsigned}){}", name(a)),
            Op::Unary(UnaryOp::Negate, a) => format!("-{}", name(a)),
            Op::Unary(UnaryOp::Abs, a) => call("fabs", &[a]),
            Op::Unary(UnaryOp::Sqrt, a) => call("sqrt", &[a]),
            Op::Unary(UnaryOp::Function(function), a) => call(function.name(), &[a]),
            Op::Binary(op, a, b) if op.is_function() => call(op.symbol(), &[a, b]),
            Op::Unary(UnaryOp::Not, a) if ty == Type::Bool && !vectors => format!("!{}", name(a)),
            Op::Unary(UnaryOp::Not, a) => format!("~{}", name(a)),
            Op::Binary(
                op @ (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Quotient),
                a,
                b,
            ) if ty.is_integer() => {
                format!("({own})(({unsigned}){} {} ({unsigned}){})", name(a), op.symbol(), name(b))
            }
            Op::Binary(op, a, b) if op.compares() && vectors => {
                format!("TRUTH({} {} {})", name(a), op.symbol(), name(b))
            }
            Op::Binary(op, a, b) => format!("{} {} {}", name(a), op.symbol(), name(b)),
            Op::MultiplyAdd(a, b, c) => call("fma", &[a, b, c]),
            Op::Select(condition, a, b) if vectors => call("select", &[condition, a, b]),
            Op::Select(condition, a, b) => format!("{} ? {} : {}", name(condition), name(a), name(b)),
            Op::Convert(a) if vectors => format!("__builtin_convertvector({}, {own})", name(a)),
            Op::Convert(a) => format!("({own}){}", name(a)),
            _ => return None,
        })
    }

    /// [`Dialect::operation`] on single values.
    pub(crate) fn single_operation(
        self,
        graph: &Graph,
        node: NodeId,
        name: impl Fn(NodeId) -> String,
    ) -> Option<String> {
        let text = self.of_single_values().operation(graph, node, name)?;
        let is_call = match graph[node].op {
            Op::Unary(op, _) => !matches!(op, UnaryOp::Negate | UnaryOp::Not),
            Op::Binary(op, ..) => op.is_function(),
            op => matches!(op, Op::MultiplyAdd(..)),
        };
        // C kernels include no header.
        Some(if is_call && self == Self::C { format!("__builtin_{text}") } else { text })
    }

    /// Two single values of a reduction, joined.
    pub(crate) fn join(self, reduction: Reduction, ty: Type, a: &str, b: &str) -> String {
        let own = self.element(ty.element());
        match reduction {
            Reduction::Sum if ty.is_integer() => {
                format!("({own})((unsigned {own}){a} + (unsigned {own}){b})")
            }
            Reduction::Sum => format!("{a} + {b}"),
            Reduction::Min => format!("({a} < {b} ? {a} : {b})"),
            Reduction::Max => format!("({b} < {a} ? {a} : {b})"),
        }
    }
}
