//! The user's `config.toml`, and the little that a repository may add to it.

mod files;
mod guard;
mod hosts;
mod inbox;
mod model;
mod repository;
mod running;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use files::{parse_toml, read_if_present};
pub use guard::{ActionClass, Consent, Guard, Policy};
pub use hosts::{FORGE_VARIABLE_PREFIXES, HostConfig, HostName};
pub use inbox::InboxConfig;
pub use model::{ModelConfig, ModelSlot, Provider};
pub use repository::RepositoryConfig;
pub use running::{BrowserConfig, Commands, SandboxConfig, Visual};
pub use view::{ColorDepth, Keys, View};

use crate::error::Result;
use crate::review::{Gates, Level};

pub const PUBLIC_HOST: &str = "github.com";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub level: Level,
    /// Opening a change runs only the checks, and the seats wait for a key.
    pub open_without_model: bool,
    /// Without one, the terminal's background chooses between the two in `view`.
    pub theme: Option<String>,
    pub view: View,
    /// By the action's name.
    pub keys: BTreeMap<String, Keys>,
    pub models: BTreeMap<ModelSlot, ModelConfig>,
    pub gates: Gates,
    pub guard: Guard,
    pub budget: Budget,
    pub inbox: InboxConfig,
    pub publish: Publishing,
    pub hosts: BTreeMap<HostName, HostConfig>,
    pub github: GitHubConfig,
    pub commands: Commands,
    pub sandbox: SandboxConfig,
    pub browser: BrowserConfig,
    pub visual: Visual,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Input and output together, for one round of one review.
    pub tokens: u64,
    /// For all the reviews that are queued in the inbox, or of one `review --inbox`.
    pub inbox_tokens: u64,
    /// For one run of `audit`.
    pub audit_tokens: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { tokens: 2_000_000, inbox_tokens: 5_000_000, audit_tokens: 5_000_000 }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Publishing {
    pub approve_on_ship: bool,
    /// The logins that may publish. Empty means anyone.
    pub allowed: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitHubConfig {
    pub app: Option<AppConfig>,
}

/// The GitHub App under whose name reviews are posted.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AppConfig {
    pub id: u64,
    /// From the configuration's folder, or from `~`.
    pub private_key_file: PathBuf,
    #[serde(default = "public_host")]
    pub host: String,
}

fn public_host() -> String {
    PUBLIC_HOST.to_owned()
}

impl Config {
    pub fn load(file: &Path) -> Result<Self> {
        parse_toml(&read_if_present(file)?, &file.display().to_string())
    }

    /// The user's and the repository's, each once.
    pub fn visual_pages(&self, repository: &RepositoryConfig) -> Vec<String> {
        let pages: std::collections::BTreeSet<&String> =
            self.visual.pages.iter().chain(&repository.visual.pages).collect();
        pages.into_iter().cloned().collect()
    }

    /// The model in the first of `slots` that has one, or else the default.
    pub fn model(&self, slots: &[ModelSlot]) -> Option<&ModelConfig> {
        slots.iter().chain([&ModelSlot::Default]).find_map(|slot| self.models.get(slot))
    }
}
