//! Enumeration, all of it in code: every tracked file, why any is left out, and the clusters to review them in.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use crate::analysis;
use crate::error::Result;
use crate::git::{Blob, Content, LocalTarget, Mode, Renames, Repository, Snapshot};
use crate::panel::Role;
use crate::panel::work::Worker;
use crate::paths;
use crate::review::{Audit, Change, FileRole, Manifest, Side, Version};
use crate::space::{Opened, SpaceHandle};
use crate::text::digest;
use crate::workflows::Workflows;

/// More at once and each file gets less care.
const CLUSTER_BYTES: usize = 48_000;
const MAX_FILE_BYTES: usize = 512 << 10;

/// Files that are reviewed together.
pub struct Group {
    pub title: String,
    pub files: Vec<String>,
    pub bytes: usize,
}

pub struct Inventory {
    pub manifest: Manifest,
    /// The most that one conversation opens with.
    pub window: usize,
    /// The graph's clusters, each with its files and their sizes in reading order.
    cohorts: Vec<(String, Vec<(String, usize)>)>,
}

/// Names one version of one file.
pub fn key(path: &str, blob: &Blob) -> String {
    digest(16, [path, &blob.id()])
}

/// The file's size, or why it is left out.
fn weigh(
    head: &Snapshot,
    (path, blob): &(String, Blob),
    is_generated: bool,
    window: usize,
) -> Result<Result<usize, &'static str>> {
    Ok(Err(match (blob.mode, paths::role(path)) {
        (Mode::Submodule, _) => "a submodule",
        (Mode::Symlink, _) => "a symbolic link",
        (_, FileRole::Credentials) => "may hold credentials",
        (_, FileRole::Lock) => "a lock file",
        (_, FileRole::Image) => "an image",
        (_, role) if role == FileRole::Generated || is_generated => "generated or vendored",
        _ => match head.decoded(blob)? {
            Content::Binary { .. } => "binary",
            Content::Text(bytes) if bytes.is_empty() => "empty",
            Content::Text(bytes) if bytes.split(|byte| *byte == b'\n').any(|line| line.len() > window) => {
                "has a line too long for the model"
            }
            Content::Text(bytes) if bytes.len() <= MAX_FILE_BYTES => return Ok(Ok(bytes.len())),
            _ => "over 512 KiB",
        },
    }))
}

/// What differs from the default branch, if there is one to compare with.
fn changed(workflows: Workflows, opened: &Opened) -> Option<HashSet<String>> {
    let repository = Repository::discover(opened.workdir.as_ref()?).ok()?;
    let change = repository.resolve(&LocalTarget::Current, &workflows.environment.home.snapshots()).ok()?;
    Some(change.snapshot.entries(Renames::Skip).ok()?.into_iter().map(|entry| entry.path).collect())
}

impl Inventory {
    /// `analysed` has the cohorts of the user's folder, which `head` may have patched.
    pub fn take(workflows: Workflows, opened: &Opened, head: &Snapshot, analysed: &Change) -> Result<Self> {
        let window = workflows
            .models
            .model_config(Role::Worker(Worker::Auditor))
            .map_or(usize::MAX, |config| config.context_tokens)
            .min(CLUSTER_BYTES);
        let files = head.files(Side::Right, &[])?;
        let changed = changed(workflows, opened).unwrap_or_default();
        // A patch must not be able to call a file generated, so the attributes are the folder's own.
        let generated =
            opened.settings().marked_generated(&files.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>())?;
        let weights: Vec<_> = files
            .par_iter()
            .map(|file| weigh(head, file, generated.contains(&file.0), window))
            .collect::<Result<_>>()?;
        let mut manifest = Manifest::default();
        let mut sizes = HashMap::new();
        for ((path, blob), weight) in files.iter().zip(weights) {
            match weight {
                Ok(bytes) => {
                    manifest.files.insert(path.clone(), key(path, blob));
                    sizes.insert(path.clone(), bytes);
                }
                Err(why) => _ = manifest.left_out.insert(path.clone(), why.to_owned()),
            }
        }
        manifest.modules = manifest.files.keys().map(|path| paths::split(path).0).collect::<BTreeSet<_>>().len();
        manifest.tests = manifest.files.keys().filter(|path| paths::is_test(path)).count();
        manifest.changed = manifest.files.keys().filter(|path| changed.contains(*path)).count();

        let mut cohorts: Vec<(String, Vec<_>)> = (analysed.cohorts.iter())
            .map(|cohort| {
                (cohort.title.clone(), cohort.steps.iter().filter_map(|step| sizes.remove_entry(&step.path)).collect())
            })
            .collect();
        cohorts.push(("New files".to_owned(), BTreeSet::from_iter(sizes).into_iter().collect()));
        cohorts.sort_by_cached_key(|(_, files)| !files.iter().any(|(path, _)| changed.contains(path)));
        Ok(Self { manifest, window, cohorts })
    }

    /// The files that are due, by their path and key. A cohort stays together if it fits, and small ones share a group.
    pub fn groups(&self, is_due: impl Fn(&str, &str) -> bool) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for (title, files) in &self.cohorts {
            let due: Vec<_> = files.iter().filter(|(path, _)| is_due(path, &self.manifest.files[path])).collect();
            let whole: usize = due.iter().map(|(_, bytes)| bytes).sum();
            for (index, (path, bytes)) in due.into_iter().enumerate() {
                let needed = if index == 0 { whole } else { *bytes };
                match groups.last_mut().filter(|group| group.bytes + needed <= self.window) {
                    Some(group) => {
                        group.files.push(path.clone());
                        group.bytes += bytes;
                    }
                    None => groups.push(Group { title: title.clone(), files: vec![path.clone()], bytes: *bytes }),
                }
            }
        }
        groups
    }
}

/// The keys of the files that were found clean, without those that use a file which has changed since the audit's tip.
pub fn still_clean(audit: &Audit, folder: &Snapshot, space: &SpaceHandle) -> Result<BTreeSet<String>> {
    let mut clean = audit.clean.clone();
    if clean.is_empty() || audit.start == version(folder)? {
        return Ok(clean);
    }
    // Without the earlier commit nothing says what has changed.
    let Ok(entries) = folder.between(&audit.tip.commit, &folder.head).entries(Renames::Skip) else {
        return Ok(BTreeSet::new());
    };
    let graph = analysis::code_graph(&space.store, folder, &space.review().space.change)?;
    let changed: HashSet<u32> = entries.iter().filter_map(|entry| graph.find_file(&entry.path)).collect();
    for link in graph.link_all().iter().filter(|link| link.file != link.to.file && changed.contains(&link.to.file)) {
        if let Some(key) = audit.manifest.files.get(&graph.file(link.file).path) {
            clean.remove(key);
        }
    }
    Ok(clean)
}

pub(super) fn version(snapshot: &Snapshot) -> Result<Version> {
    Ok(Version { commit: snapshot.head.clone(), tree: snapshot.tree()? })
}
