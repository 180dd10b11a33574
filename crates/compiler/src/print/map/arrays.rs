//! Loads from and stores to arrays. A row is clamped into the zeros around the array, so no load branches.

use fieldsmith_kernel::map::{Access, Array, ITEM};
use fieldsmith_kernel::{BinaryOp, NodeId, Number, Op, Scalar, Type};

use super::Printer;
use super::values::{word_type, words};
use crate::map::ArrayLayout;
use crate::map::spread::{Spread, Spreads};
use crate::print::writer::emit;

/// Whether the lanes' entries lie side by side.
pub(crate) fn is_contiguous(array: &Array, access: Access, spreads: &Spreads<'_>) -> bool {
    let Spread::Consecutive { aligned } = spreads.of(access.row) else { return false };
    spreads.is_uniform(access.column) && (array.columns() == 1 || aligned && ArrayLayout::of(array).block > 1)
}

/// The parameter that holds one word of an array's entries.
pub(super) fn pointer(place: u32, word: &str) -> String {
    format!("a{place}{}", word.replace('.', "_"))
}

impl Printer<'_> {
    pub(super) fn load_from_array(&mut self, array: &Array, access: Access) -> String {
        let (varies, is_contiguous) =
            (self.spreads.access_varies(access), is_contiguous(array, access, &self.spreads));
        let (offset, word_type) =
            (self.offset(array, access, varies && !is_contiguous), word_type(array.ty()));
        self.joined(array.ty(), varies, |word| match pointer(access.place, word) {
            pointer if is_contiguous => format!("*(const {word_type}v*)({pointer} + {offset})"),
            pointer if varies => format!("GATHER({word_type}v, {pointer}, ({offset}))"),
            pointer => format!("*({pointer} + {offset})"),
        })
    }

    pub(super) fn store_to_array(&mut self, array: &Array, access: Access, value: NodeId) {
        let (mask, ty, place) = (self.mask(), array.ty(), access.place);
        let is_contiguous = is_contiguous(array, access, &self.spreads);
        let varies = self.spreads.access_varies(access) || !self.spreads.is_uniform(value);
        let (offset, value) =
            (self.offset(array, access, varies && !is_contiguous), self.name_as(value, varies));
        // Each item has a row then, and only items that exist reach a store.
        let is_own_row = self.map.graph[access.row].op == Op::Variable(ITEM) && array.rows() == self.items;
        let row = self.name_as(access.row, varies);
        let stores = |store: &dyn Fn(String, String) -> String| {
            words(ty)
                .iter()
                .map(|word| store(pointer(place, word), format!("{value}{word}")))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let word_type = word_type(ty);
        let text = if !varies {
            let exists = (!is_own_row).then(|| format!("(unsigned){row} < a{place}_rows"));
            let guards: Vec<_> = [self.leader_guard(), mask.map(|mask| format!("lanes_of({mask})")), exists]
                .into_iter()
                .flatten()
                .collect();
            let stores = stores(&|pointer, value| format!("*({pointer} + {offset}) = {value};"));
            if guards.is_empty() { stores } else { format!("if ({}) {{ {stores} }}", guards.join(" && ")) }
        } else if is_own_row && is_contiguous && mask == self.item_mask() {
            let (mask, zero) = (mask.unwrap_or_default(), self.constant(Scalar::zero(word_type), true));
            stores(&|pointer, value| {
                format!(
                    "*({word_type}v*)({pointer} + {offset}) = select_{word_type}({mask}, {value}, {zero});"
                )
            })
        } else {
            let exists = format!("TRUTH((u32v){row} < a{place}_rows)");
            let lanes =
                format!("lanes_of({})", mask.map_or(exists.clone(), |mask| format!("{mask} & {exists}")));
            stores(&|pointer, value| match is_contiguous {
                true => format!("put_{word_type}({pointer} + {offset}, {value}, {lanes});"),
                false => format!("scatter_{word_type}({pointer}, {offset}, {value}, {lanes});"),
            })
        };
        self.out.push(text);
    }

    /// An index as an unsigned number below `length`.
    pub(super) fn clamped(&self, index: NodeId, length: usize, is_vector: bool) -> String {
        let (name, last) = (self.name_as(index, is_vector), length - 1);
        match self.map.graph.as_constant(index) {
            Some(known) if !is_vector => (known.bits() as usize).min(last).to_string(),
            _ if is_vector => format!("at_most({name}, {last}u)"),
            _ if self.bounds.is_below(index, length) => name,
            _ => format!("(int)min((unsigned){name}, {last}u)"),
        }
    }

    /// Where an entry lies in a plane: for each lane, or for the first. It is a sum without brackets, whose terms
    /// join a pointer one by one: a sum of integers may wrap, so its constant could not become part of the load.
    fn offset(&mut self, array: &Array, access: Access, is_vector: bool) -> String {
        let layout = ArrayLayout::of(array);
        self.arrays.insert(access.place);
        if layout.columns == 1 {
            let (base, distance) = self.near(access.row);
            let row = self.row_offset(layout, access.place, base, is_vector);
            return format!("{row} + {}", ArrayLayout::REACH as i64 + distance);
        }
        let row = self.row_offset(layout, access.place, access.row, is_vector);
        let column =
            match self.clamped(access.column, layout.columns, !self.spreads.is_uniform(access.column)) {
                column if self.spreads.is_uniform(access.column) => format!("(offset){column}"),
                columns => format!("OFFSETS({columns})"),
            };
        let block = layout.block;
        match (self.map.graph.as_constant(access.column), self.bounds.split(access.column, layout.columns)) {
            (Some(known), _) => {
                format!("{row} + {}", (known.bits() as usize).min(layout.columns - 1) * block)
            }
            (None, Some((base, distance))) => {
                format!("{row} + (offset){} * {block} + {}", self.name(base), distance * block as i64)
            }
            (None, None) => format!("{row} + {column} * {block}"),
        }
    }

    /// A row as another plus a small constant.
    fn near(&self, row: NodeId) -> (NodeId, i64) {
        let small = |node| {
            self.map
                .graph
                .as_constant(node)
                .map(i64::from_scalar)
                .filter(|distance| distance.abs() <= ArrayLayout::REACH as i64)
        };
        let split = match self.map.graph[row].op {
            Op::Binary(BinaryOp::Add, a, b) => {
                small(b).map(|distance| (a, distance)).or(small(a).map(|distance| (b, distance)))
            }
            Op::Binary(BinaryOp::Subtract, a, b) => small(b).map(|distance| (a, -distance)),
            _ => None,
        };
        split.unwrap_or((row, 0))
    }

    fn row_offset(&mut self, layout: ArrayLayout, place: u32, row: NodeId, is_vector: bool) -> String {
        let key = (place, row, is_vector);
        if let Some(known) = self.scopes.iter().find_map(|scope| scope.rows.get(&key)) {
            return known.clone();
        }
        debug_assert_eq!(self.map.graph[row].ty, Type::I32);
        let (name, row) = (self.temporary("o"), self.name_as(row, is_vector));
        let (ArrayLayout { columns, block, .. }, reach) = (layout, ArrayLayout::REACH);
        let (row, limit) = match columns {
            1 => (format!("{row} + {}u", 2 * reach), format!("a{place}_rows + {}u", 3 * reach)),
            _ if block > 1 => (row, format!("(a{place}_rows + {0}u) & ~{0}u", block - 1)),
            _ => (row, format!("a{place}_rows")),
        };
        let (ty, clamped) = match is_vector {
            true => ("offsetv", format!("OFFSETS(at_most((i32v)((u32v){row}), {limit}))")),
            false => ("offset", format!("(offset)min((unsigned){row}, {limit})")),
        };
        emit!(
            self.out,
            "const {ty} {name} = {};",
            match block {
                1 => format!("{clamped} * {columns}"),
                _ => format!("INTERLEAVED({clamped}, {columns})"),
            }
        );
        self.scope().rows.insert(key, name.clone());
        name
    }
}
