//! Which forge a host runs, where it is, and which token is its own.
//!
//! Any address can be pasted as a target. So what a URL or a server says of itself can choose the forge, but only the
//! user's settings, variables and logins can give a host a token.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use url::Url;

use super::access::Access;
use super::logins::stored_token;
use super::probe::probe;
use crate::config::{HostConfig, HostName, PUBLIC_HOST};
use crate::environment::Environment;
use crate::error::Result;
use crate::git::{PullLink, PullRef, Remote, RepoRef, Repository};
use crate::http::{host_of, is_loopback};
use crate::locking::locked;
use crate::review::ForgeKind::{self, Forgejo, GitHub, GitLab, Gitea};

const PUBLIC_GITLAB: &str = "gitlab.com";

/// What this process has learnt about a host. It is never stored.
#[derive(Clone, Default)]
struct Learnt {
    kind: Option<ForgeKind>,
    web_url: Option<String>,
    /// Asking a forge's own tool starts a process.
    stored_token: Option<String>,
}

pub struct Hosts {
    environment: Environment,
    configured: BTreeMap<HostName, HostConfig>,
    learnt: Mutex<HashMap<String, Learnt>>,
}

fn is_github_cloud(host: &str) -> bool {
    host == PUBLIC_HOST || host.ends_with(".ghe.com")
}

fn is_on_this_machine(host: &str) -> bool {
    Url::parse(&format!("http://{host}")).is_ok_and(|url| is_loopback(&url))
}

fn usual_scheme(host: &str) -> &'static str {
    if is_on_this_machine(host) { "http" } else { "https" }
}

impl Hosts {
    pub fn new(environment: Environment, configured: BTreeMap<HostName, HostConfig>) -> Self {
        let names = configured.values().filter_map(|host| host.token_env.as_deref());
        crate::redact::learn(names.filter_map(|name| environment.variable(name)));
        Self { environment, configured, learnt: Mutex::default() }
    }

    fn learnt(&self, host: &str) -> Learnt {
        locked(&self.learnt).get(host).cloned().unwrap_or_default()
    }

    fn learn(&self, host: &str, change: impl FnOnce(&mut Learnt)) {
        change(locked(&self.learnt).entry(host.to_owned()).or_default());
    }

    /// The server that a variable of the forge's own tool names.
    fn named_server(&self, kind: ForgeKind) -> Option<Url> {
        let names: &[&str] = match kind {
            GitHub => &["GH_HOST"],
            GitLab => &["GITLAB_HOST", "GITLAB_URI", "GL_HOST"],
            Gitea | Forgejo => &["GITEA_INSTANCE_URL"],
        };
        let value = names.iter().find_map(|name| self.environment.variable(name))?;
        Url::parse(&if value.contains("://") { value.to_owned() } else { format!("https://{value}") }).ok()
    }

    fn named_host(&self, kind: ForgeKind) -> Option<String> {
        host_of(&self.named_server(kind)?)
    }

    /// The host that `owner/repo#123` means when no clone says otherwise.
    pub fn default_host(&self) -> String {
        self.named_host(GitHub).unwrap_or_else(|| PUBLIC_HOST.to_owned())
    }

    /// Like [`Self::default_host`], but only GitLab has groups within groups, and somebody who uses a single host
    /// means that one.
    pub fn default_host_of(&self, repo: &RepoRef) -> String {
        if repo.namespace().contains('/') {
            return self.host_of_variables(GitLab).unwrap_or_else(|| PUBLIC_GITLAB.to_owned());
        }
        // Whether GitHub is in use may take a process to tell, so that is asked only if another host is.
        if !self.named_hosts().is_empty()
            && let [only] = &self.in_use()[..]
        {
            return only.clone();
        }
        self.default_host()
    }

    /// The one host that GITLAB_TOKEN or GITEA_TOKEN is for. If two could be meant, it is for neither.
    fn host_of_variables(&self, kind: ForgeKind) -> Option<String> {
        if let Some(host) = self.named_host(kind) {
            return Some(host);
        }
        let mut candidates = self.configured.iter().filter(|(host, config)| {
            config.token_env.is_none() && self.declared_kind(host.as_str()).map(ForgeKind::family) == Some(kind)
        });
        match (candidates.next(), candidates.next()) {
            (Some((host, _)), None) => Some(host.as_str().to_owned()),
            (None, _) if kind == GitLab => Some(PUBLIC_GITLAB.to_owned()),
            _ => None,
        }
    }

    /// By the settings, by its well-known name, or by a variable.
    fn declared_kind(&self, host: &str) -> Option<ForgeKind> {
        let well_known = match host {
            PUBLIC_GITLAB => Some(GitLab),
            "gitea.com" => Some(Gitea),
            "codeberg.org" => Some(Forgejo),
            _ => is_github_cloud(host).then_some(GitHub),
        };
        let named = || [GitHub, GitLab, Gitea].into_iter().find(|kind| self.named_host(*kind).as_deref() == Some(host));
        self.configured.get(host).and_then(HostConfig::forge).or(well_known).or_else(named)
    }

