//! Walls of triangles, in metres: STELLOPT's `.dat` meshes, and STL.

mod dat;
mod stl;

use std::f64::consts::TAU;
use std::path::Path;

use crate::ReadError;
use crate::input::{self, Cause, MOST_BYTES};
use crate::space::turned;
use crate::text::Text;

/// The most triangles in a wall, copies included.
pub const MOST_TRIANGLES: usize = 10_000_000;

/// A surface of triangles, which need not be closed or face one way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wall {
    /// Finite points.
    pub vertices: Vec<[f64; 3]>,
    /// Places in `vertices`, from 0. They keep the file's order, so triangles of no area stay too.
    pub triangles: Vec<[u32; 3]>,
}

impl Wall {
    /// Reads a `.dat` mesh, or STL in text or binary. The contents tell which.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let parse = |bytes: Vec<u8>| -> Result<Self, Cause> {
            if stl::is_binary(&bytes) {
                return Ok(stl::parse_binary(&bytes)?);
            }
            Text::parse(
                &bytes,
                |text| if stl::is_text(text) { stl::parse_text(text) } else { dat::parse(text) },
            )
        };
        input::load(path, MOST_BYTES).and_then(parse).map_err(|cause| ReadError::new(path, cause))
    }

    /// The wall and its copies turned by 2πk/`copies` about z. Copy k of triangle i is triangle k·n + i.
    pub fn repeated(&self, copies: usize) -> Result<Self, String> {
        let most = (MOST_TRIANGLES / self.triangles.len().max(self.vertices.len() / 3).max(1)).max(1);
        if !(1..=most).contains(&copies) {
            return Err(format!("the limit of {MOST_TRIANGLES} triangles allows from 1 to {most} copies"));
        }
        let mut whole = Self::default();
        for copy in 0..copies {
            let (angle, first) = (TAU * copy as f64 / copies as f64, whole.vertices.len() as u32);
            whole.vertices.extend(self.vertices.iter().map(|&vertex| turned(vertex, angle)));
            whole.triangles.extend(self.triangles.iter().map(|corners| corners.map(|corner| first + corner)));
        }
        Ok(whole)
    }

    /// The corners of a triangle.
    pub fn corners(&self, triangle: usize) -> [[f64; 3]; 3] {
        self.triangles[triangle].map(|corner| self.vertices[corner as usize])
    }

    /// Where the half-plane at the toroidal angle `phi` cuts the wall, as segments between points (R, Z).
    pub fn outline(&self, phi: f64) -> Vec<[[f64; 2]; 2]> {
        // Meshes often have a seam in the plane, with vertices to either side of it by their rounding.
        let place = |&vertex| match turned(vertex, -phi) {
            [r, off, z] if off.abs() < 1e-6 * r.abs() => [r, 0.0, z],
            point => point,
        };
        let vertices: Vec<_> = self.vertices.iter().map(place).collect();
        let cut = |corners: &[u32; 3]| {
            let mut crossings = (0..3).filter_map(|edge| {
                let [a, b] = [edge, (edge + 1) % 3].map(|end| vertices[corners[end] as usize]);
                let share = a[1] / (a[1] - b[1]);
                let crossing = || [0, 2].map(|axis| (1.0 - share) * a[axis] + share * b[axis]);
                ((a[1] > 0.0) != (b[1] > 0.0)).then(crossing)
            });
            let (a, b) = (crossings.next()?, crossings.next()?);
            (a != b && a[0] >= 0.0 && b[0] >= 0.0).then_some([a, b])
        };
        self.triangles.iter().filter_map(cut).collect()
    }
}
