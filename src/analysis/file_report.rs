//! What can be learnt from one changed file alone. It is cached, so a push pays only for the files that it touches.

use serde::{Deserialize, Serialize};

use super::AnalysisContext;
use super::indexing::language_of;
use super::project::ProjectRules;
use crate::checks::api::Relevance;
use crate::checks::dependencies::Comparison;
use crate::checks::{self, Diagnostic};
use crate::error::{Error, Result};
use crate::git::{Blob, Content, Entry, FileDiff, LineKind};
use crate::graph::{self, ChangedLines, Edit, Language, Parsed, Pattern, Symbols};
use crate::review::{ChangedFile, FileRole, PartKey, Word};

#[derive(Serialize, Deserialize)]
pub struct FileReport {
    pub file: ChangedFile,
    pub lines: ChangedLines,
    pub edit: Edit,
    /// What the file defined and imported in the base, if the graph can read that.
    pub before: Option<Symbols>,
    /// By [`checks::line_hash`].
    pub removed_lines: Vec<u32>,
    pub api: Relevance,
    /// As JSON: a finding reads its fields leniently, which takes a format that describes itself.
    diagnostics: Vec<String>,
}

impl FileReport {
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.diagnostics.iter().map(|json| serde_json::from_str(json).expect("this build wrote it"))
    }
}

impl AnalysisContext {
    pub(super) fn report_on(&self, entry: &Entry, role: FileRole, project: &ProjectRules) -> Result<FileReport> {
        self.check_cancelled()?;
        // Its one part can be read by nobody, so coverage holds the verdict while the rest is reviewed.
        let unreadable = |error: Error| FileReport {
            file: changed_file(entry, role, (0, 0), vec![error.cause], vec![PartKey("unreadable".to_owned())]),
            lines: ChangedLines::default(),
            edit: Edit::default(),
            before: None,
            removed_lines: Vec::new(),
            api: Relevance::None,
            diagnostics: Vec::new(),
        };
        Ok(self.read_report(entry, role, project).unwrap_or_else(unreadable))
    }

    fn read_report(&self, entry: &Entry, role: FileRole, project: &ProjectRules) -> Result<FileReport> {
        let old = version(entry.old);
        let new = version(entry.new);
        self.cache.get_or(
            &["facts", &entry.path, entry.base_path(), &old, &new, role.as_str(), &project.digest],
            || {
                let diff = self.snapshot.diff(entry)?;
                let language = if role == FileRole::Source { Language::of_path(&entry.path) } else { None };
                let (parsed, before) =
                    if language.is_some() { self.parse_versions(entry, &diff, project) } else { (None, None) };
                let removed = diff.lines().filter(|line| language.is_some() && line.kind() == LineKind::Removed);
                let mut diagnostics = match &diff.cells {
                    Some(cells) => checks::notebook::check(entry, &cells.old, &cells.new, &project.rules)?,
                    None => checks::check_file(&entry.path, &diff, parsed.as_ref(), &project.rules),
                };
                let counts = (diff.count(LineKind::Added), diff.count(LineKind::Removed));
                let mut file = changed_file(entry, role, counts, diff.notes.clone(), diff.parts());
                diagnostics.extend(self.examine(entry, &diff, &mut file)?);
                let is_source = role == FileRole::Source;
                let lines = if is_source { ChangedLines::of(&entry.path, &diff) } else { ChangedLines::default() };
                Ok(FileReport {
                    file,
                    edit: if is_source { Edit::of(&entry.path, &diff, &lines) } else { Edit::default() },
                    lines,
                    before,
                    removed_lines: removed.filter_map(|line| checks::line_hash(diff.content(line))).collect(),
                    api: checks::api::relevance(&entry.path, &diff),
                    diagnostics: diagnostics
                        .iter()
                        .map(|diagnostic| serde_json::to_string(diagnostic).expect("a diagnostic serializes"))
                        .collect(),
                })
            },
        )
    }

    /// The new version's tree, if a rule needs it, and the symbols of the old version.
    fn parse_versions<'a>(
        &self,
        entry: &Entry,
        diff: &'a FileDiff,
        project: &ProjectRules,
    ) -> (Option<Parsed<'a>>, Option<Symbols>) {
        let text = diff.new.as_str();
        let mut parsed = None;
        let mut after = None;
        // A diff has no text for a side that is binary or too large.
        if !text.is_empty()
            && let Some(blob) = entry.new
            && let Some(language) = language_of(&entry.path, &blob)
        {
            parsed = if diff.hunks.is_empty() { None } else { project.rules.parse(&entry.path, text, language) };
            let symbols = match &parsed {
                Some(parsed) => parsed.as_ref().map(Parsed::symbols).map_err(|why| *why),
                None => graph::symbols_only(language, text),
            };
            self.keep_symbols(language, &blob, &symbols);
            after = symbols.ok().map(|symbols| (language, symbols));
        }
        let before = entry.old.and_then(|blob| language_of(entry.base_path(), &blob)).and_then(|language| {
            let after = after.as_ref().filter(|(own, _)| own.id() == language.id());
            graph::earlier_symbols(language, diff, after.map(|(_, symbols)| symbols)).ok()
        });
        (parsed.and_then(Result::ok), before)
    }

    /// The mechanical edit that is all of a file's change, if there is one.
    pub(super) fn pattern(&self, entry: &Entry) -> Option<Pattern> {
        self.check_cancelled().ok()?;
        let name = ["pattern", &entry.path, &version(entry.old), &version(entry.new)];
        self.cache.get_or(&name, || Ok(Pattern::of(&entry.path, &self.snapshot.diff(entry)?))).ok()?
    }

    /// Finds out whether a lock file or an image is what its name says.
    fn examine(&self, entry: &Entry, diff: &FileDiff, file: &mut ChangedFile) -> Result<Vec<Diagnostic>> {
        file.is_binary = diff.is_binary;
        let mut diagnostics = Vec::new();
        let outcome = match (file.role, entry.new) {
            (FileRole::Lock, _) => {
                let Some(comparison) = Comparison::of(entry, diff) else { return Ok(diagnostics) };
                diagnostics = comparison.diagnostics();
                comparison.table().map(drop)
            }
            (FileRole::Image, None) if diff.is_opaque => Ok(()),
            (FileRole::Image, Some(blob)) if matches!(self.snapshot.content(&blob)?, Content::Binary { .. }) => {
                checks::images::examine(&self.snapshot.bytes(&blob)?).map_err(str::to_owned)
            }
            _ => return Ok(diagnostics),
        };
        match outcome {
            Ok(()) => file.is_examined = true,
            Err(why) => file.notes.push(crate::redact::mask(&why).into_owned()),
        }
        Ok(diagnostics)
    }
}

fn version(blob: Option<Blob>) -> String {
    blob.map(|blob| format!("{} {:?}", blob.id(), blob.mode)).unwrap_or_default()
}

fn changed_file(
    entry: &Entry,
    role: FileRole,
    (added, removed): (u32, u32),
    notes: Vec<String>,
    parts: Vec<PartKey>,
) -> ChangedFile {
    ChangedFile {
        path: entry.path.clone(),
        old_path: entry.old_path.clone(),
        status: entry.status(),
        role,
        added,
        removed,
        notes,
        parts,
        is_examined: false,
        is_binary: false,
    }
}
