//! Finds the source line behind something that the running site shows.

use std::collections::BTreeSet;

use url::Url;

use super::Site;
use crate::error::Result;
use crate::git::{Snapshot, Text};
use crate::paths;
use crate::review::{FileRole, Side};

const LAST_RESORTS: [&str; 2] = ["index.html", "package.json"];

#[derive(Debug, Clone, Default)]
pub struct Clue {
    /// The page or script in which it was seen.
    pub url: Option<Url>,
    pub line: Option<u32>,
    /// The surest first.
    pub texts: Vec<String>,
}

impl Clue {
    pub fn on(url: &Url, texts: Vec<String>) -> Self {
        Self { url: Some(url.clone()), line: None, texts }
    }

    pub fn anywhere(texts: Vec<String>) -> Self {
        Self { texts, ..Self::default() }
    }
}

pub struct Sources<'a> {
    snapshot: &'a Snapshot,
    site: Option<&'a Site>,
    files: BTreeSet<String>,
}

impl<'a> Sources<'a> {
    pub fn new(snapshot: &'a Snapshot, site: &'a Site) -> Result<Self> {
        Ok(Self { site: Some(site), ..Self::without_a_site(snapshot)? })
    }

    pub fn without_a_site(snapshot: &'a Snapshot) -> Result<Self> {
        let files = snapshot.files(Side::Right, &[])?.into_iter().map(|(path, _)| path);
        Ok(Self {
            snapshot,
            site: None,
            files: files.filter(|path| paths::role(path) != FileRole::Credentials).collect(),
        })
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
        let root = self.site.and_then(Site::static_root);
        let exact = served.iter().filter_map(|name| paths::join(root?, name)).find(|path| self.files.contains(path));
        let ends_alike = |name: &String| {
            let found = self.files.iter().filter(|path| *path == name || path.ends_with(&format!("/{name}")));
            found.min_by_key(|path| path.len()).cloned()
        };
        exact.or_else(|| served.iter().find_map(ends_alike))
    }

    /// `None` only if the project has no text file at all.
    pub fn locate(&self, clue: &Clue) -> Option<(String, u32)> {
        let own = clue.url.as_ref().and_then(|url| self.file_at(url));
        if let Some((path, line)) = own.clone().zip(clue.line)
            && self.text(&path).is_some_and(|text| line <= text.line_count())
        {
            return Some((path, line));
        }
        let texts = || clue.texts.iter().filter_map(|text| text.lines().next()).filter(|text| !text.trim().is_empty());
        let anywhere = |text: &str| {
            let mut found = self.snapshot.files_containing(&[text], &[]).ok()?;
            found.retain(|path| self.files.contains(path) && paths::role(path) == FileRole::Source);
            let best = found.iter().min_by_key(|path| paths::is_support(path))?;
            self.line_with(best, text)
        };
        let named = || texts().find_map(|text| self.files.get(text.trim_start_matches("./")));
        let last_resorts = own
            .iter()
            .chain(named())
            .map(String::as_str)
            .chain(LAST_RESORTS)
            .chain(self.files.iter().map(String::as_str));
        (own.as_ref().and_then(|path| texts().find_map(|text| self.line_with(path, text))))
            .or_else(|| if clue.url.is_some() { texts().find_map(anywhere) } else { None })
            .or_else(|| {
                last_resorts.into_iter().find(|path| self.text(path).is_some()).map(|path| (path.to_owned(), 1))
            })
    }
}
