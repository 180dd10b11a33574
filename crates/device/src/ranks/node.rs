//! How the ranks of one node share its cores and its GPUs.

use super::Ranks;
use crate::backend::{cuda, opencl};
use crate::error::Result;
use crate::{DeviceChoice, DeviceInfo};

/// The variables by which a launcher hides GPUs from a process.
const VISIBLE_GPUS: [&str; 2] = ["CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"];

#[derive(Clone, Copy)]
pub(super) struct Node {
    rank: usize,
    count: usize,
    /// The ranks that may run on just the same cores as this one, itself included.
    on_same_cores: usize,
    /// Those that are shown just the same GPUs.
    on_same_gpus: usize,
}

impl Node {
    pub const ALONE: Self = Self { rank: 0, count: 1, on_same_cores: 1, on_same_gpus: 1 };

    pub fn find(ranks: &Ranks, host: &str) -> Result<Self> {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let cores = status.lines().find(|line| line.starts_with("Cpus_allowed")).unwrap_or_default();
        let (hosts, masks) = (ranks.all_gather(host.as_bytes())?, ranks.all_gather(cores.as_bytes())?);
        let shown = format!("{:?}", VISIBLE_GPUS.map(std::env::var_os));
        let lists = ranks.all_gather(shown.as_bytes())?;
        let here = || (0..ranks.count).filter(|&rank| hosts[rank] == host.as_bytes());
        Ok(Self {
            rank: here().take_while(|&rank| rank < ranks.rank).count(),
            count: here().count(),
            on_same_cores: here().filter(|&rank| masks[rank] == cores.as_bytes()).count(),
            on_same_gpus: here().filter(|&rank| lists[rank] == shown.as_bytes()).count(),
        })
    }
}

impl Ranks {
    /// Its number among the ranks of its node.
    pub fn rank_on_node(&self) -> usize {
        self.node.rank
    }

    /// How many ranks its node has.
    pub fn count_on_node(&self) -> usize {
        self.node.count
    }

    /// The cores that the launcher lets it use, divided among the ranks that were given the same ones.
    pub fn share_of_cores(&self) -> usize {
        (std::thread::available_parallelism().map_or(1, usize::from) / self.node.on_same_cores).max(1)
    }

    /// The ranks of a node take its GPUs in turn, beginning with the one that was asked for.
    pub fn next_device(&self, asked: DeviceChoice) -> DeviceChoice {
        let turn = |first: usize, gpus: usize| (first < gpus).then(|| (first + self.node.rank) % gpus);
        let cuda = |first| turn(first, cuda::count().unwrap_or(0)).map(DeviceChoice::Cuda);
        let opencl = |first| turn(first, opencl::gpu_count()).map(DeviceChoice::OpenCl);
        let next = match asked {
            _ if self.node.rank == 0 => None,
            DeviceChoice::Auto => cuda(0).or_else(|| opencl(0)),
            DeviceChoice::Cpu => None,
            DeviceChoice::Cuda(first) => cuda(first),
            DeviceChoice::OpenCl(first) => opencl(first),
        };
        next.unwrap_or(asked)
    }

    /// At most how many ranks draw on the memory of this one's device.
    pub fn sharing(&self, device: &DeviceInfo) -> usize {
        let Node { count, on_same_gpus, .. } = self.node;
        let among = |gpus: usize| if gpus == 0 { count } else { on_same_gpus.div_ceil(gpus) };
        match device.backend {
            "cuda" if count > 1 => among(cuda::count().unwrap_or(0)),
            "opencl" if count > 1 => among(opencl::gpu_count()),
            _ => count,
        }
    }
}
