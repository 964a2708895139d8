//! The keys that matter most right now, for the last line of the screen.

use super::jumps::Choice;
use super::{Layer, ReviewScreen};
use crate::app::session::Task;
use crate::pipeline::questions;
use crate::review::{Disagreement, ReviewItem};
use crate::tui::keymap::Action;
use crate::tui::page::{Page, Question};

impl ReviewScreen {
    pub(super) fn hints(&self) -> Vec<(Action, &'static str)> {
        use Action::*;
        match &self.layer {
            _ if self.typing.is_some() => {
                vec![
                    (Enter, "done"),
                    (NewLine, "new line"),
                    (Save, "done, anywhere"),
                    (Cancel, "keep as a draft"),
                    (WriteInEditor, "editor"),
                ]
            }
            Some(Layer::Publish(dialog)) => {
                vec![
                    (Down, "next"),
                    (Mark, "switch"),
                    (NextEvent, "event"),
                    (Reword, "edit the body"),
                    (Send, if dialog.is_preview() { "show" } else { "send" }),
                    (Back, "cancel"),
                ]
            }
            Some(Layer::Picker(picker)) => {
                let mut hints = vec![(NextChoice, "next"), (Enter, "choose")];
                if picker.chosen().any(|choice| matches!(choice, Choice::Commit(_))) {
                    hints.push((MarkChoice, "start a range"));
                }
                hints.push((Cancel, "cancel"));
                hints
            }
            Some(Layer::Pager(pager)) => page_hints(&pager.page).iter().copied().chain([(Back, "back")]).collect(),
            None => {
                let mut hints = Vec::new();
                if self.diff.pattern.is_some() {
                    hints.push((NextMatch, "next match"));
                }
                if !self.jump_history.is_empty() {
                    hints.push((GoBack, "back"));
                }
                if let Some(review) = &self.review {
                    if review.space.meta.handover.is_awaited {
                        hints.push((HandOver, "hand over to the agent"));
                    }
                    if self
                        .diff
                        .selected()
                        .is_some_and(|item| item.comment().is_some() && review.answers_to(item).next().is_some())
                    {
                        hints.push((Resolve, "close"));
                    }
                }
                hints.extend(self.pane_hints());
                hints.push((Help, "help"));
                hints
            }
        }
    }

    fn pane_hints(&self) -> &'static [(Action, &'static str)] {
        use Action::*;
        match self.diff.selected() {
            _ if self.diff.is_marking() => &[
                (Down, "extend"),
                (Comment, "comment"),
                (Suggest, "suggest"),
                (Ask, "ask"),
                (Copy, "copy"),
                (Back, "cancel"),
            ],
            _ if !self.findings.picked.is_empty() => &[
                (Confirm, "confirm the picked"),
                (Dismiss, "dismiss"),
                (Resolve, "resolve"),
                (Pick, "pick more"),
                (Copy, "copy"),
                (Back, "cancel"),
            ],
            None if self.diff.thread_here().is_some() => &[
                (Comment, "reply"),
                (Resolve, "resolve"),
                (Open, "read all"),
                (NextFinding, "next"),
                (Publish, "publish"),
            ],
            Some(ReviewItem::Comment(_)) => &[
                (Reword, "edit"),
                (Dismiss, "delete"),
                (Raise, "raise"),
                (Undo, "undo"),
                (NextFinding, "next"),
                (Publish, "publish"),
            ],
            Some(ReviewItem::Finding(group)) if group.lead().rule.as_deref() == Some(crate::review::VISUAL_CHANGE) => {
                &[(Picture, "open the picture"), (Accept, "accept the new look"), (Undo, "undo"), (NextFinding, "next")]
            }
            Some(ReviewItem::Finding(group)) if group.is_acceptable() => &[
                (Accept, "accept the break"),
                (Confirm, "confirm"),
                (Undo, "undo"),
                (NextFinding, "next"),
                (Publish, "publish"),
            ],
            Some(_) => &[
                (Confirm, "confirm"),
                (Dismiss, "dismiss"),
                (Resolve, "resolve"),
                (Fix, "fix"),
                (NextFinding, "next"),
                (Publish, "publish"),
                (Undo, "undo"),
                (Reword, "reword"),
                (Comment, "comment"),
                (Copy, "copy"),
            ],
            None => &[
                (NextFinding, "finding"),
                (NextFile, "file"),
                (Mark, "viewed"),
                (Comment, "comment"),
                (Publish, "publish"),
                (NextPane, "lists"),
                (Overview, "overview"),
                (Search, "search"),
                (Find, "find"),
                (Quit, "quit"),
            ],
        }
    }
}

fn page_hints(page: &Page) -> &'static [(Action, &'static str)] {
    use Action::*;
    match page {
        Page::Journal(journal) if *journal == questions() => {
            &[(Ask, "ask more"), (Down, "scroll"), (NextPane, "next page")]
        }
        Page::Conversation => {
            &[(Down, "scroll"), (NextPane, "next page"), (Approve, "approve"), (Merge, "merge"), (Browse, "browser")]
        }
        Page::FailedChecks => &[(Down, "scroll"), (NextPane, "next page"), (RerunChecks, "run them again")],
        Page::Journal(_) | Page::Overview | Page::Commits | Page::Cohorts | Page::Coverage | Page::Rounds => {
            &[(Down, "scroll"), (NextPane, "next page")]
        }
        Page::Dispute(Disagreement::Challenge(_)) => {
            &[(FirstIsRight, "confirm the finding"), (SecondIsRight, "dismiss it"), (NextDisagreement, "next")]
        }
        Page::Dispute(Disagreement::Clash(_)) => &[
            (FirstIsRight, "the first is right"),
            (SecondIsRight, "the second is"),
            (KeepBoth, "keep both"),
            (NextDisagreement, "next"),
        ],
        Page::Finding(_) => &[
            (Confirm, "confirm"),
            (Dismiss, "dismiss"),
            (Reword, "reword"),
            (ApplyFix, "apply the fix"),
            (Copy, "copy"),
        ],
        Page::Thread(_) => &[(Comment, "reply"), (Resolve, "resolve"), (Reopen, "reopen"), (Down, "scroll")],
        Page::Record => &[(Down, "scroll"), (Rerun, "run again"), (Repair, "fix"), (NextPane, "next page")],
        Page::Question(Question::Workflow(..)) => &[(Send, "go ahead"), (Down, "scroll")],
        Page::Question(Question::Task(Task::Merge(_))) => &[(Send, "merge"), (NextEvent, "method")],
        Page::Question(Question::Task(_)) => &[(Send, "go ahead")],
        Page::Question(_) => &[(Send, "send")],
        Page::Help | Page::Cohort(_) | Page::History(_) | Page::Request(_) => &[(Down, "scroll"), (PageDown, "page")],
    }
}
