//! Explores the site in the browser: first every route as a new visitor sees it, then every control.

mod dead_controls;
mod incidents;
mod inspecting;
mod ledger;
mod libraries;
mod pressing;
mod records;
mod symptoms;
mod trail;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
pub use ledger::Ledger;
use ledger::{Entry, Progress};
use pressing::Visitor;
use trail::Way;
use url::Url;

use super::crawl::Crawl;
use super::{Site, routes};
use crate::browser::{Account, Browser, Intent, Stage, Tab, Width};
use crate::error::{Error, Result};
use crate::locking::locked;
use crate::review::Layer;

const TABS: usize = 4;
/// A tab costs as much as several loads, so another is opened only for this many routes.
const ROUTES_PER_TAB: usize = 4;
/// A static site with more pages than this has each loaded once and pressed there, in tabs that share no storage.
const MAX_PAGES_FOR_ONE_TAB: usize = 24;
const MAX_ROUTES: usize = 300;
const MAX_TIME: Duration = Duration::from_secs(600);

/// What all tabs share.
pub struct Exploration<'a> {
    site: &'a Site,
    browser: &'a Browser,
    /// The source of axe-core.
    axe: Option<&'a str>,
    may_press: bool,
    progress: &'a (dyn Fn(String) + Sync),
    crawl: tokio::sync::Mutex<Crawl<'a>>,
    ledger: Mutex<Ledger>,
    made_up: Account,
    /// That account with another password.
    mistyped: Account,
    deadline: Instant,
}

/// A control that is still to be tried.
#[derive(Clone)]
struct Pending {
    entry: Arc<Entry>,
    way: Arc<Way>,
    /// It grows with each state, so that what a press reveals is tried before the rest.
    found_at: usize,
    presses: usize,
    /// For one that deletes: the page that had it, and what `localStorage` held then.
    stored: Option<Arc<(Url, String)>>,
}

/// What is known of the document that a tab has open.
#[derive(Default)]
struct Document {
    /// A script of another origin was kept out.
    lacks_script: bool,
    /// It is not known what that script would have done.
    lacks_unknown_script: bool,
    /// It shows that it cannot work without what was kept out.
    is_crippled: bool,
    /// Those of scripts that it does not wait for.
    optional_origins: Vec<String>,
    lacks_styles: bool,
    has_thrown_on_load: bool,
    is_a_game: bool,
    is_being_played: bool,
}

/// One tab, and what it has yet to do.
struct Explorer<'s, 'a> {
    shared: &'s Exploration<'a>,
    tab: Tab<'a>,
    way: Way,
    document: Document,
    /// The address that the tab shows.
    here: Url,
    /// The page is no error page, and asks for no password.
    is_past_sign_in: bool,
    offers_sign_out: bool,
    /// The page has the very text that it had at some earlier time.
    looks_as_before: bool,
    pending: Vec<Pending>,
    states: usize,
    /// The server's output, and the page's cookies and storage, when they were last looked at.
    output: String,
    stored: String,
    is_signed_in: bool,
    /// What was last saved in a form, by the route that has the form.
    edits: HashMap<String, serde_json::Value>,
    /// What was typed into the forms that a server took, each with the shape of its route.
    sent: Vec<(String, serde_json::Value)>,
    /// The controls that have added a record.
    makers: Vec<Pending>,
    /// The page's Back button.
    back: Option<Arc<Entry>>,
    /// Of the last press.
    intent: Intent,
}

impl<'a> Exploration<'a> {
    pub fn new(
        crawl: Crawl<'a>,
        browser: &'a Browser,
        axe: Option<&'a str>,
        may_press: bool,
        progress: &'a (dyn Fn(String) + Sync),
    ) -> Self {
        let made_up = Account::made_up();
        Self {
            site: crawl.site,
            browser,
            axe,
            may_press,
            progress,
            crawl: crawl.into(),
            ledger: Mutex::default(),
            mistyped: Account { password: "Wrong-horse-9!".to_owned(), ..made_up.clone() },
            made_up,
            deadline: Instant::now() + MAX_TIME,
        }
    }

    pub async fn run(self) -> (Crawl<'a>, Ledger) {
        self.find_routes().await;
        // An app's records are shared, so one tab could delete what another is about to open.
        let is_large = self.site.is_static() && locked(&self.ledger).routes.len() > MAX_PAGES_FOR_ONE_TAB;
        if self.may_press && is_large {
            join_all((0..TABS).map(|_| self.press_route_by_route())).await;
        } else if let Some(mut explorer) = self.look_at_routes().await {
            if self.may_press {
                explorer.look_for_sign_up().await;
                explorer.press_everything(Visitor::Returning).await;
            }
            explorer.tab.close().await;
        }
        let mut ledger = std::mem::take(&mut *locked(&self.ledger));
        for (key, fault) in std::mem::take(&mut ledger.unread_keys) {
            if !ledger.has_seen(&records::read_of(&key)) {
                ledger.faults.push((fault, Vec::new()));
            }
        }
        let mut crawl = self.crawl.into_inner();
        crawl.has_client_routes = ledger.has_client_routes;
        for url in crawl.refused() {
            ledger.mark_route(url, Progress::Skipped);
            ledger.gap(format!("{} is not open to this visitor", routes::shape(url)));
        }
        if ledger.due_routes() > 0 {
            ledger.has_missed_a_page = true;
            ledger.gap("some routes were not opened, as the site has too many".to_owned());
        }
        if let Some(page) = ledger.sign_in_page.clone()
            && !ledger.has_signed_in
        {
            ledger.is_shut_out = true;
            let advice = match self.browser.account {
                Some(_) => "check `browser.username` and `browser.password`",
                None => "set `browser.username` and `browser.password` to a test account",
            };
            ledger.gap(format!("what lies behind the sign-in on {page} was not reached; {advice}"));
        }
        if self.may_press {
            ledger.skip_disabled_submits();
        }
        let reach = ledger.reach();
        let is_explained = ledger.gaps.iter().any(|(layer, _)| *layer == Layer::Browser);
        if self.may_press && reach.routes.skipped() + reach.controls.skipped() > 0 && !is_explained {
            ledger.gap("some routes or controls were skipped".to_owned());
        }
        (crawl, ledger)
    }

