//! MFMC 2.0.0, the multi-frame full matrix capture format: groups of an HDF5 file that refer to each other.
//!
//! Its specification lists axes fastest first, so every shape here is the reverse of the one printed there.

mod probe;
mod read;
mod write;

pub(super) use self::read::read;
pub use self::write::write_mfmc;
use super::{cross, dot, minus, unit};

/// Where a probe's own coordinates lie in the specimen's.
#[derive(Clone, Copy)]
struct Placement {
    origin: [f64; 3],
    axes: [[f64; 3]; 3],
}

impl Placement {
    /// Some writers leave the directions at zero for a probe that is not turned.
    fn new(origin: [f64; 3], x: [f64; 3], y: [f64; 3]) -> Self {
        let (x, y) = (unit(x).unwrap_or([1.0, 0.0, 0.0]), unit(y).unwrap_or([0.0, 1.0, 0.0]));
        Self { origin, axes: [x, y, cross(x, y)] }
    }

    fn global_vector(&self, local: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| dot(local, self.axes.map(|direction| direction[axis])))
    }

    fn global_point(&self, local: [f64; 3]) -> [f64; 3] {
        let offset = self.global_vector(local);
        [0, 1, 2].map(|axis| self.origin[axis] + offset[axis])
    }

    fn local_vector(&self, global: [f64; 3]) -> [f64; 3] {
        self.axes.map(|direction| dot(global, direction))
    }

    fn local_point(&self, global: [f64; 3]) -> [f64; 3] {
        self.local_vector(minus(global, self.origin))
    }
}
