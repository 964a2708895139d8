//! The `apiContract` axis: OpenAPI descriptions and exported signatures, base against head.
//!
//! Each break becomes a finding, and the axis fails for as long as one is open. Dismissing it accepts the break.

mod access;
mod changes;
mod difference;
mod document;
mod kind;
mod limits;
mod operation;
mod schemas;
mod shape;
mod values;

use std::collections::BTreeSet;

use changes::Changed;
use difference::Effect;
use document::{Document, Unreadable};
use serde::{Deserialize, Serialize};

use super::Diagnostic;
use super::diagnostic::bug;
use crate::error::Result;
use crate::git::{Entry, FileDiff, Snapshot};
use crate::graph::{Impact, Visibility};
use crate::paths;
use crate::review::{API_BREAK, API_UNREADABLE, Axis, AxisName, AxisResult, Category, Finding, Priority, Side};
use crate::text::{count, name_some, prefix};

/// Past this many, the broken operations of one description share a finding.
const MAX_FINDINGS: usize = 20;
const DATA_FILES: [&str; 3] = ["json", "yaml", "yml"];

/// What a changed file may have to do with an API description.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Relevance {
    None,
    /// It looks like a piece that a description could refer to.
    Piece,
    Description,
}

fn has_key(text: &str, key: &str, value_fits: impl Fn(&str) -> bool) -> bool {
    let is_key = |(at, _): (usize, &str)| {
        let value = text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':');
        value.is_some_and(|value| value_fits(value.trim_start_matches(['"', '\'', ' '])))
    };
    text.match_indices(key).any(is_key)
}

fn declares_a_version(text: &str) -> bool {
    has_key(text, "openapi", |version| version.starts_with('3'))
        || has_key(text, "swagger", |version| version.starts_with('2'))
}

pub fn relevance(path: &str, diff: &FileDiff) -> Relevance {
    let either = |holds: &dyn Fn(&str) -> bool| holds(diff.old.as_str()) || holds(diff.new.as_str());
    let is_named_so = ["openapi", "swagger"].contains(&paths::without_extension(paths::split(path).1));
    if !paths::has_extension(path, &DATA_FILES)
        || path.starts_with(".github/")
        || path.ends_with("package.json")
        || paths::role(path).is_folded()
    {
        Relevance::None
    } else if is_named_so || either(&declares_a_version) {
        Relevance::Description
    } else if either(&|text| {
        ["type", "$ref", "schema", "enum", "responses"].iter().any(|key| has_key(text, key, |_| true))
    }) {
        Relevance::Piece
    } else {
        Relevance::None
    }
}

#[derive(Default)]
pub struct Descriptions {
    pub diagnostics: Vec<Diagnostic>,
    compared: usize,
    /// Changes that trouble strict clients only.
    warnings: Vec<String>,
}

pub fn compare_descriptions(snapshot: &Snapshot, changed: &[(&Entry, Relevance)]) -> Result<Descriptions> {
    let of_kind = |wanted| changed.iter().filter(move |(_, relevance)| *relevance == wanted).map(|(entry, _)| *entry);
    let mut roots: BTreeSet<(String, String)> =
        of_kind(Relevance::Description).map(|entry| (entry.base_path().to_owned(), entry.path.clone())).collect();
    if of_kind(Relevance::Piece).next().is_some() {
        snapshot.prefetch_where(|path| paths::has_extension(path, &DATA_FILES));
        let globs = DATA_FILES.map(|extension| format!(":(icase)*.{extension}"));
        for path in snapshot.files_containing(&["openapi", "swagger"], &globs.each_ref().map(String::as_str))? {
            let is_unchanged = !changed.iter().any(|(entry, _)| entry.path == path);
            if is_unchanged && snapshot.text(Side::Right, &path)?.is_some_and(|text| declares_a_version(text.as_str()))
            {
                roots.insert((path.clone(), path));
            }
        }
    }
    let mut result = Descriptions::default();
    for (old_path, path) in &roots {
        let old = Document::load(snapshot, Side::Left, old_path);
        let mut old = old.filter(|old| !old.is_something_else());
        let mut new = Document::load(snapshot, Side::Right, path);
        let is_description = new.as_ref().is_some_and(|new| !new.is_something_else());
        if let (Some(old), Some(new)) = (&mut old, &mut new) {
            old.note_counterpart(new);
            new.note_counterpart(old);
        }
        let is_touched = old.iter().chain(&new).any(|document| {
            changed.iter().any(|(entry, _)| document.includes(&entry.path) || document.includes(entry.base_path()))
        });
        if is_touched && (old.is_some() || is_description) {
            result.compared += 1;
            if let Err(why) = result.compare(path, old.as_ref(), new.as_ref()) {
                let body = format!(
                    "{}. Until it can be read, nobody can tell whether this change breaks the API's clients.",
                    prefix(&why, 400)
                );
                let title = "The API description could not be compared with its base";
                result.diagnostics.push(not_compared(path, new.as_ref(), title, body));
            }
        }
    }
    Ok(result)
}

