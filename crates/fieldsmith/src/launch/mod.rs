//! Whether this process is one of several that were started together, and how it joins them.

#[cfg(feature = "mpi")]
mod mpi;

use fieldsmith_device::Ranks;
use fieldsmith_study::{Diagnostic, Error};

/// The variables that give the number of processes and the rank of each: in Open MPI, in MPICH and its kin, and under
/// `srun`. An `mpirun` within a Slurm job inherits the last pair, so it comes last.
const VARIABLES: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"],
    ["PMI_SIZE", "PMI_RANK"],
    ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID"],
];

/// What a launcher says of this process.
#[derive(Clone, Copy)]
pub struct Launch {
    count: usize,
    rank: usize,
    /// Where the count was found.
    variable: &'static str,
}

impl Launch {
    /// None if the process is on its own. It then never starts MPI.
    pub fn detect() -> Option<Self> {
        let number = |name| std::env::var(name).ok()?.trim().parse().ok();
        let read = |[variable, rank]: [&'static str; 2]| {
            Some(Self { count: number(variable)?, rank: number(rank)?, variable })
        };
        VARIABLES.into_iter().find_map(read).filter(|launch| launch.count > 1)
    }

    /// Only the first speaks, and only its exit status counts: a launcher ends all processes when any fails, and would
    /// cut the first one's message and report short.
    pub fn is_silent(self) -> bool {
        self.rank > 0
    }

    /// Declines to run copies of the same work, for a `reason`.
    pub fn refusal(self, reason: &str) -> Diagnostic {
        let Self { count, variable, .. } = self;
        Diagnostic::error(format!("{count} processes were started, but {reason}"))
            .note(format!("{variable} is {count}; unset it if each process is meant to work on its own"))
    }

    /// Does some work as one of the ranks. All end with the error that best explains a failure.
    #[cfg(feature = "mpi")]
    pub fn join(self, work: impl FnOnce(&Ranks) -> Result<(), Error>) -> Result<(), Error> {
        mpi::with_ranks(self, |ranks| {
            let stop = work(ranks).err();
            if ranks.has_left() { stop } else { fieldsmith_study::agree(ranks, stop) }.map_or(Ok(()), Err)
        })
    }

    #[cfg(not(feature = "mpi"))]
    pub fn join(self, _work: impl FnOnce(&Ranks) -> Result<(), Error>) -> Result<(), Error> {
        let refusal = self.refusal("this build of fieldsmith has no MPI");
        Err(refusal.help("start one process, or build with `cargo build --release --features mpi`").into())
    }
}
