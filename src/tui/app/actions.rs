//! Which part of the screen each key is for.

use super::jumps::PostChange;
use super::typing::Purpose;
use super::writing::About;
use super::{Effect, Layer, Pane, ReviewScreen};
use crate::analysis::{Lens, Relation};
use crate::app::session::{Command, Lookup, Task};
use crate::pipeline::questions;
use crate::review::{Decision, Event, Group, ReviewItem};
use crate::tui::diff::Direction::{self, Backward, Forward};
use crate::tui::filter::Filter;
use crate::tui::keymap::Action;
use crate::tui::page::{Page, Question};

impl ReviewScreen {
    pub(super) fn act(&mut self, action: Action) {
        match (&mut self.layer, action) {
            (_, Action::Redraw) => self.effects.push(Effect::Redraw),
            (_, Action::Suspend) => self.effects.push(Effect::Suspend),
            (None | Some(Layer::Picker(_)), _) => self.act_on_panes(action),
            (Some(Layer::Pager(pager)), _) => {
                let page = pager.page.clone();
                if !pager.scroll(action) {
                    self.act_on_page(page, action);
                }
            }
            (Some(Layer::Publish(dialog)), _) => {
                let outcome = dialog.act(action);
                self.after_dialog_key(outcome);
            }
        }
    }

    fn act_on_page(&mut self, page: Page, action: Action) {
        use Action::*;
        match (action, page) {
            (NextPane | Right, page) => self.turn_page(&page, Forward),
            (PreviousPane | Left, page) => self.turn_page(&page, Backward),
            (Ask, Page::Journal(journal)) if journal == questions() => {
                self.begin_question(self.last_subject.clone().or_else(|| self.subject_at_cursor()));
            }
            (FirstIsRight | SecondIsRight | KeepBoth, Page::Dispute(dispute)) => self.settle(&dispute, action),
            (NextEvent, Page::Question(Question::Task(Task::Merge(mut plan)))) => {
                plan.choose_next_method();
                self.show(Page::Question(Question::Task(Task::Merge(plan))));
            }
            (Send, Page::Question(question)) => self.carry_out(question),
            (_, Page::Thread(id)) if self.act_on_thread(id, action) => {}
            (NextDisagreement, Page::Dispute(dispute)) => self.show_dispute(Some(&dispute)),
            (Rerun | Repair | CancelRun, Page::Record)
            | (Prove | Picture, Page::Finding(_))
            | (Measure, Page::Overview) => self.act_on_panes(action),
            (
                Approve | SendComment | RequestChanges | Merge | CheckOut | RerunChecks | Browse | EditPost
                | DeletePost,
                page,
            ) if !matches!(page, Page::Question(_)) => {
                self.layer = None;
                self.act_on_panes(action);
            }
            (Copy, Page::Finding(_)) => self.copy(),
            (ApplyFix, Page::Finding(_)) => self.apply_fix(),
            (Confirm | Dismiss | DismissWithReason | Resolve | Accept | Ask | Reword | Comment, Page::Finding(_)) => {
                self.layer = None;
                self.act_on_panes(action);
            }
            (Back | Quit | Open | Help | Overview | Cohort | Streams, _) => self.layer = None,
            _ => {}
        }
    }

    fn turn_page(&mut self, page: &Page, direction: Direction) {
        let tabs = self.tabs();
        if let Some(index) = tabs.iter().position(|tab| tab == page) {
            self.show(tabs[direction.step(index).unwrap_or(tabs.len() - 1) % tabs.len()].clone());
        }
    }

