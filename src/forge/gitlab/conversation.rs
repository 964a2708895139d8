//! A merge request's threads and comments, and all that a publish is planned from.

use std::collections::HashMap;
use std::sync::Arc;

use super::client::{Client, both};
use super::history::{History, summary_in};
use super::notes;
use super::posts::thread_key;
use super::quick_actions::unescape;
use super::wire::{Approvals, Discussion, FileDiff, MergeRequest, Note, Position};
use crate::forge::details::{original_hunk, reviewers};
use crate::forge::failure::Failure;
use crate::forge::patch::Patch;
use crate::forge::rest::in_parallel;
use crate::forge::types::{PostedReview, PullRequest, PullState};
use crate::git::PullRef;
use crate::redact;
use crate::review::{CommitId, Conversation, Event, PostId, PostedComment, Thread, ThreadId};

/// Each takes a request for a whole diff, so older threads go without their hunk.
const MAX_OLD_VERSIONS: usize = 8;

fn to_comment(note: &Note, id: PostId, history: &History) -> PostedComment {
    // A summary that somebody has answered starts a thread.
    let body = summary_in(note).map_or_else(|| unescape(&note.body), |summary| summary.body);
    PostedComment {
        id: Some(id),
        author: note.author().to_owned(),
        is_insider: history.insiders.contains(note.author()),
        at: note.created_at.clone(),
        action: None,
        body: redact::mask(&body).into_owned(),
    }
}

/// GitLab has threads on no file too. An unanswered summary is not listed as one, even if it was published as a draft.
fn is_thread(discussion: &Discussion) -> bool {
    let first = discussion.first();
    let is_lone_summary = discussion.notes.len() == 1 && summary_in(first).is_some();
    !first.system && !discussion.individual_note && !is_lone_summary
}

fn is_outdated(position: &Position, head: &CommitId) -> bool {
    position.line().is_some() && position.head_sha.as_ref() != Some(head)
}

fn threads(pull: &PullRef, history: &History, head: &CommitId) -> Vec<Thread> {
    let closing = history.closing_summaries();
    let mut threads = Vec::new();
    for discussion in history.discussions.iter().filter(|discussion| is_thread(discussion)) {
        let first = discussion.first();
        let position = first.position.as_ref();
        let is_outdated = position.is_some_and(|position| is_outdated(position, head));
        // A comment of Quorate's that no summary has followed is of an unfinished review, for which its own id stands.
        let review = closing.get(&first.id).copied().unwrap_or(first.id.into());
        let said = discussion.notes.iter().filter(|note| !note.system);
        threads.push(Thread {
            id: first.id.into(),
            review: notes::is_quorates(&first.body).then_some(review),
            key: first.resolvable.then(|| thread_key(pull, discussion)),
            path: position.and_then(Position::path).unwrap_or_default().to_owned(),
            side: position.and_then(Position::line).map(|(side, _)| side).unwrap_or_default(),
            lines: if is_outdated { None } else { position.and_then(Position::lines) },
            is_outdated,
            original_hunk: Vec::new(),
            is_resolved: first.resolvable && said.clone().all(|note| note.resolved != Some(false)),
            comments: said.map(|note| to_comment(note, PostId::InThread(note.id.into()), history)).collect(),
        });
    }
    threads
}

fn general_comments(history: &History, reviews: &[PostedReview]) -> Vec<PostedComment> {
    let mut comments: Vec<PostedComment> = reviews.iter().filter_map(PostedReview::as_comment).collect();
    for discussion in history.discussions.iter().filter(|discussion| discussion.individual_note) {
        let note = discussion.first();
        if !note.system && summary_in(note).is_none() {
            comments.push(to_comment(note, PostId::General(note.id.into()), history));
        }
    }
    comments.sort_by(|one, other| one.at.cmp(&other.at));
    comments
}

/// The events that GitLab would refuse, each with a sentence that says why.
fn refused_events(request: &MergeRequest, approvals: &Approvals, login: &str) -> Vec<(Event, String)> {
    let mut refused = Vec::new();
    if approvals.user_can_approve == Some(false) && !approvals.has(login) {
        refused.push((Event::Approve, "GitLab does not let you approve this merge request.".to_owned()));
    }
    if !request.reviewers().any(|reviewer| reviewer == login) {
        let why = "GitLab lets only an assigned reviewer request changes, and you are not one.";
        refused.push((Event::RequestChanges, why.to_owned()));
    }
    refused
}

