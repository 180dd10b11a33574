//! The spelling of values, single or as vectors. A double-double is a structure of two words, and each of its
//! operations a small function.

use fieldsmith_kernel::double::{Expansion, expansion};
use fieldsmith_kernel::{BinaryOp, Graph, NodeId, Op, Reduction, Scalar, Type, UnaryOp};

use super::Printer;
use crate::map::spread::Spread;
use crate::print::writer::{Writer, emit};
use crate::target::Dialect;

/// Longer double-double functions are called, which keeps compilation short.
const LONGEST_INLINED: usize = 80;

/// What follows a value's name to get each of its words.
pub(super) fn words(ty: Type) -> &'static [&'static str] {
    if ty == Type::Dd { &[".hi", ".lo"] } else { &[""] }
}

pub(super) fn word_type(ty: Type) -> Type {
    if ty == Type::Dd { Type::F64 } else { ty }
}

/// The sum of some terms, a power of two of them, in neighbouring pairs.
pub(super) fn pairwise(mut terms: Vec<String>, mut add: impl FnMut(&str, &str) -> String) -> String {
    while terms.len() > 1 {
        terms = terms.chunks(2).map(|pair| format!("({})", add(&pair[0], &pair[1]))).collect();
    }
    terms.swap_remove(0)
}

