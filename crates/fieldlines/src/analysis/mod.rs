//! What lines and fields say about a machine.

mod axis;
mod iota;
mod orbit;
mod paths;
mod search;
mod section;
mod symmetry;

pub use self::axis::MagneticAxis;
pub use self::orbit::{Orbit, island};
pub use self::paths::{Path, Traced};
pub use self::section::Section;
pub use self::symmetry::Symmetry;
