//! From the graph as it was parsed to the one that is computed: in the precision, and without needless work.

use std::collections::HashMap;

use super::complex::{Part, Quantity, apply};
use super::ledger::Constant;
use super::statements::Statements;
use super::{Domain, Ledger, MOST_REAL_OPERATIONS, Port, Sheet};
use crate::algebra::Algebra;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::double::DoubleDouble;
use crate::formula::FormulaError;
use crate::function::Function;
use crate::graph::{Graph, NodeId, Op};
use crate::types::{Precision, Type};

pub(super) fn finish(parsed: &Graph, known: Ledger, statements: Statements) -> Result<Sheet, FormulaError> {
    let Statements { inputs, outputs, names } = statements;
    let nodes = parsed.reachable(inputs.iter().chain(&outputs).map(|port| port.node));
    let has_complex = outputs.iter().any(|port| port.domain == Domain::Complex)
        || nodes
            .iter()
            .any(|&node| known.domain(node) == Domain::Complex || Part::in_op(parsed[node].op).is_some());
    // Only a `Piecewise` without a last piece means its NaN.
    let is_choice = |node: &&NodeId| matches!(parsed[**node].op, Op::Select(..));
    let operands = nodes.iter().filter(|node| !is_choice(node)).flat_map(|&node| parsed[node].op.operands());
    let is_nan =
        |&node: &NodeId| known.constant(parsed, node).is_some_and(|z| z.re.is_nan() || z.im.is_nan());
    if let Some(node) = operands.chain(outputs.iter().map(|port| port.node)).find(is_nan) {
        return Err(FormulaError::new("this constant divides by zero, or overflows", known.span(node)));
    }
    let stays_real = stays_real(parsed, &nodes, &outputs);
    let never_negative = never_negative(parsed, &known, &nodes);

    let mut ledger = Ledger::new(known.precision);
    ledger.inputs.clone_from(&known.inputs);
    let (mut builder, mut copies) = (Builder { graph: Graph::default(), ledger }, HashMap::new());
    for &node in &nodes {
        let op = parsed[node].op;
        let copy = if let Some(constant) = known.constant(parsed, node) {
            let largest = constant.re.hi.abs().max(constant.im.hi.abs());
            if known.precision == Precision::F32 && largest.is_finite() && largest > f32::MAX.into() {
                let message = format!("the constant {largest:e} is too large for f32");
                return Err(FormulaError::new(message, known.span(node)));
            }
            builder.number(constant)
        } else {
            let may_leave = has_complex && !stays_real[node.index()] && may_leave_reals(op, &never_negative);
            builder.operation(op.map(|operand| copies[&operand]), parsed[node].ty, may_leave)
        };
        copies.insert(node, copy);
    }

    let mut copied = |port: Port| {
        let node = copies[&port.node];
        Port { node: if port.domain == Domain::Complex { builder.widened(node) } else { node }, ..port }
    };
    let [inputs, outputs] =
        [inputs, outputs].map(|ports| ports.into_iter().map(&mut copied).collect::<Vec<_>>());
    let names = names.into_iter().filter_map(|(name, node)| Some((name, *copies.get(&node)?))).collect();
    let Builder { graph, ledger } = builder;
    let mut operations = graph.reachable(outputs.iter().map(|port| port.node));
    operations.retain(|&node| graph[node].op.operands().next().is_some());
    let (precision, expansions) = (known.precision, HashMap::new());
    let mut sheet = Sheet { inputs, outputs, names, operations, precision, graph, ledger, expansions };
    sheet.expand_operations();
    match sheet.counts().real_total {
        ..=MOST_REAL_OPERATIONS => Ok(sheet),
        total => Err(FormulaError::without_place(format!(
            "the formulas take {total} real operations, and the limit is {MOST_REAL_OPERATIONS}"
        ))),
    }
}

/// For each node, whether a real output or an operation that takes only reals needs it to be real.
fn stays_real(graph: &Graph, nodes: &[NodeId], outputs: &[Port]) -> Vec<bool> {
    let mut stays = vec![false; graph.nodes().len()];
    outputs
        .iter()
        .filter(|port| port.domain == Domain::Real)
        .for_each(|port| stays[port.node.index()] = true);
    for &node in nodes.iter().rev() {
        let op = graph[node].op;
        let stand_in = |operand: NodeId| match graph[operand].ty {
            Type::Bool => Quantity::Truth(true),
            _ => Quantity::Complex(1.0.into()),
        };
        let needs_reals = match apply::<f64>(op, &op.operands().map(stand_in).collect::<Vec<_>>()) {
            Some(Quantity::Complex(_)) => stays[node.index()],
            result => result.is_none(),
        };
        op.operands().for_each(|operand| stays[operand.index()] |= needs_reals);
    }
    stays
}

