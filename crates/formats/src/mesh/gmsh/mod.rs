//! Reads Gmsh's formats 4.1 and 2.2, as text or binary. This file holds what the two versions share.

mod kinds;
mod scanner;
mod version_2;
mod version_4;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use self::kinds::Kind;
use self::scanner::{Binary, Scanner};
use super::draft::{Draft, DraftCell, DraftGroup};
use super::ids::IdMap;
use super::topology::face_key;
use super::{Mesh, MeshError, Shape, text};
use crate::text::quoted;

/// A dimension and a tag, which together identify an entity or a physical group.
type Key = (u64, u64);

struct Reader<'a> {
    scanner: Scanner<'a>,
    draft: Draft,
    nodes: IdMap,
    /// The place in `cells` of each id.
    cell_ids: IdMap,
    cells: Vec<DraftCell>,
    /// Version 2 lists a cell again for each further group.
    by_corners: Option<HashMap<(Shape, [u32; 8]), DraftCell>>,
    /// The physical tags of each entity.
    entities: HashMap<Key, Vec<u64>>,
    groups: BTreeMap<Key, DraftGroup>,
}

pub(super) fn read(path: &Path, bytes: &[u8]) -> Result<Mesh, MeshError> {
    let mut reader = Reader {
        scanner: Scanner::new(bytes),
        draft: Draft::default(),
        nodes: IdMap::default(),
        cell_ids: IdMap::default(),
        cells: Vec::new(),
        by_corners: None,
        entities: HashMap::new(),
        groups: BTreeMap::new(),
    };
    reader
        .read_sections()
        .map_err(|cause| format!("{}: {cause}", reader.scanner.place()))
        .and_then(|()| reader.finish())
        .map_err(|cause| MeshError::in_file(path, cause))
}

