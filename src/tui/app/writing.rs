//! Writing a comment or a suggestion, or rewording a finding. Every key goes to the store.

use std::sync::Arc;

use crossterm::event::Event as Input;

use super::{ReviewScreen, Typing};
use crate::app::session::Command;
use crate::review::{Comment, CommentedLines, NodeId, Reply, ReviewItem, Side, ThreadId, Writable};
use crate::space::{Writing, objection_to};
use crate::text::markdown;
use crate::tui::field::Field;
use crate::tui::footer::Notice;
use crate::tui::keymap::Action;
use crate::tui::page::Question;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum About {
    /// The selection or the line; on a card, its lines; elsewhere, the file.
    Cursor,
    Replacement,
    File,
    Review,
    Finding,
}

pub struct Composer {
    pub target: Writable,
    pub field: Field,
    spare_id: NodeId,
    is_edited: bool,
    /// The last key asked to leave it as a draft. If it is still here, that failed.
    pub has_tried_to_leave: bool,
}

impl Composer {
    fn open(target: Writable, field: Field) -> Typing {
        Typing::Composer(Box::new(Self {
            target,
            field,
            spare_id: new_id(),
            is_edited: false,
            has_tried_to_leave: false,
        }))
    }

    pub fn title(&self) -> String {
        match (&self.target, self.target.place()) {
            (Writable::Finding(_), _) => "Rewording: the first line is the title".to_owned(),
            (Writable::Reply(_), Some(place)) => format!("My reply, on {place}"),
            (_, Some(place)) => format!("My comment on {place}"),
            (_, None) => "My comment on the whole review".to_owned(),
        }
    }
}

fn new_id() -> NodeId {
    NodeId(uuid::Uuid::new_v4().simple().to_string()[..10].to_owned())
}

impl ReviewScreen {
    pub(super) fn begin_reply(&mut self, thread: ThreadId, draft: Option<Arc<Reply>>) {
        let path = self.review.as_ref().and_then(|review| Some(review.space.conversation.thread(thread)?.path.clone()));
        let reply = draft.unwrap_or_else(|| Arc::new(Reply::blank(new_id(), thread, path)));
        let field = Field::lines(&reply.text, "Markdown; you see it once more before it is sent", &self.colors);
        self.layer = None;
        self.typing = Some(Composer::open(Writable::Reply(reply), field));
    }

    /// A blank comment in that place, unless the person has left an unfinished one there.
    fn comment_on(&self, about: About) -> Arc<Comment> {
        let of_card = || {
            let item = self.diff.selected()?;
            item.anchor().zip(item.excerpt().cloned())
        };
        let lines = match about {
            About::Cursor | About::Replacement => self.diff.marked_excerpt().or_else(of_card),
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
            comment.is_unwritten() && comment.status().is_live() && comment.place() == blank.place()
        };
        known.find(is_left_here).cloned().unwrap_or_else(|| Arc::new(blank))
    }

    pub(super) fn begin_writing(&mut self, about: About) {
        let is_on_own_card =
            |item: &ReviewItem| about == About::Cursor && self.diff.is_on_card() && item.comment().is_some();
        let selected = self
            .diff
            .selected()
            .filter(|item| about == About::Finding || (is_on_own_card(item) && !item.is_published()));
        let target = match selected {
            Some(item) if item.is_published() => {
                return self.say("It has been published, and can be edited on GitHub only");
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
        self.typing = Some(Composer::open(target, field));
    }

    pub(super) fn type_in_composer(&mut self, mut composer: Box<Composer>, action: Option<Action>, input: &Input) {
        let snapshot = self.diff.whole().snapshot.clone();
        let writing = |composer: &Composer| {
            Box::new(Writing {
                target: composer.target.clone(),
                spare_id: composer.spare_id.clone(),
                text: composer.field.text(),
                snapshot,
            })
        };
        let is_blank = composer.field.text().trim().is_empty();
        let has_tried_to_leave = std::mem::replace(&mut composer.has_tried_to_leave, action == Some(Action::Cancel));
        let has_changed = match action {
            Some(Action::Cancel) | Some(Action::Enter | Action::Save) if is_blank => return self.diff.stop_marking(),
            Some(Action::Cancel) => {
                let keep = Command::KeepDraft(writing(&composer), Some("Kept as a draft".to_owned()));
                if composer.is_edited && has_tried_to_leave {
                    self.send(keep);
                } else if composer.is_edited {
                    self.save(Typing::Composer(composer), keep);
                }
                return self.diff.stop_marking();
            }
            Some(Action::NewLine) | Some(Action::Enter)
                if action == Some(Action::NewLine) || composer.field.is_in_code_block() =>
            {
                composer.field.break_line();
                true
            }
            Some(Action::Enter | Action::Save) => match objection_to(&composer.target, &composer.field.text()) {
                Some(objection) => {
                    self.notice = Some(Notice::Problem(format!("Not finished: {objection}.")));
                    false
                }
                None if let Writable::Reply(reply) = &composer.target
                    && self
                        .review
                        .as_ref()
                        .is_some_and(|review| review.space.conversation.thread(reply.thread).is_some()) =>
                {
                    let question = Question::Reply(reply.thread, reply.id.clone(), composer.field.text());
                    let keep = Command::KeepDraft(writing(&composer), None);
                    self.save(Typing::Composer(composer), keep);
                    self.set_finished_text_aside();
                    self.notice = None;
                    return self.ask(question);
                }
                None => {
                    let what = match &composer.target {
                        Writable::Finding(_) => "Reworded the finding",
                        _ => "Saved the comment",
                    };
                    let write = Command::Write(writing(&composer), what.to_owned());
                    self.save(Typing::Composer(composer), write);
                    return self.diff.stop_marking();
                }
            },
            _ => composer.field.take(input),
        };
        if has_changed {
            composer.is_edited = true;
            self.send(Command::KeepDraft(writing(&composer), None));
        }
        self.typing = Some(Typing::Composer(composer));
    }
}
