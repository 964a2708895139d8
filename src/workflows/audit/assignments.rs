//! What the mid tier is given to read about a cluster or a patch.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::job::Auditing;
use super::manifest::Group;
use super::warnings;
use crate::analysis::{self, MaskedFile, Outline};
use crate::error::Result;
use crate::git::{Renames, Snapshot};
use crate::panel::Assignment;
use crate::panel::work::Worker;
use crate::pipeline::context;
use crate::review::{Cluster, ClusterState, Node, Reviewer, Side, SpaceKind};
use crate::space::move_anchor;
use crate::text::prefix;
use crate::workflows::workers::{WorkerOutput, describe};

/// The files with line numbers, in as few pieces as fit a window.
fn listings(head: &Snapshot, files: &[String], window: usize) -> Result<Vec<String>> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    let mut bytes = 0;
    for path in files {
        let Some(MaskedFile { text, .. }) = MaskedFile::read(head, Side::Right, path)? else { continue };
        _ = writeln!(piece, "=== {path}");
        for number in 1..=text.line_count() {
            bytes += text.raw_line(number).len();
            if bytes > window {
                pieces.push(std::mem::replace(&mut piece, format!("=== {path}, continued\n")));
                bytes = text.raw_line(number).len();
            }
            _ = writeln!(piece, "{number:>4} {}", text.line(number));
        }
    }
    Ok(pieces.into_iter().chain([piece]).collect())
}

