//! What a crawl shows: dead links, stale sitemap entries, and template text in titles and descriptions.

use std::sync::LazyLock;

use regex::Regex;
use url::{Position, Url};

use super::crawl::{Crawl, Listed};
use super::faults::Fault;
use super::markup::{Link, Page};
use super::sources::Clue;
use crate::review::Layer::LinksSeo;

static TEMPLATE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        \{\{.*\}\} | \$\{.*\} | <%.*%> | %[A-Z_]{3,}% | ^TODO(:|$) | \[object\ Object\] | ^undefined\b
        | (?i: lorem\ ipsum | \b(your|insert|add)\ [\w\ ]{0,24}(title|name|description|tagline)\ (goes\ )?here\b
             | \b(title|description)\ (goes\ )?here\b | \[(your\ )?[\w\ ]{0,16}(title|name|description)\]
             | generated\ by\ create\ next\ app | created\ using\ create-react-app
             | ^(document|untitled(\ document|\ page)?|(page\ |site\ )?(title|description)|react\ app|vite\ app
                |vite\ \+\ \w+(\ \+\ ts)?|create\ next\ app)$ )";
    crate::text::pattern(pattern)
});

/// A template may make the address from its folder or its name.
fn link_clues(link: &Link) -> Vec<String> {
    let mut clues = vec![format!("\"{}\"", link.written), link.written.clone()];
    let shape = super::routes::shape(&link.target);
    let last = shape.rsplit('/').find(|segment| segment.len() > 2 && *segment != ":id");
    if let Some((before_id, _)) = shape.split_once(":id")
        && before_id.len() > 1
    {
        clues.push(before_id.to_owned());
    }
    // An image service is given the file in its query.
    clues.extend(link.target.query_pairs().map(|(_, value)| value.into_owned()).filter(|value| value.starts_with('/')));
    clues.extend(last.map(str::to_owned));
    // A script may put a file's address together from its bare name.
    if let Some(name) = last.map(crate::paths::without_extension) {
        clues.extend([format!("'{name}'"), format!("\"{name}\"")]);
    }
    clues
}

fn link_fault(crawl: &Crawl, url: &Url, link: &Link) -> Option<Fault> {
    let clue = Clue::on(url, link_clues(link));
    let from = url.path();
    let to = link.target.path();
    if let Some(answer) = crawl.trouble(&link.target) {
        let shape = super::routes::shape(&super::crawl::address(&link.target));
        let mut bare = super::crawl::address(&link.target);
        bare.set_query(None);
        // Only if the page works without its query is that the cause.
        let to =
            if crawl.page(&bare).is_some() { &link.target[Position::BeforePath..Position::AfterQuery] } else { to };
        let shown = if shape.contains(":id") { &shape } else { to };
        let title =
            if link.is_anchor { format!("The link to {shown} is dead") } else { format!("{shown} does not load") };
        let body =
            format!("The page {from} {} {to}, which {answer}.", if link.is_anchor { "links to" } else { "asks for" });
        return Some(
            Fault::new(LinksSeo, "dead-link", title, body, clue)
                .severe()
                .because_missing(&link.target)
                .caused_by(crawl.trace(&link.target)),
        );
    }
    // A script may give any fragment a meaning.
    let name = percent_encoding::percent_decode_str(link.target.fragment()?).decode_utf8_lossy();
    let is_missing = |page: &Page| !page.has_scripts && !page.ids.contains(name.as_ref());
    (link.is_anchor
        && !matches!(name.as_ref(), "" | "top")
        && !name.contains(":~:")
        && crawl.page(&link.target).is_some_and(is_missing))
    .then(|| {
        let body = format!("The page {from} links to #{name} on {to}, and nothing there has that id.");
        Fault::new(LinksSeo, "dead-anchor", format!("The link to #{name} leads nowhere"), body, clue)
    })
}

pub fn faults(crawl: &Crawl, sitemap: &[Listed]) -> Vec<Fault> {
    let mut faults: Vec<Fault> = crawl.links().filter_map(|(url, link)| link_fault(crawl, url, link)).collect();
    for (url, page) in crawl.pages() {
        for (what, text) in [("title", &page.title), ("description", &page.description)] {
            if TEMPLATE_TEXT.is_match(text.trim()) {
                let body = format!("Search results for {} will show it as the page's {what}.", url.path());
                let clue = Clue::on(url, vec![format!(">{text}<"), text.clone()]);
                faults.push(Fault::new(
                    LinksSeo,
                    "template-text",
                    format!("The {what} is template text: “{text}”"),
                    body,
                    clue,
                ));
            }
        }
    }
    let stale = |entry: &Listed| {
        let status = crawl.failure(&entry.url)?;
        let path = entry.url.path();
        let body =
            format!("Search engines are sent to {path}, which answers {status}. Remove the entry, or add the page.");
        let clue = Clue::on(&entry.sitemap, vec![format!("{}<", entry.written), entry.written.clone()]);
        Some(Fault::new(LinksSeo, "stale-sitemap", format!("The sitemap lists {path}, which is not there"), body, clue))
    };
    faults.extend(sitemap.iter().filter_map(stale));
    faults
}

#[cfg(test)]
mod tests {
    #[test]
    fn template_text_is_told_from_real_titles() {
        let template = [
            "{{ title }}",
            "Document",
            "Vite + React + TS",
            "Your site description here",
            "Lorem ipsum",
            "%TITLE% | Shop",
        ];
        let real = [
            "Todo list",
            "Documentation",
            "Title insurance",
            "100% wool, 20% off",
            "Add your photos here",
            "React App Gallery",
        ];
        assert_eq!(template.map(|text| super::TEMPLATE_TEXT.is_match(text)), [true; 6]);
        assert_eq!(real.map(|text| super::TEMPLATE_TEXT.is_match(text)), [false; 6]);
    }
}
