//! The boundary of a mesh with its edges, and its image under a projection.

use super::depth::DepthBuffer;
use super::patch::{Patch, Vector, dot};
use super::view::Projection;
use crate::mesh::{Face, Mesh};

/// Faces that meet at more than 35° make a feature of the part.
const SMOOTH_COSINE: f64 = 0.82;
/// In pixels.
const PIECE_LENGTH: f64 = 10.0;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The faces on both sides, by their place in the skin.
    faces: [usize; 2],
    /// Which edge of the first face it is.
    number: usize,
    pub(super) is_feature: bool,
}

pub(super) struct Skin<'a> {
    pub(super) mesh: &'a Mesh,
    pub(super) faces: Vec<Face>,
    pub(super) nodes: Vec<u32>,
    pub(super) edges: Vec<Edge>,
}

impl<'a> Skin<'a> {
    pub(super) fn new(mesh: &'a Mesh) -> Self {
        let faces = mesh.boundary_faces();
        let mut sides = Vec::new();
        for (place, &face) in faces.iter().enumerate() {
            let corners = mesh.face_nodes(face).take(mesh.face_shape(face).corners());
            for (number, (from, to)) in corners.clone().zip(corners.cycle().skip(1)).enumerate() {
                sides.push(([from.min(to), from.max(to)], place, number));
            }
        }
        sides.sort_unstable();
        let normal = |&(_, place, number): &([u32; 2], usize, usize)| {
            let points = mesh.face_nodes(faces[place]).map(|node| mesh.points[node as usize]);
            let patch = Patch::new(mesh.face_shape(faces[place]), points);
            patch.normal(patch.on_edge(number, 0.5))
        };
        let edges = sides.chunk_by(|a, b| a.0 == b.0).map(|sides| Edge {
            faces: [sides[0].1, sides[sides.len() - 1].1],
            number: sides[0].2,
            is_feature: sides.len() != 2 || dot(normal(&sides[0]), normal(&sides[1])) < SMOOTH_COSINE,
        });
        let edges = edges.collect();
        let mut nodes: Vec<u32> = faces.iter().flat_map(|&face| mesh.face_nodes(face)).collect();
        nodes.sort_unstable();
        nodes.dedup();
        Self { mesh, faces, nodes, edges }
    }
}

/// A skin with its nodes at `points`, as one projection shows it.
#[derive(Clone, Copy)]
pub(super) struct Image<'a> {
    pub(super) skin: &'a Skin<'a>,
    pub(super) points: &'a [Vector],
    pub(super) projection: &'a Projection,
}

impl Image<'_> {
    fn patch(&self, place: usize, value: impl Fn(u32) -> f64) -> Patch<4> {
        let (mesh, face) = (self.skin.mesh, self.skin.faces[place]);
        let nodes = mesh.face_nodes(face).map(|node| {
            let [x, y, z] = self.projection.of(self.points[node as usize]);
            [x, y, z, value(node)]
        });
        Patch::new(mesh.face_shape(face), nodes)
    }

    /// `value` is given the place of a face in the skin, and one of its nodes.
    pub(super) fn render(&self, value: impl Fn(usize, u32) -> f64) -> DepthBuffer {
        let mut buffer = DepthBuffer::new(self.projection.size);
        for place in 0..self.skin.faces.len() {
            let patch = self.patch(place, |node| value(place, node));
            patch.for_each_triangle(patch.pieces(PIECE_LENGTH), |triangle| buffer.fill(triangle));
        }
        buffer
    }

    /// The stretches of these edges that nothing hides, in pixels, with NaN between them.
    pub(super) fn trace<'e>(
        &self,
        edges: impl Iterator<Item = &'e Edge>,
        covers: &[&DepthBuffer],
    ) -> Vec<[f64; 2]> {
        let mut line = Vec::new();
        for edge in edges {
            let patches = edge.faces.map(|place| self.patch(place, |_| 0.0));
            // Where a part is thinner than a pixel, depth cannot tell its back from its front.
            if patches.iter().all(|patch| patch.normal([0.4; 2])[2] < -0.1) {
                continue;
            }
            let at = |share| patches[0].at(patches[0].on_edge(edge.number, share));
            let (from, to) = (at(0.0), at(1.0));
            let steps = (((to[0] - from[0]).hypot(to[1] - from[1]) / 4.0) as usize).clamp(2, 400);
            for [x, y, z, _] in (0..=steps).map(|step| at(step as f64 / steps as f64)) {
                let is_hidden = covers.iter().any(|cover| cover.hides([x, y, z]));
                line.push(if is_hidden { [f64::NAN; 2] } else { [x, y] });
            }
            line.push([f64::NAN; 2]);
        }
        line
    }
}
