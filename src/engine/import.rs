//! Findings from other tools: JSON Lines, SARIF, rdjson or an export. An import brings no triage, no marks and no coverage.

use std::collections::HashMap;

use serde_json::Value;

use super::exchange::{Export, FORMAT_KEY};
use super::filing::{Desk, Evidence};
use super::{Engine, Opened, SpaceHandle};
use crate::checks::reports::{self, Diagnostic};
use crate::error::{Error, Result};
use crate::git::{Entry as FileEntry, FileDiff, Renames, Snapshot};
use crate::review::{Finding, MOST_FINDINGS, Node, Reviewer};
use crate::store::{Entry, Journal};
use crate::text::digest;

const DEFAULT_REVIEWER: &str = "import";

#[derive(Debug, Default)]
pub struct Imported {
    pub added: usize,
    pub already_there: usize,
    /// A tool's results about code that the change does not touch.
    pub elsewhere: usize,
    /// Each as "line 3: …" or "result 3: …".
    pub problems: Vec<String>,
}

enum Row {
    Finding(Option<Reviewer>, Finding),
    Diagnostic(Diagnostic),
}

impl Engine {
    /// `reviewer` stands for rows that name none, and for a report's tool.
    pub fn import(
        &self,
        opened: &Opened,
        handle: &SpaceHandle,
        file: &[u8],
        reviewer: Option<&Reviewer>,
    ) -> Result<Imported> {
        let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let whole = serde_json::from_slice::<Value>(file);
        if let Some(export) =
            whole.as_ref().ok().filter(|whole| whole.get(FORMAT_KEY).is_some()).map(Export::read).transpose()?
        {
            self.prepare(opened, handle)?;
            return self.import_export(opened, handle, export, reviewer.map_or("ci", Reviewer::name));
        }
        let rows = read_rows(file, whole)?;
        self.prepare(opened, handle)?;
        let space = &handle.review().space;
        let (mut desk, mut changes) = (
            Desk::new(&opened.snapshot, space),
            Changes { snapshot: &opened.snapshot, entries: None, diffs: HashMap::new() },
        );
        let (mut imported, mut nodes) = (Imported::default(), Vec::new());
        for (place, row) in rows {
            let named = match row {
                Ok(Row::Finding(own, finding)) => Ok((own.or(reviewer.cloned()), finding)),
                Ok(Row::Diagnostic(diagnostic)) => {
                    let tool = reviewer.cloned().or_else(|| Reviewer::outside(diagnostic.tool.as_ref()?).ok());
                    let Some(finding) = changes.keep(diagnostic)? else {
                        imported.elsewhere += 1;
                        continue;
                    };
                    Ok((tool, finding))
                }
                Err(problem) => Err(problem),
            };
            match named.and_then(|(name, finding)| {
                desk.admit(name.map_or_else(|| Reviewer::outside(DEFAULT_REVIEWER), Ok)?, finding, Evidence::Optional)
            }) {
                Ok(node) => {
                    let written = digest(16, [&node.finding.title, &node.finding.place().unwrap_or_default()]);
                    nodes.push(Node { matched: Some(written), ..node })
                }
                Err(problem) => imported.problems.push(format!("{place}: {problem}")),
            }
        }
        handle.file_imported(nodes, imported)
    }
}

impl SpaceHandle {
    pub(super) fn file_imported(&self, mut nodes: Vec<Node>, mut imported: Imported) -> Result<Imported> {
        let total = nodes.len();
        imported.added = self.change(DEFAULT_REVIEWER, "findings were imported", |space, extras| {
            // The same file, imported again after a push, describes findings that have been carried over.
            nodes.retain(|node| !space.nodes.contains_key(&node.id));
            let mut carried: Vec<&Node> = space.nodes.values().map(AsRef::as_ref).collect();
            carried.retain(|node| node.round < space.meta.round && node.closing().is_none());
            // Each stands for one row: the one that it was written as, or else one about the same lines.
            for name in [|node: &Node| node.matched.clone(), |node: &Node| Some(node.fingerprint.clone())] {
                let key = |node: &Node| {
                    Some((name(node)?, node.reviewer.clone(), node.finding.priority, node.finding.body.clone()))
                };
                let mut waiting: HashMap<_, Vec<&Node>> = HashMap::new();
                carried.drain(..).for_each(|node| waiting.entry(key(node)).or_default().push(node));
                nodes.retain(|node| key(node).and_then(|key| waiting.get_mut(&Some(key))?.pop()).is_none());
                carried.extend(waiting.into_values().flatten());
            }
            check_room(space.nodes.len() + nodes.len())?;
            let entry = |node: &Node| {
                (
                    Journal::Stream(node.reviewer.to_string()),
                    Entry::now(node.reviewer.name(), "imported", &node.finding.title),
                )
            };
            extras.entries.extend(nodes.iter().map(entry));
            Ok(space.file(nodes))
        })?;
        imported.already_there += total - imported.added;
        self.recall()?;
        Ok(imported)
    }
}

