//! Connects to a host as the person, by their token, or as the app that they have configured.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::access::Access;
use super::api::Forge;
use super::gitea::Gitea;
use super::github::{Client, GitHub, Installation};
use super::gitlab::GitLab;
use super::hosts::Hosts;
use super::identity::Identity;
use super::rest::Rest;
use super::throttle::Throttle;
use super::types::Artifact;
use super::{details, logs, stack};
use crate::config::{AppConfig, Config};
use crate::environment::Environment;
use crate::error::{Context, Result};
use crate::git::{PullRef, RepoRef};
use crate::locking::locked;
use crate::review::{Conversation, ForgeKind, JobId};

/// An app's token lasts an hour.
const APP_TOKEN_LIFETIME: Duration = Duration::from_secs(50 * 60);

/// What is remembered between requests, and never stored.
#[derive(Default)]
struct Logins {
    throttle: Throttle,
    /// Whose each host's token is.
    viewers: Mutex<HashMap<String, Option<String>>>,
    /// By repository.
    installations: Mutex<HashMap<String, (Instant, Installation)>>,
}

/// Gives the [`Forge`] for a host or a repository.
pub struct Forges {
    environment: Environment,
    hosts: Hosts,
    app: Option<AppConfig>,
    logins: Logins,
}

impl Forges {
    pub fn new(environment: Environment, config: &Config) -> Self {
        let hosts = Hosts::new(environment.clone(), config.hosts.clone());
        Self { environment, hosts, app: config.github.app.clone(), logins: Logins::default() }
    }

    pub fn hosts(&self) -> &Hosts {
        &self.hosts
    }

    fn connect(&self, access: Access) -> Result<Box<dyn Forge>> {
        let throttle = self.logins.throttle.clone();
        Ok(match access.kind {
            ForgeKind::GitHub => {
                Box::new(GitHub { client: Client::new(access, throttle)?, runtime: crate::runtime::get()? })
            }
            ForgeKind::GitLab => Box::new(GitLab::new(Rest::new(access, throttle)?)),
            ForgeKind::Gitea | ForgeKind::Forgejo => Box::new(Gitea::new(Rest::new(access, throttle)?)),
        })
    }

    /// With the person's own token, if they have one.
    pub fn at_host(&self, host: &str) -> Result<Box<dyn Forge>> {
        self.connect(self.hosts.access(host)?)
    }

    /// As the person, or as the app if they have no token.
    pub fn reader(&self, repo: &RepoRef) -> Result<Box<dyn Forge>> {
        let mut access = self.hosts.access(&repo.host)?;
        if access.token.is_none() {
            access.token = self.installation(repo)?.map(|installation| installation.token);
        }
        self.connect(access)
    }

    /// A forge that may write, and who it writes as. `prefers_app` is for reviews; a reply is the person's own.
    pub fn writer(&self, repo: &RepoRef, prefers_app: bool) -> Result<(Box<dyn Forge>, Identity)> {
        let access = self.hosts.access(&repo.host)?;
        let has_token = access.token.is_some();
        let as_person = self.connect(access.clone())?;
        let person = if has_token { as_person.current_user()? } else { None };
        let installation = if prefers_app || !has_token { self.installation(repo)? } else { None };
        match installation {
            Some(Installation { login, token }) => {
                let as_app = self.connect(Access { token: Some(token), ..access })?;
                Ok((as_app, Identity { person, poster: Some(login) }))
            }
            None if has_token => Ok((as_person, Identity { poster: person.clone(), person })),
            None => Err(access.missing_token()),
        }
    }

    pub fn conversation(&self, pull: &PullRef) -> Result<Conversation> {
        let forge = self.reader(&pull.repo)?;
        let mut conversation = forge.conversation(pull)?;
        match stack::find(forge.as_ref(), pull, &conversation.details) {
            Ok(stack) => conversation.details.stack = stack,
            Err(failure) => _ = conversation.problem.get_or_insert(failure.error.to_string()),
        }
        conversation.viewer = self.viewer(&pull.repo.host);
        details::mask_details(&mut conversation);
        Ok(conversation)
    }

    /// The last lines of a check's log, masked.
    pub fn job_log(&self, repo: &RepoRef, job: JobId) -> Result<String> {
        Ok(logs::readable_end(&self.reader(repo)?.job_log(repo, job)?))
    }

    /// The person's login at a host, if they have a token for it and the host says whose that is.
    fn viewer(&self, host: &str) -> Option<String> {
        if let Some(known) = locked(&self.logins.viewers).get(host) {
            return known.clone();
        }
        let forge = self.at_host(host).ok()?;
        forge.require_token().ok()?;
        let viewer = forge.current_user().ok()?;
        locked(&self.logins.viewers).insert(host.to_owned(), viewer.clone());
        viewer
    }

    /// The review that a workflow has uploaded for this head.
    pub fn workflow_review(&self, pull: &PullRef, head: &str) -> Result<Option<Artifact>> {
        self.reader(&pull.repo)?.artifact(&pull.repo, &format!("quorate-review-{head}"), head)
    }

    /// `None` unless an app is configured for the repository's host: nothing signed with its key goes elsewhere.
    fn installation(&self, repo: &RepoRef) -> Result<Option<Installation>> {
        let Some(app) = self.app.as_ref().filter(|app| app.host.eq_ignore_ascii_case(&repo.host)) else {
            return Ok(None);
        };
        let cached = locked(&self.logins.installations).get(&repo.full_name()).cloned();
        if let Some((_, installation)) = cached.filter(|(since, _)| since.elapsed() < APP_TOKEN_LIFETIME) {
            return Ok(Some(installation));
        }
        let key = self.private_key(app)?;
        let sign_in =
            Installation::sign_in(self.hosts.access(&repo.host)?, self.logins.throttle.clone(), (app.id, &key), repo);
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
