//! Everything that can be learnt about a change without a model.

mod cache;
mod credentials;
mod edits;
mod file_report;
mod history;
mod indexing;
mod lens;
mod masked_file;
pub mod navigation;
mod outline;
mod project;
mod repository_search;

pub use credentials::{learn_credentials, learn_private_credentials};
pub use edits::{Edited, EditedLines};
pub use indexing::Indexing;
pub use lens::Lens;
pub use masked_file::MaskedFile;
pub use navigation::{Place, Related, Relation, Scope};
pub use outline::Outline;
pub use repository_search::{LineHistory, Matches};

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub use project::repository_config;
use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use self::cache::Cache;
use self::file_report::FileReport;
use crate::checks::links::{Document, Links};
use crate::checks::{self, Diagnostic, Undecided};
use crate::error::{Error, Result, cancelled};
use crate::git::{Blob, Entry, Renames, Snapshot};
use crate::graph::{self, ChangedSource, Edit, Graph, Impact, Language, PassedOver, SourceFile};
use crate::paths;
use crate::resources::release_freed_memory;
use crate::review::{Change, ChangedFile, FileRole, Side};
use crate::store::Store;
use crate::text::name_some;

#[derive(Clone)]
pub struct Analysis {
    pub change: Change,
    pub diagnostics: Vec<Diagnostic>,
    /// Why some of the checks could not run.
    pub unchecked: Option<Error>,
    pub undecided: Undecided,
}

/// What every step of the analysis works with. A graph keeps it, to parse files when they are needed.
struct AnalysisContext {
    snapshot: Snapshot,
    cache: Cache,
    cancel: CancellationToken,
}

impl AnalysisContext {
    fn new(store: &Arc<Store>, snapshot: &Snapshot, cancel: &CancellationToken) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { snapshot: snapshot.clone(), cache: Cache::open(store)?, cancel: cancel.clone() }))
    }

    fn check_cancelled(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(cancelled()) } else { Ok(()) }
    }
}

/// The head's graph, in the languages of the changed files.
pub fn code_graph(store: &Arc<Store>, snapshot: &Snapshot, change: &Change) -> Result<Graph> {
    let context = AnalysisContext::new(store, snapshot, &CancellationToken::new())?;
    let changed = change.files.iter().map(|file| file.path.as_str());
    let (graph, _) = context.index(&snapshot.files(Side::Right, &[])?, changed, Indexing::AsNeeded)?;
    // If this fails, the next caller is only slower.
    _ = context.cache.finish();
    Ok(graph)
}