/// For each node, whether it is plainly real and not below zero.
fn never_negative(graph: &Graph, ledger: &Ledger, nodes: &[NodeId]) -> Vec<bool> {
    use BinaryOp::{Add, Divide, Multiply};
    let (mut holds, mut may_be_complex) =
        (vec![false; graph.nodes().len()], vec![false; graph.nodes().len()]);
    for &node in nodes {
        let op = graph[node].op;
        let is_part = matches!(Part::in_op(op), Some((Part::Re | Part::Im | Part::Argument, _)))
            || matches!(op, Op::Unary(UnaryOp::Abs, _));
        let inherits = !is_part && op.operands().any(|operand| may_be_complex[operand.index()]);
        may_be_complex[node.index()] =
            ledger.domain(node) == Domain::Complex || inherits || may_leave_reals(op, &holds);
        holds[node.index()] = !may_be_complex[node.index()]
            && match op {
                Op::Constant(_) => ledger.constant(graph, node).is_some_and(|constant| constant.re >= 0.0),
                Op::Unary(
                    UnaryOp::Abs | UnaryOp::Sqrt | UnaryOp::Function(Function::Exp | Function::Cosh),
                    _,
                ) => true,
                Op::Binary(Multiply, a, b) if a == b => true,
                Op::Binary(Add | Multiply | Divide, a, b) => holds[a.index()] && holds[b.index()],
                _ => false,
            };
    }
    holds
}

/// Whether an operation has complex values for some real operands.
fn may_leave_reals(op: Op, never_negative: &[bool]) -> bool {
    use Function::{Acos, Acosh, Asin, Atanh, Log, Log2, Log10};
    match op {
        Op::Unary(UnaryOp::Sqrt | UnaryOp::Function(Log | Log2 | Log10), a)
        | Op::Binary(BinaryOp::Power, a, _) => !never_negative[a.index()],
        _ => matches!(op, Op::Unary(UnaryOp::Function(Asin | Acos | Acosh | Atanh), _)),
    }
}

struct Builder {
    graph: Graph,
    ledger: Ledger,
}

impl Builder {
    fn real(&self) -> Type {
        self.ledger.precision.real()
    }

    fn taken_in(&mut self, node: NodeId) -> NodeId {
        self.ledger.take_in(&self.graph, &(0..0)).expect("only what takes complex operands is given them");
        node
    }

    fn add(&mut self, op: Op) -> NodeId {
        let node = self.graph.add(op, self.ledger.precision.real());
        self.taken_in(node)
    }

    fn number(&mut self, constant: Constant) -> NodeId {
        let real = self.real();
        let node = self.ledger.number(&mut self.graph, constant, real);
        self.taken_in(node)
    }

    fn is_complex(&self, node: NodeId) -> bool {
        self.ledger.domain(node) == Domain::Complex
    }

    fn widened(&mut self, node: NodeId) -> NodeId {
        if self.is_complex(node) { node } else { self.add(Part::Widen.of(node)) }
    }

    fn negated(&self, node: NodeId) -> Option<NodeId> {
        match self.graph[node].op {
            Op::Unary(UnaryOp::Negate, operand) => Some(operand),
            _ => None,
        }
    }

    fn operation(&mut self, op: Op, ty: Type, may_leave_reals: bool) -> NodeId {
        let op = match op {
            _ if ty == Type::Bool => {
                let node = self.graph.add(op, ty);
                return self.taken_in(node);
            }
            Op::Unary(op, a) if may_leave_reals => Op::Unary(op, self.widened(a)),
            Op::Binary(op, a, b) if may_leave_reals => Op::Binary(op, self.widened(a), b),
            Op::Select(condition, a, b) if self.is_complex(a) || self.is_complex(b) => {
                Op::Select(condition, self.widened(a), self.widened(b))
            }
            Op::Marked(_, a) if !self.is_complex(a) => {
                let (part, _) = Part::in_op(op).expect("a marked node");
                let node = part.of_real(&mut Algebra { real: self.real(), graph: &mut self.graph }, a);
                return self.taken_in(node);
            }
            Op::Unary(UnaryOp::Function(Function::Exp), a) => match Part::in_op(self.graph[a].op) {
                Some((Part::TimesI, angle)) if !self.is_complex(angle) => Part::Cis.of(angle),
                _ => op,
            },
            Op::Binary(BinaryOp::Add, a, b) => match (self.negated(a), self.negated(b)) {
                (_, Some(b)) => Op::Binary(BinaryOp::Subtract, a, b),
                (Some(a), None) => Op::Binary(BinaryOp::Subtract, b, a),
                (None, None) => op,
            },
            Op::Binary(BinaryOp::Multiply, a, b) => {
                let split = |(factor, rest)| Some((self.ledger.constant(&self.graph, factor)?, rest));
                return match [(a, b), (b, a)].into_iter().find_map(split) {
                    Some((factor, rest)) => self.scaled(factor, rest),
                    None => self.add(op),
                };
            }
            _ => op,
        };
        self.add(op)
    }

    /// Products with -1 and i take no arithmetic.
    fn scaled(&mut self, factor: Constant, rest: NodeId) -> NodeId {
        if factor.re == 0.0 && factor.im != 0.0 {
            let size = self.scaled(factor.im.into(), rest);
            return self.add(Part::TimesI.of(size));
        }
        if factor == (-DoubleDouble::ONE).into() {
            return self.add(Op::Unary(UnaryOp::Negate, rest));
        }
        let factor = self.number(factor);
        self.add(Op::Binary(BinaryOp::Multiply, factor, rest))
    }
}
