//! Operations as expressions and assignments. Brackets keep the order of the graph, and so its rounding.

use std::collections::HashMap;

use fieldsmith_kernel::formula::sheet::Domain;
use fieldsmith_kernel::{BinaryOp, Graph, NodeId, Op, Scalar, Type, UnaryOp};

use super::language::{initialiser, literal};
use super::names::Names;
use super::{Language, Printer, plain_type_name};

/// A longer expression gets a line of its own.
const LONGEST_NESTED: usize = 48;

/// Where nodes come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Sheet,
    /// A complex operation, in reals.
    Reals(&'a Graph),
    /// A double-double operation, in doubles that must round as written.
    Words(&'a Graph),
}

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Logic,
    Comparison,
    Sum,
    Product,
    Sign,
    Whole,
}

#[derive(Clone)]
pub(super) struct Term {
    pub text: String,
    binding: Binding,
    /// The variables in it.
    pub uses: Vec<NodeId>,
    /// Roughly its instructions.
    pub length: usize,
}

impl Term {
    pub fn leaf(text: String, variable: Option<NodeId>) -> Self {
        let binding = if text.starts_with('-') { Binding::Sign } else { Binding::Whole };
        Self { text, binding, uses: variable.into_iter().collect(), length: 0 }
    }

    /// Its text, in brackets if they are needed.
    fn within(&self, needs_brackets: impl FnOnce(Binding) -> bool) -> String {
        if needs_brackets(self.binding) { format!("({})", self.text) } else { self.text.clone() }
    }
}

pub(super) struct Assignment {
    pub node: NodeId,
    pub term: Term,
    /// The whole statement.
    pub line: String,
}

/// Straight-line code.
pub(super) struct Code {
    pub assignments: Vec<Assignment>,
    pub results: Vec<Term>,
    /// The identifier of each variable.
    pub names: HashMap<NodeId, String>,
}

impl Code {
    /// Roughly its instructions.
    pub fn length(&self) -> usize {
        self.assignments
            .iter()
            .map(|assignment| &assignment.term)
            .chain(&self.results)
            .map(|term| term.length)
            .sum()
    }
}

