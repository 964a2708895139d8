//! Everything that is known about one change.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::answer::{AgentAnswer, Handover};
use super::earlier_marks::EarlierMarks;
use super::space_id::SpaceId;
use super::{
    Audit, Change, ChangedFile, Comment, Conversation, ForgeKind, Gates, Level, Node, NodeId, Parts, Publication,
    PublishRequest, Reply, ReviewId, Reviewer, Round, RoundState, SimilarDismissals, SyncedMarks, Verification,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum SpaceStatus {
    #[default]
    Requested,
    InProgress,
    AwaitingApproval,
    Completed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    /// The target's name, such as `acme/shop#482`.
    pub label: String,
    /// Where its pull request is.
    pub forge: ForgeKind,
    /// Whose memory of dismissals applies.
    pub repository: String,
    pub title: String,
    pub description: String,
    pub status: SpaceStatus,
    pub level: Level,
    pub gates: Gates,
    pub round: RoundState,
    pub walkthrough: Option<Walkthrough>,
    /// Things to tell the person that are not findings.
    pub notices: Vec<String>,
    pub publications: Vec<Publication>,
    /// Oldest first, this one included.
    pub rounds: Vec<Round>,
    pub publish_request: Option<PublishRequest>,
    pub synced_marks: SyncedMarks,
    /// A copy in which a patch is tried, and which is removed afterwards.
    pub is_trial: bool,
    /// If there are any, only the paths that match them are reviewed.
    pub part: Vec<String>,
    pub handover: Handover,
    pub earlier_marks: EarlierMarks,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Walkthrough {
    pub text: String,
    /// The round for which it was written. A small push does not pay for a new one.
    pub round: u32,
}

/// What a space is about.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a space has one, behind a pointer")]
pub enum SpaceKind {
    /// A pull request or a local change.
    #[default]
    Change,
    Verification(Verification),
    Audit(Audit),
}

impl Meta {
    /// Whether a review, or later work such as a proof, is under way.
    pub fn is_running(&self) -> bool {
        self.status == SpaceStatus::InProgress || self.round.activity.is_some()
    }

    /// Whether a review is under way in which no seat is reading and no command is being run.
    pub fn is_about_to_end(&self) -> bool {
        self.status == SpaceStatus::InProgress && !self.round.has_running_seat() && self.round.activity.is_none()
    }

    /// The walkthrough, if it was written for this very round.
    pub fn current_walkthrough(&self) -> Option<&str> {
        let current = self.walkthrough.as_ref().filter(|walkthrough| walkthrough.round == self.round.number);
        current.map(|walkthrough| walkthrough.text.as_str())
    }

    /// Whether this review on the forge was sent from this space.
    pub fn has_sent(&self, review: Option<ReviewId>) -> bool {
        review.is_some() && self.publications.iter().any(|sent| sent.id == review)
    }

    pub fn earlier_rounds(&self) -> impl DoubleEndedIterator<Item = &Round> {
        self.rounds.iter().filter(|round| round.number < self.round.number)
    }

    /// The earlier round that the person last looked at, or failing that the one before this.
    pub fn last_look(&self) -> Option<&Round> {
        self.earlier_rounds().rfind(|round| round.was_seen).or(self.earlier_rounds().next_back())
    }
}

/// Findings that reviewers and imports may add to one space.
pub const MAX_FINDINGS: usize = 50_000;

/// The large parts are shared, so a copy is cheap and the store can tell which of them changed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Space {
    pub id: SpaceId,
    /// Rises with every stored change.
    pub revision: u64,
    pub meta: Meta,
    pub change: Arc<Change>,
    pub nodes: BTreeMap<NodeId, Arc<Node>>,
    /// Every node, in groups about one defect, each with its lead first. Kept because it is slow to derive.
    pub groups: Arc<Vec<Vec<NodeId>>>,
    pub comments: BTreeMap<NodeId, Arc<Comment>>,
    pub replies: BTreeMap<NodeId, Arc<Reply>>,
    /// What coding agents have said to comments and findings.
    pub answers: Arc<BTreeMap<NodeId, Vec<AgentAnswer>>>,
    /// For each lead that resembles something dismissed before.
    pub recalled: Arc<BTreeMap<NodeId, SimilarDismissals>>,
    /// What the person has marked viewed.
    pub viewed: Arc<Parts>,
    /// What each seat was sent whole, in a conversation that it finished.
    pub read: Arc<BTreeMap<Reviewer, Parts>>,
    pub conversation: Arc<Conversation>,
    pub kind: Arc<SpaceKind>,
}

// No confidence is NaN. With `Eq`, two `Arc`s of one value are equal without being read, and so two versions of a space
// are compared by what differs.
impl Eq for Node {}
impl Eq for Change {}
impl Eq for Conversation {}

/// The entries of `after` that are not the very ones in `before`: the new and the changed.
pub fn replaced<'a, T>(
    before: &'a BTreeMap<NodeId, Arc<T>>,
    after: &'a BTreeMap<NodeId, Arc<T>>,
) -> impl Iterator<Item = (&'a NodeId, &'a Arc<T>)> {
    let mut earlier = before.iter().peekable();
    after.iter().filter(move |(id, value)| {
        while let Some((earlier_id, earlier_value)) = earlier.peek() {
            if Arc::ptr_eq(earlier_value, value) {
                earlier.next();
                return false;
            }
            if earlier_id > id {
                break;
            }
            earlier.next();
        }
        true
    })
}

impl Space {
    /// Whether it is of a whole folder that is verified or audited, and not of a change.
    pub fn is_whole(&self) -> bool {
        !matches!(*self.kind, SpaceKind::Change)
    }

    pub fn verification(&self) -> Option<&Verification> {
        if let SpaceKind::Verification(record) = &*self.kind { Some(record) } else { None }
    }

    pub fn audit(&self) -> Option<&Audit> {
        if let SpaceKind::Audit(record) = &*self.kind { Some(record) } else { None }
    }

    /// Records what the change is now, which may not be what was reviewed.
    pub fn note_current(&mut self, base: &str, head: &str, tree: String) {
        self.meta.round.note_current_head(head);
        self.meta.round.has_a_new_base =
            self.meta.round.number > 0 && self.meta.round.head == head && self.meta.round.base != base;
        self.meta.round.current_tree = if self.audit().is_some() { tree } else { String::new() };
    }

    /// The files whose viewed mark the forge may not have as it is here, each with whether it is viewed.
    pub fn marks_to_send(&self) -> impl Iterator<Item = (&ChangedFile, bool)> {
        self.meta.synced_marks.unsent(&self.change, &self.viewed)
    }
}
