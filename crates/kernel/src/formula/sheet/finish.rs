//! From the graph as it was parsed to the one that is computed: in the precision, and without needless work.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::complex::{Part, domain_if_complex};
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

/// A use of a value needs a real, or allows a complex number. A node is copied for each, so that no use changes
/// another; copies that come out alike are one node again.
const WANTED: [Domain; 2] = [Domain::Real, Domain::Complex];

pub(super) fn finish(parsed: &Graph, known: Ledger, statements: Statements) -> Result<Sheet, FormulaError> {
    let Statements { inputs, outputs, names } = statements;
    let nodes = parsed.reachable(inputs.iter().chain(&outputs).map(|port| port.node));
    // Only a `Piecewise` without a last piece means its NaN.
    let is_choice = |node: &&NodeId| matches!(parsed[**node].op, Op::Select(..));
    let operands = nodes.iter().filter(|node| !is_choice(node)).flat_map(|&node| parsed[node].op.operands());
    let is_nan =
        |&node: &NodeId| known.constant(parsed, node).is_some_and(|z| z.re.is_nan() || z.im.is_nan());
    if let Some(node) = operands.chain(outputs.iter().map(|port| port.node)).find(is_nan) {
        return Err(FormulaError::new("this constant divides by zero, or overflows", known.span(node)));
    }
    let uses = uses(parsed, &nodes, inputs.iter().chain(&outputs));

    let mut ledger = Ledger::new(known.precision);
    ledger.inputs.clone_from(&known.inputs);
    let (mut builder, mut copies) = (Builder { graph: Graph::default(), ledger }, HashMap::new());
    for &node in &nodes {
        let op = parsed[node].op;
        for wanted in WANTED.into_iter().filter(|&wanted| uses.contains(&(node, wanted))) {
            let copy = if let Some(constant) = known.constant(parsed, node) {
                check_range(constant, known.precision, known.span(node))?;
                builder.number(constant)
            } else {
                let may_leave = wanted == Domain::Complex && known.may_leave_reals(op);
                let passed_on = wanted_of_operands(parsed, node, wanted);
                builder.operation(op.map(|operand| copies[&(operand, passed_on)]), parsed[node].ty, may_leave)
            };
            copies.insert((node, wanted), copy);
        }
    }

    let mut copied = |port: Port| {
        let node = copies[&(port.node, port.domain)];
        Port { node: if port.domain == Domain::Complex { builder.widened(node) } else { node }, ..port }
    };
    let [inputs, outputs] =
        [inputs, outputs].map(|ports| ports.into_iter().map(&mut copied).collect::<Vec<_>>());
    let copies_of =
        |node: NodeId| WANTED.map(|wanted| copies.get(&(node, wanted)).copied()).into_iter().flatten();
    let mut names: Vec<_> = names
        .iter()
        .flat_map(|(name, node)| copies_of(*node).map(move |copy| (name.clone(), copy)))
        .collect();
    names.dedup();
    let Builder { graph, ledger } = builder;
    let mut operations = graph.reachable(outputs.iter().map(|port| port.node));
    operations.retain(|&node| graph[node].op.operands().next().is_some());
    let (precision, expansions) = (known.precision, HashMap::new());
    let warnings = known.first_euler.into_iter().map(undeclared_euler).collect();
    let mut sheet =
        Sheet { inputs, outputs, names, warnings, operations, precision, graph, ledger, expansions };
    sheet.expand_operations();
    match sheet.counts().real_total {
        ..=MOST_REAL_OPERATIONS => Ok(sheet),
        total => Err(FormulaError::without_place(format!(
            "the formulas take {total} real operations, and the limit is {MOST_REAL_OPERATIONS}"
        ))),
    }
}

fn undeclared_euler(span: Range<usize>) -> FormulaError {
    FormulaError::new("`E` is not declared, so it is Euler's number, 2.718…", span)
        .help("declare it, as in `input real E`, or write `exp(1)`")
}

/// Subnormal numbers count as too small, since CPUs flush them.
fn check_range(constant: Constant, precision: Precision, span: Range<usize>) -> Result<(), FormulaError> {
    let size = constant.re.hi.abs().max(constant.im.hi.abs());
    let (least, most) = match precision {
        Precision::F32 => (f64::from(f32::MIN_POSITIVE), f64::from(f32::MAX)),
        _ => (f64::MIN_POSITIVE, f64::MAX),
    };
    if size == 0.0 || !size.is_finite() || (least..=most).contains(&size) {
        return Ok(());
    }
    let fault = if size < least { "small" } else { "large" };
    Err(FormulaError::new(format!("the constant {size:e} is too {fault} for {precision}"), span))
}

/// Each node, with each of [`WANTED`] that some use of it asks for.
fn uses<'a>(
    graph: &Graph,
    nodes: &[NodeId],
    ports: impl Iterator<Item = &'a Port>,
) -> HashSet<(NodeId, Domain)> {
    let mut uses: HashSet<_> = ports.map(|port| (port.node, port.domain)).collect();
    for &node in nodes.iter().rev() {
        for wanted in WANTED {
            if uses.contains(&(node, wanted)) {
                let passed_on = wanted_of_operands(graph, node, wanted);
                uses.extend(graph[node].op.operands().map(|operand| (operand, passed_on)));
            }
        }
    }
    uses
}

fn wanted_of_operands(graph: &Graph, node: NodeId, wanted: Domain) -> Domain {
    match domain_if_complex(graph, node) {
        None => Domain::Real,
        Some(Domain::Complex) => wanted,
        Some(_) => Domain::Complex,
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
