//! The seccomp filter: which system calls are refused, and which go to the broker.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};

use super::metadata;
use super::syscall::checked;
use crate::sandbox::Isolation;

type Code = Vec<sock_filter>;

/// The kernel's number for this instruction set.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
/// Newer calls are reported as missing, since nobody has checked what they can change.
const NEWEST_CALL: c_long = metadata::SYS_FCHMODAT2;
const ALL_BITS: u32 = u32::MAX;

/// Programs do without these when the kernel lacks them.
const MISSING: &[c_long] = &[
    // Their arguments are out of a filter's sight.
    libc::SYS_clone3,
    libc::SYS_io_uring_setup,
    // Memory that no process is charged for.
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    // Old ways to set times. C libraries use `utimensat`.
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];
const FORBIDDEN: &[c_long] = &[
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
];
const SETTING_ATTRIBUTES: &[c_long] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];
/// Without namespaces, these reach the memory and the queues of other programs.
const SHARED_IPC: &[c_long] = &[
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];
/// Their first argument is a process, or 0 for the caller.
const SCHEDULING: &[c_long] =
    &[libc::SYS_sched_setaffinity, libc::SYS_sched_setscheduler, libc::SYS_sched_setparam, libc::SYS_sched_setattr];

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn allow() -> Code {
    vec![instruction(BPF_RET, libc::SECCOMP_RET_ALLOW)]
}

fn ask_broker() -> Code {
    vec![instruction(BPF_RET, libc::SECCOMP_RET_USER_NOTIF)]
}

fn refuse(error: i32) -> Code {
    vec![instruction(BPF_RET, libc::SECCOMP_RET_ERRNO | error as u32)]
}

/// Runs `then` if the loaded value compares true, and skips it otherwise.
fn branch(comparison: u32, value: u32, then: Code) -> Code {
    let skip = u8::try_from(then.len()).expect("each rule is short");
    [vec![sock_filter { jf: skip, ..instruction(BPF_JMP | comparison, value) }], then].concat()
}

/// Looks at the low half of an argument, which is all that the kernel reads of those tested here.
fn if_argument(index: u32, mask: u32, value: i32, then: Code) -> Code {
    let masked = vec![load(16 + 8 * index), instruction(BPF_ALU | BPF_AND, mask)];
    [masked, branch(BPF_JEQ, value as u32, then)].concat()
}

fn only_if_argument(index: u32, mask: u32, value: i32) -> Code {
    [if_argument(index, mask, value, allow()), refuse(libc::EPERM)].concat()
}

fn socket_rule(is_tcp_only: bool) -> Code {
    let family = |family, then| if_argument(0, ALL_BITS, family, then);
    let kind = |kind, then| if_argument(1, 0xf, kind, then);
    let protocol = |protocol| if_argument(2, ALL_BITS, protocol, allow());
    let tcp = kind(libc::SOCK_STREAM, [protocol(0), protocol(libc::IPPROTO_TCP)].concat());
    let internet = if is_tcp_only { tcp } else { allow() };
    [
        // A datagram can be sent to any socket file without `connect`.
        family(libc::AF_UNIX, [kind(libc::SOCK_STREAM, allow()), kind(libc::SOCK_SEQPACKET, allow())].concat()),
        family(libc::AF_INET, internet.clone()),
        family(libc::AF_INET6, internet),
        family(libc::AF_NETLINK, protocol(libc::NETLINK_ROUTE)),
        refuse(libc::EACCES),
    ]
    .concat()
}

/// Only requests for terminals and sockets. Those of file systems change attributes through a read-only descriptor.
fn ioctl_rule() -> Code {
    [
        if_argument(1, ALL_BITS, libc::TIOCSTI as i32, refuse(libc::EPERM)),
        if_argument(1, 0xff00, 0x5400, allow()),
        if_argument(1, 0xff00, 0x8900, allow()),
        refuse(libc::ENOTTY),
    ]
    .concat()
}

pub fn program(isolation: Isolation, has_network: bool) -> io::Result<Code> {
    let architecture = ARCHITECTURE.ok_or_else(|| io::Error::other("there is no filter for this processor"))?;
    let is_on_shared_network = isolation == Isolation::Filters && !has_network;
    let mut code = vec![load(4), sock_filter { jt: 1, ..instruction(BPF_JMP | BPF_JEQ, architecture) }];
    code.extend(refuse(libc::ENOSYS));
    code.push(load(0));
    code.extend(branch(BPF_JGT, NEWEST_CALL as u32, refuse(libc::ENOSYS)));
    let mut on = |calls: &[c_long], rule: Code| {
        for call in calls {
            code.extend(branch(BPF_JEQ, *call as u32, rule.clone()));
        }
    };
    on(MISSING, refuse(libc::ENOSYS));
    on(FORBIDDEN, refuse(libc::EPERM));
    on(SETTING_ATTRIBUTES, refuse(libc::EOPNOTSUPP));
    on(metadata::CALLS, ask_broker());
    on(&[libc::SYS_connect], ask_broker());
    on(&[libc::SYS_socket, libc::SYS_socketpair], socket_rule(is_on_shared_network));
    on(&[libc::SYS_ioctl], ioctl_rule());
    on(&[libc::SYS_clone], only_if_argument(0, libc::CLONE_NEWUSER as u32, 0));
    // Limits and priorities may be set only for the caller. The first argument says that the second is a process.
    on(&[libc::SYS_prlimit64], only_if_argument(0, ALL_BITS, 0));
    for (call, one_process) in [(libc::SYS_setpriority, 0), (libc::SYS_ioprio_set, 1)] {
        on(
            &[call],
            [if_argument(0, ALL_BITS, one_process, only_if_argument(1, ALL_BITS, 0)), refuse(libc::EPERM)].concat(),
        );
    }
    if isolation == Isolation::Filters {
        on(SHARED_IPC, refuse(libc::EPERM));
        on(SCHEDULING, only_if_argument(0, ALL_BITS, 0));
        // Landlock cannot allow `/proc/self` alone, so the broker sees files that are opened for reading.
        let not_plain_reading = (libc::O_ACCMODE | libc::O_DIRECTORY | libc::O_PATH) as u32;
        on(&[libc::SYS_openat], [if_argument(2, not_plain_reading, 0, ask_broker()), allow()].concat());
    }
    if is_on_shared_network {
        on(&[libc::SYS_bind, libc::SYS_listen], ask_broker());
        // TCP Fast Open connects without `connect`.
        on(&[libc::SYS_sendto, libc::SYS_sendmmsg], only_if_argument(3, libc::MSG_FASTOPEN as u32, 0));
        on(&[libc::SYS_sendmsg], only_if_argument(2, libc::MSG_FASTOPEN as u32, 0));
    }
    code.extend(allow());
    Ok(code)
}

/// Binds this process and all that it starts. Brokered calls arrive on the descriptor.
pub fn install(code: &[sock_filter]) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_ptr().cast_mut() };
    // A signal must not restart a call that the broker has begun to carry out.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: the kernel only reads the program, and returns a new descriptor.
    unsafe {
        let calls = checked(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program))?;
        Ok(OwnedFd::from_raw_fd(calls as i32))
    }
}
