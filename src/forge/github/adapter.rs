//! The blocking [`Forge`] trait over the async client. Requests that do not depend on each other are sent together.

use futures_util::future::join_all;

use super::client::Client;
use super::conversation::threads;
use crate::error::Result;
use crate::forge::api::{Abilities, Forge};
use crate::forge::failure::Failure;
use crate::forge::listing::{BranchEnd, PullList, PullSummary};
use crate::forge::marks::{PullMarks, ViewedMarks};
use crate::forge::types::{
    Artifact, CodeLink, MergeRules, PostedReply, PostedReview, PullRequest, PullState, ReviewComment, ReviewRequest,
};
use crate::git::{PullRef, RepoRef};
use crate::review::{
    CommentId, CommitId, Conversation, ForgeKind, JobId, MergeMethod, PostId, ReviewId, StackedPull, ThreadId,
    ThreadKey,
};
use crate::runtime::Runtime;

pub struct GitHub {
    pub client: Client,
    pub runtime: &'static Runtime,
}

impl Forge for GitHub {
    fn kind(&self) -> ForgeKind {
        ForgeKind::GitHub
    }

    fn abilities(&self) -> Abilities {
        Abilities::ALL
    }

    fn require_token(&self) -> Result<()> {
        self.client.access().require_token()
    }

    fn token_for_clone(&self, clone_url: &str) -> Option<&str> {
        self.client.access().token_for(clone_url)
    }

    fn open_pulls(&self, lists: &[PullList], max: usize) -> Vec<Result<Vec<PullSummary>, Failure>> {
        self.runtime.block_on(join_all(lists.iter().map(|list| self.client.open_pulls(list, max))))
    }

    fn pulls_at_branch(&self, repo: &RepoRef, end: BranchEnd) -> Result<Vec<StackedPull>, Failure> {
        self.runtime.block_on(self.client.pulls_at_branch(repo, end))
    }

    fn job_log(&self, repo: &RepoRef, job: JobId) -> Result<String, Failure> {
        self.runtime.block_on(self.client.job_log(repo, job))
    }

    fn viewed_marks(&self) -> Option<&dyn ViewedMarks> {
        Some(self)
    }

    fn pull_state(&self, pull: &PullRef, reviewed_head: &str) -> Result<PullState, Failure> {
        let client = &self.client;
        self.runtime.block_on(async {
            let lists = async { tokio::try_join!(client.files(pull), client.reviews(pull), client.comments(pull)) };
            let (lists, checks) = tokio::join!(lists, client.checks(pull, reviewed_head));
            let (files, reviews, comments) = lists?;
            let checks = checks.map(|ci| ci.checks);
            // Last, so that a push during the other requests is noticed.
            let pull_request = client.pull_request(pull).await?;
            Ok(PullState {
                pull_request,
                files,
                reviews,
                threads: threads(&comments),
                checks,
                refused_events: Vec::new(),
            })
        })
    }

    fn current_user(&self) -> Result<Option<String>, Failure> {
        self.runtime.block_on(self.client.current_user())
    }

    fn pull_request(&self, pull: &PullRef) -> Result<PullRequest, Failure> {
        self.runtime.block_on(self.client.pull_request(pull))
    }

    fn conversation(&self, pull: &PullRef) -> Result<Conversation, Failure> {
        self.runtime.block_on(self.client.conversation(pull))
    }

    fn artifact(&self, repo: &RepoRef, name: &str, head: &str) -> Result<Option<Artifact>> {
        self.runtime.block_on(self.client.artifact(repo, name, head))
    }

    fn reviews(&self, pull: &PullRef) -> Result<Vec<PostedReview>, Failure> {
        self.runtime.block_on(self.client.reviews(pull))
    }

    fn create_pending_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<ReviewId, Failure> {
        self.runtime.block_on(self.client.create_pending_review(pull, request))
    }

    fn review_comments(&self, pull: &PullRef, id: ReviewId) -> Result<Vec<ReviewComment>, Failure> {
        self.runtime.block_on(self.client.review_comments(pull, id))
    }

    fn submit_review(&self, pull: &PullRef, id: ReviewId, request: &ReviewRequest) -> Result<PostedReview, Failure> {
        self.runtime.block_on(self.client.submit_review(pull, id, request))
    }

    fn delete_pending_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        self.runtime.block_on(self.client.delete_pending_review(pull, id))
    }

    fn replies(&self, pull: &PullRef, thread: ThreadId) -> Result<Vec<PostedReply>, Failure> {
        self.runtime.block_on(self.client.replies(pull, thread))
    }

    fn reply(&self, pull: &PullRef, thread: ThreadId, body: &str) -> Result<CommentId, Failure> {
        self.runtime.block_on(self.client.reply(pull, thread, body))
    }

    fn add_to_pending_review(&self, pull: &PullRef, id: ReviewId, request: &ReviewRequest) -> Result<(), Failure> {
        self.runtime.block_on(self.client.add_to_pending_review(pull, id, request))
    }

    fn delete_pending_comment(&self, pull: &PullRef, _: ReviewId, id: CommentId) -> Result<(), Failure> {
        self.runtime.block_on(self.client.delete_post(pull, PostId::InThread(id)))
    }

    fn edit_post(&self, pull: &PullRef, id: PostId, body: &str) -> Result<(), Failure> {
        self.runtime.block_on(self.client.edit_post(pull, id, body))
    }

    fn delete_post(&self, pull: &PullRef, id: PostId) -> Result<(), Failure> {
        self.runtime.block_on(self.client.delete_post(pull, id))
    }

    fn merge_rules(&self, pull: &PullRef) -> Result<MergeRules, Failure> {
        self.runtime.block_on(self.client.merge_rules(pull))
    }

    fn merge(&self, pull: &PullRef, head: &CommitId, method: MergeMethod) -> Result<(), Failure> {
        self.runtime.block_on(self.client.merge(pull, head, method))
    }

    fn rerun_failed_checks(&self, pull: &PullRef, head: &CommitId) -> Result<Vec<String>, Failure> {
        self.runtime.block_on(self.client.rerun_failed_checks(pull, head))
    }

    fn pull_url(&self, pull: &PullRef) -> String {
        super::links::pull_url(&self.client.access().web_url, pull)
    }

    fn code_url(&self, repo: &RepoRef, link: &CodeLink) -> String {
        super::links::code_url(&self.client.access().web_url, repo, link)
    }

    fn set_resolved(&self, thread: &ThreadKey, is_resolved: bool) -> Result<(), Failure> {
        self.runtime.block_on(self.client.set_resolved(thread, is_resolved))
    }
}

impl ViewedMarks for GitHub {
    fn read(&self, pull: &PullRef) -> Result<PullMarks, Failure> {
        self.runtime.block_on(self.client.viewed_marks(pull))
    }

    fn set(&self, pull: &PullMarks, path: &str, is_viewed: bool) -> Result<CommitId, Failure> {
        self.runtime.block_on(self.client.set_viewed(pull, path, is_viewed))
    }
}
