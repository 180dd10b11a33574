//! From coils to the sources of a sum, and how many nodes a smooth coil needs.
//!
//! At a distance ρ from a curve r(t), the trapezoid rule on N nodes errs by about exp(−N ρ / |r′|).

use std::f64::consts::TAU;

use fieldsmith_formats::coils::{Coil, FourierCurve, Shape};

use crate::field::Wires;
use crate::space::{Point, distance, norm};

const MOST_CHOSEN_NODES: f64 = 4096.0;

/// Lines are expected to stay this share of a coil's mean radius of curvature away from it.
const CLEARANCE: f64 = 0.3;

/// Of listed points, at most about this many are measured against each coil.
const MOST_MEASURED: usize = 2000;

#[derive(Clone, Copy)]
pub struct Nodes<'a> {
    /// What the case asks for.
    pub given: Option<usize>,
    pub tolerance: f64,
    /// Points at which the tolerance should hold, however near they are.
    pub at: &'a [Point],
    /// Multiplies the number.
    pub refinement: usize,
}

pub fn wires<'a>(coils: impl IntoIterator<Item = &'a Coil>, nodes: Nodes) -> Wires {
    let mut wires = Wires::default();
    for Coil { current, shape, .. } in coils {
        match shape {
            Shape::Polyline(points) => wires.polylines.push((points.clone(), *current)),
            Shape::Circle { radius, height } => wires.circles.push(([*radius, *height], *current)),
            Shape::Fourier(curve) => wires.quadratures.push((nodes.on(curve), *current)),
        }
    }
    wires
}

fn equal_steps(count: usize) -> Vec<f64> {
    (0..count).map(|node| TAU * node as f64 / count as f64).collect()
}

impl Nodes<'_> {
    fn on(&self, curve: &FourierCurve) -> Vec<[Point; 2]> {
        let times = match (self.given, &curve.nodes) {
            (None, Some(own)) if self.refinement == 1 => own.clone(),
            (given, own) => {
                let count = given.or(own.as_ref().map(Vec::len)).unwrap_or_else(|| self.enough_for(curve));
                equal_steps(count * self.refinement)
            }
        };
        let weight = TAU / times.len() as f64;
        times
            .into_iter()
            .map(|t| curve.at(t))
            .map(|(place, rate)| [place, rate.map(|part| part * weight)])
            .collect()
    }

    fn enough_for(&self, curve: &FourierCurve) -> usize {
        let count = (8 * curve.order()).clamp(256, MOST_CHOSEN_NODES as usize);
        let samples: Vec<(Point, Point)> = equal_steps(count).into_iter().map(|t| curve.at(t)).collect();
        let speeds = || samples.iter().map(|&(_, rate)| norm(rate));
        let length = speeds().sum::<f64>() * TAU / count as f64;
        let heading =
            |at: usize| samples[at % count].1.map(|part| part / norm(samples[at % count].1).max(1e-300));
        let turning: f64 = (0..count).map(|at| distance(heading(at), heading(at + 1))).sum();

        let points = self.at.iter().step_by(self.at.len() / MOST_MEASURED + 1);
        let gaps = points.flat_map(|&point| samples.iter().map(move |&(place, _)| distance(point, place)));
        // The curve may pass between two samples, and beside a bend the error falls more slowly.
        let gap = gaps.fold(f64::INFINITY, f64::min).powi(2) - (0.5 * length / count as f64).powi(2);
        let clearance = (CLEARANCE * length / turning).min(0.8 * gap.max(0.0).sqrt());
        let needed = -self.tolerance.ln() * speeds().fold(0.0, f64::max) / clearance;
        (needed.max(2.0 * curve.order() as f64).min(MOST_CHOSEN_NODES) as usize).next_multiple_of(8).max(16)
    }
}
