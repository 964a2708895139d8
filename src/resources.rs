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
    std::mem::forget(Computing::begin());
}

/// While it lasts, the thread keeps off the core that is [reserved for keys](reserve_a_core). It must start no
/// long-running program meanwhile, which would keep off that core for good.
pub struct Computing(());

impl Computing {
    pub fn begin() -> Self {
        #[cfg(target_os = "linux")]
        linux::note_computing(true);
        Self(())
    }
}

impl Drop for Computing {
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        linux::note_computing(false);
    }
}

/// Clears one core of the threads that compute, or gives it back. Whatever its priority, a thread that wakes on a busy
/// core may wait for the scheduler's next tick, and a key wakes several in turn.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn reserve_a_core(is_reserved: bool) {
    #[cfg(target_os = "linux")]
    linux::reserve_a_core(is_reserved);
}

/// Only Linux schedules by thread.
#[cfg(target_os = "linux")]
mod linux {
    use std::sync::Mutex;

    use rustix::thread::{CpuSet, Pid, gettid, sched_getaffinity, sched_getcpu, sched_setaffinity};

    use crate::locking::locked;

    struct Cores {
        /// A thread is listed once for each time that it has begun.
        computing: Vec<Pid>,
        /// While one is reserved: all that the program may use, and the others.
        split: Option<(CpuSet, CpuSet)>,
    }

    static CORES: Mutex<Cores> = Mutex::new(Cores { computing: Vec::new(), split: None });

    pub fn note_computing(has_begun: bool) {
        let mut cores = locked(&CORES);
        let thread = gettid();
        if has_begun {
            cores.computing.push(thread);
        } else if let Some(place) = cores.computing.iter().position(|each| *each == thread) {
            cores.computing.swap_remove(place);
        }
        if let Some((all, others)) = &cores.split {
            _ = sched_setaffinity(None, if cores.computing.contains(&thread) { others } else { all });
        }
    }

    pub fn reserve_a_core(is_reserved: bool) {
        let mut cores = locked(&CORES);
        let allowed = if !is_reserved {
            cores.split.take().map(|(all, _)| all)
        } else if cores.split.is_none()
            && let Some(all) = sched_getaffinity(None).ok().filter(|all| all.count() > 1)
        {
            let mut others = all;
            others.unset(sched_getcpu());
            cores.split = Some((all, others));
            Some(others)
        } else {
            None
        };
        let Some(allowed) = allowed else { return };
        for thread in &cores.computing {
            _ = sched_setaffinity(Some(*thread), &allowed);
        }
    }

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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_thread_keeps_off_one_core_only_while_it_computes_and_that_core_is_reserved() {
        let cores = || rustix::thread::sched_getaffinity(None).unwrap().count();
        let all = cores();
        let others = (all - 1).max(1);
        let computing = Computing::begin();
        reserve_a_core(true);
        assert_eq!(cores(), others);
        drop(computing);
        assert_eq!(cores(), all);
        let _computing = Computing::begin();
        assert_eq!(cores(), others);
        reserve_a_core(false);
        assert_eq!(cores(), all);
    }
}
