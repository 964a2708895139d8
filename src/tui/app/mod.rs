//! The state of the whole screen, and how events change it. Nothing here waits.

mod actions;
mod beyond;
mod draw;
mod finishing;
mod github;
mod hints;
mod jumps;
mod lenses;
mod live;
mod marks;
mod mouse;
mod own_review;
mod posts;
mod pull;
mod saving;
mod search;
mod triage;
mod typing;
mod updates;
mod workflows;
mod writing;

use std::sync::Arc;
use std::time::Instant;

use crossterm::event::Event as Input;
use ratatui::layout::Rect;

pub use jumps::Choice;
pub use typing::Prompt;
pub use writing::Composer;

use super::colors::Colors;
use super::diff::DiffPane;
use super::findings::FindingsPane;
use super::footer::Notice;
use super::header::Heading;
use super::highlight::Job;
use super::keymap::{Keymap, Scope};
use super::look::Look;

use super::page::Page;
use super::pager::Pager;
use super::pages::{self, Sources};
use super::picker::Picker;
use super::publish::Dialog;
use super::shell::Event;
use crate::analysis::{Outline, Place};
use crate::app::session::{Command, Need};
use crate::app::{App, Editable};
use crate::config::{ActionClass, Policy};
use crate::pipeline::Subject;
use crate::review::Review;
use crate::space::{Opened, Source};

pub enum Effect {
    Command(Command),
    Want(Vec<Need>),
    Highlight(Vec<Job>),
    CheckForEdits {
        is_urgent: bool,
    },
    /// The text can take a while to put together.
    Copy(Box<dyn FnOnce() -> String + Send>),
    Edit(Editable),
    /// Has the text that is being typed edited in the person's editor.
    Compose(String),
    Browse(String),
    OpenPicture(std::path::PathBuf),
    Redraw,
    Suspend,
    Quit(Option<i32>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Diff,
    Cohorts,
    Findings,
}

/// Covers the panes and takes every key.
pub enum Layer {
    Pager(Box<Pager>),
    Publish(Box<Dialog>),
    Picker(Box<Picker<Choice>>),
}

/// Takes every key, and leaves the rest of the screen as it is.
pub enum Typing {
    Prompt(Box<Prompt>),
    Composer(Box<Composer>),
}

pub struct ReviewScreen {
    heading: Heading,
    colors: Colors,
    keymap: Arc<Keymap>,
    /// Absent until the store has this head's analysis.
    review: Option<Arc<Review>>,
    pub diff: DiffPane,
    findings: FindingsPane,
    focus: Pane,
    shows_fix: bool,
    /// Until the person says, the width decides.
    shows_sidebar: Option<bool>,
    layer: Option<Layer>,
    typing: Option<Typing>,
    notice: Option<Notice>,
    started: Instant,
    size: Rect,
    /// The first key of a sequence.
    pending_key: Option<String>,
    search: search::Search,
    saving: saving::Saving,
    following: live::Following,
    pull_pages: pull::PullPages,
    /// Where each jump started.
    jump_history: Vec<Place>,
    /// What a follow-up question is about.
    last_subject: Option<Subject>,
    guard: crate::config::Guard,
    last_key: Option<Instant>,
    is_pull: bool,
    /// The time of the last key that asked for an undo.
    undone_at: Option<Instant>,
    /// The time of the key that proposed a workflow or a merge.
    asked_at: Option<Instant>,
    /// The id of the agent's request that was last put to the person.
    last_request: Option<String>,
    effects: Vec<Effect>,
    has_failed: bool,
    has_quit: bool,
}

impl ReviewScreen {
    pub fn new(quorate: &App, opened: &Opened, look: Look, outline: Arc<Outline>, (width, height): (u16, u16)) -> Self {
        let Look { colors, keymap } = look;
        let mut app = Self {
            heading: Heading::of(opened, quorate),
            diff: DiffPane::new(outline, colors, Arc::clone(&keymap), &quorate.config.view),
            colors,
            keymap,
            review: None,
            findings: FindingsPane::default(),
            focus: Pane::Diff,
            shows_fix: false,
            shows_sidebar: None,
            layer: None,
            typing: None,
            notice: None,
            started: Instant::now(),
            size: Rect::new(0, 0, width, height),
            pending_key: None,
            search: search::Search::default(),
            saving: saving::Saving::default(),
            following: live::Following::default(),
            pull_pages: pull::PullPages::default(),
            jump_history: Vec::new(),
            last_subject: None,
            guard: quorate.config.guard.clone(),
            last_key: None,
            is_pull: matches!(opened.source, Source::Pull(_)),
            undone_at: None,
            asked_at: None,
            last_request: None,
            effects: Vec::new(),
            has_failed: false,
            has_quit: false,
        };
        app.fit_to_screen();
        app
    }

