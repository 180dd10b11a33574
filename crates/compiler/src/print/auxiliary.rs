//! Small kernels that run between passes, one item to a thread.

use std::cmp::Ordering;

use fieldsmith_kernel::{Axis, Reduce, Space};

use super::Context;
use super::items::Items;
use super::signature::Signature;
use super::writer::{Writer, emit};
use crate::launch::Array;
use crate::layout::PAGE;
use crate::pass::Pass;
use crate::target::Dialect;

/// How many values one item of a reduction's tree joins. Any power of two gives the same bits.
pub(super) const TREE_FAN: usize = 16;

/// Copies the far side of everything that a pass stored in one grid into the halo of a periodic axis.
/// The halos of earlier axes are copied too, which fills the corners.
pub(crate) fn refill_halo<'a>(context: Context<'a>, pass: &Pass, space: Space, axis: Axis) -> Items<'a> {
    let layout = &context.layouts[space];
    let mut signature = Signature::new(
        Context { space, layout, ..context },
        &format!("wrap_{axis}"),
        "a periodic halo is refilled.",
    );
    signature.strides();
    let (mut out, mut items, mut rest) = (Writer::default(), 1, "item".to_owned());
    // On a CPU an item is a whole row, because finding its place takes divisions.
    let mut row_loop = String::new();
    for other in Axis::ALL {
        let halo = layout.halo[other.index()];
        let (count, before) = match other.cmp(&axis) {
            Ordering::Less => (layout.span(other).len(), layout.span(other).start.unsigned_abs() as usize),
            Ordering::Equal => (2 * halo, halo),
            Ordering::Greater => (layout.grid.extents()[other.index()], 0),
        };
        let (count_name, before) = (
            signature.int(&format!("count_{other}"), count),
            signature.int(&format!("before_{other}"), before),
        );
        if other == Axis::X && context.target.dialect == Dialect::C {
            row_loop =
                format!("for (int place_x = -{before}; place_x < {count_name} - {before}; place_x++) ");
            continue;
        }
        items *= count;
        emit!(out, "const int place_{other} = {rest} % {count_name} - {before};");
        rest = format!("{rest} / {count_name}");
    }
    let extent = signature.extent(axis);
    emit!(out, "{row_loop}{{\nint x = place_x, y = place_y, z = place_z;");
    emit!(out, "if ({axis} >= 0) {axis} += {extent};");
    out.push("const offset to = origin + x + y * pitch + z * plane;");
    emit!(out, "while ({axis} < 0) {axis} += {extent};\nwhile ({axis} >= {extent}) {axis} -= {extent};");
    out.push("const offset from = origin + x + y * pitch + z * plane;");
    for &(slot, stage) in pass.stores.iter().filter(|&&(slot, _)| context.space_of(slot) == space) {
        let field = signature.slot(&pass.stages[stage], slot, true);
        let Some(region) = pass.stages[stage].region else {
            emit!(out, "{field}[to] = {field}[from];");
            continue;
        };
        let directory = signature.directory(region);
        let place = |element| {
            format!("{field}[(offset){directory}[{element} / {PAGE}].x * {PAGE} + {element} % {PAGE}]")
        };
        emit!(out, "if ({directory}[to / {PAGE}].y >> to % {PAGE} & 1) {} = {};", place("to"), place("from"));
    }
    out.push("}");
    Items::new(signature, out, items)
}

/// The levels that join the chunks of a reduction, one after another, and the values that each reads.
pub(crate) fn reduce_tree(
    context: Context<'_>,
    reduce: Reduce,
    chunk_rows: usize,
) -> Vec<(Items<'_>, Array, usize)> {
    let (dialect, ty) = (context.target.dialect, context.program[reduce.table].ty);
    let partial = |level| Array::Partial { table: reduce.table, column: reduce.column, level };
    // The chunks lie in padded rows; later levels are one row without padding.
    let (mut width, mut stride) = (context.layout.grid.extents()[0], context.layout.pitch);
    let mut count = chunk_rows * width;
    let mut levels = Vec::new();
    loop {
        let (level, items) = (levels.len(), count.div_ceil(TREE_FAN));
        let mut signature =
            Signature::new(context, "tree", "neighbouring values of a reduction are joined in pairs.");
        signature.array("values", ty.element(), false, partial(level));
        signature.array(
            "joined",
            ty.element(),
            true,
            if items == 1 { Array::Table(reduce.table) } else { partial(level + 1) },
        );
        let entry = reduce.column * context.layouts[reduce.table].column_stride;
        signature.int("entry", if items == 1 { entry } else { 0 });
        for (name, value) in [("count", count), ("width", width), ("stride", stride)] {
            signature.offset(name, value);
        }
        let mut out = Writer::default();
        emit!(
            out,
            "const offset start = item * {TREE_FAN};
            const int length = min(count - start, (offset){TREE_FAN});
            {} value[{TREE_FAN}] = {{0}};
            offset column = start % width, row = start / width * stride;
            for (int i = 0; i < {TREE_FAN}; i++) {{
                if (i < length) value[i] = values[row + column];
                if (++column == width) column = 0, row += stride;
            }}
            for (int apart = 1; apart < {TREE_FAN}; apart *= 2) {{
                for (int i = 0; i < {TREE_FAN}; i += 2 * apart) {{
                    if (i + apart < length) value[i] = {};
                }}
            }}
            joined[entry + item] = value[0];",
            dialect.element(ty.element()),
            dialect.join(reduce.reduction, ty, "value[i]", "value[i + apart]")
        );
        levels.push((Items::new(signature, out, items), partial(level), count / width * stride));
        if items == 1 {
            return levels;
        }
        (count, width, stride) = (items, items, items);
    }
}
