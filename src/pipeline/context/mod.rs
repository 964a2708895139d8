//! What seats are given beside the diff: the repository's guidance, and the code that the change touches from afar.

mod enclosing;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

pub use enclosing::with_enclosing_functions;
use globset::Glob;

use crate::analysis::{self, MaskedFile};
use crate::git::{FileDiff, Snapshot};
use crate::graph::{ChangedLines, ChangedSource, DefinitionKind, Graph, Impact, Link};
use crate::paths;
use crate::review::{Change, FileRole, Side};
use crate::text::prefix;

const GUIDANCE_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_DEFINITION: u32 = 24;
const CALLERS_PER_FUNCTION: usize = 4;
/// Related code may be as long as the diff that it explains, within these bounds.
const RELATED_BYTES: (usize, usize) = (800, 4000);

/// The base commit's instructions for the folders and paths that the change touches, by where each comes from.
pub fn guidance(snapshot: &Snapshot, change: &Change) -> Vec<(String, String)> {
    let folders =
        change.files.iter().flat_map(|file| file.path.match_indices('/').map(|(slash, _)| &file.path[..=slash]));
    let folders: BTreeSet<&str> = folders.chain([""]).collect();
    let files = folders.into_iter().flat_map(|folder| GUIDANCE_FILES.map(|name| format!("{folder}{name}")));
    let read =
        |path: String| Some((MaskedFile::read(snapshot, Side::Left, &path).ok()??.text.as_str().to_owned(), path));
    let is_touched = |pattern: &String| {
        Glob::new(pattern).is_ok_and(|glob| {
            let matcher = glob.compile_matcher();
            change.files.iter().any(|file| matcher.is_match(&file.path))
        })
    };
    let rules = analysis::repository_config(snapshot)
        .unwrap_or_default()
        .guidance
        .into_iter()
        .filter(|rule| rule.paths.iter().any(is_touched));
    let rules =
        rules.map(|rule| (crate::redact::mask(&rule.text).into_owned(), format!("For {}", rule.paths.join(", "))));
    // One of the two files is often a link to the other, or a copy.
    let mut seen = HashSet::new();
    let is_its_own = |(text, _): &(String, String)| {
        !GUIDANCE_FILES.contains(&text.trim().trim_start_matches('@')) && seen.insert(text.clone())
    };
    rules.chain(files.filter_map(read)).filter(is_its_own).map(|(text, source)| (source, text)).collect()
}

/// For each file, the definitions that its new lines use and the callers of what it changes, where no diff shows them.
pub fn related_code(
    graph: &Graph,
    snapshot: &Snapshot,
    change: &Change,
    diffs: &[(&str, &FileDiff)],
) -> HashMap<String, String> {
    let source = |(path, diff): &(&str, &FileDiff)| {
        let mut lines = ChangedLines::of(path, diff);
        // With no old version at hand, a deletion counts as a change to the line that follows it.
        let rows: Vec<_> = diff.lines().collect();
        lines.added.extend(rows.windows(2).filter(|pair| pair[0].new.is_none()).filter_map(|pair| pair[1].new));
        lines.added.sort_unstable();
        ChangedSource { path: (*path).to_owned(), before: None, lines }
    };
    let impact = Impact::new(graph, diffs.iter().map(source).collect());
    let in_a_diff: HashSet<(u32, u32)> = diffs
        .iter()
        .filter_map(|(path, diff)| Some((graph.find_file(path)?, diff)))
        .flat_map(|(file, diff)| diff.lines().filter_map(move |line| Some((file, line.new?))))
        .collect();

    let mut texts = HashMap::new();
    let mut quote = |file: u32, start: u32, end: u32| -> String {
        let path = &graph.file(file).path;
        let may_be_sent = change.file(path).map_or_else(|| paths::role(path), |file| file.role) == FileRole::Source;
        let text = texts.entry(file).or_insert_with(|| {
            if may_be_sent { MaskedFile::read(snapshot, Side::Right, path).ok().flatten() } else { None }
        });
        text.iter()
            .flat_map(|file| {
                (start..=end).map(|number| format!("{number:>4}  {}\n", prefix(file.text.line(number), 200)))
            })
            .collect()
    };
    let mut related = HashMap::new();
    let mut given = HashSet::new();
    for (file, (path, diff)) in impact.files.iter().zip(diffs).filter(|(_, (path, _))| !paths::is_test(path)) {
        let room =
            diff.lines().map(|line| diff.content(line).len()).sum::<usize>().clamp(RELATED_BYTES.0, RELATED_BYTES.1);
        let mut text = String::new();
        for id in impact.changed_functions(file) {
            let callers: Vec<&Link> = graph
                .uses_of(id)
                .iter()
                .filter(|link| {
                    !link.is_import && !graph.is_from_test(link) && !in_a_diff.contains(&(link.file, link.line))
                })
                .collect();
            for link in callers.iter().take(CALLERS_PER_FUNCTION) {
                if text.len() < room / 2 {
                    let what = format!("one of {} uses of {}", callers.len(), graph.definition(id).full_name());
                    _ = write!(
                        text,
                        "--- {}, {what}\n{}",
                        graph.file(link.file).path,
                        quote(link.file, link.line, link.line)
                    );
                }
            }
        }
        let used = file.file.map(|number| graph.exact_links_on(number, |line| file.source.lines.adds(line)));
        for link in used.into_iter().flatten() {
            let definition = graph.definition(link.to);
            let is_short = definition.end_line - definition.start_line < MAX_DEFINITION;
            let is_telling = is_short || definition.kind == DefinitionKind::Function;
            if is_telling
                && text.len() < room
                && !in_a_diff.contains(&(link.to.file, definition.line))
                && given.insert(link.to)
            {
                let (end, rest) = if is_short {
                    (definition.end_line, "")
                } else {
                    (definition.line + MAX_DEFINITION / 3, ", which goes on")
                };
                _ = write!(
                    text,
                    "--- {}, {}{rest}\n{}",
                    graph.file(link.to.file).path,
                    definition.full_name(),
                    quote(link.to.file, definition.start_line, end)
                );
            }
        }
        related.insert((*path).to_owned(), text);
    }
    related
}