    fn act_on_panes(&mut self, action: Action) {
        use Action::*;
        self.diff.pin_cursor();
        if self.findings.picked.is_empty() && self.diff.thread_here().is_some_and(|id| self.act_on_thread(id, action)) {
            return;
        }
        match (action, self.focus) {
            (NextFile, _) | (Down, Pane::Cohorts) => self.diff.step_file(Forward),
            (PreviousFile, _) | (Up, Pane::Cohorts) => self.diff.step_file(Backward),
            (Down, Pane::Findings) => self.step_in_list(Forward),
            (Up, Pane::Findings) => self.step_in_list(Backward),
            (Down, _) => self.diff.step(Forward),
            (Up, _) => self.diff.step(Backward),
            (PageDown, _) => self.diff.page(Forward),
            (PageUp, _) => self.diff.page(Backward),
            (ScrollDown, _) => self.diff.scroll(Forward),
            (ScrollUp, _) => self.diff.scroll(Backward),
            (Left, _) => self.diff.pan(Backward),
            (Right, _) => self.diff.pan(Forward),
            (Start, _) => self.diff.jump(Backward),
            (End, _) => self.diff.jump(Forward),
            (NextFinding, _) => self.step_finding(Forward),
            (PreviousFinding, _) => self.step_finding(Backward),
            (NextHunk, _) => self.diff.step_hunk(Forward),
            (PreviousHunk, _) => self.diff.step_hunk(Backward),
            (NextPane, Pane::Diff) | (PreviousPane, Pane::Findings) => self.focus = Pane::Cohorts,
            (NextPane, Pane::Cohorts) | (PreviousPane, Pane::Diff) => self.focus = Pane::Findings,
            (NextPane | PreviousPane, _) | (Open, Pane::Cohorts) => self.focus = Pane::Diff,

            (Filter, _) | (Search, Pane::Findings) => self.begin_prompt(Purpose::Filter),
            (Search, _) => self.begin_prompt(Purpose::Search(self.diff.pattern.clone())),
            (SearchRepository, _) => self.begin_prompt(Purpose::SearchRepository),
            (NextMatch, _) => self.step_match(Forward),
            (PreviousMatch, _) => self.step_match(Backward),
            (Find, _) => self.offer_everything(),
            (Commands, _) => self.offer_commands(),
            (Definition, _) => self.follow(Relation::Definition),
            (Callers, _) => self.follow(Relation::Callers),
            (Blame, _) => self.ask_who_changed_it(),
            (GoBack, _) => self.go_back(),
            (Editor, _) => match self.diff.file_here() {
                Some((path, blob, line)) => self.look_up(Lookup::Editable(path, blob, line)),
                None => self.say("There is no file here"),
            },

            (SideBySide, _) => self.diff.toggle_split(),
            (Wrap, _) => self.diff.toggle_wrap(),
            (Whitespace, _) => self.diff.toggle_whitespace(),
            (MoreContext, _) => self.diff.show_more_context(),
            (LessContext, _) => self.diff.show_usual_context(),
            (WholeFile, _) => self.diff.toggle_whole_file(),
            (Sidebar, _) => {
                self.shows_sidebar = Some(self.areas().cohorts.is_empty());
                self.focus = Pane::Diff;
            }
            (Commits, _) => self.send(Command::LookUp(self.diff.whole().clone(), Lookup::Commits)),
            (Since, _) => self.toggle_since(),
            (Open, _) => self.open(),
            (Cohort, _) => match self.diff.path() {
                Some(path) => self.show(Page::Cohort(path.to_owned())),
                None => self.say("These findings are in no cohort"),
            },
            (Overview, _) => {
                let tabs = self.tabs();
                self.show(tabs.into_iter().next().unwrap_or(Page::Overview))
            }
            (Streams, _) => {
                let tabs = self.tabs();
                if let Some(first) = tabs.into_iter().find(|tab| matches!(tab, Page::Journal(_))) {
                    self.show(first);
                }
            }

            (Confirm, _) => self.rule(Some(Decision::Confirm), "Confirmed"),
            (Dismiss, _) if self.delete_published_comment() => {}
            (Dismiss, _) => self.rule(Some(Decision::Dismiss), "Dismissed"),
            (DismissWithReason, _) => self.ask_for_reason(),
            (Resolve, _) => self.set_resolved(true),
            (Accept, _)
                if self.findings.picked.is_empty()
                    && self.diff.selected().and_then(ReviewItem::group).is_some_and(Group::is_acceptable) =>
            {
                self.rule(Some(Decision::Dismiss), "Accepted")
            }
            (Accept, _) => self.say("There is no break of the API or visual difference here to accept"),
            (Reopen, _) => self.set_resolved(false),
            (Raise, _) => self.shift_priority(Backward),
            (Lower, _) => self.shift_priority(Forward),
            (NextDisagreement, _) => self.show_dispute(None),
            (Pick, _) => self.pick(),
            (PickAll, _) => self.findings.toggle_all(self.review.as_deref()),
            (Unfold, _) => self.change_filter(|filter| filter.shows_minor = !filter.shows_minor),
            (Mark, _) => self.mark_viewed(),
            (MarkHunk, _) => self.mark_hunk(),
            (MarkMechanical, _) => self.mark_mechanical(),
            (Undo, _) => self.send(Command::Undo),

            (Select, _) => self.diff.toggle_marking(),
            (Comment, _) => self.begin_writing(About::Cursor),
            (CommentOnOldSide, _) => self.begin_writing(About::OldSide),
            (CommentOnFile, _) => self.begin_writing(About::File),
            (CommentOnReview, _) => self.begin_writing(About::Review),
            (Suggest, _) => self.begin_writing(About::Replacement),
            (Reword, _) => self.begin_writing(About::Finding),
            (Ask, _) => self.begin_question(self.subject_at_cursor()),
            (Fix, _) => self.shows_fix = !self.shows_fix,
            (ApplyFix, _) => self.apply_fix(),
            (Copy, _) => self.copy(),
            (CopyReview, _) => self.copy_review(),

            (Rerun, _) => self.rerun(),
            (HandOver, _) => self.hand_over(),
            (Repair, _) => self.repair(),
            (Prove, _) => self.prove(),
            (Measure, _) => self.measure(),
            (Picture, _) => self.open_picture(),
            (CancelRun, _) => self.send(Command::CancelRun),
            (Waive, _) => self.waive(),
            (Publish, _) => self.open_dialog(),
            (Approve, _) => self.begin_own_review(Event::Approve),
            (SendComment, _) => self.begin_own_review(Event::Comment),
            (RequestChanges, _) => self.begin_own_review(Event::RequestChanges),
            (EditPost, _) => self.change_a_post(PostChange::Edit),
            (DeletePost, _) => self.change_a_post(PostChange::Delete),
            (Merge, _) => self.propose_merge(),
            (CheckOut, _) => self.ask_about_head(Task::CheckOut),
            (RerunChecks, _) => self.ask_about_head(Task::RerunChecks),
            (Browse, _) => self.open_in_browser(),
            (CopyLink, _) => self.copy_link(),
            (Help, _) => self.show(Page::Help),
            (Back, _) => self.step_back(),
            (Quit, _) => self.quit(None),
            (Redraw | Suspend | Queue | Refresh | NextEvent | Send | FirstIsRight | SecondIsRight | KeepBoth, _) => {}
            (Enter | Save | NewLine | WriteInEditor | Cancel | NextChoice | PreviousChoice | MarkChoice, _) => {}
        }
    }

