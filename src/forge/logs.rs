//! The end of a CI job's log.

use std::sync::LazyLock;

use regex::Regex;

use crate::redact;
use crate::text::{last_lines, pattern};

pub const MAX_LOG_BYTES: usize = 256 << 10;
const MAX_SHOWN_LINES: usize = 60;

/// Colours and erasing. Any other sequence stays, and is drawn as text.
static COLOURS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[mK]"));

/// Keeps the last [`MAX_LOG_BYTES`] of a log while it is downloaded.
#[derive(Default)]
pub struct LogTail {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl LogTail {
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        if self.bytes.len() > 2 * MAX_LOG_BYTES {
            self.bytes.drain(..self.bytes.len() - MAX_LOG_BYTES);
            self.is_cut = true;
        }
    }

    pub fn into_text(self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        if !self.is_cut {
            return text.into_owned();
        }
        // The first line may start in the middle of a credential, which could then not be recognised.
        text.split_once('\n').map_or("", |(_, rest)| rest).to_owned()
    }
}

/// The last lines, without colours, and masked.
pub(super) fn readable_end(log: &str) -> String {
    let plain = COLOURS.replace_all(log, "").replace('\r', "\n");
    last_lines(&redact::mask(&plain), MAX_SHOWN_LINES)
}