impl Printer<'_> {
    /// The code of some operations, which are listed operands first. Each variable of the graph has a name.
    pub(super) fn code(
        &mut self,
        source: Source<'_>,
        operations: &[NodeId],
        results: &[NodeId],
        names: &Names,
    ) -> Code {
        let graph = match source {
            Source::Sheet => self.sheet.graph(),
            Source::Reals(graph) | Source::Words(graph) => graph,
        };
        let mut uses = vec![0_usize; graph.nodes().len()];
        let operands = operations.iter().flat_map(|&node| graph[node].op.operands());
        operands.chain(results.iter().copied()).for_each(|node| uses[node.index()] += 1);

        let mut code = Code { assignments: Vec::new(), results: Vec::new(), names: names.values.clone() };
        let (mut nested, mut spare) = (HashMap::new(), names.spare());
        let term_of = |printer: &Self, code: &Code, nested: &mut HashMap<NodeId, Term>, node| {
            nested.remove(&node).unwrap_or_else(|| match code.names.get(&node) {
                Some(name) => Term::leaf(name.clone(), Some(node)),
                None => Term::leaf(printer.constant(graph, node), None),
            })
        };
        for &node in operations {
            let operands =
                graph[node].op.operands().map(|operand| term_of(self, &code, &mut nested, operand));
            let term = self.operation(source, graph, node, &operands.collect::<Vec<_>>());
            if uses[node.index()] == 1 && term.text.len() <= LONGEST_NESTED && !code.names.contains_key(&node)
            {
                nested.insert(node, term);
                continue;
            }
            let ty = match source {
                Source::Sheet => self.type_name(self.sheet.domain(node)),
                _ => plain_type_name(graph[node].ty),
            };
            let name = code.names.entry(node).or_insert_with(|| spare.next().unwrap_or_default());
            let line = format!("const {ty} {name} = {};", term.text);
            code.assignments.push(Assignment { node, term, line });
        }
        code.results = results.iter().map(|&node| term_of(self, &code, &mut nested, node)).collect();
        code
    }

    pub(super) fn constant(&self, graph: &Graph, node: NodeId) -> String {
        let language = self.language;
        match graph.as_constant(node) {
            Some(pair @ Scalar::Dd(_)) => language.structure(&plain_type_name(Type::Dd), &literal(pair)),
            Some(value) => literal(value),
            None => {
                let number = self.sheet.constant(node).expect("only a sheet has complex constants");
                let parts =
                    [number.re, number.im].map(|part| initialiser(Scalar::Dd(part).convert(graph[node].ty)));
                language.structure(&self.type_name(Domain::Complex), &parts.join(", "))
            }
        }
    }

    pub(super) fn operation(
        &mut self,
        source: Source<'_>,
        graph: &Graph,
        node: NodeId,
        operands: &[Term],
    ) -> Term {
        let (op, ty, helper) = (graph[node].op, graph[node].ty, self.helper(source, graph, node));
        let call = |name: &str| {
            let arguments: Vec<_> = operands.iter().map(|operand| operand.text.as_str()).collect();
            (format!("{name}({})", arguments.join(", ")), Binding::Whole)
        };
        let library = |name: &str| call(&self.language.function(name, ty));
        let prefixed = |prefix: &str| {
            (format!("{prefix}{}", operands[0].within(|inner| inner != Binding::Whole)), Binding::Sign)
        };
        let (text, binding) = match (&helper, op) {
            (Some(helper), _) => call(&helper.name),
            (_, Op::Unary(UnaryOp::Negate, _)) => prefixed("-"),
            (_, Op::Unary(UnaryOp::Not, _)) => prefixed("!"),
            (_, Op::Convert(_)) => prefixed(&format!("({})", plain_type_name(ty))),
            (_, Op::Unary(UnaryOp::Abs, _)) => library("fabs"),
            (_, Op::Unary(UnaryOp::Sqrt, _)) => library("sqrt"),
            (_, Op::Unary(UnaryOp::Function(function), _)) => library(function.name()),
            (_, Op::MultiplyAdd(..)) => library("fma"),
            (_, Op::Binary(op, ..)) if op.is_function() => library(op.symbol()),
            // CUDA has no directive against contraction, but never contracts this.
            (_, Op::Binary(BinaryOp::Multiply, ..))
                if matches!(source, Source::Words(_)) && self.language == Language::Cuda =>
            {
                call("__dmul_rn")
            }
            (_, Op::Binary(op, ..)) => infix(op, &operands[0], &operands[1]),
            (_, Op::Select(..)) => {
                let [a, b, c] =
                    [0, 1, 2].map(|place| operands[place].within(|inner| inner == Binding::Choice));
                (format!("{a} ? {b} : {c}"), Binding::Choice)
            }
            _ => unreachable!("formulas have no {op:?}"),
        };
        let own = helper.map_or(length_of(op), |helper| helper.length);
        let length = own + operands.iter().map(|operand| operand.length).sum::<usize>();
        Term {
            text,
            binding,
            uses: operands.iter().flat_map(|operand| operand.uses.clone()).collect(),
            length,
        }
    }
}

/// Roughly the instructions of a built-in operation on a GPU, whose compilers inline the mathematical library.
fn length_of(op: Op) -> usize {
    match op {
        Op::Unary(UnaryOp::Function(function), _) if !function.is_exact() => 50,
        Op::Binary(op, ..) if op.is_function() => 50,
        Op::Unary(UnaryOp::Sqrt, _) | Op::Binary(BinaryOp::Divide, ..) => 10,
        _ => 1,
    }
}

fn infix(op: BinaryOp, left: &Term, right: &Term) -> (String, Binding) {
    let (symbol, own) = match op {
        BinaryOp::And => ("&&", Binding::Logic),
        BinaryOp::Or => ("||", Binding::Logic),
        BinaryOp::Add | BinaryOp::Subtract => (op.symbol(), Binding::Sum),
        BinaryOp::Multiply | BinaryOp::Divide => (op.symbol(), Binding::Product),
        _ => (op.symbol(), Binding::Comparison),
    };
    let left = left.within(|inner| inner < own || inner == own && own < Binding::Sum);
    (format!("{left} {symbol} {}", right.within(|inner| inner <= own)), own)
}
