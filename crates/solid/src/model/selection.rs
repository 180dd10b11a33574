//! The part of a mesh that a material, a constraint or a load applies to.

use std::borrow::Cow;

use fieldsmith_formats::mesh::{Face, Group, Mesh};
use fieldsmith_study::field::Expression;
use fieldsmith_study::{Diagnostic, nearest};

use crate::formulas::Constants;

/// The name for all cells, unless the mesh has a group of that name.
const EVERYTHING: &str = "all";

/// Finds a group. `blame` points the error at the place where its name stands.
pub fn group<'a>(
    mesh: &'a Mesh,
    name: &str,
    blame: impl FnOnce(Diagnostic) -> Diagnostic,
) -> Result<Cow<'a, Group>, Diagnostic> {
    match mesh.group(name) {
        Ok(group) => Ok(Cow::Borrowed(group)),
        Err(_) if name == EVERYTHING => {
            let cells = (0..mesh.cell_count() as u32).collect();
            Ok(Cow::Owned(Group { name: name.into(), cells, ..Group::default() }))
        }
        Err(unknown) => {
            let help = match nearest(name, unknown.known.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("`{EVERYTHING}` stands for the whole mesh"),
            };
            Err(blame(Diagnostic::error(unknown.to_string())).help(help))
        }
    }
}

/// A group, narrowed by a condition on its nodes.
pub struct Selection<'a> {
    mesh: &'a Mesh,
    group: Cow<'a, Group>,
    is_narrowed: bool,
    /// Ascending, and never empty.
    pub nodes: Vec<u32>,
}

impl<'a> Selection<'a> {
    /// From the keys `group` and `where` of the table at `path`.
    pub fn new(
        mesh: &'a Mesh,
        name: &str,
        condition: Option<&str>,
        path: &str,
        constants: &mut Constants,
    ) -> Result<Self, Diagnostic> {
        let group = group(mesh, name, |error| error.at(format!("{path}.group"), ""))?;
        let mut nodes = mesh.group_nodes(&group);
        if nodes.is_empty() {
            return Err(
                Diagnostic::error(format!("the group `{name}` is empty")).at(format!("{path}.group"), "")
            );
        }
        if let Some(condition) = condition {
            let path = format!("{path}.where");
            let function = constants.function(&Expression::Formula(condition.into()), &path)?;
            if !function.is_ramped() {
                return Err(Diagnostic::error("a condition cannot use the load factor t").at(path, ""));
            }
            let holds = function.at(1.0);
            let kept = |node: u32| match holds(mesh.points[node as usize])? {
                0.0 => Ok(None),
                1.0 => Ok(Some(node)),
                _ => {
                    Err(Diagnostic::error("`where` must be a condition").at(&path, "compare with <, > or =="))
                }
            };
            nodes = nodes
                .into_iter()
                .flat_map(|node| kept(node).transpose())
                .collect::<Result<_, Diagnostic>>()?;
            if nodes.is_empty() {
                return Err(Diagnostic::error(format!("no node of `{name}` meets the condition"))
                    .at(path, "")
                    .help("allow for rounding, as in abs(x - 1) < 1e-6"));
            }
        }
        Ok(Self { mesh, group, is_narrowed: condition.is_some(), nodes })
    }

    fn holds(&self, mut nodes: impl Iterator<Item = u32>) -> bool {
        !self.is_narrowed || nodes.all(|node| self.nodes.binary_search(&node).is_ok())
    }

    pub fn cells(&self) -> Vec<u32> {
        let is_kept = |cell: &u32| self.holds(self.mesh.cell(*cell).nodes.iter().copied());
        self.group.cells.iter().copied().filter(is_kept).collect()
    }

    /// Whether the group's nodes are only a part of those of its cells. Abaqus/CAE writes a picked face, edge or
    /// vertex so, with the cells that touch it.
    pub fn is_skin(&self) -> bool {
        let Group { cells, nodes, .. } = &*self.group;
        let is_left_out = |node: &u32| nodes.binary_search(node).is_err();
        !nodes.is_empty() && cells.iter().any(|&cell| self.mesh.cell(cell).nodes.iter().any(is_left_out))
    }

    /// A group of cells has faces only under a condition, which then picks among those of the boundary.
    pub fn faces(&self) -> Vec<Face> {
        let Group { cells, faces, .. } = &*self.group;
        let mut faces = match (cells.is_empty() || !faces.is_empty() || self.is_skin(), self.is_narrowed) {
            (true, _) => self.mesh.group_faces(&self.group),
            (false, true) => self.mesh.boundary_faces(),
            (false, false) => Vec::new(),
        };
        faces.retain(|&face| self.holds(self.mesh.face_nodes(face)));
        faces
    }
}
