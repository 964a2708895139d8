//! Finds and ends the processes below a supervisor.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::path::PathBuf;

    use rustix::process::{self, Pid, Signal};

    /// A session of its own takes the user's terminal away, and orphans come back to this process.
    pub fn start_session() {
        _ = process::setsid();
        #[cfg(target_os = "linux")]
        let _ = process::set_child_subreaper(Some(process::getpid()));
    }

    /// Visits each process below this one, parents first, with the `/proc` folders of its threads.
    pub fn visit_descendants(mut visit: impl FnMut(Pid, &[PathBuf])) {
        let mut waiting = children(&threads("self"));
        while let Some(pid) = waiting.pop() {
            let threads = threads(&pid.as_raw_nonzero().to_string());
            visit(pid, &threads);
            waiting.extend(children(&threads));
        }
    }

    fn threads(process: &str) -> Vec<PathBuf> {
        let listed = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
        listed.map(|thread| thread.path()).collect()
    }

    fn children(threads: &[PathBuf]) -> Vec<Pid> {
        let listed: String =
            threads.iter().flat_map(|thread| std::fs::read_to_string(thread.join("children"))).collect();
        listed.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
    }

    /// Reaches daemons too, which have left the process group.
    pub fn end_descendants() {
        loop {
            let mut is_any_left = false;
            visit_descendants(|pid, _| is_any_left |= process::kill_process(pid, Signal::KILL).is_ok());
            if !is_any_left {
                return;
            }
            while let Ok(Some(_)) = process::wait(process::WaitOptions::NOHANG) {}
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }

    pub fn end_group(supervisor: u32) {
        if let Some(group) = Pid::from_raw(supervisor as i32) {
            _ = process::kill_process_group(group, Signal::KILL);
        }
    }

    /// A session that began outside this container is numbered 0, which rustix's `getsid` cannot return.
    pub fn is_in_session(supervisor: u32, pid: u32) -> bool {
        let id = |number: u32| nix::unistd::Pid::from_raw(number as i32);
        nix::unistd::getsid(Some(id(pid))) == Ok(id(supervisor))
    }

    #[test]
    fn a_process_that_leads_no_session_holds_none_not_even_those_of_init_and_the_kernel() {
        let mut child = std::process::Command::new("true").spawn().unwrap();
        assert!([1, 2, std::process::id(), child.id()].into_iter().all(|pid| !is_in_session(child.id(), pid)));
        child.wait().unwrap();
    }
}

#[cfg(not(unix))]
mod system {
    pub fn start_session() {}

    pub fn end_descendants() {}

    pub fn end_group(supervisor: u32) {
        _ = std::process::Command::new("taskkill").args(["/F", "/T", "/PID", &supervisor.to_string()]).output();
    }

    pub fn is_in_session(_supervisor: u32, _pid: u32) -> bool {
        false
    }
}