    /// Leaves one state at a time, the most fleeting first.
    fn step_back(&mut self) {
        if self.diff.is_marking() {
            self.diff.stop_marking();
        } else if !self.findings.picked.is_empty() {
            self.findings.picked.clear();
        } else if self.focus != Pane::Diff {
            self.focus = Pane::Diff;
        } else if self.shows_fix || self.diff.pattern.is_some() {
            self.shows_fix = false;
            self.diff.pattern = None;
        } else if self.findings.filter.is_filtering() {
            self.change_filter(|filter| filter.set_filter(""));
        } else {
            self.choose_lens(Lens::Whole);
        }
    }

    fn open(&mut self) {
        let other_end = self.diff.other_end();
        match self.diff.selected() {
            Some(item) if self.review.as_ref().is_some_and(|review| review.answers_to(item).next().is_some()) => {
                self.show(Page::Finding(item.id().clone()));
            }
            Some(item) if item.comment().is_some() && !item.is_published() => self.begin_writing(About::Finding),
            Some(item) => self.show(Page::Finding(item.id().clone())),
            None if let Some(place) = other_end => self.jump(place),
            None => _ = self.diff.open_here(),
        }
    }

    pub(super) fn change_filter(&mut self, change: impl FnOnce(&mut Filter)) {
        change(&mut self.findings.filter);
        if let Some(review) = &self.review {
            self.findings.set_review(review);
        }
        self.diff.set_filter(self.findings.filter.clone());
    }

    fn step_finding(&mut self, direction: Direction) {
        if !self.diff.step_finding(direction) {
            self.say(match self.findings.folded() {
                _ if self.findings.filter.is_filtering() => "No open finding matches the filter".to_owned(),
                0 => "No open findings".to_owned(),
                _ => format!("Only minor findings are left; {} unfolds them", self.keymap.key(Action::Unfold)),
            });
        }
    }

    pub(super) fn step_in_list(&mut self, direction: Direction) {
        let current = self.diff.selected().map(ReviewItem::id);
        if let Some(id) = self.findings.neighbour(current, direction).cloned() {
            self.diff.go_to_finding(&id);
        }
    }
}
