//! What each key does.

use super::{App, Effect, Layer, Pane};
use crate::engine::session::Command;
use crate::engine::{Journal, Triage, questions};
use crate::review::{Decision, Group, Ruling};
use crate::text::terminal;
use crate::tui::diff::Direction;
use crate::tui::keymap::Action;
use crate::tui::pager::Page;
use crate::tui::pages;
use crate::tui::publish::{Dialog, Outcome as DialogOutcome};

impl App {
    pub(super) fn act(&mut self, action: Action) {
        match &mut self.layer {
            None => self.act_on_panes(action),
            Some(Layer::Pager(pager)) => match (action, &pager.page) {
                (Action::NextPane, Page::Journal(journal, _)) => {
                    let current = journal.clone();
                    self.show_journal(Some(&current));
                }
                (Action::Ask, Page::Journal(journal, _)) if *journal == questions() => {
                    self.begin_question(self.last_subject.clone().or_else(|| self.subject_at_cursor()));
                }
                (
                    Action::Confirm | Action::Dismiss | Action::Resolve | Action::Accept | Action::Ask,
                    Page::Finding(_),
                ) => {
                    self.layer = None;
                    self.act_on_panes(action);
                }
                (
                    Action::Back
                    | Action::Quit
                    | Action::Open
                    | Action::Help
                    | Action::Overview
                    | Action::Cohort
                    | Action::Streams,
                    _,
                ) => self.layer = None,
                _ => pager.scroll(action),
            },
            Some(Layer::Publish(dialog)) => match dialog.act(action) {
                DialogOutcome::Stay => {}
                DialogOutcome::Cancel => self.layer = None,
                DialogOutcome::Send(plan) if plan.pull().is_none() => {
                    self.show(Page::Request(terminal::json(&plan.draft().request)))
                }
                DialogOutcome::Send(plan) => self.send(Command::Publish(plan)),
            },
        }
    }

    fn act_on_panes(&mut self, action: Action) {
        use Direction::{Backward, Forward};
        self.diff.pin_cursor();
        match (action, self.focus) {
            (Action::NextFile, _) | (Action::Down, Pane::Cohorts) => self.diff.step_file(Forward),
            (Action::PreviousFile, _) | (Action::Up, Pane::Cohorts) => self.diff.step_file(Backward),
            (Action::Down, Pane::Findings) => self.step_in_list(Forward),
            (Action::Up, Pane::Findings) => self.step_in_list(Backward),
            (Action::Down, _) => self.diff.step(Forward),
            (Action::Up, _) => self.diff.step(Backward),
            (Action::PageDown, _) => self.diff.page(Forward),
            (Action::PageUp, _) => self.diff.page(Backward),
            (Action::Left, _) => self.diff.pan(Backward),
            (Action::Right, _) => self.diff.pan(Forward),
            (Action::Start, _) => self.diff.jump(Backward),
            (Action::End, _) => self.diff.jump(Forward),
            (Action::NextFinding, _) => self.step_finding(Forward),
            (Action::PreviousFinding, _) => self.step_finding(Backward),
            (Action::NextDisagreement, _) => self.step_disagreement(),
            (Action::NextPane, Pane::Diff) => self.focus = Pane::Cohorts,
            (Action::NextPane, Pane::Cohorts) => self.focus = Pane::Findings,
            (Action::NextPane, _) | (Action::Back, Pane::Cohorts) | (Action::Back, Pane::Findings) => {
                self.focus = Pane::Diff
            }
            (Action::Back, _) if self.diff.is_marking() => self.diff.stop_marking(),
            (Action::Back, _) => self.shows_fix = false,
            (Action::Select, _) => self.diff.toggle_marking(),
            (Action::Ask, _) => self.begin_question(self.subject_at_cursor()),
            (Action::Confirm, _) => self.rule(Some(Decision::Confirm), "Confirmed"),
            (Action::Dismiss, _) => self.rule(Some(Decision::Dismiss), "Dismissed"),
            (Action::Resolve, _) => self.rule(Some(Decision::Resolve), "Resolved"),
            (Action::Accept, _) if self.diff.selected().is_some_and(Group::is_about_the_api) => {
                self.rule(Some(Decision::Dismiss), "Accepted")
            }
            (Action::Accept, _) => self.say("There is no break of the API here to accept"),
            (Action::Reopen, _) => self.rule(None, "Reopened"),
            (Action::Mark, _) => self.mark_viewed(),
            (Action::Waive, _) => self.waive(),
            (Action::Undo, _) => self.send(Command::Undo),
            (Action::Cohort, _) | (Action::Open, Pane::Cohorts) => match self.diff.path() {
                Some(path) => self.show(Page::Cohort(path.to_owned())),
                None => self.say("These findings are in no cohort"),
            },
            (Action::Open, _) => match self.diff.selected().map(|group| group.lead().id.clone()) {
                Some(id) => self.show(Page::Finding(id)),
                None => self.diff.unfold_file(),
            },
            (Action::Fix, _) => self.shows_fix = !self.shows_fix,
            (Action::Unfold, _) => {
                self.findings.toggle_minor(self.review.as_deref());
                self.diff.set_shows_minor(self.findings.shows_minor());
            }
            (Action::Overview, _) => self.show(Page::Overview),
            (Action::Streams, _) => self.show_journal(None),
            (Action::Help, _) => self.show(Page::Help),
            (Action::Rerun, _) => {
                self.say("Looking for anything left to review");
                self.send(Command::Rerun);
            }
            (Action::CancelRun, _) => self.send(Command::CancelRun),
            (Action::Publish, _) => {
                self.layer = Some(Layer::Publish(Dialog::default()));
                self.send(Command::PlanPublish);
            }
            (Action::Quit, _) => self.effects.push(Effect::Quit(None)),
            (Action::NextEvent | Action::Send, _) => {}
        }
    }

