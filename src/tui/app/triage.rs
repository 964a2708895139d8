//! Ruling on findings, one or many, and on files.

use std::sync::Arc;

use super::typing::Purpose;
use super::{Effect, Pane, ReviewScreen};
use crate::analysis::Lens;
use crate::app::session::Command;
use crate::config::{ActionClass, Policy};
use crate::publish::is_any_published;
use crate::render::prompt;
use crate::review::{Decision, Disagreement, Group, Node, NodeId, Reply, ReviewItem, Ruling, Stance};
use crate::space::Triage;
use crate::text::{count, prefix, terminal};
use crate::tui::diff::Direction;
use crate::tui::keymap::Action;
use crate::tui::page::Page;
use crate::tui::widgets;

fn ruling(id: &NodeId, decision: Decision, reason: Option<String>) -> Triage {
    Triage::Rule(id.clone(), Some(Ruling { decision, reason }))
}

fn name(items: &[ReviewItem]) -> String {
    match items {
        [only] => format!("“{}”", terminal::fit(prefix(only.title(), 400), 60)),
        many => count(many.len(), "finding"),
    }
}

impl ReviewScreen {
    pub(super) fn say_no_finding(&mut self) {
        self.say(format!("No finding here; {} goes to the next", self.keymap.key(Action::NextFinding)));
    }

    /// The picked findings and comments, or else the one at the cursor. With neither, it says so.
    fn subjects(&mut self) -> Option<Vec<ReviewItem>> {
        let all = self.review.iter().flat_map(|review| &review.items);
        let mut items: Vec<ReviewItem> = all.filter(|item| self.findings.picked.contains(item.id())).cloned().collect();
        if items.is_empty() {
            items.extend(self.diff.selected().cloned());
        }
        if items.is_empty() {
            self.say_no_finding();
        }
        Some(items).filter(|items| !items.is_empty())
    }

    pub(super) fn rule(&mut self, decision: Option<Decision>, done: &str) {
        if let Some(items) = self.subjects() {
            self.rule_on(&items, decision.map(|decision| Ruling { decision, reason: None }), done);
        }
    }

    pub(super) fn rule_on(&mut self, items: &[ReviewItem], ruling: Option<Ruling>, done: &str) {
        let deletes = ruling.as_ref().is_some_and(|ruling| ruling.decision == Decision::Dismiss)
            && items.iter().all(|item| item.comment().is_some())
            && !self.review.as_ref().is_some_and(|review| is_any_published(review, items.iter().map(ReviewItem::id)));
        let steps = items.iter().map(|item| Triage::Rule(item.id().clone(), ruling.clone())).collect();
        self.findings.picked.clear();
        self.send(Command::Triage(
            Triage::Many(steps),
            format!("{} {}", if deletes { "Deleted" } else { done }, name(items)),
        ));
    }

    pub(super) fn delete_reply(&mut self, reply: &Reply) {
        let Some(review) = &self.review else { return };
        let item = ReviewItem::of_reply(reply, &review.space);
        self.rule_on(&[item], Some(Ruling { decision: Decision::Dismiss, reason: None }), "Dismissed");
    }

    pub(super) fn ask_for_reason(&mut self) {
        if let Some(items) = self.subjects() {
            self.begin_prompt(Purpose::Reason(items));
        }
    }

    /// Forward is towards P3.
    pub(super) fn shift_priority(&mut self, direction: Direction) {
        let Some(items) = self.subjects() else { return };
        let what = format!("{} {}", if direction == Direction::Forward { "Lowered" } else { "Raised" }, name(&items));
        let steps = items
            .iter()
            .map(|item| Triage::Shift { id: item.id().clone(), is_more_severe: direction == Direction::Backward });
        self.send(Command::Triage(Triage::Many(steps.collect()), what));
    }

    pub(super) fn pick(&mut self) {
        let Some(id) = self.diff.selected().map(|item| item.id().clone()) else {
            return self.say_no_finding();
        };
        if !self.findings.picked.remove(&id) {
            self.findings.picked.insert(id);
        }
        if self.focus == Pane::Findings {
            self.step_in_list(Direction::Forward);
        }
    }

    /// Opens the disagreement that follows `after`; or the one at the cursor, or else the first.
    pub(super) fn show_dispute(&mut self, after: Option<&Disagreement>) {
        let Some(review) = self.review.clone() else { return };
        let all = &review.disagreements;
        let next = match after {
            Some(after) => all.iter().skip_while(|other| *other != after).nth(1),
            None => {
                self.diff.selected().and_then(|item| review.disagreements_about(review.group_of(item.id())?).next())
            }
        };
        let Some(dispute) = next.or(all.first()) else { return self.say("No disagreements") };
        self.diff.go_to_finding(&dispute.nodes()[0]);
        self.show(Page::Dispute(dispute.clone()));
    }

