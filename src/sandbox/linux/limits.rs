//! Limits on memory and processes. Resource limits count one process at a time and exempt root, and few users may
//! make a control group, so the supervisor measures.

use std::fs::read_to_string;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::sandbox::process_tree::visit_descendants;
use crate::sandbox::spec::Limits;

const INTERVAL: Duration = Duration::from_millis(50);
const MAX_DEFAULT_MEMORY_MB: u64 = 8192;

/// The number after `name` in a file such as `/proc/meminfo`.
pub fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

pub fn memory_limit_mb(configured: Option<u64>) -> u64 {
    configured.unwrap_or_else(|| {
        let total_kb = field(&read_to_string("/proc/meminfo").unwrap_or_default(), "MemTotal:");
        total_kb.map_or(MAX_DEFAULT_MEMORY_MB, |total| MAX_DEFAULT_MEMORY_MB.min(total / 1024 / 2))
    })
}

/// What the kernel can do between two measurements. A stricter limit that is already in force stays.
pub fn set(limits: Limits) {
    let at_most = |count| Rlimit { current: Some(count), maximum: Some(count) };
    // A core dump is written outside the command's folders.
    _ = setrlimit(Resource::Core, at_most(0));
    // This one also counts the user's other threads, which are at most all those of the machine.
    let load = read_to_string("/proc/loadavg").unwrap_or_default();
    if let Some(existing) = load.split([' ', '/']).nth(4).and_then(|count| count.parse::<u64>().ok()) {
        _ = setrlimit(Resource::Nproc, at_most(limits.processes.saturating_add(existing).saturating_mul(2)));
    }
    // If the machine runs out of memory first, the command is ended before the user's programs.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
}

/// Returns once a limit is passed, and says which.
pub fn watch(limits: Limits) -> String {
    let max_mb = memory_limit_mb(limits.memory_mb);
    loop {
        std::thread::sleep(INTERVAL);
        let mut threads = 0;
        let mut memory_kb = detached_segments_kb();
        visit_descendants(|_, own| {
            threads += own.len() as u64;
            // A first thread that has exited reports no memory, while the others run on.
            let mut statuses = own.iter().flat_map(|thread| read_to_string(thread.join("status")));
            if let Some(status) = statuses.find(|status| status.contains("\nRssAnon:")) {
                let kinds = ["RssAnon:", "RssShmem:", "VmSwap:"];
                memory_kb += kinds.iter().filter_map(|kind| field(&status, kind)).sum::<u64>();
            }
        });
        if threads > limits.processes {
            return format!("it ran over {} processes and threads; `sandbox.processes` allows more", limits.processes);
        }
        if memory_kb / 1024 > max_mb {
            return format!("it used over {max_mb} MiB of memory; `sandbox.memory_mb` gives it more");
        }
    }
}

/// System V memory that no process has attached. A command can make it only in a namespace of its own.
fn detached_segments_kb() -> u64 {
    const SIZE: usize = 3;
    const ATTACHED: usize = 6;
    if std::process::id() != 1 {
        return 0;
    }
    let table = read_to_string("/proc/sysvipc/shm").unwrap_or_default();
    let rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let detached = rows.filter(|row| row.get(ATTACHED) == Some(&"0"));
    detached.filter_map(|row| row[SIZE].parse::<u64>().ok()).map(|bytes| bytes / 1024).fold(0, u64::saturating_add)
}
