//! Moves the supervisor into namespaces of its own, as their first process.

use std::ffi::{CStr, CString};
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsRawFd;

use rustix::process::{self, Pid, Signal, WaitOptions};

use super::memory_limit_mb;
use super::syscall::checked;
use crate::sandbox::rights::Rights;
use crate::sandbox::spec::{DID_NOT_RUN, Limits};

/// Returns in a child process. The parent only waits, and exits as the child does.
pub fn enter(rights: &mut Rights, limits: Limits) -> io::Result<()> {
    let user = process::geteuid().as_raw();
    let group = process::getegid().as_raw();
    let network = if rights.network { 0 } else { libc::CLONE_NEWNET };
    let kinds = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC | network;
    // SAFETY: it takes a number.
    checked(unsafe { libc::unshare(kinds) })?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    if !rights.network {
        raise_loopback()?;
    }
    // SAFETY: this process has one thread.
    if let Some(child) = Pid::from_raw(checked(unsafe { libc::fork() })? as i32) {
        let ended = process::waitpid(Some(child), WaitOptions::empty())?;
        std::process::exit(ended.and_then(|(_, status)| status.exit_status()).unwrap_or(DID_NOT_RUN));
    }
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // The kernel lets no mount out of a new user namespace.
    mount(c"proc", c"/proc", c"")?;
    let size = CString::new(format!("size={}m", (memory_limit_mb(limits.memory_mb) / 4).max(1)))?;
    let would_hide_a_folder = rights.write.iter().any(|folder| folder.starts_with("/dev/shm"));
    if !would_hide_a_folder && mount(c"tmpfs", c"/dev/shm", &size).is_ok() {
        rights.write.push("/dev/shm".into());
    }
    Ok(())
}

fn mount(kind: &CStr, folder: &CStr, options: &CStr) -> io::Result<()> {
    let flags = libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC;
    // SAFETY: all four strings end in NUL.
    checked(unsafe { libc::mount(kind.as_ptr(), folder.as_ptr(), kind.as_ptr(), flags, options.as_ptr().cast()) })
        .map(drop)
}

fn raise_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: zeros are a valid `ifreq`, and it outlives the call.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}
