//! A kernel's parameters, and the code that finds its item.

use fieldsmith_kernel::map::{Array, ITEM, Place, Statement};

use super::Printer;
use super::arrays::pointer;
use super::sums::sum_lengths;
use super::values::words;
use crate::map::spread::Across;
use crate::map::{ArrayLayout, MapLaunch, MapParameter};
use crate::print::signature::{Frame, Heading};
use crate::print::writer::emit;
use crate::target::Dialect;

impl Printer<'_> {
    fn used_arrays(&self) -> impl Iterator<Item = (u32, &Array)> {
        self.arrays.iter().filter_map(|&place| match &self.map.places[place as usize] {
            Place::Array(array) => Some((place, array)),
            _ => None,
        })
    }

    /// Whether offsets need 64 bits.
    pub(super) fn is_huge(&self) -> bool {
        self.used_arrays().any(|(_, array)| ArrayLayout::of(array).words() > i32::MAX as usize)
    }

    pub(super) fn finish(mut self) -> MapLaunch {
        let (statements, mapping) = (std::mem::take(&mut self.out), self.mapping);
        if self.dialect == Dialect::C {
            self.print_core_loop();
        } else {
            self.print_thread_item();
        }
        self.out.append(statements);
        if self.dialect == Dialect::C {
            self.out.push("}");
        }
        let (declarations, parameters) =
            self.parameters().into_iter().map(|(ty, name, value)| ((ty, name), value)).unzip();
        let name = &self.map.name;
        let heading = Heading {
            dialect: self.dialect,
            is_huge: self.is_huge(),
            name: format!("run_{name}"),
            summary: format!("the map `{name}`."),
            parameters: declarations,
        };
        let workgroup = if self.dialect == Dialect::C { 1 } else { mapping.team * mapping.group };
        let frame = Frame { prelude: self.prelude(), body: self.out, workgroup, scratch_bytes: 0 };
        MapLaunch { source: heading.around(frame), groups: self.items.div_ceil(mapping.group), parameters }
    }

    fn print_core_loop(&mut self) {
        let step = if self.mapping.across == Across::Items { "LANES" } else { "1" };
        self.out.push("const int last = min((group + 1) * group_items, items);");
        emit!(self.out, "for (int v{ITEM} = group * group_items; v{ITEM} < last; v{ITEM} += {step}) {{");
        if let Some(mask) = self.item_mask() {
            emit!(self.out, "const boolv {mask} = TRUTH(LANE < splat_i32(items - v{ITEM}));");
        }
        self.declare_stages();
    }

    /// Neighbouring threads take the same turn of neighbouring items.
    fn print_thread_item(&mut self) {
        self.declare_stages();
        if self.mapping.team == 1 {
            return emit!(
                self.out,
                "if ((unsigned)group * GROUP + thread >= items) return;\nconst int v{ITEM} = group * GROUP + thread;"
            );
        }
        for (ty, length) in sum_lengths(self.survey, self.mapping.team, self.dialect) {
            emit!(self.out, "LOCAL {} sums_{ty}[{length}];", self.type_name(ty, false));
        }
        emit!(
            self.out,
            "const int member = thread % GROUP, rank = thread / GROUP, v{ITEM} = (unsigned)group * GROUP + member;"
        );
        emit!(self.out, "const bool exists = GROUP == 1 || (unsigned)v{ITEM} < items;");
    }

    fn parameters(&self) -> Vec<(String, String, MapParameter)> {
        let number =
            |ty: &str, name: String, value: usize| (ty.to_owned(), name, MapParameter::I32(value as i32));
        let mut parameters = vec![number("int", "items".into(), self.items)];
        if self.dialect == Dialect::C {
            parameters.push(number("int", "group_items".into(), self.mapping.group));
        }
        for &(variable, value) in &self.map.arguments {
            parameters.push(number("int", format!("v{variable}"), value as usize));
        }
        for (place, array) in self.used_arrays() {
            let stores = |statement: &Statement| matches!(statement, Statement::Store(access, _) if access.place == place);
            // A compiler may move accesses through a restricted pointer across a barrier.
            let is_alone = !(self.mapping.team > 1 && self.contended.contains(&place));
            let word = self.dialect.element(ArrayLayout::of(array).word.element());
            let ty = self.dialect.pointer(word, self.survey.statements().any(stores), is_alone);
            for (plane, word) in words(array.ty()).iter().enumerate() {
                parameters.push((
                    ty.clone(),
                    pointer(place, word),
                    MapParameter::Plane(array.clone(), plane),
                ));
            }
            parameters.push(number("unsigned", format!("a{place}_rows"), array.rows()));
        }
        parameters
    }
}
