//! The text of a note on its way out and back, and how to tell that two notes are the same one.

use super::wire::{Discussion, Draft, Note, Position};
use super::{quick_actions, suggestions};
use crate::forge::markers::{digest_of_words, seal_of, without_markers};
use crate::forge::types::ReviewRequest;
use crate::redact;
use crate::review::{Anchor, CommitId, Side};
use crate::text::markdown;

/// Every text passes here before it is sent. Masking comes first, because escaping could split a known secret.
pub fn outgoing(text: &str) -> String {
    quick_actions::escape(&redact::mask_known(text))
}

/// A comment's text as it was handed to the adapter, apart from white space.
pub fn as_given(note: &str) -> String {
    suggestions::without_range(&quick_actions::unescape(note))
}

/// Whether it is still as Quorate wrote it. Any other draft is the person's, and is never deleted unpublished.
pub fn is_quorates(note: &str) -> bool {
    seal_of(&as_given(note)).is_some()
}

/// Without markers: a seal names the comment's line, which a push can change between two attempts.
fn words(text: &str) -> String {
    digest_of_words([without_markers(text).as_str()])
}

/// Where a comment is, or is to go.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot {
    pub head: CommitId,
    pub path: String,
    /// Its last line on each side. A request knows only one side, and a file has neither.
    pub old_line: Option<u32>,
    pub new_line: Option<u32>,
}

impl Spot {
    fn of(position: Option<&Position>) -> Option<Self> {
        let position = position?;
        Some(Self {
            head: position.head_sha.clone()?,
            path: position.path()?.to_owned(),
            old_line: position.old_line,
            new_line: position.new_line,
        })
    }

    pub fn line(&self) -> Option<(Side, u32)> {
        self.new_line.map(|line| (Side::Right, line)).or(self.old_line.map(|line| (Side::Left, line)))
    }

    /// Whether a note at `other` can be one that was sent to here. After a push its lines have other numbers.
    fn leads_to(&self, other: &Self) -> bool {
        let is_same_line = match self.line() {
            Some((Side::Left, line)) => other.old_line == Some(line),
            line => other.line() == line,
        };
        self.path == other.path && (is_same_line || self.head != other.head)
    }
}

/// A comment, whether it is in a request, a draft or public.
#[derive(Debug, Clone, PartialEq)]
pub struct Comment {
    pub text: String,
    pub spot: Option<Spot>,
    pub lines_above: u32,
    /// The discussion that it answers.
    pub reply_to: Option<String>,
}

impl Comment {
    pub fn all_of(request: &ReviewRequest) -> Vec<Self> {
        let at = |path: &str, old_line, new_line| {
            Some(Spot { head: request.commit_id.clone(), path: path.to_owned(), old_line, new_line })
        };
        let mut comments = Vec::new();
        for comment in &request.comments {
            let line_on = |side| (comment.side == side).then_some(comment.line);
            comments.push(Self {
                text: comment.body.clone(),
                spot: at(&comment.path, line_on(Side::Left), line_on(Side::Right)),
                lines_above: comment.start_line.map_or(0, |start| comment.line.saturating_sub(start)),
                reply_to: None,
            });
        }
        for comment in &request.file_comments {
            let spot = at(&comment.path, None, None);
            comments.push(Self { text: comment.body.clone(), spot, lines_above: 0, reply_to: None });
        }
        comments
    }

    pub fn of_draft(draft: &Draft) -> Self {
        let spot = Spot::of(draft.position.as_ref());
        Self { text: as_given(&draft.note), spot, lines_above: 0, reply_to: draft.discussion_id.clone() }
    }

    pub fn of_note(note: &Note, discussion: &Discussion) -> Self {
        let reply_to = (note.id != discussion.first().id).then(|| discussion.id.clone());
        Self { text: as_given(&note.body), spot: Spot::of(note.position.as_ref()), lines_above: 0, reply_to }
    }

    pub fn to_note(&self) -> String {
        outgoing(&suggestions::with_range(&self.text, self.lines_above))
    }

    /// The same comment as a thread on no file, for when GitLab will not take it where it belongs.
    pub fn displaced(&self) -> Self {
        let text = match &self.spot {
            Some(spot) => {
                let anchor = spot.line().map(|(side, end)| Anchor { path: &spot.path, side, start: end, end });
                let place = anchor.map_or_else(|| spot.path.clone(), |anchor| anchor.to_string());
                format!("On {}:\n\n{}", markdown::code(&place), self.text)
            }
            None => self.text.clone(),
        };
        Self { text, spot: None, lines_above: 0, reply_to: None }
    }

    /// Whether `public` is this comment, in its place or displaced.
    pub fn has_become(&self, public: &Self) -> bool {
        match (&self.spot, &public.spot) {
            _ if self.reply_to.is_some() && self.reply_to == public.reply_to => {
                words(&self.text) == words(&public.text)
            }
            _ if public.reply_to.is_some() => false,
            (Some(spot), Some(other)) => spot.leads_to(other) && words(&self.text) == words(&public.text),
            (None, Some(_)) => false,
            (_, None) => words(&self.displaced().text) == words(&public.text),
        }
    }
}
