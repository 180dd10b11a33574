//! Double-double operations as graphs of f64 operations, for devices.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::pair::Pair;
use super::word::{Word, power_of_two};
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::function::Function;
use crate::graph::{Graph, NodeId, Op};
use crate::types::{Scalar, Type};

/// One operation that takes or gives a double-double number, in terms of other types.
#[derive(Clone, Debug)]
pub struct Expansion {
    /// An identifier that no other expansion has, such as `add_dd` or `f64_to_dd`.
    pub name: String,
    /// [`Op::Variable`] numbers the operands' words in order: two for a double-double, high then low.
    /// Every operation must round as written, so nothing here may be contracted.
    pub graph: Graph,
    /// The high and low words of the result, or its one node if it has another type.
    pub results: Vec<NodeId>,
}

impl Expansion {
    /// Adds its operations on the `given` words to a graph, and returns the results there.
    pub fn inline(&self, graph: &mut Graph, given: &[NodeId]) -> Vec<NodeId> {
        let mut copies: Vec<NodeId> = Vec::new();
        for (_, node) in self.graph.nodes() {
            copies.push(match node.op {
                Op::Variable(word) => given[word as usize],
                op => graph.add(op.map(|operand| copies[operand.index()]), node.ty),
            });
        }
        self.results.iter().map(|result| copies[result.index()]).collect()
    }
}

/// The expansion of an operation on two double-double numbers.
///
/// # Panics
///
/// If reals have no such operation.
pub fn binary_expansion(op: BinaryOp) -> Expansion {
    let any = Graph::default().constant(Scalar::Bool(false));
    let result = if op.compares() { Type::Bool } else { Type::Dd };
    expansion(Op::Binary(op, any, any), &[Type::Dd; 2], result).expect("an operation on reals")
}

/// The expansion of a unary or binary operation or a conversion; none for other operations, and for those
/// that touch no double-double number. The nodes named in `op` are ignored.
pub fn expansion(op: Op, operand_types: &[Type], result: Type) -> Option<Expansion> {
    let &from = operand_types.first()?;
    if from != Type::Dd && !(matches!(op, Op::Convert(_)) && result == Type::Dd) {
        return None;
    }
    let graph = RefCell::new(Graph::default());
    let variable = |number, ty| {
        let node = graph.borrow_mut().add(Op::Variable(number), ty);
        Wire { graph: &graph, node }
    };
    let pair = |first| Pair { hi: variable(first, Type::F64), lo: variable(first + 1, Type::F64) };
    let words = |pair: Pair<Wire<'_>>| vec![pair.hi.node, pair.lo.node];
    let (name, results) = match op {
        Op::Unary(op @ UnaryOp::Function(function), _) => {
            (format!("{}_dd", function.name()), words(pair(0).unary(op)?))
        }
        Op::Unary(op, _) => (format!("{op:?}_dd"), words(pair(0).unary(op)?)),
        Op::Binary(op, ..) if op.compares() => {
            (format!("{op:?}_dd"), vec![pair(0).compare(op, pair(2))?.node])
        }
        Op::Binary(op, ..) => (format!("{op:?}_dd"), words(pair(0).binary(op, pair(2))?)),
        Op::Convert(_) if from == result => return None,
        Op::Convert(_) if from == Type::Dd => (format!("dd_to_{result}"), vec![narrow(pair(0), result).node]),
        Op::Convert(_) => (format!("{from}_to_dd"), words(widen(variable(0, from), from))),
        _ => return None,
    };
    let (graph, results) = without_unused_nodes(&graph.into_inner(), &results);
    Some(Expansion { name: name.to_lowercase(), graph, results })
}

fn without_unused_nodes(graph: &Graph, results: &[NodeId]) -> (Graph, Vec<NodeId>) {
    let mut used = Graph::default();
    let results = results.iter().map(|&result| used.import(graph, result, |_, _| None)).collect();
    (used, results)
}

fn widen(number: Wire<'_>, from: Type) -> Pair<Wire<'_>> {
    if from != Type::I64 {
        return Pair::from_word(number.convert(Type::F64));
    }
    let low = number & number.scalar(Scalar::I64(u32::MAX.into()));
    Pair::ordered_sum((number - low).convert(Type::F64), low.convert(Type::F64))
}

/// Integers are cut towards zero, and saturate.
fn narrow(number: Pair<Wire<'_>>, to: Type) -> Wire<'_> {
    match to {
        Type::Bool => !number.hi.is(0.0),
        Type::I32 => number.trunc().hi.convert(to),
        Type::I64 => {
            let Pair { hi, lo } = number.trunc();
            let upper = hi.times(power_of_two(-32)).floor();
            let lower = (hi - upper.times(power_of_two(32))) + lo;
            let within = upper.convert(to) * hi.scalar(Scalar::I64(1 << 32)) + lower.convert(to);
            let is_within = number.abs().less(number.constant(power_of_two(63)));
            Wire::select(is_within, within, hi.convert(to))
        }
        _ => number.hi.convert(to),
    }
}

/// A node of the graph that is being built.
#[derive(Clone, Copy)]
struct Wire<'a> {
    graph: &'a RefCell<Graph>,
    node: NodeId,
}

impl Wire<'_> {
    fn ty(self) -> Type {
        self.graph.borrow()[self.node].ty
    }

    fn record(self, op: Op, ty: Type) -> Self {
        Self { node: self.graph.borrow_mut().add(op, ty), ..self }
    }

    fn scalar(self, value: Scalar) -> Self {
        self.record(Op::Constant(value), value.ty())
    }

    fn convert(self, to: Type) -> Self {
        self.record(Op::Convert(self.node), to)
    }

    fn unary(self, op: UnaryOp) -> Self {
        self.record(Op::Unary(op, self.node), self.ty())
    }

    fn binary(self, op: BinaryOp, other: Self) -> Self {
        self.record(Op::Binary(op, self.node, other.node), if op.compares() { Type::Bool } else { self.ty() })
    }
}

impl Word for Wire<'_> {
    type Truth = Self;

    fn constant(self, number: f64) -> Self {
        self.scalar(Scalar::F64(number))
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        self.record(Op::MultiplyAdd(self.node, factor.node, term.node), Type::F64)
    }

    fn abs(self) -> Self {
        self.unary(UnaryOp::Abs)
    }

    fn sqrt(self) -> Self {
        self.unary(UnaryOp::Sqrt)
    }

    fn floor(self) -> Self {
        self.unary(UnaryOp::Function(Function::Floor))
    }

    fn less(self, other: Self) -> Self {
        self.binary(BinaryOp::Less, other)
    }

    fn equals(self, other: Self) -> Self {
        self.binary(BinaryOp::Equal, other)
    }

    fn select(condition: Self, then: Self, otherwise: Self) -> Self {
        then.record(Op::Select(condition.node, then.node, otherwise.node), then.ty())
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl $name for Wire<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, BitAnd bitand And, BitOr bitor Or);

impl Neg for Wire<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}

impl Not for Wire<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
