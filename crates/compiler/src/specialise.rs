//! Classes of tiles. A pass is simplified for each, so that a tile pays only for what it touches.

use std::collections::{BTreeSet, HashMap};

use fieldsmith_kernel::{Axis, BinaryOp, Element, Field, Graph, Op, Program, Region, Scalar, Type};

use crate::pass::{Definition, Pass, Slot, Stage, as_read, read};
use crate::windows::Windows;

/// Something that a tile, with its halo, may or may not meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    /// The end of an axis, beyond which stages must read as zero.
    Edge(Axis),
    /// More than one value of an index field.
    Varying(Field),
    /// A cell of a region.
    Region(Region),
}

impl Feature {
    pub fn name(self, program: &Program) -> String {
        match self {
            Self::Edge(axis) => format!("edge_{axis}"),
            Self::Varying(field) => program[field].name.clone(),
            Self::Region(region) => format!("region_{}", region.index()),
        }
    }
}

pub(crate) type Class = BTreeSet<Feature>;

/// All features that would make a difference to a pass.
pub(crate) fn features(program: &Program, pass: &Pass, windows: &Windows) -> Class {
    let grid = program.grid();
    // Along x, the last vector of a row must also keep the halo zero.
    let shifted = |axis: Axis| windows.computed.iter().any(|&stage| windows[stage].shifted[axis.index()]);
    let edges =
        grid.axes().iter().filter(|&&axis| !grid.is_periodic(axis) && (axis == Axis::X || shifted(axis)));
    let changes = |field| program.chains().any(|chain| program[chain].update_of(field).is_some());
    let indices = windows.live.iter().filter_map(|&index| {
        let stage = &pass.stages[index];
        let Definition::Load(Slot::Current(field)) = stage.definition else { return None };
        let is_index = matches!(stage.element, Element::U8 | Element::U16 | Element::I32)
            && stage.region.is_none()
            && stage.coarser.is_none();
        (is_index && windows[index].shifted == [false; 3] && !changes(field))
            .then_some(Feature::Varying(field))
    });
    let regions = windows.live.iter().flat_map(|&stage| pass.regions_of(stage)).map(Feature::Region);
    edges.map(|&axis| Feature::Edge(axis)).chain(indices).chain(regions).collect()
}

/// The pass for tiles that meet, of all its features, only those of a class.
pub(crate) fn specialise(pass: &Pass, all: &Class, class: &Class) -> Pass {
    let mut pass = without_regions(pass, |region| !class.contains(&Feature::Region(region)));
    for stage in &mut pass.stages {
        if let Definition::Load(slot @ Slot::Current(field)) = stage.definition
            && all.contains(&Feature::Varying(field))
            && !class.contains(&Feature::Varying(field))
        {
            stage.definition = Definition::LoadOnce(slot);
        }
    }
    let mut pass = read_earlier_stages(&pass);
    mask_edges(&mut pass, class);
    pass
}

/// The pass for tiles that meet no region and no edge.
pub(crate) fn lean(pass: &Pass) -> Pass {
    specialise(pass, &Class::new(), &Class::new())
}

/// Where a stage contains the whole of an earlier one, it reads that instead. Otherwise the two could get
/// different lags, and the shared part would be computed twice.
fn read_earlier_stages(pass: &Pass) -> Pass {
    let mut shared = Pass { graph: Graph::default(), ..pass.clone() };
    let mut owners = HashMap::new();
    for index in pass.live_stages() {
        let Some(value) = pass.stages[index].value() else { continue };
        let copy = shared.graph.import(&pass.graph, value, |graph, node| {
            let plain = graph.add(node.op, node.ty);
            Some(owners.get(&plain).map_or(plain, |&owner| graph.add(read(owner, [0; 3]), node.ty)))
        });
        shared.stages[index].definition = Definition::Compute(copy);
        let is_leaf = shared.graph[copy].op.operands().next().is_none();
        let is_scattered = pass.scatters.iter().any(|scatter| [scatter.row, scatter.value].contains(&index));
        if !is_leaf && !is_scattered && pass.stages[index].region.is_none() {
            owners.insert(copy, index);
        }
    }
    let live = pass.live_stages();
    for (index, stage) in shared.stages.iter_mut().enumerate() {
        if stage.value().is_some() && live.binary_search(&index).is_err() {
            stage.definition = Definition::Compute(shared.graph.constant(Scalar::zero(stage.ty())));
        }
    }
    shared
}

