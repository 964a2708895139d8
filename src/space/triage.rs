//! What the person can do to a review.

use super::SpaceHandle;
use crate::analysis::Outline;
use crate::error::{Error, Result};
use crate::review::{Act, NodeId, PartKey, Priority, Reviewer, Ruling, Space, Undo, Word};
use crate::store::{Entry, Extras, Journal};

#[derive(Debug, Clone)]
pub enum Triage {
    /// `None` reopens the finding.
    Rule(NodeId, Option<Ruling>),
    /// Marks exactly the parts that the person was shown; none takes the marks off.
    View(String, Vec<PartKey>),
    /// Marks or unmarks one part and leaves the others, so that quick keys add up.
    ViewPart {
        path: String,
        part: PartKey,
        is_viewed: bool,
    },
    /// One unfinished seat, or all of them.
    Waive(Option<Reviewer>),
    Prioritise(NodeId, Priority),
    /// One priority up or down from what it is when this is carried out, so that quick keys add up.
    Shift {
        id: NodeId,
        is_more_severe: bool,
    },
    /// All or none of them, and undone as one.
    Many(Vec<Triage>),
    Undo(Undo),
}

impl Triage {
    fn reason(&self) -> String {
        match self {
            Self::Rule(_, Some(Ruling { decision, reason: Some(reason) })) => format!("{decision}: {reason}"),
            Self::Rule(_, Some(ruling)) => ruling.decision.to_string(),
            Self::Rule(_, None) => "reopen".to_owned(),
            Self::View(..) | Self::ViewPart { .. } => "viewed".to_owned(),
            Self::Waive(_) => "waive".to_owned(),
            Self::Prioritise(_, priority) => format!("set to {priority}"),
            Self::Shift { .. } => "priority".to_owned(),
            Self::Many(steps) => steps.last().map(Self::reason).unwrap_or_default(),
            Self::Undo(_) => "undo".to_owned(),
        }
    }

    fn as_ruling(&self) -> Option<(NodeId, Option<Ruling>)> {
        if let Self::Rule(id, ruling) = self { Some((id.clone(), ruling.clone())) } else { None }
    }

    fn apply(self, space: &mut Space, extras: &mut Extras) -> Result<Option<Undo>, String> {
        let mut log =
            |what: Act, detail: &str| extras.entries.push((Journal::Log, Entry::now(Reviewer::Person, what, detail)));
        match self {
            Self::Rule(id, ruling) => space.rule(&id, ruling).map(Some),
            Self::View(path, parts) => Ok(Some(space.set_viewed(&path, parts))),
            Self::ViewPart { path, part, is_viewed } => Ok(Some(space.set_part_viewed(&path, part, is_viewed))),
            Self::Waive(seat) => {
                log(Act::Waived, seat.as_ref().map_or("every unfinished seat", Reviewer::name));
                space.waive(seat.as_ref()).map(Some)
            }
            Self::Prioritise(id, priority) => {
                log(Act::SetPriority, &format!("{id}: {priority}"));
                space.set_priority(&id, priority).map(Some)
            }
            Self::Shift { id, is_more_severe } => {
                let now = space.priority_of(&id) as usize;
                let next = if is_more_severe { now.saturating_sub(1) } else { (now + 1).min(Priority::ALL.len() - 1) };
                Self::Prioritise(id, Priority::ALL[next]).apply(space, extras)
            }
            Self::Many(steps) => {
                if let Some(rulings) = steps.iter().map(Self::as_ruling).collect() {
                    return space.rule_each(rulings).map(Some);
                }
                let undo = steps.into_iter().filter_map(|step| step.apply(space, extras).transpose());
                Ok(Some(Undo::Many(undo.collect::<Result<_, _>>()?)))
            }
            Self::Undo(undo) => space.undo(undo).map(|()| None),
        }
    }
}

impl SpaceHandle {
    /// Applies one step durably, and returns what would take it back.
    pub fn triage(&self, step: Triage) -> Result<Option<Undo>> {
        self.change(Reviewer::Person, &step.reason(), |space, extras| {
            step.apply(space, extras).map_err(|cause| Error::new(cause, "`quorate show` lists findings and seats."))
        })
    }
}

impl SpaceHandle {
    /// Marks a file viewed after only what is new in it was read. That is enough if the rest was marked back then.
    pub fn view_since(&self, outline: &Outline, path: &str) -> Result<Option<Undo>> {
        const READ_IT_WHOLE: &str = "Mark it in the whole change.";
        let space = &self.review().space;
        let file = if space.meta.round.head == outline.snapshot.head { space.change.file(path) } else { None };
        let file = file.ok_or_else(|| {
            Error::new(format!("{path} is no longer part of the change"), "There is no need to mark it.")
        })?;
        if let Some(entry) = outline.earlier.get(path)
            && !outline.snapshot.diff(entry)?.parts().iter().all(|part| space.viewed.contains(path, part))
        {
            return Err(Error::new(format!("you had not marked {path} viewed in that round"), READ_IT_WHOLE));
        }
        self.triage(Triage::View(path.to_owned(), file.parts.clone()))
    }
}
