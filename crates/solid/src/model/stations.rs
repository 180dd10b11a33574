//! The load factors at which the path must stop.
//!
//! A step goes straight from one prescribed state to the next, so a whole turn in one step would be no motion at
//! all. Steps are therefore halved until each motion and load that uses t follows a nearly straight course.

use fieldsmith_formats::mesh::Mesh;
use fieldsmith_study::Diagnostic;

use crate::formulas::Function;
use crate::vector::Point;

/// How far a course may stray from its chord, as a share of that chord. A turn of 45° does so.
const STRAY: f64 = 0.1;
/// A jump is not followed more closely than this.
const SHORTEST: f64 = 1.0 / 256.0;
/// A course is watched at about so many nodes, and at so many load factors within a step.
const NODES: usize = 32;
const FACTORS: u32 = 12;

/// The components of a motion or a load, and the nodes that it acts on.
pub struct History<'a> {
    pub functions: Vec<&'a Function>,
    pub nodes: Vec<u32>,
}

struct Course<'a> {
    functions: Vec<&'a Function>,
    places: Vec<Point>,
}

pub fn plan<'a>(
    steps: usize,
    mesh: &Mesh,
    histories: impl Iterator<Item = History<'a>>,
) -> Result<Vec<f64>, Diagnostic> {
    let course = |History { functions, nodes }: History<'a>| {
        let watched = nodes.iter().step_by(nodes.len().div_ceil(NODES).max(1));
        Course { functions, places: watched.map(|&node| mesh.points[node as usize]).collect() }
    };
    let uses_t = |history: &History| !history.functions.iter().all(|function| function.is_ramped());
    let courses: Vec<Course> = histories.filter(uses_t).map(course).collect();
    let mut ahead: Vec<f64> = (1..=steps).rev().map(|step| step as f64 / steps as f64).collect();
    let mut stations = Vec::new();
    while let Some(&end) = ahead.last() {
        let start = stations.last().copied().unwrap_or(0.0);
        let mut bends = false;
        for course in &courses {
            bends |= course.bends(start, end)?;
        }
        if bends && end - start > SHORTEST {
            ahead.push((start + end) / 2.0);
        } else {
            stations.extend(ahead.pop());
        }
    }
    Ok(stations)
}

impl Course<'_> {
    /// The values, and their departures from each component's mean, which show a turn beside a long shift.
    fn sample(&self, factor: f64) -> Result<[Vec<f64>; 2], Diagnostic> {
        let (mut values, mut departures) = (Vec::new(), Vec::new());
        for function in &self.functions {
            // Whatever the formula says, the path starts from rest.
            let value = function.at(factor);
            let own = self.places.iter().map(|&place| if factor > 0.0 { value(place) } else { Ok(0.0) });
            let own = own.collect::<Result<Vec<f64>, _>>()?;
            let mean = own.iter().sum::<f64>() / own.len() as f64;
            departures.extend(own.iter().map(|value| value - mean));
            values.extend(own);
        }
        Ok([values, departures])
    }

    fn bends(&self, start: f64, end: f64) -> Result<bool, Diagnostic> {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let less = |a: &[f64], share: f64, b: &[f64]| {
            a.iter().zip(b).map(|(a, b)| a - share * b).collect::<Vec<_>>()
        };
        let (first, last) = (self.sample(start)?, self.sample(end)?);
        for turn in 1..=FACTORS {
            // Multiples of the golden ratio fall in step with no period.
            let between =
                self.sample(start + (end - start) * (f64::from(turn) * 0.618_033_988_75).fract())?;
            let noise = 1e-18 * dot(&between[0], &between[0]);
            for kind in 0..2 {
                let (chord, offset) =
                    (less(&last[kind], 1.0, &first[kind]), less(&between[kind], 1.0, &first[kind]));
                let span = dot(&chord, &chord);
                let along = if span > 0.0 { (dot(&offset, &chord) / span).clamp(0.0, 1.0) } else { 0.0 };
                let stray = less(&offset, along, &chord);
                if dot(&stray, &stray) > STRAY * STRAY * span + noise {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
