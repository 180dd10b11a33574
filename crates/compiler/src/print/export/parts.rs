//! A routine of straight-line code: one function, or parts of bounded length that hand values on in a structure.

use std::collections::HashSet;

use fieldsmith_kernel::NodeId;

use super::Printer;
use super::kept::{Kept, Stretch};
use super::terms::{Assignment, Code};
use crate::print::writer::{Writer, emit};

/// Roughly the most instructions of a routine that stays whole, and of a part.
const LONGEST_WHOLE: usize = 2000;
const LONGEST_PART: usize = 500;

fn cut(assignments: &[Assignment]) -> Vec<&[Assignment]> {
    let mut length = 0;
    let is_last = |assignment: &Assignment| {
        length += assignment.term.length + 1;
        length >= LONGEST_PART && std::mem::take(&mut length) > 0
    };
    assignments.split_inclusive(is_last).collect()
}

impl Printer<'_> {
    pub(super) fn print_straight_routine(&self, out: &mut Writer, code: &Code) -> Kept {
        let (sheet, routine) = (self.sheet, self.routine);
        let mut kept = Kept::default();
        if code.length() <= LONGEST_WHOLE || code.assignments.is_empty() {
            self.open_routine(out);
            code.assignments.iter().for_each(|assignment| out.push(&assignment.line));
        } else {
            let parts = cut(&code.assignments);
            let stretches = parts.iter().map(|part| Stretch {
                makes: part.iter().map(|assignment| assignment.node).collect(),
                uses: part.iter().flat_map(|assignment| assignment.term.uses.clone()).collect(),
            });
            kept = Kept::allot(
                sheet,
                stretches,
                code.results.iter().flat_map(|term| term.uses.clone()).collect(),
            );
            self.print_parts(out, &parts, code, &kept);
            self.open_routine(out);
            emit!(out, "{routine}_kept kept[1];");
            sheet.inputs.iter().for_each(|port| self.print_store(out, port.node, code, &kept));
            (1..=parts.len()).for_each(|number| emit!(out, "{routine}_part{number}(kept);"));
        }
        let mut present = sheet.inputs.iter().map(|port| port.node).collect();
        for (name, term) in self.names.outputs.iter().zip(&code.results) {
            self.print_loads(out, &term.uses, &mut present, code, &kept);
            emit!(out, "*{name} = {};", term.text);
        }
        out.push("}");
        kept
    }

    fn print_parts(&self, out: &mut Writer, parts: &[&[Assignment]], code: &Code, kept: &Kept) {
        let routine = self.routine;
        out.push("// What the parts hand on to each other.\ntypedef struct {");
        self.declare_arrays(out, kept);
        emit!(out, "}} {routine}_kept;\n");
        for (number, part) in (1..).zip(parts) {
            emit!(
                out,
                "{} void {routine}_part{number}({routine}_kept* kept) {{",
                self.language.private(false)
            );
            let mut present = HashSet::new();
            for Assignment { node, term, line } in *part {
                self.print_loads(out, &term.uses, &mut present, code, kept);
                out.push(line);
                present.insert(*node);
                self.print_store(out, *node, code, kept);
            }
            out.push("}\n");
        }
    }

    fn print_store(&self, out: &mut Writer, node: NodeId, code: &Code, kept: &Kept) {
        if let Some(entry) = kept.entry(self.sheet, node) {
            emit!(out, "kept->{entry} = {};", code.names[&node]);
        }
    }

    fn print_loads(
        &self,
        out: &mut Writer,
        nodes: &[NodeId],
        present: &mut HashSet<NodeId>,
        code: &Code,
        kept: &Kept,
    ) {
        for &node in nodes {
            if let Some(entry) = kept.entry(self.sheet, node).filter(|_| present.insert(node)) {
                emit!(
                    out,
                    "const {} {} = kept->{entry};",
                    self.type_name(self.sheet.domain(node)),
                    code.names[&node]
                );
            }
        }
    }
}
