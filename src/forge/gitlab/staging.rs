//! A pending review is the user's drafts. Quorate stages its summary first, and the oldest such draft is the lock
//! against another machine.

use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::json;

use super::client::{Client, POLL_INTERVAL};
use super::notes::{self, Comment};
use super::summary::Summary;
use super::wire::Draft;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::{PostedReview, ReviewComment, ReviewRequest, ReviewState};
use crate::git::PullRef;
use crate::review::{CommentId, ReviewId};

/// Drafts and notes are numbered apart, and a pending review must not share its id with a submitted one.
const PENDING_ID_OFFSET: u64 = 1 << 52;
/// GitLab takes well under a second for a note, so a bulk publish that has made none for this long has stopped.
const QUIET_TIME: Duration = Duration::from_secs(6);

/// The draft that holds the lock.
pub fn lock_among(drafts: &[Draft]) -> Option<(&Draft, Summary)> {
    drafts.iter().find_map(|draft| Some((draft, Summary::read(&draft.note)?)))
}

pub fn comments_among(drafts: &[Draft]) -> impl Iterator<Item = &Draft> {
    drafts.iter().filter(|draft| Summary::read(&draft.note).is_none())
}

/// Quorate's comments without a summary are no review. They are what an interrupted submit leaves behind.
pub fn pending_id(drafts: &[Draft]) -> Option<ReviewId> {
    let persons = || drafts.iter().find(|draft| !notes::is_quorates(&draft.note));
    let first = lock_among(drafts).map(|(draft, _)| draft).or_else(persons)?;
    Some((PENDING_ID_OFFSET + first.id).into())
}

pub fn pending_review(drafts: &[Draft], login: &str, url: &str) -> Option<PostedReview> {
    let summary = lock_among(drafts).map(|(_, summary)| summary);
    Some(PostedReview {
        id: Some(pending_id(drafts)?),
        state: ReviewState::Pending,
        head: summary.as_ref().map(|summary| summary.head.clone()),
        url: url.to_owned(),
        author: login.to_owned(),
        is_insider: false,
        submitted_at: String::new(),
        body: summary.map(|summary| summary.body).unwrap_or_default(),
    })
}

pub fn draft_route(draft: &Draft) -> String {
    format!("/draft_notes/{}", draft.id)
}

pub fn no_longer_pending(pull: &PullRef) -> Failure {
    Failure::new(FailureKind::NotFound, format!("that review of {pull} is no longer pending"), "Publish again.")
}

impl Client {
    pub fn create_pending_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<ReviewId, Failure> {
        let in_the_way = || {
            let cause = format!("you have a pending review on {pull}");
            Failure::new(FailureKind::PendingReviewExists, cause, "Publish again to see it.")
        };
        let mut drafts = self.drafts(pull)?;
        if !drafts.is_empty() && pending_id(&drafts).is_none() {
            drafts = self.wait_for_bulk_publish(pull)?;
        }
        if pending_id(&drafts).is_some() {
            return Err(in_the_way());
        }
        for left_behind in &drafts {
            self.delete_if_there(pull, &draft_route(left_behind))?;
        }
        let summary = Summary {
            head: request.commit_id.clone(),
            event: request.event,
            previous: self.history(pull)?.last_summary_of(self.login()?),
            body: request.body.clone(),
        };
        let lock: Draft = self.send(Method::POST, pull, "/draft_notes", json!({ "note": summary.to_note() }))?;
        let id = (PENDING_ID_OFFSET + lock.id).into();
        if self.drafts(pull)?.first().is_none_or(|oldest| oldest.id != lock.id) {
            self.delete_if_there(pull, &draft_route(&lock))?;
            return Err(in_the_way());
        }
        let staged = self.stage_comments(pull, request);
        if staged.as_ref().is_err_and(|failure| failure.kind == FailureKind::BadAnchor) {
            self.delete_pending_review(pull, id)?;
        }
        staged.map(|()| id)
    }

    pub fn stage_comments(&self, pull: &PullRef, request: &ReviewRequest) -> Result<(), Failure> {
        let comments = Comment::all_of(request);
        if comments.is_empty() {
            return Ok(());
        }
        let bad_anchor = || {
            Failure::new(FailureKind::BadAnchor, format!("a comment is not on GitLab's diff of {pull}"), "Try again.")
        };
        let version = self.reviewed_version(pull, &request.commit_id)?.ok_or_else(bad_anchor)?;
        for comment in comments {
            let position = version.position(&comment).ok_or_else(bad_anchor)?;
            let body = json!({ "note": comment.to_note(), "position": position });
            let draft: Draft = match self.send(Method::POST, pull, "/draft_notes", body) {
                Err(error) if error.status == Some(400) => return Err(bad_anchor()),
                answer => answer?,
            };
            // GitLab accepts a draft on any line, and loses it when it is published.
            if position["position_type"] == "text" && draft.line_code.is_none() {
                self.delete(pull, &draft_route(&draft))?;
                return Err(bad_anchor());
            }
        }
        Ok(())
    }

    /// Waits until no bulk publish can still be at work, and gives the drafts that are left. It goes on after its
    /// caller has gone, and deletes the drafts only at its end.
    pub fn wait_for_bulk_publish(&self, pull: &PullRef) -> Result<Vec<Draft>, Failure> {
        let mut public_notes = None;
        let mut last_change = Instant::now();
        loop {
            let drafts = self.drafts(pull)?;
            if drafts.is_empty() {
                return Ok(drafts);
            }
            let now = Some(self.history(pull)?.comments_since(self.login()?, 0).len());
            if now != public_notes {
                public_notes = now;
                last_change = Instant::now();
            } else if last_change.elapsed() >= QUIET_TIME {
                return Ok(drafts);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    pub fn review_comments(&self, pull: &PullRef, id: ReviewId) -> Result<Vec<ReviewComment>, Failure> {
        let listed = |id: u64, comment: Comment| ReviewComment {
            id: id.into(),
            path: comment.spot.map(|spot| spot.path).unwrap_or_default(),
            body: comment.text,
        };
        let drafts = self.drafts(pull)?;
        if pending_id(&drafts) == Some(id) {
            return Ok(comments_among(&drafts).map(|draft| listed(draft.id, Comment::of_draft(draft))).collect());
        }
        let history = self.history(pull)?;
        let closing = history.closing_summaries();
        if !history.reviews().iter().any(|review| review.id == Some(id)) {
            return Err(no_longer_pending(pull));
        }
        let own = history.discussions.iter().filter(|thread| closing.get(&thread.first().id) == Some(&id));
        Ok(own.map(|thread| listed(thread.first().id, Comment::of_note(thread.first(), thread))).collect())
    }

    /// The lock goes last, so that what a crash leaves is still known as Quorate's.
    pub fn delete_pending_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        let drafts = self.drafts(pull)?;
        if pending_id(&drafts).is_some_and(|pending| pending != id) {
            return Err(no_longer_pending(pull));
        }
        for draft in comments_among(&drafts).filter(|draft| notes::is_quorates(&draft.note)) {
            self.delete_if_there(pull, &draft_route(draft))?;
        }
        let (lock, _) = lock_among(&drafts).ok_or_else(|| no_longer_pending(pull))?;
        self.delete(pull, &draft_route(lock))
    }

    pub fn delete_draft(&self, pull: &PullRef, id: CommentId) -> Result<(), Failure> {
        self.delete(pull, &format!("/draft_notes/{id}"))
    }
}
