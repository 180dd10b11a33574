//! Whether a solution has stopped changing. A wall at a given value, behind a good conductor, can so dominate the
//! right-hand side that the residual is small while all the rest is unsolved.

/// Corrections that have not shrunk for so many iterations are rounding.
const STAGNANT: usize = 4;
const SHRUNK: f64 = 0.8;

pub struct Settling {
    /// The correction that counts as small, relative to the range of the solution.
    share: f64,
    roundoff: f64,
    least: f64,
    iterations_since_least: usize,
}

impl Settling {
    /// What is left after a correction is a fraction of it: under 1e-5 of the range at a tolerance of 1e-8.
    pub fn new(tolerance: f64, roundoff: f64) -> Self {
        Self { share: 0.1 * tolerance.sqrt(), roundoff, least: f64::INFINITY, iterations_since_least: 0 }
    }

    /// Notes the largest correction of an iteration, and the ends of the solution's range after it.
    pub fn is_settled(&mut self, correction: f64, [low, high]: [f64; 2]) -> bool {
        self.iterations_since_least += 1;
        if correction < SHRUNK * self.least {
            (self.least, self.iterations_since_least) = (correction, 0);
        }
        let (small, rounding) = (self.share * (high - low), self.roundoff * low.abs().max(high.abs()));
        // Conjugate gradients have plateaus of their own, which lie far above any rounding.
        let is_noise = self.iterations_since_least >= STAGNANT && correction <= 1e4 * rounding;
        correction <= small.max(4.0 * rounding) || is_noise
    }
}
