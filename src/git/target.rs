//! What a person can name on the command line.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Error, Result};
use crate::http::host_of;
use crate::review::ForgeKind;

const FORMS: &str = "Give a pull request (123, owner/repo#123 or its URL), a branch, a commit, BASE..HEAD or a patch.";

/// A repository on a forge. Lowercase, because forges ignore case and one repository must have one name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredRepoRef")]
pub struct RepoRef {
    pub host: String,
    /// Two parts or more, such as `owner/name` or `group/subgroup/name`.
    pub path: String,
}

/// Store format 1 holds an owner and a name instead of a path.
#[derive(Deserialize)]
#[serde(untagged)]
enum StoredRepoRef {
    Path { host: String, path: String },
    OwnerAndName { host: String, owner: String, name: String },
}

impl From<StoredRepoRef> for RepoRef {
    fn from(stored: StoredRepoRef) -> Self {
        match stored {
            StoredRepoRef::Path { host, path } => Self { host, path },
            StoredRepoRef::OwnerAndName { host, owner, name } => Self { host, path: format!("{owner}/{name}") },
        }
    }
}

impl RepoRef {
    pub fn new(host: &str, path: &str) -> Option<Self> {
        let path = path.strip_suffix(".git").unwrap_or(path);
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let host = match host.to_lowercase() {
            alias if alias == "www.github.com" || alias == "ssh.github.com" => "github.com".to_owned(),
            host => host,
        };
        (path.contains('/') && path.split('/').all(is_name)).then(|| Self { host, path: path.to_lowercase() })
    }

    pub fn full_name(&self) -> String {
        format!("{}/{self}", self.host)
    }

    /// The path without its last part.
    pub fn namespace(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(namespace, _)| namespace)
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, name)| name)
    }
}

impl fmt::Display for RepoRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.path)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRef {
    pub repo: RepoRef,
    pub number: u64,
}

impl fmt::Display for PullRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}#{}", self.repo, self.number)
    }
}

/// A pull request's web address, with what its form shows of the server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullLink {
    /// On GitLab, its path still starts with any path below which the server is installed.
    pub pull: PullRef,
    pub kind: ForgeKind,
    /// Of the server, without a slash at its end.
    pub web_url: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LocalTarget {
    /// The current branch, with uncommitted work.
    Current,
    /// The index against `HEAD`.
    Staged,
    /// The working tree against `HEAD`.
    Uncommitted,
    PatchFile(PathBuf),
    PatchText(Arc<[u8]>),
    /// Only some paths of a change, as they were typed.
    Part {
        whole: Box<Target>,
        paths: Vec<String>,
    },
    /// A branch, a commit or a Jujutsu revset.
    Revision(String),
    Range {
        base: String,
        head: String,
    },
    /// Every file of a folder, to be verified.
    Project(PathBuf),
    /// Every file of the repository around a folder, to be audited.
    Whole(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Local(LocalTarget),
    /// A pull request of this clone's remote.
    Number(u64),
    /// `owner/repo#123`, whose host is not yet known.
    Short(PullRef),
    Link(PullLink),
    /// A pull request whose host is known.
    Url(PullRef),
}

impl LocalTarget {
    /// A patch or a part of a pull request may be anybody's code.
    pub fn is_users_own(&self) -> bool {
        match self {
            Self::PatchFile(_) | Self::PatchText(_) => false,
            Self::Part { whole, .. } => matches!(&**whole, Target::Local(local) if local.is_users_own()),
            _ => true,
        }
    }
}

impl Target {
    /// With no paths, it stays whole.
    pub fn only(self, paths: Vec<String>) -> Self {
        if paths.is_empty() { self } else { Self::Local(LocalTarget::Part { whole: Box::new(self), paths }) }
    }

    /// The file or folder that it names, if it names one.
    pub fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Local(LocalTarget::Project(path) | LocalTarget::Whole(path) | LocalTarget::PatchFile(path)) => {
                Some(path)
            }
            Self::Local(LocalTarget::Part { whole, .. }) => whole.path(),
            _ => None,
        }
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::Local(LocalTarget::Current)
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let unknown = || Error::new(format!("`{text}` is not a target"), FORMS);
        match text.split_once(':') {
            Some(("verify", folder)) => return Ok(Self::Local(LocalTarget::Project(folder.into()))),
            Some(("audit", folder)) => return Ok(Self::Local(LocalTarget::Whole(folder.into()))),
            _ => {}
        }
        if let Some((whole, paths)) = format!(" {text}").split_once(" -- ") {
            let whole = if whole.trim().is_empty() { Self::default() } else { whole.parse()? };
            return Ok(whole.only(shell_words::split(paths).map_err(|_| unknown())?));
        }
        match text {
            "--staged" => return Ok(Self::Local(LocalTarget::Staged)),
            "--uncommitted" => return Ok(Self::Local(LocalTarget::Uncommitted)),
            _ if !text.contains("://") && (text == "-" || crate::paths::has_extension(text, &["patch", "diff"])) => {
                return Ok(Self::Local(LocalTarget::PatchFile(text.into())));
            }
            _ => {}
        }
        if text.contains("://") {
            return pull_link(text).map(Self::Link).ok_or_else(unknown);
        }
        // Seven digits or more are far likelier an abbreviated commit than a pull request; `#` says otherwise.
        if let Some(number) = text.strip_prefix('#').or((text.len() < 7).then_some(text)).and_then(number) {
            return Ok(Self::Number(number));
        }
        if let Some(pull) = short_pull(text) {
            return Ok(Self::Short(pull));
        }
        if text.is_empty() {
            return Err(unknown());
        }
        let or_head = |end: &str| if end.is_empty() { "HEAD" } else { end }.to_owned();
        Ok(Self::Local(match text.split_once("...").or_else(|| text.split_once("..")) {
            Some((base, head)) => LocalTarget::Range { base: or_head(base), head: or_head(head) },
            None => LocalTarget::Revision(text.to_owned()),
        }))
    }
}

