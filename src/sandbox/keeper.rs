//! The process between Quorate and a command. It confines the command, and ends all that the command started once the
//! command exits or its own input closes, which also happens when Quorate is killed.

use std::process::{Command, Stdio};
use std::sync::mpsc::channel;

use serde::{Deserialize, Serialize};

use super::rights::Rights;
use crate::error::{Context, Error, Result};

/// The hidden subcommand that runs it.
pub const COMMAND: &str = "keeper";
/// As `env` and `timeout` report a failure of their own.
pub const DID_NOT_RUN: i32 = 125;

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub program: Vec<String>,
    pub rights: Option<Rights>,
}

/// Reads its orders from the first line of standard input, and returns the command's exit status.
pub fn keep() -> u8 {
    let status = run().unwrap_or_else(|error| {
        eprintln!("{error}");
        DID_NOT_RUN
    });
    family::end();
    status.clamp(0, 255) as u8
}

fn run() -> Result<i32> {
    const NEXT_STEP: &str = "Check that it is installed outside your home folder, or add its folder to `sandbox.read`.";
    let line = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    let orders: Orders = serde_json::from_str(&line).context("no orders", "Only Quorate itself runs this.")?;
    let (program, arguments) = orders.program.split_first().ok_or_else(|| Error::new("no command", NEXT_STEP))?;
    family::found();
    orders.rights.iter().try_for_each(Rights::enforce).context("cannot confine the command", "Please report this.")?;
    let child = Command::new(program).args(arguments).stdin(Stdio::null()).spawn();
    let mut child = child.context(format_args!("cannot start {program}"), NEXT_STEP)?;
    let (exited, ending) = channel();
    let abandoned = exited.clone();
    std::thread::spawn(move || exited.send(child.wait().ok().map(|status| status.code().unwrap_or(128))));
    std::thread::spawn(move || {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        abandoned.send(None)
    });
    Ok(ending.recv().ok().flatten().unwrap_or_else(|| {
        family::end();
        family::end_group(std::process::id());
        DID_NOT_RUN
    }))
}

#[cfg(unix)]
pub mod family {
    use rustix::process::{self, Pid, Signal};

    /// A session of its own takes the user's terminal away, and orphans come back to this process.
    pub(super) fn found() {
        _ = process::setsid();
        #[cfg(target_os = "linux")]
        let _ = process::set_child_subreaper(Some(process::getpid()));
    }

    /// Reaches daemons too, which have left the process group.
    pub(super) fn end() {
        let children = || {
            let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
            let listed: String =
                threads.flat_map(|task| std::fs::read_to_string(task.path().join("children"))).collect();
            listed.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect::<Vec<_>>()
        };
        while children().into_iter().filter(|pid| process::kill_process(*pid, Signal::KILL).is_ok()).count() > 0 {
            while let Ok(Some(_)) = process::wait(process::WaitOptions::NOHANG) {}
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }

    pub fn end_group(keeper: u32) {
        Pid::from_raw(keeper as i32).into_iter().for_each(|group| _ = process::kill_process_group(group, Signal::KILL));
    }

    /// A session that began outside this container is numbered 0, which rustix's `getsid` cannot return.
    pub fn holds(keeper: u32, pid: u32) -> bool {
        let id = |number: u32| nix::unistd::Pid::from_raw(number as i32);
        nix::unistd::getsid(Some(id(pid))) == Ok(id(keeper))
    }

    #[test]
    fn a_process_that_leads_no_session_holds_none_not_even_those_of_init_and_the_kernel() {
        let mut child = std::process::Command::new("true").spawn().unwrap();
        assert!([1, 2, std::process::id(), child.id()].into_iter().all(|pid| !holds(child.id(), pid)));
        child.wait().unwrap();
    }
}

#[cfg(not(unix))]
pub mod family {
    pub(super) fn found() {}

    pub(super) fn end() {}

    pub fn end_group(keeper: u32) {
        _ = std::process::Command::new("taskkill").args(["/F", "/T", "/PID", &keeper.to_string()]).output();
    }

    pub fn holds(_keeper: u32, _pid: u32) -> bool {
        false
    }
}
