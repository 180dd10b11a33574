//! What a reader collects, and how it becomes a mesh.

use std::collections::HashMap;

use super::error::listing;
use super::topology::{FaceKey, ascending};
use super::{Block, Face, Group, MOST_ITEMS, Mesh, Shape};
use crate::text::{NOT_UTF_8, quoted};

/// A cell, by its place among those of its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DraftCell(pub(super) Shape, u32);

#[derive(Default)]
pub(super) struct DraftGroup {
    pub(super) name: String,
    pub(super) cells: Vec<DraftCell>,
    /// Faces that are given as a side of a cell.
    pub(super) sides: Vec<(DraftCell, u8)>,
    /// Cells all of whose boundary faces belong to the group.
    pub(super) skins: Vec<DraftCell>,
    /// Faces that are given as surface elements.
    pub(super) markers: Vec<FaceKey>,
    /// Nodes that belong to the group beside those of its cells and faces.
    pub(super) further_nodes: Vec<u32>,
    /// A set of nodes, which stands in place of all others.
    pub(super) node_set: Option<Vec<u32>>,
}

#[derive(Default)]
pub(super) struct Draft {
    mesh: Mesh,
    /// The nodes and ids of the cells of each shape.
    blocks: [(Vec<u32>, Vec<u64>); Shape::ALL.len()],
    pub(super) groups: Vec<DraftGroup>,
    /// Surface elements that would carry load, and must therefore be no more than faces of cells.
    pub(super) shells: Vec<(FaceKey, u64)>,
}

impl Draft {
    pub(super) fn notice(&mut self, notice: String) {
        self.mesh.notices.push(notice);
    }

    pub(super) fn add_node(&mut self, id: u64, point: [f64; 3]) -> Result<u32, String> {
        if !point.iter().all(|coordinate| coordinate.is_finite()) {
            return Err(format!("node {id} has a coordinate that is not finite"));
        }
        ensure_within_limit(self.mesh.points.len() + 1)?;
        self.mesh.points.push(point);
        self.mesh.node_ids.push(id);
        Ok(self.mesh.points.len() as u32 - 1)
    }

    /// `order[i]` is the place in `nodes` of VTK's node `i`; it may be empty if they agree.
    pub(super) fn add_cell(
        &mut self,
        shape: Shape,
        id: u64,
        nodes: &[u32],
        order: &[u8],
    ) -> Result<DraftCell, String> {
        ensure_within_limit(self.blocks.iter().map(|(_, ids)| ids.len()).sum::<usize>() + 1)?;
        let (all_nodes, ids) = &mut self.blocks[shape as usize];
        all_nodes.extend((0..shape.nodes()).map(|i| nodes[order.get(i).map_or(i, |&place| place.into())]));
        ids.push(id);
        Ok(DraftCell(shape, ids.len() as u32 - 1))
    }

    pub(super) fn cell_nodes(&self, DraftCell(shape, index): DraftCell) -> &[u32] {
        &self.blocks[shape as usize].0[index as usize * shape.nodes()..][..shape.nodes()]
    }

    pub(super) fn finish(self) -> Result<Mesh, String> {
        let Self { mut mesh, blocks, groups, shells } = self;
        // Names that differ only in such letters have become one.
        if let Some(group) = groups.iter().find(|group| group.name.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(format!("the name {} {NOT_UTF_8}", quoted(&group.name)));
        }
        let mut first_cells = [0; Shape::ALL.len()];
        for (shape, (nodes, ids)) in Shape::ALL.into_iter().zip(blocks) {
            first_cells[shape as usize] = mesh.cell_count() as u32;
            if !ids.is_empty() {
                mesh.blocks.push(Block { shape, nodes, ids });
            }
        }
        if mesh.blocks.is_empty() {
            return Err("it has no volume cells. Mesh in three dimensions; in Gmsh, put the volumes in a \
                        physical group, because it saves only what such groups hold"
                .into());
        }
        let markers = groups.iter().flat_map(|group| &group.markers);
        let marked = find_faces(&mesh, markers.chain(shells.iter().map(|(key, _)| key)));
        if let Some((_, id)) = shells.iter().find(|(key, _)| !marked.contains_key(key)) {
            return Err(format!(
                "element {id} is a shell and not the face of a solid; shells are not supported"
            ));
        }
        let has_skins = groups.iter().any(|group| !group.skins.is_empty());
        let boundary = if has_skins { mesh.boundary_faces() } else { Vec::new() };
        let places = Places { first_cells, marked, boundary };

        let is_adrift =
            |group: &&DraftGroup| group.markers.iter().any(|key| !places.marked.contains_key(key));
        let adrift = listing(groups.iter().filter(is_adrift).map(|group| &group.name));
        if !adrift.is_empty() {
            mesh.notices
                .push(format!("Surface elements that are not the face of a cell are left out of: {adrift}."));
        }
        mesh.groups = groups.into_iter().map(|group| places.resolve(&mesh, group)).collect();
        leave_out_unused_nodes(&mut mesh);
        Ok(mesh)
    }
}

