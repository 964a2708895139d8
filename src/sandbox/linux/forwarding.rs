//! The way in to a server in a private network. Quorate opens a port on the machine's loopback and hands it to the
//! supervisor, which passes each connection on. Nothing can go out by it.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

pub(super) fn send(channel: BorrowedFd, text: &str, file: BorrowedFd) -> io::Result<()> {
    let files = [file];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(&files));
    sendmsg(channel, &[IoSlice::new(text.as_bytes())], &mut attached, SendFlags::NOSIGNAL)?;
    Ok(())
}

pub(super) fn receive(channel: BorrowedFd) -> io::Result<(String, OwnedFd)> {
    let mut text = [0; 128];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        recvmsg(channel, &mut [IoSliceMut::new(&mut text)], &mut attached, RecvFlags::CMSG_CLOEXEC)
    })?;
    if let Some(RecvAncillaryMessage::ScmRights(mut files)) = attached.drain().next()
        && let Some(file) = files.next()
    {
        return Ok((String::from_utf8_lossy(&text[..received.bytes]).into_owned(), file));
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

/// Quorate's side. Returns where `inside` can be reached: at the same address if it is free, as an app may name it.
pub fn forward(supervisor: impl AsFd, inside: SocketAddr) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(inside).or_else(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
    send(supervisor.as_fd(), &inside.to_string(), listener.as_fd())?;
    listener.local_addr()
}

/// The supervisor's side. Returns when Quorate hangs up.
pub(super) fn serve(quorate: BorrowedFd) {
    while let Ok((address, listener)) = receive(quorate) {
        let Ok(inside) = address.parse::<SocketAddr>() else { continue };
        std::thread::spawn(move || {
            for visitor in TcpListener::from(listener).incoming().map_while(Result::ok) {
                std::thread::spawn(move || relay(&visitor, inside));
            }
        });
    }
}

fn relay(visitor: &TcpStream, inside: SocketAddr) -> io::Result<()> {
    let server = TcpStream::connect(inside)?;
    let pass_on = |mut from: &TcpStream, mut to: &TcpStream| {
        _ = to.set_nodelay(true);
        _ = io::copy(&mut from, &mut to);
        _ = to.shutdown(Shutdown::Write);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| pass_on(visitor, &server));
        pass_on(&server, visitor);
    });
    Ok(())
}
