//! A clone's remotes, and fetching a pull request's commits.

use std::path::Path;
use std::process::{Command, Stdio};

use base64::Engine;
use url::Url;

use super::command::Git;
use super::{RepoRef, Repository};
use crate::error::{Context, Error, Result};
use crate::text::short_sha;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    pub repo: RepoRef,
    /// Its scheme, host and port, if it is a web address.
    pub web_origin: Option<String>,
}

/// Where a pull request's commits are, and which they must be.
pub struct Fetch<'a> {
    /// A remote's name, or a URL.
    pub source: &'a str,
    /// Offered to `source` only, through the environment, so that it shows in no process list or file.
    pub token: Option<&'a str>,
    /// The ref under which the forge keeps the pull request's head.
    pub head_ref: &'a str,
    pub base_branch: &'a str,
    pub base: &'a str,
    pub head: &'a str,
}

impl Repository {
    /// A bare repository of our own, for pull requests of which the user has no clone at hand.
    pub fn cache(folder: &Path) -> Result<Self> {
        git2::Repository::init_bare(folder).map(|git| Self { git }).at_path("create a repository in", folder)
    }

    pub fn existing(folder: &Path) -> Option<Self> {
        git2::Repository::open_bare(folder).ok().map(|git| Self { git })
    }

    /// What `gh repo set-default` has stored for a remote: `base` for the remote's own repository, or another's name.
    fn gh_default(&self, remote: &str) -> Option<String> {
        self.git.config().ok()?.get_string(&format!("remote.{remote}.gh-resolved")).ok()
    }

    /// The repository that `gh repo set-default` has chosen.
    pub fn chosen_repo(&self) -> Option<RepoRef> {
        let remote = self.remote_names().into_iter().next()?;
        let chosen = self.gh_default(&remote)?;
        let own = self.hosted_remote(&remote)?.repo;
        match chosen.split('/').collect::<Vec<_>>()[..] {
            [.., owner, name] => RepoRef::new(&own.host, &format!("{owner}/{name}")),
            _ => Some(own),
        }
    }

    /// In the order in which `gh` tries them. In a fork's clone, pull requests live in `upstream`.
    pub(super) fn remote_names(&self) -> Vec<String> {
        let names = self.git.remotes().map(|names| names.iter().flatten().map(str::to_owned).collect());
        let mut names: Vec<String> = names.unwrap_or_default();
        names.sort_by_cached_key(|name| {
            let usual = ["upstream", "github", "origin"].iter().position(|usual| usual == name);
            (self.gh_default(name).is_none(), usual.unwrap_or(usize::MAX))
        });
        names
    }

    /// The remotes that look like hosted repositories, the likeliest home of pull requests first.
    pub fn remotes(&self) -> Vec<Remote> {
        self.remote_names().iter().filter_map(|name| self.hosted_remote(name)).collect()
    }

    /// Where git would go for a remote. If `insteadOf` leads to a local mirror, the URL as written names the repository.
    fn hosted_remote(&self, remote: &str) -> Option<Remote> {
        let parse = |url: &str| parse_remote(remote, url, |alias| self.ssh_host(alias));
        let rewritten = self.git.find_remote(remote).ok().and_then(|found| parse(found.url().ok()?));
        rewritten.or_else(|| parse(&self.git.config().ok()?.get_string(&format!("remote.{remote}.url")).ok()?))
    }

    /// The host that ssh's configuration gives for `alias`. With `-G`, ssh prints its settings and connects to nothing.
    fn ssh_host(&self, alias: &str) -> Option<String> {
        if alias == "github.com" || alias.starts_with('-') {
            return None;
        }
        let ask = |ssh: &mut Command| {
            let output = ssh.args(["-G", alias]).stdin(Stdio::null()).output().ok()?;
            let settings = String::from_utf8_lossy(&output.stdout);
            let host = settings.lines().find_map(|line| line.strip_prefix("hostname "))?;
            // The web server's certificate is for its name, so an address is no better than the name that we have.
            let is_news = !host.eq_ignore_ascii_case(alias) && host.parse::<std::net::IpAddr>().is_err();
            is_news.then(|| host.to_owned())
        };
        let configured = || self.git.config().ok()?.get_string("core.sshCommand").ok();
        if let Some(command) = std::env::var("GIT_SSH_COMMAND").ok().or_else(configured) {
            return ask(Command::new("sh").args(["-c", &format!("{command} \"$@\""), "ssh"]));
        }
        // ssh finds its file through the password database, which in a container may not agree with `HOME`.
        let in_home = || std::env::home_dir().map(|home| home.join(".ssh/config")).filter(|file| file.is_file());
        ask(&mut Command::new("ssh")).or_else(|| ask(Command::new("ssh").arg("-F").arg(in_home()?)))
    }

