//! How the ranks of a run come to end with one error, or none.

use fieldsmith_device::Ranks;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Error, ErrorKind};

/// Why one rank stopped. Those that come first explain more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Cause {
    Input,
    Failed,
    Interrupted,
    /// It waited for a rank that had stopped.
    Abandoned,
}

/// Collective, and a run's last call of that kind: the error that best explains the end, the same on every rank.
pub fn agree(ranks: &Ranks, own: Option<Error>) -> Option<Error> {
    if ranks.count() == 1 {
        return own;
    }
    let complaint = |error: Error| {
        let cause = match error.kind() {
            _ if ranks.was_abandoned() => Cause::Abandoned,
            ErrorKind::Input => Cause::Input,
            ErrorKind::Failed => Cause::Failed,
            ErrorKind::Interrupted => Cause::Interrupted,
        };
        serde_json::to_vec(&(cause, error.diagnostic())).expect("a diagnostic is plain data")
    };
    let complaints = ranks.leave(own.map(complaint).unwrap_or_default());
    let read = |(rank, bytes): (usize, &Vec<u8>)| {
        // A rank that stopped before or outside the run speaks in its own way.
        let unknown = |_| (Cause::Failed, Diagnostic::error(String::from_utf8_lossy(bytes)));
        (!bytes.is_empty()).then(|| (rank, serde_json::from_slice(bytes).unwrap_or_else(unknown)))
    };
    let (rank, (cause, diagnostic)) =
        complaints.iter().enumerate().filter_map(read).min_by_key(|(_, (cause, _))| *cause)?;
    let diagnostic = if rank == 0 { diagnostic } else { diagnostic.note(format!("on rank {rank}")) };
    Some(match cause {
        Cause::Input => diagnostic.into(),
        Cause::Failed | Cause::Abandoned => Error::failure(diagnostic),
        Cause::Interrupted => Error::interrupted(),
    })
}
