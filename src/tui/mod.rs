//! The terminal interface. Its thread only updates state and draws; it waits on nothing but its queue of events.

mod app;
mod card;
mod cohorts;
mod diagram;
mod diff;
mod findings;
mod fix;
mod header;
mod highlight;
mod keymap;
mod layout;
mod pager;
mod pages;
mod publish;
mod question;
pub mod terminal;
mod theme;
mod widgets;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use app::{App, Effect, Event};
pub use theme::Theme;

use crate::engine::session::{Session, Update};
use crate::engine::{Engine, Opened, Outline};
use crate::error::{Context, Result};
use crate::git::Target;
use crate::review::Level;

const SPINNER_STEP: Duration = Duration::from_millis(120);
/// How often keys may prompt a look at the working tree, for edits that no watch saw.
const EDIT_CHECK_INTERVAL: Duration = Duration::from_secs(10);
const IN_A_TERMINAL: &str = "Run it in a terminal, or use `quorate review`.";

/// Shows a change until the person leaves. Returns the signal that ended it, if one did.
pub fn run(
    engine: &Arc<Engine>,
    target: Target,
    opened: Opened,
    level: Option<Level>,
    theme: Theme,
) -> Result<Option<i32>> {
    let (width, height) = crossterm::terminal::size().context("cannot use the terminal", IN_A_TERMINAL)?;
    let outline = Arc::new(Outline::provisional(&opened));
    let mut app = App::new(header::Heading::of(&opened, engine), theme.colors, Arc::clone(&outline), (width, height));
    // The first screenful is read before the terminal is taken over, so that the first frame is never a blank one.
    while let Some(entry) = app.diff.first_missing_on_screen() {
        app.update(Event::Engine(Update::Diff(entry.clone(), outline.diff(&entry))));
    }

    let (sender, events) = channel();
    let signals = sender.clone();
    terminal::on_signal(move |signal| _ = signals.send(Event::Signal(signal)))
        .context("cannot handle signals", "Try again.")?;
    let mut screen = terminal::Screen::enter().context("cannot use the terminal", IN_A_TERMINAL)?;
    screen.0.draw(|frame| layout::draw(frame, &app)).context("cannot draw", IN_A_TERMINAL)?;

    let (keys, updates) = (sender.clone(), sender.clone());
    std::thread::spawn(move || {
        while let Ok(input) = crossterm::event::read() {
            _ = keys.send(Event::Input(input));
        }
        _ = keys.send(Event::InputClosed);
    });
    let highlighter = highlight::spawn(theme, move |chunk| _ = sender.send(Event::Highlighted(chunk)));
    let session = Session::start(Arc::clone(engine), target, opened, level, move |update| {
        _ = updates.send(Event::Engine(update))
    });

    let mut last_edit_check = Instant::now();
    let ending = 'running: loop {
        for effect in app.take_effects() {
            match effect {
                Effect::Command(command) => session.send(command),
                Effect::LoadDiffs(entries) => session.want_diffs(app.diff.outline(), entries),
                Effect::Highlight(jobs) => _ = highlighter.send(jobs),
                Effect::CheckForEdits { is_urgent } if is_urgent || last_edit_check.elapsed() > EDIT_CHECK_INTERVAL => {
                    last_edit_check = Instant::now();
                    session.check_for_edits();
                }
                Effect::CheckForEdits { .. } => {}
                Effect::Quit(signal) => break 'running Ok(signal),
            }
        }
        let first = next_event(&events, app.is_animated());
        std::iter::once(first).chain(events.try_iter()).for_each(|event| app.update(event));
        if let Err(error) = screen.0.draw(|frame| layout::draw(frame, &app)) {
            app.take_effects().into_iter().filter_map(Effect::into_command).for_each(|command| session.send(command));
            break Err(error).context("cannot draw", IN_A_TERMINAL);
        }
    };
    drop(screen);
    let unsaved = session.finish();
    unsaved.map_or(ending, Err)
}

/// Sleeps for good when nothing moves.
fn next_event(events: &Receiver<Event>, is_animated: bool) -> Event {
    let received =
        if is_animated { events.recv_timeout(SPINNER_STEP) } else { events.recv().map_err(RecvTimeoutError::from) };
    match received {
        Ok(event) => event,
        Err(RecvTimeoutError::Timeout) => Event::Tick,
        Err(RecvTimeoutError::Disconnected) => Event::InputClosed,
    }
}
