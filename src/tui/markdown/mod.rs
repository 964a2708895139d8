//! Untrusted Markdown as styled lines. Unlike a browser, it drops no word: what one would hide is pointed out.

mod layout;

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Line;
use regex::Regex;

use self::layout::Layout;
use super::colors::Colors;
use crate::text::{pattern, terminal};

/// An HTML comment or the like, which a browser does not show, or else a tag.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)(<!--.*?(?:-->|$)|<[!?][^>]*>?)|<[^>]*>"));

pub fn lines(source: &str, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut renderer = Renderer {
        source,
        done: 0,
        colors,
        layout: Layout::new(width, colors.muted.fg()),
        styles: Vec::new(),
        numbers: Vec::new(),
        links: Vec::new(),
        html: String::new(),
    };
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        renderer.take(event, range);
    }
    renderer.show_skipped(source.len());
    renderer.layout.finish()
}

struct Link {
    address: String,
    title: String,
}

struct Renderer<'a> {
    source: &'a str,
    /// Up to here, the source has been shown or was only punctuation.
    done: usize,
    colors: &'a Colors,
    layout: Layout,
    /// For each open element, the style of its text.
    styles: Vec<Style>,
    /// For each open list, the next item's number if it has numbers.
    numbers: Vec<Option<u64>>,
    links: Vec<Link>,
    /// The lines of the open HTML block.
    html: String,
}

