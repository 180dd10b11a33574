//! How long a batch will take, and whether it is better left on the CPU. A mode has one core or one multiprocessor
//! to itself, so a GPU gains little on a few, and takes time to start.

use fieldsmith_kernel::Precision;
use fieldsmith_study::CaseFile;
use rayon::ThreadPoolBuilder;

use super::{Batch, Mode, lists};
use crate::case::Case;

/// Point updates a second of a server's core and of an H100's multiprocessor.
const RATES_F64: [f64; 2] = [190e6, 370e6];
const RATES_DD: [f64; 2] = [15e6, 60e6];
/// On a CPU, the source of a particle costs as much as so many more nodes. A GPU spreads it over idle processors.
const SOURCE_NODES: usize = 360;
const GPU_START_SECONDS: f64 = 1.0;
/// A batch of so many members for each thread is not worth setting up twice to find out.
const MANY: usize = 8;

/// Roughly how long one core takes over a whole batch in f64.
pub fn core_seconds(batch: &Batch) -> f64 {
    all_work(batch) / RATES_F64[0]
}

/// False too where the case is not valid.
pub fn is_faster_on_cpu(file: &CaseFile, precision: Precision, threads: usize) -> bool {
    let Some(batch) = small_batch(file, threads) else { return false };
    let longest = batch.modes.iter().map(|mode| point_updates(&batch, mode, 0)).fold(0.0, f64::max);
    let [core, multiprocessor] = if precision == Precision::Dd { RATES_DD } else { RATES_F64 };
    longest.max(all_work(&batch) / threads as f64) / core < GPU_START_SECONDS + longest / multiprocessor
}

fn small_batch(file: &CaseFile, threads: usize) -> Option<Batch> {
    let members = lists::count_members(&file.parse_exactly::<Case>().ok()?).ok()?;
    if members / MANY >= threads {
        return None;
    }
    // The global pool is sized only once the device is open, and cannot be after its first use.
    let pool = ThreadPoolBuilder::new().num_threads(members.min(threads)).build().ok()?;
    pool.install(|| Batch::new(file)).ok()
}

/// In point updates, with what the sources cost a CPU.
fn all_work(batch: &Batch) -> f64 {
    let more_nodes = if batch.has_particles() { SOURCE_NODES } else { 0 };
    batch.modes.iter().map(|mode| point_updates(batch, mode, more_nodes)).sum()
}

fn point_updates(batch: &Batch, Mode { member, harmonics, .. }: &Mode, more_nodes: usize) -> f64 {
    let member = &batch.members[*member];
    4.0 * member.clock.steps() as f64 * ((member.intervals + 1 + more_nodes) * harmonics.count()) as f64
}