    fn step_finding(&mut self, direction: Direction) {
        if !self.diff.step_finding(direction) {
            self.say(match self.findings.folded() {
                0 => "No open findings".to_owned(),
                _ => format!("Only minor findings are left; {} unfolds them", self.keymap.key(Action::Unfold)),
            });
        }
    }

    fn step_in_list(&mut self, direction: Direction) {
        let current = self.diff.selected().map(|group| &group.lead().id);
        if let Some(id) = self.findings.neighbour(current, direction).cloned() {
            self.diff.go_to_finding(&id);
        }
    }

    fn step_disagreement(&mut self) {
        let Some(review) = self.review.clone() else { return };
        let current = self.diff.selected().map(|group| group.lead().id.clone());
        let contested = review.disagreements.iter().flat_map(|disagreement| disagreement.nodes());
        let mut leads: Vec<_> = contested.filter_map(|id| Some(&review.group_of(id)?.lead().id)).collect();
        let mut seen = std::collections::HashSet::new();
        leads.retain(|id| seen.insert(*id));
        let next = leads.iter().position(|id| Some(*id) == current.as_ref()).map_or(0, |index| index + 1);
        match leads.get(next).or(leads.first()) {
            Some(id) => self.diff.go_to_finding(id),
            None => self.say("No disagreements"),
        }
    }

    fn rule(&mut self, decision: Option<Decision>, done: &str) {
        let Some(lead) = self.diff.selected().map(|group| group.lead()) else {
            return self.say(format!("No finding here; {} goes to the next", self.keymap.key(Action::NextFinding)));
        };
        let step = Triage::Rule(lead.id.clone(), decision.map(|decision| Ruling { decision, reason: None }));
        let what = format!("{done} “{}”", terminal::fit(&lead.finding.title, 60));
        self.send(Command::Triage(step, what));
    }

    fn mark_viewed(&mut self) {
        let Some((path, parts, was_viewed)) = self.diff.parts_to_mark() else {
            return self.say("There is no loaded file here to mark");
        };
        let what = format!("{} {path}", if was_viewed { "Unmarked" } else { "Viewed" });
        self.send(Command::Triage(Triage::View(path, if was_viewed { Vec::new() } else { parts }), what));
        if !was_viewed {
            self.diff.go_to_next_unviewed();
        }
    }

    fn waive(&mut self) {
        let mut seats = self.review.iter().flat_map(|review| review.space.meta.seats.values());
        if seats.any(|run| run.is_unfinished() && !run.waived) {
            self.send(Command::Triage(Triage::Waive(None), "Waived the unfinished seats".to_owned()));
        } else {
            self.say("No seat has failed or is incomplete");
        }
    }

    /// Opens the journal that follows `after`, or the first.
    fn show_journal(&mut self, after: Option<&Journal>) {
        let journals = self.review.as_deref().map(pages::journals).unwrap_or_default();
        let next = journals.iter().position(|journal| Some(journal) == after).map_or(0, |index| index + 1);
        let journal = journals.get(next).or(journals.first()).cloned().unwrap_or(Journal::Log);
        self.show(Page::Journal(journal.clone(), Vec::new()));
        self.send(Command::ReadJournal(journal));
    }
}
