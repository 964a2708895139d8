//! Audits a whole repository: code enumerates, the mid tier reviews and patches, the top tier judges.

mod assignments;
mod job;
mod manifest;
mod reviewing;
mod warnings;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use self::job::Auditing;
use self::manifest::{Inventory, still_clean, version};
use super::workers::reviewer;
use super::{Run, Workflows, fix_loop};
use crate::analysis;
use crate::checks::Diagnostic;
use crate::error::Result;
use crate::git::{Renames, Snapshot};
use crate::panel::Role;
use crate::panel::work::Worker;
use crate::review::{Audit, Cluster, ClusterState, Decision, Manifest, Node, ReviewItem, Side, Stage, Version};
use crate::space::{Opened, SpaceHandle};
use crate::text::{last_lines, name_some};

/// What a run would cost, before it starts.
pub struct Estimate {
    pub manifest: Manifest,
    /// Files that no earlier run has found clean as they are.
    pub due: usize,
    pub clusters: usize,
    pub tokens: u64,
}

impl Workflows<'_> {
    fn auditor(&self) -> String {
        self.models.model_config(Role::Worker(Worker::Auditor)).map(|config| config.destination()).unwrap_or_default()
    }

    /// Enumerates, and asks no model.
    pub fn estimate(&self, opened: &Opened, space: &SpaceHandle) -> Result<Estimate> {
        /// The instructions and tools, and a usual reply.
        const TOKENS_PER_CLUSTER: u64 = 3000;
        self.pipeline.prepare(opened, space)?;
        let review = space.review();
        let inventory = Inventory::take(*self, opened, &opened.snapshot, &review.space.change)?;
        let earlier = review.space.audit().filter(|audit| audit.reviewed_by == self.auditor());
        let clean = earlier.map(|audit| still_clean(audit, &opened.snapshot, space)).transpose()?.unwrap_or_default();
        let groups = inventory.groups(|_, key| !clean.contains(key));
        let bytes: usize = groups.iter().map(|group| group.bytes).sum();
        // A cluster takes about two turns, at three bytes a token.
        let tokens = 2 * (bytes as u64 / 3 + groups.len() as u64 * TOKENS_PER_CLUSTER);
        let due = groups.iter().map(|group| group.files.len()).sum();
        Ok(Estimate { due, clusters: groups.len(), tokens, manifest: inventory.manifest })
    }
}

/// Where to go on from. After drift, only what was learnt about unchanged content is kept.
fn resume(mut audit: Audit, folder: &Snapshot) -> Result<Audit> {
    let now = version(folder)?;
    let differing = |version: &Version| -> Option<HashSet<String>> {
        let entries = folder.between(&version.commit, &folder.head).entries(Renames::Skip).ok()?;
        Some(entries.into_iter().map(|entry| entry.path).collect())
    };
    let since_tip = differing(&audit.tip);
    if now == audit.start && since_tip.is_some() {
        return Ok(audit);
    }
    let since_start = differing(&audit.start);
    let is_untouched = |cluster: &Cluster, changed: &Option<HashSet<String>>| {
        changed.as_ref().is_some_and(|changed| cluster.files.iter().all(|path| !changed.contains(path)))
    };
    audit.clusters.retain_mut(|cluster| {
        let is_as_audited = is_untouched(cluster, &since_tip);
        // The folder has not taken this patch, which may well still fit.
        let is_untaken =
            cluster.state == ClusterState::Applied && !is_as_audited && is_untouched(cluster, &since_start);
        cluster.state = if is_untaken { ClusterState::Proposed } else { cluster.state };
        is_as_audited || is_untaken
    });
    Ok(Audit { start: now.clone(), tip: now, branch: None, commits: 0, pass: 0, ..audit })
}

impl Run<'_> {
    pub(super) fn audit(&self, fix: bool, budget: Option<u64>) -> Result<()> {
        let workflows = self.workflows;
        let folder = self.writable()?;
        let review = self.space.review();
        let mut earlier = review.space.audit().cloned().unwrap_or_default();
        earlier.clean = still_clean(&earlier, &folder, self.space)?;
        let mut audit = resume(earlier, &folder)?;
        if review.space.audit().into_iter().all(|before| before.tip.tree != audit.tip.tree) {
            self.store("the audit started anew", |space| Ok(std::mem::take(&mut space.meta.round.tier_usage)))?;
        }
        let auditor = workflows.auditor();
        if !auditor.is_empty() && std::mem::replace(&mut audit.reviewed_by, auditor.clone()) != auditor {
            audit.clean = BTreeSet::new();
        }
        let judge = workflows.models.model_config(Role::Worker(Worker::Arbiter)).map(|config| config.destination());
        let shared =
            format!("one model is both the mid and the top tier ({auditor}); `[models.top]` sets the judge apart");
        audit.notices = judge.filter(|judge| *judge == auditor).map(|_| shared).into_iter().collect();
        audit.stopped = None;
        audit.recorded_tree = None;
        if std::mem::replace(&mut audit.built_with, self.commands.build.clone()) != self.commands.build {
            audit.build = None;
        }
        let head = folder.at(&audit.tip.commit);
        if fix && let Some(branch) = &audit.branch {
            head.offer_as(branch)?;
        }

        let limit = review
            .space
            .meta
            .round
            .usage
            .billed()
            .saturating_add(budget.unwrap_or(workflows.config.budget.audit_tokens));
        let mut job = Auditing::new(self, audit, fix, limit);
        let ending = fix_loop::run(&mut job, head).and_then(|head| job.conclude(&head));
        job.audit.stage = None;
        job.audit.stopped = job.audit.stopped.take().or(ending.as_ref().err().map(ToString::to_string));
        job.save().and(ending)
    }
}

