//! Sums within a plane that a stage forms again for neighbouring planes become stages of their own.
//! A 27-point stencil then adds up each plane once instead of three times, with the same rounding.

use std::collections::{BTreeSet, HashMap};

use fieldsmith_kernel::{Graph, NodeId, Op};

use crate::pass::{Definition, Pass, Stage, as_read, read};

/// A node that reads nothing but one plane.
#[derive(Clone, Copy)]
struct Planar {
    /// The same expression in the cell's own plane.
    shape: NodeId,
    /// None for constants.
    dz: Option<i32>,
    /// Whether it reads across the plane. Other expressions are as cheap to form again as to keep.
    spreads: bool,
}

/// New stages are not masked at edges, so this runs after specialisation.
pub(crate) fn hoist_planar_sums(pass: &Pass) -> Pass {
    let mut hoisted = Pass { graph: Graph::default(), stages: Vec::new(), ..pass.clone() };
    let mut numbers = Vec::new();
    for (index, stage) in pass.stages.iter().enumerate() {
        let mut stage = stage.clone();
        if let Some(root) = stage.value() {
            stage.definition = Definition::Compute(hoist_stage(pass, index, &numbers, &mut hoisted)[&root]);
        }
        numbers.push(hoisted.stages.len());
        hoisted.stages.push(stage);
    }
    hoisted.stores.iter_mut().for_each(|(_, stage)| *stage = numbers[*stage]);
    hoisted.reductions.iter_mut().for_each(|reduce| reduce.value = numbers[reduce.value]);
    for scatter in &mut hoisted.scatters {
        (scatter.row, scatter.value) = (numbers[scatter.row], numbers[scatter.value]);
    }
    hoisted
}

/// Copies the nodes of one stage, adding the stages that they now read.
fn hoist_stage(pass: &Pass, stage: usize, numbers: &[usize], into: &mut Pass) -> HashMap<NodeId, NodeId> {
    let planar = planar_nodes(pass, stage, numbers, &mut into.graph);
    let mut planes: HashMap<NodeId, BTreeSet<i32>> = HashMap::new();
    for found in planar.values() {
        planes.entry(found.shape).or_default().extend(found.dz);
    }
    let (mut copies, mut stages) = (HashMap::new(), HashMap::new());
    for (id, node) in pass.nodes(stage) {
        let op = match (as_read(node.op), planar.get(&id)) {
            (Some((source, offset)), _) => read(numbers[source], offset),
            (None, Some(&Planar { shape, dz: Some(dz), spreads: true })) if planes[&shape].len() > 1 => {
                let sum = *stages.entry(shape).or_insert_with(|| {
                    let name = format!("{}_plane", pass.stages[stage].name);
                    let element = node.ty.element();
                    into.stages.push(Stage {
                        name,
                        definition: Definition::Compute(shape),
                        element,
                        region: None,
                        coarser: None,
                    });
                    into.stages.len() - 1
                });
                read(sum, [0, 0, dz])
            }
            _ => node.op.map(|operand| copies[&operand]),
        };
        copies.insert(id, into.graph.add(op, node.ty));
    }
    copies
}

fn planar_nodes(pass: &Pass, stage: usize, numbers: &[usize], shapes: &mut Graph) -> HashMap<NodeId, Planar> {
    let mut planar: HashMap<NodeId, Planar> = HashMap::new();
    for (id, node) in pass.nodes(stage) {
        let found = if let Some((source, [dx, dy, dz])) = as_read(node.op) {
            let is_plain = node.ty.is_real() && pass.stages[source].region.is_none();
            is_plain.then(|| (read(numbers[source], [dx, dy, 0]), Some(dz), (dx, dy) != (0, 0)))
        } else if matches!(
            node.op,
            Op::Index(_) | Op::Parity(_) | Op::Step(_) | Op::Inside(_) | Op::Within(_)
        ) {
            None
        } else {
            let operands: Option<Vec<&Planar>> =
                node.op.operands().map(|operand| planar.get(&operand)).collect();
            operands.and_then(|operands| {
                let planes: BTreeSet<i32> = operands.iter().filter_map(|operand| operand.dz).collect();
                let is_number = node.ty.is_real() || planes.is_empty();
                let spreads = operands.iter().any(|operand| operand.spreads);
                (planes.len() <= 1 && is_number).then(|| {
                    (node.op.map(|operand| planar[&operand].shape), planes.first().copied(), spreads)
                })
            })
        };
        if let Some((op, dz, spreads)) = found {
            planar.insert(id, Planar { shape: shapes.add(op, node.ty), dz, spreads });
        }
    }
    planar
}
