//! The layers that need a running site: links and SEO, accessibility, the browser, and the plan's promised pages.

pub mod axe;
mod crawl;
mod explorer;
mod faults;
mod game;
mod hosting;
mod markup;
pub mod plan;
mod routes;
mod running;
mod seo;
mod sitemap;
mod source_maps;
mod sources;
mod traces;
mod unwired;

use std::collections::BTreeMap;

pub use crawl::Crawl;
pub use hosting::Files;
pub use running::Site;

use self::explorer::{Exploration, Ledger};
use self::faults::{Fault, Picture};
use self::source_maps::SourceMaps;
use self::sources::{Clue, Sources};
use crate::browser::Browser;
use crate::checks::Diagnostic;
use crate::error::Result;
use crate::git::Snapshot;
use crate::review::{Extent, Layer, Promise, Reach};
use crate::text::{count, name_some};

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
    pub reach: Reach,
    /// By what their diagnostic matched.
    pub pictures: Vec<(String, Picture)>,
}

impl Examiner<'_> {
    /// Also settles those `promises` that name a page which the site lacks.
    pub async fn examine(&self, promises: &mut [Promise]) -> Result<Examination> {
        (self.progress)("following links".to_owned());
        let mut crawl = Crawl::new(self.site)?;
        let sitemap = crawl.start().await?;
        let mut ledger = Ledger::default();
        if let Ok(browser) = self.browser {
            let exploration =
                Exploration::new(crawl, browser, self.axe.as_deref().ok(), self.hands_off.is_none(), self.progress);
            (crawl, ledger) = exploration.run().await;
        }
        let mut faults = self.with_causes(&mut ledger, &crawl).await;
        // A missing file is one fault, whoever met it.
        let is_found_by_the_crawl = |fault: &mut Fault| fault.missing.as_ref().is_some_and(|url| crawl.is_linked(url));
        let met: Vec<Fault> = faults.extract_if(.., is_found_by_the_crawl).collect();
        faults.extend(seo::faults(&crawl, &sitemap).into_iter().map(|fault| fault.with_picture_from(&met)));
        faults.extend(plan::missing_pages(promises, &mut crawl).await);
        if crawl.is_down().await {
            ledger.is_shut_out = true;
            ledger.has_missed_a_page = true;
            ledger.gap("the server stopped answering".to_owned());
            faults.extend(self.crash());
        }
        if !self.site.is_static() {
            faults::join_pictures_by_folder(&mut faults);
        }
        for fault in &mut faults {
            fault.title = self.without_account(&fault.title);
            fault.body = self.without_account(&fault.body);
        }
        let mut diagnostics = Vec::new();
        let mut pictures = Vec::new();
        for (diagnostic, picture) in faults::into_diagnostics(faults, &Sources::new(self.snapshot, self.site)?) {
            pictures.extend(picture.map(|picture| (diagnostic.matched.clone(), picture)));
            diagnostics.push(diagnostic);
        }
        diagnostics.extend(unwired::functions(self.snapshot, self.site.is_static())?);
        let mut reach = ledger.reach();
        reach.is_exercised &= self.hands_off.is_none();
        let extents = self.extents(&crawl, &ledger);
        Ok(Examination { diagnostics, extents, has_missed_a_page: ledger.has_missed_a_page, reach, pictures })
    }

    /// The browser's faults, with their stacks mapped to the sources.
    async fn with_causes(&self, ledger: &mut Ledger, crawl: &Crawl<'_>) -> Vec<Fault> {
        let mut maps = SourceMaps::default();
        let mut faults = Vec::new();
        for (mut fault, stack) in std::mem::take(&mut ledger.faults) {
            for frame in &stack {
                fault.clue.places.extend(maps.place(crawl, frame).await);
            }
            fault
                .marks
                .extend(stack.first().map(|frame| format!("{} {} {}", frame.url.path(), frame.line, frame.column)));
            faults.push(fault);
        }
        faults
    }

    fn without_account(&self, text: &str) -> String {
        self.browser.as_ref().map_or(text.to_owned(), |browser| browser.without_account(text))
    }

    /// For a server that was started here and no longer answers, if it said why.
    fn crash(&self) -> Option<Fault> {
        let trace = traces::last(&self.site.output())?;
        let body = "It ends while it is being used, so nothing after that was tried.";
        let clue = Clue::on(&self.site.url, Vec::new());
        Some(Fault::new(Layer::Browser, "crash", "The server crashes", body, clue).severe().caused_by(Some(&trace)))
    }

    fn extents(&self, crawl: &Crawl, ledger: &Ledger) -> BTreeMap<Layer, Extent> {
        let pages = count(crawl.pages().count(), "page");
        let extent = |layer: Layer, whole: String| {
            let own = ledger.gaps.iter().filter(|(of, _)| *of == layer).map(|(_, gap)| self.without_account(gap));
            let mut gaps: Vec<String> = own.chain(crawl.gaps()).collect();
            gaps.sort();
            gaps.dedup();
            if gaps.is_empty() { Extent::Whole(whole) } else { Extent::Partial(name_some(&gaps, 3)) }
        };
        let in_browser = match (&self.browser, &self.hands_off) {
            (Err(error), _) => Extent::Unavailable(error.to_string()),
            (_, Some(why)) => Extent::Partial(format!("{pages} loaded, but nothing was pressed: {why}")),
            _ => extent(Layer::Browser, "every route and control that was found was tried".to_owned()),
        };
        let by_axe = match self.browser.as_ref().err().or(self.axe.as_ref().err()) {
            Some(error) => Extent::Unavailable(error.to_string()),
            None => match extent(Layer::Accessibility, String::new()) {
                Extent::Partial(gaps) => Extent::Partial(format!("{gaps}; {MECHANICAL}")),
                _ => Extent::Whole(format!("axe-core on {pages}; {MECHANICAL}")),
            },
        };
        let by_crawl = extent(Layer::LinksSeo, format!("{pages} and {} followed", count(crawl.addresses(), "link")));
        [(Layer::LinksSeo, by_crawl), (Layer::Accessibility, by_axe), (Layer::Browser, in_browser)].into()
    }
}
