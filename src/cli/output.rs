//! Shows a review, on the screen or as text.

use std::io::IsTerminal;

use super::args::{Format, Output};
use super::{console, record, report};
use crate::error::{Error, Result};
use crate::git::Target;
use crate::render::{json, markdown, sarif};
use crate::review::Review;
use crate::text::terminal;

pub(super) fn announce(target: &Target) -> &Target {
    if !matches!(target, Target::Local(_)) {
        console::note("Fetching the pull request…");
    }
    target
}

/// Runs a screen, and gives the status with which a shell reports a process that a signal ended.
pub(super) fn on_screen(show: impl FnOnce() -> Result<Option<i32>>) -> Result<u8> {
    if !std::io::stdout().is_terminal() {
        return Err(Error::new(
            "standard output is not a terminal",
            "`quorate review` prints a review instead, and `quorate review --inbox` those of the inbox.",
        ));
    }
    Ok(show()?.map_or(0, |signal| 128 + signal as u8))
}

pub(super) fn print_review(review: &Review, output: Output) -> Result<()> {
    let has_a_record = review.space.is_whole();
    match output {
        Output { json: true, .. } => console::print(&terminal::json(&json::review(review))),
        Output { format: Format::Text, .. } if has_a_record => {
            console::print(&record::text(&crate::render::record::of(review)))
        }
        Output { format: Format::Md, .. } if has_a_record => {
            console::print(&record::as_markdown(&crate::render::record::of(review)))
        }
        Output { format: Format::Text, .. } => console::print(&report::review(review)),
        Output { format: Format::Md, .. } => console::print(&markdown::review(review)),
        Output { format: Format::Prompt, .. } => console::print(&crate::render::prompt::feedback(review)),
        Output { format: Format::Sarif, .. } => console::print(&terminal::json(&sarif::review(review))),
    }
}
