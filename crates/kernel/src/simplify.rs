//! Rewrites that keep every bit. They run again when a kernel is specialised for a class of tiles, so one
//! that changed rounding, or the sign of a zero, would make the answer depend on the schedule.

use crate::arithmetic::{BinaryOp, UnaryOp, multiply_add};
use crate::graph::{Graph, Node, NodeId, Op};
use crate::types::{Scalar, Type};

/// What a node can be replaced by.
pub(crate) enum Simplified {
    Node(NodeId),
    Constant(Scalar),
}

pub(crate) fn simplify(graph: &Graph, node: Node) -> Option<Simplified> {
    if let Some(value) = fold(graph, node) {
        return Some(Simplified::Constant(value));
    }
    let same = match node.op {
        Op::Unary(outer @ (UnaryOp::Negate | UnaryOp::Not), operand) => match graph[operand].op {
            Op::Unary(inner, original) if inner == outer => Some(original),
            _ => None,
        },
        Op::Binary(op, left, right) => binary(graph, op, left, right),
        Op::Select(_, then, otherwise) if then == otherwise => Some(then),
        Op::Select(condition, then, otherwise) => graph
            .as_constant(condition)
            .map(|known| if known == Scalar::Bool(true) { then } else { otherwise }),
        Op::Convert(operand) if graph[operand].ty == node.ty => Some(operand),
        _ => None,
    };
    same.map(Simplified::Node)
}

fn fold(graph: &Graph, node: Node) -> Option<Scalar> {
    let known = |operand| graph.as_constant(operand);
    Some(match node.op {
        // The host's last bit may not be the device's.
        Op::Unary(UnaryOp::Function(function), _) if !function.is_exact() => return None,
        Op::Binary(op, ..) if op.is_function() => return None,
        Op::Unary(op, a) => op.apply(known(a)?),
        Op::Binary(op, a, b) => op.apply(known(a)?, known(b)?),
        Op::MultiplyAdd(a, b, c) => multiply_add(known(a)?, known(b)?, known(c)?),
        Op::Convert(a) => known(a)?.convert(node.ty),
        _ => return None,
    })
}

/// The operand that is the result, where the other is neutral or this one absorbs it.
fn binary(graph: &Graph, op: BinaryOp, left: NodeId, right: NodeId) -> Option<NodeId> {
    let ty = graph[left].ty;
    let is = |node, number: f64| graph.as_constant(node) == Some(Scalar::F64(number).convert(ty));
    let with_constant = |value: NodeId, constant: NodeId| match op {
        // Adding +0.0 would turn -0.0 into +0.0.
        BinaryOp::Add if is(constant, -0.0) => Some(value),
        BinaryOp::Subtract | BinaryOp::Or | BinaryOp::Xor if is(constant, 0.0) => Some(value),
        BinaryOp::Multiply | BinaryOp::Divide if is(constant, 1.0) => Some(value),
        BinaryOp::Multiply | BinaryOp::And if !ty.is_real() && is(constant, 0.0) => Some(constant),
        BinaryOp::And if ty == Type::Bool && is(constant, 1.0) => Some(value),
        BinaryOp::Or if ty == Type::Bool && is(constant, 1.0) => Some(constant),
        _ => None,
    };
    let commutes = !matches!(op, BinaryOp::Subtract | BinaryOp::Divide | BinaryOp::Quotient);
    with_constant(left, right).or_else(|| with_constant(right, left).filter(|_| commutes))
}
