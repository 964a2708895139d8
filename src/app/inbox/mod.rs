//! What waits for the person: pull requests as last fetched, local changes, and how each one's review stands.

mod batch;
mod live;

use std::collections::HashSet;

pub use batch::Batch;
pub use live::{LiveInbox, Progress, Snapshot as InboxSnapshot};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::forge::{Forges, PullSummary};
use crate::git::{LocalTarget, Renames, RepoRef, Target};
use crate::review::{CiState, Outcome, SpaceId, SpaceStatus};
use crate::space::{Spaces, Targets, pull_space};

/// For each list. Past this it is a backlog, which the web page serves better.
const MAX_PULLS: usize = 200;
const MAX_BRANCHES: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shelf {
    Requested,
    Mine,
    Repository,
    Local,
}

/// How the stored review of a change stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// `None` if the change has moved on since: the verdict was on other code.
    pub verdict: Option<Outcome>,
    pub is_running: bool,
    pub is_published: bool,
    pub open_findings: usize,
    pub is_pushed_since_seen: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub shelf: Shelf,
    pub id: SpaceId,
    pub target: Target,
    pub label: String,
    pub title: String,
    pub files: u64,
    /// Absent for a local change.
    pub listed: Option<PullSummary>,
    /// Absent if it has never been reviewed.
    pub standing: Option<Standing>,
}

impl Row {
    pub fn ci(&self) -> Option<CiState> {
        self.listed.as_ref()?.ci
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pulls {
    pub fetched: Option<jiff::Timestamp>,
    /// The requested ones, the person's own, and the repository's.
    lists: [Vec<PullSummary>; 3],
}

/// Fetches and keeps the lists.
pub struct InboxLists<'a> {
    pub(super) spaces: &'a Spaces,
    pub(super) forges: &'a Forges,
    pub(super) targets: Targets<'a>,
}

impl InboxLists<'_> {
    /// The host to ask, and the repository of the clone at hand.
    fn inbox_place(&self) -> (String, Option<RepoRef>) {
        let host = self.forges.default_host();
        let remotes = self.targets.repository().map(|clone| clone.remotes());
        let mut repos = remotes.into_iter().flatten().map(|remote| remote.repo);
        let own = repos
            .clone()
            .find(|repo| repo.host == host)
            .or_else(|| repos.find(|repo| self.forges.has_login_at(&repo.host)));
        (own.as_ref().map_or(host, |repo| repo.host.clone()), own)
    }

    fn inbox_key(&self) -> String {
        let (host, repo) = self.inbox_place();
        format!("inbox/{}", repo.map_or(host, |repo| repo.full_name()))
    }

    pub fn stored_pulls(&self) -> Result<Pulls> {
        let stored = self.spaces.store()?.cache_reader()?.get(&self.inbox_key());
        Ok(stored.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default())
    }

    pub fn fetch_pulls(&self) -> Result<Pulls> {
        let (host, repo) = self.inbox_place();
        let forge = self.forges.at_host(&host)?;
        forge.require_token()?;
        let lists = forge.open_pulls(repo.as_ref(), MAX_PULLS)?;
        let pulls = Pulls { fetched: Some(jiff::Timestamp::now()), lists };
        self.spaces.store()?.cache(&self.inbox_key(), &serde_json::to_vec(&pulls).expect("a list serializes"))?;
        Ok(pulls)
    }

    /// Each pull request once, on the first shelf that has it.
    pub fn pull_rows(&self, pulls: &Pulls) -> Result<Vec<Row>> {
        let shelves = [Shelf::Requested, Shelf::Mine, Shelf::Repository].into_iter().zip(&pulls.lists);
        let mut seen = HashSet::new();
        let mut rows = Vec::new();
        for (shelf, listed) in shelves.flat_map(|(shelf, list)| list.iter().map(move |listed| (shelf, listed))) {
            let id = pull_space(&listed.pull);
            if seen.insert(id.clone()) {
                rows.push(Row {
                    shelf,
                    standing: self.standing(&id, &listed.head)?,
                    id,
                    target: Target::Url(listed.pull.clone()),
                    label: listed.pull.to_string(),
                    title: listed.title.clone(),
                    files: listed.files,
                    listed: Some(listed.clone()),
                });
            }
        }
        Ok(rows)
    }

    /// The current branch with its uncommitted work, and the latest other branches, where they differ from the default.
    fn local_rows(&self) -> Vec<Row> {
        let branches = self.targets.repository().map(|clone| clone.recent_branches(MAX_BRANCHES)).unwrap_or_default();
        let row = |local: LocalTarget| {
            let opened = self.targets.resolve_local(&local).ok()?;
            let files = opened.snapshot.entries(Renames::Skip).ok().filter(|entries| !entries.is_empty())?.len() as u64;
            Some(Row {
                shelf: Shelf::Local,
                standing: self.standing(&opened.id, &opened.snapshot.head).ok()?,
                id: opened.id,
                target: Target::Local(local),
                label: opened.label,
                title: crate::redact::mask(&opened.title).into_owned(),
                files,
                listed: None,
            })
        };
        [LocalTarget::Current]
            .into_iter()
            .chain(branches.into_iter().map(LocalTarget::Revision))
            .filter_map(row)
            .collect()
    }

    fn standing(&self, id: &SpaceId, head: &str) -> Result<Option<Standing>> {
        let review = self.spaces.space(id)?.review();
        let meta = &review.space.meta;
        // The list may be older than the review, and then names a head that the review has left behind.
        let head = if meta.earlier_rounds().any(|round| round.head == head) && meta.round.newer_head.is_none() {
            &meta.round.head
        } else {
            head
        };
        let is_current = meta.round.head == head && !meta.round.is_stale();
        Ok((meta.round.number > 0).then(|| Standing {
            verdict: is_current.then_some(review.verdict.outcome),
            is_running: meta.status == SpaceStatus::InProgress,
            is_published: is_current && meta.status == SpaceStatus::Completed,
            open_findings: review.open_findings(),
            is_pushed_since_seen: meta
                .rounds
                .iter()
                .rfind(|round| round.was_seen)
                .is_some_and(|seen| seen.head != head || meta.round.newer_head.is_some()),
        }))
    }
}
