//! What Quorate asks of a forge.

use super::failure::Failure;
use super::listing::{BranchEnd, PullList, PullSummary};
use super::marks::ViewedMarks;
use super::types::{
    Artifact, CodeLink, MergeRules, PostedReply, PostedReview, PullRequest, PullState, ReviewComment, ReviewRequest,
};
use crate::error::Result;
use crate::git::{PullRef, RepoRef};
use crate::review::{
    CommentId, CommitId, Conversation, ForgeKind, JobId, MergeMethod, PostId, ReviewId, StackedPull, ThreadId,
    ThreadKey,
};

/// What some forges can do and others cannot.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    /// Submitting a review makes all of it public, or none of it.
    pub submits_atomically: bool,
    /// A review is created as pending and then submitted. Otherwise it is sent with [`Forge::post_review`].
    pub stages_reviews: bool,
    /// A comment's line is counted in the reviewed commit, even after a push. Otherwise it is counted in the head.
    pub comments_on_older_heads: bool,
    /// A comment can cover several lines.
    pub has_ranges: bool,
    /// A comment can hold a replacement that the author applies with a click.
    pub has_suggestions: bool,
    pub can_resolve_threads: bool,
    /// A comment can be on a whole file.
    pub has_file_comments: bool,
    /// A reply can wait in a pending review, which is then the lock against a second machine.
    pub has_pending_replies: bool,
}

impl Abilities {
    pub const ALL: Self = Self {
        submits_atomically: true,
        stages_reviews: true,
        comments_on_older_heads: true,
        has_ranges: true,
        has_suggestions: true,
        can_resolve_threads: true,
        has_file_comments: true,
        has_pending_replies: true,
    };
}

/// One host, with one login or none.
///
/// Methods block until the host answers. A write is sent once and never retried here: after a failure of the kind
/// `Unknown`, the caller must look whether it took effect.
pub trait Forge {
    fn kind(&self) -> ForgeKind;

    fn abilities(&self) -> Abilities;

    /// Without a token, an error that says how to sign in.
    fn require_token(&self) -> Result<()>;

    /// The token, if git may send it to `clone_url`.
    fn token_for_clone(&self, clone_url: &str) -> Option<&str>;

    /// Whose token this is. `None` for an app's or a workflow's.
    fn current_user(&self) -> Result<Option<String>, Failure>;

    /// One answer for each of `lists`, so that a bad query costs no other list. Each has the most recently updated
    /// first, and stops at about `max`. No request is made for each row.
    fn open_pulls(&self, lists: &[PullList], max: usize) -> Vec<Result<Vec<PullSummary>, Failure>>;

    /// Only where the lists do not say how the reviews stand. `known` are the rows of the last refresh, so that nothing
    /// is read again for a pull request that has not changed.
    fn add_activity(&self, _rows: Vec<&mut PullSummary>, _known: &[PullSummary]) {}

    /// The open pull requests at one end of a branch of `repo` itself, and never of a fork's branch of that name.
    fn pulls_at_branch(&self, repo: &RepoRef, end: BranchEnd) -> Result<Vec<StackedPull>, Failure>;

    fn pull_request(&self, pull: &PullRef) -> Result<PullRequest, Failure>;

    /// Without its stack.
    fn conversation(&self, pull: &PullRef) -> Result<Conversation, Failure>;

    /// The end of a check's log, not masked. [`super::logs::LogTail`] says how much of it.
    fn job_log(&self, repo: &RepoRef, job: JobId) -> Result<String, Failure>;

    /// `None` if the forge lets no program at them.
    fn viewed_marks(&self) -> Option<&dyn ViewedMarks> {
        None
    }

    /// The newest file of this name that CI has uploaded for `head`.
    fn artifact(&self, repo: &RepoRef, name: &str, head: &str) -> Result<Option<Artifact>>;

    /// All that a publish is planned from, with the CI of `reviewed_head`.
    fn pull_state(&self, pull: &PullRef, reviewed_head: &str) -> Result<PullState, Failure>;

    /// Oldest first, including the user's own pending review.
    fn reviews(&self, pull: &PullRef) -> Result<Vec<PostedReview>, Failure>;

    /// Creates `request` so that only its author sees it. Publishing uses this as a lock across machines, so it must
    /// fail with `PendingReviewExists` if the user already has one.
    fn create_pending_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<ReviewId, Failure>;

    /// A review's comments, oldest first, without its summary.
    fn review_comments(&self, pull: &PullRef, id: ReviewId) -> Result<Vec<ReviewComment>, Failure>;

    /// Adds the comments of `request`, but not its body, to a pending review that the person has begun. It may fail
    /// part of the way.
    fn add_to_pending_review(&self, pull: &PullRef, id: ReviewId, request: &ReviewRequest) -> Result<(), Failure>;

    fn delete_pending_comment(&self, pull: &PullRef, review: ReviewId, id: CommentId) -> Result<(), Failure>;

    /// Makes a pending review public, with the body of `request`. Asking twice must not post it twice.
    fn submit_review(&self, pull: &PullRef, id: ReviewId, request: &ReviewRequest) -> Result<PostedReview, Failure>;

    /// Only without [`Abilities::stages_reviews`]. Makes `request` public together with any pending review of the
    /// user's. If it fails, some of its comments may be left in a pending review that has no body.
    fn post_review(&self, pull: &PullRef, _request: &ReviewRequest) -> Result<PostedReview, Failure> {
        Err(Failure::unsupported(&pull.repo.host, "post a review in one step"))
    }

    /// Only without [`Abilities::stages_reviews`]. Deletes a review that has just been posted, with its comments.
    fn retract_review(&self, pull: &PullRef, _id: ReviewId) -> Result<(), Failure> {
        Err(Failure::unsupported(&pull.repo.host, "delete a review"))
    }

    /// Must refuse to delete a review that has been submitted.
    fn delete_pending_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure>;

    /// The comments of a thread after its first, oldest first. Pending ones are left out.
    fn replies(&self, pull: &PullRef, thread: ThreadId) -> Result<Vec<PostedReply>, Failure>;

    fn reply(&self, pull: &PullRef, thread: ThreadId, body: &str) -> Result<CommentId, Failure>;

    /// Replaces the text of something that the user has published.
    fn edit_post(&self, pull: &PullRef, id: PostId, body: &str) -> Result<(), Failure>;

    /// Never called for a review.
    fn delete_post(&self, pull: &PullRef, id: PostId) -> Result<(), Failure>;

    fn merge_rules(&self, pull: &PullRef) -> Result<MergeRules, Failure>;

    /// The forge itself must refuse if the head is not `head`. It never forces, queues or deletes the branch.
    fn merge(&self, pull: &PullRef, head: &CommitId, method: MergeMethod) -> Result<(), Failure>;

    /// Starts the failed jobs for `head` again, and names what was started.
    fn rerun_failed_checks(&self, pull: &PullRef, head: &CommitId) -> Result<Vec<String>, Failure>;

    /// The address of its web page. No request is sent.
    fn pull_url(&self, pull: &PullRef) -> String;

    fn code_url(&self, repo: &RepoRef, link: &CodeLink) -> String;

    fn set_resolved(&self, thread: &ThreadKey, is_resolved: bool) -> Result<(), Failure>;
}
