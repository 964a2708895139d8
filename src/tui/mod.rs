//! The terminal interface. Its thread only updates state and draws; it waits on nothing but its queue of events.

mod answers;
mod app;
mod card;
mod clipboard;
mod cohorts;
mod colors;
mod diagram;
mod diff;
mod editor;
mod field;
mod filter;
mod findings;
mod fix;
mod footer;
mod glyphs;
mod header;
mod highlight;
mod inbox;
mod keyboard;
mod keymap;
mod layout;
mod look;
mod markdown;
mod page;
mod pager;
mod pages;
mod pairing;
mod picker;
mod publish;
mod shell;
pub mod terminal;
mod theme;
mod threads;
mod widgets;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use self::app::{Effect, ReviewScreen};
use self::footer::Notice;
use self::inbox::{Inbox, Leaving};
pub use self::look::Look;
use self::shell::{Event, Shell};
use crate::analysis::Outline;
use crate::app::App;
use crate::app::inbox::LiveInbox;
use crate::app::session::{Session, Unsaved, Update};
use crate::error::Result;
use crate::git::{Repository, Target};
use crate::space::Opened;
use crate::workflows::RunOptions;

/// How often keys may prompt a look at the working tree, for edits that no watch saw.
const EDIT_CHECK_INTERVAL: Duration = Duration::from_secs(10);

/// Shows a change until the person leaves. Returns the signal that ended it, if one did.
pub fn run(
    quorate: &Arc<App>,
    target: Target,
    opened: Opened,
    first_run: RunOptions,
    look: &Look,
) -> Result<Option<i32>> {
    let app = first_screen(quorate, &opened, look)?;
    let mut shell = Shell::enter(quorate.config.view.mouse)?;
    let (ending, session) = show(&mut shell, app, quorate, (target, opened), first_run)?;
    drop(shell);
    session.finish().into_error().map_or(ending, Err)
}

/// Shows the inbox, and each change that is opened from it.
pub fn run_inbox(quorate: &Arc<App>, look: &Look) -> Result<Option<i32>> {
    let mut texts = Vec::new();
    let ending = serve_inbox(quorate, look, &mut texts);
    Unsaved { failure: None, texts }.into_error().map_or(ending, Err)
}

/// Adds to `unsaved_texts` what was typed and could not be stored.
fn serve_inbox(quorate: &Arc<App>, look: &Look, unsaved_texts: &mut Vec<String>) -> Result<Option<i32>> {
    let mut shell = Shell::enter(quorate.config.view.mouse)?;
    let news = shell.sender.clone();
    let mut inbox = Inbox::new(LiveInbox::start(quorate, move || _ = news.send(Event::Tick)), look.clone());
    loop {
        let (target, opened) = match inbox.run(&mut shell)? {
            Leaving::Open(target, opened) => (target, *opened),
            Leaving::Quit(signal) => return Ok(signal),
        };
        let (ending, session) =
            show(&mut shell, first_screen(quorate, &opened, look)?, quorate, (target, opened), RunOptions::default())?;
        let Unsaved { failure, texts } = session.finish();
        let printed = if texts.is_empty() { "" } else { " What you typed is printed when you quit." };
        inbox.notice = failure.map(|failure| Notice::Problem(format!("{failure}{printed}")));
        unsaved_texts.extend(texts);
        if let Some(signal) = ending? {
            return Ok(Some(signal));
        }
        inbox.refresh();
    }
}

/// The first screenful is read before anything is drawn, so that the first frame is never a blank one.
fn first_screen(quorate: &App, opened: &Opened, look: &Look) -> Result<ReviewScreen> {
    let outline = Arc::new(Outline::provisional(&opened.snapshot, &opened.entries));
    let mut app = ReviewScreen::new(quorate, opened, look.clone(), Arc::clone(&outline), shell::size()?);
    let repository = Repository::of(&quorate.environment).ok();
    let workdir = repository.as_ref().and_then(Repository::workdir);
    while let Some(entry) = app.diff.first_missing_on_screen() {
        crate::analysis::learn_private_credentials(&quorate.environment, workdir, std::slice::from_ref(&entry));
        app.update(Event::App(Update::Diff(entry.clone(), outline.diff(&entry))));
    }
    Ok(app)
}

