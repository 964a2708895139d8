//! What an audit has found out, and the badge that follows from it for a given tree.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{CommitId, Edits, NodeId, Ran};
use crate::text::{count, short_sha};

/// A cluster whose patch is rejected this often needs a person.
const MAX_REJECTIONS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    Cheap,
    Mid,
    Top,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Enumerate,
    Review,
    Judge,
    Build,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Badge {
    #[serde(rename = "READY FOR MERGE")]
    #[strum(serialize = "READY FOR MERGE")]
    Ready,
    Blocked,
    Incomplete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ClusterState {
    Proposed,
    Authorized,
    Applied,
    Rejected,
    #[serde(rename = "sent back")]
    #[strum(serialize = "sent back")]
    SentBack,
    #[serde(rename = "no longer fits")]
    #[strum(serialize = "no longer fits")]
    Collided,
    #[serde(rename = "broke the build")]
    #[strum(serialize = "broke the build")]
    Broke,
    #[serde(rename = "without a patch")]
    #[strum(serialize = "without a patch")]
    Unpatched,
    Withdrawn,
}

/// Files in which a reviewer found something, and what became of its patch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    pub title: String,
    /// Narrows to what the patch touches when it returns to review.
    pub files: Vec<String>,
    pub findings: Vec<NodeId>,
    pub state: ClusterState,
    pub patch: Edits,
    /// The keys of those of its files that the reviewer has read.
    pub read: Vec<String>,
    /// The failure that the patch prevents.
    pub rationale: String,
    /// What in the patch could make a build pass for the wrong reason.
    pub warnings: Vec<String>,
    /// Each with its reason, the oldest first.
    pub rulings: Vec<(ClusterState, String)>,
}

impl Cluster {
    pub fn rule(&mut self, state: ClusterState, reason: String) {
        self.state = state;
        self.rulings.push((state, reason));
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.state, ClusterState::Applied | ClusterState::Withdrawn)
    }

    pub fn is_blocked(&self) -> bool {
        let rejections =
            self.rulings.iter().filter(|(state, _)| matches!(state, ClusterState::Rejected | ClusterState::Broke));
        !self.is_settled() && rejections.count() >= MAX_REJECTIONS
    }
}

/// Every tracked file of one tree: to be reviewed, or left out with a reason.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// With a key for each one's path and content.
    pub files: BTreeMap<String, String>,
    pub left_out: BTreeMap<String, String>,
    pub modules: usize,
    pub tests: usize,
    /// How many differ from the default branch. They are reviewed first.
    pub changed: usize,
}

/// A commit, and its tree.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub commit: CommitId,
    pub tree: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    /// The user's folder as the run found it, and the same with every applied patch.
    pub start: Version,
    pub tip: Version,
    pub branch: Option<String>,
    pub commits: usize,
    pub pass: usize,
    pub stage: Option<Stage>,
    pub manifest: Manifest,
    /// Files that were reviewed without a patch, by their keys; and by which model.
    pub clean: BTreeSet<String>,
    pub reviewed_by: String,
    /// Rises when a model falls short, so that its stored turns are not replayed.
    pub attempt: u32,
    pub clusters: Vec<Cluster>,
    /// The tree on which a pass over the whole manifest proposed nothing.
    pub recorded_tree: Option<String>,
    /// The last build, and the tree that it ran on.
    pub build: Option<(String, Ran)>,
    pub built_with: Option<String>,
    /// Why the run ended short.
    pub stopped: Option<String>,
    pub notices: Vec<String>,
}

impl Audit {
    pub fn reviewed(&self) -> usize {
        self.manifest.files.values().filter(|key| self.clean.contains(*key)).count()
    }

    pub fn tip_build(&self) -> Option<&Ran> {
        self.build.as_ref().filter(|(built, _)| *built == self.tip.tree).map(|(_, ran)| ran)
    }

    /// The badge of `tree`, with its reasons.
    pub fn badge(&self, tree: &str) -> (Badge, Vec<String>) {
        if self.tip.tree.is_empty() {
            return (Badge::Incomplete, vec!["it has not been audited; run `quorate audit`".to_owned()]);
        }
        let build = self.tip_build();
        let is_recorded = self.recorded_tree.as_ref() == Some(&self.tip.tree);
        if tree == self.tip.tree && is_recorded && build.is_some_and(Ran::passed) {
            return (Badge::Ready, vec!["a whole pass over this tree proposed no patch, and it builds".to_owned()]);
        }
        if tree != self.tip.tree && tree != self.start.tree {
            let now = short_sha(tree);
            let then = short_sha(&self.tip.tree);
            return (Badge::Incomplete, vec![format!("drift: the folder holds {now}, and the audit was of {then}")]);
        }
        let blocked = self.clusters.iter().filter(|cluster| cluster.is_blocked());
        let mut reasons: Vec<String> =
            blocked.map(|cluster| format!("{}: rejected {MAX_REJECTIONS} times", cluster.title)).collect();
        let is_red = build.is_some_and(|ran| ran.status.is_some() && !ran.passed()) && self.stage.is_none();
        reasons.extend(is_red.then(|| "the build stays red".to_owned()));
        let badge = if reasons.is_empty() { Badge::Incomplete } else { Badge::Blocked };
        let open = self.clusters.iter().filter(|cluster| !cluster.is_settled() && !cluster.is_blocked());
        reasons.extend(self.stopped.iter().cloned().chain(open.map(|cluster| match cluster.state {
            ClusterState::Authorized => format!("{}: an unapplied patch; `--fix` applies it", cluster.title),
            ClusterState::Unpatched => format!("{}: a P0 or P1 has no patch; fix or dismiss it", cluster.title),
            state => format!("{}: {state}", cluster.title),
        })));
        if let Some(branch) = self.branch.as_ref()
            && tree != self.tip.tree
        {
            reasons.push(format!("this folder lacks {} of {branch}", count(self.commits, "commit")));
        }
        if reasons.is_empty() {
            reasons.push("no whole pass has finished on this tree; `quorate audit` goes on".to_owned());
        }
        (badge, reasons)
    }
}
