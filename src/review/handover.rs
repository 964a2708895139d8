//! A review on its way to a coding agent, and the agent's answers on their way back.

use std::sync::Arc;

use super::{AgentAnswer, NodeId, Review, ReviewItem, Space};
use crate::text::digest;

impl ReviewItem {
    pub fn digest_of_words(&self) -> String {
        digest(16, [self.body()])
    }
}

impl Space {
    /// The person has then seen this round.
    pub fn hand_over(&mut self) {
        let number = self.meta.round.number;
        self.meta.handover.given += 1;
        self.meta.handover.round = number;
        if let Some(round) = self.meta.rounds.last_mut() {
            round.was_seen = true;
        }
    }

    /// A later answer by one agent to the same words takes the place of its earlier one.
    pub fn add_answer(&mut self, id: &NodeId, answer: AgentAnswer) {
        let answers = Arc::make_mut(&mut self.answers).entry(id.clone()).or_default();
        answers.retain(|earlier| earlier.by != answer.by || earlier.answers != answer.answers);
        answers.push(answer);
    }
}

impl Review {
    /// Oldest first. A finding has those of its duplicates too.
    pub fn answers_to<'a>(&'a self, item: &'a ReviewItem) -> impl Iterator<Item = &'a AgentAnswer> {
        let duplicates = item.group().into_iter().flat_map(|group| group.duplicates()).map(|node| &node.id);
        [item.id()].into_iter().chain(duplicates).filter_map(|id| self.space.answers.get(id)).flatten()
    }

    /// What an agent is given: the person's finished comments and the open findings, less refuted and minor ones.
    pub fn feedback(&self) -> impl Iterator<Item = &ReviewItem> {
        let is_left_out = |item: &ReviewItem| item.is_unwritten() || item.is_refuted() || item.is_minor();
        self.items.iter().filter(move |item| item.status().is_live() && !is_left_out(item))
    }
}
