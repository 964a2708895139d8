//! Relative links in Markdown that a change breaks.

use std::collections::{BTreeSet, HashMap, HashSet};

use pulldown_cmark::{Event, LinkType, Parser, Tag};
use serde::{Deserialize, Serialize};

use super::Diagnostic;
use super::diagnostic::bug;
use crate::git::{Entry, Text};
use crate::paths;
use crate::review::{Category, Priority};

const MAX_DIAGNOSTICS: usize = 30;

/// A document's relative links. It depends on the document's content alone, so it is cached by blob.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Links {
    /// Each with its line, and without its fragment.
    targets: Vec<(u32, String)>,
    /// A site generator builds this page, and may resolve its links in its own way.
    has_front_matter: bool,
}

/// GitHub resolves links in issue templates from elsewhere, and fixtures may be broken on purpose.
pub fn is_checked(path: &str) -> bool {
    paths::has_extension(path, paths::MARKDOWN)
        && !paths::is_test(path)
        && !paths::is_vendored(path)
        && !path.to_lowercase().contains("template")
}

impl Links {
    pub fn of(text: &Text) -> Self {
        let parser = Parser::new(text.as_str());
        let definitions: Vec<_> =
            parser.reference_definitions().iter().map(|(_, link)| (link.span.start, link.dest.to_string())).collect();
        let inline = parser.into_offset_iter().filter_map(|(event, range)| match event {
            Event::Start(
                Tag::Link { link_type: LinkType::Inline, dest_url, .. }
                | Tag::Image { link_type: LinkType::Inline, dest_url, .. },
            ) => Some((range.end - 1, dest_url.to_string())),
            _ => None,
        });
        let relative = |(offset, url): (usize, String)| {
            let target = url
                .split(['#', '?'])
                .next()
                .filter(|target| !target.is_empty() && !target.contains([':', '{', '$', '<', '\\']))?;
            (!target.starts_with(['/', '@', '~'])).then(|| (text.line_at(offset), target.to_owned()))
        };
        let mut targets: Vec<(u32, String)> = inline.chain(definitions).filter_map(relative).collect();
        targets.sort();
        targets.dedup();
        Self { targets, has_front_matter: matches!(text.line(1), "---" | "+++") }
    }
}

pub struct Document<'a> {
    pub path: &'a str,
    pub links: Links,
    /// Its path and links in the base commit, if the change touches it. A new document has no links there.
    pub before: Option<(&'a str, Links)>,
}

/// Whether a path is a file, a folder, or inside a submodule or a link, in a sorted set of files.
fn exists(files: &BTreeSet<&str>, path: &str) -> bool {
    let folder = format!("{path}/");
    let has_contents =
        files.range::<str, _>((std::ops::Bound::Included(folder.as_str()), std::ops::Bound::Unbounded)).next();
    path.is_empty()
        || has_contents.is_some_and(|file| file.starts_with(&folder))
        || files.contains(path)
        || path.match_indices('/').any(|(slash, _)| files.contains(&path[..slash]))
}

/// `read` gives a document's text, for the replacement line.
pub fn check(
    documents: &[Document],
    head_files: &BTreeSet<&str>,
    entries: &[Entry],
    read: impl Fn(&str) -> Option<Text>,
) -> Vec<Diagnostic> {
    let mut base_files = head_files.clone();
    for entry in entries.iter() {
        _ = base_files.remove(entry.path.as_str());
    }
    base_files.extend(entries.iter().filter(|entry| entry.old.is_some()).map(Entry::base_path));
    let renamed: HashMap<&str, &str> =
        entries.iter().filter_map(|entry| Some((entry.old_path.as_deref()?, entry.path.as_str()))).collect();
    let resolve = |from: &str, target: &str| {
        paths::join(paths::split(from).0, &percent_encoding::percent_decode_str(target).decode_utf8_lossy())
    };

    let broken =
        |document: &Document, old_targets: &HashSet<&str>, line: u32, target: &str| {
            let missing = resolve(document.path, target).filter(|path| !exists(head_files, path))?;
            let old_path = document.before.as_ref().map_or(document.path, |(path, _)| *path);
            let is_new = !old_targets.contains(target);
            let once_worked = resolve(old_path, target).filter(|path| exists(&base_files, path));
            // Other targets may be pages or images that a site's build makes.
            let is_to_a_source = is_checked(&missing) || crate::graph::Language::of_path(&missing).is_some();
            if once_worked.is_none() && !(is_new && is_to_a_source && !document.links.has_front_matter) {
                return None;
            }
            let successor = once_worked
                .as_deref()
                .map(|old| renamed.get(old).copied().unwrap_or(old))
                .filter(|path| exists(head_files, path));
            let body = match successor {
                Some(path) => format!("It leads to `{missing}`, but after this change the file is at `{path}`."),
                None => format!("It leads to `{missing}`, which does not exist after this change."),
            };
            let mut finding =
                bug(Priority::P2, Category::Maintainability, 0.9, format!("The link to `{target}` is broken"), body)
                    .at(document.path, line, line);
            finding.replacement = successor.and_then(|path| {
                let text = read(document.path)?;
                let link = relative_link(paths::split(document.path).0, path);
                (text.line(line).matches(target).count() == 1)
                    .then(|| text.line(line).replace(target, &link.replace(' ', "%20")))
            });
            Some(Diagnostic::new("broken-link", target, finding))
        };
    let all = documents.iter().flat_map(|document| {
        let old_links = document.before.as_ref().map_or(&document.links, |(_, links)| links);
        let old_targets: HashSet<&str> = old_links.targets.iter().map(|(_, target)| target.as_str()).collect();
        document.links.targets.iter().filter_map(move |(line, target)| broken(document, &old_targets, *line, target))
    });
    all.take(MAX_DIAGNOSTICS).collect()
}

fn relative_link(folder: &str, path: &str) -> String {
    let from: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
    let shared = from.iter().zip(path.split('/')).take_while(|(one, other)| *one == other).count();
    std::iter::repeat_n("..", from.len() - shared).chain(path.split('/').skip(shared)).collect::<Vec<_>>().join("/")
}
