//! The state of the whole screen, and how events change it. Nothing here draws or waits.

mod actions;
mod asking;

use std::sync::Arc;
use std::time::Instant;

use crossterm::event::{Event as Input, KeyEventKind};
use ratatui::layout::Rect;

use super::diff::DiffPane;
use super::findings::FindingsPane;
use super::header::Heading;
use super::highlight::{Chunk, Job};
use super::keymap::Keymap;
use super::layout::Areas;
use super::pager::{Page, Pager};
use super::publish::Dialog;
use super::question::Question;
use super::theme::Colors;
use crate::engine::session::{Command, Update};
use crate::engine::{Outline, Subject};
use crate::git::Entry;
use crate::review::{Review, SeatRun, SpaceStatus};

pub enum Event {
    Input(Input),
    InputClosed,
    Signal(i32),
    Engine(Update),
    Highlighted(Chunk),
    Tick,
}

pub enum Effect {
    Command(Command),
    LoadDiffs(Vec<Entry>),
    Highlight(Vec<Job>),
    CheckForEdits { is_urgent: bool },
    Quit(Option<i32>),
}

impl Effect {
    pub fn into_command(self) -> Option<Command> {
        if let Self::Command(command) = self { Some(command) } else { None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pane {
    Diff,
    Cohorts,
    Findings,
}

/// Covers the panes and takes every key.
pub enum Layer {
    Pager(Pager),
    Publish(Dialog),
}

/// Stays until the next key.
pub enum Notice {
    Info(String),
    Problem(String),
}

pub struct App {
    pub heading: Heading,
    pub colors: Colors,
    pub keymap: Keymap,
    /// Absent until the store has this head's analysis.
    pub review: Option<Arc<Review>>,
    pub diff: DiffPane,
    pub findings: FindingsPane,
    pub focus: Pane,
    pub shows_fix: bool,
    pub layer: Option<Layer>,
    pub notice: Option<Notice>,
    /// While it is being typed, it takes every key.
    pub question: Option<Question>,
    /// What a follow-up is about.
    last_subject: Option<Subject>,
    pub started: Instant,
    size: Rect,
    effects: Vec<Effect>,
}

impl App {
    pub fn new(heading: Heading, colors: Colors, outline: Arc<Outline>, (width, height): (u16, u16)) -> Self {
        let mut app = Self {
            heading,
            colors,
            keymap: Keymap::bundled(),
            review: None,
            diff: DiffPane::new(outline, colors),
            findings: FindingsPane::default(),
            focus: Pane::Diff,
            shows_fix: false,
            layer: None,
            notice: None,
            question: None,
            last_subject: None,
            started: Instant::now(),
            size: Rect::new(0, 0, width, height),
            effects: Vec::new(),
        };
        app.fit_to_screen();
        app
    }

    pub fn is_animated(&self) -> bool {
        self.review.as_ref().is_some_and(|review| review.space.meta.status == SpaceStatus::InProgress)
    }

    /// What the events since the last call ask for, and what the screen now needs.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        let (diffs, highlights) = self.diff.new_needs();
        self.effects.extend(diffs.map(Effect::LoadDiffs).into_iter().chain(highlights.map(Effect::Highlight)));
        std::mem::take(&mut self.effects)
    }

    pub fn update(&mut self, event: Event) {
        if let Event::Input(input @ (Input::Key(_) | Input::Paste(_))) = &event
            && let Some(question) = self.question.take()
        {
            self.type_question(question, input);
            return self.fit_to_screen();
        }
        match event {
            Event::Input(Input::Key(key)) if key.kind != KeyEventKind::Release => {
                if let Some(action) = self.keymap.press(key) {
                    self.notice = None;
                    self.effects.push(Effect::CheckForEdits { is_urgent: false });
                    self.act(action);
                }
            }
            Event::Input(Input::Resize(width, height)) => self.size = Rect::new(0, 0, width, height),
            Event::Input(Input::FocusGained) => self.effects.push(Effect::CheckForEdits { is_urgent: true }),
            Event::Input(_) | Event::Tick => {}
            Event::InputClosed => self.effects.push(Effect::Quit(None)),
            Event::Signal(signal) => self.effects.push(Effect::Quit(Some(signal))),
            Event::Highlighted(chunk) => self.diff.highlights.insert(chunk),
            Event::Engine(update) => self.receive(update),
        }
        self.fit_to_screen();
    }

    fn fit_to_screen(&mut self) {
        let areas = Areas::of(self.size, self.shows_fix);
        self.diff.resize(areas.diff);
        match self.layer.take() {
            Some(Layer::Pager(mut pager)) => {
                pager.lay_out(areas.layer, self);
                self.layer = Some(Layer::Pager(pager));
            }
            Some(Layer::Publish(mut dialog)) => {
                dialog.lay_out(areas.layer, &self.colors);
                self.layer = Some(Layer::Publish(dialog));
            }
            None => {}
        }
    }

    fn send(&mut self, command: Command) {
        self.effects.push(Effect::Command(command));
    }

    fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::Info(text.into()));
    }

    fn show(&mut self, page: Page) {
        self.layer = Some(Layer::Pager(Pager::new(page)));
    }

    fn receive(&mut self, update: Update) {
        match (update, &mut self.layer) {
            (Update::Review(review), _) => self.adopt(review),
            (Update::Outline(outline), _) => self.diff.set_outline(outline),
            (Update::Diff(entry, diff), _) => self.diff.set_diff(&entry, diff),
            (Update::Done(what), _) => self.say(what),
            (Update::Journal(journal, entries), Some(Layer::Pager(pager))) => pager.fill(&journal, entries),
            (Update::Plan(Ok(plan)), Some(Layer::Publish(dialog))) => dialog.fill(plan),
            (Update::Journal(..) | Update::Plan(Ok(_)), _) => {}
            (Update::Published(Err(error)), Some(Layer::Publish(dialog))) => {
                dialog.reopen();
                self.notice = Some(Notice::Problem(error.to_string()));
                self.send(Command::PlanPublish);
            }
            (Update::Published(Ok(published)), _) => {
                self.layer = None;
                self.say(published.to_string());
            }
            (Update::Plan(Err(error)) | Update::Published(Err(error)) | Update::Failed(error), _) => {
                self.layer.take_if(|layer| matches!(layer, Layer::Publish(dialog) if dialog.is_preparing()));
                self.notice = Some(Notice::Problem(error.to_string()));
            }
        }
    }

    fn adopt(&mut self, review: Arc<Review>) {
        let was_unfinished = |seat| {
            self.review
                .as_ref()
                .and_then(|before| before.space.meta.seats.get(seat))
                .is_some_and(SeatRun::is_unfinished)
        };
        let mut seats = review.space.meta.seats.iter();
        if let Some((seat, run)) =
            seats.find(|(seat, run)| run.is_unfinished() && self.review.is_some() && !was_unfinished(*seat))
        {
            self.notice = Some(Notice::Problem(format!("{seat}: {}", run.detail)));
        }
        if let Some(Layer::Pager(pager)) = &mut self.layer {
            self.effects.extend(pager.refresh().map(Command::ReadJournal).map(Effect::Command));
        }
        self.findings.set_review(&review);
        self.diff.set_review(Arc::clone(&review));
        self.review = Some(review);
    }
}
