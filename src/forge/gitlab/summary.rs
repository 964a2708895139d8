//! GitLab's API has notes, but no reviews. A review is the note that holds its body, which ends in a hidden marker.

use std::sync::LazyLock;

use regex::Regex;

use super::notes;
use super::quick_actions::unescape;
use crate::forge::markers::{marker_comment, without_markers};
use crate::review::{CommitId, Event, Word};
use crate::text::{pattern, short_sha};

static MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n<!-- quorate:gitlab ([0-9a-f]+)-(\d)-(\d+) -->\s*\z"));

#[derive(Debug, Clone)]
pub struct Summary {
    pub head: CommitId,
    /// As its writer claims.
    pub event: Event,
    /// The id of the writer's previous summary, or 0.
    pub previous: u64,
    pub body: String,
}

fn is_blank(body: &str) -> bool {
    without_markers(body).is_empty()
}

impl Summary {
    pub fn read(note: &str) -> Option<Self> {
        let marker = MARKER.captures(note)?;
        let mut summary = Self {
            head: marker[1].into(),
            event: *Event::ALL.get(marker[2].parse::<usize>().ok()?)?,
            previous: marker[3].parse().ok()?,
            body: unescape(&note[..note.len() - marker[0].len()]),
        };
        if let Some(rest) = summary.body.strip_prefix(&summary.stand_in()).filter(|rest| is_blank(rest)) {
            summary.body = rest.trim_start().to_owned();
        }
        Some(summary)
    }

    pub fn to_note(&self) -> String {
        let stand_in = if is_blank(&self.body) { self.stand_in() + "\n\n" } else { String::new() };
        let marker = marker_comment("gitlab", &format!("{}-{}-{}", self.head, self.event as usize, self.previous));
        format!("{stand_in}{}\n{marker}", notes::outgoing(&self.body))
    }

    /// For a review without a body, which would otherwise show as an empty comment.
    fn stand_in(&self) -> String {
        let action = match self.event {
            Event::Approve => "Approved",
            Event::Comment => "Reviewed",
            Event::RequestChanges => "Requested changes to",
        };
        format!("*{action} {}.*", short_sha(&self.head))
    }
}