/// It holds the verdict. Dismissing it covers this version of the description only.
fn not_compared(path: &str, new: Option<&Document>, title: &str, body: String) -> Diagnostic {
    let finding = Finding::new(crate::review::Kind::Question, Priority::P2, title, 0.95);
    let version = new.map(|new| new.blobs.join(" ")).unwrap_or_default();
    Diagnostic::new(API_UNREADABLE, &version, Finding { body, path: Some(path.to_owned()), ..finding })
}

impl Descriptions {
    fn compare(&mut self, path: &str, old: Option<&Document>, new: Option<&Document>) -> Result<(), Unreadable> {
        let changed = changes::compare(old.map(Document::root).transpose()?, new.map(Document::root).transpose()?)?;
        let name = |operation: &Changed| format!("{} {}", operation.method.to_uppercase(), operation.path);
        let mut broken = Vec::new();
        let mut unknown = Vec::new();
        for operation in &changed {
            if operation.with_effect(Effect::Break).next().is_some() {
                broken.push(operation);
            } else if let Some(warning) = operation.with_effect(Effect::Warning).next() {
                self.warnings.push(format!("{} ({warning})", name(operation)));
            }
            for sentence in operation.with_effect(Effect::Unknown) {
                unknown.push(format!("- `{}`: {sentence}.", name(operation)));
            }
        }
        if !unknown.is_empty() {
            let body = format!("Check by hand whether clients of the base version still work:\n{}", unknown.join("\n"));
            self.diagnostics.push(not_compared(path, new, "Some changes to the API could not be compared", body));
        }
        let (each, rest) = broken.split_at(broken.len().min(MAX_FINDINGS - 1));
        for operations in each.chunks(1).chain((!rest.is_empty()).then_some(rest)) {
            let first = operations[0];
            let label = |operation: &Changed| {
                if operations.len() > 1 { format!("`{}`: ", name(operation)) } else { String::new() }
            };
            let breaks = operations.iter().flat_map(|operation| {
                operation.with_effect(Effect::Break).map(|sentence| format!("- {}{sentence}.", label(operation)))
            });
            let body =
                format!("Clients written for the base version will fail:\n{}", breaks.collect::<Vec<_>>().join("\n"));
            let title = match operations.len() {
                1 => format!("Breaking change to `{}`", name(first)),
                many => format!("Breaking changes to {}", count(many, "more operation")),
            };
            let (side, document) = if first.is_removed { (Side::Left, old) } else { (Side::Right, new) };
            let line = document.map_or(1, |document| document.line_of(&[first.path, first.method]));
            let finding = Finding {
                side: Some(side),
                ..bug(Priority::P2, Category::Correctness, 0.95, &title, &body).at(path, line, line)
            };
            self.diagnostics.push(Diagnostic::new(API_BREAK, &format!("{title} {body}"), finding));
        }
        Ok(())
    }

    /// The axis as it stands apart from its findings. `unseen` are the changed source files that are not in the graph.
    pub fn axis(&self, impact: &Impact, unseen: &[&str]) -> Axis {
        let code = || impact.files.iter().filter(|file| !paths::is_support(&file.source.path));
        let moved: BTreeSet<_> =
            code().flat_map(|file| &file.added).map(|id| impact.graph.definition(*id).identity()).collect();
        let gone = code().flat_map(|file| &file.removed).filter(|old| !moved.contains(&old.identity()));
        let resigned = code().flat_map(|file| &file.resigned).map(|(_, old)| old);
        let exported: BTreeSet<String> = gone
            .chain(resigned)
            .filter(|old| old.visibility == Visibility::Exported && !old.is_test)
            .map(|old| old.full_name())
            .collect();
        let signatures = (!exported.is_empty())
            .then(|| format!("exported names changed or removed: {}", name_some(&Vec::from_iter(exported), 5)));
        let warnings: Vec<String> =
            signatures.into_iter().chain((!self.warnings.is_empty()).then(|| name_some(&self.warnings, 3))).collect();
        let (result, detail) = match (warnings.is_empty(), unseen) {
            (_, [_, ..]) if self.compared == 0 => {
                let result = if impact.files.is_empty() { AxisResult::Unavailable } else { AxisResult::Partial };
                (
                    result,
                    warnings
                        .into_iter()
                        .chain([format!("the code graph lacks {}", name_some(unseen, 3))])
                        .collect::<Vec<_>>()
                        .join("; "),
                )
            }
            (false, _) => (AxisResult::Warn, warnings.join("; ")),
            (true, _) => (AxisResult::Pass, "nothing that clients rely on has changed".to_owned()),
        };
        Axis { name: AxisName::ApiContract, result, gated: self.compared > 0, detail }
    }
}
