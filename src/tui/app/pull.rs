//! Asks for what the pages about a pull request show, once one of them is open.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Layer, ReviewScreen};
use crate::app::session::{Command, Lookup};
use crate::git::Commit;
use crate::review::{CommitId, JobId};
use crate::tui::page::Page;

#[derive(Default)]
pub struct PullPages {
    /// Since the page was opened. Opening it again tries again for those that failed.
    requested_logs: HashSet<JobId>,
    /// The head whose commits have been asked for.
    requested_commits: Option<CommitId>,
    pub commits: Option<Vec<Commit>>,
}

impl ReviewScreen {
    pub(super) fn request_for_page(&mut self) {
        let page = match &self.layer {
            Some(Layer::Pager(pager)) => Some(&pager.page),
            _ => None,
        };
        match page {
            Some(Page::FailedChecks) => self.request_logs(),
            Some(Page::Commits) => self.request_commits(),
            _ => self.pull_pages.requested_logs.clear(),
        }
    }

    fn request_logs(&mut self) {
        let Some(review) = &self.review else { return };
        let lacking = review.space.conversation.failed_checks().filter(|check| !matches!(check.log, Some(Ok(_))));
        let mut jobs: Vec<JobId> = lacking.filter_map(|check| check.job).collect();
        jobs.retain(|job| self.pull_pages.requested_logs.insert(*job));
        if !jobs.is_empty() {
            self.send(Command::LookUp(Arc::clone(self.diff.whole()), Lookup::Logs(jobs)));
        }
    }

    fn request_commits(&mut self) {
        let whole = Arc::clone(self.diff.whole());
        if self.pull_pages.requested_commits.as_ref() != Some(&whole.snapshot.head) {
            self.pull_pages.requested_commits = Some(whole.snapshot.head.clone());
            self.pull_pages.commits = None;
            self.send(Command::LookUp(whole, Lookup::Messages));
        }
    }

    pub(super) fn receive_messages(&mut self, commits: Vec<Commit>) {
        self.pull_pages.commits = Some(commits);
        if let Some(Layer::Pager(pager)) = &mut self.layer {
            pager.refresh();
        }
    }
}
