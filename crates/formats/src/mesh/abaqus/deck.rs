//! What a deck defines, before its ids and names are looked up. A deck may use an id before defining it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use crate::mesh::{MeshError, Shape, text};
use crate::text::{number, quoted};

/// A line in one of the deck's files.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) file: u32,
    pub(super) line: u32,
}

#[derive(Default)]
pub(super) struct Deck {
    pub(super) files: Vec<PathBuf>,
    /// What stands outside all parts and instances.
    pub(super) root: Part,
    pub(super) parts: Vec<Part>,
    pub(super) instances: Vec<Instance>,
    pub(super) notices: BTreeSet<String>,
    /// Both hold names in lower case.
    part_places: HashMap<String, usize>,
    instance_names: HashSet<String>,
}

impl Deck {
    pub(super) fn add_part(&mut self, part: Part) -> Result<(), String> {
        if self.part_places.insert(part.name.to_lowercase(), self.parts.len()).is_some() {
            return Err(format!("the part `{}` is defined twice", part.name));
        }
        self.parts.push(part);
        Ok(())
    }

    pub(super) fn add_instance(&mut self, own: Part, part: &str) -> Result<(), String> {
        let part = *self
            .part_places
            .get(&part.to_lowercase())
            .ok_or(format!("there is no part {}", quoted(part)))?;
        if !self.instance_names.insert(own.name.to_lowercase()) {
            return Err(format!("the instance `{}` is defined twice", own.name));
        }
        self.instances.push(Instance { part, own, ..Instance::default() });
        Ok(())
    }

    pub(super) fn error(&self, place: Place, cause: String) -> MeshError {
        MeshError::at_line(&self.files[place.file as usize], place.line as usize, cause)
    }
}

#[derive(Default)]
pub(super) struct Part {
    pub(super) name: String,
    pub(super) nodes: Vec<(u64, [f64; 3], Place)>,
    pub(super) elements: Vec<(u64, Kind, Place)>,
    /// The ids of the nodes of one element after another.
    pub(super) connectivity: Vec<u64>,
    pub(super) sets: Vec<SetDefinition>,
}

#[derive(Default)]
pub(super) struct Instance {
    /// Its place in [`Deck::parts`].
    pub(super) part: usize,
    /// Its name, and what it adds to its part.
    pub(super) own: Part,
    pub(super) translation: Option<[f64; 3]>,
    /// Two points on the axis, and the angle in degrees.
    pub(super) rotation: Option<[f64; 7]>,
}

impl Instance {
    /// Translates, and then rotates by Rodrigues' formula.
    pub(super) fn position(&self, point: [f64; 3]) -> [f64; 3] {
        let point = self.translation.map_or(point, |shift| [0, 1, 2].map(|i| point[i] + shift[i]));
        let Some(rotation) = self.rotation.filter(|rotation| rotation[6] != 0.0) else { return point };
        let axis = [0, 1, 2].map(|i| rotation[3 + i] - rotation[i]);
        let length = axis[0].hypot(axis[1]).hypot(axis[2]);
        let (axis, arm) = (axis.map(|entry| entry / length), [0, 1, 2].map(|i| point[i] - rotation[i]));
        let along: f64 = (0..3).map(|i| axis[i] * arm[i]).sum();
        let (sin, cos) = rotation[6].to_radians().sin_cos();
        [(0, 1, 2), (1, 2, 0), (2, 0, 1)].map(|(i, j, k)| {
            rotation[i]
                + arm[i] * cos
                + (axis[j] * arm[k] - axis[k] * arm[j]) * sin
                + axis[i] * along * (1.0 - cos)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Members {
    Nodes,
    Elements,
}

/// What a definition makes of its entries.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Set(Members),
    NodesOfElements,
    Surface,
}

/// Adds to the set or surface of this name.
pub(super) struct SetDefinition {
    pub(super) name: String,
    pub(super) purpose: Purpose,
    pub(super) instance: Option<String>,
    /// For a surface, an entry may name a side of its elements.
    pub(super) entries: Vec<(Entry, Option<u8>, Place)>,
}

pub(super) enum Entry {
    Id(u64),
    /// First, last and step.
    Range([u64; 3]),
    /// `set`, `instance.set` or `instance.id`.
    Name(String),
}

impl Entry {
    pub(super) fn new(field: &[u8]) -> Self {
        let id = field.first().filter(|first| first.is_ascii_digit()).and_then(|_| number::whole(field).ok());
        id.map_or_else(|| Self::Name(text::name(field)), Self::Id)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Cell(Shape),
    /// Marks a face of a cell.
    Face {
        nodes: u8,
        is_shell: bool,
    },
    /// Marks nodes.
    Line {
        nodes: u8,
    },
}

impl Kind {
    /// Also tells what is lost by reading it so. `set` is the element set that the same keyword names.
    pub(super) fn named(name: &str, set: &str) -> Result<(Self, Option<String>), String> {
        let plain = name.strip_suffix('H').unwrap_or(name);
        let plain = plain.strip_suffix('R').unwrap_or(plain);
        let face = |nodes| Self::Face { nodes, is_shell: plain.starts_with('S') };
        // Gmsh writes the edges of a geometry as trusses, in sets named so.
        let is_edge = set.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("line"));
        let kind = match plain {
            "C3D4" => Self::Cell(Shape::Tet4),
            "C3D10" => Self::Cell(Shape::Tet10),
            "C3D8" => Self::Cell(Shape::Hex8),
            "C3D20" => Self::Cell(Shape::Hex20),
            "C3D27" => Self::Cell(Shape::Hex27),
            "CPS3" | "S3" => face(3),
            "CPS4" | "S4" => face(4),
            "CPS6" | "S6" | "STRI65" => face(6),
            "CPS8" | "S8" => face(8),
            "M3D9" => face(9),
            "T3D2" if is_edge => Self::Line { nodes: 2 },
            "T3D3" if is_edge => Self::Line { nodes: 3 },
            _ => {
                return Err(format!(
                    "element type {} is not supported; use C3D4, C3D10, C3D8, C3D20 or C3D27",
                    quoted(name)
                ));
            }
        };
        let notice = match kind {
            Self::Cell(_) if plain != name => Some(format!("{name} elements are read as plain {plain}.")),
            Self::Face { is_shell: true, .. } | Self::Line { .. } => {
                Some(format!("{name} elements only mark groups, and add no stiffness."))
            }
            _ => None,
        };
        Ok((kind, notice))
    }

    pub(super) fn nodes(self) -> usize {
        match self {
            Self::Cell(shape) => shape.nodes(),
            Self::Face { nodes, .. } | Self::Line { nodes } => nodes.into(),
        }
    }
}