/// The pass for cells that lie in none of the `absent` regions.
fn without_regions(pass: &Pass, absent: impl Fn(Region) -> bool) -> Pass {
    let vanishes = |stage: usize| pass.stages[stage].region.is_some_and(&absent);
    let mut lean = Pass { graph: Graph::default(), ..pass.clone() };
    for stage in &mut lean.stages {
        let Some(value) = stage.value() else { continue };
        stage.definition = Definition::Compute(lean.graph.import(&pass.graph, value, |graph, node| {
            let is_zero = match node.op {
                Op::Inside(region) => absent(region),
                op => as_read(op).is_some_and(|(stage, _)| vanishes(stage)),
            };
            is_zero.then(|| graph.constant(Scalar::zero(node.ty)))
        }));
    }
    lean.stores.retain(|&(_, stage)| !vanishes(stage));
    lean.scatters.retain(|scatter| !absent(scatter.region));
    lean
}

/// The pass for a run of cells within the grid that meets no region, and along which the indices that pick rows
/// of tables keep their values.
pub(crate) fn for_plain_run(pass: &Pass) -> Pass {
    let lean = without_regions(pass, |_| true);
    let mut plain = Pass { graph: Graph::default(), ..lean.clone() };
    for stage in &mut plain.stages {
        let Some(value) = stage.value() else { continue };
        stage.definition = Definition::Compute(plain.graph.import(&lean.graph, value, |graph, node| {
            matches!(node.op, Op::Within(_)).then(|| graph.constant(Scalar::Bool(true)))
        }));
    }
    let windows = Windows::new(pass);
    for (_, node) in plain.graph.nodes() {
        let Op::Lookup(_, _, row) = node.op else { continue };
        let Some((index, _)) = as_read(plain.graph[row].op) else { continue };
        let stage = &mut plain.stages[index];
        if let (Definition::Load(slot), None, None) = (stage.definition, stage.region, stage.coarser)
            && windows[index].shifted == [false; 3]
        {
            stage.definition = Definition::LoadOnce(slot);
        }
    }
    plain
}

/// Zeroes stages beyond the grid, but only along axes where a cell within it could see the difference.
fn mask_edges(pass: &mut Pass, class: &Class) {
    let windows = Windows::new(pass);
    // The halo of a dense field is zero already.
    let is_dense = |stage: &Stage| stage.value().is_none() && stage.coarser.is_none();
    let mut masked: Vec<[bool; 3]> = pass.stages.iter().map(|stage| [is_dense(stage); 3]).collect();
    for &stage in &windows.computed {
        let Some(value) = pass.stages[stage].value() else { continue };
        let is_stored =
            pass.stages[stage].region.is_none() && pass.stores.iter().any(|&(_, stored)| stored == stage);
        masked[stage] = Axis::ALL.map(|axis| {
            class.contains(&Feature::Edge(axis))
                && (windows[stage].shifted[axis.index()] || (axis == Axis::X && is_stored))
        });
        // The colour that a stage leaves alone stays a plain copy, which costs a GPU nothing.
        let coloured = pass.as_coloured(stage).filter(|&[_, _, kept]| {
            as_read(pass.graph[kept].op)
                .is_none_or(|(from, _)| (0..3).all(|axis| masked[from][axis] || !masked[stage][axis]))
        });
        let graph = &mut pass.graph;
        let mut within = graph.constant(Scalar::Bool(true));
        for axis in Axis::ALL.into_iter().filter(|axis| masked[stage][axis.index()]) {
            let along = graph.add(Op::Within(axis), Type::Bool);
            within = graph.add(Op::Binary(BinaryOp::And, within, along), Type::Bool);
        }
        let ty = graph[value].ty;
        let zero = graph.constant(Scalar::zero(ty));
        let mut result =
            graph.add(Op::Select(within, coloured.map_or(value, |[_, changed, _]| changed), zero), ty);
        if let Some([colour, _, kept]) = coloured {
            result = graph.add(Op::Select(colour, result, kept), ty);
        }
        pass.stages[stage].definition = Definition::Compute(result);
    }
}
