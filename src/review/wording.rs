//! The text that the person edits, and their rewording of a finding.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::node::Wording;
use super::{Excerpt, Finding, Node, Side};
use crate::text::markdown;

/// With the summary before it, a comment this long still fits in one review's body.
const MAX_COMMENT: usize = 30_000;
pub(super) const NO_TEXT: &str = "there is no text";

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

/// The prose and the replacement in `text`, or why it cannot be kept. Only `replaceable` lines take a replacement.
pub(super) fn read_text(text: &str, replaceable: Option<&Excerpt>) -> Result<(String, Option<String>), String> {
    if text.len() > MAX_COMMENT {
        return Err(format!("it is over {MAX_COMMENT} bytes; split it"));
    }
    let (prose, replacement) = split_suggestion(text);
    match (&replacement, replaceable) {
        (Some(_), None) => Err("only lines of the new file can take a suggestion".to_owned()),
        (Some(lines), Some(excerpt)) if excerpt.has_the_lines_of(lines) => {
            Err("the suggestion changes nothing; edit it or remove it".to_owned())
        }
        _ => Ok((prose, replacement)),
    }
}

/// The paragraphs, and then the replacement as a `suggestion` block.
pub(super) fn join_for_editing(paragraphs: &[&str], replacement: Option<&str>) -> String {
    let suggestion = replacement.map(|lines| markdown::fence("suggestion", lines));
    let parts = paragraphs.iter().copied().chain(suggestion.as_deref());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// `text`, unless it is blank or only what has been finished already.
pub(super) fn as_draft(text: &str, finished: &str) -> Option<String> {
    (!text.trim().is_empty() && text != finished).then(|| text.to_owned())
}

impl Node {
    pub fn wording(&self) -> Wording {
        let Finding { priority, title, body, replacement, .. } = self.finding.clone();
        Wording { priority, title, body, replacement }
    }

    pub fn reword(&mut self, wording: Wording) {
        let filed = self.filed_as.take().unwrap_or_else(|| self.wording());
        self.filed_as = (filed != wording).then_some(filed);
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
        self.draft.clone().unwrap_or_else(|| self.finished_text())
    }

    fn finished_text(&self) -> String {
        join_for_editing(&[&self.finding.title, &self.finding.body], self.replacement())
    }

    /// The wording that `text` stands for, or why it cannot be kept.
    pub fn read_wording(&self, text: &str) -> Result<Wording, String> {
        let replaceable =
            if !self.outdated && self.finding.side == Some(Side::Right) { self.excerpt.as_ref() } else { None };
        let (prose, replacement) = read_text(text, replaceable)?;
        if prose.is_empty() {
            return Err(NO_TEXT.to_owned());
        }
        let (title, body) = prose.split_once('\n').unwrap_or((&prose, ""));
        Ok(Wording {
            priority: self.finding.priority,
            title: title.trim().to_owned(),
            body: body.trim().to_owned(),
            replacement,
        })
    }

    pub(super) fn set_draft(&mut self, text: &str) {
        self.draft = as_draft(text, &self.finished_text());
    }
}
