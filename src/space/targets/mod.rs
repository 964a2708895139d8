//! From a target as typed to a pinned snapshot and the name of its space.

mod folders;
mod local_spaces;
mod moved_projects;
mod parts;

use std::path::PathBuf;

use self::local_spaces::Sighting;
use super::{SpaceHandle, Spaces};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::forge::{CodeLink, Forge, Forges, PullRequest};
use crate::git::{Entry, Fetch, Head, LocalTarget, PullRef, Renames, RepoRef, Repository, Snapshot, Target};
use crate::home::create_private_folder;
use crate::review::{ForgeKind, SpaceId};
use crate::text::{digest, short_sha};

const MAX_FILES: usize = 100_000;

/// A target with nothing left to look up.
#[derive(Debug, Clone)]
pub enum Source {
    Local(LocalTarget),
    Pull(PullRef),
}

/// A change as it is right now. Making one asks no model, and seldom needs the store.
#[derive(Clone)]
pub struct Opened {
    pub id: SpaceId,
    pub label: String,
    pub repository: String,
    pub title: String,
    pub description: String,
    pub snapshot: Snapshot,
    /// The changed files, before renames are found. Never empty.
    pub entries: Vec<Entry>,
    pub source: Source,
    /// Where edits would make this snapshot stale.
    pub workdir: Option<PathBuf>,
    /// It is the stored round, and the forge has not said whether that is still the head.
    pub is_stored: bool,
    /// Present for a pull request that has just been fetched.
    pub forge: Option<ForgeKind>,
    /// What lets a local review follow its work. It is kept when the review starts.
    pub sightings: Vec<Sighting>,
}

impl Opened {
    /// Whether it is every file of a folder, with no base to compare with.
    pub fn is_whole(&self) -> bool {
        matches!(self.source, Source::Local(LocalTarget::Project(_) | LocalTarget::Whole(_)))
    }

    /// Whether an open screen follows edits to it as they are made.
    pub fn is_live(&self) -> bool {
        self.workdir.is_some() && !self.is_whole()
    }

    /// A snapshot whose base holds the settings that count. A whole folder is the user's own, so its settings do.
    pub fn settings(&self) -> Snapshot {
        if self.is_whole() { self.snapshot.after(&self.snapshot) } else { self.snapshot.clone() }
    }
}

pub fn space_id(key: &str) -> SpaceId {
    SpaceId(digest(16, [key]))
}

pub fn pull_space(pull: &PullRef) -> SpaceId {
    space_id(&format!("{}\n{pull}", pull.repo.host))
}

/// Resolves what the person names to a change and its space.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub environment: &'a Environment,
    pub spaces: &'a Spaces,
    pub forges: &'a Forges,
    pub is_demo: bool,
}