    pub(super) fn settle(&mut self, dispute: &Disagreement, side: Action) {
        let Some(review) = self.review.clone() else { return };
        let claims: Vec<(&Node, &Group)> =
            dispute.nodes().iter().filter_map(|id| review.node(id).zip(review.group_of(id))).collect();
        let confirm = |group: &Group| ruling(&group.lead().id, Decision::Confirm, None);
        let dismiss =
            |group: &Group, reason: &str| ruling(&group.lead().id, Decision::Dismiss, Some(reason.to_owned()));
        let (steps, what) = match (&claims[..], side) {
            ([(_, group)], Action::FirstIsRight) => (vec![confirm(group)], "Confirmed the finding".to_owned()),
            ([(node, group)], Action::SecondIsRight) => {
                let evidence = node.peer_opinions(Stance::Challenge).next().map_or("", |opinion| &opinion.evidence);
                (vec![dismiss(group, evidence)], "Dismissed the finding".to_owned())
            }
            ([(_, one), (_, other)], Action::KeepBoth) => (vec![confirm(one), confirm(other)], "Kept both".to_owned()),
            ([(right, kept), (_, other)], Action::FirstIsRight)
            | ([(_, other), (right, kept)], Action::SecondIsRight) => {
                // Two weights for one defect: it stays, at the priority of the side that is right.
                let rest = match kept.lead().id == other.lead().id {
                    true => Triage::Prioritise(right.id.clone(), right.finding.priority),
                    false => dismiss(other, &format!("{} was right: {}", right.reviewer, right.finding.title)),
                };
                (vec![rest, confirm(kept)], format!("Sided with {}", right.reviewer))
            }
            _ => return,
        };
        self.layer = None;
        self.send(Command::Triage(Triage::Many(steps), what));
    }

    pub(super) fn mark_viewed(&mut self) {
        let Some((path, parts, was_viewed)) = self.diff.parts_to_mark() else {
            return self.say("There is no changed file here to mark");
        };
        let command = match self.diff.outline().lens {
            _ if was_viewed => Command::Triage(Triage::View(path.clone(), Vec::new()), format!("Unmarked {path}")),
            Lens::Since(_) => Command::ViewSince(Arc::clone(self.diff.outline()), path),
            Lens::Commits(_) if !self.diff.shows_all_of_file() => {
                return self.say("Other commits change this file too; mark it in the whole change");
            }
            _ => Command::Triage(Triage::View(path.clone(), parts), format!("Viewed {path}")),
        };
        self.send(command);
        if !was_viewed {
            self.diff.go_to_next_unviewed();
        }
    }

    pub(super) fn waive(&mut self) {
        let mut seats = self.review.iter().flat_map(|review| review.space.meta.round.seats.values());
        if seats.any(|run| run.is_unfinished() && !run.waived) {
            self.send(Command::Triage(Triage::Waive(None), "Waived the unfinished seats".to_owned()));
        } else {
            self.say("No seat has failed or is incomplete");
        }
    }

    /// Where the guard asks, the preview is its question and this key the answer.
    pub(super) fn apply_fix(&mut self) {
        let Some(item) = self.diff.selected() else { return self.say_no_finding() };
        let Some(fix) = item.fix().filter(|fix| fix.replacement.is_some()) else {
            let copy = self.keymap.key(Action::Copy);
            return self.say(format!("It has no replacement lines to apply; {copy} copies it for a coding agent"));
        };
        let id = fix.id.clone();
        let place = fix.anchor.map(|anchor| anchor.to_string()).unwrap_or_default();
        if self.policy(ActionClass::ApplyFix) == Policy::Prompt && self.layer.is_none() {
            let was_shown = std::mem::replace(&mut self.shows_fix, true);
            let pane = widgets::inside(self.areas().lower);
            let (_, is_whole) = self.fix_preview().fit(pane.width, pane.height);
            if !is_whole {
                self.show(Page::Finding(id.clone()));
            }
            if !was_shown || !is_whole {
                return self
                    .say(format!("{} again writes this to your working tree", self.keymap.key(Action::ApplyFix)));
            }
        }
        self.layer = None;
        self.send(Command::ApplyFix(id, format!("Applied the fix at {place}")));
    }

    fn copy_findings(&mut self, items: Vec<ReviewItem>) {
        let Some(review) = self.review.clone() else { return };
        self.say(format!("Copied {} as Markdown", count(items.len(), "finding")));
        self.effects.push(Effect::Copy(Box::new(move || prompt::prompt(&review, items.iter()))));
    }

    pub(super) fn copy(&mut self) {
        let is_about_lines =
            self.diff.is_marking() || (self.findings.picked.is_empty() && self.diff.selected().is_none());
        if is_about_lines && let Some((_, excerpt)) = self.diff.marked_excerpt() {
            self.diff.stop_marking();
            self.say(format!("Copied {}", count(excerpt.lines.len(), "line")));
            self.effects.push(Effect::Copy(Box::new(move || terminal::source(&excerpt.lines.join("\n")) + "\n")));
        } else if let Some(items) = self.subjects() {
            self.copy_findings(items);
        }
    }

    /// Every finding that is open, listed and not refuted.
    pub(super) fn copy_review(&mut self) {
        let is_wanted =
            |item: &&ReviewItem| self.findings.filter.is_stop(item) && !item.is_refuted() && !item.is_unwritten();
        let all = self.review.iter().flat_map(|review| &review.items);
        match all.filter(is_wanted).cloned().collect::<Vec<_>>() {
            items if items.is_empty() => self.say("No finding is open, so there is nothing to copy"),
            items => self.copy_findings(items),
        }
    }
}
