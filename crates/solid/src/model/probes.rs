//! Named points, each found in a cell.

use fieldsmith_formats::mesh::{Cell, Mesh};
use fieldsmith_study::{Diagnostic, quote_key};
use rayon::prelude::*;

use crate::case::Case;
use crate::formulas::Constants;
use crate::interpolation::{Sample, centre, excess};
use crate::vector::{
    Point, add, bounds, cross, describe, determinant, dot, gather, largest, scaled, subtract,
};

/// A point may lie outside a cell by this share of its size, as one on a curved surface does.
const NEAR: f64 = 0.05;
const MOST_POINTS: usize = 1000;

pub struct Probe {
    pub name: String,
    /// The nodes of its cell, with their functions' values.
    pub weights: Vec<(u32, f64)>,
}

impl Probe {
    pub fn sample(&self, vector: &[Point]) -> Point {
        self.weights
            .iter()
            .fold([0.0; 3], |sum, &(node, weight)| add(sum, scaled(vector[node as usize], weight)))
    }
}

pub fn locate(case: &Case, mesh: &Mesh, constants: &mut Constants) -> Result<Vec<Probe>, Diagnostic> {
    if case.points.len() > MOST_POINTS {
        return Err(
            Diagnostic::error(format!("there are more than {MOST_POINTS} points")).at_key("points", "")
        );
    }
    let paths: Vec<String> = case.points.keys().map(|name| format!("points.{}", quote_key(name))).collect();
    let places = case.points.values().zip(&paths).map(|(place, path)| constants.vector(place, path));
    let places = places.collect::<Result<Vec<Point>, _>>()?;
    let cells = if places.is_empty() { 0 } else { mesh.cell_count() as u32 };
    // Each point with a cell that may hold it, how far outside that it lies, and where.
    let mut candidates: Vec<(usize, u32, f64, Point)> = (0..cells)
        .into_par_iter()
        .flat_map_iter(|index| {
            let cell = mesh.cell(index);
            let [low, high] = bounds(cell.nodes.iter().map(|&node| mesh.points[node as usize]));
            let margin = 0.25 * largest(subtract(high, low));
            let is_near = move |place: &Point| {
                (0..3).all(|i| low[i] - margin <= place[i] && place[i] <= high[i] + margin)
            };
            places.iter().enumerate().filter(move |(_, place)| is_near(place)).filter_map(
                move |(point, &place)| {
                    invert(mesh, cell, place).map(|at| (point, index, excess(cell.shape, at), at))
                },
            )
        })
        .collect();
    candidates.sort_by(|a, b| a.2.total_cmp(&b.2));

    let probe = |(point, name): (usize, &String)| {
        let Some(&(_, cell, _, at)) = candidates.iter().find(|found| found.0 == point && found.2 <= NEAR)
        else {
            let [low, high] = bounds(mesh.points.iter().copied()).map(describe);
            return Err(Diagnostic::error(format!("the point `{name}` lies outside the mesh"))
                .at(&paths[point], "")
                .note(format!("the mesh reaches from {low} to {high}")));
        };
        let Cell { shape, nodes, .. } = mesh.cell(cell);
        Ok(Probe {
            name: name.clone(),
            weights: nodes.iter().copied().zip(Sample::at(shape, at).values).collect(),
        })
    };
    case.points.keys().enumerate().map(probe).collect()
}

/// Where a place lies in a cell's parent, by Newton's method.
fn invert(mesh: &Mesh, cell: Cell, place: Point) -> Option<Point> {
    let (mut offsets, mut at) = (Vec::new(), centre(cell.shape));
    gather(&mesh.points, cell.nodes.iter().copied(), &mut offsets);
    offsets.iter_mut().for_each(|position| *position = subtract(*position, place));
    for _ in 0..30 {
        let sample = Sample::at(cell.shape, at);
        let (miss, tangents) = (sample.interpolate(&offsets), sample.tangents(&offsets));
        if largest(miss) <= 1e-14 * largest(offsets.iter().flatten().copied()) {
            return Some(at);
        }
        let step = [0, 1, 2].map(|k| dot(miss, cross(tangents[(k + 1) % 3], tangents[(k + 2) % 3])));
        at = subtract(at, scaled(step, determinant(tangents).recip()));
        if !at.iter().all(|coordinate| coordinate.abs() < 10.0) {
            break;
        }
    }
    None
}
