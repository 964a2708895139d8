//! A command at work, with the end of its output. Dropping it ends everything that it started.

use std::collections::{BTreeMap, VecDeque};
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::keeper::{COMMAND, DID_NOT_RUN, Orders, family};
use crate::error::{Context, Result};
use crate::locking::locked;
use crate::redact;
use crate::review::Ran;

const KEPT_BYTES: usize = 16 << 10;
const MOST_BYTES: usize = 64 << 20;
/// How long the keeper gets to end the rest before it is ended itself.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Output {
    end: VecDeque<u8>,
    bytes: usize,
}

pub struct Running {
    keeper: Child,
    folder: String,
    output: Arc<Mutex<Output>>,
    /// Disconnects when the output closes or passes its limit.
    reading: Mutex<Receiver<()>>,
}

impl Running {
    pub(super) fn start(orders: &Orders, folder: &Path, variables: &BTreeMap<String, String>) -> Result<Self> {
        let spawn = || {
            let (reader, writer) = std::io::pipe()?;
            let mut command = Command::new(std::env::current_exe()?);
            command.arg(COMMAND).current_dir(folder).env_clear().envs(variables);
            let mut keeper = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
            keeper.stdin.iter_mut().try_for_each(|input| writeln!(input, "{}", serde_json::to_string(orders)?))?;
            Ok::<_, std::io::Error>((keeper, reader))
        };
        let (keeper, mut reader) = spawn().context("cannot start a command", "Check the free memory and try again.")?;
        let (output, (done, reading)) = (Arc::<Mutex<Output>>::default(), channel());
        let shared = Arc::clone(&output);
        std::thread::spawn(move || {
            let (_done, mut buffer) = (done, [0; 8192]);
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let Output { end, bytes } = &mut *locked(&shared);
                end.extend(&buffer[..length]);
                end.drain(..end.len().saturating_sub(KEPT_BYTES));
                *bytes += length;
                if *bytes > MOST_BYTES {
                    break;
                }
            }
        });
        Ok(Self { keeper, folder: format!("{}/", folder.display()), output, reading: Mutex::new(reading) })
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
    pub fn listening(&self) -> Vec<std::net::SocketAddr> {
        let sockets = listeners::get_all().unwrap_or_default().into_iter();
        let own = sockets.filter(|socket| {
            socket.state == listeners::SocketState::Listen && family::holds(self.keeper.id(), socket.process.pid)
        });
        own.map(|socket| socket.socket).collect()
    }

    fn end(&mut self) -> Option<i32> {
        if let Some(input) = self.keeper.stdin.take() {
            drop(input);
            self.has_ended_within(GRACE);
            family::end_group(self.keeper.id());
        }
        self.keeper.wait().ok()?.code()
    }

    /// `stopped` says why it was not waited for.
    pub(super) fn finish(mut self, stopped: Option<String>) -> Ran {
        let is_flooded = locked(&self.output).bytes > MOST_BYTES;
        let stopped = stopped.or(is_flooded.then(|| format!("it printed more than {} MiB", MOST_BYTES >> 20)));
        // The shell's 126 and 127 also mean that the command itself never ran.
        let status = self.end().filter(|status| stopped.is_none() && !(DID_NOT_RUN..=127).contains(status));
        Ran { status, output: self.output() + &stopped.map(|why| format!("\n[stopped: {why}]")).unwrap_or_default() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}
