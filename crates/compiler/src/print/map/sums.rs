//! Sums, in the same pairwise tree however many lanes or threads take their turns.
//!
//! A round adds one turn from each of them, a power of two, which is a whole subtree; missing turns are zero. Rounds are
//! joined like the digits of a binary counter, on a stack that holds one subtree of each size.

use std::collections::BTreeMap;

use fieldsmith_kernel::map::{Loop, Statement};
use fieldsmith_kernel::{NodeId, Scalar, Type};

use super::Printer;
use super::values::pairwise;
use crate::map::survey::Survey;
use crate::print::writer::emit;
use crate::target::Dialect;

const WARP: usize = 32;
/// The values that one thread adds between two barriers, where there are no shuffles.
const RADIX: usize = 8;

fn can_shuffle(team: usize, dialect: Dialect) -> bool {
    dialect == Dialect::Cuda && team >= WARP
}

/// The entries of local memory through which a team adds its turns, by their type.
pub(super) fn sum_lengths(survey: &Survey<'_>, team: usize, dialect: Dialect) -> BTreeMap<Type, usize> {
    let per_term = if can_shuffle(team, dialect) { team / WARP } else { team };
    let mut lengths = BTreeMap::new();
    for statement in survey.shared_loops.iter().filter(|_| per_term > 1) {
        for (column, term) in statement.terms().enumerate() {
            let length = lengths.entry(survey.map.graph[term].ty).or_insert(0);
            *length = (*length).max((column + 1) * per_term);
        }
    }
    lengths
}

pub(crate) fn sum_bytes(survey: &Survey<'_>, team: usize, dialect: Dialect) -> usize {
    sum_lengths(survey, team, dialect).into_iter().map(|(ty, length)| ty.bytes() * length).sum()
}

/// One total of a sum.
struct Total {
    variable: u32,
    term: NodeId,
    ty: Type,
    is_vector: bool,
    /// The subtree of the current round.
    part: String,
}

