//! Takes the terminal over, and gives it back however the program ends.

use std::io::{self, BufWriter, Stdout};

use crossterm::event::{DisableBracketedPaste, DisableFocusChange, DisableMouseCapture};
use crossterm::event::{EnableBracketedPaste, EnableFocusChange, EnableMouseCapture};
use crossterm::terminal::{BeginSynchronizedUpdate, EndSynchronizedUpdate};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;

/// Holds a whole frame, so that it reaches the terminal in one write.
const FRAME_BYTES: usize = 256 << 10;

/// Restores the terminal when dropped.
pub struct Screen {
    terminal: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_mouse: bool,
}

impl Screen {
    pub fn enter(has_mouse: bool) -> io::Result<Self> {
        let report = std::panic::take_hook();
        // A panic on any thread ends the program: the screen would otherwise go on showing what is no longer true.
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            std::process::exit(2);
        }));
        let terminal =
            ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout())))?;
        let screen = Self { terminal, has_mouse };
        screen.take_over().map(|()| screen)
    }

    fn take_over(&self) -> io::Result<()> {
        enable_raw_mode()?;
        // Bracketed paste keeps pasted text from being taken as a run of triage keys.
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, EnableFocusChange)?;
        if self.has_mouse { execute!(io::stdout(), EnableMouseCapture) } else { Ok(()) }
    }

    /// Marks where the frame begins and ends, so that the terminal never shows half of it.
    pub fn draw(&mut self, draw: impl FnOnce(&mut ratatui::Frame)) -> io::Result<()> {
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.draw(draw)?;
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    /// Makes the next frame a whole one.
    pub fn forget_content(&mut self) -> io::Result<()> {
        let (width, height) = crossterm::terminal::size()?;
        self.terminal.resize(ratatui::layout::Rect::new(0, 0, width, height))
    }

    pub fn while_restored<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        restore();
        let result = work();
        self.take_over()?;
        self.forget_content().map(|()| result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    _ = execute!(io::stdout(), EndSynchronizedUpdate, DisableMouseCapture);
    _ = execute!(io::stdout(), DisableFocusChange, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    _ = disable_raw_mode();
}

/// Returns when the shell resumes the program. The whole job stops, as it does for the terminal's own Ctrl-Z: the shell
/// would not take over while a parent such as npm's launcher still runs.
pub fn suspend() {
    #[cfg(unix)]
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
}

/// Calls `stop` with the number of any signal that asks the program to end.
#[cfg(unix)]
pub fn on_signal(stop: impl Fn(i32) + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::spawn(move || signals.forever().for_each(stop));
    Ok(())
}

#[cfg(not(unix))]
pub fn on_signal(_stop: impl Fn(i32) + Send + 'static) -> io::Result<()> {
    Ok(())
}
