//! Carries out the system calls that a filter cannot judge by their numbers.
//!
//! Another thread of the command could change an argument after it was checked. So the broker makes each call itself,
//! with its own copy, and lets the caller go on only where Landlock has the last word.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::caller::{Caller, pinned_path};
use super::syscall::{checked, errno};
use crate::sandbox::Isolation;
use crate::sandbox::rights::Rights;

/// What runtimes read about themselves in `/proc/self`.
const OWN_PROC_FILES: [&str; 10] =
    ["stat", "statm", "status", "maps", "smaps", "cgroup", "mountinfo", "mounts", "cmdline", "limits"];

pub enum Answer {
    Done,
    /// The kernel makes the call as usual.
    Continue,
    Opened(File),
}

pub struct Broker {
    writable: Vec<PathBuf>,
    pub(super) network: Network,
}

impl Broker {
    pub fn new(rights: &Rights, isolation: Isolation) -> Self {
        let writable = rights.write.iter().flat_map(|folder| folder.canonicalize()).collect();
        let network = match isolation {
            _ if rights.network => Network::Open,
            Isolation::Namespaces => Network::Private,
            _ => Network::Shared { own_listeners: Default::default() },
        };
        Self { writable, network }
    }

    /// Fails unless the file is in one of the command's own folders.
    pub(super) fn check_owned(&self, file: &OwnedFd) -> io::Result<()> {
        let path = std::fs::read_link(pinned_path(file))?;
        if self.writable.iter().any(|folder| path.starts_with(folder)) { Ok(()) } else { Err(errno(libc::EPERM)) }
    }

    /// Returns when no process is left to ask.
    pub fn serve(self, calls: OwnedFd) {
        let shared = Arc::new((self, calls));
        while let Ok((id, caller)) = next_call(&shared.1) {
            let may_block = caller.call == libc::SYS_connect;
            let own = Arc::clone(&shared);
            let work = move || reply(&own.1, id, own.0.answer(&caller));
            if !may_block {
                work();
            } else if let Err(error) = std::thread::Builder::new().spawn(work) {
                reply(&shared.1, id, Err(error));
            }
        }
    }

    fn answer(&self, caller: &Caller) -> io::Result<Answer> {
        match caller.call {
            libc::SYS_openat => Ok(open_own_proc_file(caller).map_or(Answer::Continue, Answer::Opened)),
            libc::SYS_connect => self.connect(caller),
            libc::SYS_bind => self.bind(caller),
            libc::SYS_listen => self.listen(caller),
            _ => self.change_metadata(caller),
        }
    }
}

fn open_own_proc_file(caller: &Caller) -> Option<File> {
    let path = caller.path(caller.arguments[1]).ok()?;
    let name = path.to_str()?.strip_prefix("/proc/self/").filter(|name| OWN_PROC_FILES.contains(name))?;
    File::open(caller.in_proc(name)).ok()
}

fn next_call(calls: &OwnedFd) -> io::Result<(u64, Caller)> {
    loop {
        let mut waiting = libc::pollfd { fd: calls.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: zeros are a valid notification, and both structures outlive the calls that fill them.
        unsafe {
            libc::poll(&mut waiting, 1, -1);
            if waiting.revents & libc::POLLHUP != 0 {
                return Err(errno(libc::ESRCH));
            }
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            match checked(libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)) {
                Ok(_) => {
                    let caller = Caller { thread: call.pid, call: call.data.nr.into(), arguments: call.data.args };
                    return Ok((call.id, caller));
                }
                // The caller was interrupted or killed meanwhile.
                Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

fn reply(calls: &OwnedFd, id: u64, answer: io::Result<Answer>) {
    let mut response = libc::seccomp_notif_resp { id, val: 0, error: 0, flags: 0 };
    match answer {
        Ok(Answer::Done) => {}
        Ok(Answer::Continue) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        Ok(Answer::Opened(file)) => {
            let newfd_flags = libc::O_CLOEXEC as u32;
            let gift =
                libc::seccomp_notif_addfd { id, flags: 0, srcfd: file.as_raw_fd() as u32, newfd: 0, newfd_flags };
            // SAFETY: the kernel only reads the structure.
            match checked(unsafe { libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &gift) }) {
                Ok(number) => response.val = number,
                Err(_) => response.error = -libc::EMFILE,
            }
        }
        Err(error) => response.error = -error.raw_os_error().unwrap_or(libc::EPERM),
    }
    // SAFETY: the kernel only reads the structure. It fails if the caller is gone, and then nobody needs the answer.
    unsafe { libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
}

pub enum Network {
    /// The machine's, and the command may use it.
    Open,
    /// A namespace, in which every server is the command's.
    Private,
    /// The machine's. The command may reach only the sockets with these inodes.
    Shared { own_listeners: Mutex<HashSet<u64>> },
}
