//! The process between Quorate and a command. It confines the command, and ends all that the command started once the
//! command exits, passes a limit, or its own input closes, which also happens when Quorate is killed.

use std::process::{Command, Stdio};
use std::sync::mpsc::{Sender, channel};

use super::process_tree;
use super::spec::{DID_NOT_RUN, Ending, IF_NOT_STARTED, SpawnSpec};
use crate::error::{Context, Error, Result};

/// Reads a [`SpawnSpec`] from the first line of standard input, and returns the command's exit status.
pub fn supervise() -> u8 {
    let status = run().unwrap_or_else(|error| {
        eprintln!("{error}");
        DID_NOT_RUN
    });
    process_tree::end_descendants();
    status.clamp(0, 255) as u8
}

fn run() -> Result<i32> {
    let line = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    let spec: SpawnSpec = serde_json::from_str(&line).context("no command", "Only Quorate itself runs this.")?;
    let (program, arguments) = spec.program.split_first().ok_or_else(|| Error::new("no command", IF_NOT_STARTED))?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null());
    process_tree::start_session();
    let (report, endings) = channel();
    start(&spec, command, report)?;
    let ending = endings.recv().unwrap_or(Ending::Abandoned);
    process_tree::end_descendants();
    match ending {
        Ending::Exited(status) => return Ok(status),
        Ending::OverLimit(why) => eprint!("\n[stopped: {why}]"),
        // The first process of a namespace takes the others with it.
        Ending::Abandoned if std::process::id() == 1 => {}
        Ending::Abandoned => process_tree::end_group(std::process::id()),
    }
    Ok(DID_NOT_RUN)
}

#[cfg(target_os = "linux")]
fn start(spec: &SpawnSpec, command: Command, report: Sender<Ending>) -> Result<()> {
    super::linux::start(spec, command, report)
}

#[cfg(not(target_os = "linux"))]
fn start(spec: &SpawnSpec, mut command: Command, report: Sender<Ending>) -> Result<()> {
    let mut child = command.spawn().context(format_args!("cannot start {}", spec.program[0]), IF_NOT_STARTED)?;
    let exited = report.clone();
    std::thread::spawn(move || {
        exited.send(Ending::Exited(child.wait().ok().and_then(|status| status.code()).unwrap_or(128)))
    });
    std::thread::spawn(move || {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        report.send(Ending::Abandoned)
    });
    Ok(())
}
