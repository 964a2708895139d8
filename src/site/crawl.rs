//! Follows every link that stays on the site's own origin.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::StreamExt;
use url::Url;

use super::Site;
use super::markup::{Link, Page};
use crate::error::{Context, Error, Result, root_cause};

const MAX_PAGES: usize = 200;
const MAX_ADDRESSES: usize = 5000;
const MAX_PAGE_BYTES: usize = 8 << 20;
const AT_ONCE: usize = 6;

pub struct Crawl<'a> {
    pub site: &'a Site,
    client: reqwest::Client,
    statuses: BTreeMap<Url, Result<u16, String>>,
    pages: BTreeMap<Url, Page>,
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
        Ok(Self { site, client, statuses: BTreeMap::new(), pages: BTreeMap::new(), is_cut_short: false })
    }

    /// The status, and for a page or a sitemap its last address, whether it is HTML, and its text.
    pub(super) async fn get(&self, url: &Url) -> Result<(u16, Option<(Url, bool, String)>), String> {
        let get = async {
            let mut response = self.client.get(url.clone()).header("Accept", "text/html, */*").send().await?;
            let kind = response.headers().get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
            let is_html = kind.contains("html");
            let is_xml = kind.contains("/xml");
            let mut bytes = Vec::new();
            if !response.status().is_success() || !(is_html || is_xml) {
                return Ok((response.status().as_u16(), None));
            }
            while let Some(chunk) = response.chunk().await?
                && bytes.len() < MAX_PAGE_BYTES
            {
                bytes.extend(chunk);
            }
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
        for (answer, url) in answers {
            if let Ok((_, Some((last, true, html)))) = &answer
                && !self.pages.keys().any(|known| page_key(known) == page_key(last))
            {
                self.is_cut_short |= self.pages.len() == MAX_PAGES;
                (self.pages.len() < MAX_PAGES).then(|| self.read(last, html));
            }
            self.statuses.insert(url, answer.map(|(status, _)| status));
        }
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
            // Some sites end a session, or worse, on a plain link.
            let is_safe = |link: &&Link| {
                !["logout", "signout", "delete"].iter().any(|word| link.written.to_lowercase().contains(word))
            };
            let links =
                self.pages.values().flat_map(|page| &page.links).filter(|link| self.site.is_static() || is_safe(link));
            self.fetch(links.map(|link| link.target.clone()).collect::<Vec<_>>()).await;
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
        self.statuses.get(&address(url))?.as_ref().ok().copied().filter(|status| is_broken(*status))
    }

    pub fn is_linked(&self, url: &Url) -> bool {
        self.failure(url).is_some()
            && self.pages.values().flat_map(|page| &page.links).any(|link| address(&link.target) == address(url))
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
