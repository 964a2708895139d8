//! A file as it may be shown or sent.

use crate::error::Result;
use crate::git::{Snapshot, Text};
use crate::redact;
use crate::review::Side;

/// A file with its credentials masked.
pub struct MaskedFile {
    pub text: Text,
}

impl MaskedFile {
    /// `None` if there is no such text file.
    pub fn read(snapshot: &Snapshot, side: Side, path: &str) -> Result<Option<Self>> {
        let Some(text) = snapshot.text(side, path)? else { return Ok(None) };
        Ok(Some(Self { text: Text::new(redact::mask_file(path, text.as_str()).text.into_owned()) }))
    }
}