pub fn analyse(
    store: &Arc<Store>,
    snapshot: &Snapshot,
    cancel: &CancellationToken,
    indexing: Indexing,
) -> Result<Analysis> {
    let context = AnalysisContext::new(store, snapshot, cancel)?;
    let (entries, (tree, project)) = rayon::join(
        || snapshot.entries(Renames::Find),
        || (snapshot.files(Side::Right, &[]), project::rules(snapshot)),
    );
    let entries = entries?;
    let tree = tree?;
    snapshot.prefetch(entries.iter().flat_map(|entry| [entry.old, entry.new]).flatten());
    let marked = snapshot.marked_generated(&entries.iter().map(|entry| entry.path.as_str()).collect::<Vec<_>>())?;
    let examine = |entry: &Entry| context.report_on(entry, role(entry, marked.contains(&entry.path)), &project);
    let mut reports: Vec<FileReport> = entries.par_iter().map(examine).collect::<Result<_>>()?;
    release_freed_memory();

    let (graph, passed_over) = context.index(&tree, entries.iter().map(|entry| entry.path.as_str()), indexing)?;
    let has_errors = |path: &str| graph.find_file(path).is_some_and(|file| graph.file(file).symbols.has_errors);
    let mut undecided = Undecided::default();
    for FileReport { file, before, .. } in &reports {
        if has_errors(&file.path) || passed_over.contains_key(&file.path) {
            undecided.add(&file.path, before.as_ref());
        }
    }
    let is_read =
        |report: &FileReport| report.file.role == FileRole::Source && !passed_over.contains_key(&report.file.path);
    let sources = entries
        .iter()
        .zip(&mut reports)
        .filter(|(entry, report)| is_read(report) && Language::of_path(&entry.path).is_some());
    let sources = sources.map(|(entry, report)| {
        let before = Language::of_path(entry.base_path()).zip(report.before.take());
        let before = before.map(|(language, symbols)| SourceFile::new(entry.base_path(), language, symbols));
        ChangedSource { path: entry.path.clone(), before, lines: std::mem::take(&mut report.lines) }
    });
    let impact = Impact::new(&graph, sources.collect());
    release_freed_memory();

    let removed_lines: HashSet<u32> = reports.iter().flat_map(|report| report.removed_lines.iter().copied()).collect();
    let mut diagnostics: Vec<Diagnostic> = reports
        .iter()
        .flat_map(FileReport::diagnostics)
        .filter(|diagnostic| diagnostic.unless_moved.is_none_or(|line| !removed_lines.contains(&line)))
        .collect();
    let relevant: Vec<_> = entries.iter().zip(reports.iter().map(|report| report.api)).collect();
    let (files, edits): (Vec<ChangedFile>, Vec<Edit>) =
        reports.into_iter().map(|report| (report.file, report.edit)).unzip();
    let cohorts = || {
        let commits = snapshot.commits().unwrap_or_default();
        let subjects: Vec<&str> = commits.iter().map(|commit| commit.subject.as_str()).collect();
        let pattern = |path: &str| context.pattern(entry_at(&entries, path)?);
        graph::cohorts(&impact, &files, &edits, &subjects.join("\n"), pattern)
    };
    let in_history = || context.secrets_in_history(&entries, &diagnostics);
    let ((by_symbols, cohorts), (descriptions, by_links, in_history)) = rayon::join(
        || rayon::join(|| checks::symbols::check(&impact, snapshot), cohorts),
        || {
            (
                checks::api::compare_descriptions(snapshot, &relevant),
                context.broken_links(&tree, &entries),
                in_history(),
            )
        },
    );
    let descriptions = descriptions?;

    let code = || files.iter().filter(|file| file.role == FileRole::Source).map(|file| file.path.as_str());
    let unseen: Vec<&str> = code()
        .filter(|path| {
            (passed_over.contains_key(*path) || paths::language_without_graph(path).is_some())
                && !paths::is_support(path)
        })
        .collect();
    let measured = vec![descriptions.axis(&impact, &unseen), checks::test_gap::axis(&impact, &unseen)];
    diagnostics.extend([by_symbols?, by_links?, descriptions.diagnostics].concat());
    let unchecked = project.problem.or(in_history.map(|found| diagnostics.extend(found)).err());
    let named = |path: &str| match passed_over.get(path) {
        Some(why) => Some(format!("{path} ({why})")),
        None => has_errors(path).then(|| format!("{path} (part of it {})", PassedOver::Unparsable)),
    };
    let notice =
        |what: &str, names: Vec<String>| (!names.is_empty()).then(|| format!("{what} {}", name_some(&names, 8)));
    let without_graph: BTreeSet<&str> = code().filter_map(paths::language_without_graph).collect();
    let notices = [
        notice(
            "files are grouped by path and their callers are not checked, since there is no code graph for",
            without_graph.into_iter().map(str::to_owned).collect(),
        ),
        notice("the code graph and its checks passed over", code().filter_map(named).collect()),
        notice("no parser is built in for the project's rules", project.rules.unsupported.clone()),
        notice(
            "this change edits instructions or settings for coding agents, which were not loaded:",
            code().filter(|path| paths::steers_agents(path)).map(str::to_owned).collect(),
        ),
    ];
    let change = Change { cohorts, measured, notices: notices.into_iter().flatten().collect(), files };
    // Once cancelled, the graph parses nothing more, so its answers may have been short.
    context.check_cancelled()?;
    context.cache.finish()?;
    tracing::debug!(
        "parsed {} of {} files",
        graph.files().iter().filter(|file| file.is_parsed()).count(),
        graph.files().len()
    );
    Ok(Analysis { change, diagnostics, unchecked, undecided })
}

/// `entries` are sorted by path.
fn entry_at<'a>(entries: &'a [Entry], path: &str) -> Option<&'a Entry> {
    entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok().map(|index| &entries[index])
}

fn role(entry: &Entry, is_marked_generated: bool) -> FileRole {
    match (paths::role(entry.base_path()), paths::role(&entry.path)) {
        // Renaming a key file does not make its content fit for a model.
        (FileRole::Credentials, _) => FileRole::Credentials,
        // Nor does a well-known name take code out of the review.
        (FileRole::Source, FileRole::Lock | FileRole::Generated | FileRole::Image) => FileRole::Source,
        (_, FileRole::Source) if is_marked_generated => FileRole::Generated,
        (_, role) => role,
    }
}

impl AnalysisContext {
    /// Unchanged documents are read only if the change takes a path away.
    fn broken_links(&self, tree: &[(String, Blob)], entries: &[Entry]) -> Result<Vec<Diagnostic>> {
        let links = |blob: &Blob| {
            self.cache
                .get_or(&["links", &blob.id()], || Ok(Links::of(&self.snapshot.blob_text(blob)?.unwrap_or_default())))
        };
        let takes_a_path = entries.iter().any(|entry| entry.new.is_none() || entry.old_path.is_some());
        let entry_of = |path: &str| entry_at(entries, path);
        let is_wanted = |path: &str| checks::links::is_checked(path) && (takes_a_path || entry_of(path).is_some());
        self.snapshot.prefetch_where(is_wanted);
        let wanted = tree.par_iter().filter(|(path, _)| is_wanted(path));
        let documents = wanted.map(|(path, blob)| {
            self.check_cancelled()?;
            let old_links = |entry: &Entry| entry.old.as_ref().and_then(|blob| links(blob).ok()).unwrap_or_default();
            let before = entry_of(path).map(|entry| (entry.base_path(), old_links(entry)));
            Ok(Document { path, links: links(blob).unwrap_or_default(), before })
        });
        let documents: Vec<Document> = documents.collect::<Result<_>>()?;
        if documents.is_empty() {
            return Ok(Vec::new());
        }
        let files: BTreeSet<&str> = tree.iter().map(|(path, _)| path.as_str()).collect();
        Ok(checks::links::check(&documents, &files, entries, |path| self.snapshot.text(Side::Right, path).ok()?))
    }
}
