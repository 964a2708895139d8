//! The layers that need a running site: links and SEO, accessibility, the browser, and the plan's promised pages.

pub mod axe;
mod crawl;
mod faults;
mod game;
mod hosting;
mod markup;
mod pages;
pub mod plan;
mod running;
mod seo;
mod sitemap;
mod sources;
mod unwired;

use std::collections::BTreeMap;

pub use crawl::Crawl;
use futures_util::StreamExt;
pub use hosting::Files;
pub use running::Site;
use url::Url;

use self::faults::Fault;
use self::sources::Sources;
use crate::browser::Browser;
use crate::checks::Diagnostic;
use crate::error::Result;
use crate::git::Snapshot;
use crate::review::{Extent, Layer, Promise};
use crate::text::{count, name_some};

const TABS: usize = 3;
const MECHANICAL: &str = "this is the mechanical part of an audit only";

pub struct Examiner<'a> {
    pub site: &'a Site,
    pub snapshot: &'a Snapshot,
    pub browser: Result<&'a Browser>,
    /// Its source.
    pub axe: Result<String>,
    /// Why nothing may be pressed, if so.
    pub hands_off: Option<String>,
    pub progress: &'a (dyn Fn(String) + Sync),
}

#[derive(Default)]
pub struct Examination {
    pub diagnostics: Vec<Diagnostic>,
    pub extents: BTreeMap<Layer, Extent>,
    /// What was found on it before may still be there.
    pub has_missed_a_page: bool,
}

/// What the pages' visits could not check, by layer.
type Gaps = Vec<(Layer, String)>;

impl Examiner<'_> {
    /// Also settles those `promises` that name a page which the site lacks.
    pub async fn examine(&self, promises: &mut [Promise]) -> Result<Examination> {
        (self.progress)("following links".to_owned());
        let mut crawl = Crawl::new(self.site)?;
        let sitemap = crawl.start().await?;
        let mut faults = Vec::new();
        let mut gaps = Gaps::new();
        if let Ok(browser) = self.browser {
            self.visit_pages(browser, &mut crawl, &mut faults, &mut gaps).await;
        }
        // A missing file is one fault, whoever met it.
        faults.retain(|fault: &Fault| fault.missing.as_ref().is_none_or(|url| !crawl.is_linked(url)));
        faults.extend(seo::faults(&crawl, &sitemap));
        faults.extend(plan::missing_pages(promises, &mut crawl).await);
        let sources = Sources::new(self.snapshot, self.site)?;
        let mut diagnostics = faults::into_diagnostics(faults, &sources);
        diagnostics.extend(unwired::functions(self.snapshot, self.site.is_static())?);

        let pages = count(crawl.pages().count(), "page");
        let extent = |layer: Layer, whole: String| {
            let own = gaps.iter().filter(|(of, _)| *of == layer).map(|(_, gap)| gap.clone());
            let mut gaps: Vec<String> = own.chain(crawl.gaps()).collect();
            gaps.sort();
            gaps.dedup();
            if gaps.is_empty() { Extent::Whole(whole) } else { Extent::Partial(name_some(&gaps, 3)) }
        };
        let in_browser = match (&self.browser, &self.hands_off) {
            (Err(error), _) => Extent::Unavailable(error.to_string()),
            (_, Some(why)) => Extent::Partial(format!("{pages} loaded, but nothing was pressed: {why}")),
            _ => extent(Layer::Browser, format!("{pages} loaded, and the controls pressed")),
        };
        let by_axe = match self.browser.as_ref().err().or(self.axe.as_ref().err()) {
            Some(error) => Extent::Unavailable(error.to_string()),
            None => match extent(Layer::Accessibility, String::new()) {
                Extent::Partial(gaps) => Extent::Partial(format!("{gaps}; {MECHANICAL}")),
                _ => Extent::Whole(format!("axe-core on {pages}; {MECHANICAL}")),
            },
        };
        let by_crawl = extent(Layer::LinksSeo, format!("{pages} and {} followed", count(crawl.addresses(), "link")));
        let extents = [(Layer::LinksSeo, by_crawl), (Layer::Accessibility, by_axe), (Layer::Browser, in_browser)];
        let has_missed_a_page = gaps.iter().any(|(_, gap)| gap.contains(pages::MISSED));
        Ok(Examination { diagnostics, extents: extents.into(), has_missed_a_page })
    }

    /// Scripts add links, which lead to more pages.
    async fn visit_pages(&self, browser: &Browser, crawl: &mut Crawl<'_>, faults: &mut Vec<Fault>, gaps: &mut Gaps) {
        let mut visited: Vec<Url> = Vec::new();
        loop {
            let due: Vec<Url> =
                crawl.pages().map(|(url, _)| url).filter(|url| !visited.contains(url)).cloned().collect();
            if due.is_empty() {
                return;
            }
            let total = visited.len() + due.len();
            let visit = |url: Url| async { (self.visit(browser, &url).await, url) };
            let mut visits = futures_util::stream::iter(due).map(visit).buffered(TABS);
            while let Some((visit, url)) = visits.next().await {
                (self.progress)(format!("in the browser: {} of {total} pages", visited.len() + 1));
                faults.extend(visit.faults);
                gaps.extend(visit.gaps);
                if let Some((landed, html)) =
                    visit.html.filter(|(landed, _)| *landed == url || crawl.page(landed).is_none())
                {
                    crawl.read(&landed, &html);
                    visited.extend((landed != url).then_some(landed));
                }
                visited.push(url);
            }
            crawl.follow_links().await;
        }
    }
}

/// The finding for a `serve` command that does not bring the site up.
pub fn did_not_start(snapshot: &Snapshot, command: &str, why: &str) -> Result<Vec<Diagnostic>> {
    let clue = sources::Clue::anywhere(command.split_whitespace().rev().map(str::to_owned).collect());
    let body = format!("`{command}` does not bring the site up: {why}");
    let fault = Fault::new(Layer::Browser, "start", "The app does not start", body, clue).severe();
    Ok(faults::into_diagnostics(vec![fault], &Sources::without_a_site(snapshot)?))
}
