//! What leaves a GPU kernel. Only the thread whose tile owns a cell writes it.

use fieldsmith_kernel::{Axis, REDUCTION_CHUNK};

use super::Printer;
use crate::pass::Slot;
use crate::print::writer::emit;
use crate::print::{Sweep, shifted};
use crate::target::Dialect;

impl Printer<'_> {
    /// Prints the stores, scatters and reductions that wait for nothing but this stage.
    pub(super) fn print_results(&mut self, stage: usize) {
        let Sweep { pass, windows, shape, .. } = self.sweep;
        let lag = windows[stage].lag;
        let plane = shifted("z", -lag);
        for y in 0..shape.block[1] as i32 {
            let values: Vec<_> =
                (0..shape.block[0] as i32).map(|x| self.variable(stage, lag, [x, y])).collect();
            for &(slot, _) in pass.stores.iter().filter(|&&(_, stored)| stored == stage) {
                if pass.stages[stage].coarser.is_some() {
                    self.store_coarser(stage, slot, y, &values);
                    continue;
                }
                let (mut condition, mut start) =
                    (self.owns(y, &plane), format!("row{y} + ({plane}) * plane"));
                if let Some(region) = pass.stages[stage].region {
                    let (touches, page) = self.page(region, lag, y);
                    (condition, start) = (format!("{condition} && {touches}"), page);
                }
                let field = self.signature.slot(&pass.stages[stage], slot, true);
                self.store(stage, &condition, &format!("{field} + ({start})"), &values);
            }
            for scatter in pass.scatters.iter().filter(|scatter| scatter.row.max(scatter.value) == stage) {
                let (table, owns) = (self.signature.table(scatter.table, true), self.owns(y, &plane));
                for x in 0..shape.block[0] as i32 {
                    let (row, value) =
                        (self.variable(scatter.row, lag, [x, y]), self.variable(scatter.value, lag, [x, y]));
                    let inside = self.inside(scatter.region, lag, [x, y]);
                    emit!(
                        self.body,
                        "if ({owns} && x + {x} < x1 && {inside} && (unsigned){row} < (unsigned){}) {{",
                        table.rows
                    );
                    emit!(
                        self.body,
                        "{} = {value};\n}}",
                        table.entry(&format!("(unsigned){row}"), scatter.column)
                    );
                }
            }
            for (index, reduce) in
                pass.reductions.iter().enumerate().filter(|(_, reduce)| reduce.value == stage)
            {
                let (ty, last) = (pass.stages[stage].ty(), REDUCTION_CHUNK - 1);
                let totals: Vec<_> = (0..values.len()).map(|x| format!("total{index}_x{x}y{y}")).collect();
                for (total, value) in totals.iter().zip(&values) {
                    emit!(self.before, "{} {total} = 0;", self.dialect.value_type(ty));
                    let joined = self.dialect.join(reduce.reduction, ty, total, value);
                    emit!(self.body, "{total} = (({plane}) & {last}) == 0 ? {value} : {joined};");
                }
                let ends = format!(
                    "{} && ((({plane}) & {last}) == {last} || {plane} == z1 - 1)",
                    self.owns(y, &plane)
                );
                let (chunks, height) = (self.signature.chunks(pass, index), self.signature.extent(Axis::Y));
                let row = format!("(offset)(({plane}) / {REDUCTION_CHUNK}) * {height} + {}", shifted("y", y));
                self.store(stage, &ends, &format!("{chunks} + (({row}) * pitch + x)"), &totals);
            }
        }
    }

    fn store_coarser(&mut self, stage: usize, slot: Slot, y: i32, values: &[String]) {
        let Some(coarser) = self.signature.coarser(slot) else { return };
        let (field, lag) =
            (self.signature.slot(&self.sweep.pass.stages[stage], slot, true), self.sweep.windows[stage].lag);
        for (x, value) in (0..).zip(values) {
            let distances = [x, y, -lag];
            let cell = Axis::ALL.map(|axis| shifted(&axis.to_string(), distances[axis.index()]));
            let keeps = Axis::ALL.map(|axis| {
                coarser.keeps(axis, &cell[axis.index()], &self.parity(axis, distances[axis.index()]))
            });
            let (owns, keeps) = (self.owns(y, &cell[2]), keeps.join(" && "));
            emit!(
                self.body,
                "if ({keeps} && {owns} && {} < x1) {field}[{}] = {value};",
                cell[0],
                coarser.element(cell.clone())
            );
        }
    }

    fn owns(&mut self, y: i32, plane: &str) -> String {
        let row = shifted("y", y);
        let across = self.bind("bool", format!("x >= x0 && x < x1 && {row} >= y0 && {row} < y1"), false);
        self.bind("bool", format!("{across} && {plane} >= z0 && {plane} < z1"), true)
    }

    /// Stores neighbouring cells in pieces of up to 16 bytes.
    fn store(&mut self, stage: usize, condition: &str, address: &str, values: &[String]) {
        let ty = self.sweep.pass.stages[stage].ty();
        let width = values.len().min(16 / ty.bytes());
        let (vector, global) = (self.vector_type(ty, width), self.signature.global());
        for (piece, values) in values.chunks(width).enumerate() {
            let value = match (width, self.dialect) {
                (1, _) => values.concat(),
                (_, Dialect::Cuda) => format!("make_{vector}({})", values.join(", ")),
                _ => format!("({vector})({})", values.join(", ")),
            };
            emit!(self.body, "if ({condition}) (({global}{vector}*)({address}))[{piece}] = {value};");
        }
    }
}