impl Client {
    pub fn pull_request(&self, pull: &PullRef) -> Result<(PullRequest, MergeRequest), Failure> {
        let ((request, refs), project) = both(|| self.merge_request(pull), || self.project(&pull.repo))?;
        Ok((request.to_pull_request(&refs, project), request))
    }

    pub fn conversation(&self, pull: &PullRef) -> Result<Conversation, Failure> {
        let (pull_request, request) = self.pull_request(pull)?;
        let PullRequest { head, author, details, .. } = pull_request;
        // Even a public project's threads need a token. A failure of either part leaves the other standing.
        let (checks, history) = both(|| Ok(self.checks(pull, &request, &head)), || Ok(self.history(pull)))?;
        let mut conversation = Conversation { head, author, details, ..Conversation::default() };
        match checks {
            Ok(checks) => conversation.checks = checks,
            Err(failure) => conversation.problem = Some(failure.error.to_string()),
        }
        let mut history = match history {
            Ok(history) => history,
            Err(failure) if self.rest.access().token.is_none() => {
                return Ok(Conversation { problem: Some(failure.error.to_string()), ..conversation });
            }
            Err(failure) => return Err(failure),
        };
        history.insiders = self.insiders(pull, &history.discussions);
        let reviews = history.reviews();
        // A reviewer stays assigned after reviewing.
        let is_awaited = |name: &&str| reviews.iter().all(|review| review.author != *name || review.event().is_none());
        let awaited = request.reviewers().filter(is_awaited).map(str::to_owned);
        conversation.details.reviewers = reviewers(awaited, &reviews, &conversation.author);
        conversation.comments = general_comments(&history, &reviews);
        let mut threads = threads(pull, &history, &conversation.head);
        if let Err(failure) = self.add_original_hunks(pull, &history, &mut threads) {
            conversation.problem = Some(failure.error.to_string());
        }
        conversation.threads = threads.into_iter().map(Arc::new).collect();
        Ok(conversation)
    }

    /// An outdated thread's position stays in the last version that had its line.
    fn add_original_hunks(&self, pull: &PullRef, history: &History, threads: &mut [Thread]) -> Result<(), Failure> {
        let firsts = history.discussions.iter().map(Discussion::first);
        let positions: HashMap<ThreadId, _> =
            firsts.filter_map(|note| Some((note.id.into(), note.position.as_ref()?))).collect();
        let mut by_head: HashMap<&CommitId, Vec<(&Position, &mut Thread)>> = HashMap::new();
        for thread in threads.iter_mut().filter(|thread| thread.is_outdated) {
            if let Some(position) = positions.get(&thread.id)
                && let Some(head) = &position.head_sha
            {
                by_head.entry(head).or_default().push((position, thread));
            }
        }
        if by_head.is_empty() {
            return Ok(());
        }
        let listed = self.versions(pull)?;
        let heads = listed.iter().filter_map(|version| version.head_commit_sha.as_ref());
        let heads: Vec<&CommitId> = heads.filter(|head| by_head.contains_key(head)).take(MAX_OLD_VERSIONS).collect();
        let versions = in_parallel(&heads, |head| self.version(pull, &listed, head))?;
        for (head, version) in heads.into_iter().zip(versions) {
            for (position, thread) in by_head.remove(head).unwrap_or_default() {
                if let Some(file) = version.as_ref().and_then(|version| version.file(&thread.path))
                    && let Some((side, line)) = position.line()
                {
                    thread.original_hunk =
                        original_hunk(&thread.path, &Patch::parse(&file.diff).hunk_up_to(side, line));
                }
            }
        }
        Ok(())
    }

    pub fn pull_state(&self, pull: &PullRef, reviewed_head: &str) -> Result<PullState, Failure> {
        let (diffs, (mut reviews, mut history)) =
            both(|| self.list::<FileDiff>(pull, "/diffs"), || self.reviews(pull))?;
        history.insiders = self.insiders(pull, &history.discussions);
        for review in &mut reviews {
            review.is_insider = history.insiders.contains(&review.author);
        }
        // After the rest, so that a push meanwhile is noticed.
        let (pull_request, request) = self.pull_request(pull)?;
        Ok(PullState {
            files: diffs.into_iter().filter_map(FileDiff::into_patch).collect(),
            reviews,
            threads: threads(pull, &history, &pull_request.head),
            checks: self.checks(pull, &request, reviewed_head),
            refused_events: refused_events(&request, &history.approvals, self.login()?),
            pull_request,
        })
    }
}
