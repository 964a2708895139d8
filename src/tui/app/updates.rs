//! What the session's news does to the screen.

use std::sync::Arc;

use super::{Effect, Layer, ReviewScreen};
use crate::app::session::{Command, Lookup, Update};
use crate::review::{NodeId, Review, SeatRun};
use crate::tui::footer::Notice;
use crate::tui::keymap::Action;
use crate::tui::page::Page;

impl ReviewScreen {
    pub(super) fn receive(&mut self, update: Update) {
        match (update, &mut self.layer) {
            (Update::Review(review), _) => self.adopt(review),
            (Update::Outline(outline), _) => {
                self.diff.set_whole(outline);
                self.look_up(Lookup::Moves);
            }
            (Update::Edited(edited), _) => self.follow_edit(edited),
            (Update::Later(edited), _) => self.show_later_version(edited),
            (Update::EditedLines(outline, lines), _) => self.mark_edited_lines(&outline, lines),
            (Update::Unfollowed(problem), _) => self.following.problem = problem,
            (Update::Lens(outline), _) => self.look_through(outline),
            (Update::Diff(entry, diff), _) => self.diff.set_diff(&entry, diff),
            (Update::Scopes(blob, scopes), _) => _ = self.diff.scopes.insert(blob, scopes),
            (Update::Moves(outline, moves), _) => self.diff.set_moves(&outline, moves),
            (Update::Commits(commits), _) => self.offer_commits(commits),
            (Update::Messages(commits), _) => self.receive_messages(commits),
            (Update::Related(relation, places), _) => self.offer_related(relation, places),
            (Update::Matches(ticket, matches), _) => self.offer_matches(ticket, matches),
            (Update::History(history), _) => self.show_history(history),
            (Update::UnchangedFiles(files), _) => self.add_to_finder(files),
            (Update::Match(ticket, place), _) => self.arrive_at_match(ticket, place),
            (Update::Editable(editable), _) => {
                if editable.copy.is_some() {
                    self.say("That was a read-only copy: the working tree here does not hold this file");
                }
                self.effects.push(Effect::Edit(editable));
            }
            (Update::Questions(workflow, permissions), _) => self.put_questions(workflow, permissions),
            (Update::Acknowledged(ticket, outcome), _) => self.acknowledge(ticket, outcome),
            // A later success must not wipe out a failure that the person has had no time to read.
            (Update::Done(_), _) if matches!(self.notice, Some(Notice::Problem(_))) => {}
            (Update::Done(what), _) => self.say(what),
            (Update::Warning(problem), _) => self.notice = Some(Notice::Problem(problem)),
            (Update::Journal(journal, entries), Some(Layer::Pager(pager))) => pager.fill(&journal, entries),
            (Update::Plan(Ok(plan)), Some(Layer::Publish(dialog))) => {
                dialog.fill(plan);
                self.send_own_review_if_allowed();
            }
            (Update::MergePlan(plan), _) => self.show_merge(plan),
            (Update::Link(url, purpose), _) => self.use_link(url, purpose),
            (Update::Undone(id), _) => self.return_to(&id),
            (Update::Journal(..) | Update::Plan(Ok(_)), _) => {}
            (Update::Published(Err(error)), Some(Layer::Publish(dialog))) => {
                dialog.reopen();
                let planning = dialog.planning();
                self.notice = Some(Notice::Problem(error.to_string()));
                self.send(planning);
            }
            (Update::Published(Ok(published)), _) => {
                self.close_dialog(Ok(published.to_string()));
                self.say(published.to_string());
            }
            (Update::Plan(Err(error)) | Update::Published(Err(error)) | Update::Failed(error), layer) => {
                let mut problem = error.to_string();
                if matches!(layer, Some(Layer::Publish(dialog)) if dialog.is_preparing()) {
                    self.close_dialog(Err(error.cause));
                    // Why a send failed matters more than why the dialog could not be opened again afterwards.
                    problem = if let Some(Notice::Problem(first)) = self.notice.take() { first } else { problem };
                }
                self.notice = Some(Notice::Problem(problem));
                self.has_failed = true;
            }
        }
    }

    /// Not after a later key, which may have been aimed at where the cursor is now.
    fn return_to(&mut self, id: &NodeId) {
        let Some(review) = &self.review else { return };
        let lead = review.group_of(id).map_or(id, |group| &group.lead().id).clone();
        if self.undone_at == self.last_key {
            self.diff.go_to_finding(&lead);
        }
    }

    fn adopt(&mut self, review: Arc<Review>) {
        let meta = &review.space.meta;
        let before = self.review.replace(Arc::clone(&review));
        self.announce_answers(before.as_deref(), &review);
        self.keep_up_with(&review);
        let before = before.as_ref().map(|before| &before.space.meta);
        // An edit that arrives while the screen is open has not been looked at for that.
        if before.is_none_or(|before| before.round.number != meta.round.number && !meta.round.follows_an_edit)
            && meta.rounds.last().is_some_and(|round| !round.was_seen)
        {
            self.send(Command::NoteSeen(meta.round.number));
            if meta.earlier_rounds().any(|round| round.was_seen) {
                self.say(format!(
                    "It has changed since you looked; {} shows only what is new",
                    self.keymap.key(Action::Since)
                ));
            }
        }
        let has_just_stopped = |(seat, run): &(_, &SeatRun)| {
            run.is_unfinished()
                && before.is_some_and(|before| !before.round.seats.get(*seat).is_some_and(SeatRun::is_unfinished))
        };
        if let Some((seat, run)) = meta.round.seats.iter().find(has_just_stopped) {
            self.notice = Some(Notice::Problem(format!("{seat}: {}", run.detail)));
        }
        if before.is_none() && self.last_key.is_none() && review.space.is_whole() {
            self.show(Page::Record);
        }
        if let Some(Layer::Pager(pager)) = &mut self.layer {
            self.effects.extend(pager.refresh().map(Command::ReadJournal).map(Effect::Command));
        }
        self.findings.set_review(&review);
        self.diff.set_review(review);
    }
}
