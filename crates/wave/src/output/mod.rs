//! The files and pictures of a run.

mod echoes;
mod lattice;
mod pictures;
mod records;
mod snapshots;
mod traces;

pub use self::pictures::draw_setup;
pub use self::records::Records;
pub use self::snapshots::{SnapshotPlan, Snapshots};
pub use self::traces::save_traces;
