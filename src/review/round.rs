//! One version of the change, and the state of its review.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Axis, CommitId, NodeId, Repair, Reviewer, SeatRun, SeatState, Tier, Usage};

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
    pub base: CommitId,
    pub head: CommitId,
    /// The person has had it on their screen.
    pub was_seen: bool,
}

/// Everything that holds for the current round only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RoundState {
    /// Zero until the first analysis is stored.
    pub number: u32,
    pub base: CommitId,
    pub head: CommitId,
    /// The change is known to have moved on to this commit.
    pub newer_head: Option<CommitId>,
    /// The head is the same, but what it is compared with is not, as after a pull request is retargeted.
    pub has_a_new_base: bool,
    /// The findings that a peer has had in front of it in this round.
    pub examined: BTreeSet<NodeId>,
    pub seats: BTreeMap<Reviewer, SeatRun>,
    /// Tokens spent in this round.
    pub usage: Usage,
    pub workflow_review: Option<WorkflowReview>,
    /// What the run is doing beside the seats.
    pub activity: Option<String>,
    /// Axes that took a browser or a command, for this head.
    pub measured: Vec<Axis>,
    /// The image that shows each visual difference, by what its finding matched.
    pub pictures: BTreeMap<String, std::path::PathBuf>,
    pub repair: Option<Repair>,
    /// Workers' tokens: for this head, or for an audit since it last started anew.
    pub tier_usage: BTreeMap<Tier, Usage>,
    /// How often each worker has fallen short on this head. Its next attempt does not get the stored replies again.
    pub shortfalls: BTreeMap<Reviewer, u32>,
    /// For an audit, the tree that the user's folder held when it was last looked at.
    pub current_tree: String,
    /// An edit of the working tree started it, and not a request for a review.
    pub follows_an_edit: bool,
    /// Its seats have been left out until somebody asks for them.
    pub awaits_seats: bool,
    /// Measured axes that failed before that edit.
    pub earlier_failures: Vec<Axis>,
}

impl RoundState {
    /// The round for a new head. Others' reading may cover that head too, but a push is no waiver, so a seat that had
    /// not finished still holds the verdict.
    pub fn next(&self, base: CommitId, head: CommitId) -> Self {
        let mut seats = BTreeMap::new();
        for (seat, run) in self.seats.iter().filter(|(_, run)| run.is_unfinished() && !run.waived) {
            seats.insert(seat.clone(), SeatRun { state: run.state, detail: run.detail.clone(), ..SeatRun::default() });
        }
        let pictures = self.pictures.clone();
        Self {
            number: self.number + 1,
            base,
            head,
            seats,
            pictures,
            current_tree: self.current_tree.clone(),
            ..Self::default()
        }
    }

    pub fn note_current_head(&mut self, head: &str) {
        self.newer_head = (self.number > 0 && self.head != head).then(|| head.into());
    }

    pub fn is_stale(&self) -> bool {
        self.newer_head.is_some() || self.has_a_new_base
    }

    pub fn has_running_seat(&self) -> bool {
        self.seats.values().any(|run| run.state == SeatState::Running)
    }

    /// Whether this round has a workflow's review, or one of its own seats has run to its end.
    pub fn has_had_a_panel(&self) -> bool {
        let is_done =
            |(reviewer, run): (&Reviewer, &SeatRun)| *reviewer != Reviewer::Checks && run.state == SeatState::Done;
        self.workflow_review.is_some() || self.seats.iter().any(is_done)
    }
}
