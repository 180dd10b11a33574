//! What a user may decide about how programs are compiled.

use std::path::PathBuf;

use fieldsmith_compiler::Schedule;

/// How much time goes into looking for a faster schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tuning {
    /// Use what earlier runs found, and search on for at most a tenth of this run.
    #[default]
    Auto,
    /// Use the default schedule.
    Off,
    /// Search until no neighbouring schedule is faster.
    Full,
}

/// Options of a machine. None of them changes its answers.
#[derive(Clone, Debug, Default)]
pub struct EngineOptions {
    /// A schedule for prepared chains, in place of the tuner's choice. Under [`Tuning::Full`] the knobs that
    /// it leaves open are searched.
    pub schedule: Option<Schedule>,
    /// How hard the tuner looks.
    pub tuning: Tuning,
    /// A folder that receives the source of every kernel in use.
    pub source_folder: Option<PathBuf>,
}