    /// Follows the links that the tabs have seen, and takes the pages that they lead to for routes.
    async fn find_routes(&self) {
        let mut crawl = self.crawl.lock().await;
        crawl.follow_links().await;
        let mut ledger = locked(&self.ledger);
        for (url, _) in crawl.pages() {
            ledger.add_route(url);
        }
    }

    fn claim_route(&self) -> Option<Url> {
        let mut ledger = locked(&self.ledger);
        let opened = ledger.routes.len() - ledger.due_routes();
        if ledger.due_routes() == 0 || opened >= MAX_ROUTES || Instant::now() > self.deadline {
            return None;
        }
        (self.progress)(format!("in the browser: {opened} of {} routes", ledger.routes.len()));
        ledger.claim_route()
    }

    /// Opens each route with nothing stored and nobody signed in. Returns one tab, with the controls of all routes.
    async fn look_at_routes<'s>(&'s self) -> Option<Explorer<'s, 'a>> {
        let mut slots: Vec<Option<Explorer>> = Vec::new();
        loop {
            let wanted = locked(&self.ledger).due_routes().div_ceil(ROUTES_PER_TAB).min(TABS);
            slots.resize_with(wanted.max(slots.len()), || None);
            let opened = join_all(slots.iter_mut().map(|slot| self.look_in_a_tab(slot))).await;
            if !opened.contains(&true) {
                break;
            }
            self.find_routes().await;
        }
        let mut explorers = slots.into_iter().flatten();
        let mut first = explorers.next()?;
        for mut other in explorers {
            first.pending.append(&mut other.pending);
            other.tab.close().await;
        }
        first.pending.sort_by_cached_key(|each| routes::name(&each.way.whole.start));
        for pending in &mut first.pending {
            pending.found_at = 0;
        }
        Some(first)
    }

    /// The tab is opened only if there is a route for it. Returns whether there was.
    async fn look_in_a_tab<'s>(&'s self, slot: &mut Option<Explorer<'s, 'a>>) -> bool {
        let mut has_opened = false;
        while let Some(url) = self.claim_route() {
            has_opened = true;
            if slot.is_none() {
                *slot = Explorer::new(self).await.inspect_err(|error| self.miss(&url, error)).ok();
            }
            if let Some(explorer) = slot {
                let visit = async {
                    explorer.tab.forget(&url).await?;
                    explorer.open(&url, Width::Desktop).await
                };
                if let Err(error) = visit.await {
                    explorer.recover(&url, &error).await;
                }
            }
        }
        has_opened
    }

    async fn press_route_by_route(&self) {
        match Explorer::new(self).await {
            Ok(mut explorer) => {
                explorer.press_everything(Visitor::NewOnEachRoute).await;
                explorer.tab.close().await;
            }
            Err(error) => self.miss(&self.site.url, &error),
        }
    }

    fn miss(&self, url: &Url, error: &Error) {
        let gap = format!("{} was not checked to its end: {}", routes::name(url), self.site.plain(&error.cause));
        let mut ledger = locked(&self.ledger);
        ledger.mark_route(url, Progress::Skipped);
        ledger.has_missed_a_page = true;
        if !ledger.has_seen(&inspecting::audit_of(url)) {
            ledger.gaps.insert((Layer::Accessibility, gap.clone()));
        }
        ledger.gap(gap);
    }
}

impl<'s, 'a> Explorer<'s, 'a> {
    async fn new(shared: &'s Exploration<'a>) -> Result<Self> {
        Ok(Self {
            shared,
            tab: shared.browser.tab().await?,
            way: Way::at(&shared.site.url, Width::Desktop),
            document: Document::default(),
            here: shared.site.url.clone(),
            is_past_sign_in: false,
            offers_sign_out: false,
            looks_as_before: false,
            pending: Vec::new(),
            states: 0,
            output: shared.site.output(),
            stored: String::new(),
            is_signed_in: false,
            edits: HashMap::new(),
            sent: Vec::new(),
            makers: Vec::new(),
            back: None,
            intent: Intent::default(),
        })
    }

    /// Some apps link to their sign-in only. A site that is not the run's own gets no guessed addresses.
    async fn look_for_sign_up(&self) {
        let at_stage = |stage: Stage| self.pending.iter().find(|each| each.entry.candidate.stage == stage);
        if let (Some(sign_in), None, None) =
            (at_stage(Stage::SignIn), at_stage(Stage::Register), &self.shared.browser.account)
            && self.shared.site.is_disposable()
        {
            self.shared.crawl.lock().await.find_sign_up(&sign_in.way.whole.start).await;
        }
    }

    /// Notes what was lost. A tab that no longer answers, as in an endless loop, is replaced.
    async fn recover(&mut self, url: &Url, error: &Error) {
        self.shared.miss(url, error);
        let answers = tokio::time::timeout(Duration::from_secs(5), self.tab.url()).await.is_ok_and(|url| url.is_ok());
        if !answers && let Ok(tab) = self.shared.browser.tab().await {
            std::mem::replace(&mut self.tab, tab).close().await;
            self.way = Way::at(url, Width::Desktop);
            self.is_signed_in = false;
            // The new tab has no page in which to look for a control.
            self.states = 0;
        }
    }
}
