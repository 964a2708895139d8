//! Findings from other tools: JSON Lines, SARIF, rdjson or an export. An import brings no triage, no marks and no coverage.

mod imported;
mod limit;
mod paths;
mod placing;
mod rows;
mod runs;

use std::collections::HashMap;
use std::path::Path;

pub use imported::Imported;
use serde_json::Value;

use self::imported::DEFAULT_REVIEWER;
use self::limit::check_room;
use self::paths::Files;
use self::placing::Placer;
use super::export::{FORMAT_KEY, import_export};
use super::{Export, Opened, SpaceHandle, Validator};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::review::{Act, Actor, Node, Reviewer, Side};
use crate::store::{Entry, Journal};

/// Formats with one finding on each line, whose clean output is empty.
const LINE_FORMATS: [&str; 3] = ["jsonl", "ndjson", "rdjsonl"];

pub struct ImportOptions<'a> {
    pub environment: &'a Environment,
    /// The file's name. An empty file has nothing else to tell its format by.
    pub name: &'a str,
    /// Stands for rows that name none, and for a report's tool.
    pub reviewer: Option<&'a Reviewer>,
    /// Where the tool ran, from the repository's root.
    pub folder: Option<&'a str>,
}

/// `prepare` brings the space to the change's head. It is called only once the file is known to be readable.
pub fn import(
    opened: &Opened,
    handle: &SpaceHandle,
    file: &[u8],
    options: ImportOptions,
    prepare: impl FnOnce() -> Result<()>,
) -> Result<Imported> {
    let ImportOptions { environment, name, reviewer, folder } = options;
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let was_empty = file.trim_ascii().is_empty();
    if was_empty && !crate::paths::has_extension(name, &LINE_FORMATS) {
        return Err(Error::new(
            format!("{name} is empty, so the tool that should have written it may have crashed"),
            "Check the tool's exit status and run it again. If it writes one finding per line and found none, import \
             its output as a file named *.jsonl.",
        ));
    }
    let whole = serde_json::from_slice::<Value>(file);
    if let Some(export) =
        whole.as_ref().ok().filter(|whole| whole.get(FORMAT_KEY).is_some()).map(Export::read).transpose()?
    {
        prepare()?;
        return import_export(opened, handle, export, reviewer.map_or("ci", Reviewer::name));
    }
    let batches = rows::read(file, whole)?;
    let snapshot = &opened.snapshot;
    let folder = folder.map(|written| {
        let folder = crate::paths::join("", written).filter(|folder| snapshot.list(folder).is_some());
        let cause = format!("`{written}` is no folder in this commit");
        folder.ok_or_else(|| Error::new(cause, "Give --folder a path from the repository's root."))
    });
    let folder = folder.transpose()?;
    prepare()?;

    let has_reports = batches.iter().any(|batch| batch.is_report);
    let listed = if has_reports { snapshot.files(Side::Right, &[])? } else { Vec::new() };
    let names: Vec<String> = listed.into_iter().map(|(path, _)| path).collect();
    let (roots, current_folder) = roots_and_current_folder(environment);
    let mut placer = Placer::new(snapshot, Files::new(&names, roots, folder), current_folder)?;
    let space = &handle.review().space;
    let mut validator = Validator::new(snapshot, space);
    let mut imported = Imported { was_empty, ..Imported::default() };
    let mut nodes = Vec::new();
    for batch in batches {
        nodes.extend(imported.take(batch, reviewer, &mut validator, &mut placer)?);
    }
    handle.file_imported(nodes, imported)
}

/// The names of the folder of the clone at hand, and the subfolder of it in which this command runs.
fn roots_and_current_folder(environment: &Environment) -> (Vec<String>, Option<String>) {
    let Some(root) = Repository::of(environment).ok().and_then(|clone| clone.workdir().map(Path::to_owned)) else {
        return (Vec::new(), None);
    };
    let text = |path: &Path| path.to_string_lossy().replace('\\', "/");
    let below = environment.folder.strip_prefix(&root).ok().filter(|below| !below.as_os_str().is_empty());
    let roots = root.canonicalize().into_iter().chain([root.clone()]).map(|root| text(&root)).collect();
    (roots, below.map(|below| format!("{}/", text(below))))
}

impl SpaceHandle {
    pub(super) fn file_imported(&self, mut nodes: Vec<Node>, mut imported: Imported) -> Result<Imported> {
        let total = nodes.len();
        imported.added = self.change(Actor::role(DEFAULT_REVIEWER), "findings were imported", |space, extras| {
            // The same file, imported again after a push, describes findings that have been carried over.
            nodes.retain(|node| !space.nodes.contains_key(&node.id));
            let mut carried: Vec<&Node> = space.nodes.values().map(AsRef::as_ref).collect();
            carried.retain(|node| node.round < space.meta.round.number && node.closing().is_none());
            // Each stands for one row: the one that it was written as, or else one about the same lines.
            for name in [|node: &Node| node.matched.clone(), |node: &Node| Some(node.fingerprint.clone())] {
                let key = |node: &Node| {
                    Some((name(node)?, node.reviewer.clone(), node.finding.priority, node.finding.body.clone()))
                };
                let mut waiting: HashMap<_, Vec<&Node>> = HashMap::new();
                for node in carried.drain(..) {
                    waiting.entry(key(node)).or_default().push(node);
                }
                nodes.retain(|node| key(node).and_then(|key| waiting.get_mut(&Some(key))?.pop()).is_none());
                carried.extend(waiting.into_values().flatten());
            }
            check_room(space.nodes.len() + nodes.len())?;
            let entry = |node: &Node| {
                (
                    Journal::Stream(node.reviewer.to_string()),
                    Entry::now(node.reviewer.clone(), Act::Imported, &node.finding.title),
                )
            };
            extras.entries.extend(nodes.iter().map(entry));
            runs::record(&imported.runs, &mut space.meta);
            Ok(space.file(nodes))
        })?;
        imported.already_there += total - imported.added;
        self.recall()?;
        Ok(imported)
    }
}