/// How it ended, and the session, which may still be storing the last steps.
fn show(
    shell: &mut Shell,
    mut app: ReviewScreen,
    quorate: &Arc<App>,
    (target, opened): (Target, Opened),
    first_run: RunOptions,
) -> Result<(Result<Option<i32>>, Session)> {
    draw(shell, &mut app)?;
    crate::resources::keep_large_blocks_off_the_heap();
    let updates = shell.sender.clone();
    let is_shown = Arc::new(AtomicBool::new(true));
    let is_wanted = Arc::clone(&is_shown);
    // A late answer must not reach the screen of the next change.
    let session = Session::start(Arc::clone(quorate), target, opened, first_run, move |update| {
        if is_wanted.load(Ordering::Relaxed) {
            _ = updates.send(Event::App(update));
        }
    });
    let ending = serve(shell, &mut app, &session, quorate);
    is_shown.store(false, Ordering::Relaxed);
    // Keys that came with the last one have been acted on, and what they asked for must not be lost.
    for effect in app.take_effects() {
        if let Effect::Command(command) = effect {
            session.send(command);
        }
    }
    Ok((ending, session))
}

fn draw(shell: &mut Shell, app: &mut ReviewScreen) -> Result<()> {
    shell.draw(|frame| {
        app.get_ready_for(frame.area());
        app.draw(frame);
    })
}

fn serve(shell: &mut Shell, app: &mut ReviewScreen, session: &Session, quorate: &App) -> Result<Option<i32>> {
    let chunks = shell.sender.clone();
    let highlighter = highlight::spawn(move |chunk| _ = chunks.send(Event::Highlighted(chunk)));
    let mut last_edit_check = Instant::now();
    let mut copies = Vec::new();
    loop {
        for effect in app.take_effects() {
            match effect {
                Effect::Command(command) => session.send(command),
                Effect::Want(needs) => session.want(app.diff.outline(), needs),
                Effect::Highlight(jobs) => _ = highlighter.send(jobs),
                Effect::CheckForEdits { is_urgent } if is_urgent || last_edit_check.elapsed() > EDIT_CHECK_INTERVAL => {
                    last_edit_check = Instant::now();
                    session.check_for_edits();
                }
                Effect::CheckForEdits { .. } => {}
                Effect::Copy(text) => clipboard::copy(text),
                Effect::OpenPicture(file) => _ = std::thread::spawn(|| open::that_detached(file)),
                Effect::Browse(url) => {
                    let environment = quorate.environment.clone();
                    let events = shell.sender.clone();
                    std::thread::spawn(move || {
                        if let Err(error) = crate::app::open_in_browser(&environment, &url) {
                            _ = events.send(Event::App(Update::Failed(error)));
                        }
                    });
                }
                Effect::Compose(text) => shell.lend_terminal(|| {
                    // Taken at once, since the terminal may have gone meanwhile.
                    let (text, ending) = editor::compose(&quorate.environment, &text);
                    app.take_edited_text(text, ending);
                })?,
                Effect::Redraw => shell.redraw_all().and_then(|()| draw(shell, app))?,
                Effect::Suspend => shell.lend_terminal(terminal::suspend)?,
                Effect::Edit(editable) => {
                    if let Err(error) =
                        shell.lend_terminal(|| editor::run(&quorate.environment, &editable.file, editable.line))?
                    {
                        app.update(Event::App(Update::Failed(error)));
                    }
                    // An editor in a window of its own returns at once, and reads the file later.
                    copies.extend(editable.copy);
                    session.check_for_edits();
                }
                Effect::Quit(signal) => return Ok(signal),
            }
        }
        draw(shell, app)?;
        for event in shell.events(app.is_animated()) {
            app.update(event);
        }
    }
}
