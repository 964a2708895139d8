//! The inbox: every change that waits for the person, one to a line.

mod draw;
mod news;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Rect;

use super::field::Field;
use super::footer::Notice;
use super::keymap::{Action, Scope};
use super::look::Look;
use super::shell::{Event, Shell};
use super::terminal;
use crate::app::inbox::{InboxSnapshot, LiveInbox, Progress, Row};
use crate::error::Result;
use crate::git::Target;
use crate::review::SpaceId;
use crate::space::Opened;
use crate::text::count;

/// Coming back to the window refreshes the list, but no more often than this.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_secs(60);

pub enum Leaving {
    Open(Target, Box<Opened>),
    Quit(Option<i32>),
}

pub struct Inbox {
    live: LiveInbox,
    look: Look,
    state: InboxSnapshot,
    /// Until a key has been pressed, the cursor stays at the top while rows arrive.
    selected: Option<SpaceId>,
    picked: HashSet<SpaceId>,
    filter: Field,
    is_filtering: bool,
    shows_help: bool,
    opening: Option<SpaceId>,
    pub notice: Option<Notice>,
    pending_key: Option<String>,
    refreshed: Instant,
    size: Rect,
}

impl Inbox {
    pub fn new(live: LiveInbox, look: Look) -> Self {
        Self {
            state: live.snapshot(),
            live,
            selected: None,
            picked: HashSet::new(),
            filter: Field::line("", "words of the name, title or author", &look.colors),
            is_filtering: false,
            shows_help: false,
            opening: None,
            notice: None,
            pending_key: None,
            refreshed: Instant::now(),
            size: Rect::default(),
            look,
        }
    }

    pub fn refresh(&mut self) {
        self.refreshed = Instant::now();
        self.live.refresh();
    }

    /// Until the person opens a change, or leaves.
    pub fn run(&mut self, shell: &mut Shell) -> Result<Leaving> {
        loop {
            self.state = self.live.snapshot();
            if let Some((id, opened)) = self.live.take_opened().filter(|(id, _)| self.opening.as_ref() == Some(id)) {
                let target = self.all_rows().find(|row| row.id == id).map(|row| row.target.clone());
                self.opening = None;
                match (opened, target) {
                    (Ok(opened), Some(target)) => return Ok(Leaving::Open(target, Box::new(opened))),
                    (opened, _) => self.notice = opened.err().map(|error| Notice::Problem(error.to_string())),
                }
            }
            shell.draw(|frame| {
                self.size = frame.area();
                self.draw(frame.buffer_mut());
            })?;
            let is_busy = self.state.is_fetching
                || self.opening.is_some()
                || self.state.queue.values().any(|progress| *progress == Progress::Reviewing);
            for event in shell.events(is_busy).collect::<Vec<_>>() {
                let action = match event {
                    Event::Signal(signal) => return Ok(Leaving::Quit(Some(signal))),
                    Event::InputClosed => return Ok(Leaving::Quit(None)),
                    Event::Input(input) => self.read(&input),
                    _ => None,
                };
                match action {
                    Some(Action::Quit) if !self.shows_help => return Ok(Leaving::Quit(None)),
                    Some(Action::Redraw) => shell.redraw_all()?,
                    Some(Action::Suspend) => shell.lend_terminal(terminal::suspend)?,
                    Some(action) => self.act(action),
                    None => {}
                }
            }
        }
    }

    fn all_rows(&self) -> impl Iterator<Item = &Row> {
        self.state.pulls.iter().chain(self.state.local.iter().flat_map(|rows| rows.iter()))
    }

    fn rows(&self) -> Vec<&Row> {
        let filter = self.filter.text().to_lowercase();
        if filter.is_empty() {
            return self.all_rows().collect();
        }
        let matches = |row: &&Row| {
            let author = row.listed.as_ref().map_or("", |listed| &listed.author);
            let text = format!("{} {} {author}", row.label, row.title).to_lowercase();
            filter.split_whitespace().all(|word| text.contains(word))
        };
        self.all_rows().filter(matches).collect()
    }

    fn position(&self, rows: &[&Row]) -> usize {
        rows.iter().position(|row| Some(&row.id) == self.selected.as_ref()).unwrap_or(0)
    }

    fn read(&mut self, input: &Input) -> Option<Action> {
        let scope = if self.is_filtering { Scope::Typing } else { Scope::Inbox };
        let action = input.as_key_event().and_then(|key| self.look.keymap.press(scope, &mut self.pending_key, key));
        match (input, action) {
            (Input::FocusGained, _) if self.refreshed.elapsed() > MIN_REFRESH_INTERVAL => self.refresh(),
            (Input::Mouse(MouseEvent { kind: MouseEventKind::ScrollDown, .. }), _) => return Some(Action::Down),
            (Input::Mouse(MouseEvent { kind: MouseEventKind::ScrollUp, .. }), _) => return Some(Action::Up),
            (Input::Mouse(MouseEvent { kind: MouseEventKind::Down(MouseButton::Left), row, .. }), _)
                if !self.shows_help =>
            {
                let pointed = Some(self.row_at(*row)?.id.clone());
                return (std::mem::replace(&mut self.selected, pointed) == self.selected).then_some(Action::Open);
            }
            (_, None) if self.is_filtering => _ = self.filter.take(input),
            _ => {}
        }
        action
    }

    fn act(&mut self, action: Action) {
        use Action::*;
        self.notice = None;
        if std::mem::take(&mut self.shows_help) {
            return;
        }
        let rows = self.rows();
        let at = self.position(&rows);
        let page = usize::from(self.size.height / 2);
        let moved = |from: usize| match action {
            Down | NextChoice | Mark => from + 1,
            Up | PreviousChoice => from.saturating_sub(1),
            PageDown => from + page,
            PageUp => from.saturating_sub(page),
            Start => 0,
            End => usize::MAX / 2,
            _ => from,
        };
        let here = rows.get(at).copied().cloned();
        let next = rows.get(moved(at)).or(rows.last()).map(|row| row.id.clone());
        self.selected = next;
        match (action, here) {
            (Open, Some(row)) => {
                self.live.open(&row);
                self.opening = Some(row.id);
            }
            (Mark, Some(row)) => _ = self.picked.remove(&row.id) || self.picked.insert(row.id),
            (PickAll, Some(row)) => {
                self.picked =
                    self.rows().iter().filter(|other| other.shelf == row.shelf).map(|other| other.id.clone()).collect()
            }
            (Queue, Some(row)) => {
                let picked = std::mem::take(&mut self.picked);
                let chosen: Vec<&Row> = self
                    .all_rows()
                    .filter(|other| if picked.is_empty() { other.id == row.id } else { picked.contains(&other.id) })
                    .collect();
                for row in &chosen {
                    self.live.enqueue(row);
                }
                self.notice = Some(Notice::Info(format!("Queued {}", count(chosen.len(), "review"))));
            }
            (Refresh, _) => self.refresh(),
            (Search | Filter, _) => self.is_filtering = true,
            (Enter | Save, _) => self.is_filtering = false,
            (Cancel | Back, _) => {
                self.is_filtering = false;
                self.opening = None;
                self.picked.clear();
                self.filter.clear();
            }
            (Help, _) => self.shows_help = true,
            _ => {}
        }
    }
}
