//! The [`Forge`] trait over the client.

use std::convert::Infallible;

use super::client::Client;
use crate::error::Result;
use crate::forge::api::{Abilities, Forge};
use crate::forge::failure::Failure;
use crate::forge::listing::{BranchEnd, PullList, PullSummary};
use crate::forge::rest::{Rest, in_parallel};
use crate::forge::types::{
    Artifact, CodeLink, MergeRules, PostedReply, PostedReview, PullRequest, PullState, ReviewComment, ReviewRequest,
};
use crate::git::{PullRef, RepoRef};
use crate::review::{
    CommentId, CommitId, Conversation, ForgeKind, JobId, MergeMethod, PostId, ReviewId, StackedPull, ThreadId,
    ThreadKey,
};

pub struct GitLab(Client);

impl GitLab {
    pub fn new(rest: Rest) -> Self {
        Self(Client::new(rest))
    }
}

impl Forge for GitLab {
    fn kind(&self) -> ForgeKind {
        ForgeKind::GitLab
    }

    fn abilities(&self) -> Abilities {
        Abilities { submits_atomically: false, has_pending_replies: false, ..Abilities::ALL }
    }

    fn require_token(&self) -> Result<()> {
        self.0.rest.access().require_token()
    }

    fn token_for_clone(&self, clone_url: &str) -> Option<&str> {
        self.0.rest.access().token_for(clone_url)
    }

    fn current_user(&self) -> Result<Option<String>, Failure> {
        Ok(Some(self.0.login()?.to_owned()))
    }

    fn open_pulls(&self, lists: &[PullList], max: usize) -> Vec<Result<Vec<PullSummary>, Failure>> {
        // First, so that a wrong token is said once and the lists need not each ask.
        if let Err(failure) = self.0.login() {
            return vec![Err(failure); lists.len()];
        }
        let Ok(answers) = in_parallel(lists, |list| Ok::<_, Infallible>(self.0.open_pulls(list, max)));
        answers
    }

    fn pulls_at_branch(&self, repo: &RepoRef, end: BranchEnd) -> Result<Vec<StackedPull>, Failure> {
        self.0.pulls_at_branch(repo, end)
    }

    fn pull_request(&self, pull: &PullRef) -> Result<PullRequest, Failure> {
        Ok(self.0.pull_request(pull)?.0)
    }

    fn conversation(&self, pull: &PullRef) -> Result<Conversation, Failure> {
        self.0.conversation(pull)
    }

    fn job_log(&self, repo: &RepoRef, job: JobId) -> Result<String, Failure> {
        self.0.job_log(repo, job)
    }

    /// Only the action for GitHub uploads reviews.
    fn artifact(&self, _: &RepoRef, _: &str, _: &str) -> Result<Option<Artifact>> {
        Ok(None)
    }

    fn pull_state(&self, pull: &PullRef, reviewed_head: &str) -> Result<PullState, Failure> {
        self.0.pull_state(pull, reviewed_head)
    }

    fn reviews(&self, pull: &PullRef) -> Result<Vec<PostedReview>, Failure> {
        Ok(self.0.reviews(pull)?.0)
    }

    fn create_pending_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<ReviewId, Failure> {
        self.0.create_pending_review(pull, request)
    }

    fn add_to_pending_review(&self, pull: &PullRef, _: ReviewId, request: &ReviewRequest) -> Result<(), Failure> {
        self.0.stage_comments(pull, request)
    }

    fn review_comments(&self, pull: &PullRef, id: ReviewId) -> Result<Vec<ReviewComment>, Failure> {
        self.0.review_comments(pull, id)
    }

    fn submit_review(&self, pull: &PullRef, id: ReviewId, request: &ReviewRequest) -> Result<PostedReview, Failure> {
        self.0.submit_review(pull, id, request)
    }

    fn delete_pending_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        self.0.delete_pending_review(pull, id)
    }

    fn delete_pending_comment(&self, pull: &PullRef, _: ReviewId, id: CommentId) -> Result<(), Failure> {
        self.0.delete_draft(pull, id)
    }

    fn replies(&self, pull: &PullRef, thread: ThreadId) -> Result<Vec<PostedReply>, Failure> {
        self.0.replies(pull, thread)
    }

    fn reply(&self, pull: &PullRef, thread: ThreadId, body: &str) -> Result<CommentId, Failure> {
        self.0.reply(pull, thread, body)
    }

    fn edit_post(&self, pull: &PullRef, id: PostId, body: &str) -> Result<(), Failure> {
        self.0.edit_post(pull, id, body)
    }

    fn delete_post(&self, pull: &PullRef, id: PostId) -> Result<(), Failure> {
        self.0.delete_post(pull, id)
    }

    fn set_resolved(&self, thread: &ThreadKey, is_resolved: bool) -> Result<(), Failure> {
        self.0.set_resolved(thread, is_resolved)
    }

    fn merge_rules(&self, pull: &PullRef) -> Result<MergeRules, Failure> {
        self.0.merge_rules(pull)
    }

    fn merge(&self, pull: &PullRef, head: &CommitId, method: MergeMethod) -> Result<(), Failure> {
        self.0.merge(pull, head, method)
    }

    fn rerun_failed_checks(&self, pull: &PullRef, head: &CommitId) -> Result<Vec<String>, Failure> {
        self.0.rerun_failed_checks(pull, head)
    }

    fn pull_url(&self, pull: &PullRef) -> String {
        self.0.pull_url(pull)
    }

    fn code_url(&self, repo: &RepoRef, link: &CodeLink) -> String {
        // Without `plain`, Markdown is shown rendered, and has no lines to point at.
        let lines = match link.lines {
            None => String::new(),
            Some((start, end)) if start == end => format!("?plain=1#L{start}"),
            Some((start, end)) => format!("?plain=1#L{start}-{end}"),
        };
        format!("{}/{}/-/blob/{}/{}{lines}", self.0.rest.access().web_url, repo.path, link.commit, link.encoded_path())
    }
}
