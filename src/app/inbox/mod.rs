//! What waits for the person: pull requests as last fetched, local changes, and how each one's review stands.

mod batch;
mod fetching;
mod live;

use std::collections::HashSet;

pub use batch::Batch;
pub use fetching::Pulls;
pub use live::{LiveInbox, Progress, Snapshot as InboxSnapshot};
use serde::{Deserialize, Serialize};

use crate::config::InboxConfig;
use crate::error::Result;
use crate::forge::{Forges, MyReview, PullSummary};
use crate::git::{LocalTarget, Renames, Target};
use crate::review::{CiState, Event, Outcome, SpaceId, SpaceStatus};
use crate::space::{Spaces, Targets, pull_space};

const MAX_BRANCHES: usize = 10;

/// In the order in which they are shown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Shelf {
    Requested,
    Reviewed,
    Mine,
    /// One of the person's own, with its position in their settings.
    Query {
        position: usize,
        name: String,
    },
    Repository,
    Local,
}

/// How the stored review of a change stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// `None` if the change has moved on since: the verdict was on other code.
    pub verdict: Option<Outcome>,
    /// It is held only because it has not all been read.
    pub is_unread: bool,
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

    pub fn reviewed_by_me(&self) -> Option<&PullSummary> {
        self.listed.as_ref().filter(|listed| listed.activity.my_review.is_some())
    }
}

/// Fetches and keeps the lists.
pub struct InboxLists<'a> {
    pub(super) spaces: &'a Spaces,
    pub(super) forges: &'a Forges,
    pub(super) targets: Targets<'a>,
    pub(super) settings: &'a InboxConfig,
}

impl InboxLists<'_> {
    /// Each pull request once, on the first shelf that has it.
    pub fn pull_rows(&self, pulls: &Pulls) -> Result<Vec<Row>> {
        let mut lists: Vec<_> = pulls.lists.iter().collect();
        lists.sort_by_key(|(shelf, _)| shelf);
        let mut seen = HashSet::new();
        let mut rows = Vec::new();
        for (shelf, listed) in
            lists.into_iter().flat_map(|(shelf, list)| list.iter().map(move |listed| (shelf, listed)))
        {
            let id = pull_space(&listed.pull);
            if seen.insert(id.clone()) {
                let mut listed = listed.clone();
                if *shelf == Shelf::Reviewed && listed.activity.my_review.is_none() {
                    listed.activity.my_review = self.last_published(&id)?;
                }
                rows.push(Row {
                    shelf: shelf.clone(),
                    standing: self.standing(&id, &listed.head)?,
                    id,
                    target: Target::Url(listed.pull.clone()),
                    label: listed.pull.to_string(),
                    title: listed.title.clone(),
                    files: listed.files,
                    listed: Some(listed),
                });
            }
        }
        Ok(rows)
    }

    /// For a forge whose lists do not say how the person's review stands.
    fn last_published(&self, id: &SpaceId) -> Result<Option<MyReview>> {
        let review = self.spaces.space(id)?.review();
        let mut sent = review.space.meta.publications.iter().filter(|intent| intent.url.is_some());
        let Some(last) = sent.clone().next_back() else { return Ok(None) };
        let decisive = sent.rfind(|intent| intent.event != Event::Comment).unwrap_or(last);
        Ok(Some(MyReview { event: decisive.event, head: Some(last.head.clone()) }))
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
            is_unread: review.unfinished_reading().is_some(),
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
