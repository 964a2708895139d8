//! The person's own comments. They are kept apart from findings, so no model groups, reviews or resolves one.

use serde::{Deserialize, Serialize};

use super::wording::{NO_TEXT, as_draft, join_for_editing, read_text};
use super::{Anchor, Decision, Excerpt, NodeId, PostId, Priority, Side, Status, Wording};
use crate::text::{markdown, prefix};

const MAX_TITLE: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentState {
    Open,
    Resolved,
    /// Its words are kept, so that deleting can be undone.
    Deleted,
}

impl From<Option<Decision>> for CommentState {
    fn from(decision: Option<Decision>) -> Self {
        match decision {
            None | Some(Decision::Confirm) => Self::Open,
            Some(Decision::Resolve) => Self::Resolved,
            Some(Decision::Dismiss) => Self::Deleted,
        }
    }
}

/// What the person is writing a comment for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentPurpose {
    #[default]
    Remark,
    /// It takes the place of a review's body, which held the parts with these keys.
    Body { replaces: Vec<String> },
    /// It is a draft of new words for something published. If that is gone, it can be finished as a remark.
    Edit { post: PostId },
}

/// The lines that a comment is on. `end` is inclusive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommentedLines {
    pub side: Side,
    pub start: u32,
    pub end: u32,
    pub excerpt: Excerpt,
}

impl CommentedLines {
    pub fn new(anchor: Anchor, excerpt: Excerpt) -> Self {
        let end = anchor.start + excerpt.lines.len() as u32 - 1;
        Self { side: anchor.side, start: anchor.start, end, excerpt }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: NodeId,
    /// The round in which it was begun.
    pub round: u32,
    /// How many comments the space had before it. They are listed and sent in this order.
    pub position: usize,
    /// Absent if it is on the whole review.
    pub path: Option<String>,
    /// Absent if it is on a whole file, or on the review.
    pub lines: Option<CommentedLines>,
    /// A later round changed those lines.
    pub outdated: bool,
    /// The lines that it was on until then, in case they come back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_lines: Option<CommentedLines>,
    /// What the person last finished. The title is the first line, and is only for lists.
    pub wording: Wording,
    /// Words for it that the person has not finished.
    pub draft: Option<String>,
    pub state: CommentState,
    #[serde(default)]
    pub purpose: CommentPurpose,
}

fn first_line(text: &str) -> String {
    prefix(text.trim().lines().next().unwrap_or_default(), MAX_TITLE).to_owned()
}

impl Comment {
    /// A comment with no words yet: on the review, on a file, or on lines.
    pub fn blank(id: NodeId, path: Option<&str>, lines: Option<CommentedLines>) -> Self {
        Self {
            id,
            round: 0,
            position: 0,
            path: path.map(str::to_owned),
            lines,
            outdated: false,
            lost_lines: None,
            wording: Wording { priority: Priority::P3, title: String::new(), body: String::new(), replacement: None },
            draft: None,
            state: CommentState::Open,
            purpose: CommentPurpose::Remark,
        }
    }

    pub fn anchor(&self) -> Option<Anchor<'_>> {
        let lines = self.lines.as_ref()?;
        Some(Anchor { path: self.path.as_deref()?, side: lines.side, start: lines.start, end: lines.end })
    }

    pub fn excerpt(&self) -> Option<&Excerpt> {
        self.lines.as_ref().map(|lines| &lines.excerpt)
    }

    /// The anchor, or the file alone, as text.
    pub fn place(&self) -> Option<String> {
        self.anchor().map(|anchor| anchor.to_string()).or_else(|| self.path.clone())
    }

    /// Whether it has never been finished.
    pub fn is_unwritten(&self) -> bool {
        self.wording.body.is_empty() && self.wording.replacement.is_none()
    }

    pub fn status(&self) -> Status {
        match self.state {
            CommentState::Deleted => Status::Dismissed,
            CommentState::Resolved => Status::Resolved,
            CommentState::Open if self.is_unwritten() && self.draft.is_none() => Status::Dismissed,
            CommentState::Open => Status::Open,
        }
    }

    /// Its lines, if a suggestion can replace them.
    fn replaceable(&self) -> Option<&Excerpt> {
        let lines = self.lines.as_ref().filter(|lines| !self.outdated && lines.side == Side::Right)?;
        Some(&lines.excerpt)
    }

    /// Replacement lines that still fit the anchor and would change something.
    pub fn replacement(&self) -> Option<&str> {
        let excerpt = self.replaceable()?;
        self.wording.replacement.as_deref().filter(|replacement| !excerpt.has_the_lines_of(replacement))
    }

    /// What the person edits: any draft, else the body, and the replacement as a `suggestion` block.
    pub fn editable_text(&self) -> String {
        self.draft.clone().unwrap_or_else(|| self.finished_text())
    }

    fn finished_text(&self) -> String {
        join_for_editing(&[&self.wording.body], self.replacement())
    }

    /// The wording that `text` stands for, or why it cannot be kept.
    pub fn read_wording(&self, text: &str) -> Result<Wording, String> {
        let (body, replacement) = read_text(text, self.replaceable())?;
        if body.is_empty() && replacement.is_none() {
            return Err(NO_TEXT.to_owned());
        }
        let title = if body.is_empty() { "Suggested change".to_owned() } else { first_line(&body) };
        Ok(Wording { priority: self.wording.priority, title, body, replacement })
    }

    pub(super) fn set_draft(&mut self, text: &str) {
        self.draft = as_draft(text, &self.finished_text());
        if self.is_unwritten() {
            self.wording.title = first_line(text);
        }
    }

    /// A comment that is taken back altogether becomes a draft, so that one undo too many loses nothing.
    pub(super) fn restore_wording(&mut self, wording: Wording) {
        let text = self.editable_text();
        self.wording = wording;
        if self.is_unwritten() {
            self.set_draft(&text);
        }
    }

    /// Its lines are no longer those that the replacement was written for. The replacement is kept, as text.
    pub fn retire_replacement(&mut self) {
        if let Some(lines) = self.wording.replacement.take() {
            let kept = format!("{}\n\nSuggested change:\n\n{}", self.wording.body, markdown::fence("", &lines));
            self.wording.body = kept.trim_start().to_owned();
        }
    }
}
