//! What the recorded signals mean. Averages and fits limit these results long before rounding does, so they
//! are computed in f64.

pub mod radiation;
pub mod ringdown;
pub mod series;
pub mod spheroidal;
pub mod tail;

/// A complex number of the analysis.
pub type Number = faer::c64;
