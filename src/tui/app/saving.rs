//! Typed text stays at hand until the store has it, and comes back if the store fails.

use std::collections::{BTreeMap, VecDeque};

use super::{Layer, ReviewScreen, Typing};
use crate::app::session::Command;
use crate::error::Result;
use crate::tui::footer::Notice;
use crate::tui::keymap::Action;

pub const SAVING: &str = "Saving…";

#[derive(Default)]
pub struct Saving {
    last_ticket: u64,
    /// The ticket of the text on screen, if the person has finished with it.
    on_screen: Option<u64>,
    /// Texts that the person has typed past, by ticket.
    awaited: BTreeMap<u64, Typing>,
    /// Texts that were not stored, and wait for the person to finish another.
    refused: VecDeque<Typing>,
}

impl ReviewScreen {
    /// Sends the command that stores `typing`, which stays on screen until the answer or the next key.
    pub(super) fn save(&mut self, typing: Typing, command: Command) {
        self.saving.last_ticket += 1;
        self.saving.on_screen = Some(self.saving.last_ticket);
        self.typing = Some(typing);
        self.say(SAVING);
        self.send(Command::Acknowledged(self.saving.last_ticket, Box::new(command)));
    }

    /// Keys never wait for the disk, so a finished text makes way for them.
    pub(super) fn set_finished_text_aside(&mut self) {
        if let Some(ticket) = self.saving.on_screen.take() {
            self.saving.awaited.extend(self.typing.take().map(|typing| (ticket, typing)));
        }
    }

    pub(super) fn acknowledge(&mut self, ticket: u64, outcome: Result<()>) {
        if self.saving.on_screen == Some(ticket) {
            self.set_finished_text_aside();
        }
        let Some(typing) = self.saving.awaited.remove(&ticket) else { return };
        match outcome {
            Ok(()) => typing.after_saving(self),
            Err(error) => {
                self.notice = Some(Notice::Problem(format!("Not saved: {error}{}", typing.how_to_leave(self))));
                self.saving.refused.push_back(typing);
            }
        }
    }

    pub(super) fn bring_back_refused_text(&mut self) {
        let is_choosing = matches!(self.layer, Some(Layer::Picker(_) | Layer::Publish(_)));
        if self.typing.is_some() || is_choosing {
            return;
        }
        let Some(typing) = self.saving.refused.pop_front() else { return };
        // A page would cover it.
        if matches!(typing, Typing::Composer(_)) {
            self.layer = None;
        }
        self.typing = Some(typing);
    }
}

impl Typing {
    fn after_saving(self, app: &mut ReviewScreen) {
        if let Self::Prompt(prompt) = self
            && let Some(seat) = prompt.asked_seat()
            // The answer, or the news that there will be none, may have come first.
            && matches!(&app.notice, Some(Notice::Info(text)) if text == SAVING)
        {
            app.say(format!("Waiting for {seat}…"));
        }
    }

    fn how_to_leave(&self, app: &ReviewScreen) -> String {
        match self {
            Self::Composer(composer) if composer.has_tried_to_leave => {
                let key = app.keymap.key(Action::Cancel);
                format!(" {key} again leaves; if it is still not stored when you quit, it is printed.")
            }
            _ => String::new(),
        }
    }
}
