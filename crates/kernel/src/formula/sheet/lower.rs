//! A sheet's complex operations as real ones, each kind as a function of its own.

use std::collections::HashMap;

use super::complex::{Part, Quantity, apply};
use super::{Domain, Sheet};
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::complex::Complex;
use crate::double::Expansion;
use crate::graph::{Graph, NodeId, Op};
use crate::grid::Grid;
use crate::program::Program;
use crate::trace::{ChainTracer, record, record_value};
use crate::value::Value;

/// An operation without its operands, and their domains.
pub(super) type Signature = (Op, Vec<Domain>);

impl Sheet {
    /// An operation that takes or gives a complex number, in terms of reals; none for others, and for a selection.
    /// Its variables number the operands' parts in order, and its results are the parts of the result.
    pub fn expansion(&self, node: NodeId) -> Option<&Expansion> {
        self.expansions.get(&self.signature(node)?)
    }

    fn signature(&self, node: NodeId) -> Option<Signature> {
        let (op, any) = (self.graph[node].op, self.outputs[0].node);
        let is_expanded = self.ledger.is_complex_operation(op) && !matches!(op, Op::Select(..));
        is_expanded.then(|| (op.map(|_| any), op.operands().map(|operand| self.domain(operand)).collect()))
    }

    pub(super) fn expand_operations(&mut self) {
        let mut expansions = HashMap::new();
        for signature in self.operations.iter().filter_map(|&node| self.signature(node)) {
            expansions.entry(signature).or_insert_with_key(|signature| self.expand(signature));
        }
        self.expansions = expansions;
    }

    fn expand(&self, (op, domains): &Signature) -> Expansion {
        let mut traced = (Graph::default(), Vec::new());
        let describe = |_: &mut ChainTracer| {
            let mut variables = 0..;
            let mut next = || {
                let variable = Op::Variable(variables.next().unwrap_or_default());
                record_value(|recording| Ok(recording.chain.graph.add(variable, recording.real)))
            };
            let operands: Vec<_> = domains.iter().map(|&domain| assembled(domain, &mut next)).collect();
            let results = parts(apply(*op, &operands).expect("the ledger has tried it"));
            // Taken before multiply-adds are placed, it reads as the textbook's formula.
            traced = (record(|recording| Ok(recording.chain.graph.clone()), |_| Graph::default()), results);
        };
        Program::trace(Grid::new(&[1]), self.precision, |tracer| tracer.chain("expansion", describe))
            .expect("complex functions exist in every precision");
        let (mut graph, mut copies) = (Graph::default(), HashMap::new());
        let nodes = traced.0.reachable(traced.1.iter().map(|value| value.node));
        graph.import_all(&traced.0, &nodes, &mut copies, |graph, node| match node.op {
            // The only ones add -0, to keep a product from being fused.
            Op::MultiplyAdd(a, b, _) => Some(graph.add(Op::Binary(BinaryOp::Multiply, a, b), node.ty)),
            _ => None,
        });
        let results = traced.1.iter().map(|value| copies[&value.node]).collect();
        let letters: String =
            domains.iter().map(|&domain| if domain == Domain::Complex { 'c' } else { 'r' }).collect();
        Expansion { name: format!("{}_{letters}", name(*op)), graph, results }
    }
}

fn name(op: Op) -> String {
    let name = match (op, Part::in_op(op)) {
        (_, Some((Part::TimesI, _))) => "times_i".to_owned(),
        (_, Some((part, _))) => format!("{part:?}"),
        (Op::Unary(UnaryOp::Function(function), _), _) => function.name().to_owned(),
        (Op::Unary(op, _), _) => format!("{op:?}"),
        (Op::Binary(op, ..), _) => format!("{op:?}"),
        _ => unreachable!("{op:?} has no expansion"),
    };
    name.to_lowercase()
}

fn assembled(domain: Domain, mut next: impl FnMut() -> Value) -> Quantity<Value> {
    match domain {
        Domain::Truth => Quantity::Truth(next()),
        Domain::Real => Quantity::Real(next()),
        Domain::Complex => Quantity::Complex(Complex::new(next(), next())),
    }
}

fn parts(quantity: Quantity<Value>) -> Vec<Value> {
    match quantity {
        Quantity::Truth(value) | Quantity::Real(value) => vec![value],
        Quantity::Complex(number) => vec![number.re, number.im],
    }
}
