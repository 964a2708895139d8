//! Connects a command to its own servers, and to no others.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::net::{self, AddressFamily, SocketAddrUnix};

use super::broker::{Answer, Broker, Network};
use super::caller::{Caller, pinned_path};
use super::syscall::{checked, errno};
use crate::locking::locked;

enum Address<'a> {
    File(&'a Path),
    Internet(SocketAddr),
    Other,
}

/// A copy of the `sockaddr` that `bind` or `connect` was given.
fn raw_address(caller: &Caller) -> io::Result<Vec<u8>> {
    let length = caller.arguments[2] as u32 as usize;
    if length > size_of::<libc::sockaddr_storage>() {
        return Err(errno(libc::EINVAL));
    }
    caller.bytes(caller.arguments[1], length)
}

fn parse(raw: &[u8]) -> Option<Address<'_>> {
    let (family, rest) = raw.split_first_chunk()?;
    let internet = |ip: IpAddr| Some(Address::Internet(SocketAddr::new(ip, u16::from_be_bytes(*rest.first_chunk()?))));
    match i32::from(u16::from_ne_bytes(*family)) {
        libc::AF_INET => internet((*rest.get(2..)?.first_chunk::<4>()?).into()),
        libc::AF_INET6 => internet((*rest.get(6..)?.first_chunk::<16>()?).into()),
        libc::AF_UNIX if *rest.first()? != 0 => {
            Some(Address::File(Path::new(OsStr::from_bytes(rest.split(|byte| *byte == 0).next()?))))
        }
        _ => Some(Address::Other),
    }
}

impl Broker {
    pub(super) fn connect(&self, caller: &Caller) -> io::Result<Answer> {
        let socket = caller.descriptor(caller.arguments[0])?;
        let raw = raw_address(caller)?;
        match (parse(&raw).ok_or_else(|| errno(libc::EINVAL))?, &self.network) {
            (Address::File(path), _) => {
                let file = caller.locate(libc::AT_FDCWD, path, true)?;
                self.check_owned(&file)?;
                net::connect(&socket, &SocketAddrUnix::new(pinned_path(&file))?)?;
                return Ok(Answer::Done);
            }
            (_, Network::Private) | (Address::Internet(_), Network::Open) => {}
            // Resolvers undo a connection this way. On a local socket it would be an abstract name.
            (Address::Other, Network::Open) if !is_local(&socket)? => {}
            (Address::Other, _) => return Err(errno(libc::EACCES)),
            (Address::Internet(address), Network::Shared { own_listeners }) => {
                check_own_server(address, &locked(own_listeners))?
            }
        }
        // SAFETY: only the kernel reads the address, and no further than its length.
        checked(unsafe { libc::connect(socket.as_raw_fd(), raw.as_ptr().cast(), raw.len() as u32) })?;
        Ok(Answer::Done)
    }

    /// A server that asks for every interface gets loopback.
    pub(super) fn bind(&self, caller: &Caller) -> io::Result<Answer> {
        let raw = raw_address(caller)?;
        let Some(Address::Internet(mut address)) = parse(&raw) else { return Ok(Answer::Continue) };
        let socket = caller.descriptor(caller.arguments[0])?;
        if address.ip().is_unspecified() {
            address.set_ip(match address {
                SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
                SocketAddr::V6(_) if net::sockopt::ipv6_v6only(&socket)? => Ipv6Addr::LOCALHOST.into(),
                SocketAddr::V6(_) => Ipv4Addr::LOCALHOST.to_ipv6_mapped().into(),
            });
        }
        if !address.ip().to_canonical().is_loopback() {
            return Err(errno(libc::EADDRNOTAVAIL));
        }
        net::bind(&socket, &address)?;
        Ok(Answer::Done)
    }

    pub(super) fn listen(&self, caller: &Caller) -> io::Result<Answer> {
        let socket = caller.descriptor(caller.arguments[0])?;
        let name = net::getsockname(&socket)?;
        // An unbound socket would listen on every interface, and an abstract name is open to every program.
        let is_private = match SocketAddr::try_from(name.clone()) {
            Ok(address) => address.ip().to_canonical().is_loopback(),
            Err(_) => SocketAddrUnix::try_from(name)?.abstract_name().is_none(),
        };
        if !is_private {
            return Err(errno(libc::EACCES));
        }
        if let Network::Shared { own_listeners } = &self.network {
            locked(own_listeners).insert(rustix::fs::fstat(&socket)?.st_ino);
        }
        net::listen(&socket, caller.arguments[1] as i32)?;
        Ok(Answer::Done)
    }
}

fn is_local(socket: &OwnedFd) -> io::Result<bool> {
    Ok(net::sockopt::socket_domain(socket)? == AddressFamily::UNIX)
}

fn check_own_server(address: SocketAddr, own: &HashSet<u64>) -> io::Result<()> {
    let ip = address.ip().to_canonical();
    if !ip.is_loopback() && !ip.is_unspecified() {
        return Err(errno(libc::ENETUNREACH));
    }
    let mut on_port = listeners("self");
    on_port.retain(|(listening, _)| listening.port() == address.port());
    if on_port.is_empty() || on_port.iter().any(|(_, inode)| !own.contains(inode)) {
        return Err(errno(libc::ECONNREFUSED));
    }
    Ok(())
}

/// The listening TCP sockets in a process's network, each with its inode.
pub fn listeners(process: &str) -> Vec<(SocketAddr, u64)> {
    let tables = ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/{process}/net/{name}")));
    tables.iter().flatten().flat_map(|table| table.lines()).filter_map(listener_in).collect()
}

fn listener_in(row: &str) -> Option<(SocketAddr, u64)> {
    const LISTENING: &str = "0A";
    let columns: Vec<&str> = row.split_whitespace().collect();
    let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = columns[..] else { return None };
    let (words, port) = local.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..words.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(words.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    }
    let ip = match bytes.first_chunk::<16>() {
        Some(long) => IpAddr::from(*long),
        None => IpAddr::from(*bytes.first_chunk::<4>()?),
    };
    Some((SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?), inode.parse().ok()?))
}