    /// As far as it is known without starting a process or asking the network.
    pub fn known_kind(&self, host: &str) -> Option<ForgeKind> {
        self.declared_kind(host).or(self.learnt(host).kind)
    }

    /// The forge, if it can be told without the network.
    fn local_kind(&self, host: &str) -> Option<ForgeKind> {
        if let Some(kind) = self.known_kind(host) {
            return Some(kind);
        }
        // GITHUB_API_URL stands in for any host of which nothing else is known. One on this machine can be asked.
        if let Some(api_url) = self.environment.variable("GITHUB_API_URL") {
            let api_host = Url::parse(api_url).ok().and_then(|url| host_of(&url));
            if !is_on_this_machine(host) || api_host.as_deref() == Some(host) {
                return Some(GitHub);
            }
        }
        let kind = [GitHub, GitLab, Gitea].into_iter().find(|kind| self.stored_token(*kind, host).is_some())?;
        self.learn(host, |learnt| learnt.kind = Some(kind));
        Some(kind)
    }

    fn kind(&self, host: &str) -> Result<ForgeKind> {
        if let Some(kind) = self.local_kind(host) {
            return Ok(kind);
        }
        let kind = probe(host, &self.web_url(host, false))?;
        self.learn(host, |learnt| learnt.kind = Some(kind));
        Ok(kind)
    }

    fn stored_token(&self, kind: ForgeKind, host: &str) -> Option<String> {
        let token = self.learnt(host).stored_token.or_else(|| stored_token(kind, host))?;
        self.learn(host, |learnt| learnt.stored_token = Some(token.clone()));
        Some(token)
    }

