//! What the graph of a sheet does not say itself: which nodes are complex, and the values of complex constants.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Domain;
use super::complex::{Part, Quantity, apply, domain_if_complex};
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::complex::Complex;
use crate::double::DoubleDouble;
use crate::formula::FormulaError;
use crate::function::Function;
use crate::graph::{Graph, NodeId, Op};
use crate::types::{Number, Precision, Scalar, Type};

pub(super) type Constant = Complex<DoubleDouble>;

/// Variables from this one on are complex constants. No sheet is long enough to have so many inputs.
const FIRST_CONSTANT: u32 = 1 << 30;

/// What is known of a node.
#[derive(Clone, Debug)]
struct Entry {
    domain: Domain,
    /// The text that made it.
    span: Range<usize>,
    /// It is complex, or will be unless it goes into something that needs a real.
    may_be_complex: bool,
    /// It is plainly real and not below zero.
    is_never_negative: bool,
}

#[derive(Clone, Debug)]
pub(in crate::formula) struct Ledger {
    pub(super) precision: Precision,
    /// The domain of each input.
    pub(super) inputs: Vec<Domain>,
    /// Values that have a name. They are kept whole, as the user or Maple's optimiser meant them to be.
    pub(super) named: HashSet<NodeId>,
    /// The arguments with which a definition was written, as in `f(x, y) := …`.
    pub(super) signatures: HashMap<String, Vec<NodeId>>,
    /// The first `E` that stands for Euler's number.
    pub(super) first_euler: Option<Range<usize>>,
    /// One for each node that has been looked at.
    nodes: Vec<Entry>,
    constants: Vec<Constant>,
    variables: HashMap<[Scalar; 2], u32>,
    /// The values of operations on complex constants.
    folded: HashMap<NodeId, Constant>,
}

impl Ledger {
    pub(super) fn new(precision: Precision) -> Self {
        Self {
            precision,
            inputs: Vec::new(),
            named: HashSet::new(),
            signatures: HashMap::new(),
            first_euler: None,
            nodes: Vec::new(),
            constants: Vec::new(),
            variables: HashMap::new(),
            folded: HashMap::new(),
        }
    }

    pub(super) fn domain(&self, node: NodeId) -> Domain {
        self.nodes[node.index()].domain
    }

    pub(super) fn span(&self, node: NodeId) -> Range<usize> {
        self.nodes[node.index()].span.clone()
    }

    pub(super) fn may_be_complex(&self, node: NodeId) -> bool {
        self.nodes[node.index()].may_be_complex
    }

    fn is_never_negative(&self, node: NodeId) -> bool {
        self.nodes[node.index()].is_never_negative
    }

    /// Whether an operation has complex values for some real values of its operands.
    pub(super) fn may_leave_reals(&self, op: Op) -> bool {
        use Function::{Acos, Acosh, Asin, Atanh, Log, Log2, Log10};
        match op {
            Op::Unary(UnaryOp::Sqrt | UnaryOp::Function(Log | Log2 | Log10), a)
            | Op::Binary(BinaryOp::Power, a, _) => !self.is_never_negative(a),
            _ => matches!(op, Op::Unary(UnaryOp::Function(Asin | Acos | Acosh | Atanh), _)),
        }
    }

    pub(super) fn constant(&self, graph: &Graph, node: NodeId) -> Option<Constant> {
        match graph[node].op {
            Op::Constant(value) if value.ty().is_real() => Some(DoubleDouble::from_scalar(value).into()),
            Op::Variable(variable) => Some(self.constants[variable.checked_sub(FIRST_CONSTANT)? as usize]),
            _ => None,
        }
    }

    /// The node of a constant, which is real if it can be.
    pub(super) fn number(&mut self, graph: &mut Graph, value: Constant, real: Type) -> NodeId {
        let [re, im] = [value.re, value.im].map(|part| Scalar::Dd(part).convert(real));
        if value.im == 0.0 {
            return graph.constant(re);
        }
        let variable = *self.variables.entry([re, im]).or_insert_with(|| {
            self.constants.push(Complex::new(re, im).map(DoubleDouble::from_scalar));
            FIRST_CONSTANT + self.constants.len() as u32 - 1
        });
        graph.add(Op::Variable(variable), real)
    }

    /// Takes in the nodes that the text at `span` added, and returns `value`, or the constant that it comes to.
    pub fn settle(
        &mut self,
        graph: &mut Graph,
        value: NodeId,
        span: Range<usize>,
    ) -> Result<NodeId, FormulaError> {
        self.take_in(graph, &span)?;
        let Some(&known) = self.folded.get(&value) else { return Ok(value) };
        let constant = self.number(graph, known, Type::Dd);
        self.take_in(graph, &span).map(|()| constant)
    }

