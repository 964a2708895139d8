//! Who Quorate is on GitHub: the person, by their token, or the app that they have configured.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::github::{Access, Artifact, Client, Installation, Throttle};
use crate::config::AppConfig;
use crate::environment::Environment;
use crate::error::{Context, Result};
use crate::git::{PullRef, RepoRef};
use crate::locking::locked;
use crate::review::Conversation;

/// GitHub's last an hour.
const TOKEN_LIFE: Duration = Duration::from_secs(50 * 60);

/// What is remembered between requests, and never stored.
#[derive(Default)]
struct Logins {
    throttle: Throttle,
    /// By host. Asking `gh` starts a process.
    tokens: Mutex<HashMap<String, String>>,
    /// By repository.
    installations: Mutex<HashMap<String, (Instant, Installation)>>,
}

/// The two may differ, and a workflow's token has neither.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Identity {
    /// Who is at the keyboard.
    pub person: Option<String>,
    /// Whose name GitHub will show.
    pub poster: Option<String>,
}

impl Identity {
    pub fn person(&self) -> &str {
        self.person.as_deref().unwrap_or("the owner of the token")
    }

    pub fn poster(&self) -> &str {
        self.poster.as_deref().unwrap_or(self.person())
    }

    /// Whether what `login` has posted can have been posted by this identity. A workflow's token is some bot's.
    pub fn posts_as(&self, login: &str) -> bool {
        self.poster.as_ref().map_or(login.ends_with("[bot]"), |poster| poster.eq_ignore_ascii_case(login))
    }

    pub fn is(&self, login: &str) -> bool {
        [&self.person, &self.poster].into_iter().flatten().any(|own| own.eq_ignore_ascii_case(login))
    }
}

/// Makes clients for the hosts of pull requests.
pub struct Forges {
    environment: Environment,
    app: Option<AppConfig>,
    logins: Logins,
}

impl Forges {
    pub fn new(environment: Environment, app: Option<AppConfig>) -> Self {
        Self { environment, app, logins: Logins::default() }
    }

    fn access(&self, host: &str) -> Access {
        let known = locked(&self.logins.tokens).get(host).cloned();
        let access = Access::find(&self.environment, host, known);
        crate::redact::learn(access.token.as_deref());
        locked(&self.logins.tokens).extend(access.token.clone().map(|token| (host.to_owned(), token)));
        access
    }

    pub fn has_login_at(&self, host: &str) -> bool {
        self.access(host).token.is_some()
    }

    fn client(&self, access: Access) -> Result<Client> {
        let _runtime = crate::runtime::get()?.enter();
        Client::new(access, self.logins.throttle.clone())
    }

    /// With the person's own token, if they have one.
    pub fn github_at(&self, host: &str) -> Result<Client> {
        self.client(self.access(host))
    }

    /// As the person, or as the app if they have no token.
    pub fn github(&self, repo: &RepoRef) -> Result<Client> {
        let own = self.access(&repo.host);
        let app = if own.token.is_none() { self.installation(repo)? } else { None };
        self.client(app.map_or(own.clone(), |app| Access { token: Some(app.token), ..own }))
    }

    /// A client that may write, and who it writes as. `prefers_app` is for reviews; a reply is the person's own.
    pub fn writer(&self, repo: &RepoRef, prefers_app: bool) -> Result<(Client, Identity)> {
        let own = self.github_at(&repo.host)?;
        let has_token = own.access().token.is_some();
        let person = if has_token { crate::runtime::get()?.block_on(own.viewer())? } else { None };
        match if prefers_app || !has_token { self.installation(repo)? } else { None } {
            Some(Installation { login, token }) => Ok((
                self.client(Access { token: Some(token), ..own.access().clone() })?,
                Identity { person, poster: Some(login) },
            )),
            None if has_token => Ok((own, Identity { poster: person.clone(), person })),
            None => Err(own.access().missing_token()),
        }
    }

    pub fn conversation(&self, pull: &PullRef) -> Result<Conversation> {
        let client = self.github(&pull.repo)?;
        Ok(crate::runtime::get()?
            .block_on(async { client.conversation(pull, &client.pull_request(pull).await?).await })?)
    }

    /// What a workflow has uploaded for this head. Downloading needs a token, even from a public repository.
    pub fn workflow_review(&self, pull: &PullRef, head: &str) -> Result<Option<Artifact>> {
        let client = self.github(&pull.repo)?;
        if client.access().token.is_none() {
            return Ok(None);
        }
        crate::runtime::get()?.block_on(client.artifact(&pull.repo, &format!("quorate-review-{head}"), head))
    }

    /// `None` unless an app is configured for the repository's host: nothing signed with its key goes elsewhere.
    fn installation(&self, repo: &RepoRef) -> Result<Option<Installation>> {
        let Some(app) = self.app.as_ref().filter(|app| app.host.eq_ignore_ascii_case(&repo.host)) else {
            return Ok(None);
        };
        let known = locked(&self.logins.installations).get(&repo.full_name()).cloned();
        if let Some((_, installation)) = known.filter(|(since, _)| since.elapsed() < TOKEN_LIFE) {
            return Ok(Some(installation));
        }
        let key = self.private_key(app)?;
        let sign_in =
            Installation::sign_in(self.access(&repo.host), self.logins.throttle.clone(), (app.id, &key), repo);
        let installation = crate::runtime::get()?.block_on(sign_in)?;
        crate::redact::learn([installation.token.as_str()]);
        locked(&self.logins.installations).insert(repo.full_name(), (Instant::now(), installation.clone()));
        Ok(Some(installation))
    }

    fn private_key(&self, app: &AppConfig) -> Result<Vec<u8>> {
        let at_home = app.private_key_file.strip_prefix("~").ok().zip(self.environment.variable("HOME"));
        let file = at_home.map_or_else(
            || self.environment.home.config.join(&app.private_key_file),
            |(rest, home)| std::path::Path::new(home).join(rest),
        );
        // The setting is not quoted: the key itself may have been pasted into it.
        std::fs::read(file)
            .context("cannot read the file in `github.app.private_key_file`", "Give the path of the app's .pem file.")
    }
}
