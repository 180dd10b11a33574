//! What the operating system says of this machine.

use std::fs;
use std::path::Path;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// Bytes of main memory, within any limit on the process's container or batch job.
pub struct HostMemory {
    pub total: u64,
    pub free: u64,
}

pub fn memory() -> HostMemory {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let mut memory = HostMemory { total: system.total_memory(), free: system.available_memory() };
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    for limit in control_group_limits(Path::new("/sys/fs/cgroup"), &membership) {
        memory = HostMemory { total: memory.total.min(limit.total), free: memory.free.min(limit.free) };
    }
    memory
}

/// The limits of the process's control group and all above it. `sysinfo` reads only the root's,
/// which misses the limit of a batch job.
fn control_group_limits(root: &Path, membership: &str) -> Vec<HostMemory> {
    let mut limits = Vec::new();
    for line in membership.lines() {
        // Only anonymous pages count as used: cached files give way on demand.
        let (root, group, limit_file, used_key) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => (root.to_owned(), group, "memory.max", "anon "),
            [_, "memory", group] => (root.join("memory"), group, "memory.limit_in_bytes", "total_rss "),
            _ => continue,
        };
        limits.extend(Path::new(group.trim_start_matches('/')).ancestors().filter_map(|group| {
            let read = |file| fs::read_to_string(root.join(group).join(file)).ok();
            let total: u64 = read(limit_file)?.trim().parse().ok()?;
            let used = read("memory.stat")
                .and_then(|text| text.lines().find_map(|line| line.strip_prefix(used_key)?.parse().ok()));
            Some(HostMemory { total, free: total.saturating_sub(used.unwrap_or(0)) })
        }));
    }
    limits
}

pub fn processor_name() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
    brand.unwrap_or(std::env::consts::ARCH).to_owned()
}

/// Bytes in a core's level 2 cache and in the last level; modest guesses where the system is silent.
pub fn cache_sizes() -> (usize, usize) {
    let levels: Vec<(u32, usize)> = (0..8)
        .filter_map(|index| {
            let read =
                |file| fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{file}"));
            let kibibytes: usize = read("size").ok()?.trim().strip_suffix('K')?.parse().ok()?;
            Some((read("level").ok()?.trim().parse().ok()?, kibibytes << 10))
        })
        .filter(|&(level, bytes)| level >= 2 && bytes > 0)
        .collect();
    let second = levels.iter().find(|(level, _)| *level == 2).map_or(512 << 10, |&(_, bytes)| bytes);
    (second, levels.iter().max().map_or(8 << 20, |&(_, bytes)| bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_on_an_enclosing_control_group_is_found() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("job/step")).unwrap();
        fs::write(root.path().join("job/step/memory.max"), "max\n").unwrap();
        fs::write(root.path().join("job/memory.max"), "1000\n").unwrap();
        fs::write(root.path().join("job/memory.stat"), "anon 300\nfile 600\nanon_thp 7\n").unwrap();
        let limits = control_group_limits(root.path(), "0::/job/step\n");
        assert_eq!(limits.iter().map(|limit| (limit.total, limit.free)).collect::<Vec<_>>(), [(1000, 700)]);
    }
}