    pub fn tabs(&self) -> Vec<Page> {
        self.review.as_deref().map(pages::tabs).unwrap_or_default()
    }

    pub fn is_animated(&self) -> bool {
        self.review.as_ref().map_or(!self.has_failed, |review| review.space.meta.is_running())
            || self.waiting_request().is_some()
    }

    /// What the events since the last call ask for, and what the screen now needs.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        let (needs, highlights) = self.diff.new_needs();
        if let Some(needs) = needs {
            self.effects.push(Effect::Want(needs));
        }
        if let Some(jobs) = highlights {
            self.effects.push(Effect::Highlight(jobs));
        }
        std::mem::take(&mut self.effects)
    }

    pub fn update(&mut self, event: Event) {
        match event {
            _ if self.has_quit => {}
            Event::Input(input @ (Input::Key(_) | Input::Paste(_))) => self.take_input(&input),
            Event::Input(Input::Mouse(mouse)) => {
                self.set_finished_text_aside();
                self.take_mouse(mouse);
            }
            Event::Input(Input::FocusGained) => self.effects.push(Effect::CheckForEdits { is_urgent: true }),
            Event::Input(Input::FocusLost | Input::Resize(..)) | Event::Tick => {}
            Event::InputClosed => self.quit(None),
            Event::Signal(signal) => self.quit(Some(signal)),
            Event::Highlighted(chunk) => self.diff.highlights.insert(chunk),
            Event::App(update) => self.receive(update),
        }
        self.bring_back_refused_text();
        self.show_request_if_idle();
        self.request_for_page();
        self.fit_to_screen();
    }

    fn take_input(&mut self, input: &Input) {
        self.last_key = Some(Instant::now());
        self.set_finished_text_aside();
        let scope = match &self.layer {
            _ if self.typing.is_some() => Scope::Typing,
            Some(Layer::Picker(_)) => Scope::Typing,
            Some(Layer::Publish(_)) => Scope::Publish,
            Some(Layer::Pager(pager)) if matches!(pager.page, Page::Question(_)) => Scope::Publish,
            Some(Layer::Pager(pager)) if matches!(pager.page, Page::Dispute(_)) => Scope::Dispute,
            _ => Scope::Everywhere,
        };
        let action = input.as_key_event().and_then(|key| self.keymap.press(scope, &mut self.pending_key, key));
        if scope == Scope::Typing {
            self.notice = None;
            self.type_in(action, input);
        } else if let Some(action) = action {
            self.notice = None;
            self.effects.push(Effect::CheckForEdits { is_urgent: false });
            self.act(action);
        }
    }

    /// The frame's own size is the one to go by: the terminal can have been resized before any event says so.
    pub fn get_ready_for(&mut self, frame: Rect) {
        if std::mem::replace(&mut self.size, frame) != frame {
            self.fit_to_screen();
        }
        self.diff.compare_words();
    }

    fn fit_to_screen(&mut self) {
        let areas = self.areas();
        self.diff.resize(areas.diff);
        match &mut self.layer {
            Some(Layer::Pager(pager)) => {
                let sources = Sources {
                    review: self.review.as_deref(),
                    cohorts: &self.diff.whole().cohorts,
                    commits: self.pull_pages.commits.as_deref(),
                    colors: &self.colors,
                    keymap: &self.keymap,
                };
                pager.lay_out(areas.layer, &sources);
            }
            Some(Layer::Publish(dialog)) => dialog.lay_out(areas.layer, &self.colors),
            Some(Layer::Picker(_)) | None => {}
        }
    }

    fn policy(&self, action: ActionClass) -> Policy {
        self.guard.policy(action)
    }

    fn quit(&mut self, signal: Option<i32>) {
        self.has_quit = true;
        self.effects.push(Effect::Quit(signal));
    }

    fn send(&mut self, command: Command) {
        if matches!(command, Command::Triage(..) | Command::ViewSince(..) | Command::ApplyFix(..) | Command::Undo) {
            self.say(saving::SAVING);
        }
        if matches!(command, Command::Undo) {
            self.undone_at = self.last_key;
        }
        if matches!(command, Command::Propose(_)) {
            self.asked_at = self.last_key;
        }
        self.effects.push(Effect::Command(command));
    }

    fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::Info(text.into()));
    }

    fn show(&mut self, page: Page) {
        if let Page::Journal(journal) = &page {
            self.send(Command::ReadJournal(journal.clone()));
        }
        self.layer = Some(Layer::Pager(Box::new(Pager::new(page))));
    }
}
