//! Variables, private arrays, and what stages keep for each other.

use fieldsmith_kernel::NodeId;
use fieldsmith_kernel::map::{Access, Place};

use super::Printer;
use super::values::{word_type, words};
use crate::print::writer::emit;

impl Printer<'_> {
    pub(super) fn declare(&mut self, place: u32, value: NodeId) {
        let Place::Private(ty, length) = self.map.places[place as usize] else { return };
        let varies = self.spreads.place_varies(place);
        let (ty, value) = (self.type_name(ty, varies), self.name_as(value, varies));
        self.declared_under.insert(place, self.mask());
        match length {
            1 => emit!(self.out, "{ty} p{place} = {value};"),
            _ => emit!(
                self.out,
                "{ty} p{place}[{length}];\nfor (int i = 0; i < {length}; i++) p{place}[i] = {value};"
            ),
        }
    }

    /// Declares the places of stages: in a team, one piece of local memory for each type.
    pub(super) fn declare_stages(&mut self) {
        let survey = self.survey;
        if self.mapping.team > 1 {
            for (&ty, length) in &survey.local_lengths {
                emit!(
                    self.out,
                    "LOCAL {} kept_{ty}[{}];",
                    self.type_name(ty, false),
                    length * self.mapping.group
                );
            }
            return;
        }
        for &place in survey.local_offsets.keys() {
            if let Place::Stage { count, columns } = &self.map.places[place as usize] {
                let ty = self.type_name(columns[0], self.spreads.place_varies(place));
                emit!(self.out, "{ty} p{place}[{}];", count * columns.len());
            }
        }
    }

    pub(super) fn load_from_local(&mut self, access: Access) -> String {
        let (ty, varies) = (self.survey.type_of(access.place), self.spreads.place_varies(access.place));
        if self.is_one_entry(access) {
            let entry = self.entry(access, false);
            let splat = |word: &str| format!("splat_{}({entry}{word})", word_type(ty));
            return if !varies && self.spreads.access_varies(access) {
                self.joined(ty, true, splat)
            } else {
                entry
            };
        }
        let (found, entry, lane) =
            (self.temporary("g"), self.entry(access, true), if varies { "[i]" } else { "" });
        emit!(self.out, "{} {found};", self.type_name(ty, true));
        for word in words(ty) {
            emit!(self.out, "for (int i = 0; i < LANES; i++) {found}{word}[i] = {entry}{word}{lane};");
        }
        found
    }

    pub(super) fn store_to_local(&mut self, access: Access, value: NodeId) {
        let (ty, varies) = (self.survey.type_of(access.place), self.spreads.place_varies(access.place));
        let value = self.name_as(value, varies);
        // Lanes that skipped the declaration never look at the place.
        let mask = self
            .mask()
            .filter(|_| self.declared_under.get(&access.place).is_some_and(|outer| *outer != self.mask()));
        if self.is_one_entry(access) {
            let entry = self.entry(access, false);
            let value = mask.map_or(value.clone(), |mask| self.selected(ty, &mask, &value, &entry));
            return emit!(self.out, "{entry} = {value};");
        }
        let (entry, guard) =
            (self.entry(access, true), mask.map_or(String::new(), |mask| format!("if ({mask}[i]) ")));
        for word in words(ty) {
            emit!(self.out, "for (int i = 0; i < LANES; i++) {guard}{entry}{word}[i] = {value}{word}[i];");
        }
    }

    /// Whether all lanes mean the same entry.
    fn is_one_entry(&self, access: Access) -> bool {
        matches!(self.map.places[access.place as usize], Place::Private(_, 1))
            || self.spreads.is_uniform(access.row) && self.spreads.is_uniform(access.column)
    }

    /// The entry of all lanes, or that of lane `i`.
    fn entry(&self, Access { place, row, column }: Access, by_lane: bool) -> String {
        let index = |node, length| match by_lane {
            true => format!("{}[i]", self.clamped(node, length, true)),
            false => self.clamped(node, length, false),
        };
        match &self.map.places[place as usize] {
            Place::Private(_, 1) => format!("p{place}"),
            Place::Private(_, length) => format!("p{place}[{}]", index(row, *length)),
            Place::Stage { count, columns } => {
                let within = format!("{} * {count} + {}", index(column, columns.len()), index(row, *count));
                if self.mapping.team == 1 {
                    return format!("p{place}[{within}]");
                }
                // Neighbouring threads serve neighbouring items, which therefore lie in different banks.
                format!(
                    "kept_{}[({} + {within}) * GROUP + member]",
                    columns[0], self.survey.local_offsets[&place]
                )
            }
            Place::Array(_) => unreachable!("arrays are not local"),
        }
    }
}