impl Targets<'_> {
    pub fn repository(&self) -> Result<Repository> {
        Repository::of(self.environment)
    }

    /// `None` outside a repository.
    pub fn current_repository_name(&self) -> Option<String> {
        self.repository().ok().map(|repository| self.repository_name(&repository))
    }

    /// A clone goes by its remote's name, so that its branches and its pull requests share one memory.
    pub fn repository_name(&self, repository: &Repository) -> String {
        self.forges
            .hosts()
            .remotes(repository)
            .first()
            .map_or_else(|| repository.common_dir().display().to_string(), |remote| remote.repo.full_name())
    }

    pub fn source(&self, target: &Target) -> Result<Source> {
        let hosts = self.forges.hosts();
        Ok(match target {
            Target::Local(local) => Source::Local(local.clone()),
            Target::Url(pull) => Source::Pull(pull.clone()),
            Target::Link(link) => Source::Pull(hosts.follow(link)),
            Target::Short(pull) => {
                let default_host = hosts.default_host_of(&pull.repo);
                let remotes = self.repository().map(|clone| hosts.remotes(&clone)).unwrap_or_default();
                let is_it = |repo: &RepoRef| repo.path == pull.repo.path;
                let own: Vec<RepoRef> = remotes.into_iter().map(|remote| remote.repo).filter(is_it).collect();
                let chosen = self.repository().ok().and_then(|clone| clone.chosen_repo()).filter(is_it);
                let likeliest = chosen.as_ref().or(own.iter().find(|repo| repo.host == default_host)).or(own.first());
                let mut pull = pull.clone();
                pull.repo.host = likeliest.map_or(default_host, |repo| repo.host.clone());
                Source::Pull(pull)
            }
            Target::Number(number) => {
                let clone = self.repository()?;
                if let Some(repo) = clone.chosen_repo() {
                    return Ok(Source::Pull(PullRef { repo, number: *number }));
                }
                let remotes = hosts.remotes(&clone);
                let remote = hosts.main_remote(&remotes);
                let none = || {
                    Error::new(
                        "this clone has no remote on a forge",
                        format!("Give the pull request's URL, or owner/repo#{number}."),
                    )
                };
                Source::Pull(PullRef { repo: remote.ok_or_else(none)?.repo.clone(), number: *number })
            }
        })
    }

    pub fn pull_of(&self, target: &Target) -> Result<PullRef> {
        match self.source(target)? {
            Source::Pull(pull) => Ok(pull),
            Source::Local(_) => Err(Error::new("this change is not a pull request", "Name one by its number.")),
        }
    }

    /// The web page of a pull request, or of code in its repository.
    pub fn web_address(&self, target: &Target, code: Option<&CodeLink>) -> Result<String> {
        let pull = self.pull_of(target)?;
        let forge = self.forges.at_host(&pull.repo.host)?;
        Ok(code.map_or_else(|| forge.pull_url(&pull), |code| forge.code_url(&pull.repo, code)))
    }

    /// Resolves a target, fetching a pull request if need be.
    pub fn open(&self, target: &Target) -> Result<Opened> {
        let mut opened = match &self.source(target)? {
            Source::Local(local) => self.resolve_local(local)?,
            Source::Pull(pull) => self.resolve_pull(pull)?,
        };
        opened.entries = opened.snapshot.entries(Renames::Skip)?;
        if opened.entries.len() > MAX_FILES {
            let cause = format!("{} has {} files, and the limit is {MAX_FILES}", opened.label, opened.entries.len());
            return Err(Error::new(cause, "Have git ignore what is generated, or review it in parts."));
        } else if opened.entries.is_empty() && opened.is_whole() {
            return Err(Error::new(format!("{} holds no files", opened.title), "Name the project's folder."));
        } else if opened.entries.is_empty() {
            let base = short_sha(&opened.snapshot.base);
            let head = short_sha(&opened.snapshot.head);
            return Err(Error::new(
                format!(
                    "nothing to review in {}: the diff from {base} (merge base) to {head} (head) is empty",
                    opened.label
                ),
                "Name what to review, such as a branch, a pull request or HEAD~1..HEAD.",
            ));
        }
        Ok(opened)
    }

    pub fn resolve_local(&self, target: &LocalTarget) -> Result<Opened> {
        match target {
            LocalTarget::Project(folder) => self.resolve_project(folder),
            LocalTarget::Whole(folder) => self.resolve_whole(folder),
            LocalTarget::Part { whole, paths } => self.resolve_part(whole, paths),
            _ => self.resolve_in(&self.repository()?, target),
        }
    }

    pub fn resolve_in(&self, repository: &Repository, target: &LocalTarget) -> Result<Opened> {
        let (whole, paths) = match target {
            LocalTarget::Part { whole, paths } if let Target::Local(whole) = &**whole => (whole, &paths[..]),
            _ => (target, &[][..]),
        };
        if matches!(
            whole,
            LocalTarget::Current | LocalTarget::Staged | LocalTarget::Uncommitted | LocalTarget::Whole(_)
        ) {
            create_private_folder(&self.environment.home.snapshots())?;
        }
        self.follow_moved_clone(repository)?;
        let mut change = repository.resolve_any(whole, self.environment)?;
        if !paths.is_empty() {
            repository.narrow(&mut change, paths, &self.environment.folder)?;
        }
        if let LocalTarget::Whole(folder) = target {
            // Each worktree has one audit, whatever it has checked out.
            change.key = format!("audit\n{}", folder.display());
            change.work.base = local_spaces::AUDIT.to_owned();
            change.work.head = Head::Fixed(change.work.worktree.clone());
        }
        // The demo's folder differs from run to run, but its recording names findings by id.
        let (id, sightings) =
            if self.is_demo { (space_id("demo"), Vec::new()) } else { self.identify(repository, &change)? };
        Ok(Opened {
            id,
            sightings,
            label: change.label,
            repository: self.repository_name(repository),
            title: change.title,
            description: change.description,
            snapshot: change.snapshot,
            entries: Vec::new(),
            source: Source::Local(target.clone()),
            workdir: if change.follows_files { repository.workdir().map(PathBuf::from) } else { None },
            is_stored: false,
            forge: None,
        })
    }

    /// Like [`Self::open`], but a pull request that cannot be fetched is given as it was last reviewed.
    pub fn open_to_read(&self, target: &Target) -> Result<Opened> {
        self.open(target).or_else(|error| self.open_stored(target).ok_or(error))
    }

    /// A pull request as it was last reviewed, without the network.
    pub fn open_stored(&self, target: &Target) -> Option<Opened> {
        let Source::Pull(pull) = self.source(target).ok()? else { return None };
        let review = self.spaces.space(&pull_space(&pull)).ok()?.review();
        let meta = &review.space.meta;
        let mut homes = self
            .clone_of(&pull)
            .map(|(_, clone)| clone)
            .into_iter()
            .chain(Repository::existing(&self.cache_folder(&pull)));
        if meta.round.number == 0 {
            return None;
        }
        let snapshot = homes.find_map(|home| home.snapshot(&meta.round.base, &meta.round.head).ok())?;
        Some(Opened {
            id: pull_space(&pull),
            label: meta.label.clone(),
            repository: meta.repository.clone(),
            title: meta.title.clone(),
            description: meta.description.clone(),
            entries: snapshot.entries(Renames::Skip).ok()?,
            snapshot,
            source: Source::Pull(pull),
            workdir: None,
            is_stored: true,
            forge: None,
            sightings: Vec::new(),
        })
    }

    /// The clone at hand and its remote's name, if it is a clone of the pull request's repository.
    pub fn clone_of(&self, pull: &PullRef) -> Option<(String, Repository)> {
        let clone = self.repository().ok()?;
        Some((self.forges.hosts().remotes(&clone).into_iter().find(|remote| remote.repo == pull.repo)?.name, clone))
    }

    fn cache_folder(&self, pull: &PullRef) -> PathBuf {
        let name = format!("{}-{}", pull.repo.name(), digest(12, [pull.repo.host.as_str(), pull.repo.namespace()]));
        self.environment.home.cache.join("repositories").join(name)
    }

    /// Fetches what is not here yet.
    pub fn snapshot_of(&self, forge: &dyn Forge, pull: &PullRef, request: &PullRequest) -> Result<Snapshot> {
        let clone_url = &request.clone_url;
        let (source, token, repository) = match self.clone_of(pull) {
            Some((remote, clone)) => {
                let token = clone.remote_url(&remote).and_then(|url| forge.token_for_clone(&url));
                (remote, token, clone)
            }
            None => {
                let folder = self.cache_folder(pull);
                create_private_folder(&folder)?;
                (clone_url.clone(), forge.token_for_clone(clone_url), Repository::cache(&folder)?)
            }
        };
        let base = request.base.as_str();
        let head = request.head.as_str();
        repository.fetch(&Fetch {
            source: &source,
            token,
            head_ref: &request.head_ref,
            base_branch: &request.base_branch,
            base,
            head,
        })?;
        repository.snapshot(base, head)
    }

    fn resolve_pull(&self, pull: &PullRef) -> Result<Opened> {
        let forge = self.forges.reader(&pull.repo)?;
        let request = forge.pull_request(pull)?;
        Ok(Opened {
            id: pull_space(pull),
            label: pull.to_string(),
            repository: pull.repo.full_name(),
            snapshot: self.snapshot_of(forge.as_ref(), pull, &request)?,
            title: request.title,
            description: request.description,
            entries: Vec::new(),
            source: Source::Pull(pull.clone()),
            workdir: None,
            is_stored: false,
            forge: Some(forge.kind()),
            sightings: Vec::new(),
        })
    }

    /// The stored review of a target. It runs no reviewer and needs no network.
    pub fn stored(&self, target: &Target) -> Result<SpaceHandle> {
        let (id, label, current) = match self.source(target)? {
            Source::Pull(pull) => (pull_space(&pull), pull.to_string(), None),
            Source::Local(local) => {
                self.resolve_local(&local).map(|opened| (opened.id, opened.label, Some(opened.snapshot)))?
            }
        };
        let space = self.spaces.space(&id)?;
        if space.review().space.meta.round.number == 0 {
            return Err(Error::new(format!("{label} has not been reviewed yet"), "Run `quorate review` on it first."));
        }
        if let Some(snapshot) = current {
            space.note_current(&snapshot)?;
        }
        space.recall()?;
        Ok(space)
    }
}
