//! Confinement on Linux, as the supervisor sets it up.
//!
//! Landlock restricts files. A seccomp filter refuses what Landlock does not see, or hands it to the [`broker`].
//! Namespaces, where the system has them, add a private network and process table.

mod broker;
mod caller;
mod files;
mod filter;
mod forwarding;
mod limits;
mod metadata;
mod namespaces;
mod sockets;
mod syscall;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc::Sender;

pub use forwarding::forward;
pub use limits::memory_limit_mb;
use rustix::process::{Pid, WaitOptions};
pub use sockets::listeners;

use self::syscall::checked;
use super::Isolation;
use super::rights::Rights;
use super::spec::{Ending, IF_NOT_STARTED, SpawnSpec};
use crate::error::{Context, Result};

const SEE_DOCTOR: &str = "`quorate doctor` says what this system allows.";

/// Starts the command, and the threads that report its end. No other thread may exist yet.
pub fn start(spec: &SpawnSpec, mut command: Command, report: Sender<Ending>) -> Result<()> {
    let mut broker = None;
    if let Some(rights) = &spec.rights {
        let mut rights = rights.clone();
        if spec.isolation == Isolation::Namespaces {
            namespaces::enter(&mut rights, spec.limits).context("cannot use namespaces", SEE_DOCTOR)?;
        }
        limits::set(spec.limits);
        drop_privileges().context("cannot give up privileges", SEE_DOCTOR)?;
        let channel = restrict(&mut command, &rights, spec.isolation)?;
        broker = channel.map(|channel| (channel, broker::Broker::new(&rights, spec.isolation)));
    }
    let child = command.spawn().context(format_args!("cannot start {}", spec.program[0]), IF_NOT_STARTED)?;
    drop(command);
    if let Some((channel, broker)) = broker {
        let (_, calls) = forwarding::receive(channel.as_fd()).context("cannot use seccomp", SEE_DOCTOR)?;
        std::thread::spawn(move || broker.serve(calls));
    }
    let pid = Pid::from_child(&child);
    let limits = spec.limits;
    let exited = report.clone();
    let exceeded = report.clone();
    std::thread::spawn(move || exited.send(Ending::Exited(reap_until(pid))));
    std::thread::spawn(move || exceeded.send(Ending::OverLimit(limits::watch(limits))));
    std::thread::spawn(move || {
        forwarding::serve(io::stdin().as_fd());
        report.send(Ending::Abandoned)
    });
    Ok(())
}

/// Orphans come back to this process, and would count against the limit until they are reaped.
fn reap_until(command: Pid) -> i32 {
    loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == command => return status.exit_status().unwrap_or(128),
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(_) => return 128,
        }
    }
}

/// The supervisor gives them up too, so that it can do no more for a command than the command's user could.
fn drop_privileges() -> io::Result<()> {
    const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
    let header = [CAPABILITY_VERSION_3, 0];
    let empty_sets = [0u32; 6];
    // SAFETY: the calls take numbers, and two arrays that are laid out as `capset` expects.
    unsafe {
        // Only a privileged process may empty its bounding set. No other can gain from it after the next call.
        for capability in 0..64u64 {
            libc::prctl(libc::PR_CAPBSET_DROP, capability, 0u64, 0u64, 0u64);
        }
        checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64))?;
        checked(libc::syscall(libc::SYS_capset, header.as_ptr(), empty_sets.as_ptr()))?;
        // A file that Quorate itself inherited must not reach the command. Every kernel with Landlock has this call.
        libc::syscall(libc::SYS_close_range, 3u32, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
    }
    Ok(())
}

/// Has the command restrict itself as it starts. It sends the descriptor for its brokered calls through the result.
fn restrict(command: &mut Command, rights: &Rights, isolation: Isolation) -> Result<Option<UnixStream>> {
    let mut ruleset = Some(files::ruleset(rights, isolation).context("cannot use Landlock", SEE_DOCTOR)?);
    let mut seccomp = None;
    let mut channel = None;
    if isolation != Isolation::Unconfined {
        let program = filter::program(isolation, rights.network).context("cannot use seccomp", SEE_DOCTOR)?;
        caller::check_access().context("cannot look into other processes", SEE_DOCTOR)?;
        let (ours, theirs) = UnixStream::pair().context("cannot open a socket", SEE_DOCTOR)?;
        seccomp = Some((program, theirs));
        channel = Some(ours);
    }
    let enforce = move || {
        if let Some(ruleset) = ruleset.take() {
            ruleset.restrict_self().map_err(io::Error::other)?;
        }
        if let Some((program, channel)) = &seccomp {
            forwarding::send(channel.as_fd(), "calls", filter::install(program)?.as_fd())?;
        }
        Ok(())
    };
    // SAFETY: this process has one thread when it forks, so the child may allocate.
    unsafe { command.pre_exec(enforce) };
    Ok(channel)
}
