//! Faces and nodes of a mesh and of its groups.

use super::{Face, FaceShape, Group, Mesh};

/// The corners of a face in ascending order; a triangle's fourth is `u32::MAX`.
pub(super) type FaceKey = [u32; 4];

pub(super) fn face_key(corners: impl Iterator<Item = u32>) -> FaceKey {
    let mut key = [u32::MAX; 4];
    key.iter_mut().zip(corners).for_each(|(place, corner)| *place = corner);
    key.sort_unstable();
    key
}

impl Mesh {
    /// The shape of a face.
    pub fn face_shape(&self, face: Face) -> FaceShape {
        self.cell(face.cell).shape.face_shape()
    }

    /// The nodes of a face, anticlockwise as seen from outside the cell that owns it.
    pub fn face_nodes(&self, face: Face) -> impl ExactSizeIterator<Item = u32> + Clone {
        let cell = self.cell(face.cell);
        cell.shape.face(face.side).iter().map(move |&local| cell.nodes[local])
    }

    /// The faces that belong to only one cell, in ascending order. Each call looks at every cell.
    pub fn boundary_faces(&self) -> Vec<Face> {
        let mut boundary = Vec::new();
        self.for_each_set_of_equal_faces(|equal| {
            if let [(_, face)] = equal {
                boundary.push(*face);
            }
        });
        boundary.sort_unstable();
        boundary
    }

    /// Visits pairs of cells that share a face. Each call looks at every cell.
    pub fn for_each_shared_face(&self, mut visit: impl FnMut(u32, u32)) {
        self.for_each_set_of_equal_faces(|equal| {
            equal.windows(2).for_each(|pair| visit(pair[0].1.cell, pair[1].1.cell));
        });
    }

    fn for_each_set_of_equal_faces(&self, mut visit: impl FnMut(&[(FaceKey, Face)])) {
        // Faces can only be equal if their lowest corners are, so a counting sort by those leaves short runs.
        let mut ends = vec![0; self.points.len() + 1];
        self.for_each_face(|_, key| ends[key[0] as usize + 1] += 1);
        (1..ends.len()).for_each(|node| ends[node] += ends[node - 1]);
        let mut sorted = vec![Face { cell: 0, side: 0 }; ends[self.points.len()]];
        self.for_each_face(|face, key| {
            sorted[ends[key[0] as usize]] = face;
            ends[key[0] as usize] += 1;
        });

        let (mut run, mut start) = (Vec::new(), 0);
        for end in ends {
            run.clear();
            run.extend(sorted[start..end].iter().map(|&face| (self.key_of(face), face)));
            run.sort_unstable_by_key(|entry| entry.0);
            run.chunk_by(|a, b| a.0 == b.0).for_each(&mut visit);
            start = end;
        }
    }

    /// The faces that a group lists. For a set of nodes, the boundary faces all of whose nodes are in it.
    /// A group of cells alone has none.
    pub fn group_faces(&self, group: &Group) -> Vec<Face> {
        if !group.faces.is_empty() || group.nodes.is_empty() {
            return group.faces.clone();
        }
        let mut faces = self.boundary_faces();
        faces.retain(|&face| self.face_nodes(face).all(|node| group.nodes.binary_search(&node).is_ok()));
        faces
    }

    /// The nodes that a group lists, or else those of its cells and faces, in ascending order.
    pub fn group_nodes(&self, group: &Group) -> Vec<u32> {
        if group.nodes.is_empty() { self.nodes_of(&group.cells, &group.faces) } else { group.nodes.clone() }
    }

    pub(super) fn nodes_of(&self, cells: &[u32], faces: &[Face]) -> Vec<u32> {
        let of_cells = cells.iter().flat_map(|&cell| self.cell(cell).nodes.iter().copied());
        let nodes = of_cells.chain(faces.iter().flat_map(|&face| self.face_nodes(face)));
        // Sorting suits the many small groups of a large mesh, and marking its few large ones.
        if (cells.len() + faces.len()) * 100 < self.points.len() {
            return ascending(nodes.collect());
        }
        let mut is_member = vec![false; self.points.len()];
        nodes.for_each(|node| is_member[node as usize] = true);
        (0..).zip(is_member).filter_map(|(node, is_member)| is_member.then_some(node)).collect()
    }

    fn key_of(&self, face: Face) -> FaceKey {
        face_key(self.face_nodes(face).take(self.face_shape(face).corners()))
    }

    pub(super) fn for_each_face(&self, mut visit: impl FnMut(Face, FaceKey)) {
        for (index, cell) in (0..).zip(self.cells()) {
            let corners = cell.shape.face_shape().corners();
            for (side, locals) in (0..).zip(cell.shape.faces()) {
                let key = face_key(locals[..corners].iter().map(|&local| cell.nodes[local]));
                visit(Face { cell: index, side }, key);
            }
        }
    }
}

/// Sorted, without repeats.
pub(super) fn ascending<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
