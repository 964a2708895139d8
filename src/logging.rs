//! A trace of what Quorate does, for finding faults. It is written only when `QUORATE_LOG` names a file.

use std::fs::File;
use std::io::Write;
use std::sync::Mutex;

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::environment::Environment;
use crate::error::{Context, Result};
use crate::redact;

/// Each write is one whole event.
struct Masked(File);

impl Write for Masked {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        self.0.write_all(redact::mask(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

pub fn start(environment: &Environment) -> Result<()> {
    let Some(name) = environment.variable("QUORATE_LOG") else { return Ok(()) };
    for (name, value) in environment.variables() {
        redact::learn_variable(name, value);
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).append(true).open(name).at_path("write", name.as_ref())?;
    // Libraries trace headers and bodies, so only Quorate's own events are kept.
    let own = Targets::new().with_target("quorate", LevelFilter::DEBUG);
    let layer = tracing_subscriber::fmt::layer().with_writer(Mutex::new(Masked(file))).with_filter(own);
    tracing_subscriber::registry().with(layer).try_init().context("cannot start the log", "Unset QUORATE_LOG.")
}
