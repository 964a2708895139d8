//! Everything that is known about one change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Audit, Axis, Repair, Tier, Verification};
use super::{Change, Conversation, Gates, Level, Node, NodeId, Parts, Reviewer, SimilarDismissals, vocabulary};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SpaceId(pub String);

vocabulary! {
    #[derive(Default)]
    SpaceStatus, "status" {
        #[default] Requested = "requested", InProgress = "in_progress", AwaitingApproval = "awaiting_approval",
        Completed = "completed",
    }
}

vocabulary! {
    #[derive(Default)]
    SeatState, "state" {
        Running = "running", Done = "done", Incomplete = "incomplete", Failed = "failed", #[default] Skipped = "skipped",
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In millionths of a dollar, by the user's prices. Zero where none are given.
    pub micro_cost: u64,
    /// The part of the input that was read from the provider's cache.
    #[serde(default)]
    pub cache_read_tokens: u64,
    /// The part of the input that was written to it.
    #[serde(default)]
    pub cache_write_tokens: u64,
}

impl Usage {
    pub fn cost(self) -> Option<f64> {
        (self.micro_cost > 0).then(|| self.micro_cost as f64 / 1e6)
    }

    pub fn total(self) -> u64 {
        self.input_tokens + self.output_tokens
    }

    /// What budgets count. A token that is read from the cache costs a tenth, and one written to it a quarter more.
    pub fn billed(self) -> u64 {
        self.total().saturating_sub(self.cache_read_tokens) + self.cache_read_tokens / 10 + self.cache_write_tokens / 4
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}k tokens", self.total().div_ceil(1000))?;
        self.cost().map_or(Ok(()), |cost| write!(formatter, ", ${cost:.2}"))
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.micro_cost += other.micro_cost;
        self.cache_read_tokens += other.cache_read_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
    }
}

/// How far a seat, or the checks, has come in this round.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SeatRun {
    pub state: SeatState,
    /// What it is doing, or why it stopped.
    pub detail: String,
    pub waived: bool,
    /// The model itself fell short, so running it again costs a new conversation.
    pub fell_short: bool,
    /// How many of its conversations have been abandoned. Stored turns of those are not replayed.
    pub attempt: u32,
    /// What it said beside its findings: its summaries, its comments, and any claim that it withdrew.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub usage: Usage,
}

impl SeatRun {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, SeatState::Incomplete | SeatState::Failed)
    }
}

vocabulary! {
    /// What a published review does on GitHub.
    Event, "event" { Approve = "APPROVE", Comment = "COMMENT", RequestChanges = "REQUEST_CHANGES" }
}

/// One review sent to GitHub, recorded before it is sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Publication {
    /// Hidden in the review's body, so that it can be found again after a lost answer.
    pub marker: String,
    pub head: String,
    pub event: Event,
    pub nodes: Vec<NodeId>,
    /// Who pressed publish.
    #[serde(default)]
    pub person: String,
    /// In seconds since 1970. Absent once GitHub is known not to have the review.
    pub sent_at: Option<i64>,
    /// These two are absent until GitHub is known to have it.
    pub url: Option<String>,
    pub id: Option<u64>,
}

vocabulary! {
    /// Which findings a publish offers.
    Selection, "selection" { Consensus = "consensus", AllOpen = "all-open" }
}

/// An agent's wish to publish, which only the person can grant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PublishRequest {
    pub id: String,
    pub by: Reviewer,
    pub selection: Selection,
    pub answer: Option<Result<String, String>>,
}

/// A workflow's review of this round, whose findings have been imported.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkflowReview {
    pub run: u64,
    /// The person's own seats wait until they are asked for.
    pub stands_in: bool,
}

