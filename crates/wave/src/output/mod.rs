//! The files and pictures of a run.

mod comparison;
mod echoes;
pub mod exports;
pub mod gates;
mod lattice;
mod pictures;
mod records;
mod sampling;
mod scans;
mod sector;
mod snapshots;
mod table;
mod traces;

use fieldsmith_study::{Error, Results};

pub use self::comparison::{Comparison, Differences};
pub use self::pictures::draw_setup;
pub use self::records::Records;
pub use self::snapshots::{SnapshotPlan, Snapshots};
use crate::model::Model;

/// Saves, measures and draws whatever has been recorded.
pub fn save_traces(model: &Model, records: &Records, results: &mut Results) -> Result<(), Error> {
    if records.values.is_empty() {
        return Ok(());
    }
    results.set("receivers", records.names.clone());
    results.set("time_zero", model.shots.time_zero());
    exports::describe_shots(model, records, results)?;
    scans::draw(model, records, results)?;
    traces::save(model, records, results)?;
    gates::save(model, records, results)?;
    exports::save(model, records, results)
}
