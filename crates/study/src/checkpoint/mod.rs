//! Checkpoints: what a job needs to go on where it stopped.
//!
//! A job starts from [`Results::take_checkpoint`] if there is one. Wherever its state is whole, it asks
//! [`Results::is_checkpoint_due`] and then calls [`Results::save_checkpoint`]; it also saves when it is interrupted.
//! The result files and warnings so far are put back for it. What it has given to `set`, `row` and `figure` is not.
//!
//! A job stores its state in the order of the problem, never in that of a device, a schedule or a set of ranks. Only
//! rank 0 has checkpoints: on the others none is found, none is due, and saving does nothing.
//!
//! `writer` and `reader` hold the stored format, `identity` tells one case from another, and `cadence` keeps the
//! cost low.

mod cadence;
mod identity;
mod reader;
mod writer;

use std::fs;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::cadence::Cadence;
pub(crate) use self::identity::Identity;
pub use self::reader::{Checkpoint, SectionReader};
pub use self::writer::CheckpointWriter;
use crate::output::{CHECKPOINT, Folder, KeptFile, SUMMARY};
use crate::{Context, Destination, Diagnostic, Error, Outcome, Results, Row};

/// A checkpoint starts with these bytes and then its format, as four more.
const MAGIC: &[u8; 12] = b"fieldsmith\0\n";
const FORMAT: u32 = 1;

const START_AGAIN: &str = "to run it again, pass --force in place of --resume";

/// What follows the sections. The names of its fields, and of theirs, are part of the format.
#[derive(Serialize, Deserialize)]
struct Index {
    identity: Identity,
    /// The name and length of each, in the order in which they lie.
    sections: Vec<(String, u64)>,
    files: Vec<KeptFile>,
    /// Those raised since the case was prepared.
    warnings: Vec<Diagnostic>,
}

/// The checkpoints of one run.
#[derive(Default)]
pub(crate) struct Checkpoints {
    identity: Identity,
    cadence: Cadence,
    /// The one to go on from, until the job takes it.
    pending: Option<Checkpoint>,
    /// Preparing the case raises so many warnings afresh in every run.
    early_warnings: usize,
    pub(crate) is_resumed: bool,
    pub(crate) has_failed: bool,
    pub(crate) count: usize,
    pub(crate) spent: Duration,
}

/// What a run finds in its folder.
pub(crate) enum Start {
    /// There is work to do.
    Open(Box<Results>),
    /// An earlier run of the case did it all.
    Complete(Outcome),
}

impl Start {
    /// Claims the folder of a run. One that is to be resumed is changed only once it has been found fit.
    pub(crate) fn new(
        destination: &Destination,
        certain: &[&str],
        identity: Identity,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut folder = Folder::claim(&destination.settled(&identity, context), certain)?;
        let (path, early_warnings) = (folder.path().to_owned(), context.warnings().len());
        let pending = Checkpoint::open(&path.join(CHECKPOINT), context)?;
        if let Some(checkpoint) = &pending {
            checkpoint.index.identity.ensure_same(&identity, &path.join(CHECKPOINT))?;
        }
        let was_begun = folder.dedicate(&identity)?;
        if let Some(summary) = complete_summary(&folder) {
            folder.seal()?;
            if let Some(gone) = first_and_others(&folder.missing_files()) {
                let warning = Diagnostic::warning(format!("some of the run's files are gone: {gone}"));
                context.warn(warning.help(START_AGAIN));
            }
            let rows = vec![Row { label: "Status".to_owned(), value: "complete already".to_owned() }];
            return Ok(Self::Complete(Outcome { folder: path, summary, rows }));
        } else if folder.is_sealed() {
            let message =
                format!("{} holds a complete run, whose {SUMMARY} is gone or damaged", path.display());
            return Err(Diagnostic::error(message).help(START_AGAIN).into());
        }

        let lost = folder.roll_back(pending.as_ref().map_or(&[], |checkpoint| &checkpoint.index.files))?;
        if let Some(checkpoint) = &pending {
            context.note(&format!("Resuming from {}", path.join(CHECKPOINT).display()));
            let release = &checkpoint.index.identity.release;
            if *release != identity.release {
                let warning = Diagnostic::warning(format!("the run was begun by fieldsmith {release}"));
                context.warn(warning.note("its results may differ from those of an unbroken run"));
            }
            checkpoint.index.warnings.iter().for_each(|warning| context.warn(warning.clone()));
        } else if was_begun {
            context.note(&format!("{} has no checkpoint, so the run starts again", path.display()));
        }
        if let Some(gone) = first_and_others(&lost) {
            let message = format!("files from before the checkpoint are gone: {gone}");
            context.warn(Diagnostic::warning(message).note("the run goes on without them"));
        }
        let mut results = Results::new(Some(folder));
        results.checkpoints = Checkpoints {
            identity,
            cadence: Cadence::new(context.checkpoint_interval),
            is_resumed: pending.is_some(),
            pending,
            early_warnings,
            ..Checkpoints::default()
        };
        Ok(Self::Open(Box::new(results)))
    }
}

fn first_and_others(names: &[String]) -> Option<String> {
    let (first, others) = names.split_first()?;
    Some(if others.is_empty() { first.clone() } else { format!("{first} and {} more", others.len()) })
}

fn complete_summary(folder: &Folder) -> Option<Value> {
    let summary: Value = serde_json::from_slice(&fs::read(folder.path().join(SUMMARY)).ok()?).ok()?;
    (summary["status"] == "complete").then_some(summary)
}

impl Results {
    /// The checkpoint to go on from, if this run resumes another. It is of this very case, and undamaged.
    pub fn take_checkpoint(&mut self) -> Option<Checkpoint> {
        self.checkpoints.pending.take()
    }

    /// Whether it is time to save a state of about so many bytes. This only reads the clock.
    pub fn is_checkpoint_due(&self, bytes: u64) -> bool {
        self.folder.is_some() && self.checkpoints.cadence.is_due(bytes)
    }

    /// Replaces the checkpoint with the sections that `state` writes. If that fails, the last one stays.
    pub fn save_checkpoint(
        &mut self,
        context: &Context,
        state: impl FnOnce(&mut CheckpointWriter) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { folder: Some(folder), checkpoints, .. } = self else { return Ok(()) };
        let (path, started) = (folder.path().join(CHECKPOINT), Instant::now());
        let saved = folder.replace_checkpoint(|out, files| {
            let mut writer = CheckpointWriter::new(out, &path)?;
            state(&mut writer)?;
            let warnings = context.warnings().split_off(checkpoints.early_warnings);
            writer.finish(checkpoints.identity.clone(), files, warnings)
        });
        checkpoints.has_failed = saved.is_err();
        checkpoints.spent += started.elapsed();
        checkpoints.cadence.note(saved?, started.elapsed());
        checkpoints.count += 1;
        Ok(())
    }
}
