//! Finds motions that strain nothing and that no constraint resists.
//!
//! Cells that share faces make a rigid *body*, with six motions. Bodies that share only nodes make an *assembly*,
//! which may be a hinge. Each prescribed component and each shared node is an equation in those motions, and a
//! motion is free if elimination finds no pivot for it.

use std::collections::BTreeMap;

use fieldsmith_formats::mesh::Mesh;
use fieldsmith_study::Diagnostic;

use super::describe_cell;
use crate::vector::{AXIS_NAMES, Point, add, cross, describe, diameter, length, scaled, subtract};

/// An assembly of more bodies, such as a cloud of voxels, is taken as one.
const MOST_BODIES: usize = 100;
/// The square of the shortest lever that holds a rotation, as a share of the assembly's size.
const PIVOT: f64 = 1e-12;

/// Sets, each known by its lowest member.
struct Sets(Vec<u32>);

impl Sets {
    fn new(members: usize) -> Self {
        Self((0..members as u32).collect())
    }

    fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

pub fn refuse_free_motions(mesh: &Mesh, fixed: &[[bool; 3]]) -> Result<(), Diagnostic> {
    let mut bodies = Sets::new(mesh.cell_count());
    mesh.for_each_shared_face(|a, b| bodies.join(a, b));
    // One body of each node, and the further bodies of those that have several.
    let (mut body_of, mut joints) = (vec![u32::MAX; mesh.points.len()], Vec::new());
    for (index, cell) in (0..).zip(mesh.cells()) {
        let body = bodies.find(index);
        for &node in cell.nodes {
            match body_of[node as usize] {
                u32::MAX => body_of[node as usize] = body,
                first if first != body => joints.push((node, body)),
                _ => {}
            }
        }
    }
    joints.sort_unstable();
    joints.dedup();
    joints.iter().for_each(|&(node, body)| bodies.join(body_of[node as usize], body));

    let mut assemblies = BTreeMap::<u32, Assembly>::new();
    for (node, &body) in (0..).zip(&body_of) {
        assemblies.entry(bodies.find(body)).or_default().nodes.push((node, body));
    }
    for (node, body) in joints {
        assemblies.entry(bodies.find(body)).or_default().joints.push((node, [body_of[node as usize], body]));
    }
    for assembly in assemblies.values() {
        let Some((body, motions)) = assembly.free_motions(mesh, fixed) else { continue };
        let is_whole = assemblies.len() == 1 && assembly.joints.is_empty();
        let subject = if is_whole {
            "the part".into()
        } else {
            format!("the body with {}", describe_cell(mesh, mesh.cell(body)))
        };
        let mut error = Diagnostic::error(format!("{subject} is free to move: {}", motions.join(", ")))
            .at("constraints", "nothing here holds these rigid motions");
        if !assembly.joints.is_empty() {
            error = error.note("bodies that share only nodes or edges are hinged");
        } else if !is_whole {
            error = error.note(format!("the mesh has {} bodies that share no nodes", assemblies.len()));
        }
        return Err(error.help("constrain more components; `where` can pick a single node to pin"));
    }
    Ok(())
}

#[derive(Default)]
struct Assembly {
    /// Each with one of its bodies.
    nodes: Vec<(u32, u32)>,
    /// Nodes, with two bodies that meet there.
    joints: Vec<(u32, [u32; 2])>,
}

impl Assembly {
    /// The first body that can move, with its motions.
    fn free_motions(&self, mesh: &Mesh, fixed: &[[bool; 3]]) -> Option<(u32, Vec<String>)> {
        let mut bodies: Vec<u32> =
            self.joints.iter().flat_map(|joint| joint.1).chain([self.nodes[0].1]).collect();
        bodies.sort_unstable();
        bodies.dedup();
        if bodies.len() > MOST_BODIES {
            bodies.truncate(1);
        }
        let position = |node: u32| mesh.points[node as usize];
        let positions = || self.nodes.iter().map(|&(node, _)| position(node));
        let centre = scaled(positions().fold([0.0; 3], add), 1.0 / self.nodes.len() as f64);
        let (size, unknowns) = (diameter(positions()), 6 * bodies.len());
        // How each motion of a body moves one component of a node.
        let terms = |body: u32, node: u32, axis: usize, sign: f64| {
            let along: Point = [0, 1, 2].map(|other| if other == axis { sign } else { 0.0 });
            let lever = cross(scaled(subtract(position(node), centre), size.recip()), along);
            (6 * bodies.binary_search(&body).unwrap_or(0)..).zip(along.into_iter().chain(lever))
        };
        let mut normal = vec![vec![0.0; unknowns]; unknowns];
        let mut equate = |terms: Vec<(usize, f64)>| {
            terms
                .iter()
                .for_each(|&(row, a)| terms.iter().for_each(|&(column, b)| normal[row][column] += a * b));
        };
        for axis in [0, 1, 2] {
            for &(node, body) in self.nodes.iter().filter(|(node, _)| fixed[*node as usize][axis]) {
                equate(terms(body, node, axis, 1.0).collect());
            }
            for &(node, [a, b]) in self.joints.iter().filter(|_| bodies.len() > 1) {
                equate(terms(a, node, axis, 1.0).chain(terms(b, node, axis, -1.0)).collect());
            }
        }
        let free = null_vectors(normal);
        let body = free.first()?.0 / 6;
        let own = free.iter().filter(|(unknown, _)| unknown / 6 == body);
        Some((
            bodies[body],
            own.map(|(unknown, vector)| name(unknown % 6, &vector[6 * body..][..6])).collect(),
        ))
    }
}

/// Each unknown of a semidefinite matrix that has no pivot, with the null vector in which it is 1 and all later
/// unknowns are 0.
fn null_vectors(mut matrix: Vec<Vec<f64>>) -> Vec<(usize, Vec<f64>)> {
    let size = matrix.len();
    let least = PIVOT * (0..size).map(|k| matrix[k][k]).fold(1.0, f64::max);
    let mut found = Vec::new();
    for k in 0..size {
        let (upper, lower) = matrix.split_at_mut(k + 1);
        if upper[k][k] > least {
            for row in lower {
                let multiple = row[k] / upper[k][k];
                row.iter_mut().zip(&upper[k]).skip(k).for_each(|(entry, above)| *entry -= multiple * above);
            }
            continue;
        }
        let mut vector = vec![0.0; size];
        vector[k] = 1.0;
        for (j, row) in upper.iter().enumerate().rev().filter(|(j, row)| row[*j] > least) {
            vector[j] = -(j + 1..=k).map(|later| row[later] * vector[later]).sum::<f64>() / row[j];
        }
        found.push((k, vector));
    }
    found
}

fn name(unknown: usize, motion: &[f64]) -> String {
    if unknown < 3 {
        return format!("translation along {}", AXIS_NAMES[unknown]);
    }
    let axis = [motion[3], motion[4], motion[5]];
    match length(axis) - 1.0 < 1e-9 {
        true => format!("rotation about {}", AXIS_NAMES[unknown - 3]),
        false => format!("rotation about the direction {}", describe(scaled(axis, length(axis).recip()))),
    }
}