fn number(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn short_pull(text: &str) -> Option<PullRef> {
    let (repo, digits) = text.split_once('#')?;
    Some(PullRef { repo: RepoRef::new("github.com", repo)?, number: number(digits)? })
}

fn pull_link(text: &str) -> Option<PullLink> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let parts: Vec<&str> = url.path_segments()?.collect();
    let (at, kind, number) = (2..parts.len()).find_map(|at| {
        let kind = match parts[at] {
            "pull" if at == 2 => ForgeKind::GitHub,
            "pulls" => ForgeKind::Gitea,
            "merge_requests" => ForgeKind::GitLab,
            _ => return None,
        };
        Some((at, kind, number(parts.get(at + 1)?)?))
    })?;
    let before = &parts[..at];
    let (sub_path, path) = match kind {
        ForgeKind::GitLab => (&[][..], before.strip_suffix(&["-"]).unwrap_or(before)),
        _ => before.split_at(at - 2),
    };
    let repo = RepoRef::new(&host_of(&url)?, &path.join("/"))?;
    let sub_path: String = sub_path.iter().map(|part| format!("/{part}")).collect();
    let web_url = format!("{}://{}{sub_path}", url.scheme(), repo.host);
    Some(PullLink { pull: PullRef { repo, number }, kind, web_url })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_can_be_nested_in_groups() {
        let repo = RepoRef::new("git.corp.test", "Acme/web/shop.git").unwrap();
        assert_eq!((repo.namespace(), repo.name()), ("acme/web", "shop"));
        for path in ["shop", "acme//shop", "acme/../shop"] {
            assert_eq!(RepoRef::new("git.corp.test", path), None, "{path}");
        }
    }

    #[test]
    fn a_repository_stored_as_owner_and_name_is_still_read() {
        let repo: RepoRef = serde_json::from_str(r#"{"host":"github.com","owner":"acme","name":"shop"}"#).unwrap();
        assert_eq!(repo.full_name(), "github.com/acme/shop");
        assert_eq!(serde_json::from_value::<RepoRef>(serde_json::json!(repo)).unwrap(), repo);
    }

    #[test]
    fn every_form_is_recognised() {
        let parse = |text: &str| text.parse::<Target>().unwrap();
        let pull = |host| PullRef { repo: RepoRef::new(host, "acme/shop").unwrap(), number: 12 };
        let range = |base: &str, head: &str| Target::Local(LocalTarget::Range { base: base.into(), head: head.into() });
        assert_eq!([parse("12"), parse("#12")], [Target::Number(12), Target::Number(12)]);
        assert_eq!(parse("Acme/Shop#12"), Target::Short(pull("github.com")));
        let link =
            |host, kind, web_url: &str| Target::Link(PullLink { pull: pull(host), kind, web_url: web_url.into() });
        let links = [
            (
                "https://www.github.com/acme/shop/pull/12/files?w=1#r3",
                "github.com",
                ForgeKind::GitHub,
                "https://github.com",
            ),
            ("https://a.test:8443/acme/shop/pull/12", "a.test:8443", ForgeKind::GitHub, "https://a.test:8443"),
            ("http://a.test/git/acme/shop/pulls/12/files", "a.test", ForgeKind::Gitea, "http://a.test/git"),
            ("https://a.test/acme/shop/-/merge_requests/12#note_1", "a.test", ForgeKind::GitLab, "https://a.test"),
        ];
        for (url, host, kind, web_url) in links {
            assert_eq!(parse(url), link(host, kind, web_url));
        }
        assert_eq!(
            [parse("a..b"), parse("a...b"), parse("a..")],
            [range("a", "b"), range("a", "b"), range("a", "HEAD")]
        );
        assert_eq!(parse("1234567"), Target::Local(LocalTarget::Revision("1234567".into())));
        assert!("https://github.com/acme/shop/issues/12".parse::<Target>().is_err());
    }
}
