//! The user's `config.toml`, and the little that a repository may add to it.

mod guard;
mod model;
mod repository;
mod running;
mod view;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use guard::{ActionClass, Consent, Guard, Policy};
pub use model::{ModelConfig, ModelSlot, Provider};
pub use repository::RepositoryConfig;
pub use running::{BrowserConfig, Commands, SandboxConfig, Visual};
pub use view::{ColorDepth, Keys, View};

use crate::error::{Context, Error, Result};
use crate::review::{Gates, Level};

const MAX_FILE_BYTES: u64 = 4 << 20;
pub const PUBLIC_HOST: &str = "github.com";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub level: Level,
    /// Without one, the terminal's background chooses between the two in `view`.
    pub theme: Option<String>,
    pub view: View,
    /// By the action's name.
    pub keys: BTreeMap<String, Keys>,
    pub models: BTreeMap<ModelSlot, ModelConfig>,
    pub gates: Gates,
    pub guard: Guard,
    pub budget: Budget,
    pub publish: Publishing,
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
    /// The GitHub logins that may publish. Empty means anyone.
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

/// A text file's content, or nothing if there is no such file.
pub fn read_if_present(file: &Path) -> Result<String> {
    let mut text = String::new();
    match std::fs::File::open(file)
        .and_then(|opened| opened.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
        .map(|_| text)
    {
        Ok(text) if text.len() as u64 > MAX_FILE_BYTES => Err(Error::new(
            format!("{} is over {} MiB", file.display(), MAX_FILE_BYTES >> 20),
            "Check that it is the right file.",
        )),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Err(Error::new(format!("{} is not UTF-8 text", file.display()), "Save it again as UTF-8."))
        }
        read => read.at_path("read", file),
    }
}

/// Errors give the line but never quote it: it may hold a key that was pasted in by mistake.
pub fn parse_toml<T: DeserializeOwned>(text: &str, name: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let before = crate::text::prefix(text, error.span().map_or(0, |span| span.start));
        let cause = format!("{name}, line {}: {}", before.matches('\n').count() + 1, error.message());
        Error::new(crate::redact::mask(&cause), "Correct that line; docs/configuration.md lists every setting.")
    })
}
