//! What every screen of the interface shares: the terminal, its input, and one queue of events.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use crossterm::event::Event as Input;
use ratatui::Frame;

use super::highlight::Chunk;
use super::keyboard::Keyboard;
use super::terminal::{self, Screen};
use crate::app::session::Update;
use crate::error::{Context, Result};
use crate::resources;

const SPINNER_STEP: Duration = Duration::from_millis(120);
/// Longer than the gap between the repeats of a key that is held.
const KEYS_PAUSE: Duration = Duration::from_millis(100);
const IN_A_TERMINAL: &str = "Run it in a terminal, or use `quorate review`.";
const INTERRUPT: i32 = 2;

pub enum Event {
    Input(Input),
    InputClosed,
    Signal(i32),
    App(Update),
    Highlighted(Chunk),
    Tick,
}

pub struct Shell {
    keyboard: Option<Keyboard>,
    screen: Screen,
    pub sender: Sender<Event>,
    events: Receiver<Event>,
    /// Until then, a core is kept free for the next key.
    keys_until: Option<Instant>,
}

pub fn size() -> Result<(u16, u16)> {
    crossterm::terminal::size().context("cannot use the terminal", IN_A_TERMINAL)
}

impl Shell {
    pub fn enter(has_mouse: bool) -> Result<Self> {
        // The analysis fills every core, and a key must not wait its turn behind it.
        _ = rayon::ThreadPoolBuilder::new().start_handler(|_| resources::give_way_to_everything()).build_global();
        let (sender, events) = channel();
        let signals = sender.clone();
        terminal::on_signal(move |signal| _ = signals.send(Event::Signal(signal)))
            .context("cannot handle signals", "Try again.")?;
        let screen = Screen::enter(has_mouse).context("cannot use the terminal", IN_A_TERMINAL)?;
        Ok(Self { keyboard: None, screen, sender, events, keys_until: None })
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        // Text for the clipboard must not land in the middle of a frame.
        let _whole_frame = std::io::stdout().lock();
        self.screen.draw(draw).context("cannot draw", IN_A_TERMINAL)
    }

    pub fn redraw_all(&mut self) -> Result<()> {
        self.screen.forget_content().context("cannot draw", IN_A_TERMINAL)
    }

    /// Waits for an event, for good when nothing moves, and gives it with all that have queued up behind it.
    pub fn events(&mut self, is_animated: bool) -> impl Iterator<Item = Event> {
        if self.keyboard.is_none() {
            let sender = self.sender.clone();
            let deliver = move |input: Option<Input>| _ = sender.send(input.map_or(Event::InputClosed, Event::Input));
            self.keyboard = Some(Keyboard::start(deliver));
            self.expect_keys();
        }
        let first = self.event_while_keys_come().or_else(|| match is_animated {
            true => self.events.recv_timeout(SPINNER_STEP).ok(),
            false => self.events.recv().ok(),
        });
        if matches!(first, Some(Event::Input(_))) {
            self.expect_keys();
        }
        std::iter::once(first.unwrap_or(Event::Tick)).chain(self.events.try_iter())
    }

    fn expect_keys(&mut self) {
        self.keys_until = Some(Instant::now() + KEYS_PAUSE);
        resources::reserve_a_core(true);
    }

    /// `None` once the keys have paused.
    fn event_while_keys_come(&mut self) -> Option<Event> {
        let left = self.keys_until?.checked_duration_since(Instant::now());
        let event = left.and_then(|left| self.events.recv_timeout(left).ok());
        if event.is_none() {
            self.keys_until = None;
            resources::reserve_a_core(false);
        }
        event
    }

    /// Gives the terminal to another program while `work` runs.
    pub fn lend_terminal<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        self.keyboard = None;
        resources::reserve_a_core(false);
        let result = self.screen.while_restored(work).context("cannot use the terminal", IN_A_TERMINAL)?;
        // A Ctrl-c was meant for that program. The tick has the screen drawn again.
        let waiting: Vec<Event> =
            self.events.try_iter().filter(|event| !matches!(event, Event::Signal(INTERRUPT))).collect();
        for event in waiting {
            _ = self.sender.send(event);
        }
        _ = self.sender.send(Event::Tick);
        Ok(result)
    }
}
