//! The person's questions to a seat. An answer is only words: it changes no finding and no verdict.

use std::sync::Arc;

use super::Pipeline;
use crate::error::{Context, Error, Result};
use crate::git::Snapshot;
use crate::panel::tools::{ReadFile, ToolCall};
use crate::panel::{self, Briefing, Host, Role};
use crate::redact;
use crate::review::{Anchor, JournalEvent, NodeId, Review, ReviewItem, Reviewer, Seat, Side};
use crate::space::SpaceHandle;
use crate::store::{Entry as JournalEntry, Journal};

/// Follow-ups are sent with at most this many earlier questions and answers.
const REMEMBERED: usize = 12;

#[derive(Debug, Clone, PartialEq)]
pub enum Subject {
    Finding(NodeId),
    Lines { path: String, side: Side, start: u32, end: u32 },
}

impl Subject {
    /// The seat that filed the finding. The engineer speaks for code, and for reviewers that cannot be asked.
    pub fn seat(&self, review: &Review) -> Seat {
        let group = if let Self::Finding(id) = self { review.group_of(id) } else { None };
        let seat = |reviewer: &Reviewer| if let Reviewer::Seat(seat) = reviewer { Some(*seat) } else { None };
        group.and_then(|group| group.members.iter().find_map(|node| seat(&node.reviewer))).unwrap_or(Seat::Engineer)
    }

    /// Tells one conversation from another in the stream.
    fn key(&self) -> String {
        match self {
            Self::Finding(id) => id.to_string(),
            Self::Lines { path, side, start, end } => {
                Anchor { path, side: *side, start: *start, end: *end }.to_string()
            }
        }
    }

    fn label(&self, review: &Review) -> String {
        match self {
            Self::Finding(id) => {
                let title = review.node(id).map(|node| node.finding.title.as_str());
                format!("on “{}” ({id})", title.or(review.item(id).map(ReviewItem::title)).unwrap_or_default())
            }
            Self::Lines { .. } => format!("on {}", self.key()),
        }
    }
}

/// The stream that holds every question and answer.
pub fn questions() -> Journal {
    Journal::Stream("questions".to_owned())
}

impl SpaceHandle {
    /// Adds a question or an answer to the conversation about `subject`.
    pub fn say(&self, who: &Reviewer, subject: &Subject, text: &str) -> Result<()> {
        let event = JournalEvent::Asked { subject: subject.key(), label: subject.label(&self.review()) };
        let entry = JournalEntry::now(who.clone(), event, redact::mask_certain(text.trim()));
        self.change(who.clone(), "a question", |_, extras| {
            extras.entries.push((questions(), entry));
            Ok(())
        })
    }
}

impl Pipeline<'_> {
    /// Has a seat answer the question that the stream ends with.
    pub fn ask(&self, space: &SpaceHandle, snapshot: &Snapshot, subject: &Subject) -> Result<()> {
        let review = space.review();
        let seat = subject.seat(&review);
        let key = subject.key();
        let mut exchange = space.journal(&questions())?;
        exchange.retain(|entry| matches!(&entry.what, JournalEvent::Asked { subject, .. } if *subject == key));
        let said = exchange[exchange.len().saturating_sub(REMEMBERED)..].iter();
        let said: String = said.map(|entry| format!("{}: {}\n\n", entry.who, entry.detail)).collect();
        space.say(&seat.into(), subject, &self.answer(space, snapshot, subject, &said)?)
    }

    fn answer(&self, space: &SpaceHandle, snapshot: &Snapshot, subject: &Subject, said: &str) -> Result<String> {
        const ASK_AGAIN: &str = "Ask again.";
        let review = space.review();
        let meta = &review.space.meta;
        let seat = subject.seat(&review);
        let config = if self.models.is_recorded() { None } else { self.models.model_config(Role::Asked(seat)) };
        let config =
            config.ok_or_else(|| Error::new("there is no model to ask", "Choose one with `quorate setup`."))?;
        let model = panel::Model::connect(config, self.environment)?;
        let host = self.host(space, &snapshot.between(&meta.round.base, &meta.round.head))?;
        let matter = match subject.clone() {
            Subject::Finding(id) => {
                let item = review.item(&id).ok_or_else(|| Error::new("that finding is gone", ASK_AGAIN))?;
                panel::describe_dispute(item, &review)
            }
            Subject::Lines { path, side, start, end } => {
                let read = ReadFile { path, start_line: Some(start), end_line: Some(end), side: Some(side) };
                let lines = host.carry_out(None, ToolCall::ReadFile(read));
                format!(
                    "{}\n{}",
                    subject.label(&review),
                    lines.map_err(|why| Error::new(why, "Choose other lines."))?.text
                )
            }
        };
        let assignment = Briefing::new(&review.space, &[], &[], model.batch_bytes()).question(seat, &matter, said);
        let host: Arc<dyn Host> = Arc::new(host);
        let runtime = crate::runtime::get()?;
        let task = runtime.spawn(async move { panel::converse(&model, &host, &assignment).await });
        let answer = runtime.block_on(task).context("the seat stopped unexpectedly", ASK_AGAIN)?;
        answer.map_err(|stop| Error::new(format!("{seat} did not answer: {}", stop.error().cause), ASK_AGAIN))
    }
}
