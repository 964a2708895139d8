//! Writing a comment or a suggestion, or rewording a finding. Every key goes to the store.

use std::sync::Arc;

use crossterm::event::Event as Input;

use super::jumps::PostChange;
use super::{Effect, ReviewScreen, Typing};
use crate::app::session::{Command, Task};
use crate::error::Result;
use crate::review::{
    Comment, CommentPurpose, CommentedLines, Decision, Event, NodeId, Reply, ReviewItem, Ruling, Side, ThreadId,
    Writable,
};
use crate::space::{Triage, Writing, objection_to};
use crate::text::markdown;
use crate::tui::field::Field;
use crate::tui::footer::Notice;
use crate::tui::keymap::Action;
use crate::tui::page::Question;
use crate::tui::publish::Dialog;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum About {
    /// The selection or the line; on a card, its lines; elsewhere, the file.
    Cursor,
    OldSide,
    Replacement,
    File,
    Review,
    Finding,
}

/// The publish dialog that follows a text.
pub enum Sequel {
    /// The text is its body.
    Dialog(Box<Dialog>),
    OwnReview(Event),
}

pub struct Composer {
    pub target: Writable,
    pub field: Field,
    spare_id: NodeId,
    is_edited: bool,
    /// The text before the deletions with which it now ends, for undoing them if they empty it.
    before_deleting: String,
    sequel: Option<Sequel>,
    /// The last key asked to leave it as a draft. If it is still here, that failed.
    pub has_tried_to_leave: bool,
}

impl Composer {
    pub(super) fn open(target: Writable, field: Field, sequel: Option<Sequel>) -> Typing {
        Typing::Composer(Box::new(Self {
            before_deleting: field.text(),
            sequel,
            target,
            field,
            spare_id: new_id(),
            is_edited: false,
            has_tried_to_leave: false,
        }))
    }

    pub fn title(&self) -> String {
        let purpose = if let Writable::Comment(comment) = &self.target { Some(&comment.purpose) } else { None };
        match (&self.target, self.target.place()) {
            _ if let Some(Sequel::OwnReview(event)) = self.sequel => match event {
                Event::Approve => "Approve, and say".to_owned(),
                Event::Comment => "Comment, and say".to_owned(),
                Event::RequestChanges => "Request changes, and say".to_owned(),
            },
            _ if matches!(purpose, Some(CommentPurpose::Body { .. })) => "The review's body".to_owned(),
            _ if matches!(purpose, Some(CommentPurpose::Edit { .. })) => "Editing what I published".to_owned(),
            (Writable::Finding(_), _) => "Rewording: the first line is the title".to_owned(),
            (Writable::Reply(_), Some(place)) => format!("My reply, on {place}"),
            (_, Some(place)) => format!("My comment on {place}"),
            (_, None) => "My comment on the whole review".to_owned(),
        }
    }
}

pub(super) fn new_id() -> NodeId {
    NodeId(uuid::Uuid::new_v4().simple().to_string()[..10].to_owned())
}

impl ReviewScreen {
    pub(super) fn begin_reply(&mut self, thread: ThreadId, draft: Option<Arc<Reply>>) {
        let path = self.review.as_ref().and_then(|review| Some(review.space.conversation.thread(thread)?.path.clone()));
        let reply = draft.unwrap_or_else(|| Arc::new(Reply::blank(new_id(), thread, path)));
        let field = Field::lines(&reply.text, "Markdown; you see it once more before it is sent", &self.colors);
        self.layer = None;
        self.typing = Some(Composer::open(Writable::Reply(reply), field, None));
    }

    /// A blank comment in that place, unless the person has left an unfinished one there.
    fn comment_on(&self, about: About) -> Arc<Comment> {
        let of_card = || {
            let item = self.diff.selected()?;
            item.anchor().zip(item.excerpt().cloned())
        };
        let lines = match about {
            About::Cursor | About::Replacement => self.diff.marked_excerpt().or_else(of_card),
            About::OldSide => self.diff.marked_excerpt_on(Side::Left),
            _ => None,
        };
        let path = match &lines {
            Some((lines, _)) => Some(lines.path),
            None if about == About::Review => None,
            None => self.diff.path(),
        };
        let blank = Comment::blank(new_id(), path, lines.map(|(lines, excerpt)| CommentedLines::new(lines, excerpt)));
        let mut known = self.review.iter().flat_map(|review| review.space.comments.values());
        let is_left_here = |comment: &&Arc<Comment>| {
            let side = |comment: &Comment| comment.anchor().map(|anchor| anchor.side);
            let is_here = comment.place() == blank.place() && side(comment) == side(&blank);
            is_here && comment.purpose == CommentPurpose::Remark && comment.is_unwritten() && comment.status().is_live()
        };
        known.find(is_left_here).cloned().unwrap_or_else(|| Arc::new(blank))
    }