    /// Where git goes for a remote, without any login. `None` unless that is written as a URL.
    pub fn remote_url(&self, remote: &str) -> Option<String> {
        let mut url = Url::parse(self.git.find_remote(remote).ok()?.url().ok()?).ok()?;
        url.set_password(None).ok()?;
        url.set_username("").ok()?;
        Some(url.into())
    }

    /// Brings in what is missing. In the user's clone it adds objects only: no ref moves.
    pub fn fetch(&self, fetch: &Fetch) -> Result<()> {
        if self.has_commit(fetch.base) && self.has_commit(fetch.head) {
            return Ok(());
        }
        let Some(url) = self.remote_url(fetch.source) else { return self.fetch_from(fetch.source, fetch) };
        // The clone's own login comes first, because a token would replace it and may be allowed less.
        match self.fetch_from(&url, &Fetch { token: None, ..*fetch }) {
            Err(_) if fetch.token.is_some() => self.fetch_from(&url, fetch),
            outcome => outcome,
        }
    }

    /// `url` is the address of the source.
    fn fetch_from(&self, url: &str, fetch: &Fetch) -> Result<()> {
        let is_ours = !self.remote_names().iter().any(|name| name == fetch.source);
        let run = |wanted: &[String]| {
            let mut git = Git::new(self.git.path(), self.git.path());
            if let Some(token) = fetch.token {
                let login = base64::engine::general_purpose::STANDARD.encode(format!("x-access-token:{token}"));
                let setting = format!("--config-env=http.{url}.extraHeader=QUORATE_GIT_HEADER");
                git = git.env("QUORATE_GIT_HEADER", format!("Authorization: Basic {login}")).args([setting]);
                // After a redirect, git would send the header to the new address too.
                git = git.args(["-c", &format!("http.{url}.followRedirects=false")]);
            }
            // Refs in our own cache let later fetches skip what is already here.
            let keep = |name: &String| {
                if is_ours && name.starts_with("refs/") { format!("+{name}:{name}") } else { name.clone() }
            };
            git.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"])
                .args(["--no-auto-gc", "--refmap=", "--", fetch.source])
                .args(wanted.iter().map(keep))
                .run("fetch the pull request", "Check the network, and that git may fetch from this repository.")
        };
        let pull = fetch.head_ref.to_owned();
        // The base branch may since have been deleted or rewritten; its commit can then be asked for by id.
        let mut outcome = run(&[pull.clone(), format!("refs/heads/{}", fetch.base_branch)]);
        if outcome.is_err() || !self.has_commit(fetch.base) {
            outcome = run(&[pull, fetch.base.to_owned()]);
        }
        // Gitea moves the ref some time after a push, and GitLab deletes it two weeks after a merge.
        if !self.has_commit(fetch.head) && run(&[fetch.head.to_owned(), fetch.base.to_owned()]).is_ok() {
            return Ok(());
        }
        outcome?;
        if self.has_commit(fetch.head) {
            return Ok(());
        }
        Err(Error::new(
            format!("the pull request's head {} was not among the fetched commits", short_sha(fetch.head)),
            "It was probably pushed to just now; try again.",
        ))
    }
}

fn parse_remote(name: &str, text: &str, ssh_host: impl Fn(&str) -> Option<String>) -> Option<Remote> {
    let url = match text.split_once(':') {
        Some((host, path)) if !path.starts_with("//") => {
            Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/')))
        }
        _ => Url::parse(text),
    };
    let url = url.ok()?;
    let is_web = url.scheme().starts_with("http");
    let mut host = if is_web { crate::http::host_of(&url)? } else { url.host_str()?.to_owned() };
    if url.scheme().contains("ssh") {
        // `github.com-work` is the usual name for a second account, even where ssh cannot be asked.
        let usual = || host.starts_with("github.com-").then(|| "github.com".to_owned());
        host = ssh_host(&host).or_else(usual).unwrap_or(host);
    }
    let repo = RepoRef::new(&host, url.path().trim_matches('/'))?;
    let web_origin = is_web.then(|| format!("{}://{}", url.scheme(), repo.host));
    Some(Remote { name: name.to_owned(), repo, web_origin })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remote_urls_name_their_repository() {
        let repo = |url| parse_remote("origin", url, |_| None).map(|remote| remote.repo);
        for url in [
            "https://github.com/acme/shop",
            "https://user:pass@github.com/Acme/shop.git/",
            "git@github.com:acme/shop.git",
            "git@github.com-work:acme/shop.git",
            "ssh://git@ssh.github.com:443/acme/shop.git",
        ] {
            assert_eq!(repo(url), RepoRef::new("github.com", "acme/shop"), "{url}");
        }
        assert_eq!(repo("ssh://git@lab.test:2222/acme/web/shop.git"), RepoRef::new("lab.test", "acme/web/shop"));
        assert_eq!(repo("http://tea.test:3000/acme/shop.git"), RepoRef::new("tea.test:3000", "acme/shop"));
        assert_eq!(repo("/srv/acme/shop.git"), None);
    }
}
