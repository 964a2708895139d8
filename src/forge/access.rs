//! A host's addresses, and the token that belongs to that host and no other.

use url::Url;

use crate::config::PUBLIC_HOST;
use crate::error::{Error, Result};
use crate::review::ForgeKind;

#[derive(Clone)]
pub struct Access {
    pub kind: ForgeKind,
    pub host: String,
    /// Neither address ends in a slash.
    pub api_url: String,
    pub web_url: String,
    pub token: Option<String>,
    /// Whether the settings name a variable for the token. Nothing else is then tried.
    pub has_token_env: bool,
}

impl Access {
    pub fn how_to_sign_in(&self) -> String {
        let host = &self.host;
        let setting = format!("`token_env` under `[hosts.\"{host}\"]` in config.toml");
        match self.kind {
            // Its value is not quoted: the token itself may have been pasted there.
            _ if self.has_token_env => format!("Set the variable that is named by {setting}."),
            ForgeKind::GitHub if host == PUBLIC_HOST => "Set GH_TOKEN, or run `gh auth login`.".to_owned(),
            ForgeKind::GitHub => {
                format!("Run `gh auth login --hostname {host}`, or set GH_HOST and GH_ENTERPRISE_TOKEN.")
            }
            ForgeKind::GitLab => {
                format!("Run `glab auth login --hostname {host}`, set GITLAB_HOST and GITLAB_TOKEN, or set {setting}.")
            }
            ForgeKind::Gitea | ForgeKind::Forgejo => {
                format!("Run `tea login add`, set GITEA_INSTANCE_URL and GITEA_TOKEN, or set {setting}.")
            }
        }
    }

    pub fn missing_token(&self) -> Error {
        Error::new(format!("there is no token for {}", self.host), self.how_to_sign_in())
    }

    pub fn require_token(&self) -> Result<()> {
        if self.token.is_none() {
            return Err(self.missing_token());
        }
        Ok(())
    }

    /// The token, if `clone_url` is this host's, and no less safe than the way to its API.
    pub fn token_for(&self, clone_url: &str) -> Option<&str> {
        let origin = Url::parse(clone_url).ok()?.origin();
        let own = [&format!("https://{}", self.host), &self.web_url, &self.api_url];
        if own.iter().any(|url| Url::parse(url).is_ok_and(|url| url.origin() == origin)) {
            return self.token.as_deref();
        }
        None
    }
}
