//! Looks up the members of sets and surfaces. Those that share a name become one group.

use std::collections::HashMap;
use std::ops::Range;

use super::assembly::{Assembly, Element};
use super::deck::{Entry, Members, Place, Purpose, SetDefinition};
use crate::mesh::draft::DraftGroup;
use crate::mesh::topology::ascending;
use crate::text::quoted;

/// How often, on average, sets may list each node or element. Sets of sets could else fill any memory.
const MOST_MENTIONS: usize = 200;

#[derive(Default)]
struct Named {
    /// Holds the name and the surface.
    group: DraftGroup,
    elements: Option<Vec<u32>>,
    /// Abaqus/CAE gathers the cells behind each side of a surface in a set like `_top_S2`.
    is_scaffold: bool,
    /// The elements are those of the instance of this name, which gives way to a set of the same name.
    is_instance: bool,
}

impl Named {
    fn members(&mut self, members: Members) -> &mut Option<Vec<u32>> {
        if members == Members::Nodes { &mut self.group.node_set } else { &mut self.elements }
    }
}

pub(super) struct Sets {
    named: Vec<Named>,
    /// By the name in lower case.
    places: HashMap<String, usize>,
    mentions_left: usize,
}

fn qualified(instance: &str, name: &str) -> String {
    if instance.is_empty() { name.to_owned() } else { format!("{instance}.{name}") }
}

impl Sets {
    pub(super) fn new(mesh_size: usize) -> Self {
        Self {
            named: Vec::new(),
            places: HashMap::new(),
            mentions_left: MOST_MENTIONS * mesh_size.max(10_000),
        }
    }

    fn place_of(&mut self, name: String) -> usize {
        *self.places.entry(name.to_lowercase()).or_insert_with(|| {
            self.named
                .push(Named { group: DraftGroup { name, ..DraftGroup::default() }, ..Named::default() });
            self.named.len() - 1
        })
    }

    /// Makes a group of all that an instance holds.
    pub(super) fn add_instance(&mut self, name: &str, elements: Range<u32>) {
        let place = self.place_of(name.to_owned());
        self.named[place].is_instance = true;
        self.named[place].elements = Some(elements.collect());
    }

    /// `owner` is the instance in which the definition stands.
    pub(super) fn define(
        &mut self,
        assembly: &Assembly,
        owner: &str,
        definition: &SetDefinition,
    ) -> Result<(), (Place, String)> {
        let SetDefinition { name, purpose, instance, entries } = definition;
        let target = self.place_of(qualified(owner, name));
        let (source, kept) = match *purpose {
            Purpose::Set(members) => (members, Some(members)),
            Purpose::NodesOfElements => (Members::Elements, Some(Members::Nodes)),
            Purpose::Surface => (Members::Elements, None),
        };
        if std::mem::take(&mut self.named[target].is_instance) {
            self.named[target].elements = None;
        }
        let instance = instance.as_deref().unwrap_or(owner).to_lowercase();
        let mut members = Vec::new();
        for (entry, side, place) in entries {
            let at_place = |cause| (*place, cause);
            let before = members.len();
            self.look_up(assembly, &instance, entry, (source, *purpose), &mut members).map_err(at_place)?;
            let added = &members[before..];
            let mentions = match purpose {
                Purpose::NodesOfElements => {
                    added.iter().map(|&element| assembly.nodes_of(element).len()).sum()
                }
                _ => added.len(),
            };
            self.spend(mentions.max(1)).map_err(at_place)?;
            if kept.is_none() {
                let group = &mut self.named[target].group;
                let mut elements = members.drain(..).map(|element| &assembly.elements[element as usize]);
                elements.try_for_each(|element| add_to_surface(group, element, *side)).map_err(at_place)?;
            }
        }
        if *purpose == Purpose::NodesOfElements {
            members = members.into_iter().flat_map(|element| assembly.nodes_of(element)).copied().collect();
        }
        if let Some(kept) = kept {
            self.named[target].members(kept).get_or_insert_default().extend(ascending(members));
        }
        Ok(())
    }

    fn spend(&mut self, mentions: usize) -> Result<(), String> {
        let left = self.mentions_left.checked_sub(mentions);
        self.mentions_left = left.ok_or_else(|| {
            format!("the sets are past the limit of {MOST_MENTIONS} times the size of the mesh")
        })?;
        Ok(())
    }

    fn look_up(
        &mut self,
        assembly: &Assembly,
        instance: &str,
        entry: &Entry,
        (members, purpose): (Members, Purpose),
        found: &mut Vec<u32>,
    ) -> Result<(), String> {
        let noun = if members == Members::Nodes { "node" } else { "element" };
        let ids = |instance: &str| match assembly.numberings.get(instance) {
            Some(numbering) => Ok(numbering.of(members)),
            None => Err(format!("there is no instance {}", quoted(instance))),
        };
        let find =
            |instance: &str, id| ids(instance)?.get(id).ok_or_else(|| format!("{noun} {id} is not defined"));
        match entry {
            Entry::Id(id) => found.push(find(instance, *id)?),
            Entry::Range(range) => {
                let (ids, before) = (ids(instance)?, found.len());
                found.extend(ids.in_range(*range));
                // Ids that do not exist take as long to look for.
                self.spend(ids.cost_of(*range).saturating_sub(found.len() - before))?;
            }
            Entry::Name(name) => {
                let full = qualified(instance, &name.to_lowercase());
                let named = self.places.get(&full).map(|&place| &mut self.named[place]);
                if let Some(named) = named
                    && let Some(set) = named.members(members)
                {
                    found.extend(&*set);
                    named.is_scaffold |=
                        purpose == Purpose::Surface && full.split('.').any(|name| name.starts_with('_'));
                } else if let Some((instance, Ok(id))) =
                    full.rsplit_once('.').map(|(name, id)| (name, id.parse()))
                {
                    found.push(find(instance, id)?);
                } else {
                    return Err(format!("no set of {noun}s named {} is defined before here", quoted(name)));
                }
            }
        }
        Ok(())
    }

    pub(super) fn into_groups(self, assembly: &Assembly) -> Vec<DraftGroup> {
        let complete = |Named { mut group, elements, .. }| {
            for element in elements.into_iter().flatten() {
                match &assembly.elements[element as usize] {
                    Element::Cell(cell) => group.cells.push(*cell),
                    Element::Face(key, _) => group.markers.push(*key),
                    Element::Line(nodes) => group.further_nodes.extend(nodes),
                }
            }
            group
        };
        self.named.into_iter().filter(|named| !named.is_scaffold).map(complete).collect()
    }
}

fn add_to_surface(group: &mut DraftGroup, element: &Element, side: Option<u8>) -> Result<(), String> {
    match (element, side) {
        (Element::Cell(cell), Some(side)) if usize::from(side) >= cell.0.faces().len() => {
            return Err(format!("a {} has no face S{}", cell.0.name(), side + 1));
        }
        (Element::Cell(cell), Some(side)) => group.sides.push((*cell, side)),
        (Element::Cell(cell), None) => group.skins.push(*cell),
        (Element::Face(key, _), _) => group.markers.push(*key),
        (Element::Line(nodes), _) => group.further_nodes.extend(nodes),
    }
    Ok(())
}
