//! Reads or builds the mesh, and checks that its cells are the right way out.

use std::collections::HashSet;

use fieldsmith_formats::mesh::{Cell, Mesh, Shape};
use fieldsmith_study::units::bytes;
use fieldsmith_study::{CaseFile, Context, Diagnostic};
use rayon::prelude::*;

use crate::case::{Element, MeshCase};
use crate::interpolation::{Sample, cell_samples, node_position};
use crate::vector::{Point, describe, determinant, gather, length, mean};

/// A cell whose Jacobian at a node is below this share of its mean is tangled, not merely pinched.
const TANGLED: f64 = -0.1;

pub fn read(case: &mut MeshCase, file: &CaseFile, context: &Context) -> Result<Mesh, Diagnostic> {
    let mesh = match *case {
        MeshCase { file: Some(ref path), x: None, y: None, z: None, cells: None, element: None } => {
            Mesh::read(&file.resolve(path))
        }
        MeshCase { file: None, x: Some(x), y: Some(y), z: Some(z), cells: Some(cells), ref mut element } => {
            let shape = element.get_or_insert(Element::Hex8).shape();
            let each = if shape.linear() == Shape::Tet4 { 6.0 } else { 1.0 };
            let count = cells.iter().fold(each, |count, &along| count * along as f64);
            refuse_if_too_large(count * bytes_for_a_cell(shape), context)?;
            Mesh::cuboid(shape, cells, [x, y, z])
        }
        _ => {
            return Err(Diagnostic::error("a mesh is either a file or a box")
                .at("mesh", "give only `file`, or all of `x`, `y`, `z` and `cells`"));
        }
    };
    let mesh = mesh.map_err(|cause| Diagnostic::error(cause.to_string()).at("mesh", ""))?;
    refuse_if_too_large(memory_needed(&mesh), context)?;
    mesh.notices.iter().for_each(|notice| context.warn(Diagnostic::warning(notice).at("mesh", "")));
    if let Some(cell) = first_beside_a_loose_node(&mesh) {
        let warning =
            Diagnostic::warning("linear and quadratic elements meet, and are joined only at their corners")
                .at("mesh", format!("the first is {}", describe_cell(&mesh, cell)));
        context.warn(
            warning
                .note("the nodes between those hang free, so the part is too soft there")
                .help("use elements of one order"),
        );
    }
    check_jacobians(&mesh, context).map(|()| mesh)
}

/// A linear cell that has both ends of a quadratic cell's edge.
fn first_beside_a_loose_node(mesh: &Mesh) -> Option<Cell<'_>> {
    let is_linear = |shape: Shape| shape.linear() == shape;
    if !mesh.blocks.iter().any(|block| is_linear(block.shape)) {
        return None;
    }
    let mut edges = HashSet::new();
    for Cell { shape, nodes, .. } in mesh.cells() {
        for node in shape.corners()..shape.nodes() {
            if let &[from, to] = shape.parents(node) {
                edges.insert([nodes[from].min(nodes[to]), nodes[from].max(nodes[to])]);
            }
        }
    }
    let has_edge =
        |nodes: &[u32]| nodes.iter().any(|&from| nodes.iter().any(|&to| edges.contains(&[from, to])));
    mesh.cells().take_while(|_| !edges.is_empty()).find(|cell| is_linear(cell.shape) && has_edge(cell.nodes))
}

/// Roughly, with multigrid. A factorisation is chosen only where there is room for it.
pub fn memory_needed(mesh: &Mesh) -> f64 {
    mesh.blocks.iter().map(|block| block.ids.len() as f64 * bytes_for_a_cell(block.shape)).sum()
}

/// Twice its share of the matrix, whose blocks take 76 bytes, and its own buffers.
fn bytes_for_a_cell(shape: Shape) -> f64 {
    let blocks = match shape {
        Shape::Tet4 => 2.5,
        Shape::Tet10 => 38.0,
        Shape::Hex8 => 27.0,
        Shape::Hex20 => 235.0,
        Shape::Hex27 => 512.0,
    };
    2.0 * 76.0 * blocks + 120.0 * shape.nodes() as f64
}

fn refuse_if_too_large(needed: f64, context: &Context) -> Result<(), Diagnostic> {
    let device = context.device.info();
    if needed <= device.memory_bytes as f64 {
        return Ok(());
    }
    let label =
        format!("it needs about {}, and there is {}", bytes(needed), bytes(device.memory_bytes as f64));
    Err(Diagnostic::error(format!("the mesh is too large for the memory of {}", device.name))
        .at("mesh", label))
}

/// Its id in the file, and where it is.
pub fn describe_cell(mesh: &Mesh, cell: Cell) -> String {
    let mut corners = Vec::new();
    gather(&mesh.points, cell.nodes[..cell.shape.corners()].iter().copied(), &mut corners);
    format!("element {} near {}", cell.id, describe(mean(&corners)))
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Sound,
    Pinched,
    Inverted,
}

fn check_jacobians(mesh: &Mesh, context: &Context) -> Result<(), Diagnostic> {
    let mut verdicts = Vec::with_capacity(mesh.cell_count());
    for block in &mesh.blocks {
        let shape = block.shape;
        let inside = cell_samples(shape);
        let at_nodes: Vec<_> =
            (0..shape.nodes()).map(|node| Sample::at(shape, node_position(shape, node))).collect();
        verdicts.par_extend(block.nodes.par_chunks(shape.nodes()).map_init(Vec::new, |positions, nodes| {
            gather(&mesh.points, nodes.iter().copied(), positions);
            judge(positions, &inside, &at_nodes)
        }));
    }
    let culprits = |kind: Verdict| {
        let first = verdicts.iter().position(|&verdict| verdict == kind)?;
        let count = verdicts.iter().filter(|&&verdict| verdict == kind).count();
        let cell = describe_cell(mesh, mesh.cell(first as u32));
        Some(format!("{count} of {}, the first being {cell}", verdicts.len()))
    };
    if let Some(culprits) = culprits(Verdict::Inverted) {
        return Err(Diagnostic::error("the mesh has inverted or flat elements")
            .at("mesh", culprits)
            .note("their Jacobian is not positive")
            .help("check the order of their nodes; for curved elements, refine or optimise the mesh"));
    }
    if let Some(culprits) = culprits(Verdict::Pinched) {
        let warning = Diagnostic::warning("some elements fold over slightly at a node").at("mesh", culprits);
        context.warn(warning.note("stresses there are unreliable"));
    }
    Ok(())
}

fn judge(positions: &[Point], inside: &[Sample<3>], at_nodes: &[Sample<3>]) -> Verdict {
    let mut typical = 0.0;
    for sample in inside {
        let tangents = sample.tangents(positions);
        let jacobian = determinant(tangents);
        if jacobian <= 1e-12 * tangents.map(length).iter().product::<f64>() || !jacobian.is_finite() {
            return Verdict::Inverted;
        }
        typical += jacobian / inside.len() as f64;
    }
    // A hexahedron that is collapsed to a wedge has a Jacobian of zero at some nodes, and works.
    match at_nodes.iter().map(|sample| determinant(sample.tangents(positions)) / typical).fold(0.0, f64::min)
    {
        ..TANGLED => Verdict::Inverted,
        ..-1e-6 => Verdict::Pinched,
        _ => Verdict::Sound,
    }
}
