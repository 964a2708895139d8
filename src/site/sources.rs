//! Finds the source line behind something that the running site shows.

use std::collections::BTreeSet;

use url::Url;

use super::Site;
use crate::error::Result;
use crate::git::{Snapshot, Text};
use crate::paths;
use crate::review::{FileRole, Side};

const LAST_RESORTS: [&str; 2] = ["index.html", "package.json"];

/// A line that a stack trace names.
#[derive(Debug, Clone)]
pub enum Place {
    /// In a script or page as the site serves it.
    Served(Url, u32),
    /// In a file, by a path whose beginning may be that of a build's folder or of another machine.
    Named(String, u32),
}

#[derive(Debug, Clone, Default)]
pub struct Clue {
    /// The page or script in which it was seen.
    pub url: Option<Url>,
    /// The calls that led to it, the innermost first.
    pub places: Vec<Place>,
    /// The surest first.
    pub texts: Vec<String>,
    /// What stands near it on the page. It tells which of several templates has it.
    pub surroundings: Vec<String>,
}

impl Clue {
    pub fn on(url: &Url, texts: Vec<String>) -> Self {
        Self { url: Some(url.clone()), texts, ..Self::default() }
    }
}

/// A page into which a framework draws everything.
fn is_shell(page: &str) -> bool {
    ["id=\"root\"></div>", "id=\"app\"></div>"].iter().any(|mount| page.contains(mount))
}

pub struct Sources<'a> {
    snapshot: &'a Snapshot,
    site: &'a Site,
    files: BTreeSet<String>,
}

impl<'a> Sources<'a> {
    pub fn new(snapshot: &'a Snapshot, site: &'a Site) -> Result<Self> {
        let files = snapshot.files(Side::Right, &[])?.into_iter().map(|(path, _)| path);
        Ok(Self { snapshot, site, files: files.filter(|path| paths::role(path) != FileRole::Credentials).collect() })
    }

    fn text(&self, path: &str) -> Option<Text> {
        self.snapshot.text(Side::Right, path).ok()?.filter(|text| text.line_count() > 0)
    }

    fn line_with(&self, path: &str, wanted: &str) -> Option<(String, u32)> {
        let text = self.text(path)?;
        Some((path.to_owned(), text.line_at(text.as_str().find(wanted)?)))
    }

    /// The file that is served at an address, or for an app the one whose path ends like it.
    fn file_at(&self, url: &Url) -> Option<String> {
        let served = super::hosting::candidates(url.path());
        let root = self.site.static_root();
        let exact = served.iter().filter_map(|name| paths::join(root?, name)).find(|path| self.files.contains(path));
        let ends_alike = |name: &String| {
            let found = self.files.iter().filter(|path| *path == name || path.ends_with(&format!("/{name}")));
            found.min_by_key(|path| path.len()).cloned()
        };
        exact.or_else(|| served.iter().find_map(ends_alike))
    }