impl Reader<'_> {
    fn read_sections(&mut self) -> Result<(), String> {
        let (mut version, mut has_elements) = (None, false);
        loop {
            let line = self.scanner.line();
            let Some(name) = line.strip_prefix(b"$") else {
                match line {
                    [] if has_elements => return Ok(()),
                    [] => return Err("the file ends without an $Elements section".into()),
                    // Gmsh itself passes over whatever stands between sections.
                    _ => continue,
                }
            };
            let section = text::name(name);
            match (section.to_lowercase().as_str(), version) {
                ("meshformat", _) => version = Some(self.read_format()?),
                ("physicalnames", _) => self.read_names()?,
                ("nodes" | "elements" | "nod", None) => {
                    return Err("$MeshFormat must come first; save the mesh in version 4.1 or 2.2".into());
                }
                ("entities", Some(4)) => self.read_entities(false)?,
                ("partitionedentities", Some(4)) => self.read_entities(true)?,
                ("nodes", Some(4)) => self.read_node_blocks()?,
                ("elements", Some(4)) => self.read_element_blocks()?,
                ("nodes", _) => self.read_node_list(false)?,
                ("parametricnodes", Some(2)) => self.read_node_list(true)?,
                ("elements", _) => self.read_element_list()?,
                _ => {
                    self.scanner.skip_section(name)?;
                    continue;
                }
            }
            has_elements |= section.eq_ignore_ascii_case("elements");
            self.scanner.end_section(&section)?;
        }
    }

    /// Returns the major version.
    fn read_format(&mut self) -> Result<u8, String> {
        let scanner = &mut self.scanner;
        scanner.binary = None;
        scanner.begin_record();
        let version = match scanner.word()? {
            b"4.1" => 4,
            b"2" | b"2.0" | b"2.1" | b"2.2" => 2,
            other => return Err(format!("version {} is not supported; save as 4.1 or 2.2", quoted(other))),
        };
        let (is_binary, size) = (scanner.id()? != 0, scanner.id()?);
        scanner.end_record()?;
        if is_binary {
            let width = match (version, size) {
                (4, 8) => 8,
                (4, 4) | (2, 8) => 4,
                _ => return Err(format!("numbers of {size} bytes are not supported")),
            };
            scanner.binary = Some(Binary { is_big_endian: false, width });
            match scanner.tag()? {
                1 => {}
                0x100_0000 => scanner.binary = Some(Binary { is_big_endian: true, width }),
                _ => return Err("the mark of a binary file's byte order is damaged".into()),
            }
        }
        self.by_corners = (version == 2).then(HashMap::new);
        Ok(version)
    }

    fn read_names(&mut self) -> Result<(), String> {
        self.scanner.as_text(|scanner| {
            scanner.begin_record();
            for _ in 0..scanner.count("names", 3)? {
                scanner.begin_record();
                let key = (scanner.id()?, scanner.tag()?);
                self.groups.entry(key).or_default().name = text::name(scanner.rest_of_line());
            }
            Ok(())
        })
    }

    fn read_node(&mut self, id: u64) -> Result<(), String> {
        let point = [self.scanner.real()?, self.scanner.real()?, self.scanner.real()?];
        let index = self.draft.add_node(id, point)?;
        if self.nodes.insert(id, index) { Ok(()) } else { Err(format!("node {id} is defined twice")) }
    }

    /// Reads the nodes that end an element's record, and adds it to the groups with these tags.
    fn read_element(&mut self, id: u64, kind: Kind, physical: &[u64]) -> Result<(), String> {
        let mut nodes = [0; Shape::Hex27.nodes()];
        let nodes = &mut nodes[..kind.nodes()];
        for node in nodes.iter_mut() {
            let node_id = self.scanner.id()?;
            let missing = || format!("element {id} uses node {node_id}, which is not defined");
            *node = self.nodes.get(node_id).ok_or_else(missing)?;
        }
        let cell = match kind {
            Kind::Cell(shape, order) => Some(self.add_cell(shape, id, nodes, order)?),
            _ => None,
        };
        for &tag in physical {
            let group = self.groups.entry((kind.dimension(), tag)).or_default();
            match kind {
                Kind::Cell(..) => group.cells.extend(cell),
                Kind::Face { corners, .. } => group.markers.push(face_key(nodes[..corners].iter().copied())),
                Kind::Line { .. } | Kind::Point => group.further_nodes.extend(&*nodes),
            }
        }
        self.scanner.end_record()
    }

    fn add_cell(&mut self, shape: Shape, id: u64, nodes: &[u32], order: &[u8]) -> Result<DraftCell, String> {
        let key = (shape, std::array::from_fn(|corner| nodes[corner % shape.corners()]));
        let cell = match self.by_corners.as_ref().and_then(|cells| cells.get(&key)) {
            Some(&cell) => cell,
            None => self.draft.add_cell(shape, id, nodes, order)?,
        };
        if let Some(cells) = &mut self.by_corners {
            cells.insert(key, cell);
        }
        if self.cell_ids.insert(id, self.cells.len() as u32) {
            self.cells.push(cell);
        } else if self.cell_ids.get(id).map(|place| self.cells[place as usize]) != Some(cell) {
            return Err(format!("element {id} is defined twice"));
        }
        Ok(cell)
    }

    /// Groups of one name become one, whatever their dimensions.
    fn finish(mut self) -> Result<Mesh, String> {
        let mut places = HashMap::new();
        for ((dimension, tag), mut group) in self.groups {
            if group.name.is_empty() {
                group.name =
                    format!("{}_{tag}", ["point", "curve", "surface", "volume"][dimension.min(3) as usize]);
            }
            let groups = &mut self.draft.groups;
            let place = *places.entry(group.name.clone()).or_insert(groups.len());
            if let Some(first) = groups.get_mut(place) {
                first.cells.extend(group.cells);
                first.markers.extend(group.markers);
                first.further_nodes.extend(group.further_nodes);
            } else {
                groups.push(group);
            }
        }
        self.draft.finish()
    }
}
