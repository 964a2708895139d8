//! The person's own words: their comments, their rewording of a finding, and what they have not finished typing.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use super::{Excerpt, Finding, Kind, Node, NodeId, Priority, Reviewer, Side, Space, SpaceId, SpaceStatus, Undo};
use crate::text::{markdown, prefix};

/// With the summary before it, a comment this long still fits in one review's body.
pub const MAX_COMMENT: usize = 30_000;
const MAX_TITLE: usize = 200;

/// The part of a finding that the person can change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    pub priority: Priority,
    pub title: String,
    pub body: String,
    pub replacement: Option<String>,
}

fn first_line(text: &str) -> String {
    prefix(text.trim().lines().next().unwrap_or_default(), MAX_TITLE).to_owned()
}

/// The text without its first `suggestion` block, and that block's lines.
fn split_suggestion(text: &str) -> (String, Option<String>) {
    let mut events = Parser::new(text).into_offset_iter();
    let Some((_, block)) = events.find(|(event, _)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.trim() == "suggestion")
    }) else {
        return (text.trim().to_owned(), None);
    };
    let inside = events.take_while(|(event, _)| *event != Event::End(TagEnd::CodeBlock));
    let lines = inside.filter_map(|(event, _)| if let Event::Text(code) = event { Some(code) } else { None });
    let rest = format!("{}\n\n{}", text[..block.start].trim(), text[block.end..].trim());
    (rest.trim().to_owned(), Some(lines.map(|code| code.into_string()).collect()))
}

impl Node {
    /// A comment with no words yet: on the review, on a file, or on the lines in `excerpt`.
    pub fn blank_comment(id: NodeId, path: Option<&str>, lines: Option<(Side, u32, Excerpt)>) -> Self {
        let mut finding =
            Finding { path: path.map(str::to_owned), ..Finding::new(Kind::Suggestion, Priority::P3, "", 1.0) };
        if let Some((side, start, excerpt)) = &lines {
            let end = start + excerpt.lines.len() as u32 - 1;
            (finding.side, finding.start_line, finding.end_line) = (Some(*side), Some(*start), Some(end));
        }
        let node = Self::new(&SpaceId::default(), 0, Reviewer::Person, finding, lines.map(|(.., excerpt)| excerpt));
        Self { fingerprint: id.0.clone(), id, ..node }
    }

    pub fn is_comment(&self) -> bool {
        self.reviewer == Reviewer::Person
    }

    /// A comment that has never been finished.
    pub fn is_unwritten(&self) -> bool {
        self.is_comment() && self.finding.body.is_empty() && self.finding.replacement.is_none()
    }

    pub fn wording(&self) -> Wording {
        let Finding { priority, title, body, replacement, .. } = self.finding.clone();
        Wording { priority, title, body, replacement }
    }

    pub fn reword(&mut self, wording: Wording) {
        let filed = self.filed_as.take().unwrap_or_else(|| self.wording());
        self.filed_as = (filed != wording && !self.is_comment()).then_some(filed);
        let finding = &mut self.finding;
        Wording {
            priority: finding.priority,
            title: finding.title,
            body: finding.body,
            replacement: finding.replacement,
        } = wording;
    }

    /// The title and body that its author gave it. Grouping goes by these, so that rewording splits no group.
    pub fn filed_text(&self) -> [&str; 2] {
        self.filed_as.as_ref().map_or([&self.finding.title, &self.finding.body], |filed| [&filed.title, &filed.body])
    }

    /// What the person edits: any draft, else the title, the body, and the replacement as a `suggestion` block.
    pub fn editable_text(&self) -> String {
        self.draft.clone().unwrap_or_else(|| {
            let title = (!self.is_comment()).then(|| self.finding.title.clone());
            let fix = self.replacement().map(|lines| markdown::fence("suggestion", lines));
            let parts = [title, Some(self.finding.body.clone()), fix].into_iter().flatten();
            parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
        })
    }

    /// The wording that `text` stands for, or why it cannot be kept.
    pub fn read_wording(&self, text: &str) -> Result<Wording, String> {
        let (prose, replacement) = split_suggestion(text);
        let replaceable = self.excerpt.as_ref().filter(|_| !self.outdated && self.finding.side == Some(Side::Right));
        match (&replacement, replaceable) {
            _ if text.len() > MAX_COMMENT => return Err(format!("it is over {MAX_COMMENT} bytes; split it")),
            (Some(_), None) => return Err("only lines of the new file can take a suggestion".to_owned()),
            (Some(lines), Some(excerpt)) if lines.lines().eq(excerpt.lines.iter().map(String::as_str)) => {
                return Err("the suggestion changes nothing; edit it or remove it".to_owned());
            }
            _ if prose.is_empty() && (replacement.is_none() || !self.is_comment()) => {
                return Err("there is no text".to_owned());
            }
            _ => {}
        }
        let (title, body) = match prose.split_once('\n').unwrap_or((&prose, "")) {
            _ if prose.is_empty() => ("Suggested change".to_owned(), ""),
            _ if self.is_comment() => (first_line(&prose), prose.as_str()),
            (title, body) => (title.trim().to_owned(), body.trim()),
        };
        Ok(Wording { priority: self.finding.priority, title, body: body.to_owned(), replacement })
    }

    pub(super) fn set_draft(&mut self, text: &str) {
        self.draft = None;
        self.draft = Some(text.to_owned()).filter(|text| !text.trim().is_empty() && *text != self.editable_text());
        if self.is_unwritten() {
            self.finding.title = first_line(text);
        }
    }

    /// Its lines are no longer those that the replacement was written for. The person's own is kept, as text.
    pub fn retire_replacement(&mut self) {
        if let Some(lines) = self.finding.replacement.take().filter(|_| self.is_comment()) {
            let kept = format!("{}\n\nSuggested change:\n\n{}", self.finding.body, markdown::fence("", &lines));
            self.finding.body = kept.trim_start().to_owned();
        }
    }
}

impl Space {
    pub fn write(&mut self, id: &NodeId, text: &str) -> Result<Undo, String> {
        if self.meta.publications.iter().any(|sent| sent.url.is_some() && sent.nodes.contains(id)) {
            return Err("it has been published, and can be edited on GitHub only".to_owned());
        }
        self.turn_reply_into_comment(id);
        let node = self.node_mut(id)?;
        let (before, after) = (node.wording(), node.read_wording(text)?);
        node.reword(after);
        node.draft = None;
        if node.is_comment() && self.meta.status == SpaceStatus::Completed {
            self.meta.status = SpaceStatus::AwaitingApproval;
        }
        Ok(Undo::Wording(id.clone(), before))
    }

    /// For its whole group, or a duplicate would go on deciding the verdict.
    pub fn set_priority(&mut self, id: &NodeId, priority: Priority) -> Result<Undo, String> {
        self.turn_reply_into_comment(id);
        self.node_mut(id)?;
        let mut undo = Vec::new();
        for member in self.group_with(id) {
            let node = self.node_mut(&member)?;
            undo.push(Undo::Priority(member, node.finding.priority));
            node.reword(Wording { priority, ..node.wording() });
        }
        Ok(Undo::Many(undo))
    }

    /// A comment that is taken back altogether becomes a draft, so that one undo too many loses nothing.
    pub(super) fn restore_wording(&mut self, id: &NodeId, wording: Wording) -> Result<(), String> {
        let node = self.node_mut(id)?;
        let text = node.editable_text();
        node.reword(wording);
        if node.is_unwritten() {
            node.set_draft(&text);
        }
        Ok(())
    }
}