    /// The project's file with the longest path that is the end of `path`, or else the one that ends in `path`.
    fn file_named(&self, path: &str) -> Option<String> {
        if paths::is_vendored(path) || path.contains("site-packages/") || path.contains("/lib/python") {
            return None;
        }
        let path = path.trim_start_matches(['.', '/']);
        let mut ends = std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1));
        let inside =
            || self.files.iter().filter(|file| file.ends_with(&format!("/{path}"))).min_by_key(|file| file.len());
        self.files.get(path).or_else(inside).or_else(|| ends.find_map(|end| self.files.get(end))).cloned()
    }

    /// The innermost call that is in the project's own code.
    pub fn cause(&self, clue: &Clue) -> Option<(String, u32)> {
        clue.places.iter().find_map(|place| {
            let (path, line) = match place {
                Place::Served(url, line) => (self.file_at(url)?, *line),
                Place::Named(path, line) => (self.file_named(path)?, *line),
            };
            let is_own = !paths::is_vendored(&path) && !path.ends_with(".min.js");
            (is_own && (1..=self.text(&path)?.line_count()).contains(&line)).then_some((path, line))
        })
    }

    pub fn have(&self, text: &str) -> bool {
        self.snapshot.files_containing(&[text], &[]).is_ok_and(|files| !files.is_empty())
    }

    fn may_make_a_page(&self, path: &str) -> bool {
        self.files.contains(path)
            && paths::role(path) == FileRole::Source
            && !paths::has_extension(path, &["svg"])
            && !paths::is_test(path)
            && !paths::is_documentation(path)
    }

    /// An app's page is made of several templates. The one meant has most of the clue's texts that few others have.
    fn in_a_template(&self, clue: &Clue, own: Option<&str>) -> Option<(String, u32)> {
        let texts: Vec<&str> =
            clue.texts.iter().filter_map(|text| text.lines().next()).filter(|text| !text.trim().is_empty()).collect();
        let mut found = self.snapshot.files_containing(&texts, &[]).ok()?;
        found.retain(|path| self.may_make_a_page(path));
        let mut templates: Vec<(&String, Text)> =
            found.iter().filter_map(|path| Some((path, self.text(path)?))).collect();
        // Code that only mentions the words makes no markup.
        templates.retain(|(_, source)| ["</", "/>", "<!"].iter().any(|mark| source.as_str().contains(mark)));
        let mut scores: Vec<f64> =
            templates.iter().map(|(path, _)| if own == Some(path.as_str()) { 0.1 } else { 0.0 }).collect();
        let weighted =
            texts.iter().map(|text| (*text, 2.0)).chain(clue.surroundings.iter().map(|text| (text.as_str(), 1.0)));
        for (text, weight) in weighted {
            let holders: Vec<usize> =
                (0..templates.len()).filter(|index| templates[*index].1.as_str().contains(text)).collect();
            for index in &holders {
                scores[*index] += weight / holders.len() as f64;
            }
        }
        let best = (0..templates.len()).max_by(|one, other| scores[*one].total_cmp(&scores[*other]))?;
        texts.iter().find_map(|text| self.line_with(templates[best].0, text))
    }

    /// `None` only if the project has no text file at all.
    pub fn locate(&self, clue: &Clue) -> Option<(String, u32)> {
        if let Some(cause) = self.cause(clue) {
            return Some(cause);
        }
        let own = clue.url.as_ref().and_then(|url| self.file_at(url));
        let is_served_as_written = self.site.is_static() && own.is_some();
        if !clue.surroundings.is_empty()
            && !is_served_as_written
            && let Some(place) = self.in_a_template(clue, own.as_deref())
        {
            return Some(place);
        }
        let texts = || clue.texts.iter().filter_map(|text| text.lines().next()).filter(|text| !text.trim().is_empty());
        let anywhere = |text: &str| {
            let mut found = self.snapshot.files_containing(&[text], &[]).ok()?;
            found.retain(|path| self.may_make_a_page(path));
            // Of several, the file that has most of the other texts, or is named as the route is.
            let fit = |path: &&String| {
                let source = self.text(path).unwrap_or_default();
                let shared = texts().filter(|text| source.as_str().contains(text)).count();
                let segments = clue.url.iter().flat_map(|url| url.path().split('/'));
                let named = segments.filter(|segment| segment.len() > 2 && path.contains(segment)).count();
                (paths::is_support(path), std::cmp::Reverse(shared + named))
            };
            self.line_with(found.iter().min_by_key(fit)?, text)
        };
        let named = || texts().find_map(|text| self.files.get(text.trim_start_matches("./")));
        let last_resorts = own
            .iter()
            .chain(named())
            .map(String::as_str)
            .chain(LAST_RESORTS)
            .chain(self.files.iter().map(String::as_str).filter(|path| paths::has_extension(path, &["html"])))
            .chain(
                self.files
                    .iter()
                    .map(String::as_str)
                    .filter(|path| !path.starts_with('.') && !paths::is_documentation(path)),
            )
            .chain(self.files.iter().map(String::as_str));
        let in_own = |text: &str| self.line_with(own.as_ref()?, text);
        // A bare tag is in every file, so it is the last clue to be tried.
        let is_telling =
            |text: &&str| !text.strip_prefix('<').is_some_and(|tag| tag.chars().all(char::is_alphanumeric));
        let elsewhere = |text: &str| clue.url.as_ref().and_then(|_| anywhere(text));
        // An app's `index.html` is only a shell, which may have one of the words by chance.
        let is_shell = own.as_ref().and_then(|path| self.text(path)).is_some_and(|page| is_shell(page.as_str()));
        (texts()
            .filter(is_telling)
            .filter(|text| !is_shell || !text.chars().all(char::is_alphanumeric))
            .find_map(in_own))
        .or_else(|| texts().filter(is_telling).find_map(elsewhere))
        .or_else(|| texts().find_map(in_own))
        .or_else(|| texts().find_map(elsewhere))
        .or_else(|| last_resorts.into_iter().find(|path| self.text(path).is_some()).map(|path| (path.to_owned(), 1)))
    }
}
