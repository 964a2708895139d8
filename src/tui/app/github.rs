//! The keys that reach GitHub: publishing, replying and resolving. Each shows what it will do first.

use std::time::Duration;

use super::jumps::PostChange;
use super::{Layer, ReviewScreen};
use crate::app::session::Command;
use crate::config::{ActionClass, Policy};
use crate::review::{PublishRequest, ThreadId};
use crate::text::terminal;
use crate::tui::keymap::Action;
use crate::tui::page::{Page, Question};
use crate::tui::publish::{Dialog, Outcome};

/// An agent's dialog opens only after this long without a key, so that none meant for the diff can answer it.
const QUIET_BEFORE_ASKING: Duration = Duration::from_millis(1500);

impl ReviewScreen {
    /// An agent's request that has not been put to the person yet.
    pub fn waiting_request(&self) -> Option<&PublishRequest> {
        let request = self.review.as_ref()?.space.meta.publish_request.as_ref()?;
        (request.answer.is_none() && self.last_request.as_ref() != Some(&request.id)).then_some(request)
    }

    pub(super) fn open_dialog(&mut self) {
        let request = self.waiting_request().cloned();
        self.last_request = request.as_ref().map(|request| request.id.clone()).or(self.last_request.take());
        self.send(Command::PlanPublish(request.as_ref().map(|request| request.selection)));
        self.layer = Some(Layer::Publish(Box::new(Dialog::new(request))));
    }

    pub(super) fn show_request_if_idle(&mut self) {
        let is_quiet = self.last_key.is_none_or(|key| key.elapsed() > QUIET_BEFORE_ASKING);
        if is_quiet && self.layer.is_none() && self.typing.is_none() && self.waiting_request().is_some() {
            self.open_dialog();
        }
    }

    /// Closes the publish dialog, and tells the agent that asked for it, if one did.
    pub(super) fn close_dialog(&mut self, answer: Result<String, String>) {
        if let Some(Layer::Publish(dialog)) = self.layer.take_if(|layer| matches!(layer, Layer::Publish(_)))
            && let Some(request) = dialog.request
        {
            self.send(Command::Answer(request.id, answer));
        }
    }

    pub(super) fn after_dialog_key(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Stay => {}
            Outcome::Rewrite => self.begin_rewriting_body(),
            Outcome::Cancel => self.close_dialog(Err("the user cancelled it".to_owned())),
            Outcome::Send(plan) if plan.pull().is_none() => {
                self.show(Page::Request(terminal::json(&plan.draft().request)))
            }
            Outcome::Send(plan) => self.send(Command::Publish(plan)),
        }
    }

    pub(super) fn ask(&mut self, question: Question) {
        let class = match &question {
            Question::Reply(..) => ActionClass::PrReply,
            Question::SetResolved(..) => ActionClass::PrResolve,
            Question::Task(task) => task.class(),
            Question::Workflow(..) => ActionClass::RunCommand,
        };
        if self.policy(class) == Policy::Prompt {
            self.show(Page::Question(question))
        } else {
            self.carry_out(question)
        }
    }

    pub(super) fn carry_out(&mut self, question: Question) {
        self.layer = None;
        self.say(if matches!(question, Question::Workflow(..)) { "Starting…" } else { "Sending…" });
        self.send(match question {
            Question::Reply(_, id, text) => Command::Reply(id, text),
            Question::SetResolved(thread, is_resolved) => Command::SetResolved(thread, is_resolved),
            Question::Task(task) => Command::Task(task),
            Question::Workflow(workflow, permissions) => Command::Run(workflow, permissions),
        });
    }

    /// False if the key does nothing special on a thread.
    pub(super) fn act_on_thread(&mut self, id: ThreadId, action: Action) -> bool {
        let draft = self.review.as_ref().and_then(|review| review.space.reply_to(id)).cloned();
        match (action, draft) {
            (Action::Open, _) if self.layer.is_none() => self.show(Page::Thread(id)),
            (Action::Comment, draft) | (Action::Reword, draft @ Some(_)) => self.begin_reply(id, draft),
            (Action::Dismiss, Some(draft)) => self.delete_reply(&draft),
            (Action::Reword | Action::Dismiss, None)
                if let posts = self.own_posts_in(id)
                    && !posts.is_empty() =>
            {
                self.change_one_of(posts, if action == Action::Reword { PostChange::Edit } else { PostChange::Delete });
            }
            (Action::Resolve | Action::Reopen, _) => self.ask(Question::SetResolved(id, action == Action::Resolve)),
            _ => return false,
        }
        true
    }
}
