//! What Quorate and its supervisor process tell each other about a command.

use serde::{Deserialize, Serialize};

use super::rights::Rights;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Isolation {
    /// Landlock and seccomp, and a network and a process table of its own.
    Namespaces,
    /// Landlock and seccomp alone. The supervisor decides on each connection.
    Filters,
    /// Some guarantee cannot be had. Files are still restricted as far as the system can.
    Unconfined,
}

/// The hidden subcommand that runs it.
pub const COMMAND: &str = "supervisor";
/// As `env` and `timeout` report a failure of their own.
pub const DID_NOT_RUN: i32 = 125;
pub const IF_NOT_STARTED: &str =
    "Check that it is installed outside your home folder, or add its folder to `sandbox.read`.";

#[derive(Serialize, Deserialize)]
pub struct SpawnSpec {
    pub program: Vec<String>,
    /// Absent for a program that confines itself.
    pub rights: Option<Rights>,
    pub isolation: Isolation,
    pub limits: Limits,
}

/// For a command and all that it starts, together.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    /// Without it, a share of the machine's memory.
    pub memory_mb: Option<u64>,
    /// Each thread counts as one.
    pub processes: u64,
}

pub enum Ending {
    Exited(i32),
    /// Says which limit.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has these limits"))]
    OverLimit(String),
    Abandoned,
}

impl SpawnSpec {
    pub fn has_own_network(&self) -> bool {
        self.isolation == Isolation::Namespaces && self.rights.as_ref().is_some_and(|rights| !rights.network)
    }
}