fn check_room(findings: usize) -> Result<()> {
    let cause = format!("that makes more than {MOST_FINDINGS} findings in one review");
    if findings > MOST_FINDINGS {
        Err(Error::new(cause, "Filter the tool's output first. Nothing was imported."))
    } else {
        Ok(())
    }
}

/// Each row with its place in the file.
fn read_rows(file: &[u8], whole: serde_json::Result<Value>) -> Result<Vec<(String, Result<Row, String>)>> {
    if let Some(results) = whole.as_ref().ok().and_then(reports::read) {
        return Ok((1..)
            .zip(results)
            .map(|(number, result)| (format!("result {number}"), result.map(Row::Diagnostic)))
            .collect());
    }
    let lines = || (1..).zip(file.split(|byte| *byte == b'\n')).filter(|(_, line)| !line.trim_ascii().is_empty());
    if lines().next().is_some_and(|(_, first)| matches!(first.trim_ascii(), b"{" | b"[")) {
        let cause = whole.map_or_else(
            |error| format!("the file is not valid JSON: {error}"),
            |_| "the file is JSON, but neither SARIF nor rdjson nor an export".to_owned(),
        );
        return Err(Error::new(cause, "Give a whole report, or one finding per line."));
    }
    check_room(lines().count())?;
    Ok(lines().map(|(number, line): (usize, _)| (format!("line {number}"), read_line(line))).collect())
}

fn read_line(line: &[u8]) -> Result<Row, String> {
    let text = str::from_utf8(line).ok().filter(|text| !text.contains('\0')).ok_or("it is not UTF-8 text")?;
    let value: Value =
        serde_json::from_str(text).map_err(|error| format!("it is not JSON (at column {})", error.column()))?;
    if !value.is_object() {
        return Err("it is not a JSON object; write one finding per line".to_owned());
    }
    if let Some(diagnostic) =
        reports::read(&value).filter(|results| results.len() == 1).and_then(|mut results| results.pop())
    {
        return diagnostic.map(Row::Diagnostic);
    }
    let reviewer = match &value["reviewer"] {
        Value::String(name) => Some(Reviewer::outside(name)?),
        Value::Null => None,
        _ => return Err("`reviewer` must be a string".to_owned()),
    };
    Ok(Row::Finding(reviewer, serde_path_to_error::deserialize(&value).map_err(|error| error.to_string())?))
}

/// The changed files, read when a report first needs them.
struct Changes<'a> {
    snapshot: &'a Snapshot,
    entries: Option<HashMap<String, FileEntry>>,
    /// Each with its added lines.
    diffs: HashMap<String, (FileDiff, Vec<u32>)>,
}

impl Changes<'_> {
    /// The diagnostic as a finding, if it is about a line that the change adds or about a changed file as a whole.
    fn keep(&mut self, mut diagnostic: Diagnostic) -> Result<Option<Finding>> {
        if self.entries.is_none() {
            self.entries = Some(
                self.snapshot.entries(Renames::Find)?.into_iter().map(|entry| (entry.path.clone(), entry)).collect(),
            );
        }
        let written = diagnostic.finding.path.take().unwrap_or_default().replace('\\', "/");
        // A tool that ran elsewhere gives absolute paths; the longest ending that is a file here is the one meant.
        let is_absolute = written.starts_with('/') || written.contains(":/");
        let endings = written.match_indices('/').map(|(slash, _)| &written[slash + 1..]).filter(|_| is_absolute);
        let mut names = [written.trim_start_matches("./")].into_iter().chain(endings);
        let path =
            names.find(|name| self.snapshot.find(crate::review::Side::Right, name).is_ok_and(|blob| blob.is_some()));
        let Some(entry) = path.and_then(|path| self.entries.as_ref()?.get(path)) else { return Ok(None) };
        if !self.diffs.contains_key(&entry.path) {
            let diff = self.snapshot.diff(entry)?;
            self.diffs.insert(entry.path.clone(), (diff.clone(), diff.added_lines().collect()));
        }
        let (diff, added) = &self.diffs[&entry.path];
        diagnostic.finding.path = Some(entry.path.clone());
        let touches = |start: u32| {
            let end = diagnostic.finding.end_line.unwrap_or(start).max(start);
            added.get(added.partition_point(|line| *line < start)).is_some_and(|line| *line <= end)
        };
        Ok(diagnostic.finding.start_line.is_none_or(touches).then(|| diagnostic.into_finding(&diff.new)))
    }
}