    pub(super) fn take_in(&mut self, graph: &Graph, span: &Range<usize>) -> Result<(), FormulaError> {
        for (id, node) in graph.nodes_from(self.nodes.len()) {
            let domain = match node.op {
                Op::Variable(variable) => {
                    self.inputs.get(variable as usize).copied().unwrap_or(Domain::Complex)
                }
                op if self.is_complex_operation(op) => {
                    self.complex_result(graph, id).ok_or_else(|| needs_reals(op, span))?
                }
                Op::Unary(op @ UnaryOp::Function(function), _) if !op.accepts(self.precision.real()) => {
                    let message = format!("`{}` does not exist in {}", function.name(), self.precision);
                    return Err(FormulaError::new(message, span.clone()));
                }
                _ if node.ty == Type::Bool => Domain::Truth,
                _ => Domain::Real,
            };
            self.nodes.push(self.entry(graph, id, domain, span.clone()));
        }
        Ok(())
    }

    fn entry(&self, graph: &Graph, node: NodeId, domain: Domain, span: Range<usize>) -> Entry {
        use BinaryOp::{Add, Divide, Multiply};
        let op = graph[node].op;
        let may_be_complex = domain == Domain::Complex
            || self.may_leave_reals(op)
            || op.operands().any(|operand| self.may_be_complex(operand))
                && domain_if_complex(graph, node) == Some(Domain::Complex);
        let is_never_negative = !may_be_complex
            && match op {
                Op::Constant(_) => self.constant(graph, node).is_some_and(|constant| constant.re >= 0.0),
                Op::Unary(
                    UnaryOp::Abs | UnaryOp::Sqrt | UnaryOp::Function(Function::Exp | Function::Cosh),
                    _,
                ) => true,
                Op::Binary(Multiply, a, b) if a == b => true,
                Op::Binary(Add | Multiply | Divide, a, b) => {
                    self.is_never_negative(a) && self.is_never_negative(b)
                }
                _ => false,
            };
        Entry { domain, span, may_be_complex, is_never_negative }
    }

    pub(super) fn is_complex_operation(&self, op: Op) -> bool {
        matches!(op, Op::Marked(..)) || op.operands().any(|operand| self.domain(operand) == Domain::Complex)
    }

    /// Tries the operation, on its constants or on stand-ins.
    fn complex_result(&mut self, graph: &Graph, node: NodeId) -> Option<Domain> {
        let (op, mut is_known) = (graph[node].op, true);
        let quantity = |operand| {
            let known = self.constant(graph, operand).or_else(|| self.folded.get(&operand).copied());
            is_known &= known.is_some();
            let value = known.unwrap_or(DoubleDouble::ONE.into());
            match self.domain(operand) {
                Domain::Truth => Quantity::Truth(true),
                Domain::Real => Quantity::Real(value.re),
                Domain::Complex => Quantity::Complex(value),
            }
        };
        let result = apply(op, &op.operands().map(quantity).collect::<Vec<_>>())?;
        self.folded.extend(result.widened().filter(|_| is_known).map(|value| (node, value)));
        Some(result.domain())
    }

    /// Refuses a derivative through an operation for which the rules of reals are wrong.
    pub fn check_analytic(
        &self,
        graph: &Graph,
        nodes: &[NodeId],
        input: NodeId,
        span: &Range<usize>,
    ) -> Result<(), FormulaError> {
        // A condition is not differentiated.
        let mut passed: HashSet<NodeId> = nodes.last().copied().into_iter().collect();
        for &node in nodes.iter().rev() {
            if passed.contains(&node) {
                passed.extend(graph[node].op.operands().filter(|&operand| graph[operand].ty != Type::Bool));
            }
        }
        let mut varying = HashSet::from([input]);
        for &node in nodes.iter().filter(|&node| passed.contains(node)) {
            let op = graph[node].op;
            if !op.operands().any(|operand| varying.contains(&operand)) {
                continue;
            }
            varying.insert(node);
            let name = match (op, Part::in_op(op)) {
                (Op::Unary(UnaryOp::Abs, a), _) if self.may_be_complex(a) => "abs".to_owned(),
                (_, Some((Part::Sign, _))) => "sign".to_owned(),
                (_, Some((part, _))) if !matches!(part, Part::Widen | Part::Narrow) => format!("{part:?}"),
                _ => continue,
            };
            let message = format!("a derivative cannot pass through `{name}` of a value that may be complex");
            return Err(FormulaError::new(message, span.clone()).help("let Maple or SymPy work it out first"));
        }
        Ok(())
    }
}

fn needs_reals(op: Op, span: &Range<usize>) -> FormulaError {
    let message = match op {
        Op::Unary(UnaryOp::Function(function), _) => format!("`{}` takes no complex value", function.name()),
        Op::Binary(BinaryOp::Atan2, ..) => {
            "the arctangent of two arguments takes no complex value".to_owned()
        }
        _ => "complex values cannot be put in order".to_owned(),
    };
    FormulaError::new(message, span.clone()).help("take `Re`, `Im` or `abs` of it first")
}
