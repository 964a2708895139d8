//! Follows every link that stays on the site's own origin.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::StreamExt;
use url::Url;

use super::Site;
use super::markup::{Link, Page};
use super::traces::{self, Trace};
use crate::error::{Context, Error, Result, root_cause};

const MAX_PAGES: usize = 200;
const MAX_ADDRESSES: usize = 5000;
const MAX_PAGE_BYTES: usize = 8 << 20;
/// How many queries of one path are taken for pages of their own.
const MAX_QUERIES: usize = 4;
const MAX_SCRIPT_BYTES: usize = 64 << 20;
const MAX_TRACES: usize = 40;
const MAX_RETRIES: usize = 4;
const AT_ONCE: usize = 6;

pub struct Crawl<'a> {
    pub site: &'a Site,
    client: reqwest::Client,
    statuses: BTreeMap<Url, Result<u16, String>>,
    pages: BTreeMap<Url, Page>,
    /// Those that only a state of a page has, by their address, with that page.
    later_links: BTreeMap<Url, (Url, Link)>,
    /// Addresses that led elsewhere or were refused, which may be different for someone who is signed in.
    refusals: BTreeSet<Url>,
    traces: BTreeMap<Url, Trace>,
    /// Those that gave no answer twice, while the site was up.
    unanswered: BTreeSet<Url>,
    retries: usize,
    /// Files that are not there, for which the server gives a page instead.
    fallbacks: BTreeSet<Url>,
    cookies: String,
    /// A static host answers 404 for what the site's own router shows.
    pub has_client_routes: bool,
    is_cut_short: bool,
}

/// What a server is asked for.
pub fn address(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_fragment(None);
    url
}

/// One page under all its names.
fn page_key(url: &Url) -> Url {
    let mut key = address(url);
    key.set_query(None);
    key.set_path(&url.path().strip_suffix("/index.html").map_or(url.path().to_owned(), |folder| format!("{folder}/")));
    key
}

/// Whether an answer shows a fault. A refusal may only mean that nobody is signed in.
pub fn is_broken(status: u16) -> bool {
    matches!(status, 404 | 405 | 410 | 500..)
}

/// Some sites end a session, or worse, on a plain link.
pub fn is_safe(url: &Url) -> bool {
    let address = url[url::Position::BeforePath..].to_lowercase().replace(['-', '_'], "");
    !["logout", "logoff", "signout", "delete", "remove", "destroy"].iter().any(|word| address.contains(word))
}

impl<'a> Crawl<'a> {
    pub fn new(site: &'a Site) -> Result<Self> {
        let origin = site.url.origin();
        let redirects = reqwest::redirect::Policy::custom(move |attempt| match attempt.previous().len() {
            _ if attempt.url().origin() != origin => attempt.stop(),
            10.. => attempt.error("it redirects without end"),
            _ => attempt.follow(),
        });
        let client = reqwest::Client::builder().no_proxy().redirect(redirects).timeout(Duration::from_secs(30)).build();
        let client = client.context("cannot make requests", "Check this machine's certificates.")?;
        Ok(Self {
            site,
            client,
            statuses: BTreeMap::new(),
            pages: BTreeMap::new(),
            later_links: BTreeMap::new(),
            refusals: BTreeSet::new(),
            traces: BTreeMap::new(),
            unanswered: BTreeSet::new(),
            retries: 0,
            fallbacks: BTreeSet::new(),
            cookies: String::new(),
            has_client_routes: false,
            is_cut_short: false,
        })
    }

    pub fn use_cookies(&mut self, cookies: String) {
        self.cookies = cookies;
    }

    /// Has them asked for again.
    pub fn forget_refusals(&mut self) {
        for url in std::mem::take(&mut self.refusals) {
            self.statuses.remove(&url);
        }
    }

    fn request(&self, url: &Url, accept: &str) -> reqwest::RequestBuilder {
        let request = self.client.get(url.clone()).header("Accept", accept);
        if self.cookies.is_empty() { request } else { request.header("Cookie", &self.cookies) }
    }