    /// The variables that may hold this host's token, in the order in which they are tried.
    fn token_variables(&self, kind: ForgeKind, host: &str) -> Vec<&'static str> {
        if kind != GitHub {
            return match kind.family() {
                family if self.host_of_variables(family).as_deref() != Some(host) => Vec::new(),
                GitLab => vec!["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"],
                _ => vec!["GITEA_TOKEN"],
            };
        }
        let is_redirected = self.api_setting(host).is_none() && self.environment.variable("GITHUB_API_URL").is_some();
        let is_chosen = is_redirected || host == self.default_host();
        let mut names = Vec::new();
        if is_chosen && !is_github_cloud(host) {
            names.extend(["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]);
        }
        if host == PUBLIC_HOST || is_redirected || (is_chosen && is_github_cloud(host)) {
            names.extend(["GH_TOKEN", "GITHUB_TOKEN"]);
        }
        names
    }

    fn token_env(&self, host: &str) -> Option<&str> {
        self.configured.get(host)?.token_env.as_deref()
    }

    fn token(&self, kind: ForgeKind, host: &str) -> Option<String> {
        let variable = |name: &str| self.environment.variable(name).map(str::to_owned);
        let token = match self.token_env(host) {
            Some(name) => variable(name),
            None => self
                .token_variables(kind, host)
                .into_iter()
                .find_map(variable)
                .or_else(|| self.stored_token(kind, host)),
        };
        crate::redact::learn(token.as_deref());
        token
    }

    fn api_setting(&self, host: &str) -> Option<&str> {
        Some(self.configured.get(host)?.api_url.as_ref()?.as_str())
    }

    /// The address of the host's web pages, if the settings or a variable give it.
    fn declared_web_url(&self, host: &str) -> Option<String> {
        let kind = self.declared_kind(host)?;
        let Some(api_url) = self.api_setting(host) else {
            let server = self.named_server(kind).filter(|url| host_of(url).as_deref() == Some(host))?;
            return Some(server.as_str().trim_end_matches('/').to_owned());
        };
        let root = Url::parse(api_url.strip_suffix(kind.api_path())?).ok()?;
        // The API may be reached by another way than the pages, such as a tunnel.
        let scheme = if host_of(&root).as_deref() == Some(host) { root.scheme() } else { usual_scheme(host) };
        Some(format!("{scheme}://{host}{}", root.path().trim_end_matches('/')))
    }

    fn web_url(&self, host: &str, has_token: bool) -> String {
        if let Some(url) = self.declared_web_url(host) {
            return url;
        }
        match self.learnt(host).web_url {
            // A pasted address must not be able to send the token across a network in the clear.
            Some(url) if has_token && !is_on_this_machine(host) => url.replacen("http://", "https://", 1),
            Some(url) => url,
            None => format!("{}://{host}", usual_scheme(host)),
        }
    }

    /// It may have to ask the host which forge it is.
    pub fn access(&self, host: &str) -> Result<Access> {
        let kind = self.kind(host)?;
        let token = self.token(kind, host);
        let web_url = self.web_url(host, token.is_some());
        let api_url = match (self.api_setting(host), kind, self.environment.variable("GITHUB_API_URL")) {
            (Some(url), ..) | (None, GitHub, Some(url)) => url.trim_end_matches('/').to_owned(),
            (None, GitHub, None) if is_github_cloud(host) => format!("https://api.{host}"),
            _ => format!("{web_url}{}", kind.api_path()),
        };
        let has_token_env = self.token_env(host).is_some();
        Ok(Access { kind, host: host.to_owned(), api_url, web_url, token, has_token_env })
    }

    /// It never waits for the network.
    pub fn has_login_at(&self, host: &str) -> bool {
        match self.local_kind(host) {
            Some(kind) => self.token(kind, host).is_some(),
            None => self.token_env(host).is_some(),
        }
    }

    /// Every host in the settings, and those that GITLAB_TOKEN and GITEA_TOKEN are set for.
    fn named_hosts(&self) -> Vec<String> {
        let mut hosts: Vec<String> = self.configured.keys().map(|host| host.as_str().to_owned()).collect();
        for kind in [GitLab, Gitea] {
            if let Some(host) = self.host_of_variables(kind)
                && !hosts.contains(&host)
                && self.token_variables(kind, &host).iter().any(|name| self.environment.variable(name).is_some())
            {
                hosts.push(host);
            }
        }
        hosts
    }

    /// The named hosts, and GitHub if there is a token for it.
    pub fn in_use(&self) -> Vec<String> {
        let mut hosts = self.named_hosts();
        let github = self.default_host();
        if !hosts.contains(&github) && self.has_login_at(&github) {
            hosts.push(github);
        }
        hosts
    }

    /// The pull request that a URL names. What the URL shows of its host is remembered.
    pub fn follow(&self, link: &PullLink) -> PullRef {
        let PullRef { repo, number } = &link.pull;
        self.learn(&repo.host, |learnt| {
            learnt.kind.get_or_insert(link.kind);
            learnt.web_url = Some(link.web_url.clone());
        });
        let repo = if link.kind == GitLab { self.without_sub_path(repo) } else { repo.clone() };
        PullRef { repo, number: *number }
    }

    /// A server may be installed below a path, which is then part of every web address but of no repository's name.
    fn without_sub_path(&self, repo: &RepoRef) -> RepoRef {
        let stripped = || {
            let root = Url::parse(&self.declared_web_url(&repo.host)?).ok()?;
            let sub_path = format!("{}/", root.path().trim_matches('/').to_lowercase());
            RepoRef::new(&repo.host, repo.path.strip_prefix(&sub_path)?)
        };
        stripped().unwrap_or_else(|| repo.clone())
    }

    /// A clone's remotes, under the names that their forges give the repositories.
    pub fn remotes(&self, clone: &Repository) -> Vec<Remote> {
        let mut remotes = clone.remotes();
        for remote in &mut remotes {
            match &remote.web_origin {
                Some(origin) => remote.repo = self.locate(&remote.repo, origin),
                None => remote.repo.host = self.web_host(&remote.repo.host),
            }
        }
        remotes
    }

    fn locate(&self, repo: &RepoRef, origin: &str) -> RepoRef {
        let mut repo = self.without_sub_path(repo);
        let mut web_url = origin.to_owned();
        if self.known_kind(&repo.host).map(ForgeKind::family) == Some(Gitea)
            && let Some((sub_path, owner)) = repo.namespace().rsplit_once('/')
        {
            web_url = format!("{origin}/{sub_path}");
            repo.path = format!("{owner}/{}", repo.name());
        }
        self.learn(&repo.host, |learnt| _ = learnt.web_url.get_or_insert(web_url));
        repo
    }

    /// An SSH remote does not have the web server's port, so it means the one configured host of that name.
    fn web_host(&self, ssh_host: &str) -> String {
        let is_it = |host: &&str| *host == ssh_host || host.rsplit_once(':').is_some_and(|(name, _)| name == ssh_host);
        match self.configured.keys().map(HostName::as_str).filter(is_it).collect::<Vec<_>>()[..] {
            [only] => only.to_owned(),
            _ => ssh_host.to_owned(),
        }
    }

    /// Where a clone's pull requests most likely are. A mirror on GitHub does not outrank an origin on another forge.
    pub fn main_remote<'a>(&self, remotes: &'a [Remote]) -> Option<&'a Remote> {
        let usual = remotes.iter().find(|remote| matches!(remote.name.as_str(), "upstream" | "origin"));
        let elsewhere = usual.filter(|remote| self.declared_kind(&remote.repo.host).is_some_and(|kind| kind != GitHub));
        let default_host = self.default_host();
        elsewhere
            .or_else(|| remotes.iter().find(|remote| remote.repo.host == default_host))
            .or_else(|| remotes.iter().find(|remote| self.declared_kind(&remote.repo.host).is_some()))
            .or(remotes.first())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Target;