    pub(super) fn begin_writing(&mut self, about: About) {
        if about == About::OldSide && self.diff.marked_excerpt_on(Side::Left).is_none() {
            return self.say("Go to a line that the old file has");
        }
        if about == About::Cursor
            && self.diff.is_on_card()
            && self.diff.marked_excerpt().is_none()
            && let Some(thread) = self.post_at_cursor().and_then(|post| post.thread)
        {
            let draft = self.review.as_ref().and_then(|review| review.space.reply_to(thread.id)).cloned();
            return self.begin_reply(thread.id, draft);
        }
        let is_on_own_card =
            |item: &ReviewItem| about == About::Cursor && self.diff.is_on_card() && item.comment().is_some();
        let selected = self
            .diff
            .selected()
            .filter(|item| about == About::Finding || (is_on_own_card(item) && !item.is_published()));
        let target = match selected {
            Some(item) if item.is_published() => {
                return match self.post_at_cursor() {
                    Some(post) => self.change_post(post, PostChange::Edit),
                    None => self.say("It was published, but the pull request does not show it now"),
                };
            }
            Some(item) => item.writable(),
            None if about == About::Finding => return self.say("There is no finding or comment here to reword"),
            None => Writable::Comment(self.comment_on(about)),
        };
        let mut text = target.editable_text();
        if about == About::Replacement && !text.contains("```suggestion") {
            let lines = if let Writable::Comment(comment) = &target { comment.lines.as_ref() } else { None };
            let Some(CommentedLines { side: Side::Right, excerpt, .. }) = lines else {
                return self.say("Go to lines of the new file to suggest a replacement for them");
            };
            text = format!("{text}\n{}", markdown::fence("suggestion", &(excerpt.lines.join("\n") + "\n")));
        }
        let mut field = Field::lines(&text, "Markdown, sent as you type it", &self.colors);
        if about == About::Replacement {
            field.go_to_end_of_line_above();
        }
        self.typing = Some(Composer::open(target, field, None));
    }

    fn writing(&self, composer: &Composer, text: String) -> Box<Writing> {
        let snapshot = self.diff.commented_snapshot().clone();
        Box::new(Writing { target: composer.target.clone(), spare_id: composer.spare_id.clone(), text, snapshot })
    }

    pub(super) fn type_in_composer(&mut self, mut composer: Box<Composer>, action: Option<Action>, input: &Input) {
        let before = composer.field.text();
        let has_tried_to_leave = std::mem::replace(&mut composer.has_tried_to_leave, action == Some(Action::Cancel));
        match action {
            Some(Action::Cancel | Action::Enter | Action::Save) if before.trim().is_empty() => {
                return self.leave_blank(*composer, action != Some(Action::Cancel));
            }
            Some(Action::Cancel) => return self.leave_as_draft(composer, has_tried_to_leave),
            Some(Action::NewLine) => composer.field.break_line(),
            Some(Action::Enter) if composer.field.is_in_code_block() => composer.field.break_line(),
            Some(Action::Enter | Action::Save) => return self.finish_writing(composer),
            Some(Action::WriteInEditor) => self.effects.push(Effect::Compose(before.clone())),
            _ => _ = composer.field.take(input),
        }
        self.go_on_writing(composer, &before);
    }

    /// Stores the text if it is no longer what it was `before`.
    fn go_on_writing(&mut self, mut composer: Box<Composer>, before: &str) {
        let text = composer.field.text();
        if text != before {
            if text.trim().len() >= before.trim().len() && !text.trim().is_empty() {
                composer.before_deleting.clone_from(&text);
            }
            composer.is_edited = true;
            self.send(Command::KeepDraft(self.writing(&composer, text), None));
        }
        self.typing = Some(Typing::Composer(composer));
    }

