//! A routine that is a loop over a list of steps. Compilers take a millisecond or more over each operation of
//! straight-line code, and next to nothing over data.

use std::collections::HashMap;

use fieldsmith_kernel::formula::sheet::{Domain, Sheet};
use fieldsmith_kernel::{DoubleDouble, NodeId, Scalar};

use super::kept::{Kept, Stretch, array};
use super::language::initialiser;
use super::terms::{Source, Term};
use super::{Language, Printer};
use crate::print::writer::{Writer, emit};

/// Operations are sorted within so many neighbours, which bounds what the sorting adds to the kept values.
const WINDOW: usize = 256;

pub(super) struct Steps {
    pub kept: Kept,
    /// The statement for each kind of step.
    kinds: Vec<String>,
    /// Each operation with its kind, the place of its result and those of its operands.
    rows: Vec<(NodeId, Vec<usize>)>,
    /// Real and complex ones, as their parts.
    constants: Vec<Vec<Scalar>>,
}

/// Puts like operations together as far as their operands allow, so that a processor can predict the next kind.
fn in_runs(sheet: &Sheet, kind: impl Fn(NodeId) -> usize) -> Vec<NodeId> {
    let mut operations = sheet.operations.clone();
    for window in operations.chunks_mut(WINDOW) {
        let mut depths: HashMap<NodeId, usize> = HashMap::new();
        for &node in &*window {
            let below = sheet.graph()[node].op.operands().filter_map(|operand| depths.get(&operand)).max();
            depths.insert(node, below.map_or(0, |depth| depth + 1));
        }
        window.sort_by_key(|node| (depths[node], kind(*node)));
    }
    operations
}

impl Steps {
    fn width(&self) -> usize {
        self.rows.iter().map(|(_, row)| row.len()).max().unwrap_or(0)
    }

    /// The lists of steps and of constants, as a device holds them.
    pub fn bytes(&self) -> Vec<Vec<u8>> {
        let width = self.width();
        let numbers = self.rows.iter().flat_map(|(_, row)| row.iter().copied().chain([0; 2]).take(width));
        let bytes = |constant: &Scalar| match *constant {
            Scalar::Dd(DoubleDouble { hi, lo }) => [hi, lo].map(f64::to_ne_bytes).concat(),
            Scalar::F32(number) => number.to_ne_bytes().to_vec(),
            _ => (constant.bits() as u64).to_ne_bytes().to_vec(),
        };
        let steps = numbers.flat_map(|number| (number as i32).to_ne_bytes()).collect();
        vec![steps, self.constants.iter().flatten().flat_map(bytes).collect()]
    }
}

