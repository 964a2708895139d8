//! One finding or comment as the Markdown that is posted.

use super::marker::{marker_comment, posted_name};
use crate::forge::Placement;
use crate::paths::has_extension;
use crate::review::{Group, Priority, ReviewItem};
use crate::text::{markdown, prefix, terminal};

pub const MAX_PROSE_BYTES: usize = 20_000;
pub const MAX_TITLE_BYTES: usize = 600;
const MAX_REPLACEMENT_BYTES: usize = 6000;
pub const SIGNATURE: &str = "— Quorate AI review";

/// Renders as much of `text` as fits in `bytes`. The source is cut, never the Markdown, so no fence is left open.
pub fn render_within(text: &str, bytes: usize, render: fn(&str) -> String) -> String {
    let mut kept = prefix(text, bytes);
    loop {
        match render(kept) {
            rendered if rendered.len() > bytes => kept = prefix(kept, kept.len() * 2 / 3),
            rendered if kept.len() == text.len() => return rendered,
            rendered if rendered.ends_with("```") => return format!("{rendered}\n*(shortened to fit)*"),
            rendered => return format!("{rendered} … *(shortened to fit)*"),
        }
    }
}

/// One finding or comment: inline if it has a placement and otherwise as a section of the body.
pub fn render(item: &ReviewItem, placement: Option<&Placement>) -> String {
    let place = if placement.is_none_or(|placement| placement.is_narrowed) { item.place() } else { None };
    render_naming(item, placement, place)
}

/// A comment that is attached to its file, and so need not name it.
pub fn render_on_file(item: &ReviewItem) -> String {
    render_naming(item, None, None)
}

fn render_naming(item: &ReviewItem, placement: Option<&Placement>, place: Option<String>) -> String {
    let place = place.map(|place| markdown::code(prefix(&place, MAX_TITLE_BYTES)));
    let (heading, prose, signature) = match item {
        ReviewItem::Comment(_) => {
            let priority = (item.priority() != Priority::P3).then(|| format!("**{}**", item.priority()));
            let heading: Vec<String> = priority.into_iter().chain(place.map(|place| format!("On {place}:"))).collect();
            (heading.join(" "), markdown::own(item.body()), "")
        }
        ReviewItem::Finding(group) => {
            let title = render_within(item.title(), MAX_TITLE_BYTES, markdown::line);
            let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
            let marker = marker_comment("finding", &posted_name(group.lead()));
            let heading = format!("{marker}\n**{} {}:** {title}{place}", item.priority(), item.kind());
            (heading, render_within(item.body(), MAX_PROSE_BYTES, markdown::block), SIGNATURE)
        }
    };
    let also_at = item.group().map(Group::also_at_markdown).unwrap_or_default();
    let parts = [heading, prose, also_at, suggested_fix(item, placement).unwrap_or_default(), signature.to_owned()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn suggested_fix(item: &ReviewItem, placement: Option<&Placement>) -> Option<String> {
    let fix = item.own_fix();
    let is_own = item.comment().is_some();
    // The person's own text was measured when they finished it, and goes as they typed it.
    let shown = |language, code: &str| match code.len() {
        0 => "Suggested fix: remove these lines.".to_owned(),
        _ if is_own => format!("Suggested fix:\n\n{}", markdown::fence(language, code)),
        bytes if bytes <= MAX_REPLACEMENT_BYTES => {
            format!(
                "Suggested fix:\n\n{}",
                markdown::fence(language, prefix(&terminal::source(code), 2 * MAX_REPLACEMENT_BYTES))
            )
        }
        _ => "*(The suggested fix is too long to include.)*".to_owned(),
    };
    let Some(replacement) = fix.replacement else {
        return fix.diff.map(|diff| shown("diff", diff));
    };
    let hides_something =
        |line: &str| line.contains(|c: char| c != '\t' && (c.is_control() || terminal::is_invisible(c)));
    let is_plain = is_own || (replacement.len() <= MAX_REPLACEMENT_BYTES && !replacement.lines().any(hides_something));
    // A notebook's replacement is a cell's code, and GitHub would apply it to the JSON.
    let is_notebook = item.path().is_some_and(|path| has_extension(path, &["ipynb"]));
    match placement.filter(|placement| is_plain && !is_notebook && placement.takes_suggestion) {
        Some(placement) => {
            let ending = if placement.lines.iter().any(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
            Some(markdown::fence(
                "suggestion",
                &replacement.lines().map(|line| format!("{line}{ending}")).collect::<String>(),
            ))
        }
        None => Some(shown("", replacement)),
    }
}
