//! Places the nodes and elements of each instance in one mesh.

use std::collections::HashMap;

use super::deck::{Deck, Instance, Kind, Members, Part};
use super::sets::Sets;
use crate::mesh::draft::{Draft, DraftCell, ensure_within_limit};
use crate::mesh::ids::IdMap;
use crate::mesh::topology::{FaceKey, face_key};
use crate::mesh::{MeshError, Shape};

/// Abaqus has the centre before the faces; its other solids are in VTK's order.
const HEX27: [u8; 27] =
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 26, 24, 23, 25, 21, 22, 20];

/// Those of a part count once for each of its instances.
const MOST_SETS: usize = 1_000_000;

pub(super) enum Element {
    Cell(DraftCell),
    Face(FaceKey, Box<[u32]>),
    Line(Box<[u32]>),
}

/// The ids of an instance, or of what stands outside them all.
#[derive(Default)]
pub(super) struct Numbering {
    nodes: IdMap,
    elements: IdMap,
}

impl Numbering {
    pub(super) fn of(&self, members: Members) -> &IdMap {
        if members == Members::Nodes { &self.nodes } else { &self.elements }
    }
}

#[derive(Default)]
pub(super) struct Assembly {
    pub(super) draft: Draft,
    pub(super) elements: Vec<Element>,
    /// By the name of the instance in lower case, which is empty outside them all.
    pub(super) numberings: HashMap<String, Numbering>,
}

pub(super) fn assemble(deck: &Deck) -> Result<Draft, MeshError> {
    let unmoved = Instance::default();
    let instances =
        deck.instances.iter().map(|instance| (instance, [&deck.parts[instance.part], &instance.own]));
    let instances = instances.chain([(&unmoved, [&deck.root, &unmoved.own])]);
    let total =
        |count: fn(&Part) -> usize| instances.clone().flat_map(|(_, parts)| parts).map(count).sum::<usize>();
    let size = total(|part| part.nodes.len()).max(total(|part| part.elements.len()));
    ensure_within_limit(size).map_err(|cause| MeshError::in_file(&deck.files[0], cause))?;
    if total(|part| part.sets.len()) > MOST_SETS {
        let cause = format!("its instances are past the limit of {MOST_SETS} definitions of sets");
        return Err(MeshError::in_file(&deck.files[0], cause));
    }

    let (mut assembly, mut sets) = (Assembly::default(), Sets::new(size));
    for (instance, parts) in instances {
        let first = assembly.elements.len() as u32;
        assembly.place(deck, instance, parts)?;
        let name = &instance.own.name;
        if !name.is_empty() {
            sets.add_instance(name, first..assembly.elements.len() as u32);
        }
        for definition in parts.iter().flat_map(|part| &part.sets) {
            sets.define(&assembly, name, definition).map_err(|(place, cause)| deck.error(place, cause))?;
        }
    }
    assembly.draft.groups = sets.into_groups(&assembly);
    deck.notices.iter().for_each(|notice| assembly.draft.notice(notice.clone()));
    Ok(assembly.draft)
}

impl Assembly {
    fn place(&mut self, deck: &Deck, instance: &Instance, parts: [&Part; 2]) -> Result<(), MeshError> {
        let mut numbering = Numbering::default();
        for &(id, point, place) in parts.iter().flat_map(|part| &part.nodes) {
            let index = self
                .draft
                .add_node(id, instance.position(point))
                .map_err(|cause| deck.error(place, cause))?;
            if !numbering.nodes.insert(id, index) {
                return Err(deck.error(place, format!("node {id} is defined twice")));
            }
        }
        let mut node_ids = parts.iter().flat_map(|part| &part.connectivity);
        let mut nodes = Vec::new();
        for &(id, kind, place) in parts.iter().flat_map(|part| &part.elements) {
            nodes.clear();
            for &node in node_ids.by_ref().take(kind.nodes()) {
                let missing =
                    || deck.error(place, format!("element {id} uses node {node}, which is not defined"));
                nodes.push(numbering.nodes.get(node).ok_or_else(missing)?);
            }
            if !numbering.elements.insert(id, self.elements.len() as u32) {
                return Err(deck.error(place, format!("element {id} is defined twice")));
            }
            let element = self.element(id, kind, &nodes).map_err(|cause| deck.error(place, cause))?;
            self.elements.push(element);
        }
        self.numberings.insert(instance.own.name.to_lowercase(), numbering);
        Ok(())
    }

    fn element(&mut self, id: u64, kind: Kind, nodes: &[u32]) -> Result<Element, String> {
        Ok(match kind {
            Kind::Cell(shape) => {
                let order: &[u8] = if shape == Shape::Hex27 { &HEX27 } else { &[] };
                Element::Cell(self.draft.add_cell(shape, id, nodes, order)?)
            }
            Kind::Face { nodes: count, is_shell } => {
                let corners = if matches!(count, 3 | 6) { 3 } else { 4 };
                let key = face_key(nodes[..corners].iter().copied());
                self.draft.shells.extend(is_shell.then_some((key, id)));
                Element::Face(key, nodes.into())
            }
            Kind::Line { .. } => Element::Line(nodes.into()),
        })
    }

    pub(super) fn nodes_of(&self, element: u32) -> &[u32] {
        match &self.elements[element as usize] {
            Element::Cell(cell) => self.draft.cell_nodes(*cell),
            Element::Face(_, nodes) | Element::Line(nodes) => nodes,
        }
    }
}
