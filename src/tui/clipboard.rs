//! Copies text: through the terminal, which works over ssh, and through the desktop, for terminals that cannot.

use crate::locking::locked;

use std::sync::Mutex;

use crossterm::clipboard::CopyToClipboard;

/// On X11 the text can be pasted only while this is kept.
static DESKTOP: Mutex<Option<arboard::Clipboard>> = Mutex::new(None);

pub fn copy(make_text: impl FnOnce() -> String + Send + 'static) {
    std::thread::spawn(move || {
        let text = make_text();
        _ = crossterm::execute!(std::io::stdout().lock(), CopyToClipboard::to_clipboard_from(&text));
        let mut desktop = locked(&DESKTOP);
        *desktop = desktop.take().or_else(|| arboard::Clipboard::new().ok());
        if let Some(desktop) = desktop.as_mut() {
            _ = desktop.set_text(text);
        }
    });
}
