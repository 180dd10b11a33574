//! The black hole, and the coordinates in which its waves are evolved.

use fieldsmith_kernel::DoubleDouble;

/// A Kerr black hole of unit mass.
#[derive(Clone, Copy, Debug)]
pub struct BlackHole {
    /// a, from 0 up to but not including 1.
    pub spin: DoubleDouble,
    /// √(1 − a²), half the distance between the two horizons.
    pub half_gap: DoubleDouble,
}

impl BlackHole {
    pub fn new(spin: DoubleDouble) -> Self {
        Self { spin, half_gap: ((1.0 - spin) * (1.0 + spin)).sqrt() }
    }

    /// r₊
    pub fn horizon(&self) -> DoubleDouble {
        1.0 + self.half_gap
    }

    /// The spacing in R = 1/r of a grid from null infinity to the horizon.
    pub fn spacing(&self, intervals: usize) -> DoubleDouble {
        1.0 / (self.horizon() * intervals as f64)
    }

    /// T − t and φ̃ − φ at a radius outside the horizon: the hyperboloidal time and the ingoing azimuth, less
    /// those of Boyer and Lindquist.
    pub fn coordinate_shifts(&self, r: DoubleDouble) -> [DoubleDouble; 2] {
        let (outer, inner) = (self.horizon(), 1.0 - self.half_gap);
        let [from_outer, from_inner] = [outer, inner].map(|horizon| ((r - horizon) * 0.5).ln());
        let tortoise = r + (outer * from_outer - inner * from_inner) / self.half_gap;
        [tortoise - r * 2.0 - r.ln() * 4.0, self.spin * (from_outer - from_inner) / (self.half_gap * 2.0)]
    }
}
