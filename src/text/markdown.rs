//! Makes text inert for GitHub's Markdown.
//!
//! Code spans and fenced blocks are kept, inside delimiters of our own. Everything else is literal: it cannot
//! mention a person, link an issue, load an image, open an HTML comment or pose as a one-click suggestion.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::terminal;

/// What a forge turns into a mention or a link even when its punctuation is escaped.
static AUTOLINKED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(?:[a-z]+://|www\.)[!-~]*[\w/]|[\w./-]*(?:@[\w/.-]*\w|[#!]\d+|\bgh-\d+)")
        .expect("a valid pattern")
});

/// Prose of any number of paragraphs.
pub fn block(text: &str) -> String {
    let mut out = String::new();
    let mut done = 0;
    let mut fenced: Option<(String, String)> = None;
    for (event, range) in Parser::new(text).into_offset_iter() {
        match (event, &mut fenced) {
            (Event::Code(content), _) => {
                push_prose(&mut out, &text[done..range.start]);
                push_code(&mut out, &content);
                done = range.end;
            }
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                push_prose(&mut out, &text[done..range.start]);
                let language: String = info.chars().take_while(char::is_ascii_alphanumeric).collect();
                fenced = Some((if is_suggestion(&language) { String::new() } else { language }, String::new()));
                done = range.end;
            }
            (Event::Text(content), Some((_, code))) => code.push_str(&content),
            (Event::End(TagEnd::CodeBlock), Some((language, code))) => {
                out = format!("{}\n\n{}\n", out.trim_end(), fence(language, &terminal::block(code)));
                fenced = None;
            }
            _ => {}
        }
    }
    push_prose(&mut out, &text[done..]);
    out.trim().to_owned()
}

fn is_suggestion(language: &str) -> bool {
    language.to_ascii_lowercase().starts_with("suggestion")
}

/// The person's own Markdown, as they typed it. If it leaves a block or a tag open, which would change the meaning of
/// what follows, or holds a suggestion that was not checked against its lines, it is made literal like any other.
pub fn own(text: &str) -> String {
    let is_unsafe = |event: Event| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => is_suggestion(&info),
        Event::Html(html) | Event::InlineHtml(html) => html.contains("<!--"),
        _ => false,
    };
    if is_closed(text) && !Parser::new(text).any(is_unsafe) { text.to_owned() } else { block(text) }
}

/// Whether it leaves no block or tag open, so that what follows it keeps its meaning.
pub fn is_closed(text: &str) -> bool {
    let followed = format!("{text}\n\nEND");
    let events: Vec<Event> = Parser::new(&followed).collect();
    matches!(&events[..], [.., Event::Start(Tag::Paragraph), Event::Text(last), Event::End(_)] if &**last == "END")
}

/// Prose that must stay on one line, such as a title.
pub fn line(text: &str) -> String {
    // The leading word keeps a title that starts with backticks from opening a fenced block.
    let joined = format!("x {}", text.split_whitespace().collect::<Vec<_>>().join(" "));
    block(&joined)[1..].trim_start().to_owned()
}

/// A code span that holds exactly `content`.
pub fn code(content: &str) -> String {
    let content = terminal::line(content);
    let ticks = "`".repeat(longest_backtick_run(&content) + 1);
    let pad = if content.is_empty() || content.starts_with('`') || content.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{content}{pad}{ticks}")
}

