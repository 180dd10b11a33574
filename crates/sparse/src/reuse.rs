//! When coarse levels formed for an earlier matrix are still good enough.

use crate::graph::Graph;

/// Forming the coarse levels takes about as long as this many iterations on a CPU.
const REBUILD: f64 = 10.0;
/// Once a body has turned by this angle, in radians, its old rigid motions strain it and iterations double.
const TURNED: f64 = 0.03;

/// Compares solves on old levels with the last solve on new ones.
#[derive(Default)]
pub struct Reuse {
    /// Iterations for each unit of [`effort`] on new levels; `None` while there are none worth keeping.
    pace: Option<f64>,
    /// Iterations lost to old levels since they were formed.
    lost: f64,
    /// The positions for which they were formed.
    shape: Vec<[f64; 3]>,
}

/// The digits to gain, and one more for the slow start of an iteration.
fn effort(tolerance: f64) -> f64 {
    1.0 - tolerance.log10()
}

impl Reuse {
    /// Notes that levels have been formed for these positions.
    pub fn formed(&mut self, positions: &[[f64; 3]]) {
        *self = Self { pace: None, lost: 0.0, shape: positions.to_vec() };
    }

    /// What it knows besides the positions.
    pub fn counts(&self) -> (Option<f64>, f64) {
        (self.pace, self.lost)
    }

    pub fn set_counts(&mut self, counts: (Option<f64>, f64)) {
        (self.pace, self.lost) = counts;
    }

    /// Gives up the levels if the body has turned too far, judged by the line from each node to one neighbour.
    pub fn moved(&mut self, neighbours: &Graph, positions: &[[f64; 3]]) {
        let (mut changes, mut lengths) = (0.0, 0.0);
        for (node, (before, now)) in self.shape.iter().zip(positions).enumerate() {
            let other = neighbours.row(node)[0] as usize;
            for axis in 0..3 {
                let line = self.shape[other][axis] - before[axis];
                changes += (positions[other][axis] - now[axis] - line).powi(2);
                lengths += line * line;
            }
        }
        self.pace = self.pace.filter(|_| changes <= TURNED * TURNED * lengths);
    }

    /// The iterations to grant the old levels, or `None` to form new ones at once.
    pub fn allowance(&self, tolerance: f64) -> Option<usize> {
        let pace = self.pace.filter(|_| self.lost < REBUILD)?;
        Some((1.2 * pace * effort(tolerance) + REBUILD) as usize)
    }

    /// Notes a solve that converged, or with `None` one that did not.
    pub fn note(&mut self, levels_were_new: bool, iterations: Option<usize>, tolerance: f64) {
        match (iterations, self.pace) {
            (Some(iterations), Some(pace)) if !levels_were_new => {
                self.lost += (iterations as f64 - pace * effort(tolerance)).max(0.0);
            }
            _ => self.pace = iterations.map(|count| count as f64 / effort(tolerance)),
        }
    }
}
