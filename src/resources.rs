//! Asks the system to treat slow work as such: to take back its memory, and to let a key go before it.

/// Gives the system what a large step has freed. Each thread allocates from a heap of its own, so without this the
/// next step, on another thread, adds its memory to that of the last.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has each large block go back to the system when it is freed. Left alone, glibc raises this limit to the largest
/// block so far, and the heaps then keep their high-water marks for as long as a screen is open.
pub fn keep_large_blocks_off_the_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for limit in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        const LARGE_BLOCK_BYTES: i32 = 128 << 10;
        // SAFETY: it takes no pointer, and only sets a number that the allocator reads.
        unsafe { libc::mallopt(limit, LARGE_BLOCK_BYTES) };
    }
}

/// For a thread that computes for long. It keeps its share of the processor, but a thread that a key wakes takes its
/// core at once. Threads and programs that it starts inherit this.
pub fn give_way_to_keys() {
    #[cfg(target_os = "linux")]
    linux::schedule_as_slow(0);
}

/// The same for one of the threads that together fill every core, which also takes a smaller share.
pub fn give_way_to_everything() {
    #[cfg(target_os = "linux")]
    linux::schedule_as_slow(10);
}

/// Only Linux schedules by thread.
#[cfg(target_os = "linux")]
mod linux {
    /// Longer than the default on any machine. Since Linux 6.12, a thread that wakes interrupts one with a longer slice.
    const SLICE_NANOSECONDS: u64 = 4_000_000;

    /// A refusal only makes keys a little slower.
    pub fn schedule_as_slow(added_niceness: i32) {
        let Ok(niceness) = rustix::process::getpriority_process(None) else { return };
        let wanted = libc::sched_attr {
            size: size_of::<libc::sched_attr>() as u32,
            sched_policy: 0,
            sched_flags: libc::SCHED_FLAG_KEEP_POLICY as u64,
            sched_nice: niceness + added_niceness,
            sched_priority: 0,
            sched_runtime: SLICE_NANOSECONDS,
            sched_deadline: 0,
            sched_period: 0,
        };
        // SAFETY: the pointer is to a whole `sched_attr`, which the kernel only reads.
        unsafe { libc::syscall(libc::SYS_sched_setattr, 0, &raw const wanted, 0) };
    }
}
