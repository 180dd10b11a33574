//! Follower pressure: its forces, and their derivative by the displacement. Faces are few, so the host does this.

use std::collections::HashMap;
use std::ops::Range;

use fieldsmith_formats::mesh::{Face, Mesh, Shape};
use fieldsmith_study::Diagnostic;

use super::describe_cell;
use crate::formulas::Function;
use crate::interpolation::{Sample, face_samples};
use crate::vector::{Point, add, cross, gather, largest, scaled, subtract};

/// A pressure on faces of one shape.
pub struct Pressure {
    pub function: Function,
    /// The nodes of one face after another, anticlockwise from outside.
    pub nodes: Vec<u32>,
    pub nodes_each: usize,
    samples: Vec<Sample<2>>,
}

/// A quadrature point of a deformed face.
struct Spot<'a> {
    sample: &'a Sample<2>,
    /// The pressure times the weight.
    load: f64,
    tangents: [Point; 2],
}

impl Pressure {
    /// One for each shape among some faces.
    pub fn on(faces: &[Face], function: Function, mesh: &Mesh) -> Result<Vec<Self>, Diagnostic> {
        let boundary = mesh.boundary_faces();
        if let Some(inner) = faces.iter().find(|face| boundary.binary_search(face).is_err()) {
            let cell = describe_cell(mesh, mesh.cell(inner.cell));
            return Err(Diagnostic::error(
                "a pressure acts on a face between two cells, which has no outside",
            )
            .at(function.path, format!("the first belongs to {cell}")));
        }
        let of_shape = |shape: Shape| {
            let faces = faces.iter().filter(|face| mesh.cell(face.cell).shape == shape);
            Self {
                function: function.clone(),
                nodes: faces.flat_map(|&face| mesh.face_nodes(face)).collect(),
                nodes_each: shape.face_shape().nodes(),
                samples: face_samples(shape),
            }
        };
        Ok(Shape::ALL.into_iter().map(of_shape).filter(|pressure| !pressure.nodes.is_empty()).collect())
    }

    fn faces(&self) -> Range<usize> {
        0..self.nodes.len() / self.nodes_each
    }

    /// Visits the nodes and the quadrature points of some faces.
    fn for_each_face(
        &self,
        faces: Range<usize>,
        (mesh, displacement, factor): (&Mesh, &[Point], f64),
        mut visit: impl FnMut(&[u32], &[Spot]),
    ) -> Result<(), Diagnostic> {
        let pressure = self.function.at(factor);
        let (mut positions, mut motions, mut spots) = (Vec::new(), Vec::new(), Vec::new());
        for nodes in self.nodes.chunks(self.nodes_each).take(faces.end).skip(faces.start) {
            gather(&mesh.points, nodes.iter().copied(), &mut positions);
            gather(displacement, nodes.iter().copied(), &mut motions);
            spots.clear();
            for sample in &self.samples {
                let value = if factor > 0.0 { pressure(sample.interpolate(&positions))? } else { 0.0 };
                let (before, change) = (sample.tangents(&positions), sample.tangents(&motions));
                let tangents = [0, 1].map(|direction| add(before[direction], change[direction]));
                spots.push(Spot { sample, load: sample.weight * value, tangents });
            }
            visit(nodes, &spots);
        }
        Ok(())
    }

    /// Adds f_a = −∫ p N_a n da to the nodal forces.
    pub fn add_to(
        &self,
        forces: &mut [Point],
        mesh: &Mesh,
        displacement: &[Point],
        factor: f64,
    ) -> Result<(), Diagnostic> {
        self.for_each_face(self.faces(), (mesh, displacement, factor), |nodes, spots| {
            for Spot { sample, load, tangents: [along, across] } in spots {
                for (&node, share) in nodes.iter().zip(&sample.values) {
                    let force = &mut forces[node as usize];
                    *force = subtract(*force, scaled(cross(*along, *across), load * share));
                }
            }
        })
    }

    /// The stiffness matrices of some faces at a displacement and a load factor, block by block. If `is_symmetric`,
    /// they are the upper blocks of the symmetric part, since the rest cancels between neighbours.
    pub fn matrices(
        &self,
        faces: Range<usize>,
        state: (&Mesh, &[Point], f64),
        is_symmetric: bool,
    ) -> Result<Vec<f64>, Diagnostic> {
        let mut entries = Vec::new();
        self.for_each_face(faces, state, |nodes, spots| {
            for a in 0..nodes.len() {
                for b in if is_symmetric { a } else { 0 }..nodes.len() {
                    let [x, y, z] = match is_symmetric {
                        true => scaled(subtract(coupling(spots, a, b), coupling(spots, b, a)), 0.5),
                        false => coupling(spots, a, b),
                    };
                    entries.extend([0.0, -z, y, z, 0.0, -x, -y, x, 0.0]);
                }
            }
        })?;
        Ok(entries)
    }
}

/// The vector c for which a motion δ of node b takes c × δ from the load on node a.
fn coupling(spots: &[Spot], a: usize, b: usize) -> Point {
    spots.iter().fold([0.0; 3], |sum, Spot { sample, load, tangents: [along, across] }| {
        let turn = subtract(scaled(*along, sample.slopes[1][b]), scaled(*across, sample.slopes[0][b]));
        add(sum, scaled(turn, load * sample.values[a]))
    })
}

/// Whether the stiffness of all pressures together is symmetric in the free components.
pub fn is_symmetric(pressures: &[Pressure], mesh: &Mesh, fixed: &[[bool; 3]]) -> Result<bool, Diagnostic> {
    let at_rest = vec![[0.0; 3]; if pressures.is_empty() { 0 } else { mesh.points.len() }];
    let mut is_symmetric = true;
    for factor in [0.382, 1.0] {
        let (mut excess, mut scale) = (HashMap::<(u32, u32), Point>::new(), 0.0_f64);
        for pressure in pressures {
            pressure.for_each_face(pressure.faces(), (mesh, &at_rest, factor), |nodes, spots| {
                for (a, b) in (0..nodes.len()).flat_map(|a| (0..nodes.len()).map(move |b| (a, b))) {
                    let (coupling, pair) =
                        (coupling(spots, a, b), (nodes[a].min(nodes[b]), nodes[a].max(nodes[b])));
                    scale = scale.max(largest(coupling));
                    let sum = excess.entry(pair).or_default();
                    *sum = add(*sum, coupling);
                }
            })?;
        }
        // Component k of the excess couples the two other axes.
        is_symmetric &= excess.iter().all(|(&(a, b), excess)| {
            let are_free = |i: usize, j: usize| !fixed[a as usize][i % 3] && !fixed[b as usize][j % 3];
            (0..3).all(|k| {
                excess[k].abs() <= 1e-7 * scale || !(are_free(k + 1, k + 2) || are_free(k + 2, k + 1))
            })
        });
    }
    Ok(is_symmetric)
}
