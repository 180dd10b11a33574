//! Where a row's plain runs begin and end.

use std::collections::BTreeSet;

use fieldsmith_kernel::{Axis, Op};

use super::RowFunction;
use crate::print::writer::{Writer, emit};
use crate::print::{Sweep, shifted};

impl RowFunction<'_, '_> {
    /// Vectors that lie wholly beyond an end of the row are zero, or unused, and so need no computing.
    pub(super) fn clear_beyond_grid(&mut self) -> Writer {
        let (pass, mut out) = (self.sweep.pass, Writer::default());
        let mut nodes = self.group.iter().flat_map(|&stage| pass.nodes(stage));
        if !nodes.any(|(_, node)| node.op == Op::Within(Axis::X)) {
            return out;
        }
        let mut clear = Writer::default();
        for &stage in
            self.group.iter().filter(|&&stage| self.ring.keeps(stage) && pass.stages[stage].region.is_none())
        {
            let (ty, row) =
                (pass.stages[stage].ty(), self.ring_row(stage, self.sweep.windows[stage].lag, true));
            // Volatile, or the loop of one or two trips would become a call of memset.
            emit!(clear, "*(volatile {ty}v*)({row} + x) = splat_{ty}(0);");
        }
        let (x0, width) = (self.parameter("int", "x0", "x0".into()), self.width());
        emit!(out, "const long long end_of_grid = {width} - {x0} + LANES - 1 & -LANES;");
        for bounds in [format!("x = from; x < -{x0}"), "x = end_of_grid; x < to".into()] {
            emit!(out, "for (long long {bounds}; x += LANES) {{");
            out.append(clear.clone());
            out.push("}");
        }
        emit!(out, "from = max(from, -{x0});\nto = min(to, end_of_grid);");
        out
    }

    /// What keeps the vector at x from being plain, and what ends a run that begins there.
    pub(super) fn obstacles(&mut self) -> (Vec<String>, Vec<String>) {
        let (Sweep { pass, windows, .. }, mut regions, mut edges) =
            (self.sweep, BTreeSet::new(), BTreeSet::new());
        for &stage in self.group {
            regions.extend(pass.regions_of(stage).into_iter().map(|region| (region, windows[stage].lag)));
            edges.extend(pass.nodes(stage).filter_map(|(_, node)| match node.op {
                Op::Within(axis) => Some((axis, if axis == Axis::Z { windows[stage].lag } else { 0 })),
                _ => None,
            }));
        }
        let (mut obstacles, mut limits) = (Vec::new(), Vec::new());
        for (axis, lag) in edges {
            match axis {
                Axis::X => limits.push(self.within_width(None)),
                _ => obstacles.push(format!("!{}", self.within(axis, lag))),
            }
        }
        for (region, lag) in regions {
            obstacles.push(self.members(region, lag));
            limits.push(format!("clear_until({}, x, end)", self.directory_row(region, lag)));
        }
        (obstacles, limits)
    }

    /// The end of a run whose vectors lie within the grid, and within the rows of a profile.
    pub(super) fn within_width(&mut self, rows: Option<&str>) -> String {
        let (x0, width) = (self.parameter("int", "x0", "x0".into()), self.width());
        let width = rows.map_or(width.clone(), |rows| format!("min((int){rows}, {width})"));
        format!("{x0} + x < 0 ? x : min(end, {width} - {x0} - LANES + 1)")
    }

    pub(super) fn within(&mut self, axis: Axis, lag: i32) -> String {
        let position = if axis == Axis::Z { shifted("z", -lag) } else { axis.to_string() };
        let within = format!("(unsigned)({position}) < (unsigned){}", self.signature.extent(axis));
        self.parameter("int", "within", within)
    }

    pub(super) fn limit_runs(&mut self, limit: String) {
        if let Some(limits) = self.limits.as_mut().filter(|limits| !limits.contains(&limit)) {
            limits.push(limit);
        }
    }
}
