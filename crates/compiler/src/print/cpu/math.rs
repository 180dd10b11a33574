//! The mathematical library in a C kernel, called for one lane after another.

use std::collections::BTreeSet;

use fieldsmith_kernel::{Node, Op, Type, UnaryOp};

use crate::print::writer::{Writer, emit};
use crate::target::Dialect;

/// Defines a vector form of each function that the nodes call.
pub(crate) fn print(out: &mut Writer, nodes: &[Node]) {
    let call = |node: &Node| match node.op {
        Op::Unary(UnaryOp::Function(function), _) => {
            Some((function.name(), node.ty, "a", function.is_exact()))
        }
        Op::Binary(op, ..) if op.is_function() => Some((op.symbol(), node.ty, "ab", false)),
        _ => None,
    };
    for (name, ty, operands, is_exact) in nodes.iter().filter_map(call).collect::<BTreeSet<_>>() {
        let list = |term: &dyn Fn(char) -> String| operands.chars().map(term).collect::<Vec<_>>().join(", ");
        let suffix = if ty == Type::F32 { "f" } else { "" };
        // A compiler that saw a constant argument in one class of tiles would round the result in its own way.
        let hidden = if is_exact { "" } else { "volatile " };
        emit!(
            out,
            "INLINE {ty}v {name}_{ty}({}) {{
                {ty}v result;
                for (int i = 0; i < LANES; i++) {{
                    {hidden}{} {};
                    result[i] = __builtin_{name}{suffix}({});
                }}
                return result;
            }}",
            list(&|operand| format!("{ty}v {operand}")),
            Dialect::C.element(ty.element()),
            list(&|operand| format!("lane_{operand} = {operand}[i]")),
            list(&|operand| format!("lane_{operand}"))
        );
    }
}
