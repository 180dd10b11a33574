//! Conditions and loops: masks on a CPU, and the barriers of a GPU's team.
//!
//! Outside the loops that it splits, every thread of a team computes the same values, and the first one stores them.

use std::collections::BTreeSet;

use fieldsmith_kernel::NodeId;
use fieldsmith_kernel::map::{Loop, Place, Statement};

use super::Printer;
use crate::map::spread::{Across, is_split_on_cpu};
use crate::map::survey::Survey;
use crate::print::writer::emit;
use crate::target::Dialect;

/// For each value of `unroll`, roughly the most instructions that unrolling a loop may give.
const UNROLLED_LENGTHS: [f64; 4] = [100.0, 400.0, 2500.0, 16000.0];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unsettled {
    Loads,
    Stores,
}

/// The arrays that are stored to, and also loaded in order or stored to by split turns.
pub(super) fn contended(survey: &Survey<'_>) -> BTreeSet<u32> {
    let stored = |statement: &Statement| match statement {
        Statement::Store(access, _)
            if matches!(survey.map.places[access.place as usize], Place::Array(_)) =>
        {
            Some(access.place)
        }
        _ => None,
    };
    let loaded = survey.statements().filter_map(|statement| match statement {
        Statement::Load(_, access) => Some(access.place),
        _ => None,
    });
    let by_turns = survey.shared_loops.iter().flat_map(|statement| statement.flattened()).filter_map(stored);
    &loaded.chain(by_turns).collect::<BTreeSet<_>>() & &survey.statements().filter_map(stored).collect()
}

