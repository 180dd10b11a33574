//! Prescribed displacements, and the reactions that they cause.

use std::collections::{BTreeMap, HashMap};

use fieldsmith_formats::mesh::{Group, Mesh};
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::significant;

use super::selection::Selection;
use super::stations::History;
use crate::case::{Case, Components};
use crate::formulas::{Constants, Function};
use crate::vector::{AXIS_NAMES, Point, add, cross, describe};

/// Constraints that share a node are compared at these load factors, most of which are no simple fractions.
const COMPARED_AT: [f64; 4] = [1.0, 0.809, 0.5, 0.236];

struct Constraint {
    nodes: Vec<u32>,
    components: [Option<Function>; 3],
}

/// The constraints under one name.
pub struct Support {
    pub name: String,
    /// Its nodes, with the components that it holds at each.
    pub held: Vec<(u32, [bool; 3])>,
}

pub struct Constraints {
    list: Vec<Constraint>,
    pub supports: Vec<Support>,
    /// The prescribed components of each node.
    pub fixed: Vec<[bool; 3]>,
    /// A label for each constraint, with its faces or nodes, for pictures.
    pub marks: Vec<Group>,
}

impl Constraints {
    pub fn new(case: &Case, mesh: &Mesh, constants: &mut Constants) -> Result<Self, Diagnostic> {
        let (mut list, mut marks, mut fixed) = (Vec::new(), Vec::new(), vec![[false; 3]; mesh.points.len()]);
        let (mut names, mut held) = (Vec::new(), HashMap::<_, BTreeMap<u32, [bool; 3]>>::new());
        for (number, constraint) in case.constraints.iter().enumerate() {
            let path = format!("constraints[{number}]");
            let selection =
                Selection::new(mesh, &constraint.group, constraint.condition.as_deref(), &path, constants)?;
            let Components { x, y, z } = &constraint.displacement;
            let [x, y, z] = [(x, "x"), (y, "y"), (z, "z")].map(|(value, axis)| {
                value
                    .as_ref()
                    .map(|value| constants.function(value, &format!("{path}.displacement.{axis}")))
                    .transpose()
            });
            let components = [x?, y?, z?];
            if components.iter().all(Option::is_none) {
                return Err(Diagnostic::error("a constraint needs at least one of `x`, `y` and `z`")
                    .at(format!("{path}.displacement"), ""));
            }
            let name = constraint.name.as_ref().unwrap_or(&constraint.group);
            let axes: Vec<_> =
                (0..3).filter(|&axis| components[axis].is_some()).map(|axis| AXIS_NAMES[axis]).collect();
            let (faces, nodes) = (selection.faces(), selection.nodes);
            let label = format!("{}: {} prescribed", constraint.group, axes.join(", "));
            marks.push(Group { name: label, cells: Vec::new(), faces, nodes: nodes.clone() });
            let support = held.entry(name).or_insert_with(|| {
                names.push(name);
                BTreeMap::new()
            });
            for (&node, axis) in nodes.iter().flat_map(|node| (0..3).map(move |axis| (node, axis))) {
                fixed[node as usize][axis] |= components[axis].is_some();
                support.entry(node).or_default()[axis] |= components[axis].is_some();
            }
            list.push(Constraint { nodes, components });
        }
        let support = |name: &String| Support {
            name: name.clone(),
            held: held.remove(name).into_iter().flatten().collect(),
        };
        let constraints = Self { list, supports: names.into_iter().map(support).collect(), fixed, marks };
        constraints.refuse_conflicts(mesh).map(|()| constraints)
    }

    /// Calls `visit` with each function and each node, axis and value that it prescribes at a load factor.
    fn for_each<'a>(
        &'a self,
        mesh: &Mesh,
        factor: f64,
        mut visit: impl FnMut(&'a Function, usize, usize, f64),
    ) -> Result<(), Diagnostic> {
        for Constraint { nodes, components } in &self.list {
            for (axis, function) in components.iter().enumerate() {
                let Some(function) = function else { continue };
                let value = function.at(factor);
                for &node in nodes {
                    visit(function, node as usize, axis, value(mesh.points[node as usize])?);
                }
            }
        }
        Ok(())
    }

    fn refuse_conflicts(&self, mesh: &Mesh) -> Result<(), Diagnostic> {
        let (mut largest, mut worst) = (0.0_f64, (0.0, None));
        for factor in COMPARED_AT {
            let mut earlier = HashMap::new();
            self.for_each(mesh, factor, |function, node, axis, value| {
                largest = largest.max(value.abs());
                let other = *earlier.entry((node, axis)).or_insert((function, value));
                if (value - other.1).abs() > worst.0 {
                    worst = ((value - other.1).abs(), Some((factor, node, axis, [(function, value), other])));
                }
            })?;
        }
        // Formulas that agree may still round differently, and mesh files round positions.
        let Some((factor, node, axis, sides)) = worst.1.filter(|_| worst.0 > 1e-7 * largest) else {
            return Ok(());
        };
        let (id, place) = (mesh.node_ids[node], describe(mesh.points[node]));
        let message =
            format!("two constraints conflict over the {} displacement of node {id}", AXIS_NAMES[axis]);
        let error = Diagnostic::error(message).note(format!("the node is at {place}, and t is {factor}"));
        Err(sides.into_iter().fold(error, |error, (function, value)| {
            error.at(&function.path, format!("this gives {}", significant(value, 9)))
        }))
    }

    /// Overwrites the prescribed components of a displacement.
    pub fn prescribe(&self, mesh: &Mesh, factor: f64, displacement: &mut [Point]) -> Result<(), Diagnostic> {
        self.for_each(mesh, factor, |_, node, axis, value| displacement[node][axis] = value)
    }

    pub fn histories(&self) -> impl Iterator<Item = History<'_>> {
        self.list.iter().map(|constraint| History {
            functions: constraint.components.iter().flatten().collect(),
            nodes: constraint.nodes.clone(),
        })
    }
}

impl Support {
    /// The force, and the moment about the origin, from the internal less the external forces.
    pub fn reaction(&self, mesh: &Mesh, displacement: &[Point], imbalance: &[Point]) -> [Point; 2] {
        self.held.iter().fold([[0.0; 3]; 2], |[total, moment], &(node, held)| {
            let node = node as usize;
            let force = [0, 1, 2].map(|axis| if held[axis] { imbalance[node][axis] } else { 0.0 });
            [add(total, force), add(moment, cross(add(mesh.points[node], displacement[node]), force))]
        })
    }
}
