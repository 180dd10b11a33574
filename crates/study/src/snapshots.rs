//! What the keys `output.snapshots` and `output.stride` mean in every solver that has them.

use crate::Diagnostic;
use crate::keys::{at_least_one, within};

/// Their files are numbered with four digits.
const MOST_SNAPSHOTS: usize = 9999;
const MOST_FRAMES: usize = 150;

/// The list of the snapshots, for ParaView.
pub const SERIES: &str = "snapshots.pvd";
/// The moving picture of them.
pub const ANIMATION: &str = "animation.gif";

/// Refuses a count or a stride that cannot be met.
pub fn admit(count: usize, stride: Option<usize>) -> Result<(), Diagnostic> {
    within(count, "output.snapshots", 0..=MOST_SNAPSHOTS)?;
    stride.map_or(Ok(()), |stride| at_least_one(stride, "output.stride").map(drop))
}

/// The file of a snapshot. Number 0 is the initial state, where that is saved.
pub fn file_name(number: usize) -> String {
    format!("snapshots/{number:04}.vti")
}

/// Whether the animation shows a snapshot. Its frames wait in memory, so of many it takes only some.
pub fn is_animated(number: usize, count: usize) -> bool {
    number.is_multiple_of(count.div_ceil(MOST_FRAMES))
}
