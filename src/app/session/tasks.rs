//! What a screen can have done to a pull request, apart from publishing and replying. Each passes the guard.

use super::{OpenReview, Update};
use crate::config::{ActionClass, Consent};
use crate::error::Result;
use crate::forge::CodeLink;
use crate::publish::{MergePlan, OwnPost};
use crate::review::{CommitId, NodeId};

/// The person has seen exactly this, and agreed, or the guard allows it unasked.
#[derive(Clone, PartialEq)]
pub enum Task {
    EditPost { post: OwnPost, draft: NodeId, text: String },
    DeletePost(OwnPost),
    Merge(Box<MergePlan>),
    CheckOut(CommitId),
    RerunChecks(CommitId),
}

/// What to do with the address of a web page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkUse {
    Open,
    Copy,
}

impl Task {
    pub fn class(&self) -> ActionClass {
        match self {
            Self::EditPost { .. } | Self::DeletePost(_) => ActionClass::PrEdit,
            Self::Merge(_) => ActionClass::PrMerge,
            Self::CheckOut(_) => ActionClass::CheckOut,
            Self::RerunChecks(_) => ActionClass::RerunChecks,
        }
    }
}

impl OpenReview {
    pub(super) fn carry_out(&self, task: Task) -> Result<Update> {
        let Self { app, space, target, .. } = self;
        let pull = &app.targets().pull_of(target)?;
        let publisher = app.publisher();
        let done = match task {
            Task::EditPost { post, draft, text } => {
                publisher.edit_post(pull, space, &post, (&draft, &text), Consent::Given)?;
                format!("Edited {}", post.name())
            }
            Task::DeletePost(post) => {
                publisher.delete_post(pull, space, &post, Consent::Given)?;
                format!("Deleted {}", post.name())
            }
            Task::Merge(plan) => publisher.merge(space, &plan, Consent::Given)?,
            Task::CheckOut(head) => app.working_tree().check_out(pull, space, &head, Consent::Given)?,
            Task::RerunChecks(head) => publisher.rerun_checks(pull, space, &head, Consent::Given)?,
        };
        Ok(Update::Done(done))
    }

    pub(super) fn plan_merge(&self, head: &CommitId) -> Result<Update> {
        let pull = self.app.targets().pull_of(&self.target)?;
        Ok(Update::MergePlan(Box::new(self.app.publisher().plan_merge(&pull, &self.space, Some(head))?)))
    }

    /// Without `code`, the pull request's own page.
    pub(super) fn link(&self, code: Option<CodeLink>, purpose: LinkUse) -> Result<Update> {
        Ok(Update::Link(self.app.targets().web_address(&self.target, code.as_ref())?, purpose))
    }
}
