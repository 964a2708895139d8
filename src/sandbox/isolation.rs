//! Finds out, by trying, how well this system can confine a command.

use std::sync::LazyLock;
use std::time::Duration;

use super::Running;
use super::rights::{self, Rights};
use super::spec::{Isolation, Limits, SpawnSpec};
use crate::config::SandboxConfig;
use crate::error::{Context, Error, Result};

const TRIAL_TIMEOUT: Duration = Duration::from_secs(60);
const NEXT_STEP: &str = "That takes Linux 6.2 with Landlock and user namespaces, or Linux 6.12 with Landlock.";

static BEST: LazyLock<Result<Isolation, String>> = LazyLock::new(|| {
    if cfg!(not(target_os = "linux")) {
        return Err("it is not Linux".to_owned());
    }
    attempt(Isolation::Namespaces).or_else(|_| attempt(Isolation::Filters)).map_err(|error| error.cause)
});

/// Only a trial tells: Ubuntu, for one, lets a program make a user namespace and then refuses it every use.
fn attempt(isolation: Isolation) -> Result<Isolation> {
    let folder = tempfile::tempdir().at_path("write in", &std::env::temp_dir())?;
    let spec = SpawnSpec {
        // Changing a mode works only if the supervisor may look into the command.
        program: ["/bin/sh", "-c", "command -p chmod 700 ."].map(str::to_owned).into(),
        rights: Some(Rights { read: rights::system().collect(), write: vec![folder.path().into()], network: false }),
        isolation,
        limits: Limits { memory_mb: None, processes: SandboxConfig::default().processes },
    };
    let running = Running::start(&spec, folder.path(), &Default::default())?;
    running.has_ended_within(TRIAL_TIMEOUT);
    let ran = running.finish(None);
    if ran.passed() { Ok(isolation) } else { Err(Error::new(ran.output.lines().next().unwrap_or("it failed"), "")) }
}

impl Isolation {
    /// The error says why commands are not confined.
    pub fn of_system() -> Result<Self> {
        BEST.clone().map_err(|why| Error::new(format!("commands are not confined on this system ({why})"), NEXT_STEP))
    }
}

/// What a person who is asked for consent must know.
pub fn promise(config: &SandboxConfig) -> &'static str {
    match Isolation::of_system() {
        Ok(_) if config.network => "It can use the network, but cannot read or change your other files.",
        Ok(_) => "It has no network, and cannot read or change your other files.",
        Err(_) => "This system cannot confine it: it may reach the network, your programs and your files.",
    }
}

/// What holds for commands here.
pub fn guarantees(config: &SandboxConfig) -> Result<String> {
    let means = match Isolation::of_system()? {
        Isolation::Namespaces => "namespaces, Landlock and seccomp",
        _ => "Landlock and seccomp, without namespaces",
    };
    let network = if config.network { "the network is open (`sandbox.network`)" } else { "no network" };
    #[cfg(target_os = "linux")]
    let memory = super::linux::memory_limit_mb(config.memory_mb);
    #[cfg(not(target_os = "linux"))]
    let memory = 0;
    Ok(format!(
        "commands are confined by {means}: {network}, no other processes, no capabilities, no changes outside their \
         folders, at most {memory} MiB and {} processes",
        config.processes
    ))
}
