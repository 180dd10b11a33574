//! Writes a mesh and its data as a VTK unstructured grid (`.vtu`).

use std::io::{self, Write};

use super::{Mesh, Shape};
use crate::element::{Element, misuse};
use crate::vtk::attribute;

/// A quantity with a value, or several components side by side, at each node or in each cell.
#[derive(Clone, Copy, Debug)]
pub struct VtuArray<'a> {
    name: &'a str,
    components: usize,
    element: &'static str,
    values: usize,
    bytes: &'a [u8],
}

impl<'a> VtuArray<'a> {
    /// ParaView takes 3 components for a vector, and 6 for a symmetric tensor: xx, yy, zz, xy, yz, xz.
    pub fn new<T: Element>(name: &'a str, components: usize, values: &'a [T]) -> Self {
        Self::of_type(T::VTK, name, components, values)
    }

    fn of_type<T: bytemuck::Pod>(
        element: &'static str,
        name: &'a str,
        components: usize,
        values: &'a [T],
    ) -> Self {
        Self { name, components, element, values: values.len(), bytes: bytemuck::cast_slice(values) }
    }
}

/// Writes the undeformed mesh with the given arrays, and the file's ids as `node_id` and `cell_id`. The first
/// array of three components at the nodes becomes the vector by which ParaView warps.
pub fn write_vtu(
    mut out: impl Write,
    mesh: &Mesh,
    at_nodes: &[VtuArray<'_>],
    in_cells: &[VtuArray<'_>],
) -> io::Result<()> {
    let (nodes, cells) = (mesh.points.len(), mesh.cell_count());
    let fit =
        |arrays: &[VtuArray], count| arrays.iter().all(|array| array.values == count * array.components);
    if !fit(at_nodes, nodes) || !fit(in_cells, cells) {
        return Err(misuse("an array does not have its components for each node or cell of the mesh"));
    }
    let cell_ids: Vec<u64> = mesh.cells().map(|cell| cell.id).collect();
    let connectivity: Vec<u32> = mesh.blocks.iter().flat_map(|block| &block.nodes).copied().collect();
    let types: Vec<u8> = mesh.cells().map(|cell| vtk_type(cell.shape)).collect();
    let ends = mesh.cells().scan(0, |end, cell| {
        *end += cell.nodes.len() as i64;
        Some(*end)
    });
    let ends: Vec<i64> = ends.collect();
    let sections = [
        ("PointData", [at_nodes, &[VtuArray::new("node_id", 1, &mesh.node_ids)]].concat()),
        ("CellData", [in_cells, &[VtuArray::new("cell_id", 1, &cell_ids)]].concat()),
        ("Points", vec![VtuArray::new("Points", 3, mesh.points.as_flattened())]),
        (
            "Cells",
            vec![
                VtuArray::of_type("Int32", "connectivity", 1, &connectivity),
                VtuArray::of_type("Int64", "offsets", 1, &ends),
                VtuArray::new("types", 1, &types),
            ],
        ),
    ];

    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    writeln!(
        out,
        r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#
    )?;
    writeln!(out, "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{nodes}\" NumberOfCells=\"{cells}\">")?;
    let mut offset = 0;
    for (tag, arrays) in &sections {
        match arrays.iter().find(|array| *tag == "PointData" && array.components == 3) {
            Some(vector) => writeln!(out, r#"<{tag} Vectors="{}">"#, attribute(vector.name))?,
            None => writeln!(out, "<{tag}>")?,
        }
        for VtuArray { name, components, element, bytes, .. } in arrays {
            write!(out, r#"<DataArray Name="{}" type="{element}" "#, attribute(name))?;
            // meshio reads a stated single component as a column, not as a list.
            if *components != 1 {
                write!(out, r#"NumberOfComponents="{components}" "#)?;
            }
            writeln!(out, r#"format="appended" offset="{offset}"/>"#)?;
            offset += size_of::<u64>() + bytes.len();
        }
        writeln!(out, "</{tag}>")?;
    }
    write!(out, "</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_")?;
    for array in sections.iter().flat_map(|(_, arrays)| arrays) {
        out.write_all(&(array.bytes.len() as u64).to_le_bytes())?;
        out.write_all(array.bytes)?;
    }
    writeln!(out, "\n</AppendedData>\n</VTKFile>")?;
    out.flush()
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
