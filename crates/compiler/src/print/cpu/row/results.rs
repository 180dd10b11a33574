//! What leaves a row: windows, fields, scatters and reductions.

use std::collections::HashMap;

use fieldsmith_kernel::{Axis, REDUCTION_CHUNK};

use super::{PAGES_AHEAD, RowFunction};
use crate::layout::PAGE;
use crate::pass::Pass;
use crate::print::shifted;
use crate::print::writer::{Writer, emit};

impl RowFunction<'_, '_> {
    pub(super) fn print_results(&mut self, pass: &Pass, index: usize, results: &HashMap<usize, String>) {
        let (stage, lag, value) = (&pass.stages[index], self.sweep.windows[index].lag, &results[&index]);
        let (ty, z, mut out) = (stage.ty(), shifted("z", -lag), Writer::default());
        // Nothing reads the window of a confined stage away from its region.
        if self.ring.keeps(index) && (stage.region.is_none() || self.limits.is_none()) {
            emit!(out, "*({ty}v*)({} + x) = {value};", self.ring_row(index, lag, true));
        }
        for &(slot, _) in pass.stores.iter().filter(|&&(_, stored)| stored == index) {
            if let Some(coarser) = self.signature.coarser(slot) {
                let keeps = [(Axis::Y, "y"), (Axis::Z, &z)]
                    .map(|(axis, at)| coarser.keeps(axis, at, &format!("(({at}) & 1)")));
                let end = format!("min(x1, {} << {})", coarser.extents[0], u8::from(coarser.halved[0]));
                let owned = self.owned_until(lag, &format!(" && {}", keeps.join(" && ")), &end);
                let row = self.coarser_row(index, slot, true, "y".into(), z.clone());
                match coarser.halved[0] {
                    true => emit!(out, "if (x < {owned}) halve_{ty}({row}, x, {owned}, {value});"),
                    false => emit!(out, "if (x < {owned}) *({ty}v*)({row} + x) = {value};"),
                }
                continue;
            }
            let (field, owned) = (self.signature.slot(stage, slot, true), self.owned(lag));
            if let Some(region) = stage.region {
                let (pages, entry) = (self.pointer(index, true, field), self.entry(region, lag));
                emit!(
                    out,
                    "if (x < {owned}) __builtin_prefetch({pages} + PAGED({entry}) + {PAGES_AHEAD} * {PAGE}, 1);"
                );
                emit!(
                    out,
                    "if (x < {owned} && MEMBERS({entry})) *({ty}v*)({pages} + PAGED({entry})) = {value};"
                );
            } else {
                let row = self.pointer(index, true, format!("{field} + row + PLANE({z})"));
                emit!(out, "if (x < {owned}) store_{ty}({row} + x, {value});");
            }
        }
        for scatter in pass.scatters.iter().filter(|scatter| scatter.value == index) {
            let (table, row) = (self.table(scatter.table, true), &results[&scatter.row]);
            let (members, owned) = (self.members(scatter.region, lag), self.owned(lag));
            emit!(
                out,
                "for (int lane = 0; {members} >> lane && x + lane < {owned}; lane++) {{
                    const unsigned entry = {row}[lane];
                    if ({members} >> lane & 1 && entry < {}) {} = {value}[lane];
                }}",
                table.rows,
                table.entry("entry", scatter.column)
            );
        }
        for (number, reduce) in pass.reductions.iter().enumerate().filter(|(_, reduce)| reduce.value == index)
        {
            let (chunks, height) = (self.signature.chunks(pass, number), self.signature.extent(Axis::Y));
            let row = format!("{chunks} + ((offset)(({z}) / {REDUCTION_CHUNK}) * {height} + y) * pitch + x0");
            let (totals, owned) = (self.pointer(index, true, row), self.owned(lag));
            let begins = self.parameter("int", "begins", format!("({z}) % {REDUCTION_CHUNK} == 0"));
            let (total, join) =
                (format!("*({ty}v*)({totals} + x)"), format!("{:?}", reduce.reduction).to_lowercase());
            emit!(out, "if (x < {owned}) {total} = {begins} ? {value} : {join}_{ty}({total}, {value});");
        }
        self.blocks[1].out.append(out);
    }
}