impl Printer<'_> {
    fn spelling(&self, is_vector: bool) -> Dialect {
        if is_vector { Dialect::C } else { self.dialect.of_single_values() }
    }

    pub(super) fn type_name(&self, ty: Type, is_vector: bool) -> String {
        match ty {
            Type::Dd if !is_vector => "dd".into(),
            _ => self.spelling(is_vector).value_type(ty),
        }
    }

    /// Consecutive values are held as the first of them.
    pub(super) fn is_vector(&self, node: NodeId) -> bool {
        self.spreads.of(node) == Spread::Varying
    }

    /// A node's name, as it is held.
    pub(super) fn name(&self, node: NodeId) -> String {
        match self.map.graph[node].op {
            Op::Constant(value) => self.constant(value, false),
            Op::Variable(variable) => format!("v{variable}"),
            _ => format!("t{}", node.index()),
        }
    }

    /// A node's name, as a vector if that is wanted.
    pub(super) fn name_as(&self, node: NodeId, is_vector: bool) -> String {
        let (name, ty) = (self.name(node), self.map.graph[node].ty);
        match self.spreads.of(node) {
            Spread::Uniform { .. } if is_vector && ty == Type::Bool => format!("splat_bool(-{name})"),
            Spread::Uniform { .. } if is_vector => {
                self.joined(ty, true, |word| format!("splat_{}({name}{word})", word_type(ty)))
            }
            Spread::Consecutive { .. } if is_vector => format!("(splat_i32({name}) + LANE)"),
            _ => name,
        }
    }

    pub(super) fn constant(&self, value: Scalar, is_vector: bool) -> String {
        let spelling = self.spelling(is_vector);
        match value {
            Scalar::Dd(number) => self.joined(Type::Dd, is_vector, |word| {
                spelling.constant(Scalar::F64(if word == ".hi" { number.hi } else { number.lo }))
            }),
            _ => spelling.constant(value),
        }
    }

    /// A value, from an expression for each of its words.
    pub(super) fn joined(&self, ty: Type, is_vector: bool, mut word: impl FnMut(&str) -> String) -> String {
        match words(ty) {
            [high, low] => format!("make_{}({}, {})", self.type_name(ty, is_vector), word(high), word(low)),
            _ => word(""),
        }
    }

    pub(super) fn selected(&self, ty: Type, mask: &str, then: &str, otherwise: &str) -> String {
        self.joined(ty, true, |word| {
            format!("select_{}({mask}, {then}{word}, {otherwise}{word})", word_type(ty))
        })
    }

    pub(super) fn added(&mut self, ty: Type, is_vector: bool, a: &str, b: &str) -> String {
        let mut graph = Graph::default();
        let operand = graph.add(Op::Variable(0), ty);
        match expansion(Op::Binary(BinaryOp::Add, operand, operand), &[ty, ty], ty) {
            Some(function) => format!("{}({a}, {b})", self.function(&function, &[ty, ty], ty, is_vector)),
            None if is_vector => format!("{a} + {b}"),
            None => self.spelling(false).join(Reduction::Sum, ty, a, b),
        }
    }

    pub(super) fn expression(&mut self, node: NodeId) -> String {
        let (graph, is_vector) = (&self.map.graph, self.is_vector(node));
        let (op, ty) = (graph[node].op, graph[node].ty);
        if let (Op::Unary(UnaryOp::Sqrt, square), Type::F64) = (op, ty)
            && let Some(root) = self.own_root(square)
        {
            return root;
        }
        let name = |printer: &Self, operand| printer.name_as(operand, is_vector);
        match op {
            Op::Entry(access) => self.load(access),
            Op::Select(condition, a, b) if self.spreads.is_uniform(condition) => {
                format!("{} ? {} : {}", self.name(condition), name(self, a), name(self, b))
            }
            Op::Select(condition, a, b) => {
                self.selected(ty, &self.name(condition), &name(self, a), &name(self, b))
            }
            // Lane by lane, gcc widens in one instruction; its `__builtin_convertvector` takes four.
            Op::Convert(a) if is_vector && (graph[a].ty, ty) == (Type::F32, Type::F64) => {
                let lanes = (0..self.mapping.lanes).map(|lane| format!("{}[{lane}]", name(self, a)));
                format!("(f64v){{{}}}", lanes.collect::<Vec<_>>().join(", "))
            }
            _ => {
                let types: Vec<Type> = op.operands().map(|operand| graph[operand].ty).collect();
                let Some(function) = expansion(op, &types, ty) else {
                    return self.operation(graph, node, is_vector, |operand| name(self, operand));
                };
                let operands: Vec<_> = op.operands().map(|operand| name(self, operand)).collect();
                format!("{}({})", self.function(&function, &types, ty, is_vector), operands.join(", "))
            }
        }
    }

    fn operation(
        &self,
        graph: &Graph,
        node: NodeId,
        is_vector: bool,
        name: impl Fn(NodeId) -> String,
    ) -> String {
        let text = if is_vector {
            Dialect::C.operation(graph, node, name)
        } else {
            self.dialect.single_operation(graph, node, name)
        };
        text.expect("leaves have their own spelling")
    }

    /// The name of a double-double function, which is printed if it is new.
    fn function(&mut self, function: &Expansion, operands: &[Type], result: Type, is_vector: bool) -> String {
        let name = format!("{}{}", function.name, if is_vector { "_lanes" } else { "" });
        let key = (function.name.clone(), is_vector);
        if self.expansions.contains_key(&key) {
            return name;
        }
        let (graph, mut out) = (&function.graph, Writer::default());
        let numbered = operands.iter().enumerate();
        let inputs: Vec<_> = numbered
            .clone()
            .flat_map(|(number, &ty)| words(ty).iter().map(move |word| format!("x{number}{word}")))
            .collect();
        let parameters: Vec<_> =
            numbered.map(|(number, &ty)| format!("{} x{number}", self.type_name(ty, is_vector))).collect();
        let nodes = graph.reachable(function.results.iter().copied());
        let kind = if nodes.len() > LONGEST_INLINED { "CALLED" } else { "INLINE" };
        emit!(out, "{kind} {} {name}({}) {{", self.type_name(result, is_vector), parameters.join(", "));
        let own = |node: NodeId| match graph[node].op {
            Op::Constant(value) => self.constant(value, is_vector),
            Op::Variable(input) => inputs[input as usize].clone(),
            _ => format!("t{}", node.index()),
        };
        for &node in
            nodes.iter().filter(|&&node| !matches!(graph[node].op, Op::Constant(_) | Op::Variable(_)))
        {
            let ty = self.type_name(graph[node].ty, is_vector);
            emit!(out, "const {ty} {} = {};", own(node), self.operation(graph, node, is_vector, own));
        }
        let value = self.joined(result, is_vector, |word| own(function.results[usize::from(word == ".lo")]));
        emit!(out, "return {value};\n}}");
        if is_vector {
            self.vector_nodes.extend(nodes.into_iter().map(|node| graph[node]));
        }
        self.expansions.insert(key, out);
        name
    }
}
