//! A plan as a list of promises, and the check of them that needs no model: whether the pages that they name exist.

use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::crawl::Crawl;
use super::faults::Fault;
use super::sources::Clue;
use crate::error::{Context, Error, Result};
use crate::redact;
use crate::review::{Layer, Promise};
use crate::text::{pattern, prefix};

const MAX_PROMISES: usize = 200;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:^|[\s(`"“])(/?(?:[\w-]+/)*[\w-]+\.html?\b|(?:/[\w-]+)+/?)(?:$|[\s)`"”,;:]|\.(?:\s|$))"#)
});
/// Any other word before "page" may only describe one, unless it is in quotes or has a capital within the sentence.
static NAMED_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    let usual = "about|blog|careers|checkout|contact|faq|gallery|help|menu|news|portfolio|pricing|privacy|returns|services|shipping|team|terms";
    pattern(&format!(r#"(?:\b(?i)({usual})(?: us| policy)?|["“]([A-Za-z]+)["”]|\b[Aa]n? ([A-Z][a-z]+)) [Pp]age\b"#))
});
static LEFT_OUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^\W*(\d\W+)?(out of scope|not in scope|non-?goals?|later|future\b.*|nice to have)\W*$")
});
static NOT_PROMISED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(no|not|never|without|removed?|drop|later|future|out of scope|non-goals?|optional|maybe|instead of)\b|n['’]t\b",
    )
});

pub fn read(file: &Path) -> Result<Vec<Promise>> {
    let refuse = |what: &str, hint: &str| Err(Error::new(format!("the plan {} {what}", file.display()), hint));
    file.metadata().at_path("read", file)?;
    let text = crate::config::read_if_present(file)?;
    match promises(&redact::mask(text.trim_start_matches('\u{feff}'))) {
        _ if text.contains('\0') => refuse("is not UTF-8 text", "Save it again as UTF-8."),
        none if none.is_empty() => refuse("promises nothing", "Write one promise a line, or a Markdown list."),
        many if many.len() > MAX_PROMISES => {
            refuse(&format!("has more than {MAX_PROMISES} promises"), "Verify it in parts.")
        }
        promises => {
            Ok(promises.into_iter().map(|text| Promise { text, is_kept: None, evidence: String::new() }).collect())
        }
    }
}

/// Each list item, table row and sentence; in a plan with no full stops, each line. Sections of non-goals are left out.
pub fn promises(text: &str) -> Vec<String> {
    let mut promises = Vec::new();
    let mut current = String::new();
    let mut is_left_out = false;
    let mut depth = 0;
    let is_by_line = !text.lines().any(|line| line.trim_end().ends_with('.'));
    for event in Parser::new_ext(
        &text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "),
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS,
    ) {
        match &event {
            Event::Text(text) => current += text,
            Event::Code(code) => current += &format!("`{code}`"),
            Event::SoftBreak if is_by_line && depth == 0 => current.push('\n'),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => current.push(' '),
            Event::End(TagEnd::Heading(_)) => is_left_out = LEFT_OUT.is_match(&std::mem::take(&mut current)),
            Event::End(TagEnd::TableHead) => current.clear(),
            Event::Start(Tag::Item)
            | Event::End(TagEnd::Item | TagEnd::Paragraph | TagEnd::TableRow | TagEnd::CodeBlock) => {
                let text = if depth == 0 { current.replace(". ", ".\n") } else { current.clone() };
                let lines =
                    text.lines().map(str::trim).filter(|line| !is_left_out && !line.is_empty() && !line.ends_with(':'));
                promises.extend(lines.map(str::to_owned));
                current.clear();
                depth += i32::from(event == Event::Start(Tag::Item)) - i32::from(event == Event::End(TagEnd::Item));
            }
            _ => {}
        }
    }
    promises
}

pub fn title_for(promise: &Promise) -> String {
    format!("A promise is not kept: {}", prefix(&promise.text, 120))
}

/// Marks the promises whose page is missing as broken.
pub(super) async fn missing_pages(promises: &mut [Promise], crawl: &mut Crawl<'_>) -> Vec<Fault> {
    let mut faults = Vec::new();
    for promise in promises.iter_mut().filter(|promise| !NOT_PROMISED.is_match(&promise.text)) {
        let Some(evidence) = missing_page(&promise.text, crawl).await else { continue };
        let body = format!("The plan says “{}”, but {evidence}.", promise.text);
        let clue = Clue::on(&crawl.site.url, vec!["<nav".to_owned()]);
        faults.push(Fault::new(Layer::Conformance, "page", title_for(promise), body, clue).severe());
        promise.is_kept = Some(false);
        promise.evidence = evidence;
    }
    faults
}

async fn missing_page(promise: &str, crawl: &mut Crawl<'_>) -> Option<String> {
    let is_about_a_page =
        |path: &&str| path.contains(".htm") || (promise.to_lowercase().contains("page") && !path.starts_with("/api"));
    let written: Vec<&str> = ADDRESS
        .captures_iter(promise)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .filter(is_about_a_page)
        .collect();
    for path in &written {
        let url = crawl.site.url.join(path).ok()?;
        crawl.fetch([url.clone()]).await;
        // A bare file name may be in any folder.
        let is_elsewhere = !path.starts_with('/')
            && crawl.pages().any(|(known, _)| known.path().ends_with(crate::paths::split(path).1));
        if let Some(status @ (404 | 410)) = crawl.failure(&url)
            && !is_elsewhere
            && !path.ends_with("index.html")
        {
            return Some(format!("{} answers {status}", url.path()));
        }
    }
    // An app may show a page only after a step that a crawl does not take.
    if !written.is_empty() || !crawl.site.is_static() {
        return None;
    }
    let names = NAMED_PAGE.captures_iter(promise);
    let is_there = |name: &str| {
        let stem = name.trim_end_matches('s');
        crawl.pages().any(|(url, page)| url.path().to_lowercase().contains(stem) || page.headings.contains(stem))
    };
    let missing = names
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_lowercase()))
        .find(|name| name != "home" && !is_there(name))?;
    Some(format!("no page's address, title, heading or menu has “{missing}”"))
}

#[cfg(test)]
mod tests {
    use super::promises;

    #[test]
    fn lists_tables_prose_and_plain_lines_all_give_their_promises() {
        let expected = ["A cart", "It totals"];
        assert_eq!(
            promises("# Plan\nPages:\n\n- [ ] A cart\n  - It totals\n\n## Out of scope\n- Payments\n"),
            expected
        );
        assert_eq!(promises("## Drag and drop\n- A cart\n## Remove items\n- It totals\n"), expected);
        assert_eq!(promises("-\u{a0}A\u{a0}cart\n- It totals\n#\u{a0}Out\u{a0}of scope\n- Payments"), expected);
        assert_eq!(promises("A cart\r\nIt totals\r\n"), expected);
        assert_eq!(promises("| What |\n| --- |\n| A cart |\n| It totals |\n"), expected);
        assert_eq!(promises("A\ncart. It totals.\n"), ["A cart.", "It totals."]);
    }
}
