//! What people have said on a pull request, and how its CI stands, as last fetched. None of it decides the verdict.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Anchor, CommitId, Finding, JobId, Kind, Node, NodeId, PostId, Priority, PullDetails, ReviewId, Reviewer, Side,
    SpaceId, ThreadId, ThreadKey, duplicates,
};

/// Ordered from the best, so that `max` sums several up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum CiState {
    Passed,
    Pending,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CiCheck {
    pub name: String,
    pub state: CiState,
    /// In Markdown. Only a failed check has one.
    #[serde(default)]
    pub summary: String,
    /// Present if the forge has its log.
    pub job: Option<JobId>,
    /// Once it has been asked for: the end of its log, or why there is none.
    pub log: Option<Result<String, String>>,
}

impl CiCheck {
    pub fn new(name: String, state: CiState) -> Self {
        Self { name, state, summary: String::new(), job: None, log: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PostedComment {
    #[serde(default)]
    pub id: Option<PostId>,
    pub author: String,
    /// A member of the project, or an app that it has installed.
    pub is_insider: bool,
    /// As GitHub writes it, in RFC 3339.
    pub at: String,
    /// For a review: "approved", "requested changes".
    #[serde(rename = "deed")]
    pub action: Option<String>,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub id: ThreadId,
    /// The review that began it.
    pub review: Option<ReviewId>,
    /// Absent if the forge did not say whether it is resolved.
    pub key: Option<ThreadKey>,
    /// Empty if it is on no file.
    pub path: String,
    pub side: Side,
    /// In the conversation's head. Absent if it is on the whole file, or on lines that have changed since.
    pub lines: Option<(u32, u32)>,
    pub is_outdated: bool,
    /// For an outdated thread, the rows of the diff on which it was started, each with its `+`, `-` or space.
    #[serde(default)]
    pub original_hunk: Vec<String>,
    pub is_resolved: bool,
    /// Never empty.
    #[serde(rename = "remarks")]
    pub comments: Vec<PostedComment>,
}

impl Thread {
    pub fn anchor(&self) -> Option<Anchor<'_>> {
        self.lines.map(|(start, end)| Anchor { path: &self.path, side: self.side, start, end })
    }

    pub fn place(&self) -> String {
        match self.anchor() {
            Some(anchor) => anchor.to_string(),
            None if self.path.is_empty() => "the whole change".to_owned(),
            None => self.path.clone(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    /// The commit that the pull request was at. Empty for a local change.
    pub head: CommitId,
    pub author: String,
    #[serde(default)]
    pub details: PullDetails,
    pub checks: Vec<CiCheck>,
    /// Those on the pull request as a whole, oldest first.
    #[serde(rename = "remarks")]
    pub comments: Vec<PostedComment>,
    pub threads: Vec<Arc<Thread>>,
    /// Why a part of this is missing or old.
    pub problem: Option<String>,
    /// The last fetch failed altogether.
    pub is_offline: bool,
    /// The login that it was fetched with, if that is a person's.
    #[serde(default)]
    pub viewer: Option<String>,
}

impl Conversation {
    pub fn ci(&self) -> Option<CiState> {
        self.checks.iter().map(|check| check.state).max()
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &CiCheck> {
        self.checks.iter().filter(|check| check.state == CiState::Failed)
    }

    /// A job that has ended keeps its log, so none is downloaded twice.
    pub fn keep_logs_of(&mut self, earlier: &Self) {
        for known in earlier.checks.iter().filter(|check| check.log.is_some()) {
            if let Some(check) = self.checks.iter_mut().find(|check| check.job == known.job) {
                check.log.clone_from(&known.log);
            }
        }
    }

    pub fn thread(&self, id: ThreadId) -> Option<&Arc<Thread>> {
        self.threads.iter().find(|thread| thread.id == id)
    }
}

/// For each finding that makes the point of one of these comments, on or near the same lines, who made it.
pub fn already_said<'a>(findings: &[&Node], comments: &[(Anchor, &'a PostedComment)]) -> HashMap<NodeId, &'a str> {
    let as_node = |(index, (anchor, comment)): (usize, &(Anchor, &PostedComment))| {
        let finding = Finding {
            body: comment.body.clone(),
            side: Some(anchor.side),
            ..Finding::new(Kind::Bug, Priority::P3, "", 0.0)
        };
        let finding = finding.at(anchor.path, anchor.start, anchor.end);
        Node::new(&SpaceId::default(), 0, Reviewer::Outside(format!("#{index}")), finding, None)
    };
    let said: Vec<Node> = comments.iter().enumerate().map(as_node).collect();
    let authors: HashMap<&NodeId, &str> =
        said.iter().zip(comments).map(|(node, (_, comment))| (&node.id, comment.author.as_str())).collect();
    let paths: HashSet<&str> = comments.iter().map(|(anchor, _)| anchor.path).collect();
    let near =
        findings.iter().copied().filter(|node| node.finding.anchor().is_some_and(|anchor| paths.contains(anchor.path)));
    let mut repeats = HashMap::new();
    for group in duplicates::group(near.chain(&said)) {
        if let Some(author) = group.iter().find_map(|id| authors.get(id)) {
            repeats.extend(group.iter().filter(|id| !authors.contains_key(id)).map(|id| (id.clone(), *author)));
        }
    }
    repeats
}
