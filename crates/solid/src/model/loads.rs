//! Loads, integrated with the shape functions. Dead ones keep their direction; `pressure` has the rest.

use fieldsmith_formats::mesh::{Face, Group, Mesh, Shape};
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::significant;

use super::pressure::{self, Pressure};
use super::selection::Selection;
use super::stations::History;
use crate::case::{Case, LoadCase};
use crate::formulas::{Constants, Function};
use crate::interpolation::{cell_samples, face_samples};
use crate::vector::{Point, add, cross, determinant, gather, length, scaled};

pub struct Loads {
    /// The nodal forces at t = 1 of the dead loads that grow in proportion to t.
    ramped: Vec<Point>,
    /// The other dead loads.
    varying: Vec<Dead>,
    pub pressures: Vec<Pressure>,
    /// Whether the pressures' stiffness is symmetric, as it is where no loaded patch has a free edge.
    pub is_symmetric: bool,
    /// A label for each load, with the faces or nodes that it acts on, for pictures.
    pub marks: Vec<Group>,
    /// The same in words.
    pub extents: Vec<String>,
}

enum Domain {
    Faces(Vec<Face>),
    Cells(Vec<u32>),
    Nodes(Vec<u32>),
}

struct Dead {
    domain: Domain,
    components: [Function; 3],
    /// What turns the components into a density.
    scale: f64,
}

impl Loads {
    pub fn new(
        case: &Case,
        mesh: &Mesh,
        fixed: &[[bool; 3]],
        constants: &mut Constants,
    ) -> Result<Self, Diagnostic> {
        let mut ramped = vec![[0.0; 3]; mesh.points.len()];
        let (mut varying, mut pressures, mut marks, mut extents) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (number, load) in case.loads.iter().enumerate() {
            let path = format!("loads[{number}]");
            let (key, domain) = domain(load, mesh, &path, constants)?;
            let (path, mut mark) = (format!("{path}.{key}"), Group::default());
            mark.name = format!("{}: {}", load.group, key.replace('_', " "));
            match &domain {
                Domain::Faces(faces) => mark.faces = faces.clone(),
                Domain::Nodes(nodes) => mark.nodes = nodes.clone(),
                Domain::Cells(_) => {}
            }
            marks.push(mark);
            extents.push(domain.describe(mesh)?);
            if let (Some(value), Domain::Faces(faces)) = (&load.pressure, &domain) {
                pressures.extend(Pressure::on(faces, constants.function(value, &path)?, mesh)?);
                continue;
            }
            let vector = [&load.traction, &load.force, &load.body_force].into_iter().flatten().next();
            let vector = vector.expect("a load that is no pressure has a vector");
            let [x, y, z] =
                [0, 1, 2].map(|axis| constants.function(&vector[axis], &format!("{path}[{axis}]")));
            let mut dead = Dead { domain, components: [x?, y?, z?], scale: 1.0 };
            if load.force.is_some() {
                dead.spread_evenly(mesh)?;
            }
            if dead.components.iter().all(Function::is_ramped) {
                dead.add_to(&mut ramped, mesh, 1.0)?;
            } else {
                varying.push(dead);
            }
        }
        let is_symmetric = pressure::is_symmetric(&pressures, mesh, fixed)?;
        let loads = Self { ramped, varying, pressures, is_symmetric, marks, extents };
        loads.dead(mesh, 1.0).map(|_| loads)
    }

    /// The nodal forces of all dead loads at a load factor.
    pub fn dead(&self, mesh: &Mesh, factor: f64) -> Result<Vec<Point>, Diagnostic> {
        let mut forces: Vec<Point> = self.ramped.iter().map(|&force| scaled(force, factor)).collect();
        self.varying.iter().try_for_each(|dead| dead.add_to(&mut forces, mesh, factor)).map(|()| forces)
    }

    pub fn histories<'a>(&'a self, mesh: &'a Mesh) -> impl Iterator<Item = History<'a>> {
        let dead = self.varying.iter().map(|dead| History {
            functions: dead.components.iter().collect(),
            nodes: match &dead.domain {
                Domain::Faces(faces) => {
                    faces.iter().flat_map(|&face| mesh.face_nodes(face).take(1)).collect()
                }
                Domain::Cells(cells) => cells.iter().map(|&cell| mesh.cell(cell).nodes[0]).collect(),
                Domain::Nodes(nodes) => nodes.clone(),
            },
        });
        let pressures = self.pressures.iter();
        dead.chain(
            pressures.map(|load| History { functions: vec![&load.function], nodes: load.nodes.clone() }),
        )
    }
}

