//! The Landlock rules.

use landlock::{ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr};
use landlock::{RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules};

use crate::sandbox::Isolation;
use crate::sandbox::rights::Rights;

const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// The parts of `/proc` that describe the machine and no process.
const MACHINE: [&str; 8] = [
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/loadavg",
    "/proc/uptime",
    "/proc/version",
    "/proc/filesystems",
    "/proc/sys/vm",
];
/// An older kernel enforces as much of it as it knows.
const WANTED: ABI = ABI::V9;

pub fn ruleset(rights: &Rights, isolation: Isolation) -> Result<RulesetCreated, RulesetError> {
    let mut rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    if isolation != Isolation::Unconfined {
        // Before version 3, any file could be truncated.
        rules = rules.handle_access(AccessFs::from_all(ABI::V3))?;
    }
    if isolation == Isolation::Filters {
        // Nothing else keeps signals from other processes.
        rules = rules.scope(Scope::from_all(ABI::V6))?;
        if !rights.network {
            // No port is allowed: only the broker binds and connects.
            rules = rules.handle_access(AccessNet::from_all(ABI::V4))?;
        }
    }
    let rules = rules.set_compatibility(CompatLevel::BestEffort);
    let rules = rules.handle_access(AccessFs::from_all(WANTED))?.scope(Scope::from_all(WANTED))?.create()?;

    let processes: &[&str] = if isolation == Isolation::Filters { &MACHINE } else { &["/proc"] };
    let shared_memory = (isolation == Isolation::Unconfined).then_some("/dev/shm");
    let read = AccessFs::from_read(WANTED);
    let write = AccessFs::from_all(WANTED) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    rules
        .add_rules(path_beneath_rules(&rights.read, read))?
        .add_rules(path_beneath_rules(processes, read))?
        .add_rules(path_beneath_rules(&rights.write, write))?
        .add_rules(path_beneath_rules(DEVICES.into_iter().chain(shared_memory), write))
}
