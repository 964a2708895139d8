//! What the person can do to a review.

use super::{Engine, SpaceHandle};
use crate::error::{Error, Result};
use crate::review::{NodeId, PartKey, Reviewer, Ruling, Undo};
use crate::store::{Entry, Journal};

#[derive(Debug, Clone)]
pub enum Triage {
    /// `None` reopens the finding.
    Rule(NodeId, Option<Ruling>),
    /// Marks exactly the parts that the person was shown; none takes the marks off.
    View(String, Vec<PartKey>),
    /// One unfinished seat, or all of them.
    Waive(Option<Reviewer>),
    Undo(Undo),
}

impl Triage {
    fn reason(&self) -> String {
        match self {
            Self::Rule(_, Some(Ruling { decision, reason: Some(reason) })) => format!("{decision}: {reason}"),
            Self::Rule(_, Some(ruling)) => ruling.decision.to_string(),
            Self::Rule(_, None) => "reopen".to_owned(),
            Self::View(..) => "viewed".to_owned(),
            Self::Waive(_) => "waive".to_owned(),
            Self::Undo(_) => "undo".to_owned(),
        }
    }
}

impl SpaceHandle {
    /// Applies one step durably, and returns what would take it back.
    pub fn triage(&self, step: Triage) -> Result<Option<Undo>> {
        let who = Reviewer::Person.name();
        self.change(who, &step.reason(), |space, extras| {
            let undo = match step {
                Triage::Rule(id, ruling) => space.rule(&id, ruling).map(Some),
                Triage::View(path, parts) => Ok(Some(space.set_viewed(&path, parts))),
                Triage::Waive(seat) => {
                    let which = seat.as_ref().map_or("every unfinished seat", Reviewer::name);
                    extras.entries.push((Journal::Log, Entry::now(who, "waive", which)));
                    space.waive(seat.as_ref()).map(Some)
                }
                Triage::Undo(undo) => space.undo(undo).map(|()| None),
            };
            undo.map_err(|cause| Error::new(cause, "`quorate show` lists findings and seats."))
        })
    }
}

impl Engine {
    /// The node whose id is, or starts with, `id`, and its space.
    pub fn find_node(&self, id: &str) -> Result<(NodeId, SpaceHandle)> {
        const SHORTEST_PREFIX: usize = 4;
        match &self.store()?.find_nodes(id.trim(), 2)?[..] {
            [] => {
                Err(Error::new(format!("there is no finding `{id}`"), "`quorate show` lists findings with their ids."))
            }
            [(node, space)] if id.len() >= SHORTEST_PREFIX => Ok((node.clone(), self.space(space)?)),
            _ => Err(Error::new(format!("`{id}` is too short to name one finding"), "Give the whole id.")),
        }
    }
}