impl Printer<'_> {
    pub(super) fn sum(&mut self, statement: &Statement, turns: &Loop, totals: &[(u32, NodeId)]) {
        let total = |&(variable, term): &(u32, NodeId)| Total {
            variable,
            term,
            ty: self.map.graph[term].ty,
            is_vector: self.spreads.variable_varies(variable),
            part: format!("part{variable}"),
        };
        let (totals, is_split): (Vec<_>, _) = (totals.iter().map(total).collect(), self.is_split(statement));
        let (counter, end) = (turns.counter, self.name(turns.end));
        let width = if is_split { self.mapping.team * self.mapping.lanes } else { 1 };
        let rounds = self.survey.known_turns(turns).map(|count| count.div_ceil(width));
        let is_one_round = is_split && rounds.is_some_and(|rounds| rounds <= 1);
        // A few depths only, so that sums of other lengths share the kernel.
        let depth =
            [6, 12].into_iter().find(|depth| rounds.is_some_and(|rounds| rounds < 1 << depth)).unwrap_or(32);
        for Total { variable, ty, is_vector, .. } in &totals {
            let (name, zero) =
                (self.type_name(*ty, *is_vector), self.constant(Scalar::zero(*ty), *is_vector));
            emit!(self.out, "{name} v{variable} = {zero};");
            if !is_one_round {
                emit!(self.out, "{name} stack{variable}[{depth}];");
            }
        }
        let top = format!("top{counter}");
        if !is_one_round {
            emit!(self.out, "int {top} = 0;");
        }
        self.within_shared_loop(|printer| {
            if !is_split {
                return printer.serial_loop(turns, |printer| {
                    let mask = printer.mask().filter(|_| printer.spreads.is_ragged(counter));
                    totals.iter().for_each(|total| {
                        printer.print_term(total, &total.part, total.is_vector, mask.as_deref())
                    });
                    printer.push_round(&totals, &format!("v{counter}"), &top);
                });
            }
            let round = format!("round{counter}");
            match is_one_round {
                true => emit!(printer.out, "{{\nconst int {round} = 0;"),
                false => emit!(
                    printer.out,
                    "for (int {round} = 0; {round} <= ({end} - 1) >> {}; {round}++) {{",
                    width.ilog2()
                ),
            }
            if printer.mapping.team > 1 {
                printer.round_of_team(turns, &totals)
            } else {
                printer.round_of_lanes(turns, &totals)
            }
            if is_one_round {
                totals
                    .iter()
                    .for_each(|total| printer.add_to(total, &total.part, &format!("v{}", total.variable)));
            } else {
                printer.push_round(&totals, &round, &top);
            }
            printer.out.push("}");
        });
        if !is_one_round {
            emit!(self.out, "while ({top}-- > 0) {{");
            totals.iter().for_each(|total| {
                self.add_to(
                    total,
                    &format!("stack{}[{top}]", total.variable),
                    &format!("v{}", total.variable),
                )
            });
            self.out.push("}");
        }
    }

    /// `target = value + target`
    fn add_to(&mut self, total: &Total, value: &str, target: &str) {
        let sum = self.added(total.ty, total.is_vector, value, target);
        emit!(self.out, "{target} = {sum};");
    }

    fn print_term(&mut self, total: &Total, name: &str, is_vector: bool, mask: Option<&str>) {
        let (term, zero) =
            (self.name_as(total.term, is_vector), self.constant(Scalar::zero(total.ty), is_vector));
        let term = mask.map_or(term.clone(), |mask| self.selected(total.ty, mask, &term, &zero));
        emit!(self.out, "{} {name} = {term};", self.type_name(total.ty, is_vector));
    }

    fn push_round(&mut self, totals: &[Total], round: &str, top: &str) {
        emit!(self.out, "for (int carry = {round}; carry & 1; carry >>= 1) {{\n{top}--;");
        totals
            .iter()
            .for_each(|total| self.add_to(total, &format!("stack{}[{top}]", total.variable), &total.part));
        self.out.push("}");
        totals
            .iter()
            .for_each(|Total { variable, part, .. }| emit!(self.out, "stack{variable}[{top}] = {part};"));
        emit!(self.out, "{top}++;");
    }

    fn round_of_lanes(&mut self, turns: &Loop, totals: &[Total]) {
        emit!(self.out, "const int v{0} = round{0} * LANES;", turns.counter);
        let mask = self.turn_mask(turns);
        self.block(Some(mask.clone()), true, |printer| {
            for total in totals {
                let terms = format!("terms{}", total.variable);
                printer.print_term(total, &terms, true, Some(&mask));
                let lanes = (0..printer.mapping.lanes)
                    .map(|lane| printer.joined(total.ty, false, |word| format!("{terms}{word}[{lane}]")));
                let sum = pairwise(lanes.collect(), |a, b| printer.added(total.ty, false, a, b));
                emit!(printer.out, "{} {} = {sum};", printer.type_name(total.ty, false), total.part);
            }
        });
    }

    /// Leaves the round's totals in every thread. The team is the whole workgroup.
    fn round_of_team(&mut self, turns: &Loop, totals: &[Total]) {
        for Total { ty, part, .. } in totals {
            emit!(
                self.out,
                "{} {part} = {};",
                self.type_name(*ty, false),
                self.constant(Scalar::zero(*ty), false)
            );
        }
        emit!(
            self.out,
            "const int v{0} = round{0} * TEAM + rank;\nif (v{0} < {1}) {{",
            turns.counter,
            self.name(turns.end)
        );
        self.block(None, true, |printer| {
            totals
                .iter()
                .for_each(|total| emit!(printer.out, "{} = {};", total.part, printer.name(total.term)));
        });
        self.out.push("}");
        let team = self.mapping.team;
        let slot = |column: usize, length: usize, index: &str| {
            format!("sums_{}[{} + {index}]", totals[column].ty, column * length)
        };
        let for_each = |printer: &mut Self, line: &dyn Fn(usize, &str) -> String| {
            totals.iter().enumerate().for_each(|(column, total)| printer.out.push(line(column, &total.part)));
        };
        if can_shuffle(team, self.dialect) {
            let warps = team / WARP;
            self.shuffle(totals, WARP);
            if warps > 1 {
                for_each(self, &|column, part| {
                    format!(
                        "if (rank % {WARP} == 0) {} = {part};",
                        slot(column, warps, &format!("rank / {WARP}"))
                    )
                });
                self.out.push("BARRIER();");
                for_each(self, &|column, part| {
                    format!("{part} = {};", slot(column, warps, &format!("rank % {warps}")))
                });
                self.shuffle(totals, warps);
            }
        } else {
            for_each(self, &|column, part| format!("{} = {part};", slot(column, team, "rank")));
            self.out.push("BARRIER();");
            for stride in std::iter::successors(Some(1), |stride| Some(stride * RADIX))
                .take_while(|&stride| stride < team)
            {
                let span = (stride * RADIX).min(team);
                emit!(self.out, "if (rank < {}) {{", team / span);
                for (column, total) in totals.iter().enumerate() {
                    let terms: Vec<_> = (0..span)
                        .step_by(stride)
                        .map(|at| slot(column, team, &format!("rank * {span} + {at}")))
                        .collect();
                    let sum = pairwise(terms.clone(), |a, b| self.added(total.ty, false, a, b));
                    emit!(self.out, "{} = {sum};", terms[0]);
                }
                self.out.push("}\nBARRIER();");
            }
            for_each(self, &|column, part| format!("{part} = {};", slot(column, team, "0")));
        }
        self.out.push("BARRIER();");
    }

    /// Adds within each run of some threads of a warp. Addition commutes, so they all get the same bits.
    fn shuffle(&mut self, totals: &[Total], threads: usize) {
        emit!(self.out, "#pragma unroll\nfor (int apart = 1; apart < {threads}; apart *= 2) {{");
        for total in totals {
            let other = self
                .joined(total.ty, false, |word| format!("__shfl_xor_sync(~0u, {}{word}, apart)", total.part));
            self.add_to(total, &other, &total.part);
        }
        self.out.push("}");
    }
}
