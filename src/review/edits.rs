//! Rounds that an edit of the working tree starts, and in which no seat runs until one is asked to.

use super::{AxisResult, Meta, Round, RoundState, Space};

impl Space {
    /// Makes `next`, the round after this space's, one that follows an edit.
    pub fn continue_into(&self, next: &mut RoundState, has_new_commit: bool) {
        let round = &self.meta.round;
        next.follows_an_edit = true;
        if !has_new_commit {
            next.usage = round.usage;
        }
        // Nothing measures again after an edit, so a failure must not turn into a milder "not measured".
        let is_measured =
            |name| round.measured.iter().any(|axis| axis.name == name && axis.result != AxisResult::Unavailable);
        let unmeasured = round.earlier_failures.iter().filter(|axis| !is_measured(axis.name));
        let failed = round.measured.iter().filter(|axis| axis.result == AxisResult::Fail);
        next.earlier_failures = failed.chain(unmeasured).cloned().collect();
        if self.has_an_unused_round() {
            next.number = round.number;
        }
    }

    /// Whether nothing refers to this round, so that the next edit can take its place and its number.
    fn has_an_unused_round(&self) -> bool {
        let round = &self.meta.round;
        round.follows_an_edit
            && !round.has_had_a_panel()
            && self.meta.rounds.last().is_some_and(|round| !round.was_seen)
            && self.nodes.values().all(|node| node.round < round.number)
            && self.comments.values().all(|comment| comment.round < round.number)
    }
}

impl Meta {
    /// The round since which edits are marked on the screen. Handing the review over takes the marks off.
    pub fn marked_since(&self) -> Option<&Round> {
        if self.handover.round == self.round.number {
            return None;
        }
        self.earlier_rounds().rfind(|round| round.was_seen)
    }
}
