//! Hands a review to a coding agent that waits for it, and takes the agent's answers.

use std::sync::mpsc::channel;
use std::time::Duration;

use super::SpaceHandle;
use crate::analysis::Outline;
use crate::error::{Error, Result};
use crate::git::{FileDiff, Line, LineKind, Renames, Snapshot};
use crate::redact;
use crate::review::{Act, Actor, AgentAnswer, FileRole, NodeId, ReviewItem, Reviewer, Side, Space};
use crate::store::{Entry, Journal, Lock, LockKind};
use crate::text::prefix;

const MAX_ANSWER_BYTES: usize = 4000;
const MAX_EDIT_LINES: usize = 40;
const MAX_LINE_BYTES: usize = 300;
const MAX_OTHER_FILES: usize = 100;

/// An agent that waits for the review. It holds a shared lock, so one that was killed never looks as if it waited.
pub struct Waiting<'a> {
    space: &'a SpaceHandle,
    lock: Option<Lock>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.lock = None;
        _ = self.space.check_for_agents();
    }
}

impl Waiting<'_> {
    /// Blocks until the person hands one of these reviews over, unless they have done so already, and gives its
    /// position. `None` if time runs out.
    pub fn first_handed_over(all: &[Self], timeout: Option<Duration>) -> Result<Option<usize>> {
        let (sender, handed_over) = channel();
        let mut watches = Vec::new();
        for (position, waiting) in all.iter().enumerate() {
            let taken = waiting.space.review().space.meta.handover.taken;
            let sender = sender.clone();
            watches.push(waiting.space.listen(move |review| {
                if review.space.meta.handover.given > taken {
                    _ = sender.send(position);
                }
            })?);
        }
        Ok(handed_over.recv_timeout(timeout.unwrap_or(Duration::MAX)).ok())
    }

    /// Call it once the agent has the review, so that one which dies before that gets it again.
    pub fn note_taken(&self, given: u32) -> Result<()> {
        self.space.change(Actor::Quorate, "an agent took the review", |space, _| {
            space.meta.handover.taken = given;
            Ok(())
        })
    }
}

impl SpaceHandle {
    pub fn begin_waiting(&self) -> Result<Waiting<'_>> {
        let lock = self.store.share_lock(&self.review().space.id, LockKind::Waiting)?;
        self.set_awaited(true)?;
        Ok(Waiting { space: self, lock: Some(lock) })
    }

    fn set_awaited(&self, is_awaited: bool) -> Result<()> {
        self.change(Actor::Quorate, "an agent waits", |space, _| {
            space.meta.handover.is_awaited = is_awaited;
            Ok(())
        })
    }

    /// Whether an agent waits. One that has gone is forgotten.
    pub fn check_for_agents(&self) -> Result<bool> {
        if !self.refresh()?.space.meta.handover.is_awaited {
            return Ok(false);
        }
        match self.try_lock(LockKind::Waiting)? {
            Some(_nobody_waits) => self.set_awaited(false).map(|()| false),
            None => Ok(true),
        }
    }

    pub fn hand_over(&self) -> Result<()> {
        self.change(Reviewer::Person, "handed over", |space, extras| {
            space.hand_over();
            extras.entries.push((Journal::Log, Entry::now(Reviewer::Person, Act::HandedOver, "")));
            Ok(())
        })
    }

    /// Stores an agent's answer, with what has changed from the time of the comment or finding to `now`.
    pub fn answer(&self, by: &Reviewer, id: &NodeId, text: &str, is_addressed: bool, now: &Snapshot) -> Result<()> {
        let review = self.refresh()?;
        let item = review.item(id).filter(|item| !item.is_unwritten()).ok_or_else(|| {
            let cause = format!("{} has no comment or finding `{id}`", review.space.meta.label);
            Error::new(cause, "Give its whole id, and the same `target` as the review that you were handed.")
        })?;
        if !item.status().is_live() {
            return Err(Error::new(format!("`{id}` is {} already", item.status()), "It needs no answer."));
        }
        if text.trim().is_empty() || text.len() > MAX_ANSWER_BYTES {
            let cause = format!("an answer is 1 to {MAX_ANSWER_BYTES} bytes of text");
            return Err(Error::new(cause, "Say briefly what you changed, or why you did not."));
        }
        let (edit, other_files) = edits_since(item, &review.space, now)
            .unwrap_or_else(|error| (vec![format!("What has changed cannot be shown: {}", error.cause)], Vec::new()));
        let text = redact::mask(text.trim()).into_owned();
        let answer =
            AgentAnswer { by: by.clone(), text, is_addressed, edit, other_files, answers: item.digest_of_words() };
        self.change(by.clone(), "answered", |space, extras| {
            let detail = format!("{id}: {}", answer.text);
            extras.entries.push((Journal::Log, Entry::now(by.clone(), Act::Answered, detail)));
            space.add_answer(item.id(), answer);
            Ok(())
        })
    }
}

/// The edit nearest to the item, in its own file if that has changed, and the other files that have.
fn edits_since(item: &ReviewItem, space: &Space, now: &Snapshot) -> Result<(Vec<String>, Vec<String>)> {
    let written_in = match item {
        ReviewItem::Finding(group) => group.lead().round,
        ReviewItem::Comment(listed) => listed.comment.round,
    };
    let then = space.meta.rounds.iter().find(|round| round.number >= written_in);
    let since = now.between(then.map_or(&space.meta.round.head, |round| &round.head), &now.head).unnarrowed();
    let mut entries = since.entries(Renames::Find)?;
    if entries.is_empty() {
        return Ok((Vec::new(), Vec::new()));
    }
    let entry = entries.remove(entries.iter().position(|entry| Some(entry.path.as_str()) == item.path()).unwrap_or(0));
    let diff = Outline::of_files(&since).diff(&entry)?;
    let anchor = item.anchor().filter(|anchor| anchor.path == entry.path && anchor.side == Side::Right);
    let line = anchor.map_or(0, |anchor| anchor.start);
    let mut edit = vec![entry.path.clone()];
    if crate::paths::role(&entry.path) != FileRole::Credentials {
        for line in nearest_edit(&diff, line).iter().take(MAX_EDIT_LINES) {
            edit.push(format!("{}{}", line.sign(), prefix(diff.content(*line), MAX_LINE_BYTES)));
        }
    }
    Ok((edit, entries.into_iter().take(MAX_OTHER_FILES).map(|entry| entry.path).collect()))
}

/// The run of changed lines that is nearest to line `number` of the new file.
fn nearest_edit(diff: &FileDiff, number: u32) -> &[Line] {
    let is_context = |line: &Line| line.kind() == LineKind::Context;
    let mut edits = Vec::new();
    let mut last_number = 0;
    for run in diff.hunks.iter().flat_map(|hunk| hunk.lines.chunk_by(|one, next| is_context(one) == is_context(next))) {
        let numbers = || run.iter().filter_map(|line| line.new);
        last_number = numbers().next_back().unwrap_or(last_number);
        if !is_context(&run[0]) {
            edits.push((numbers().chain([last_number]).map(|own| own.abs_diff(number)).min(), run));
        }
    }
    edits.into_iter().min_by_key(|(distance, _)| *distance).map_or(&[], |(_, run)| run)
}
