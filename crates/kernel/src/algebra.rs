//! Builds expressions as a mathematician would: `0 * a` is 0, and a function of a number is a number.
//!
//! [`Graph::add`] may not do this, because it must keep every bit. Formulas and derivatives are built before
//! any schedule is chosen, so for them it is safe.

use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::double::DoubleDouble;
use crate::function::Function;
use crate::graph::{Graph, NodeId, Op};
use crate::types::{Number, Scalar, Type};

/// Whole powers up to this are products, which are faster than `pow` and alike on every device.
const LARGEST_MULTIPLIED_POWER: f64 = 64.0;

/// A graph, and the type of the reals that are added to it.
pub(crate) struct Algebra<'a> {
    pub graph: &'a mut Graph,
    pub real: Type,
}

impl Algebra<'_> {
    pub fn number(&mut self, value: impl Into<DoubleDouble>) -> NodeId {
        self.graph.constant(Scalar::Dd(value.into()).convert(self.real))
    }

    pub fn as_number(&self, node: NodeId) -> Option<f64> {
        let number = DoubleDouble::from_scalar(self.graph.as_constant(node)?);
        (number.lo == 0.0).then_some(number.hi)
    }

    pub fn unary(&mut self, op: UnaryOp, a: NodeId) -> NodeId {
        match self.graph.as_constant(a) {
            Some(known) if op.accepts(known.ty()) => self.graph.constant(op.apply(known)),
            _ => self.graph.add(Op::Unary(op, a), self.graph[a].ty),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: NodeId, b: NodeId) -> NodeId {
        if let (Some(a), Some(b)) = (self.graph.as_constant(a), self.graph.as_constant(b)) {
            return self.graph.constant(op.apply(a, b));
        }
        let [a_is_zero, b_is_zero] = [a, b].map(|node| self.as_number(node) == Some(0.0));
        match op {
            BinaryOp::Add | BinaryOp::Subtract if b_is_zero => a,
            BinaryOp::Add if a_is_zero => b,
            BinaryOp::Subtract if a_is_zero => self.negate(b),
            BinaryOp::Multiply if a_is_zero || b_is_zero => self.number(0.0),
            // One order of operands lets `a * b` and `b * a` be one node.
            BinaryOp::Add | BinaryOp::Multiply => {
                self.graph.add(Op::Binary(op, a.min(b), a.max(b)), self.real)
            }
            _ => self
                .graph
                .add(Op::Binary(op, a, b), if op.compares() { Type::Bool } else { self.graph[a].ty }),
        }
    }

    pub fn add(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.binary(BinaryOp::Add, a, b)
    }

    pub fn subtract(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.binary(BinaryOp::Subtract, a, b)
    }

    pub fn multiply(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.binary(BinaryOp::Multiply, a, b)
    }

    pub fn divide(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.binary(BinaryOp::Divide, a, b)
    }

    pub fn negate(&mut self, a: NodeId) -> NodeId {
        self.unary(UnaryOp::Negate, a)
    }

    pub fn call(&mut self, function: Function, a: NodeId) -> NodeId {
        self.unary(UnaryOp::Function(function), a)
    }

    /// `factor * a`
    pub fn scale(&mut self, factor: f64, a: NodeId) -> NodeId {
        let factor = self.number(factor);
        self.multiply(factor, a)
    }

    /// `term + a`
    pub fn shift(&mut self, term: f64, a: NodeId) -> NodeId {
        let term = self.number(term);
        self.add(term, a)
    }

    pub fn reciprocal(&mut self, a: NodeId) -> NodeId {
        let one = self.number(1.0);
        self.divide(one, a)
    }

    /// `a² + b²`
    pub fn sum_of_squares(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let [a, b] = [a, b].map(|term| self.multiply(term, term));
        self.add(a, b)
    }

    pub fn power(&mut self, base: NodeId, exponent: NodeId) -> NodeId {
        match self.as_number(exponent).filter(|_| self.as_number(base).is_none()) {
            Some(0.5) => self.unary(UnaryOp::Sqrt, base),
            Some(whole) if whole.fract() == 0.0 && whole.abs() <= LARGEST_MULTIPLIED_POWER => {
                self.whole_power(base, whole as i32)
            }
            _ => self.binary(BinaryOp::Power, base, exponent),
        }
    }

    /// By repeated squaring, so that the powers of one base share their factors.
    pub fn whole_power(&mut self, base: NodeId, exponent: i32) -> NodeId {
        let (mut product, mut square, mut rest) = (self.number(1.0), base, exponent.unsigned_abs());
        while rest > 0 {
            if rest % 2 == 1 {
                product = self.multiply(product, square);
            }
            rest /= 2;
            if rest > 0 {
                square = self.multiply(square, square);
            }
        }
        if exponent < 0 { self.reciprocal(product) } else { product }
    }

    pub fn select(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        self.graph.add(Op::Select(condition, then, otherwise), self.graph[then].ty)
    }

    /// One of three values, as `a` is less than, equal to or greater than `b`; NaN if either is.
    pub fn compare(&mut self, a: NodeId, b: NodeId, [less, equal, greater]: [NodeId; 3]) -> NodeId {
        let cases =
            [(BinaryOp::Equal, a, b, equal), (BinaryOp::Less, b, a, greater), (BinaryOp::Less, a, b, less)];
        // The sum is NaN wherever all three comparisons fail.
        let unordered = self.add(a, b);
        cases.into_iter().fold(unordered, |otherwise, (op, left, right, then)| {
            let condition = self.binary(op, left, right);
            self.select(condition, then, otherwise)
        })
    }

    /// -1, 0 or 1.
    pub fn sign(&mut self, a: NodeId) -> NodeId {
        let values = [-1.0, 0.0, 1.0].map(|value| self.number(value));
        self.compare(a, values[1], values)
    }
}
