//! Runs untrusted commands: confined, without credentials, within limits, and with nothing left running afterwards.

mod caches;
mod isolation;
#[cfg(target_os = "linux")]
mod linux;
mod process_tree;
mod rights;
mod running;
mod spec;
mod supervisor;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use caches::PackageManager;
pub use isolation::{guarantees, promise};
use rights::Rights;
pub use running::Running;
pub use spec::{COMMAND, Isolation};
pub use supervisor::supervise;
use tokio_util::sync::CancellationToken;

use self::spec::{Limits, SpawnSpec};
use crate::config::SandboxConfig;
use crate::environment::Environment;
use crate::error::Result;
use crate::home::{Home, create_private_folder};
use crate::review::Ran;

/// What says where tools and certificates are. Anything else could be a credential.
const PASSED_ON: [&str; 16] = [
    "PATH",
    "LANG",
    "LC_ALL",
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "RUSTUP_TOOLCHAIN",
    "JAVA_HOME",
    "GOROOT",
    "VIRTUAL_ENV",
    "SystemRoot",
    "PATHEXT",
    "COMSPEC",
];
/// Version managers that look for their toolchains in the home folder, which a command does not get.
const TOOLCHAINS: [(&str, &str); 7] = [
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("NVM_DIR", ".nvm"),
    ("VOLTA_HOME", ".volta"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
];

/// Where commands run, and with what.
#[derive(Clone)]
pub struct Sandbox {
    folder: PathBuf,
    /// Absent for a program that confines itself.
    rights: Option<Rights>,
    variables: BTreeMap<String, String>,
    limits: Limits,
    /// Told to whoever reads the output of a command that failed.
    notes: Vec<String>,
    pub timeout: Duration,
}

impl Sandbox {
    pub fn new(environment: &Environment, config: &SandboxConfig, folder: &Path, scratch: &Path) -> Result<Self> {
        create_private_folder(scratch)?;
        let user = environment.variable("HOME").map(PathBuf::from).unwrap_or_default();
        let toolchains =
            TOOLCHAINS.map(|(name, usual)| (name, environment.variable(name).map_or(user.join(usual), Into::into)));
        let toolchains: Vec<_> = toolchains.into_iter().filter(|(_, folder)| folder.is_dir()).collect();
        let passed = PASSED_ON.into_iter().chain(config.variables.iter().map(String::as_str));
        let mut variables: BTreeMap<String, String> =
            passed.filter_map(|name| Some((name.to_owned(), environment.variable(name)?.to_owned()))).collect();
        let folders = ["HOME", "TMPDIR"].map(|name| (name, scratch.to_owned())).into_iter().chain(toolchains.clone());
        variables.extend(folders.map(|(name, folder)| (name.to_owned(), folder.display().to_string())));
        // Python's cache goes by time and size, and would outlive a checkout that changes within the second.
        let flags = ["CI", "NO_COLOR", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"];
        variables.extend(flags.map(|name| (name.to_owned(), "1".to_owned())));

        let on_path = std::env::split_paths(environment.variable("PATH").unwrap_or_default());
        let tools = on_path
            .flat_map(|folder| rights::installation(&folder))
            .chain(toolchains.into_iter().map(|(_, folder)| folder));
        let Home { config: settings, data, cache } = &environment.home;
        let private =
            [&user, settings, data, cache, &environment.folder].map(|folder| folder.canonicalize().unwrap_or_default());
        let usual = rights::system().chain(tools).flat_map(|path| rights::around(path, &private));
        // Cargo reads the settings of every folder above a checkout, and stops at one that it may not.
        let cargo = caches::cargo_settings(&user.join(".cargo"));
        let wanted = config.read.iter().map(|path| path.strip_prefix("~").map_or(path.clone(), |rest| user.join(rest)));
        let rights = Rights {
            read: usual.chain(cargo).chain(wanted).collect(),
            write: vec![folder.to_owned(), scratch.to_owned()],
            network: config.network,
        };
        let timeout = Duration::from_secs(config.timeout_seconds);
        let limits = Limits { memory_mb: config.memory_mb, processes: config.processes };
        Ok(Self { folder: folder.to_owned(), rights: Some(rights), variables, limits, notes: Vec::new(), timeout })
    }

    fn granting(mut self, grant: impl FnOnce(&mut Rights)) -> Self {
        if let Some(rights) = &mut self.rights {
            grant(rights);
        }
        self
    }

    pub fn reading(self, folder: &Path) -> Self {
        self.granting(|rights| rights.read.push(folder.to_owned()))
    }

    fn writing(self, folder: &Path) -> Self {
        self.granting(|rights| rights.write.push(folder.to_owned()))
    }

    pub fn with_network(self) -> Self {
        self.granting(|rights| rights.network = true)
    }

    pub fn has_network(&self) -> bool {
        self.rights.as_ref().is_none_or(|rights| rights.network) || Isolation::of_system().is_err()
    }

    pub fn unconfined(self) -> Self {
        Self { rights: None, ..self }
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    fn with_path(self, name: &str, path: &Path) -> Self {
        self.with_variable(name, &path.to_string_lossy())
    }

    /// Puts a folder at the start of a variable that lists folders.
    fn with_first(self, name: &str, folder: &Path) -> Self {
        let others = self.variables.get(name).map(std::env::split_paths).into_iter().flatten();
        let Ok(list) = std::env::join_paths([folder.to_owned()].into_iter().chain(others)) else { return self };
        self.with_path(name, Path::new(&list))
    }

    /// Its programs come before any others. It must be readable already.
    pub fn with_programs(self, folder: &Path) -> Self {
        self.with_first("PATH", folder)
    }

    pub fn with_python_modules(self, folder: &Path) -> Self {
        self.with_first("PYTHONPATH", folder)
    }

    /// Activates one of the user's, with the Python that it was made from.
    pub fn with_virtual_environment(self, folder: &Path) -> Self {
        let settings = std::fs::read_to_string(folder.join("pyvenv.cfg")).unwrap_or_default();
        let python = settings.lines().find_map(|line| line.strip_prefix("home = ")).map(Path::new);
        let installation = python.filter(|programs| programs.ends_with("bin")).map(rights::installation);
        let sandbox = self.granting(|rights| rights.read.extend(installation.unwrap_or_default()));
        sandbox.reading(folder).with_programs(&folder.join("bin")).with_path("VIRTUAL_ENV", folder)
    }

    /// Keeps development servers from opening a browser, or from ending because they have no input.
    pub fn for_web_apps(self) -> Self {
        self.with_variable("BROWSER", "none").with_variable("CI", "true").with_variable("NEXT_TELEMETRY_DISABLED", "1")
    }

    /// The `HOME` of its commands.
    pub fn scratch(&self) -> PathBuf {
        self.variables.get("HOME").map(PathBuf::from).unwrap_or_default()
    }

    pub fn with_note(mut self, note: String) -> Self {
        self.notes.push(note);
        self
    }

    /// What may explain a failure, each on a line of its own.
    pub fn notes(&self) -> String {
        self.notes.iter().map(|note| format!("\n[{note}]")).collect()
    }

    pub fn start_shell(&self, command: &str) -> Result<Running> {
        let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
        self.start(shell.into_iter().chain([command]).map(str::to_owned).collect())
    }

    pub fn start(&self, program: Vec<String>) -> Result<Running> {
        let isolation = self.rights.as_ref().and_then(|_| Isolation::of_system().ok()).unwrap_or(Isolation::Unconfined);
        let spec = SpawnSpec { program, rights: self.rights.clone(), isolation, limits: self.limits };
        Running::start(&spec, &self.folder, &self.variables)
    }

    /// Runs a shell command to its end, or to a limit, and says how long it took.
    pub fn run(&self, command: &str, cancel: &CancellationToken) -> Result<(Ran, Duration)> {
        let started = Instant::now();
        let running = self.start_shell(command)?;
        let stopped = loop {
            if running.has_ended_within(Duration::from_millis(50)) {
                break None;
            } else if cancel.is_cancelled() {
                return Err(crate::error::cancelled());
            } else if started.elapsed() > self.timeout {
                break Some(format!(
                    "it ran for {} s; `sandbox.timeout_seconds` gives it more",
                    self.timeout.as_secs()
                ));
            }
        };
        let time = started.elapsed();
        let mut ran = running.finish(stopped);
        if !ran.passed() {
            ran.output += &self.notes();
        }
        Ok((ran, time))
    }
}
