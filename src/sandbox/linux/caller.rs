//! A thread that waits in a brokered system call: its arguments, memory and descriptors.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};

use super::limits;
use super::syscall::{checked, errno};

/// No page is smaller, so a read that stays within one of these never ends in unmapped memory.
const PAGE: u64 = 4096;

pub struct Caller {
    pub thread: u32,
    pub call: libc::c_long,
    pub arguments: [u64; 6],
}

/// Fails where the broker or the limits could not work, as under some containers' filters.
pub fn check_access() -> io::Result<()> {
    std::fs::metadata("/proc/thread-self/children")?;
    pidfd_getfd(pidfd_open(getpid(), PidfdFlags::empty())?, 1, PidfdGetfdFlags::empty())?;
    Ok(())
}

/// A path that leads to this very file, whatever has been renamed since it was opened.
pub fn pinned_path(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

impl Caller {
    pub fn bytes(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0u8; length];
        let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let theirs = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: the kernel writes at most `length` bytes, into `bytes`.
        let read = checked(unsafe { libc::process_vm_readv(self.thread as i32, &ours, 1, &theirs, 1, 0) } as i64)?;
        if read as usize == length { Ok(bytes) } else { Err(errno(libc::EFAULT)) }
    }

    pub fn path(&self, mut address: u64) -> io::Result<PathBuf> {
        let mut path = Vec::new();
        while path.len() < libc::PATH_MAX as usize {
            let length = PAGE - address % PAGE;
            path.extend(self.bytes(address, length as usize)?);
            if let Some(end) = memchr::memchr(0, &path) {
                return Ok(OsStr::from_bytes(&path[..end]).into());
            }
            address += length;
        }
        Err(errno(libc::ENAMETOOLONG))
    }

    /// The caller's own open file, not a second opening of it.
    pub fn descriptor(&self, number: u64) -> io::Result<OwnedFd> {
        let status = std::fs::read_to_string(self.in_proc("status"))?;
        let process = limits::field(&status, "Tgid:").and_then(|id| Pid::from_raw(id as i32));
        let process = pidfd_open(process.ok_or_else(|| errno(libc::ESRCH))?, PidfdFlags::empty())?;
        Ok(pidfd_getfd(process, number as i32, PidfdGetfdFlags::empty())?)
    }

    pub fn in_proc(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.thread.to_string()).join(name)
    }

    /// Finds a file as the caller would from its descriptor `folder`. An empty path means that descriptor itself.
    pub fn locate(&self, folder: i32, path: &Path, follows_link: bool) -> io::Result<OwnedFd> {
        let start = self.in_proc(if folder == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{folder}") });
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        if path.as_os_str().is_empty() {
            return Ok(rustix::fs::open(start, flags, Mode::empty())?);
        }
        flags.set(OFlags::NOFOLLOW, !follows_link);
        let path = path.strip_prefix("/proc/self").map_or_else(|_| start.join(path), |rest| self.in_proc(rest));
        Ok(rustix::fs::open(path, flags, Mode::empty())?)
    }
}
