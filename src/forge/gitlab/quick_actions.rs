//! GitLab executes a line of a note that starts with a command, such as `/merge`, so no line that is sent starts with
//! a slash.
//!
//! Whether GitLab looks inside code has changed between its versions, so code is treated too. Each treatment leaves
//! the rendered text as it was.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::text::pattern;

/// A line that is escaped already is treated too, so that [`unescape`] does not take its backslash away.
static SLASH_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\\?/"));
static ESCAPED_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\\/"));
static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?mi)^/[a-z_-]+(?:\s|$)"));

pub fn escape(text: &str) -> String {
    // GitLab deletes carriage returns before it looks, which would bring a slash to the start of its line.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (prose_starts, fences) = prose_and_fences(&text);
    let mut insertions = BTreeMap::new();
    for line in SLASH_LINE.find_iter(&text) {
        let is_prose = line.as_str() == "/" && prose_starts.contains(&line.start());
        insertions.insert(line.start(), if is_prose { '\\' } else { ' ' });
    }
    // Markdown takes a fence's indentation off each of its lines, so the code stays the same.
    for fence in fences {
        let is_at_margin = fence.start == 0 || text[..fence.start].ends_with('\n');
        if is_at_margin && insertions.range(fence.clone()).next().is_some() {
            let mut start = fence.start;
            for line in text[fence].split_inclusive('\n') {
                insertions.insert(start, ' ');
                start += line.len();
            }
        }
    }
    let mut escaped = String::new();
    let mut done = 0;
    for (offset, character) in insertions {
        escaped.push_str(&text[done..offset]);
        escaped.push(character);
        done = offset;
    }
    escaped + &text[done..]
}

/// Where each run of prose starts, and each fenced block without its closing line.
fn prose_and_fences(text: &str) -> (HashSet<usize>, Vec<Range<usize>>) {
    let mut prose_starts = HashSet::new();
    let mut fences = Vec::new();
    let mut open: Option<Range<usize>> = None;
    for (event, range) in Parser::new(text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))), _) => open = Some(range.start..range.start),
            (Event::End(TagEnd::CodeBlock), _) => fences.extend(open.take()),
            (Event::Text(_), Some(fence)) => fence.end = range.end,
            (Event::Text(_), None) => _ = prose_starts.insert(range.start),
            _ => {}
        }
    }
    (prose_starts, fences)
}

/// The text that was given to [`escape`], apart from white space.
pub fn unescape(text: &str) -> String {
    ESCAPED_LINE.replace_all(text, "/").into_owned()
}

/// What GitLab may take for a command in a text that was not escaped.
pub fn command_in(text: &str) -> Option<String> {
    let text = text.replace('\r', "");
    let (prose_starts, _) = prose_and_fences(&text);
    let command = COMMAND.find_iter(&text).find(|command| prose_starts.contains(&command.start()))?;
    Some(command.as_str().trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The blocks of a text, with its code exactly and its prose apart from white space.
    fn rendered(text: &str) -> String {
        let mut shown = String::new();
        let mut is_in_code = false;
        for event in Parser::new(text) {
            match event {
                Event::Text(text) if is_in_code => shown.push_str(&text),
                Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                    shown.extend(text.split_whitespace());
                }
                other => {
                    is_in_code = matches!(other, Event::Start(Tag::CodeBlock(_)));
                    shown.push_str(&format!("{other:?}"));
                }
            }
        }
        shown
    }

    #[test]
    fn prose_gets_a_backslash_and_code_an_indented_fence() {
        assert_eq!(escape("/merge\nand\r/close"), "\\/merge\nand\n\\/close");
        assert_eq!(escape("```c\n// why\n\tx\n```\n\n```\nx\n```"), " ```c\n // why\n \tx\n```\n\n```\nx\n```");
    }

    proptest! {
        #[test]
        fn no_line_starts_with_a_slash_and_the_text_reads_the_same(
            pieces in prop::collection::vec(prop::sample::select(vec![
                "/merge", "\n/approve\n", "\\/close", "\n", "\n\n", "\r\n", "\n```\n", "\n~~~\n", "\n  ```\n", "`", " ",
                "\t", "\n- ", "\n> ", "<div>", "</div>", "word", "é",
            ]), 0..14)
        ) {
            let text = pieces.concat();
            let escaped = escape(&text);
            prop_assert!(escaped.lines().all(|line| !line.starts_with('/')), "{escaped:?}");
            prop_assert_eq!(rendered(&escaped), rendered(&text.replace("\r\n", "\n")), "{:?}", escaped);
            let words = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(words(&unescape(&escaped)), words(&text));
        }
    }
}