impl Printer<'_> {
    pub(super) fn steps(&mut self) -> Steps {
        let (sheet, graph) = (self.sheet, self.sheet.graph());
        let (mut kinds, mut numbers, mut kind_of) =
            (Vec::new(), HashMap::new(), vec![0; graph.nodes().len()]);
        for &node in &sheet.operations {
            let op = graph[node].op;
            let operands: Vec<_> = op
                .operands()
                .map(|operand| (sheet.domain(operand), sheet.constant(operand).is_some()))
                .collect();
            let number = numbers.entry((op.map(|_| sheet.operations[0]), operands));
            kind_of[node.index()] = *number.or_insert_with_key(|(_, operands)| {
                let terms: Vec<_> =
                    (2..).zip(operands).map(|(column, &operand)| self.operand(column, operand)).collect();
                let value = self.operation(Source::Sheet, graph, node, &terms).text;
                kinds.push(format!("{}[step[1]] = {value};", array(sheet.domain(node))));
                kinds.len() - 1
            });
        }
        let operations = in_runs(sheet, |node| kind_of[node.index()]);
        let stretch =
            |&node: &NodeId| Stretch { makes: vec![node], uses: graph[node].op.operands().collect() };
        let kept = Kept::allot(
            sheet,
            operations.iter().map(stretch),
            sheet.outputs.iter().map(|port| port.node).collect(),
        );

        let (mut constants, mut starts, mut length) = (Vec::new(), HashMap::new(), 0);
        let mut place = |node: NodeId| match sheet.constant(node) {
            None => kept.places[&node],
            Some(number) => *starts.entry(node).or_insert_with(|| {
                let count = if sheet.domain(node) == Domain::Complex { 2 } else { 1 };
                let parts = [number.re, number.im].map(|part| Scalar::Dd(part).convert(graph[node].ty));
                constants.push(parts[..count].to_vec());
                length += count;
                length - count
            }),
        };
        let row = |node: NodeId| {
            let places = [node].into_iter().chain(graph[node].op.operands()).map(&mut place);
            (node, [kind_of[node.index()]].into_iter().chain(places).collect())
        };
        Steps { rows: operations.into_iter().map(row).collect(), kept, kinds, constants }
    }

    /// The operand whose place is in some column of a step.
    fn operand(&self, column: usize, (domain, is_constant): (Domain, bool)) -> Term {
        let constant = |after: &str| format!("{}_constants[step[{column}]{after}]", self.routine);
        let text = match domain {
            _ if !is_constant => format!("{}[step[{column}]]", array(domain)),
            Domain::Complex => self
                .language
                .structure(&self.type_name(domain), &format!("{}, {}", constant(""), constant(" + 1"))),
            _ => constant(""),
        };
        Term::leaf(text, None)
    }

    pub(super) fn print_looping_routine(&self, out: &mut Writer, steps: &Steps) {
        let (sheet, routine, kept) = (self.sheet, self.routine, &steps.kept);
        if !self.takes_lists {
            self.print_lists(out, steps);
        }
        self.open_routine(out);
        self.declare_arrays(out, kept);
        for port in &sheet.inputs {
            if let Some(entry) = kept.entry(sheet, port.node) {
                emit!(out, "{entry} = {};", self.names.values[&port.node]);
            }
        }
        let space = match self.language {
            Language::OpenCl if self.takes_lists => "__global ",
            Language::OpenCl => "__constant ",
            _ => "",
        };
        let (count, width) = (steps.rows.len(), steps.width());
        emit!(
            out,
            "for ({space}const int* step = {routine}_steps; step < {routine}_steps + {width} * {count}; step += {width}) {{"
        );
        out.push("switch (step[0]) {");
        steps
            .kinds
            .iter()
            .enumerate()
            .for_each(|(kind, statement)| emit!(out, "case {kind}: {statement} break;"));
        out.push("}\n}");
        for (name, port) in self.names.outputs.iter().zip(&sheet.outputs) {
            let value =
                kept.entry(sheet, port.node).unwrap_or_else(|| self.constant(sheet.graph(), port.node));
            emit!(out, "*{name} = {value};");
        }
        out.push("}");
    }

    fn print_lists(&self, out: &mut Writer, steps: &Steps) {
        let (routine, width) = (self.routine, steps.width());
        let kind = match self.language {
            Language::C | Language::OpenMp => "static const",
            Language::Cuda => "static __device__ const",
            Language::OpenCl => "static __constant",
        };
        if !steps.constants.is_empty() {
            emit!(out, "{kind} {} {routine}_constants[] = {{", self.type_name(Domain::Real));
            for parts in &steps.constants {
                out.push(parts.iter().map(|&part| initialiser(part) + ", ").collect::<String>());
            }
            out.push("};\n");
        }
        emit!(
            out,
            "// Each step is a case of the switch in `{routine}`, the place of its result, and those of its operands."
        );
        emit!(out, "{kind} int {routine}_steps[] = {{");
        for (node, row) in &steps.rows {
            let numbers: String =
                row.iter().chain(&[0; 2]).take(width).map(|number| format!("{number}, ")).collect();
            emit!(
                out,
                "{numbers}{}",
                self.names.values.get(node).map_or(String::new(), |name| format!("// {name}"))
            );
        }
        out.push("};\n");
    }
}
