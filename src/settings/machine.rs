//! How many workers the machine has room for.

use std::fs;

/// A test process with its paused parent, or a compiler, seldom needs more.
const BYTES_PER_WORKER: u64 = 1 << 30;
const CGROUP_LIMITS: [&str; 2] = [
    "/sys/fs/cgroup/memory.max",
    "/sys/fs/cgroup/memory/memory.limit_in_bytes",
];

/// The standard library's count of cores already respects a cgroup's CPU quota.
pub fn default_jobs() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    jobs_within(cores, &read("/proc/meminfo"), &CGROUP_LIMITS.map(read))
}

fn jobs_within(cores: usize, meminfo: &str, limits: &[String]) -> usize {
    let available = meminfo.lines().find_map(|line| {
        let kib = line.strip_prefix("MemAvailable:")?.strip_suffix("kB")?;
        kib.trim().parse::<u64>().ok()?.checked_mul(1024)
    });
    let limits = limits.iter().filter_map(|limit| limit.trim().parse().ok());
    let bytes = limits.chain(available).min().unwrap_or(u64::MAX);
    usize::try_from(bytes / BYTES_PER_WORKER).map_or(cores, |fitting| fitting.clamp(1, cores))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_decides_and_leaves_one_worker() {
        let meminfo = "MemTotal: 9 kB\nMemAvailable:    6291456 kB\n";
        let jobs = |limit: &str| jobs_within(8, meminfo, &[limit.to_owned()]);
        assert_eq!(["max\n", "3221225472\n", "1000"].map(jobs), [6, 3, 1]);
        assert_eq!(jobs_within(8, "", &[]), 8);
    }
}
