//! The project's own commands, and what they and the browser are run with.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Commands {
    pub build: Option<String>,
    pub serve: Option<String>,
    pub bench: Option<String>,
}

impl Commands {
    /// Each of these, or else the other's. A blank one is none.
    pub fn or(&self, other: &Self) -> Self {
        let pick = |own: &Option<String>, other: &Option<String>| {
            own.as_ref()
                .or(other.as_ref())
                .map(|command| command.trim().to_owned())
                .filter(|command| !command.is_empty())
        };
        Self {
            build: pick(&self.build, &other.build),
            serve: pick(&self.serve, &other.serve),
            bench: pick(&self.bench, &other.bench),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxConfig {
    /// Further folders that commands may read.
    pub read: Vec<PathBuf>,
    /// Further environment variables that they get.
    pub variables: Vec<String>,
    /// Ignored files of the user's own folder, such as `.env`, that are copied into the checkout.
    pub files: Vec<String>,
    pub timeout_seconds: u64,
    /// Without it, half of the machine's memory, and at most 8 GiB.
    pub memory_mb: Option<u64>,
    /// Each thread counts as one.
    pub processes: u64,
    /// Lets commands use the network, this machine's servers included.
    pub network: bool,
    /// Runs a pull request's commands even where they cannot be confined.
    pub allow_unconfined: bool,
}

impl Default for SandboxConfig {
    fn default() -> Self {
        Self {
            read: Vec::new(),
            variables: Vec::new(),
            files: Vec::new(),
            timeout_seconds: 900,
            memory_mb: None,
            processes: 2048,
            network: false,
            allow_unconfined: false,
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BrowserConfig {
    /// Chromium or Chrome, if it is not on PATH.
    pub program: Option<PathBuf>,
    /// An `axe.min.js` to use in place of the project's or the fetched one.
    pub axe: Option<PathBuf>,
    /// Other origins that pages may load from.
    pub origins: Vec<String>,
    /// A test account for the app's sign-in.
    pub username: Option<String>,
    pub password: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Visual {
    /// Paths on the site, such as `/pricing`.
    pub pages: Vec<String>,
}
