//! Geometric multigrid, for uniform and smooth coefficients on grids of any size.
//!
//! 1. `levels` coarsens the box and discretises the equation again on each coarser grid.
//! 2. `separable` is the operator of a uniform level, which needs no field; other levels store their links.
//! 3. `taps` interpolates by position along one axis, and `transfer` joins the axes.
//! 4. `smoother` and `cycle` trace V(2,2) cycles and full multigrid.

mod cycle;
mod levels;
mod separable;
mod smoother;
mod taps;
#[cfg(test)]
mod tests;
mod transfer;

pub use cycle::{Role, VCycle};
pub use levels::{Levels, is_smooth};
pub use separable::Separable;
