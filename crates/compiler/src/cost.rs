//! Counts of work and of memory traffic. They steer the grouping of tiles, and benchmarks report them.

use std::collections::BTreeMap;

use fieldsmith_kernel::{BinaryOp, Op, Region, UnaryOp};

use crate::census::most_pages;
use crate::layout::PAGE;
use crate::pass::{Definition, Pass, Stage};
use crate::print::Context;
use crate::specialise::{Class, Feature, specialise};
use crate::target::Dialect;
use crate::tiles::Tile;
use crate::windows::{Halo, Windows};

/// Roughly the instructions that a cell can be given in the time that one byte takes to arrive.
const INSTRUCTIONS_PER_BYTE: f64 = 4.0;

/// The relative time of a cell, as that of the lean class plus something for each feature.
pub(crate) struct CostModel {
    pub lean: f64,
    extra: BTreeMap<Feature, f64>,
}

impl CostModel {
    pub fn new(pass: &Pass, features: &Class) -> Self {
        let cost = |class: Class| cost_of(&specialise(pass, features, &class));
        let lean = cost(Class::new()).max(1.0);
        Self {
            lean,
            extra: features
                .iter()
                .map(|&feature| (feature, (cost([feature].into()) - lean).max(0.0)))
                .collect(),
        }
    }

    pub fn of(&self, class: &Class) -> f64 {
        self.lean + class.iter().map(|feature| self.extra[feature]).sum::<f64>()
    }
}

fn cost_of(pass: &Pass) -> f64 {
    let loaded = pass
        .live_stages()
        .into_iter()
        .filter(|&stage| matches!(pass.stages[stage].definition, Definition::Load(_)));
    let moved = loaded.chain(pass.stores.iter().map(|&(_, stage)| stage));
    let bytes: usize = moved.map(|stage| pass.stages[stage].element.bytes()).sum();
    let instructions = count(pass, |op| match op {
        Op::Read(..) | Op::Unary(UnaryOp::Negate, _) => 0,
        Op::Lookup(..) => 3,
        _ => 1,
    });
    instructions as f64 + INSTRUCTIONS_PER_BYTE * bytes as f64
}

/// Floating-point operations of one cell; a multiply-add counts as two.
pub(crate) fn operations(pass: &Pass) -> usize {
    count(pass, |op| match op {
        Op::MultiplyAdd(..) => 2,
        Op::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide, a, _) => {
            usize::from(pass.graph[a].ty.is_real())
        }
        Op::Unary(UnaryOp::Sqrt, _) => 1,
        _ => 0,
    })
}

/// Weighs the nodes that are computed anew for every cell.
fn count(pass: &Pass, weight: impl Fn(Op) -> usize) -> usize {
    let roots = pass.live_stages().into_iter().filter_map(|stage| pass.stages[stage].value());
    let variation = pass.variation();
    let varying = pass.graph.reachable(roots).into_iter().filter(|node| variation[node.index()] == [true; 3]);
    varying.map(|node| weight(pass.graph[node].op)).sum()
}

/// The bytes of dense fields and directories that some tiles load and store.
pub(crate) fn dense_traffic(context: Context<'_>, pass: &Pass, windows: &Windows, tiles: &[Tile]) -> u64 {
    // A cache line on a CPU, a sector on a GPU.
    let transaction = if context.target.dialect == Dialect::C { 64.0 } else { 32.0 };
    let bytes = |cell_bytes: f64, halo: Halo| -> u64 {
        let of_tile = |tile: &Tile| {
            let [x, y, z] =
                [0, 1, 2].map(|axis| tile[axis].start - halo.low[axis]..tile[axis].end + halo.high[axis]);
            let [start, end] = [x.start, x.end].map(|cell| f64::from(cell) * cell_bytes / transaction);
            ((end.ceil() - start.floor()) * transaction) as u64 * (y.len() * z.len()) as u64
        };
        tiles.iter().map(of_tile).sum()
    };
    let loads =
        windows.live.iter().filter(|&&stage| matches!(pass.stages[stage].definition, Definition::Load(_)));
    let moved = loads
        .map(|&stage| (stage, windows[stage].halo))
        .chain(pass.stores.iter().map(|&(_, stage)| (stage, Halo::default())));
    let dense = moved.filter(|&(stage, _)| pass.stages[stage].region.is_none());
    let cell_bytes = |stage: &Stage| stage.element.bytes() as f64 / stage.coarsening() as f64;
    let regions: std::collections::BTreeSet<_> =
        windows.live.iter().flat_map(|&stage| pass.regions_of(stage)).collect();
    dense.map(|(stage, halo)| bytes(cell_bytes(&pass.stages[stage]), halo)).sum::<u64>()
        + regions.len() as u64 * bytes(8.0 / PAGE as f64, windows.halo_of(&windows.computed))
}

/// The bytes of confined fields, whose pages are counted once each.
pub(crate) fn confined_traffic(context: Context<'_>, pass: &Pass) -> u64 {
    let loaded = pass.live_stages().into_iter().filter(|&stage| pass.stages[stage].value().is_none());
    let moved = loaded.chain(pass.stores.iter().map(|&(_, stage)| stage)).map(|stage| &pass.stages[stage]);
    let pages = |region: Region| most_pages(context.layout, &context.program[region].shape);
    moved.filter_map(|stage| Some((pages(stage.region?) * PAGE * stage.element.bytes()) as u64)).sum()
}
