//! When coarse levels formed for an earlier matrix are still good enough.

/// Forming the coarse levels takes about as long as this many iterations on a CPU.
const REBUILD: f64 = 10.0;

/// Compares solves on old levels with the last solve on new ones.
#[derive(Default)]
pub struct Reuse {
    /// Iterations for each unit of [`effort`] on new levels; `None` while there are none worth keeping.
    pace: Option<f64>,
    /// Iterations lost to old levels since they were formed.
    lost: f64,
}

/// The digits to gain, and one more for the slow start of an iteration.
fn effort(tolerance: f64) -> f64 {
    1.0 - tolerance.log10()
}

impl Reuse {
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
            _ => *self = Self { pace: iterations.map(|count| count as f64 / effort(tolerance)), lost: 0.0 },
        }
    }
}
