//! A command at work, with the end of its output. Dropping it ends everything that it started.

use std::collections::{BTreeMap, VecDeque};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::process_tree;
use super::spec::{COMMAND, DID_NOT_RUN, SpawnSpec};
use crate::error::{Context, Result};
use crate::locking::locked;
use crate::redact;
use crate::review::Ran;

const KEPT_BYTES: usize = 16 << 10;
const MAX_BYTES: usize = 64 << 20;
/// How long the supervisor gets to end the rest before it is ended itself.
const GRACE: Duration = Duration::from_secs(2);

/// Quorate's end of the supervisor's input. A socket can also carry a port to forward.
#[cfg(unix)]
type Control = std::os::unix::net::UnixStream;
#[cfg(not(unix))]
type Control = std::io::PipeWriter;

fn control_channel() -> std::io::Result<(Stdio, Control)> {
    #[cfg(unix)]
    return Control::pair().map(|(theirs, ours)| (std::os::fd::OwnedFd::from(theirs).into(), ours));
    #[cfg(not(unix))]
    std::io::pipe().map(|(theirs, ours)| (theirs.into(), ours))
}

#[derive(Default)]
struct Output {
    end: VecDeque<u8>,
    bytes: usize,
}

pub struct Running {
    supervisor: Child,
    /// Closing it ends the command.
    control: Option<Control>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has namespaces"))]
    has_own_network: bool,
    folder: String,
    output: Arc<Mutex<Output>>,
    /// Disconnects when the output closes or passes its limit.
    reading: Mutex<Receiver<()>>,
}

impl Running {
    pub(super) fn start(spec: &SpawnSpec, folder: &Path, variables: &BTreeMap<String, String>) -> Result<Self> {
        let spawn = || {
            let (reader, writer) = std::io::pipe()?;
            let mut command = Command::new(std::env::current_exe()?);
            command.arg(COMMAND).current_dir(folder).env_clear().envs(variables);
            let (input, mut control) = control_channel()?;
            let supervisor = command.stdin(input).stdout(writer.try_clone()?).stderr(writer).spawn()?;
            drop(command);
            writeln!(control, "{}", serde_json::to_string(spec)?)?;
            Ok::<_, std::io::Error>((supervisor, control, reader))
        };
        let (supervisor, control, mut reader) =
            spawn().context("cannot start a command", "Check the free memory and try again.")?;
        let output = Arc::<Mutex<Output>>::default();
        let (done, reading) = channel();
        let shared = Arc::clone(&output);
        std::thread::spawn(move || {
            let _done = done;
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let Output { end, bytes } = &mut *locked(&shared);
                end.extend(&buffer[..length]);
                end.drain(..end.len().saturating_sub(KEPT_BYTES));
                *bytes += length;
                if *bytes > MAX_BYTES {
                    break;
                }
            }
        });
        Ok(Self {
            supervisor,
            control: Some(control),
            has_own_network: spec.has_own_network(),
            folder: format!("{}/", folder.display()),
            output,
            reading: Mutex::new(reading),
        })
    }

    pub fn has_ended_within(&self, time: Duration) -> bool {
        locked(&self.reading).recv_timeout(time) != Err(RecvTimeoutError::Timeout)
    }

    /// With paths as the project spells them, and credentials masked.
    pub fn output(&self) -> String {
        let mut output = locked(&self.output);
        redact::mask(&String::from_utf8_lossy(output.end.make_contiguous()).replace(&self.folder, "")).into_owned()
    }

    /// The addresses on which the command, or anything that it started, takes connections.
    pub fn listening(&self) -> Vec<SocketAddr> {
        #[cfg(target_os = "linux")]
        if self.has_own_network {
            // Until the supervisor has left this machine's network, it would list this machine's servers.
            let network = |process: &str| std::fs::read_link(format!("/proc/{process}/ns/net")).ok();
            if network(&self.supervisor.id().to_string()) == network("self") {
                return Vec::new();
            }
            let own = super::linux::listeners(&self.supervisor.id().to_string());
            return own.into_iter().map(|(address, _)| to_dial(address)).collect();
        }
        let sockets = listeners::get_all().unwrap_or_default().into_iter();
        let own = sockets.filter(|socket| {
            socket.state == listeners::SocketState::Listen
                && process_tree::is_in_session(self.supervisor.id(), socket.process.pid)
        });
        own.map(|socket| to_dial(socket.socket)).collect()
    }

    /// Where this machine's programs reach an address that the command is [listening](Self::listening) on.
    pub fn expose(&self, address: SocketAddr) -> std::io::Result<SocketAddr> {
        #[cfg(target_os = "linux")]
        if let Some(control) = self.control.as_ref()
            && self.has_own_network
        {
            return super::linux::forward(control, address);
        }
        Ok(address)
    }

    fn end(&mut self) -> Option<i32> {
        if let Some(input) = self.control.take() {
            drop(input);
            self.has_ended_within(GRACE);
            process_tree::end_group(self.supervisor.id());
        }
        self.supervisor.wait().ok()?.code()
    }

    /// `stopped` says why it was not waited for.
    pub(super) fn finish(mut self, stopped: Option<String>) -> Ran {
        let is_flooded = locked(&self.output).bytes > MAX_BYTES;
        let stopped = stopped.or(is_flooded.then(|| format!("it printed more than {} MiB", MAX_BYTES >> 20)));
        // The shell's 126 and 127 also mean that the command itself never ran.
        let status = self.end().filter(|status| stopped.is_none() && !(DID_NOT_RUN..=127).contains(status));
        Ran { status, output: self.output() + &stopped.map(|why| format!("\n[stopped: {why}]")).unwrap_or_default() }
    }
}

fn to_dial(listening: SocketAddr) -> SocketAddr {
    let ip = if listening.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { listening.ip().to_canonical() };
    SocketAddr::new(ip, listening.port())
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}