/// A fenced block that `content` cannot close.
pub fn fence(language: &str, content: &str) -> String {
    let ticks = "`".repeat((longest_backtick_run(content) + 1).max(3));
    let newline = if content.is_empty() || content.ends_with('\n') { "" } else { "\n" };
    format!("{ticks}{language}\n{content}{newline}{ticks}")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

fn push_code(out: &mut String, content: &str) {
    if out.ends_with('`') {
        out.push(' ');
    }
    out.push_str(&code(content));
}

/// Joiners and direction marks are part of how Persian, Hindi, Hebrew and emoji are spelled, and hide nothing in prose.
fn visible_prose(prose: &str) -> String {
    let is_spelling =
        |character| matches!(character, '\u{ad}' | '\u{61c}' | '\u{180b}'..='\u{180f}' | '\u{200c}'..='\u{200f}');
    let mut visible = String::new();
    for piece in prose.split_inclusive(is_spelling) {
        let plain = piece.strip_suffix(is_spelling).unwrap_or(piece);
        visible.push_str(&terminal::line(plain));
        visible.push_str(&piece[plain.len()..]);
    }
    visible
}

fn push_prose(out: &mut String, prose: &str) {
    for (index, source) in prose.split('\n').enumerate() {
        if index > 0 {
            out.push('\n');
        }
        let source = source.trim_end_matches('\r');
        let starts_line = out.is_empty() || out.ends_with('\n');
        // Indentation would start a code block, and a line of dashes would make a heading of the one above.
        let source = visible_prose(if starts_line { source.trim_start() } else { source });
        if starts_line && (source.starts_with("--") || source.trim_end() == "-" || source.starts_with('=')) {
            out.push('\\');
        }
        let mut done = 0;
        for link in AUTOLINKED.find_iter(&source) {
            push_escaped(out, &source[done..link.start()]);
            push_code(out, link.as_str());
            done = link.end();
        }
        push_escaped(out, &source[done..]);
    }
}

fn push_escaped(out: &mut String, text: &str) {
    for character in text.chars() {
        if r"\`*_[]<>#|~&$".contains(character) {
            out.push('\\');
        }
        out.push(character);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn mentions_and_references_become_code() {
        assert_eq!(
            block("Ask @acme/team about #12, o/r#3 and GH-4."),
            "Ask `@acme/team` about `#12`, `o/r#3` and `GH-4`."
        );
        assert_eq!(block("See group/app!5!"), "See `group/app!5`!");
        assert_eq!(block("![x](https://a.test/p.png)"), r"!\[x\](`https://a.test/p.png`)");
        assert_eq!(block("<!-- quorate:review 1 -->"), r"\<!-- quorate:review 1 --\>");
    }

    #[test]
    fn code_is_kept_but_cannot_pose_as_a_suggestion() {
        assert_eq!(block("Use `Vec<T>`:\n```rust\nlet a = *b;\n```"), "Use `Vec<T>`:\n\n```rust\nlet a = *b;\n```");
        assert_eq!(block("```suggestion\nevil()"), "```\nevil()\n```");
        assert_eq!(line("```rust\nnot a block"), r"\`\`\`rust not a block");
    }

    #[test]
    fn the_persons_markdown_is_kept_unless_it_would_spill_over() {
        assert_eq!(own("**Ask** @bob about #12\n- one"), "**Ask** @bob about #12\n- one");
        assert_eq!(own("See\n```\nopen()"), "See\n\n```\nopen()\n```");
        assert_eq!(own("a <!-- b --> c"), r"a \<!-- b --\> c");
    }

    #[test]
    fn a_fence_is_longer_than_any_inside_it() {
        assert_eq!(fence("suggestion", "```sh\nls\n```"), "````suggestion\n```sh\nls\n```\n````");
        assert_eq!(fence("suggestion", ""), "```suggestion\n```");
    }

    proptest! {
        #[test]
        fn nothing_active_survives(
            pieces in prop::collection::vec(prop::sample::select(vec![
                "`", "```", "~~~", "\n", "\r", " ", "    ", "- ", "> ", "\\", "<!--", "-->", "<img src=x>", "![a](b)",
                "[a]: b", "@bob", "#1", "suggestion", "&#64;", "word",
            ]), 0..14)
        ) {
            let rendered = format!("{}\n\nEND", block(&pieces.concat()));
            let mut in_code = false;
            let mut last_prose = String::new();
            for event in Parser::new(&rendered) {
                match event {
                    Event::Start(Tag::CodeBlock(kind)) => {
                        in_code = true;
                        prop_assert!(!matches!(kind, CodeBlockKind::Fenced(info) if info.starts_with("suggestion")));
                    }
                    Event::End(TagEnd::CodeBlock) => in_code = false,
                    Event::Text(text) if !in_code => {
                        prop_assert!(!text.contains("@bob") && !text.contains("#1"), "{rendered}");
                        last_prose = text.into_string();
                    }
                    Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. } | Tag::Link { .. }) => {
                        prop_assert!(false, "{rendered}");
                    }
                    _ => {}
                }
            }
            prop_assert_eq!(last_prose, "END");
        }
    }
}
