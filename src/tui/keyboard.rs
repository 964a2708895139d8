//! Reads keys and the mouse on a thread of its own, which can be stopped so that an editor gets them instead.

use std::thread::JoinHandle;

use crossterm::event::{Event as Input, EventStream, KeyEventKind, MouseEventKind};
use futures_util::StreamExt;
use tokio_util::sync::CancellationToken;

/// Stops reading when dropped.
pub struct Keyboard {
    stop: CancellationToken,
    reader: Option<JoinHandle<()>>,
}

impl Keyboard {
    /// `deliver` is given `None` if the terminal goes away.
    pub fn start(deliver: impl Fn(Option<Input>) + Send + 'static) -> Self {
        let stop = CancellationToken::new();
        let read = stop.clone().run_until_cancelled_owned(async move {
            let mut inputs = EventStream::new();
            while let Some(Ok(input)) = inputs.next().await {
                match input {
                    Input::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
                    Input::Key(key) if key.kind == KeyEventKind::Release => {}
                    input => deliver(Some(input)),
                }
            }
            deliver(None);
        });
        Self { stop, reader: Some(std::thread::spawn(|| _ = futures_executor::block_on(read))) }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        self.stop.cancel();
        _ = self.reader.take().map(JoinHandle::join);
    }
}
