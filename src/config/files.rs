//! Reads and parses a settings file.

use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Context, Error, Result};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// A text file's content, or nothing if there is no such file.
pub fn read_if_present(file: &Path) -> Result<String> {
    let mut text = String::new();
    match std::fs::File::open(file)
        .and_then(|opened| opened.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
        .map(|_| text)
    {
        Ok(text) if text.len() as u64 > MAX_FILE_BYTES => Err(Error::new(
            format!("{} is over {} MiB", file.display(), MAX_FILE_BYTES >> 20),
            "Check that it is the right file.",
        )),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Err(Error::new(format!("{} is not UTF-8 text", file.display()), "Save it again as UTF-8."))
        }
        read => read.at_path("read", file),
    }
}

/// Errors give the line but never quote it: it may hold a key that was pasted in by mistake.
pub fn parse_toml<T: DeserializeOwned>(text: &str, name: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let before = crate::text::prefix(text, error.span().map_or(0, |span| span.start));
        let cause = format!("{name}, line {}: {}", before.matches('\n').count() + 1, error.message());
        Error::new(crate::redact::mask(&cause), "Correct that line; docs/configuration.md lists every setting.")
    })
}
