//! Finite-element meshes: one model, read from Gmsh and Abaqus files or built as a box, and written as VTU.
//!
//! Nodes and cells are known by their index, counted from 0; cells are counted through the blocks in order.
//! The ids that a file gave them are kept for messages and results.

mod abaqus;
mod cuboid;
mod draft;
mod error;
mod gmsh;
mod ids;
mod shape;
mod text;
mod topology;
mod vtu;

use std::path::Path;

pub use self::error::{MeshError, UnknownGroup};
pub use self::shape::{FaceShape, Shape};
pub use self::vtu::{VtuArray, write_vtu};
use crate::text::{MOST_LINES_ABOVE, byte_lines};

/// The limit on nodes, and on cells.
const MOST_ITEMS: usize = 100_000_000;

/// Volume cells with named groups. Every node belongs to a cell: readers leave others out, with a notice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The position of each node.
    pub points: Vec<[f64; 3]>,
    /// The file's id of each node. The instances of an Abaqus assembly may repeat ids.
    pub node_ids: Vec<u64>,
    /// One block for each shape that occurs, in the order of [`Shape::ALL`].
    pub blocks: Vec<Block>,
    /// Groups have distinct names, and may overlap.
    pub groups: Vec<Group>,
    /// What the reader left out or read differently, as sentences for the user.
    pub notices: Vec<String>,
}

/// The cells of one shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// The shape of every cell.
    pub shape: Shape,
    /// The nodes of one cell after another, in VTK's order.
    pub nodes: Vec<u32>,
    /// The file's id of each cell.
    pub ids: Vec<u64>,
}

impl Block {
    /// The nodes of each cell.
    pub fn cells(&self) -> std::slice::ChunksExact<'_, u32> {
        self.nodes.chunks_exact(self.shape.nodes())
    }
}

/// One cell of a mesh.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    /// Its shape.
    pub shape: Shape,
    /// Its nodes, in VTK's order.
    pub nodes: &'a [u32],
    /// Its id in the file.
    pub id: u64,
}

/// A side of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Face {
    /// The cell that owns it.
    pub cell: u32,
    /// Which of [`Shape::faces`] it is.
    pub side: u8,
}

/// A named part of a mesh. Each list ascends without repeats, and all three may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    /// Its name in the file. Gmsh groups without one are `volume_1`, `surface_2`, `curve_3` or `point_4`.
    pub name: String,
    /// Its cells.
    pub cells: Vec<u32>,
    /// The faces that it lists; see [`Mesh::group_faces`]. A face between two cells is here once.
    pub faces: Vec<Face>,
    /// Its nodes, unless they are just those of its cells and faces; see [`Mesh::group_nodes`].
    pub nodes: Vec<u32>,
}

impl Mesh {
    /// Reads a Gmsh file (4.1 or 2.2, text or binary) or an Abaqus deck. Its contents tell the format.
    pub fn read(path: &Path) -> Result<Self, MeshError> {
        let bytes = text::load(path)?;
        let start = bytes.trim_ascii_start();
        if start.starts_with(b"$") {
            gmsh::read(path, &bytes)
        } else if start.is_empty() {
            Err(MeshError::in_file(path, "it is empty"))
        } else if byte_lines(start)
            .take(MOST_LINES_ABOVE)
            .any(|(_, line)| line.trim_ascii().starts_with(b"*"))
        {
            abaqus::read(path, &bytes)
        } else {
            Err(MeshError::in_file(path, "it is neither a Gmsh mesh (.msh) nor an Abaqus deck (.inp)"))
        }
    }

    /// How many cells there are in all blocks.
    pub fn cell_count(&self) -> usize {
        self.blocks.iter().map(|block| block.ids.len()).sum()
    }

    /// The cell with this index.
    pub fn cell(&self, index: u32) -> Cell<'_> {
        let mut within = index as usize;
        for Block { shape, nodes, ids } in &self.blocks {
            if let Some(&id) = ids.get(within) {
                return Cell { shape: *shape, nodes: &nodes[within * shape.nodes()..][..shape.nodes()], id };
            }
            within -= ids.len();
        }
        panic!("cell {index} lies outside a mesh of {}", self.cell_count())
    }

    /// Every cell, in the order of their indices.
    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> + Clone {
        self.blocks.iter().flat_map(|block| {
            block.cells().zip(&block.ids).map(|(nodes, &id)| Cell { shape: block.shape, nodes, id })
        })
    }

    /// Finds a group by its name. Letter case, and the `instance.` before the name of a set in an Abaqus
    /// part, matter only where they tell two groups apart.
    pub fn group(&self, name: &str) -> Result<&Group, UnknownGroup> {
        let lower = name.to_lowercase();
        let suffix = format!(".{lower}");
        let only = |matches: &dyn Fn(&str) -> bool| {
            let mut found = self.groups.iter().filter(|group| matches(&group.name));
            found.next().filter(|_| found.next().is_none())
        };
        only(&|other| other == name)
            .or_else(|| only(&|other| other.to_lowercase() == lower))
            .or_else(|| only(&|other| other.to_lowercase().ends_with(&suffix)))
            .ok_or_else(|| UnknownGroup {
                name: name.to_owned(),
                known: self.groups.iter().map(|group| group.name.clone()).collect(),
            })
    }
}