impl Renderer<'_> {
    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or(self.colors.text.fg())
    }

    fn take(&mut self, event: Event, range: Range<usize>) {
        let event = match event {
            Event::Start(tag) => return self.start(tag, range),
            Event::End(tag) => return self.end(tag, range.end),
            leaf => leaf,
        };
        self.show_skipped(range.start);
        self.done = self.done.max(range.end);
        match event {
            Event::Text(text) => self.layout.push(&text, self.style()),
            Event::Code(code) => self.layout.push(&code, self.style().patch(self.colors.accent.fg())),
            Event::Html(html) => self.html.push_str(&html),
            Event::InlineHtml(html) => self.show_html(&html),
            // In a description, forges keep the author's line breaks.
            Event::SoftBreak | Event::HardBreak => self.layout.end_line(),
            Event::TaskListMarker(is_done) => self.layout.push(if is_done { "[x] " } else { "[ ] " }, self.style()),
            Event::Rule => self.layout.rule(),
            _ => self.layout.push(&self.source[range], self.style()),
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        self.show_skipped(range.start);
        let mut style = self.style();
        match tag {
            Tag::Heading { .. } => {
                self.layout.start_block();
                style = style.bold().underlined();
            }
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.layout.start_block(),
            Tag::BlockQuote(_) => {
                self.layout.start_block();
                self.layout.indent("│ ".to_owned(), "│ ".to_owned());
            }
            Tag::CodeBlock(kind) => {
                self.layout.start_block();
                self.layout.indent("  ".to_owned(), "  ".to_owned());
                style = self.colors.accent.fg();
                if let CodeBlockKind::Fenced(info) = kind {
                    self.skip_language(&info, range);
                }
            }
            Tag::List(first) => {
                if self.numbers.is_empty() {
                    self.layout.start_block();
                }
                self.numbers.push(first);
            }
            Tag::Item => {
                let mut bullet = "• ".to_owned();
                if let Some(Some(number)) = self.numbers.last_mut() {
                    bullet = format!("{number}. ");
                    *number += 1;
                }
                let margin = " ".repeat(bullet.chars().count());
                self.layout.indent(bullet, margin);
            }
            Tag::TableHead | Tag::Strong => style = style.bold(),
            Tag::Emphasis => style = style.italic(),
            Tag::Strikethrough => {
                // Not every terminal strikes text out, and the meaning depends on it.
                self.layout.push("~", self.colors.muted.fg());
                style = style.crossed_out();
            }
            Tag::Link { dest_url, title, .. } => {
                self.links.push(Link { address: dest_url.to_string(), title: title.to_string() });
                style = style.underlined();
            }
            Tag::Image { dest_url, title, .. } => {
                self.links.push(Link { address: dest_url.to_string(), title: title.to_string() });
                self.layout.push("image: ", self.colors.muted.fg());
            }
            _ => {}
        }
        self.styles.push(style);
    }

    fn end(&mut self, tag: TagEnd, end: usize) {
        self.styles.pop();
        match tag {
            TagEnd::Link | TagEnd::Image => {
                self.end_link();
                self.done = self.done.max(end);
            }
            TagEnd::HtmlBlock => {
                let html = std::mem::take(&mut self.html);
                self.show_html(html.trim_end());
            }
            _ => self.show_skipped(end),
        }
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.layout.end_block(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => self.layout.outdent(),
            TagEnd::List(_) => _ = self.numbers.pop(),
            TagEnd::TableCell => self.layout.end_cell(),
            TagEnd::TableHead | TagEnd::TableRow => self.layout.end_row(),
            TagEnd::Table => self.layout.end_table(),
            TagEnd::Strikethrough => self.layout.push("~", self.colors.muted.fg()),
            _ => {}
        }
    }

    /// The first word after a fence names the language. A browser hides any others.
    fn skip_language(&mut self, info: &str, block: Range<usize>) {
        let language = info.split_whitespace().next().unwrap_or_default();
        let fence = self.source[block.clone()].lines().next().unwrap_or_default();
        if let Some(offset) = fence.find(language) {
            self.done = self.done.max(block.start + offset + language.len());
            self.layout.push(language, self.colors.muted.fg());
            self.show_skipped(block.start + fence.len());
            self.layout.end_block();
        }
    }

    fn end_link(&mut self) {
        let Some(Link { address, title }) = self.links.pop() else { return };
        if !self.layout.ends_with(&address) {
            self.layout.push(&format!(" ({address})"), self.colors.muted.fg());
        }
        if !title.is_empty() {
            self.show_hidden(&title);
        }
    }

    fn show_html(&mut self, html: &str) {
        let mut shown = 0;
        for found in MARKUP.captures_iter(html) {
            let markup = found.get_match();
            self.layout.push(&html[shown..markup.start()], self.style());
            if found.get(1).is_some() {
                self.show_hidden(markup.as_str());
            } else {
                self.layout.push(markup.as_str(), self.colors.muted.fg());
            }
            shown = markup.end();
        }
        self.layout.push(&html[shown..], self.style());
    }

    /// Shows the words that the parser has passed over: definitions of links, and cells beyond a table's columns.
    fn show_skipped(&mut self, until: usize) {
        let Some(skipped) = self.source.get(self.done..until) else { return };
        self.done = until;
        if skipped.contains(|character: char| character.is_alphabetic() || terminal::is_invisible(character)) {
            if self.styles.is_empty() {
                self.layout.start_block();
            }
            self.show_hidden(skipped.trim());
        }
    }

    fn show_hidden(&mut self, text: &str) {
        self.layout.separate();
        self.layout.push(text, self.colors.warning.fg());
        self.layout.separate();
        self.layout.push("← hidden", self.colors.warning.badge());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::config::ColorDepth;
    use crate::tui::theme::Theme;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn no_word_is_lost_and_no_control_character_gets_through(
            pieces in prop::collection::vec(prop::sample::select(vec![
                "Ж", "Ж", "Ж", "\n", "\n\n", "\r\n", " ", "    ", "\t", "- ", "1. ", "> ", "# ", "`", "```", "~~", "*", "|", "\n|-|\n",
                "<!--", "-->", "<a ", ">", "[", "]", "](", ")", "![", "]: ", " \"", "\"", "\\", "\x1b", "&#27;", "[ ] ", "---",
            ]), 0..16),
            width in 0..30_usize,
        ) {
            let source = pieces.concat();
            let colors = Colors::new(&Theme::bundled("dark").unwrap(), ColorDepth::None);
            let shown: String = lines(&source, width, &colors).iter().map(ToString::to_string).collect();
            prop_assert!(shown.matches('Ж').count() >= source.matches('Ж').count(), "{source:?} became {shown:?}");
            prop_assert!(!shown.contains(char::is_control), "{shown:?}");
        }
    }
}
