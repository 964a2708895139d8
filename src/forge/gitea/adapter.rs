//! The [`Forge`] trait, and what Gitea offers to no program.

use super::client::Gitea;
use crate::error::Result;
use crate::forge::api::{Abilities, Forge};
use crate::forge::failure::Failure;
use crate::forge::listing::{BranchEnd, PullList, PullSummary};
use crate::forge::types::{
    Artifact, CodeLink, MergeRules, PostedReply, PostedReview, PullRequest, PullState, ReviewComment, ReviewRequest,
};
use crate::git::{PullRef, RepoRef};
use crate::review::{
    CommentId, CommitId, Conversation, ForgeKind, JobId, MergeMethod, PostId, ReviewId, StackedPull, ThreadId,
    ThreadKey,
};

const STAGING: &str = "stage a review unseen";

impl Forge for Gitea {
    fn kind(&self) -> ForgeKind {
        self.rest.access().kind
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            submits_atomically: false,
            stages_reviews: false,
            comments_on_older_heads: false,
            has_ranges: false,
            has_suggestions: false,
            has_file_comments: false,
            has_pending_replies: false,
            // From Gitea 1.26. An older server says so when it is asked.
            can_resolve_threads: self.kind() == ForgeKind::Gitea,
        }
    }

    fn require_token(&self) -> Result<()> {
        self.rest.access().require_token()
    }

    fn token_for_clone(&self, clone_url: &str) -> Option<&str> {
        self.rest.access().token_for(clone_url)
    }

    fn current_user(&self) -> Result<Option<String>, Failure> {
        Ok(Some(self.login()?.to_owned()))
    }

    fn open_pulls(&self, lists: &[PullList], max: usize) -> Vec<Result<Vec<PullSummary>, Failure>> {
        self.list(lists, max)
    }

    fn add_activity(&self, rows: Vec<&mut PullSummary>, known: &[PullSummary]) {
        self.add_activity_to(rows, known);
    }

    fn pulls_at_branch(&self, repo: &RepoRef, end: BranchEnd) -> Result<Vec<StackedPull>, Failure> {
        self.list_at_branch(repo, end)
    }

    fn pull_request(&self, pull: &PullRef) -> Result<PullRequest, Failure> {
        Ok(self.pull(pull)?.into())
    }

    fn conversation(&self, pull: &PullRef) -> Result<Conversation, Failure> {
        self.read_conversation(pull)
    }

    fn job_log(&self, repo: &RepoRef, job: JobId) -> Result<String, Failure> {
        self.log_of(repo, job)
    }

    /// Only the GitHub Action uploads a review.
    fn artifact(&self, _repo: &RepoRef, _name: &str, _head: &str) -> Result<Option<Artifact>> {
        Ok(None)
    }

    fn pull_state(&self, pull: &PullRef, reviewed_head: &str) -> Result<PullState, Failure> {
        self.read_state(pull, reviewed_head)
    }

    fn reviews(&self, pull: &PullRef) -> Result<Vec<PostedReview>, Failure> {
        Ok(self.all_reviews(pull)?.iter().filter_map(|review| review.to_posted(&[])).collect())
    }

    fn review_comments(&self, pull: &PullRef, id: ReviewId) -> Result<Vec<ReviewComment>, Failure> {
        let comments = self.comments_of(pull, id)?.into_iter();
        Ok(comments
            .map(|it| ReviewComment { id: it.content.id.into(), path: it.path, body: it.content.body })
            .collect())
    }

    fn post_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<PostedReview, Failure> {
        self.post(pull, request)
    }

    fn retract_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        self.delete_review(pull, id)
    }

    fn create_pending_review(&self, _pull: &PullRef, _request: &ReviewRequest) -> Result<ReviewId, Failure> {
        Err(self.unsupported(STAGING))
    }

    fn add_to_pending_review(&self, _pull: &PullRef, _id: ReviewId, _request: &ReviewRequest) -> Result<(), Failure> {
        Err(self.unsupported(STAGING))
    }

    fn submit_review(&self, _pull: &PullRef, _id: ReviewId, _request: &ReviewRequest) -> Result<PostedReview, Failure> {
        Err(self.unsupported(STAGING))
    }

    fn delete_pending_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        self.delete_if_pending(pull, id)
    }

    fn delete_pending_comment(&self, pull: &PullRef, _review: ReviewId, id: CommentId) -> Result<(), Failure> {
        self.delete(pull, PostId::InThread(id))
    }

    fn replies(&self, pull: &PullRef, thread: ThreadId) -> Result<Vec<PostedReply>, Failure> {
        self.replies_in(pull, thread)
    }

    fn reply(&self, pull: &PullRef, thread: ThreadId, body: &str) -> Result<CommentId, Failure> {
        self.post_reply(pull, thread, body)
    }

    fn edit_post(&self, pull: &PullRef, id: PostId, body: &str) -> Result<(), Failure> {
        self.edit(pull, id, body)
    }

    fn delete_post(&self, pull: &PullRef, id: PostId) -> Result<(), Failure> {
        self.delete(pull, id)
    }

    fn set_resolved(&self, thread: &ThreadKey, is_resolved: bool) -> Result<(), Failure> {
        self.resolve(thread, is_resolved)
    }

    fn merge_rules(&self, pull: &PullRef) -> Result<MergeRules, Failure> {
        self.read_merge_rules(pull)
    }

    fn merge(&self, pull: &PullRef, head: &CommitId, method: MergeMethod) -> Result<(), Failure> {
        self.merge_head(pull, head, method)
    }

    fn rerun_failed_checks(&self, _pull: &PullRef, _head: &CommitId) -> Result<Vec<String>, Failure> {
        Err(self.unsupported("run checks again"))
    }

    fn pull_url(&self, pull: &PullRef) -> String {
        format!("{}/{}/pulls/{}", self.rest.access().web_url, pull.repo, pull.number)
    }

    fn code_url(&self, repo: &RepoRef, link: &CodeLink) -> String {
        // Without `display`, Markdown is shown rendered, and has no lines to point at.
        let lines = match link.lines {
            None => String::new(),
            Some((start, end)) if start == end => format!("?display=source#L{start}"),
            Some((start, end)) => format!("?display=source#L{start}-L{end}"),
        };
        format!("{}/{repo}/src/commit/{}/{}{lines}", self.rest.access().web_url, link.commit, link.encoded_path())
    }
}