    /// Whether the server has ended. One that is only slow has not.
    pub async fn is_down(&self) -> bool {
        // A development server restarts when the app writes a file.
        for _ in 0..MAX_RETRIES {
            match self.request(&self.site.url, "text/html").send().await {
                Err(error) if !error.is_timeout() && !error.is_redirect() => {}
                _ => return false,
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        true
    }

    /// A script or a source map of the site.
    pub async fn bytes(&self, url: &Url) -> Option<Vec<u8>> {
        if url.origin() != self.site.url.origin() {
            return None;
        }
        let mut response = self.request(url, "*/*").send().await.ok()?.error_for_status().ok()?;
        crate::http::body(&mut response, MAX_SCRIPT_BYTES).await.ok()
    }

    /// The status, and for a page or a sitemap its last address, whether it is HTML, and its text.
    pub(super) async fn get(&self, url: &Url) -> Result<(u16, Option<(Url, bool, String)>), String> {
        let get = async {
            let mut response = self.request(url, "text/html, */*").send().await?;
            let kind = response.headers().get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
            let is_html = kind.contains("html");
            let is_xml = kind.contains("/xml");
            if !response.status().is_success() || !(is_html || is_xml) {
                return Ok((response.status().as_u16(), None));
            }
            let bytes = crate::http::body(&mut response, MAX_PAGE_BYTES).await?;
            Ok((200, Some((response.url().clone(), is_html, String::from_utf8_lossy(&bytes).into_owned()))))
        };
        get.await.map_err(|error: reqwest::Error| root_cause(&error))
    }

    /// Asks for those that are new, and reads the pages among them.
    pub async fn fetch(&mut self, urls: impl IntoIterator<Item = Url>) {
        let is_new = |url: &Url| url.origin() == self.site.url.origin() && !self.statuses.contains_key(url);
        let due: BTreeSet<Url> = urls.into_iter().map(|url| address(&url)).filter(is_new).collect();
        let room = MAX_ADDRESSES.saturating_sub(self.statuses.len());
        self.is_cut_short |= due.len() > room;
        let get = |url: Url| async { (self.get(&url).await, url) };
        let answers: Vec<_> =
            futures_util::stream::iter(due.into_iter().take(room)).map(get).buffered(AT_ONCE).collect().await;
        for (mut answer, url) in answers {
            // The first time, a development server may only have been busy compiling.
            if answer.is_err() && self.retries < MAX_RETRIES {
                self.retries += 1;
                answer = self.get(&url).await;
                if answer.is_err() && self.request(&self.site.url, "text/html").send().await.is_ok() {
                    self.unanswered.insert(url.clone());
                }
            }
            if let Ok((_, Some((last, true, html)))) = &answer {
                if *last != url {
                    self.refusals.insert(url.clone());
                }
                let kind = mime_guess::from_path(url.path()).first();
                let is_for_a_file = kind.is_some_and(|kind| {
                    kind.type_() == "image" || ["pdf", "zip", "csv"].contains(&kind.subtype().as_str())
                });
                let is_home =
                    || self.page(&self.site.url).is_some_and(|home| home.title == Page::parse(last, html).title);
                if is_for_a_file && *last == url && is_home() {
                    self.fallbacks.insert(url.clone());
                } else if self.is_new_page(last) {
                    self.is_cut_short |= self.pages.len() == MAX_PAGES;
                    if self.pages.len() < MAX_PAGES {
                        self.read(last, html);
                    }
                }
            }
            match answer {
                Ok((401 | 403, _)) => _ = self.refusals.insert(url.clone()),
                Ok((500.., _)) => self.find_trace(&url).await,
                _ => {}
            }
            self.statuses.insert(url, answer.map(|(status, _)| status));
        }
    }

    /// Takes in a page that asks for a password at one of the usual addresses beside the sign-in.
    pub async fn find_sign_up(&mut self, sign_in: &Url) {
        for name in ["register", "signup", "sign-up"] {
            let is_folder = sign_in.path().ends_with('/') && sign_in.path() != "/";
            let Ok(url) = sign_in.join(&if is_folder { format!("../{name}/") } else { name.to_owned() }) else {
                continue;
            };
            // Many servers answer any address with the first page, or lead to the sign-in.
            if let Ok((_, Some((last, true, html)))) = self.get(&url).await
                && last == url
                && html.contains("password")
                && self.get(sign_in).await.is_ok_and(|(_, page)| page.is_some_and(|(_, _, other)| other != html))
            {
                return self.read(&url, &html);
            }
        }
    }

    fn is_new_page(&self, url: &Url) -> bool {
        let key = page_key(url);
        let alike: Vec<&Url> = self.pages.keys().filter(|known| page_key(known) == key).collect();
        alike.len() < MAX_QUERIES && alike.iter().all(|known| known.query() != url.query())
    }

    /// Asks again with nothing else under way, so that what the server prints is about this address.
    async fn find_trace(&mut self, url: &Url) {
        let before = self.site.output();
        if before.is_empty() || self.traces.len() == MAX_TRACES {
            return;
        }
        _ = self.get(url).await;
        // A server may log its error just after it has answered.
        for _ in 0..10 {
            tokio::time::sleep(Duration::from_millis(50)).await;
            if let Some(trace) = traces::last(traces::printed_since(&before, &self.site.output())) {
                self.traces.insert(url.clone(), trace);
                return;
            }
        }
    }

    pub fn trace(&self, url: &Url) -> Option<&Trace> {
        self.traces.get(&address(url))
    }

    /// Asks for what pages load, such as scripts and images.
    async fn fetch_resources(&mut self, urls: BTreeSet<Url>) {
        let room = MAX_ADDRESSES.saturating_sub(self.statuses.len());
        self.is_cut_short |= urls.len() > room;
        // Only the head is kept, so that the connection is let go of.
        let head = |response: reqwest::Response| {
            let kind = response.headers().get("content-type").and_then(|kind| kind.to_str().ok());
            (response.status().as_u16(), kind.is_some_and(|kind| kind.contains("html")).then(|| response.url().clone()))
        };
        let get = |url: Url| async { (self.request(&url, "*/*").send().await.map(head), url) };
        let answers = futures_util::stream::iter(urls.into_iter().take(room)).map(get).buffered(AT_ONCE);
        for (answer, url) in answers.collect::<Vec<_>>().await {
            if let Ok((200, Some(page))) = &answer
                && *page == url
            {
                self.fallbacks.insert(url.clone());
            }
            self.statuses.insert(url, answer.map(|(status, _)| status).map_err(|error| root_cause(&error)));
        }
    }

    /// Takes in the links that a page has in the browser.
    pub fn add_links(&mut self, page: &Url, links: &[(Url, String)]) {
        for (target, written) in links {
            if !self.statuses.contains_key(&address(target)) {
                let link =
                    Link { target: address(target), written: written.clone(), is_anchor: true, is_for_page: true };
                self.later_links.entry(address(target)).or_insert((page.clone(), link));
            }
        }
    }

    /// Each with the page that has it.
    pub fn links(&self) -> impl Iterator<Item = (&Url, &Link)> {
        let written = self.pages.iter().flat_map(|(url, page)| page.links.iter().map(move |link| (url, link)));
        written.chain(self.later_links.values().map(|(url, link)| (url, link)))
    }

    /// Takes a page in, in place of what was known of it.
    pub fn read(&mut self, url: &Url, html: &str) {
        // A router may have made the address up.
        self.statuses.entry(url.clone()).or_insert(Ok(200));
        self.pages.insert(url.clone(), Page::parse(url, html));
    }

    pub async fn follow_links(&mut self) {
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, self.statuses.len()) != known {
            let mut pages = BTreeSet::new();
            let mut resources = BTreeSet::new();
            for (_, link) in self.links() {
                let target = address(&link.target);
                if !self.statuses.contains_key(&target) && (self.site.is_static() || is_safe(&target)) {
                    if link.is_for_page { &mut pages } else { &mut resources }.insert(target);
                }
            }
            resources.retain(|url| !pages.contains(url));
            self.fetch(pages).await;
            self.fetch_resources(resources).await;
        }
    }

    /// Crawls from the entrances and the sitemap, whose entries it returns.
    pub async fn start(&mut self) -> Result<Vec<Listed>> {
        self.fetch(self.site.entrances()?).await;
        if self.pages.is_empty() {
            let answer = self
                .statuses
                .values()
                .next()
                .map(|status| status.clone().map_or_else(|why| why, |status| format!("status {status}")));
            let cause = format!("the site's address gives no page ({})", answer.unwrap_or_default());
            return Err(Error::new(cause, "Check that the site is up, and give --url a page of it."));
        }
        let listed = self.sitemaps().await;
        self.fetch(listed.iter().map(|entry| entry.url.clone()).collect::<Vec<_>>()).await;
        self.follow_links().await;
        Ok(listed)
    }

    pub fn pages(&self) -> impl Iterator<Item = (&Url, &Page)> {
        self.pages.iter()
    }

    pub fn page(&self, url: &Url) -> Option<&Page> {
        self.pages.iter().find(|(known, _)| page_key(known) == page_key(url)).map(|(_, page)| page)
    }

    /// The status, if it shows that the address is broken.
    pub fn failure(&self, url: &Url) -> Option<u16> {
        let status = *self.statuses.get(&address(url))?.as_ref().ok()?;
        let is_routed =
            self.has_client_routes && self.site.is_static() && !crate::paths::split(url.path()).1.contains('.');
        (is_broken(status) && !is_routed).then_some(status)
    }

    /// What is wrong with an address, as words that follow it in a sentence.
    pub fn trouble(&self, url: &Url) -> Option<String> {
        let url = address(url);
        match self.statuses.get(&url)? {
            Ok(_) if self.fallbacks.contains(&url) => Some("answers with a page in place of the file".to_owned()),
            Ok(_) => self.failure(&url).map(|status| format!("answers {status}")),
            Err(why) => self.unanswered.contains(&url).then(|| format!("gives no answer ({why})")),
        }
    }

    pub fn is_linked(&self, url: &Url) -> bool {
        self.links().any(|(_, link)| link.target.path() == url.path() && self.trouble(&link.target).is_some())
    }

    /// Those that are only for someone else, such as an administrator.
    pub fn refused(&self) -> impl Iterator<Item = &Url> {
        self.refusals.iter().filter(|url| matches!(self.statuses.get(url), Some(Ok(401 | 403))))
    }

    pub fn addresses(&self) -> usize {
        self.statuses.len()
    }

    pub fn gaps(&self) -> impl Iterator<Item = String> {
        let silent = self
            .statuses
            .iter()
            .filter_map(|(url, status)| Some(format!("{} did not answer ({})", url.path(), status.as_ref().err()?)));
        silent.chain(
            self.is_cut_short.then(|| format!("the site has more than {MAX_PAGES} pages or {MAX_ADDRESSES} links")),
        )
    }
}

/// One `<loc>` of a sitemap, and what it is on this origin.
pub struct Listed {
    pub sitemap: Url,
    pub written: String,
    pub url: Url,
}