pub(super) fn ensure_within_limit(count: usize) -> Result<(), String> {
    if count > MOST_ITEMS {
        return Err(format!("the mesh is past the limit of {MOST_ITEMS} nodes or cells"));
    }
    Ok(())
}

/// Where the cells and faces of a draft lie in its mesh.
struct Places {
    first_cells: [u32; Shape::ALL.len()],
    marked: HashMap<FaceKey, Face>,
    boundary: Vec<Face>,
}

impl Places {
    fn resolve(&self, mesh: &Mesh, group: DraftGroup) -> Group {
        let index = |&DraftCell(shape, within): &DraftCell| self.first_cells[shape as usize] + within;
        let skin = |cell: u32| {
            let rest = &self.boundary[self.boundary.partition_point(|face| face.cell < cell)..];
            rest.iter().copied().take_while(move |face| face.cell == cell)
        };
        let cells = ascending(group.cells.iter().map(index).collect());
        let sides = group.sides.iter().map(|(cell, side)| Face { cell: index(cell), side: *side });
        let skins = group.skins.iter().map(index).flat_map(skin);
        let markers = group.markers.iter().filter_map(|key| self.marked.get(key).copied());
        let faces = ascending(sides.chain(skins).chain(markers).collect());

        let implied = mesh.nodes_of(&cells, &faces);
        let is_surface = !group.sides.is_empty() || !group.skins.is_empty();
        let nodes = match group.node_set {
            Some(nodes) => ascending(nodes),
            // A surface may share its name with the cells beneath it, whose other nodes are not meant.
            None if is_surface => mesh.nodes_of(&[], &faces),
            None if group.further_nodes.is_empty() => Vec::new(),
            None => ascending([&group.further_nodes[..], &implied].concat()),
        };
        Group { name: group.name, cells, faces, nodes: if nodes == implied { Vec::new() } else { nodes } }
    }
}

/// The face of the first cell that has these corners.
fn find_faces<'a>(mesh: &Mesh, keys: impl Iterator<Item = &'a FaceKey>) -> HashMap<FaceKey, Face> {
    let mut wanted: HashMap<FaceKey, Option<Face>> = keys.map(|&key| (key, None)).collect();
    let mut is_marked = vec![false; mesh.points.len()];
    wanted.keys().flat_map(|key| &key[..3]).for_each(|&node| is_marked[node as usize] = true);
    if !wanted.is_empty() {
        mesh.for_each_face(|face, key| {
            if key[..3].iter().all(|&node| is_marked[node as usize])
                && let Some(found) = wanted.get_mut(&key)
            {
                found.get_or_insert(face);
            }
        });
    }
    wanted.into_iter().filter_map(|(key, face)| Some((key, face?))).collect()
}

fn leave_out_unused_nodes(mesh: &mut Mesh) {
    let mut is_used = vec![false; mesh.points.len()];
    mesh.blocks.iter().flat_map(|block| &block.nodes).for_each(|&node| is_used[node as usize] = true);
    let Some(first) = is_used.iter().position(|is_used| !is_used) else { return };
    let (count, id) = (is_used.iter().filter(|&is_used| !is_used).count(), mesh.node_ids[first]);
    let loses_nodes = |group: &&Group| group.nodes.iter().any(|&node| !is_used[node as usize]);
    let losers = listing(mesh.groups.iter().filter(loses_nodes).map(|group| &group.name));
    let groups = if losers.is_empty() { losers } else { format!(", also of the groups {losers}") };
    mesh.notices
        .push(format!("Nodes that belong to no cell are left out{groups}: {count}, first node {id}."));

    let (mut new_index, mut kept) = (vec![0; is_used.len()], 0);
    for old in (0..is_used.len()).filter(|&old| is_used[old]) {
        (mesh.points[kept], mesh.node_ids[kept]) = (mesh.points[old], mesh.node_ids[old]);
        new_index[old] = kept as u32;
        kept += 1;
    }
    mesh.points.truncate(kept);
    mesh.node_ids.truncate(kept);
    let of_groups = mesh.groups.iter_mut().map(|group| &mut group.nodes);
    for nodes in mesh.blocks.iter_mut().map(|block| &mut block.nodes).chain(of_groups) {
        nodes.retain(|&node| is_used[node as usize]);
        nodes.iter_mut().for_each(|node| *node = new_index[*node as usize]);
    }
}