    /// What the person's editor has made of the text, and how it ended.
    pub fn take_edited_text(&mut self, text: Option<String>, ending: Result<()>) {
        if let Err(error) = ending {
            self.notice = Some(Notice::Problem(error.to_string()));
        }
        if let Some(text) = text
            && let Some(Typing::Composer(mut composer)) =
                self.typing.take_if(|typing| matches!(typing, Typing::Composer(_)))
        {
            let before = composer.field.text();
            composer.field.replace(&text);
            self.go_on_writing(composer, &before);
        }
    }

    fn leave_blank(&mut self, mut composer: Composer, is_finished: bool) {
        self.diff.stop_marking();
        let text = std::mem::take(&mut composer.before_deleting);
        let written = match &composer.target {
            Writable::Comment(comment) if !comment.is_unwritten() => Some(comment.draft.is_some()),
            Writable::Finding(node) => Some(node.draft.is_some()),
            Writable::Comment(_) | Writable::Reply(_) => None,
        };
        // Emptying finished words loses nothing: they stay as they were.
        let was_draft = written != Some(false) || text != composer.target.editable_text();
        if was_draft && !text.trim().is_empty() {
            self.send(Command::DiscardDraft(self.writing(&composer, text)));
        }
        if written.is_some() && is_finished && matches!(composer.sequel, Some(Sequel::OwnReview(_))) {
            // The review is to have no text, so the one that was waiting is deleted.
            let delete =
                Triage::Rule(composer.target.id().clone(), Some(Ruling { decision: Decision::Dismiss, reason: None }));
            self.send(Command::Triage(delete, "Deleted the review's text".to_owned()));
        }
        if let Some(sequel) = composer.sequel {
            self.go_on_after_writing(sequel, is_finished, true);
        }
    }

    fn leave_as_draft(&mut self, mut composer: Box<Composer>, has_tried_to_leave: bool) {
        self.diff.stop_marking();
        let sequel = composer.sequel.take();
        let keep =
            Command::KeepDraft(self.writing(&composer, composer.field.text()), Some("Kept as a draft".to_owned()));
        if composer.is_edited && has_tried_to_leave {
            self.send(keep);
        } else if composer.is_edited {
            self.save(Typing::Composer(composer), keep);
        }
        if let Some(sequel) = sequel {
            self.go_on_after_writing(sequel, false, false);
        }
    }

    /// The question with which a text goes to the forge at once, if it is a reply or an edit and its place is still there.
    fn question_for(&self, target: &Writable, text: &str) -> Option<Question> {
        if let Writable::Reply(reply) = target {
            self.review.as_ref()?.space.conversation.thread(reply.thread)?;
            return Some(Question::Reply(reply.thread, reply.id.clone(), text.to_owned()));
        }
        let post = self.post_edited_by(target)?;
        Some(Question::Task(Task::EditPost { post, draft: target.id().clone(), text: text.to_owned() }))
    }

    fn finish_writing(&mut self, mut composer: Box<Composer>) {
        let text = composer.field.text();
        let question = self.question_for(&composer.target, &text);
        // A published suggestion is edited as it stands, and is not checked against lines again.
        if !matches!(question, Some(Question::Task(_)))
            && let Some(objection) = objection_to(&composer.target, &text)
        {
            self.notice = Some(Notice::Problem(format!("Not finished: {objection}.")));
            self.typing = Some(Typing::Composer(composer));
            return;
        }
        let writing = self.writing(&composer, text);
        if let Some(question) = question {
            self.save(Typing::Composer(composer), Command::KeepDraft(writing, None));
            self.set_finished_text_aside();
            self.notice = None;
            return self.ask(question);
        }
        let what =
            if matches!(composer.target, Writable::Finding(_)) { "Reworded the finding" } else { "Saved the comment" };
        let sequel = composer.sequel.take();
        self.save(Typing::Composer(composer), Command::Write(writing, what.to_owned()));
        self.diff.stop_marking();
        if let Some(sequel) = sequel {
            self.go_on_after_writing(sequel, true, false);
        }
    }
}
