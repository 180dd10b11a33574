//! A CPU core marches one tile along z. Stages that need no neighbour of each other form a *group*, which
//! is one vector loop over a row, and windows are planes of the tile that stay in cache.
//!
//! Groups print as functions of row pointers. Steps of a pass give the same text, so they share one function,
//! and compiling takes no longer for more steps.

pub(super) mod math;
mod prelude;
mod ring;
mod row;
pub(super) mod vectors;

use std::collections::BTreeMap;

use super::signature::{Frame, Signature};
use super::writer::{Writer, emit};
use super::{Sweep, shifted};
use crate::launch::Launch;
use crate::pass::Definition;
use crate::specialise::for_plain_run;
use ring::Ring;
use row::RowFunction;

pub(super) fn print<'a>(sweep: Sweep<'a>, mut signature: Signature<'a>, tiles: usize) -> Launch {
    let Sweep { pass, windows, shape, .. } = sweep;
    let levels = pass.levels(|[dx, dy, _]| (dx, dy) != (0, 0));
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    windows.computed.iter().for_each(|&stage| groups.entry(levels[stage]).or_default().push(stage));
    let groups: Vec<Vec<usize>> = groups.into_values().collect();

    let (plain, mut ring) = (for_plain_run(pass), Ring::new(sweep, &groups));
    let (mut prelude, mut march) = (prelude::print(sweep, ring.pitch), Writer::default());
    let only_even = pass.needed_only_where_even();
    let mut functions: Vec<String> = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let names: Vec<_> = group.iter().map(|&stage| pass.stages[stage].name.as_str()).collect();
        let (text, arguments) = RowFunction::print(sweep, &plain, &ring, &mut signature, group);
        let number = functions.iter().position(|known| *known == text).unwrap_or_else(|| {
            emit!(prelude, "\n// One row of {}.", names.join(", "));
            emit!(prelude, "static __attribute__((noinline)) void row{}{text}", functions.len());
            functions.push(text);
            functions.len() - 1
        });
        let (halo, (first, last)) = (windows.halo_of(group), windows.march_of(group));
        let from = -((halo.low[0] as usize).next_multiple_of(shape.block[0]) as i32);
        ring.begin_group(index, &mut march);
        emit!(march, "if (z >= {} && z < {}) {{", shifted("z0", first), shifted("z1", last));
        emit!(
            march,
            "for (int y = {}; y < {}; y++) {{",
            shifted("y0", -halo.low[1]),
            shifted("y1", halo.high[1])
        );
        march.push("const offset row = origin + x0 + y * pitch;");
        print_prefetches(sweep, &mut signature, &mut march, index, groups.len());
        for (axis, position) in [(1, "y".to_owned()), (2, shifted("z", -windows[group[0]].lag))] {
            let is_level =
                axis == 1 || group.iter().all(|&stage| windows[stage].lag == windows[group[0]].lag);
            if is_level && group.iter().all(|&stage| only_even[stage][axis]) {
                emit!(march, "if (({position}) & 1) continue;");
            }
        }
        emit!(
            march,
            "row{number}(\n{from}, {},\n{}\n);\n}}\n}}",
            shifted("x1 - x0", halo.high[0]),
            arguments.join(",\n")
        );
        ring.end_group(index, &mut march);
    }

    let (mut body, (first, last)) = (Writer::default(), windows.march_of(&windows.computed));
    sweep.print_tile(&mut signature, &mut body);
    let (scratch_bytes, shifts) = ring.finish(&mut body);
    emit!(body, "for (int z = {}; z < {}; z++) {{", shifted("z0", first), shifted("z1", last));
    body.append(march);
    body.append(shifts);
    body.push("}");
    if shape.bypasses_cache {
        body.push("fence();");
    }
    signature.finish(Frame { prelude, body, workgroup: 1, scratch_bytes }, tiles)
}

/// Each group asks for its share of a coming row of every input, so that memory works while all of them compute.
fn print_prefetches(
    sweep: Sweep<'_>,
    signature: &mut Signature<'_>,
    out: &mut Writer,
    group: usize,
    groups: usize,
) {
    let Sweep { pass, windows, shape, .. } = sweep;
    for &index in windows.live.iter().filter(|_| shape.prefetch > 0) {
        let (stage, window) = (&pass.stages[index], &windows[index]);
        if let (Definition::Load(slot), None, None) = (stage.definition, stage.region, stage.coarser) {
            let field = signature.slot(stage, slot, false);
            let start = shifted(
                &format!("{field} + row + PLANE({})", shifted("z", shape.prefetch as i32 - window.lag)),
                -window.halo.low[0],
            );
            let cells = shifted("x1 - x0", window.halo.low[0] + window.halo.high[0]);
            emit!(out, "prefetch({start}, ({cells}) * {}, {group}, {groups});", stage.element.bytes());
        }
    }
}
