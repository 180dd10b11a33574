//! Writes a mesh and its data as a VTK unstructured grid (`.vtu`).

use std::io::{self, Write};

use super::{Mesh, Shape};
use crate::element::misuse;
pub use crate::vtk::VtuArray;
use crate::vtk::write_whole;

/// Writes the undeformed mesh with the given arrays, and the file's ids as `node_id` and `cell_id`. The first
/// array of three components at the nodes becomes the vector by which ParaView warps.
pub fn write_vtu(
    out: impl Write,
    mesh: &Mesh,
    at_nodes: &[VtuArray<'_>],
    in_cells: &[VtuArray<'_>],
) -> io::Result<()> {
    let (nodes, cells) = (mesh.points.len(), mesh.cell_count());
    let fit = |arrays: &[VtuArray], count| arrays.iter().all(|array| array.fits(count));
    if !fit(at_nodes, nodes) || !fit(in_cells, cells) {
        return Err(misuse("an array does not have its components for each node or cell of the mesh"));
    }
    let cell_ids: Vec<u64> = mesh.cells().map(|cell| cell.id).collect();
    let connectivity: Vec<u32> = mesh.blocks.iter().flat_map(|block| &block.nodes).copied().collect();
    let types: Vec<u8> = mesh.cells().map(|cell| vtk_type(cell.shape)).collect();
    let ends = mesh.cells().scan(0, |end, cell| {
        *end += cell.nodes.len() as u64;
        Some(*end)
    });
    let ends: Vec<u64> = ends.collect();
    let topology = [
        VtuArray::new("connectivity", 1, &connectivity).signed(),
        VtuArray::new("offsets", 1, &ends).signed(),
        VtuArray::new("types", 1, &types),
    ];
    let sections = [
        ("PointData", &[at_nodes, &[VtuArray::new("node_id", 1, &mesh.node_ids)]].concat()[..]),
        ("CellData", &[in_cells, &[VtuArray::new("cell_id", 1, &cell_ids)]].concat()),
        ("Points", &[VtuArray::new("Points", 3, mesh.points.as_flattened())]),
        ("Cells", &topology),
    ];
    write_whole(
        out,
        "UnstructuredGrid",
        &format!(r#"NumberOfPoints="{nodes}" NumberOfCells="{cells}""#),
        &sections,
    )
}

fn vtk_type(shape: Shape) -> u8 {
    match shape {
        Shape::Tet4 => 10,
        Shape::Tet10 => 24,
        Shape::Hex8 => 12,
        Shape::Hex20 => 25,
        Shape::Hex27 => 29,
    }
}
