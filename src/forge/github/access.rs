//! A host's API address, and the token that belongs to that host and no other.

use std::process::{Command, Stdio};

use crate::config::PUBLIC_HOST;
use crate::environment::Environment;
use crate::error::Error;

#[derive(Clone)]
pub struct Access {
    pub host: String,
    pub api_url: String,
    pub token: Option<String>,
}

impl Access {
    /// The host that `owner/repo#123` means when no clone says otherwise.
    pub fn default_host(environment: &Environment) -> String {
        environment.variable("GH_HOST").unwrap_or(PUBLIC_HOST).to_lowercase()
    }

    /// `cached` is the token that was found for this host before.
    pub fn find(environment: &Environment, host: &str, cached: Option<String>) -> Self {
        let chosen_url = environment.variable("GITHUB_API_URL");
        let is_cloud = host == PUBLIC_HOST || host.ends_with(".ghe.com");
        // Any address can be pasted as a target, so a token from the environment goes only where the user sent it.
        let is_chosen = chosen_url.is_some() || host == Self::default_host(environment);
        let mut names = Vec::new();
        if is_chosen && !is_cloud {
            names.extend(["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]);
        }
        if host == PUBLIC_HOST || chosen_url.is_some() || (is_chosen && is_cloud) {
            names.extend(["GH_TOKEN", "GITHUB_TOKEN"]);
        }
        let default_url = if is_cloud { format!("https://api.{host}") } else { format!("https://{host}/api/v3") };
        Self {
            host: host.to_owned(),
            api_url: chosen_url.map_or(default_url, |url| url.trim_end_matches('/').to_owned()),
            token: names
                .into_iter()
                .find_map(|name| environment.variable(name))
                .map(str::to_owned)
                .or(cached)
                .or_else(|| gh_token(host)),
        }
    }

    pub fn how_to_sign_in(&self) -> String {
        match self.host.as_str() {
            PUBLIC_HOST => "Set GH_TOKEN, or run `gh auth login`.".to_owned(),
            host => format!("Run `gh auth login --hostname {host}`, or set GH_HOST and GH_ENTERPRISE_TOKEN."),
        }
    }

    pub fn missing_token(&self) -> Error {
        Error::new(format!("there is no token for {}", self.host), self.how_to_sign_in())
    }

    /// The token, if `clone_url` is this host's over TLS.
    pub fn token_for(&self, clone_url: &str) -> Option<&str> {
        let is_this_host = clone_url.to_lowercase().starts_with(&format!("https://{}/", self.host));
        if is_this_host { self.token.as_deref() } else { None }
    }
}

/// The token that `gh` has stored for this host.
fn gh_token(host: &str) -> Option<String> {
    let mut gh = Command::new("gh");
    // `gh` would hand these back for any host.
    for name in ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] {
        gh.env_remove(name);
    }
    let output = gh.args(["auth", "token", "--hostname", host]).stdin(Stdio::null()).output().ok()?;
    let token = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    (output.status.success() && !token.is_empty()).then_some(token)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_from_the_environment_goes_to_its_own_host_only() {
        let variables = [("GH_TOKEN", "public"), ("GH_ENTERPRISE_TOKEN", "corporate"), ("GH_HOST", "git.corp.test")];
        let environment = Environment::with(&variables);
        let find = |host| Access::find(&environment, host, Some("of gh".to_owned()));
        let hosts = ["github.com", "git.corp.test", "github.com.other.test", "other.ghe.com"];
        assert_eq!(hosts.map(|host| find(host).token.unwrap()), ["public", "corporate", "of gh", "of gh"]);
        assert_eq!(find("git.corp.test").api_url, "https://git.corp.test/api/v3");
        let urls = ["https://github.com/a/b.git", "http://github.com/a/b.git", "https://github.com.other.test/a/b.git"];
        assert_eq!(urls.map(|url| find("github.com").token_for(url).is_some()), [true, false, false]);
    }
}
