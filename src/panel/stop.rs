//! Why a conversation ended before it was finished.

use crate::error::Error;

const RUN_AGAIN: &str = "Read its stream, then run the review again or waive the seat.";

/// Why a conversation ended without `finish_review`.
#[derive(Debug, Clone)]
pub enum Stop {
    /// The model could not be reached, or the review could not be stored.
    Failed(Error),
    /// It was stopped from outside, and can go on where it was.
    Incomplete(Error),
    /// The model's own replies fell short, so replaying them would not help.
    FellShort(Error),
}

impl Stop {
    pub fn error(&self) -> &Error {
        let (Self::Failed(error) | Self::Incomplete(error) | Self::FellShort(error)) = self;
        error
    }
}

pub(super) fn fell_short(cause: impl Into<String>) -> Stop {
    Stop::FellShort(Error::new(cause, RUN_AGAIN))
}
