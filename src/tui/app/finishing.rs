//! The keys that end a review: merging, checking out, running checks again, and links to the forge's pages.

use super::{Effect, ReviewScreen};
use crate::app::session::{CodeLink, Command, LinkUse, Task};
use crate::publish::MergePlan;
use crate::review::{CommitId, Side};
use crate::tui::page::{Page, Question};

impl ReviewScreen {
    /// `None`, with a notice, unless the change is a pull request.
    fn head_on_screen(&mut self) -> Option<CommitId> {
        if !self.is_pull {
            self.say("This change is not a pull request");
            return None;
        }
        Some(self.diff.whole().snapshot.head.clone())
    }

    pub(super) fn propose_merge(&mut self) {
        let Some(head) = self.head_on_screen() else { return };
        self.say("Checking whether it can be merged…");
        self.asked_at = self.last_key;
        self.send(Command::PlanMerge(head));
    }

    /// It is shown whatever the guard says, since the method is chosen there.
    pub(super) fn show_merge(&mut self, plan: Box<MergePlan>) {
        // A key that was meant for something else must not answer it.
        if self.asked_at == self.last_key {
            self.notice = None;
            self.show(Page::Question(Question::Task(Task::Merge(plan))));
        }
    }

    pub(super) fn ask_about_head(&mut self, task: fn(CommitId) -> Task) {
        if let Some(head) = self.head_on_screen() {
            self.ask(Question::Task(task(head)));
        }
    }

    pub(super) fn open_in_browser(&mut self) {
        if self.head_on_screen().is_some() {
            self.send(Command::Link(None, LinkUse::Open));
        }
    }

    /// To the selection, the cursor's line, a card's lines or the file, in the commit that is shown.
    pub(super) fn copy_link(&mut self) {
        if self.head_on_screen().is_none() {
            return;
        }
        let link = self.link_at_cursor();
        self.diff.stop_marking();
        self.send(Command::Link(link, LinkUse::Copy));
    }

    fn link_at_cursor(&self) -> Option<CodeLink> {
        let path = self.diff.path()?;
        let outline = self.diff.outline();
        let of_card = self.diff.selected().and_then(|item| item.anchor());
        let anchor = self.diff.marked_lines().or(of_card.filter(|anchor| self.diff.shows_reviewed(anchor.side)));
        let entry = outline.entries.get(path);
        let is_deleted = entry.is_some_and(|entry| entry.new.is_none());
        let lines = anchor.map(|anchor| (anchor.start, anchor.end));
        if is_deleted || anchor.is_some_and(|anchor| anchor.side == Side::Left) {
            let path = entry.map_or(path, |entry| entry.base_path());
            return Some(CodeLink { commit: outline.snapshot.base.clone(), path: path.to_owned(), lines });
        }
        Some(CodeLink { commit: outline.snapshot.head.clone(), path: path.to_owned(), lines })
    }

    pub(super) fn use_link(&mut self, url: String, purpose: LinkUse) {
        match purpose {
            LinkUse::Open => {
                self.say(format!("Opening {url}"));
                self.effects.push(Effect::Browse(url));
            }
            LinkUse::Copy => {
                self.say(format!("Copied {url}"));
                self.effects.push(Effect::Copy(Box::new(move || url)));
            }
        }
    }
}
