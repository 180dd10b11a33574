//! The order of nodes and cells on the device, in which neighbours are near each other. The host keeps the mesh's.

use fieldsmith_device::{DeviceArray, DeviceError};
use fieldsmith_formats::mesh::{Mesh, Shape};
use fieldsmith_sparse::locality_order;

use crate::model::Model;
use crate::vector::{Point, gather, mean};

pub struct Numbering {
    /// The mesh's node in each row of a node vector.
    node_in_row: Vec<u32>,
    row_of_node: Vec<u32>,
}

/// The cells that share their kernels: those of one shape and kind of material.
pub struct Part {
    pub shape: Shape,
    pub cells: Vec<u32>,
    /// Their materials, among the model's.
    pub materials: Vec<u32>,
}

impl Numbering {
    pub fn new(mesh: &Mesh) -> Self {
        let node_in_row = locality_order(&mesh.points);
        let mut row_of_node = vec![0; node_in_row.len()];
        (0..).zip(&node_in_row).for_each(|(row, &node)| row_of_node[node as usize] = row);
        Self { node_in_row, row_of_node }
    }

    pub fn rows_of<'a>(&self, nodes: impl IntoIterator<Item = &'a u32>) -> Vec<u32> {
        nodes.into_iter().map(|&node| self.row_of_node[node as usize]).collect()
    }

    /// Something of each node, row by row.
    pub fn arrange<T>(&self, of_node: impl Fn(usize) -> T) -> Vec<T> {
        self.node_in_row.iter().map(|&node| of_node(node as usize)).collect()
    }

    pub fn write(&self, array: &DeviceArray, vector: &[Point]) -> Result<(), DeviceError> {
        array.write(self.arrange(|node| vector[node]).as_flattened())
    }

    pub fn read(&self, array: &DeviceArray) -> Result<Vec<Point>, DeviceError> {
        let entries = array.read::<f64>()?;
        let (rows, _) = entries.as_chunks();
        Ok(self.row_of_node.iter().map(|&row| rows[row as usize]).collect())
    }

    /// For each row that is no corner, the corners and weights that interpolate it. Nothing for a linear mesh.
    pub fn parents(&self, mesh: &Mesh) -> Vec<Vec<(u32, f64)>> {
        if mesh.blocks.iter().all(|block| block.shape == block.shape.linear()) {
            return Vec::new();
        }
        let mut parents = vec![Vec::new(); mesh.points.len()];
        let row = |node: u32| self.row_of_node[node as usize];
        for cell in mesh.cells() {
            for local in cell.shape.corners()..cell.shape.nodes() {
                let (list, corners) =
                    (&mut parents[row(cell.nodes[local]) as usize], cell.shape.parents(local));
                if list.is_empty() {
                    list.extend(
                        corners.iter().map(|&corner| (row(cell.nodes[corner]), 1.0 / corners.len() as f64)),
                    );
                }
            }
        }
        // Where meshes of different orders meet, one cell's corner can be another's midside node.
        let corners = mesh.cells().flat_map(|cell| &cell.nodes[..cell.shape.corners()]);
        corners.for_each(|&node| parents[row(node) as usize].clear());
        parents
    }
}

pub fn parts(model: &Model) -> Vec<Part> {
    let (Model { mesh, materials, .. }, mut parts) = (model, Vec::<Part>::new());
    let mut part_of = vec![[None; Shape::ALL.len()]; materials.list.len()];
    for ((index, cell), &material) in (0..).zip(mesh.cells()).zip(&materials.of_cell) {
        let part = *part_of[material as usize][cell.shape as usize].get_or_insert_with(|| {
            let kind = |material: u32| &materials.list[material as usize].kind;
            let is_alike =
                |part: &Part| part.shape == cell.shape && kind(part.materials[0]) == kind(material);
            let part = parts.iter().position(is_alike).unwrap_or_else(|| {
                parts.push(Part { shape: cell.shape, cells: Vec::new(), materials: Vec::new() });
                parts.len() - 1
            });
            parts[part].materials.push(material);
            part
        });
        parts[part].cells.push(index);
    }
    let mut corners = Vec::new();
    for Part { shape, cells, materials } in &mut parts {
        let centre = |&cell: &u32| {
            gather(&mesh.points, mesh.cell(cell).nodes[..shape.corners()].iter().copied(), &mut corners);
            mean(&corners)
        };
        let order = locality_order(&cells.iter().map(centre).collect::<Vec<_>>());
        *cells = order.into_iter().map(|old| cells[old as usize]).collect();
        materials.sort_unstable();
    }
    parts
}