impl Printer<'_> {
    /// The lanes whose items exist.
    pub(super) fn item_mask(&self) -> Option<String> {
        (self.mapping.across == Across::Items).then(|| "exists".into())
    }

    fn is_whole_team(&self) -> bool {
        self.mapping.team > 1 && !self.is_in_shared_loop
    }

    /// The condition for a thread to store what its whole team has computed.
    pub(super) fn leader_guard(&self) -> Option<String> {
        self.is_whole_team().then(|| "exists && rank == 0".into())
    }

    pub(super) fn before_touching(&mut self, place: u32, kind: Unsettled) {
        if self.is_whole_team() && self.contended.contains(&place) && self.unsettled != Some(kind) {
            self.settle();
            self.unsettled = Some(kind);
        }
    }

    /// Lets the team finish its loads and stores, before control goes another way.
    pub(super) fn settle(&mut self) {
        if self.unsettled.take().is_some() {
            self.out.push("BARRIER();");
        }
    }

    /// Whether lanes or threads split a loop.
    pub(super) fn is_split(&self, statement: &Statement) -> bool {
        self.is_whole_team()
            || self.mapping.across == Across::Turns && !self.is_in_shared_loop && is_split_on_cpu(statement)
    }

    pub(super) fn within_shared_loop(&mut self, print: impl FnOnce(&mut Self)) {
        self.settle();
        let outer = std::mem::replace(&mut self.is_in_shared_loop, true);
        print(self);
        self.is_in_shared_loop = outer;
    }

    pub(super) fn when(&mut self, condition: NodeId) {
        self.settle();
        let (name, mut mask) = (self.name(condition), self.mask());
        if self.spreads.is_uniform(condition) {
            emit!(self.out, "if ({name}) {{");
        } else {
            let inner = self.temporary("m");
            emit!(
                self.out,
                "boolv {inner} = {};",
                mask.map_or(name.clone(), |outer| format!("{outer} & {name}"))
            );
            emit!(self.out, "if (lanes_of({inner})) {{");
            mask = Some(inner);
        }
        self.block(mask, false, Self::settle);
        self.out.push("}");
    }

    pub(super) fn leave(&mut self, condition: NodeId) {
        self.settle();
        let depth = self.scopes.iter().rposition(|scope| scope.is_loop).unwrap_or(0);
        let (own, outer) = (self.scopes[depth].mask.clone(), &self.scopes[depth - 1].mask);
        let (Some(own), Some(current)) = (own.filter(|own| Some(own) != outer.as_ref()), self.mask()) else {
            return emit!(self.out, "if ({}) break;", self.name(condition));
        };
        let staying = self.temporary("m");
        emit!(self.out, "const boolv {staying} = ~({current} & {});", self.name_as(condition, true));
        for mask in
            self.scopes[depth..].iter().filter_map(|scope| scope.mask.as_ref()).collect::<BTreeSet<_>>()
        {
            emit!(self.out, "{mask} &= {staying};");
        }
        emit!(self.out, "if (!lanes_of({own})) break;");
    }

    pub(super) fn serial_loop(&mut self, turns: &Loop, closing: impl FnOnce(&mut Self)) {
        self.settle();
        let (counter, mut mask) = (format!("v{}", turns.counter), self.mask());
        if self.spreads.is_ragged(turns.counter) {
            let inner = self.temporary("m");
            emit!(self.out, "boolv {inner} = {};", mask.unwrap_or_else(|| "splat_bool(-1)".into()));
            mask = Some(inner);
        }
        let starts_apart = !self.spreads.is_uniform(turns.start);
        let start = self.name_as(turns.start, starts_apart);
        if !starts_apart && self.spreads.is_uniform(turns.end) {
            self.ask_to_unroll(turns);
            emit!(
                self.out,
                "for (int {counter} = {start}; {counter} < {}; {counter}++) {{",
                self.name(turns.end)
            );
        } else {
            let (ty, lanes) = if starts_apart {
                ("i32v", counter.clone())
            } else {
                ("int", format!("splat_i32({counter})"))
            };
            let (end, mask) = (self.name_as(turns.end, true), mask.as_deref().unwrap_or_default());
            emit!(
                self.out,
                "for ({ty} {counter} = {start}; lanes_of({mask} &= TRUTH({lanes} < {end})); {counter} += 1) {{"
            );
        }
        self.block(mask, true, |printer| {
            closing(printer);
            printer.settle();
        });
        self.out.push("}");
    }

    pub(super) fn independent_loop(&mut self, statement: &Statement, turns: &Loop, is_last: bool) {
        if !self.is_split(statement) {
            return self.within_shared_loop(|printer| printer.serial_loop(turns, |_| {}));
        }
        let (counter, end, team) = (format!("v{}", turns.counter), self.name(turns.end), self.mapping.team);
        self.within_shared_loop(|printer| {
            let mut mask = None;
            if team == 1 {
                emit!(printer.out, "for (int {counter} = 0; {counter} < {end}; {counter} += LANES) {{");
                mask = Some(printer.turn_mask(turns));
            } else if printer.survey.fixed_turns(turns).is_some_and(|turns| turns <= team) {
                emit!(printer.out, "if (exists && rank < {end}) {{\nconst int {counter} = rank;");
            } else {
                emit!(
                    printer.out,
                    "for (int {counter} = exists ? rank : {end}; {counter} < {end}; {counter} += TEAM) {{"
                );
            }
            printer.block(mask, true, |_| {});
            printer.out.push("}");
        });
        if team > 1 && !is_last {
            self.out.push("BARRIER();");
        }
    }

    /// Names the lanes whose turns exist.
    pub(super) fn turn_mask(&mut self, turns: &Loop) -> String {
        let mask = self.temporary("m");
        emit!(
            self.out,
            "const boolv {mask} = TRUTH(LANE < splat_i32({} - v{}));",
            self.name(turns.end),
            turns.counter
        );
        mask
    }

    /// Unrolling makes the indices of local arrays constant, so that they can live in registers.
    fn ask_to_unroll(&mut self, turns: &Loop) {
        let (survey, first) = (self.survey, self.opened);
        let Some(count) = survey.fixed_turns(turns).filter(|&count| count > 1) else { return };
        let inner = (first..survey.blocks.len())
            .take_while(|&block| block == first || survey.blocks[block].parent >= first);
        let length: f64 =
            inner.map(|block| survey.length_of(block) * survey.runs[block] / survey.runs[first]).sum();
        if length * count as f64 <= UNROLLED_LENGTHS[self.mapping.unroll - 1] {
            emit!(self.out, "#pragma {}unroll {count}", if self.dialect == Dialect::C { "GCC " } else { "" });
        }
    }
}
