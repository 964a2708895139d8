//! A review in the person's own words: one key and a line of text, or the whole body rewritten.

use std::sync::Arc;

use super::writing::{Composer, Sequel, new_id};
use super::{Layer, ReviewScreen};
use crate::config::{ActionClass, Policy};
use crate::review::{Comment, CommentPurpose, Event, ReviewItem, Writable};
use crate::tui::field::Field;
use crate::tui::footer::Notice;
use crate::tui::keymap::Action;
use crate::tui::publish::Dialog;

impl ReviewScreen {
    /// The text is a comment on the whole review, and so is kept like any other. One that is waiting is opened again.
    pub(super) fn begin_own_review(&mut self, event: Event) {
        let unsent = self.review.iter().flat_map(|review| &review.items);
        let unsent =
            unsent.filter(|item| item.status().is_live() && !item.is_published()).filter_map(ReviewItem::comment);
        let on_review = unsent.filter(|comment| comment.path.is_none() && comment.purpose == CommentPurpose::Remark);
        let waiting = on_review.max_by_key(|comment| comment.position).cloned();
        let comment = waiting.unwrap_or_else(|| Comment::blank(new_id(), None, None));
        let field = Field::lines(&comment.editable_text(), "A line of text, or none", &self.colors);
        self.layer = None;
        self.typing = Some(Composer::open(Writable::Comment(Arc::new(comment)), field, Some(Sequel::OwnReview(event))));
    }

    /// The dialog waits behind the composer, with its switches as they are.
    pub(super) fn begin_rewriting_body(&mut self) {
        let Some(Layer::Publish(dialog)) = self.layer.take() else { return };
        let Some((comment, text)) = dialog.plan().map(|plan| plan.body_to_rewrite(new_id())) else { return };
        let field = Field::lines(&text, "Markdown, sent as you type it", &self.colors);
        self.typing = Some(Composer::open(Writable::Comment(comment), field, Some(Sequel::Dialog(dialog))));
    }

    /// Opens the dialog that a text was written for. `is_finished` is false if the person has left the text.
    pub(super) fn go_on_after_writing(&mut self, sequel: Sequel, is_finished: bool, is_blank: bool) {
        let dialog = match sequel {
            Sequel::OwnReview(_) if !is_finished => return,
            Sequel::OwnReview(event) => Box::new(Dialog::for_own_words(event)),
            Sequel::Dialog(mut dialog) => {
                if is_finished && is_blank {
                    dialog.empty_body();
                }
                dialog.reopen();
                dialog
            }
        };
        self.set_finished_text_aside();
        self.send(dialog.planning());
        self.layer = Some(Layer::Publish(dialog));
    }

    /// Where the guard does not ask, a review of one key goes at once, unless there is something to read first.
    pub(super) fn send_own_review_if_allowed(&mut self) {
        let has_problem = matches!(self.notice, Some(Notice::Problem(_)));
        let is_allowed = self.policy(ActionClass::PrPublish) == Policy::Allow;
        if let Some(Layer::Publish(dialog)) = &mut self.layer
            && dialog.take_is_plain_own_review()
            && is_allowed
            && !has_problem
        {
            self.act(Action::Send);
        }
    }
}
