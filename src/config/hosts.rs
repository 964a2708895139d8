//! `[hosts]`: which forge a host runs, where its API is, and where its token comes from. Only the user can set these.

use serde::Deserialize;
use url::Url;

use crate::review::{ForgeKind, Word};

/// The prefixes of the variables in which the forges' own tools take tokens and hosts.
pub const FORGE_VARIABLE_PREFIXES: [&str; 6] = ["GH_", "GITHUB_", "GITLAB_", "GITEA_", "FORGEJO_", "OAUTH_TOKEN"];

/// A host as a remote or a URL has it, with its port if it has one. Lowercase.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct HostName(String);

impl TryFrom<String> for HostName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains(['/', '@', '?', '#']) || Url::parse(&format!("https://{text}")).is_err() {
            return Err("a host is a name with an optional port, such as \"git.example.org:3000\"; \
                        a scheme or a path belongs in `api_url`");
        }
        Ok(Self(text.to_lowercase()))
    }
}

impl std::borrow::Borrow<str> for HostName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl HostName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HostConfig {
    forge: Option<ForgeKind>,
    pub api_url: Option<ApiUrl>,
    /// The name of the variable that holds the token.
    pub token_env: Option<String>,
}

impl HostConfig {
    /// As it is set, or as the end of `api_url` gives it away.
    pub fn forge(&self) -> Option<ForgeKind> {
        let is_its_api = |kind: &ForgeKind| self.api_url.as_ref().is_some_and(|url| url.0.ends_with(kind.api_path()));
        self.forge.or_else(|| ForgeKind::ALL.iter().copied().find(is_its_api))
    }
}

/// Without a slash at its end.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct ApiUrl(String);

impl TryFrom<String> for ApiUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("`api_url` must be an address such as \"https://git.example.org/api/v1\"")?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err("`api_url` takes no login and no query; name the token's variable in `token_env`");
        }
        Ok(Self(url.as_str().trim_end_matches('/').to_owned()))
    }
}

impl ApiUrl {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
