//! Preconditioned conjugate gradients, and the eigenvalue that their coefficients reveal.

use super::{Guide, Krylov, Outcome, Stop};
use crate::error::Result;

/// The coefficients of one iteration: `direction = preconditioned + beta direction`, `solution += alpha direction`.
struct Step {
    alpha: f64,
    beta: f64,
}

impl Krylov {
    /// For a symmetric matrix. If the very first direction has negative curvature, the solution moves along it.
    pub fn conjugate_gradients(&self, guide: Guide) -> Result<Outcome> {
        let mut steps = Vec::new();
        let stop = self.descend(guide, &mut steps)?;
        Ok(Outcome { stop, iterations: steps.len() })
    }

    fn descend(&self, guide: Guide, steps: &mut Vec<Step>) -> Result<Stop> {
        let mut previous = f64::INFINITY;
        loop {
            if self.remaining()? <= guide.target {
                return Ok(Stop::Converged);
            }
            if !(guide.proceed)(steps.len())? {
                return Ok(Stop::GaveUp);
            }
            (guide.precondition)()?;
            let alignment = self.alignment.value()?;
            if !alignment.is_finite() || alignment <= 0.0 {
                return Ok(Stop::Breakdown);
            }
            let beta = alignment / std::mem::replace(&mut previous, alignment);
            self.turn.run(1.0, beta)?;
            self.multiply()?;
            let curvature = self.curvature.value()?;
            if !curvature.is_finite() {
                return Ok(Stop::Breakdown);
            }
            if curvature <= 0.0 {
                if steps.is_empty() {
                    self.advance.run(1.0, 1.0)?;
                    self.reduce.run(-1.0, 1.0)?;
                }
                return Ok(Stop::NegativeCurvature);
            }
            let alpha = alignment / curvature;
            self.advance.run(alpha, 1.0)?;
            self.reduce.run(-alpha, 1.0)?;
            steps.push(Step { alpha, beta });
        }
    }

    /// The largest eigenvalue of the preconditioned matrix, from below, by Lanczos's method on the present
    /// residual. `None` if not one step could be taken.
    pub fn largest_eigenvalue(&self, guide: Guide) -> Result<Option<f64>> {
        let mut steps = Vec::new();
        self.descend(guide, &mut steps)?;
        // The tridiagonal matrix: each diagonal entry, and the square of the entry that couples it to the one before.
        let mut before = f64::INFINITY;
        let row = |&Step { alpha, beta }: &Step| {
            let before = std::mem::replace(&mut before, alpha);
            (1.0 / alpha + beta / before, beta / (before * before))
        };
        let rows: Vec<(f64, f64)> = steps.iter().map(row).collect();
        // A number is above every eigenvalue if subtracting the matrix from it leaves only positive pivots.
        let is_above = |shift: f64| {
            let next = |pivot: f64, &(diagonal, coupling): &(f64, f64)| {
                Some(shift - diagonal - coupling / pivot).filter(|&pivot| pivot > 0.0)
            };
            rows.iter().try_fold(1.0, next).is_some()
        };
        let (mut low, mut high) = (0.0, rows.iter().map(|row| row.0).sum::<f64>());
        for _ in 0..40 {
            let middle = 0.5 * (low + high);
            *if is_above(middle) { &mut high } else { &mut low } = middle;
        }
        Ok((!rows.is_empty()).then_some(high))
    }
}