impl Auditing<'_> {
    pub(super) fn assignments(
        &self,
        head: &Snapshot,
        group: &Group,
        earlier: Option<&Cluster>,
    ) -> Result<Vec<Assignment>> {
        let review = self.run.space.review();
        let here = || {
            review
                .nodes()
                .map(|(_, node)| node)
                .filter(|node| node.finding.path.as_ref().is_some_and(|path| group.files.contains(path)))
        };
        let is_measured = |node: &&Node| {
            node.reviewer == Reviewer::Checks && node.closing().is_none() && node.finding.priority.is_severe()
        };
        let found: String = here().filter(is_measured).take(10).map(describe).collect();
        // A severe one that is open must be filed or patched anew, or its file would count as clean.
        let is_minor = |node: &Node| node.reviewer != Reviewer::Checks && !node.finding.priority.is_severe();
        let known = here().filter(|node| node.fixed_by.is_none() && (node.closing().is_some() || is_minor(node)));
        let known: String = known.take(10).map(|node| format!("- {}\n", node.finding.title)).collect();
        let setbacks =
            earlier.into_iter().flat_map(|cluster| &cluster.rulings).map(|(state, why)| format!("{state}: {why}\n"));
        let patch = earlier.map_or("", |cluster| prefix(&cluster.patch.shown, 12_000));
        let setbacks = setbacks.collect::<String>();
        let assignment = |files: String| {
            let material = [
                ("files", files.as_str()),
                ("found-by-built-in-checks", &found),
                ("already-filed", &known),
                ("your-earlier-patch", patch),
                ("why-it-was-not-kept", &setbacks),
            ];
            Worker::Auditor.assignment(&material, self.audit.attempt)
        };
        Ok(listings(head, &group.files, self.window)?.into_iter().map(assignment).collect())
    }

    /// What a patch touches from afar: the callers of what it changes, and the definitions that it uses.
    pub(super) fn related_code(&self, edits: &Snapshot) -> Result<String> {
        let store = &self.run.space.store;
        let change = &self.run.space.review().space.change;
        let outline = Outline::load(edits, Vec::new())?;
        let graph = analysis::code_graph(store, edits, change)?;
        let diffs: BTreeMap<_, _> =
            outline.entries.iter().map(|(path, entry)| Ok((path, outline.diff(entry)?))).collect::<Result<_>>()?;
        let diffs: Vec<_> = diffs.iter().map(|(path, diff)| (path.as_str(), diff.as_ref())).collect();
        Ok(BTreeMap::from_iter(context::related_code(&graph, edits, change, &diffs)).into_values().collect())
    }

    /// Files the findings, marks what was found clean, and returns the cluster's number if it has a patch.
    pub(super) fn take_in(
        &mut self,
        head: &Snapshot,
        group: Group,
        earlier: Option<usize>,
        (rationale, output): (String, WorkerOutput),
    ) -> Result<Option<usize>> {
        let edits = output.bench.snapshot;
        let mut nodes = output.nodes;
        let patch = crate::workflows::workbench::edits(&edits, &[], 3)?;
        let has_a_patch = !patch.exact.is_empty();
        let patched = edits.entries(Renames::Skip)?.into_iter().map(|entry| entry.path);
        let weighty = nodes.iter().filter(|node| has_a_patch || node.finding.priority.is_severe());
        let mut files: Vec<String> = patched.chain(weighty.filter_map(|node| node.finding.path.clone())).collect();
        // Silence withdraws a finding only if the judge has rejected it, or another patch may have fixed it.
        let review = self.run.space.review();
        let returned = earlier.map(|number| &self.audit.clusters[number]);
        let is_severe = |id| review.node(id).is_some_and(|node| node.finding.priority.is_severe());
        let stands = returned.filter(|cluster| {
            matches!(cluster.state, ClusterState::SentBack | ClusterState::Broke)
                && cluster.findings.iter().any(is_severe)
        });
        let is_unanswered = files.is_empty() && stands.is_some();
        if is_unanswered {
            files.clone_from(&group.files);
        }
        files.sort();
        files.dedup();
        let keys = |is_in_question: bool| {
            let paths = group.files.iter().filter(|path| files.contains(path) == is_in_question);
            paths.filter_map(|path| self.audit.manifest.files.get(path).cloned()).collect::<Vec<_>>()
        };
        let clean = keys(false);
        let read = keys(true);
        self.audit.clean.extend(clean);
        // The space shows the user's folder, which earlier patches have left behind.
        if head.head != self.run.opened.snapshot.head {
            for node in &mut nodes {
                let path = node.finding.path.clone().unwrap_or_default();
                let text =
                    |snapshot| MaskedFile::read(snapshot, Side::Right, &path).map(|file| file.map(|file| file.text));
                move_anchor(node, text(head)?.as_ref(), text(&self.run.opened.snapshot)?.as_ref());
            }
        }
        let first_line = rationale.lines().next().or(nodes.first().map(|node| node.finding.title.as_str()));
        let mut cluster = Cluster {
            title: prefix(first_line.unwrap_or(&group.title), 100).to_owned(),
            findings: nodes.iter().map(|node| node.id.clone()).collect(),
            state: if has_a_patch { ClusterState::Proposed } else { ClusterState::Unpatched },
            warnings: warnings::of(&edits, self.run.commands.build.as_deref())?,
            rulings: Vec::new(),
            files,
            read,
            patch,
            rationale,
        };
        let clusters = &mut self.audit.clusters;
        let number = earlier.unwrap_or(clusters.len());
        match clusters.get_mut(number) {
            Some(earlier) if is_unanswered => earlier.state = ClusterState::Unpatched,
            Some(earlier) if cluster.files.is_empty() => earlier.state = ClusterState::Withdrawn,
            None if cluster.files.is_empty() => {}
            Some(earlier) => {
                cluster.rulings = std::mem::take(&mut earlier.rulings);
                earlier.findings.retain(|id| !cluster.findings.contains(id));
                cluster.findings.append(&mut earlier.findings);
                *earlier = cluster;
            }
            None => clusters.push(cluster),
        }
        self.run.store("the auditor filed findings", |space| {
            space.kind = Arc::new(SpaceKind::Audit(self.audit.clone()));
            Ok(space.file(nodes))
        })?;
        Ok(has_a_patch.then_some(number))
    }
}
