//! Something wrong with the running site, on its way to becoming a finding on a source file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use url::Url;

use super::sources::{Clue, Place, Sources};
use super::traces::Trace;
use crate::checks::Diagnostic;
use crate::paths;
use crate::review::{Category, Finding, Kind, Layer, Priority};
use crate::text::{name_some, prefix, words};

const MIN_PICTURES_OF_A_FOLDER: usize = 3;

/// A PNG.
pub type Picture = Arc<Vec<u8>>;

pub struct Fault {
    rule: String,
    priority: Priority,
    pub title: String,
    pub body: String,
    pub clue: Clue,
    /// The address that was not there, if that is the fault.
    pub missing: Option<Url>,
    /// It is no fault if the project's own files have this text.
    pub unless_written: Option<String>,
    /// It is a fault only if they have this text.
    pub if_written: Option<String>,
    pub picture: Option<Picture>,
    /// Faults at one line are one only if they share a title or one of these, such as the column.
    pub marks: Vec<String>,
}

impl Fault {
    pub fn new(layer: Layer, rule: &str, title: impl AsRef<str>, body: impl Into<String>, clue: Clue) -> Self {
        let mut title = prefix(title.as_ref(), 160).to_owned();
        if let Some(first) = title.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        Self {
            rule: layer.rule(rule),
            priority: Priority::P2,
            title,
            body: body.into(),
            clue,
            missing: None,
            unless_written: None,
            if_written: None,
            picture: None,
            marks: Vec::new(),
        }
    }

    pub fn severe(self) -> Self {
        Self { priority: Priority::P1, ..self }
    }

    pub fn because_missing(self, url: &Url) -> Self {
        Self { missing: Some(url.clone()), ..self }
    }

    /// Takes the picture of a fault that is about the same address.
    pub fn with_picture_from(self, others: &[Fault]) -> Self {
        let mut same = others.iter().filter(|other| other.missing.is_some() && other.missing == self.missing);
        Self { picture: same.find_map(|other| other.picture.clone()), ..self }
    }

    /// Points at the server's code instead of at what asked for it.
    pub fn caused_by(mut self, trace: Option<&Trace>) -> Self {
        if let Some(trace) = trace {
            self.body += &format!(" The server says: {}", prefix(&trace.message, 300));
            self.marks.push(without_records(&trace.message, self.missing.as_ref()));
            // A framework may fail in its own code, over a name in the project's.
            if let Some(name) = trace.message.split('\'').nth(1) {
                self.clue.texts.splice(..0, [format!("'{name}'"), format!("\"{name}\"")]);
            }
            self.clue.places = trace.places.iter().map(|(path, line)| Place::Named(path.clone(), *line)).collect();
        }
        self
    }
}

/// A server's message without the numbers and the parts of the address by which one record differs from the next.
fn without_records(message: &str, address: Option<&Url>) -> String {
    let asked_for: Vec<&str> = address.into_iter().flat_map(|url| words(url.as_str())).collect();
    let is_fixed = |word: &&str| !asked_for.contains(word) && !word.contains(|letter: char| letter.is_ascii_digit());
    words(message).filter(is_fixed).collect::<Vec<_>>().join(" ")
}

/// Splits the faults of one line into those that are really the same.
fn tell_apart(faults: Vec<Fault>) -> Vec<Vec<Fault>> {
    let mut groups: Vec<Vec<Fault>> = Vec::new();
    for fault in faults {
        let is_same =
            |other: &Fault| other.title == fault.title || other.marks.iter().any(|mark| fault.marks.contains(mark));
        let mut joined: Vec<Fault> = groups.extract_if(.., |group| group.iter().any(is_same)).flatten().collect();
        joined.push(fault);
        groups.push(joined);
    }
    groups.sort_by_cached_key(|group| group.iter().map(|fault| fault.title.clone()).min());
    groups
}

/// A template that has the wrong folder loses the picture of every record. One title makes those one finding.
pub fn join_pictures_by_folder(faults: &mut [Fault]) {
    let is_picture = |url: &&Url| mime_guess::from_path(url.path()).iter().any(|kind| kind.type_() == "image");
    let mut by_folder: BTreeMap<String, Vec<&mut Fault>> = BTreeMap::new();
    for fault in faults {
        if let Some(url) = fault.missing.as_ref().filter(is_picture) {
            by_folder.entry(paths::split(url.path()).0.to_owned()).or_default().push(fault);
        }
    }
    for (folder, alike) in by_folder {
        let files: BTreeSet<&Url> = alike.iter().filter_map(|fault| fault.missing.as_ref()).collect();
        if files.len() < MIN_PICTURES_OF_A_FOLDER || folder.is_empty() {
            continue;
        }
        let rule = alike.iter().map(|fault| fault.rule.clone()).max().unwrap_or_default();
        for fault in alike {
            fault.rule.clone_from(&rule);
            fault.title = format!("The pictures in {folder}/ do not load");
            fault.clue.texts.truncate(2);
            fault.clue.texts.push(format!("{}/", paths::split(&folder).1));
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    /// The line that fails, whatever leads there.
    Cause(String, u32),
    Wording {
        rule: String,
        title: String,
    },
}

/// One fault that several pages share, as they do a menu, is one finding that names the other places.
pub fn into_diagnostics(faults: Vec<Fault>, sources: &Sources) -> Vec<(Diagnostic, Option<Picture>)> {
    let mut alike: BTreeMap<Identity, Vec<Fault>> = BTreeMap::new();
    for fault in faults {
        if fault.unless_written.as_ref().is_some_and(|text| sources.have(text))
            || fault.if_written.as_ref().is_some_and(|text| !sources.have(text))
        {
            continue;
        }
        let identity = match sources.cause(&fault.clue) {
            Some((path, line)) => Identity::Cause(path, line),
            None => Identity::Wording { rule: fault.rule.clone(), title: fault.title.clone() },
        };
        alike.entry(identity).or_default().push(fault);
    }
    alike.into_values().flat_map(tell_apart).filter_map(|faults| merge(faults, sources)).collect()
}

fn merge(mut faults: Vec<Fault>, sources: &Sources) -> Option<(Diagnostic, Option<Picture>)> {
    // Tabs finish in any order, and the finding must not depend on it.
    faults.sort_by_cached_key(|fault| (fault.priority, fault.title.clone(), fault.body.len(), fault.body.clone()));
    let mut places: Vec<(String, u32)> = faults.iter().filter_map(|fault| sources.locate(&fault.clue)).collect();
    places.sort();
    places.dedup();
    let picture = faults.iter().find_map(|fault| fault.picture.clone());
    let Fault { rule, priority, title, mut body, .. } = faults.into_iter().next()?;
    let ((path, line), others) = places.split_first()?;
    if !others.is_empty() {
        let others: Vec<String> = others.iter().map(|(path, line)| format!("{path}:{line}")).collect();
        body += &format!(" Also at {}.", name_some(&others, 20));
    }
    let finding =
        Finding { body, category: Some(Category::Correctness), ..Finding::new(Kind::Bug, priority, &title, 0.9) };
    Some((Diagnostic::new(&rule, &title, finding.at(path, *line, *line)), picture))
}
