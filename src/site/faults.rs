//! Something wrong with the running site, on its way to becoming a finding on a source file.

use std::collections::BTreeMap;

use url::Url;

use super::sources::{Clue, Sources};
use crate::checks::Diagnostic;
use crate::review::{Category, Finding, Kind, Layer, Priority};
use crate::text::{name_some, prefix};

pub struct Fault {
    rule: String,
    priority: Priority,
    title: String,
    body: String,
    clue: Clue,
    /// The address that was not there, if that is the fault.
    pub missing: Option<Url>,
}

impl Fault {
    pub fn new(layer: Layer, rule: &str, title: impl AsRef<str>, body: impl Into<String>, clue: Clue) -> Self {
        let mut title = prefix(title.as_ref(), 160).to_owned();
        if let Some(first) = title.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        Self { rule: layer.rule(rule), priority: Priority::P2, title, body: body.into(), clue, missing: None }
    }

    pub fn severe(self) -> Self {
        Self { priority: Priority::P1, ..self }
    }

    pub fn because_missing(self, url: &Url) -> Self {
        Self { missing: Some(url.clone()), ..self }
    }
}

/// One fault that several pages share, as they do a menu, is one finding that names the other places.
pub fn into_diagnostics(faults: Vec<Fault>, sources: &Sources) -> Vec<Diagnostic> {
    let mut alike: BTreeMap<(String, String), Vec<Fault>> = BTreeMap::new();
    for fault in faults {
        alike.entry((fault.rule.clone(), fault.title.clone())).or_default().push(fault);
    }
    let diagnostic = |faults: Vec<Fault>| {
        let mut places: Vec<(String, u32)> = faults.iter().filter_map(|fault| sources.locate(&fault.clue)).collect();
        places.sort();
        places.dedup();
        let Fault { rule, priority, title, mut body, .. } = faults.into_iter().next()?;
        let (path, line) = places.first()?;
        let others: Vec<String> = places[1..].iter().map(|(path, line)| format!("{path}:{line}")).collect();
        if !others.is_empty() {
            body += &format!(" Also at {}.", name_some(&others, 20));
        }
        let finding =
            Finding { body, category: Some(Category::Correctness), ..Finding::new(Kind::Bug, priority, &title, 0.9) };
        Some(Diagnostic::new(&rule, &title, finding.at(path, *line, *line)))
    };
    alike.into_values().filter_map(diagnostic).collect()
}
