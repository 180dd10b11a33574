//! Places fused multiply-adds. This happens once, on the chain as it was written, and back ends are
//! forbidden to contract, so that no schedule or device can round differently.

use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::graph::{Graph, Node, NodeId, Op};
use crate::types::Type;

/// A rule for [`Graph::import`]. Where both terms are products the right one is fused, which turns a sum
/// written from left to right into one multiplication and a chain of multiply-adds. It also drops what only
/// guided derivatives.
pub(crate) fn contract(graph: &mut Graph, node: Node) -> Option<NodeId> {
    if let Op::Marked(_, value) | Op::Frozen(value) | Op::Sloped { value, .. } = node.op {
        return Some(value);
    }
    let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right) = node.op else {
        return None;
    };
    if !matches!(node.ty, Type::F32 | Type::F64) {
        return None;
    }
    let (left_product, right_product) = (factors(graph, left), factors(graph, right));
    let mut signed = |term| match op {
        BinaryOp::Subtract => graph.add(Op::Unary(UnaryOp::Negate, term), node.ty),
        _ => term,
    };
    let fused = match (left_product, right_product) {
        (_, Some((a, b))) => Op::MultiplyAdd(signed(a), b, left),
        (Some((a, b)), None) => Op::MultiplyAdd(a, b, signed(right)),
        (None, None) => return None,
    };
    Some(graph.add(fused, node.ty))
}

fn factors(graph: &Graph, node: NodeId) -> Option<(NodeId, NodeId)> {
    match graph[node].op {
        Op::Binary(BinaryOp::Multiply, a, b) => Some((a, b)),
        _ => None,
    }
}