    fn hosts(settings: &str, variables: &[(&str, &str)]) -> Hosts {
        Hosts::new(Environment::with(variables), toml::from_str(settings).unwrap())
    }

    /// The access for a pasted URL, on a machine where the forge's tool has a login for every host.
    fn follow(hosts: &Hosts, url: &str) -> (String, Access) {
        let Ok(Target::Link(link)) = url.parse() else { panic!("{url}") };
        let pull = hosts.follow(&link);
        hosts.learn(&pull.repo.host, |learnt| learnt.stored_token = Some("stored".to_owned()));
        (pull.to_string(), hosts.access(&pull.repo.host).unwrap())
    }

    fn token(hosts: &Hosts, url: &str) -> String {
        follow(hosts, url).1.token.unwrap_or_default()
    }

    #[test]
    fn a_github_token_from_the_environment_goes_to_its_own_host_only() {
        let variables = [("GH_TOKEN", "public"), ("GH_ENTERPRISE_TOKEN", "corporate"), ("GH_HOST", "git.corp.test")];
        let hosts = hosts("", &variables);
        let find = |host| follow(&hosts, &format!("https://{host}/a/b/pull/1")).1;
        let names = ["github.com", "git.corp.test", "github.com.other.test", "other.ghe.com"];
        assert_eq!(names.map(|host| find(host).token.unwrap()), ["public", "corporate", "stored", "stored"]);
        assert_eq!(find("git.corp.test").api_url, "https://git.corp.test/api/v3");
        let urls = ["https://github.com/a/b.git", "http://github.com/a/b.git", "https://github.com.other.test/a/b.git"];
        assert_eq!(urls.map(|url| find("github.com").token_for(url).is_some()), [true, false, false]);
    }

    #[test]
    fn a_gitlab_or_gitea_variable_is_for_exactly_one_host() {
        let variables = [("GITLAB_TOKEN", "lab"), ("GITEA_TOKEN", "tea"), ("GH_TOKEN", "hub"), ("OWN", "own")];
        let none = hosts("", &variables);
        assert_eq!(token(&none, "https://gitlab.com/a/b/-/merge_requests/1"), "lab");
        assert_eq!(token(&none, "https://lab.test/a/b/-/merge_requests/1"), "stored");
        assert_eq!(token(&none, "https://codeberg.org/a/b/pulls/1"), "stored");

        let one = "'lab.test'.forge = 'gitlab'\n'a.test'.forge = 'forgejo'\n'b.test' = { forge = 'gitea', token_env = 'OWN' }";
        let one = hosts(one, &variables);
        assert_eq!(token(&one, "https://lab.test/a/b/-/merge_requests/1"), "lab");
        assert_eq!(token(&one, "https://gitlab.com/a/b/-/merge_requests/1"), "stored");
        let urls = ["a.test", "b.test", "a.test:8443"].map(|host| format!("https://{host}/a/b/pulls/1"));
        assert_eq!(urls.map(|url| token(&one, &url)), ["tea", "own", "stored"]);

        let two = hosts("'a.test'.forge = 'gitea'\n'b.test'.forge = 'gitea'", &variables);
        assert_eq!(token(&two, "https://a.test/a/b/pulls/1"), "stored");
    }

    #[test]
    fn only_the_user_can_send_a_token_in_the_clear() {
        let pasted = hosts("'a.test'.forge = 'gitea'", &[]);
        assert_eq!(follow(&pasted, "http://a.test/a/b/pulls/1").1.api_url, "https://a.test/api/v1");
        let chosen = hosts("", &[("GITEA_INSTANCE_URL", "http://a.test/git/")]);
        assert_eq!(follow(&chosen, "http://a.test/git/a/b/pulls/1").1.api_url, "http://a.test/git/api/v1");
    }

    #[test]
    fn a_sub_path_is_not_part_of_a_repositorys_name() {
        let hosts = hosts("'lab.test:8443'.api_url = 'https://lab.test:8443/code/api/v4/'", &[]);
        let (name, access) = follow(&hosts, "https://lab.test:8443/code/acme/web/shop/-/merge_requests/3/diffs");
        assert_eq!([name, access.web_url], ["acme/web/shop#3", "https://lab.test:8443/code"]);
        let (name, access) = follow(&hosts, "https://tea.test/Code/acme/shop/pulls/3/files");
        assert_eq!([name, access.api_url], ["acme/shop#3", "https://tea.test/Code/api/v1"]);
        assert_eq!(hosts.web_host("lab.test"), "lab.test:8443");
    }
}
