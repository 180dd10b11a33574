//! The small functions that do complex and double-double operations. Each is printed when it is first needed.

use std::collections::HashMap;
use std::rc::Rc;

use fieldsmith_kernel::double::{Expansion, expansion};
use fieldsmith_kernel::formula::sheet::Domain;
use fieldsmith_kernel::{Graph, NodeId, Op, Precision, Scalar, Type};

use super::names::Names;
use super::terms::Source;
use super::{Printer, plain_type_name};
use crate::print::writer::{Writer, emit};

/// The most instructions of a helper that is inlined: in most routines, and in long ones.
const LONGEST_INLINED: usize = 80;
const LONGEST_INLINED_SPARINGLY: usize = 8;
/// Roughly the instructions of a call, for each word that goes in or comes out.
const CALL_LENGTH: usize = 2;

pub(super) struct Helper {
    pub name: String,
    /// Roughly the instructions that each use adds.
    pub length: usize,
}

#[derive(Default)]
pub(super) struct Helpers {
    /// Each follows those that it calls.
    pub definitions: Writer,
    lengths: HashMap<String, usize>,
    /// The double-double operations, by the operation without its operands and its type.
    of_pairs: HashMap<(Op, Type), Option<Rc<Expansion>>>,
}

/// The type of a parameter or a result, and the members that an expansion counts.
type Shape = (String, &'static [&'static str]);

impl Printer<'_> {
    /// The function that does an operation, unless the language has it.
    pub(super) fn helper(&mut self, source: Source<'_>, graph: &Graph, node: NodeId) -> Option<Helper> {
        let (op, ty, sheet) = (graph[node].op, graph[node].ty, self.sheet);
        let is_in_sheet = matches!(source, Source::Sheet);
        let is_sparing = is_in_sheet && self.is_long;
        let nodes = op.operands().chain([node]);
        if is_in_sheet && let Some(function) = sheet.expansion(node) {
            let shape = |node| -> Shape {
                let domain = sheet.domain(node);
                (self.type_name(domain), if domain == Domain::Complex { &[".re", ".im"] } else { &[""] })
            };
            let shapes: Vec<_> = nodes.map(shape).collect();
            return Some(self.defined(function, Source::Reals(&function.graph), &shapes, is_sparing));
        }
        let types: Vec<_> = op.operands().map(|operand| graph[operand].ty).collect();
        if types[0] != Type::Dd {
            return None;
        }
        let any = Graph::default().constant(Scalar::Bool(false));
        let known = self.helpers.of_pairs.entry((op.map(|_| any), ty));
        let function = known.or_insert_with(|| expansion(op, &types, ty).map(Rc::new)).clone()?;
        let shape =
            |ty| -> Shape { (plain_type_name(ty), if ty == Type::Dd { &[".hi", ".lo"] } else { &[""] }) };
        let shapes: Vec<_> = nodes.map(|node| shape(graph[node].ty)).collect();
        Some(self.defined(&function, Source::Words(&function.graph), &shapes, is_sparing))
    }

    /// `shapes` are those of the parameters, and then that of the result.
    fn defined(
        &mut self,
        function: &Expansion,
        source: Source<'_>,
        shapes: &[Shape],
        is_sparing: bool,
    ) -> Helper {
        let (graph, parameters, (result, _)) =
            (&function.graph, &shapes[..shapes.len() - 1], &shapes[shapes.len() - 1]);
        // Complex helpers inline the short double-double ones, so a long routine has copies of those to call.
        let is_copy = is_sparing && matches!(source, Source::Words(_));
        let is_copy = is_copy && graph.nodes().len() <= LONGEST_INLINED;
        let name =
            format!("{}_{}{}", self.routine, short(&function.name), if is_copy { "_called" } else { "" });
        if let Some(&length) = self.helpers.lengths.get(&name) {
            return Helper { name, length };
        }
        let parameters = parameters.iter().zip(["a", "b"]);
        let members = parameters
            .clone()
            .flat_map(|((_, members), name)| members.iter().map(move |member| format!("{name}{member}")));
        let (members, mut names, mut operations) =
            (members.collect::<Vec<_>>(), Names::default(), Vec::new());
        for node in graph.reachable(function.results.iter().copied()) {
            match graph[node].op {
                Op::Variable(member) => drop(names.values.insert(node, members[member as usize].clone())),
                Op::Constant(_) => {}
                _ => operations.push(node),
            }
        }
        let code = self.code(source, &operations, &function.results, &names);
        let is_inlined =
            code.length() <= if is_sparing { LONGEST_INLINED_SPARINGLY } else { LONGEST_INLINED };

        let (out, kind) = (&mut self.helpers.definitions, self.language.private(is_inlined));
        let parameters: Vec<_> = parameters.map(|((ty, _), name)| format!("{ty} {name}")).collect();
        emit!(out, "{kind} {result} {name}({}) {{", parameters.join(", "));
        code.assignments.iter().for_each(|assignment| out.push(&assignment.line));
        match &code.results[..] {
            [first, second] => {
                emit!(
                    out,
                    "return {};",
                    self.language.structure(result, &format!("{}, {}", first.text, second.text))
                )
            }
            results => emit!(out, "return {};", results[0].text),
        }
        out.push("}\n");
        let words_of_member =
            if matches!(source, Source::Reals(_)) && self.sheet.precision == Precision::Dd { 2 } else { 1 };
        let words = words_of_member * (members.len() + function.results.len());
        let length = if is_inlined { code.length() } else { CALL_LENGTH * words };
        self.helpers.lengths.insert(name.clone(), length);
        Helper { name, length }
    }
}

/// The usual abbreviations, which keep lines short.
fn short(name: &str) -> String {
    let pairs = [
        ("subtract", "sub"),
        ("multiply", "mul"),
        ("divide", "div"),
        ("negate", "neg"),
        ("conjugate", "conj"),
    ];
    pairs.iter().fold(name.to_owned(), |name, (long, short)| name.replace(long, short))
}
