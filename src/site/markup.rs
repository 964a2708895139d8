//! What a page's HTML says: its title, its links on the same origin, and what they can point at.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use scraper::{Html, Selector};
use url::Url;

static LINKS: LazyLock<Selector> = LazyLock::new(|| {
    select(
        "a[href], area[href], link[href]:is([rel~=stylesheet], [rel~=icon], [rel~=manifest]), :is(script, img, iframe, source, audio, video)[src]",
    )
});

/// A pager's “Previous” on the first page may have any address.
static DISABLED: LazyLock<Selector> = LazyLock::new(|| select("a.disabled, .disabled > a, a[aria-disabled=true]"));

pub fn select(selector: &str) -> Selector {
    Selector::parse(selector).expect("the selector is valid")
}

pub struct Link {
    pub target: Url,
    /// As the page spells it.
    pub written: String,
    pub is_anchor: bool,
    /// It is for a page, where a script or an image is not.
    pub is_for_page: bool,
}

pub struct Page {
    pub title: String,
    pub description: String,
    /// In lower case.
    pub headings: String,
    pub links: Vec<Link>,
    pub ids: BTreeSet<String>,
    pub has_scripts: bool,
}

impl Page {
    pub fn parse(url: &Url, html: &str) -> Self {
        let document = Html::parse_document(html);
        let texts = |selector: &str| {
            document.select(&select(selector)).map(|element| element.text().collect()).collect::<Vec<String>>()
        };
        let attribute =
            |selector: &str, name: &str| document.select(&select(selector)).next()?.attr(name).map(str::to_owned);
        let base = attribute("base[href]", "href").and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
        let link = |element: scraper::ElementRef| {
            let written = element.attr("href").or(element.attr("src"))?.trim();
            let is_inert = element
                .ancestors()
                .any(|above| above.value().as_element().is_some_and(|above| above.name() == "template"));
            let is_live = !is_inert && !DISABLED.matches(&element);
            let target = base.join(written).ok().filter(|target| target.origin() == url.origin() && is_live)?;
            Some(Link {
                target,
                written: written.to_owned(),
                is_anchor: matches!(element.value().name(), "a" | "area"),
                is_for_page: matches!(element.value().name(), "a" | "area" | "iframe"),
            })
        };
        let named = select("[id], a[name]");
        Self {
            title: texts("head title").concat().trim().to_owned(),
            description: attribute("meta[name=description i]", "content").unwrap_or_default(),
            headings: texts("title, h1, h2, nav a").join(" ").to_lowercase(),
            links: document.select(&LINKS).filter_map(link).collect(),
            ids: document
                .select(&named)
                .flat_map(|element| [element.attr("id"), element.attr("name")])
                .flatten()
                .map(str::to_owned)
                .collect(),
            has_scripts: !texts("script").is_empty(),
        }
    }
}
