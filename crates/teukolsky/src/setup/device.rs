//! Whether a batch is better left on the CPU. A mode has one core or one multiprocessor to itself, so a GPU gains
//! little on a few, and takes time to start.

use fieldsmith_kernel::Precision;
use fieldsmith_study::CaseFile;

use super::{Batch, Mode, lists};
use crate::case::Case;

/// Point updates a second of a server's core and of an H100's multiprocessor.
pub const RATES_F64: [f64; 2] = [190e6, 370e6];
const RATES_DD: [f64; 2] = [15e6, 60e6];
const GPU_START_SECONDS: f64 = 1.0;
/// A batch of so many members for each thread is not worth setting up twice to find out.
const MANY: usize = 8;

/// False too where the case is not valid.
pub fn is_faster_on_cpu(file: &CaseFile, precision: Precision, threads: usize) -> bool {
    let members = file.parse_exactly::<Case>().ok().and_then(|case| lists::count_members(&case).ok());
    let Some(Ok(batch)) = members.is_some_and(|count| count < MANY * threads).then(|| Batch::new(file))
    else {
        return false;
    };
    let updates = batch.modes.iter().map(|Mode { member, harmonics, .. }| {
        let member = &batch.members[*member];
        4.0 * member.clock.steps() as f64 * ((member.intervals + 1) * harmonics.count()) as f64
    });
    let (longest, all) = (updates.clone().fold(0.0, f64::max), updates.sum::<f64>());
    let [core, multiprocessor] = if precision == Precision::Dd { RATES_DD } else { RATES_F64 };
    longest.max(all / threads as f64) / core < GPU_START_SECONDS + longest / multiprocessor
}
