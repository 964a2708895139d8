//! Changes modes, owners and times for a command, in its own folders only. Landlock does not restrict these.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, c_long};
use rustix::fs::Mode;

use super::broker::{Answer, Broker};
use super::caller::{Caller, pinned_path};
use super::syscall::{checked, errno};

pub const SYS_FCHMODAT2: c_long = 452;
pub const CALLS: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];

enum Change {
    Mode(u64),
    Owner(u64, u64),
    /// The address of two `timespec`s, or 0 for the present.
    Times(u64),
}

fn decode(caller: &Caller) -> io::Result<(OwnedFd, Change)> {
    let [first, second, third, fourth, fifth, _] = caller.arguments;
    let open = |descriptor: u64| caller.locate(descriptor as i32, Path::new(""), true);
    let named = |folder: i32, address: u64, flags: i32| {
        let path = caller.path(address)?;
        if path.as_os_str().is_empty() && flags & AT_EMPTY_PATH == 0 {
            return Err(errno(libc::ENOENT));
        }
        caller.locate(folder, &path, flags & AT_SYMLINK_NOFOLLOW == 0)
    };
    Ok(match caller.call {
        libc::SYS_fchmod => (open(first)?, Change::Mode(second)),
        libc::SYS_fchmodat => (named(first as i32, second, 0)?, Change::Mode(third)),
        SYS_FCHMODAT2 => (named(first as i32, second, fourth as i32)?, Change::Mode(third)),
        libc::SYS_fchown => (open(first)?, Change::Owner(second, third)),
        libc::SYS_fchownat => (named(first as i32, second, fifth as i32)?, Change::Owner(third, fourth)),
        libc::SYS_utimensat if second == 0 && first as i32 != AT_FDCWD => (open(first)?, Change::Times(third)),
        libc::SYS_utimensat => (named(first as i32, second, fourth as i32)?, Change::Times(third)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (named(AT_FDCWD, first, 0)?, Change::Mode(second)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (named(AT_FDCWD, first, 0)?, Change::Owner(second, third)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => (named(AT_FDCWD, first, AT_SYMLINK_NOFOLLOW)?, Change::Owner(second, third)),
        _ => return Err(errno(libc::ENOSYS)),
    })
}

impl Broker {
    pub(super) fn change_metadata(&self, caller: &Caller) -> io::Result<Answer> {
        let (file, change) = decode(caller)?;
        self.check_owned(&file)?;
        match change {
            Change::Mode(mode) => rustix::fs::chmod(pinned_path(&file), Mode::from_raw_mode(mode as u32) - Mode::SUID)?,
            Change::Owner(user, group) => {
                // SAFETY: the path ends in NUL.
                checked(unsafe {
                    libc::fchownat(file.as_raw_fd(), c"".as_ptr(), user as u32, group as u32, AT_EMPTY_PATH)
                })?;
            }
            Change::Times(address) => {
                let times =
                    (address != 0).then(|| caller.bytes(address, size_of::<[libc::timespec; 2]>())).transpose()?;
                let times = times.as_ref().map_or(std::ptr::null(), Vec::as_ptr);
                // SAFETY: the path ends in NUL, and only the kernel reads `times`, which is null or of the right size.
                checked(unsafe {
                    libc::syscall(libc::SYS_utimensat, file.as_raw_fd(), c"".as_ptr(), times, AT_EMPTY_PATH)
                })?;
            }
        }
        Ok(Answer::Done)
    }
}