/// The key of a load's one value, and where it acts.
fn domain(
    load: &LoadCase,
    mesh: &Mesh,
    path: &str,
    constants: &mut Constants,
) -> Result<(&'static str, Domain), Diagnostic> {
    let given =
        [load.traction.is_some(), load.force.is_some(), load.body_force.is_some(), load.pressure.is_some()];
    let mut keys =
        ["traction", "force", "body_force", "pressure"].into_iter().zip(given).filter(|pair| pair.1);
    let (Some((key, _)), None) = (keys.next(), keys.next()) else {
        let message = "a load needs exactly one of `traction`, `force`, `body_force` and `pressure`";
        return Err(Diagnostic::error(message).at(path, ""));
    };
    let selection = Selection::new(mesh, &load.group, load.condition.as_deref(), path, constants)?;
    let faces = || Some(selection.faces()).filter(|faces| !faces.is_empty()).map(Domain::Faces);
    let cells = || Some(selection.cells()).filter(|cells| !cells.is_empty()).map(Domain::Cells);
    let (domain, needed) = match key {
        "force" => {
            let spread = cells().filter(|_| !selection.is_skin()).or_else(faces);
            (spread.or_else(|| Some(Domain::Nodes(selection.nodes.clone()))), "nodes")
        }
        "body_force" => (cells(), "cells"),
        _ => (faces(), "faces"),
    };
    let narrowed = if load.condition.is_some() { " whose nodes all meet the condition" } else { "" };
    domain.map(|domain| (key, domain)).ok_or_else(|| {
        Diagnostic::error(format!("`{key}` acts on {needed}, and `{}` has none{narrowed}", load.group))
            .at(format!("{path}.group"), "")
            .help("`force` acts on any group, and `where` picks faces from the boundary of a group of cells")
    })
}

impl Dead {
    fn spread_evenly(&mut self, mesh: &Mesh) -> Result<(), Diagnostic> {
        if let Some(component) = self.components.iter().find(|component| !component.is_uniform()) {
            return Err(Diagnostic::error("a total force cannot depend on x, y or z")
                .at(&component.path, "")
                .help("use `traction` or `body_force`"));
        }
        self.scale = self.domain.measure(mesh)?.recip();
        Ok(())
    }

    fn add_to(&self, forces: &mut [Point], mesh: &Mesh, factor: f64) -> Result<(), Diagnostic> {
        let [x, y, z] = self.components.each_ref().map(|component| component.at(factor));
        self.domain.integrate(mesh, |place, measure, nodes, shares| {
            let force = scaled([x(place)?, y(place)?, z(place)?], measure * self.scale);
            for (&node, &share) in nodes.iter().zip(shares) {
                forces[node as usize] = add(forces[node as usize], scaled(force, share));
            }
            Ok(())
        })
    }
}

impl Domain {
    /// Its area, its volume or the number of its nodes.
    fn measure(&self, mesh: &Mesh) -> Result<f64, Diagnostic> {
        let mut total = 0.0;
        self.integrate(mesh, |_, measure, _, _| {
            total += measure;
            Ok(())
        })?;
        Ok(total)
    }

    fn describe(&self, mesh: &Mesh) -> Result<String, Diagnostic> {
        let measure = significant(self.measure(mesh)?, 6);
        Ok(match self {
            Self::Faces(faces) => format!("on {} faces, with an area of {measure}", faces.len()),
            Self::Cells(cells) => format!("on {} cells, with a volume of {measure}", cells.len()),
            Self::Nodes(nodes) => format!("on {} nodes", nodes.len()),
        })
    }

    /// Visits each quadrature point with its place, its area or volume, its nodes and their functions.
    fn integrate(
        &self,
        mesh: &Mesh,
        mut visit: impl FnMut(Point, f64, &[u32], &[f64]) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut positions = Vec::new();
        match self {
            Self::Nodes(nodes) => {
                nodes.iter().try_for_each(|&node| visit(mesh.points[node as usize], 1.0, &[node], &[1.0]))
            }
            Self::Faces(faces) => {
                let samples = Shape::ALL.map(face_samples);
                faces.iter().try_for_each(|&face| {
                    let nodes: Vec<u32> = mesh.face_nodes(face).collect();
                    gather(&mesh.points, nodes.iter().copied(), &mut positions);
                    samples[mesh.cell(face.cell).shape as usize].iter().try_for_each(|sample| {
                        let [along, across] = sample.tangents(&positions);
                        let area = sample.weight * length(cross(along, across));
                        visit(sample.interpolate(&positions), area, &nodes, &sample.values)
                    })
                })
            }
            Self::Cells(cells) => {
                let samples = Shape::ALL.map(cell_samples);
                cells.iter().map(|&cell| mesh.cell(cell)).try_for_each(|cell| {
                    gather(&mesh.points, cell.nodes.iter().copied(), &mut positions);
                    samples[cell.shape as usize].iter().try_for_each(|sample| {
                        let volume = sample.weight * determinant(sample.tangents(&positions));
                        visit(sample.interpolate(&positions), volume, cell.nodes, &sample.values)
                    })
                })
            }
        }
    }
}