/// One version of the change that was reviewed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub number: u32,
    pub base: String,
    pub head: String,
    /// The person has had it on their screen.
    pub was_seen: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    /// The target's name, such as `acme/shop#482`.
    pub label: String,
    /// Whose memory of dismissals applies.
    pub repository: String,
    pub title: String,
    pub description: String,
    pub status: SpaceStatus,
    /// Zero until the first analysis is stored.
    pub round: u32,
    pub base: String,
    pub head: String,
    /// The change is known to have moved on to this commit.
    pub newer_head: Option<String>,
    /// The head is the same, but what it is compared with is not, as after a pull request is retargeted.
    pub has_a_new_base: bool,
    /// The findings that a peer has had in front of it in this round.
    pub examined: BTreeSet<NodeId>,
    pub level: Level,
    pub gates: Gates,
    pub seats: BTreeMap<Reviewer, SeatRun>,
    pub walkthrough: Option<String>,
    /// The round for which it was written. A small push does not pay for a new one.
    pub walkthrough_round: u32,
    /// Tokens spent in this round.
    pub usage: Usage,
    /// Things to tell the person that are not findings.
    pub notices: Vec<String>,
    pub publications: Vec<Publication>,
    /// Oldest first, this one included.
    pub rounds: Vec<Round>,
    pub publish_request: Option<PublishRequest>,
    pub workflow_review: Option<WorkflowReview>,
    /// What the run is doing beside the seats.
    pub activity: Option<String>,
    /// Axes that took a browser or a command, for this head.
    pub measured: Vec<Axis>,
    /// The image that shows each visual difference, by what its finding matched.
    pub pictures: BTreeMap<String, std::path::PathBuf>,
    /// Present in the space of a project that is verified.
    pub verification: Option<Verification>,
    pub repair: Option<Repair>,
    /// For an audit, the tree that the user's folder held when it was last looked at.
    pub current_tree: String,
    /// Workers' tokens: for this head, or for an audit since it last started anew.
    pub tier_usage: BTreeMap<Tier, Usage>,
    /// How often each worker has fallen short on this head. Its next attempt does not get the stored replies again.
    pub shortfalls: BTreeMap<Reviewer, u32>,
    /// A copy in which a patch is tried, and which is removed afterwards.
    pub is_trial: bool,
}

impl Meta {
    pub fn note_current_head(&mut self, head: &str) {
        self.newer_head = (self.round > 0 && head != self.head).then(|| head.to_owned());
    }

    pub fn is_stale(&self) -> bool {
        self.newer_head.is_some() || self.has_a_new_base
    }

    /// Whether this round has a workflow's review, or one of its own seats has run to its end.
    pub fn has_had_a_panel(&self) -> bool {
        let is_done =
            |(reviewer, run): (&Reviewer, &SeatRun)| *reviewer != Reviewer::Checks && run.state == SeatState::Done;
        self.workflow_review.is_some() || self.seats.iter().any(is_done)
    }

    /// Whether the review with this number on GitHub was sent from this space.
    pub fn has_sent(&self, review: Option<u64>) -> bool {
        review.is_some() && self.publications.iter().any(|sent| sent.id == review)
    }

    pub fn earlier_rounds(&self) -> impl DoubleEndedIterator<Item = &Round> {
        self.rounds.iter().filter(|round| round.number < self.round)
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
    /// For each lead that resembles something dismissed before.
    pub recalled: Arc<BTreeMap<NodeId, SimilarDismissals>>,
    /// What the person has marked viewed.
    pub viewed: Arc<Parts>,
    /// What each seat was sent whole, in a conversation that it finished.
    pub read: Arc<BTreeMap<Reviewer, Parts>>,
    pub conversation: Arc<Conversation>,
    /// Present in the space of a whole repository.
    pub audit: Arc<Option<Audit>>,
}

impl Space {
    /// Whether it is of a whole folder that is verified or audited, and not of a change.
    pub fn is_whole(&self) -> bool {
        self.meta.verification.is_some() || self.audit.is_some()
    }

    /// Records what the change is now, which may not be what was reviewed.
    pub fn note_current(&mut self, base: &str, head: &str, tree: String) {
        self.meta.note_current_head(head);
        self.meta.has_a_new_base = self.meta.round > 0 && head == self.meta.head && base != self.meta.base;
        self.meta.current_tree = if self.audit.is_some() { tree } else { String::new() };
    }

    /// How many of a reviewer's findings have not been fixed.
    pub fn filed_by(&self, reviewer: &Reviewer) -> usize {
        self.nodes.values().filter(|node| node.reviewer == *reviewer && node.fixed_by.is_none()).count()
    }
}