impl Auditing<'_> {
    /// Records the tree if nothing is left to review in it, and builds it.
    fn conclude(&mut self, head: &Snapshot) -> Result<()> {
        self.note_fixed_findings()?;
        let audit = &mut self.audit;
        let is_clean = audit.reviewed() == audit.manifest.files.len() && audit.clusters.iter().all(Cluster::is_settled);
        if !is_clean || audit.stopped.is_some() {
            return Ok(());
        } else if audit.manifest.files.is_empty() {
            audit.stopped = Some("every file was left out, so nothing was reviewed".to_owned());
            return Ok(());
        }
        let unanswered = self.unanswered(head)?;
        if !unanswered.is_empty() {
            self.audit.stopped =
                Some(format!("a P0 or P1 has no patch; fix or dismiss it: {}", name_some(&unanswered, 3)));
            return Ok(());
        }
        let audit = &mut self.audit;
        audit.recorded_tree = Some(audit.tip.tree.clone());
        if !self.has_built_the_tip && !audit.tip_build().is_some_and(|ran| ran.passed()) {
            self.audit.build = None;
            self.enter(Stage::Build, "building")?;
            match self.run.build(head) {
                Ok(ran) => self.audit.build = ran.map(|ran| (self.audit.tip.tree.clone(), ran)),
                Err(error) => self.audit.stopped = Some(format!("the build did not run: {error}")),
            }
        }
        let why = match &self.audit.build {
            None => "there is no build command, so there is no passing build; set `commands.build`".to_owned(),
            Some((_, ran)) if ran.status.is_none() => {
                format!("the build gave no result: {}", last_lines(&ran.output, 2))
            }
            Some(_) => return Ok(()),
        };
        self.audit.stopped.get_or_insert(why);
        Ok(())
    }

    /// The severe findings that the checks still make in `head`, and others' that no patch, judge or person has answered.
    fn unanswered(&self, head: &Snapshot) -> Result<Vec<String>> {
        let review = self.run.space.review();
        let Run { space, options, .. } = self.run;
        let is_dismissed = |diagnostic: &Diagnostic| {
            let is_it = |node: &Node| {
                node.rule.as_ref() == Some(&diagnostic.rule)
                    && node.matched.as_ref() == Some(&diagnostic.matched)
                    && node.finding.path == diagnostic.finding.path
            };
            review.nodes().any(|(_, node)| {
                is_it(node) && (node.decision() == Some(Decision::Dismiss) || !node.finding.priority.is_severe())
            })
        };
        let diagnostics = analysis::analyse(&space.store, head, &options.cancel, analysis::Indexing::AsNeeded)?
            .diagnostics
            .into_iter();
        let open =
            diagnostics.filter(|diagnostic| diagnostic.finding.priority.is_severe() && !is_dismissed(diagnostic));
        let is_answered = |node: &Arc<Node>| {
            node.rule.is_some() || self.audit.clusters.iter().any(|cluster| cluster.findings.contains(&node.id))
        };
        let filed = review
            .groups
            .iter()
            .filter(|group| group.status.is_live() && !group.members.iter().any(is_answered))
            .map(|group| group.lead());
        let filed = filed
            .filter(|lead| lead.finding.priority.is_severe() && lead.fixed_by.is_none())
            .map(|lead| lead.finding.clone());
        let all = open.map(|diagnostic| diagnostic.finding).chain(filed);
        let name = |title: &str, place: Option<String>| format!("{title} ({})", place.unwrap_or_default());
        let mut names: Vec<String> = all.map(|finding| name(&finding.title, finding.place())).collect();
        for comment in review.items.iter().filter_map(ReviewItem::comment) {
            if comment.status().is_live() && comment.wording.priority.is_severe() {
                names.push(name(&comment.wording.title, comment.place()));
            }
        }
        Ok(names)
    }

    /// A finding is fixed once its file has changed in the user's folder and has been found clean.
    fn note_fixed_findings(&self) -> Result<()> {
        let by = reviewer(Worker::Auditor);
        let folder = &self.run.opened.snapshot;
        let is_clean = |path: &String| {
            let blob = folder.find(Side::Right, path);
            blob.is_ok_and(|blob| blob.is_none_or(|blob| self.audit.clean.contains(&manifest::key(path, &blob))))
        };
        self.run.store("their files were found clean", |space| {
            let due = space.nodes.values_mut().filter(|node| node.reviewer == by && node.awaits_recheck);
            for node in due.filter(|node| node.finding.path.iter().all(is_clean)).map(Arc::make_mut) {
                node.awaits_recheck = false;
                node.fixed_by = Some(by.clone());
            }
            Ok(())
        })
    }
}
