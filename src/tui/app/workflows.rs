//! The keys that run something: the next round, the fixer, a proof and the measured axes.

use super::{Effect, ReviewScreen};
use crate::app::session::Command;
use crate::review::ReviewItem;
use crate::tui::page::{Page, Question};
use crate::workflows::{Permission, Workflow};

impl ReviewScreen {
    /// The workflow that this space is for, unless it is a change's.
    fn own_workflow(&self, fix: bool) -> Option<Workflow> {
        let space = &self.review.as_ref()?.space;
        let verify = space.verification().map(|record| Workflow::Verify { input: record.input.clone(), fix });
        verify.or(space.audit().is_some().then_some(Workflow::Audit { fix, budget: None }))
    }

    pub(super) fn rerun(&mut self) {
        self.say("Looking for anything left to review");
        self.send(self.own_workflow(false).map_or(Command::Rerun, Command::Propose));
    }

    pub(super) fn repair(&mut self) {
        self.send(Command::Propose(self.own_workflow(true).unwrap_or(Workflow::Repair)));
    }

    pub(super) fn measure(&mut self) {
        self.send(Command::Propose(Workflow::Review));
    }

    /// The first time has a test written, and the next runs it.
    pub(super) fn prove(&mut self) {
        let Some(group) = self.diff.selected().and_then(ReviewItem::group) else { return self.say_no_finding() };
        let id = group.lead().id.clone();
        let is_waiting = group.proof().is_some_and(|proof| proof.runs.is_none() || proof.is_reproduced());
        self.send(Command::Propose(if is_waiting { Workflow::RunProof(id) } else { Workflow::WriteProof(id) }));
    }

    pub(super) fn open_picture(&mut self) {
        let matched = self
            .diff
            .selected()
            .and_then(ReviewItem::group)
            .into_iter()
            .flat_map(|group| &group.members)
            .filter_map(|node| node.matched.as_ref());
        match matched
            .into_iter()
            .find_map(|matched| self.review.as_ref()?.space.meta.round.pictures.get(matched))
            .cloned()
        {
            Some(file) => {
                self.say(format!("Opening {}", file.display()));
                self.effects.push(Effect::OpenPicture(file));
            }
            None => self.say("There is no visual difference here"),
        }
    }

    pub(super) fn put_questions(&mut self, workflow: Workflow, permissions: Vec<Permission>) {
        if permissions.is_empty() {
            self.carry_out(Question::Workflow(workflow, permissions));
        } else if self.typing.is_none() && self.asked_at.take() == self.last_key {
            self.show(Page::Question(Question::Workflow(workflow, permissions)));
        } else {
            // A key meant for the diff must not answer it.
            self.say("That needs your consent; press its key again");
        }
    }
}
