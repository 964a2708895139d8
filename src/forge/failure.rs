//! Why a request to a forge failed, and whether it may have taken effect.

use std::time::Duration;

use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// A lost connection, or any answer that is not a known refusal: the request may have been carried out all the same.
    Unknown,
    /// A comment is on lines that the forge does not accept.
    BadAnchor,
    /// Each user can have only one.
    PendingReviewExists,
    /// With how long the forge asks us to wait.
    Throttled(Duration),
    Forbidden,
    NotFound,
    Refused,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub kind: FailureKind,
    pub error: Error,
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Failure {
    pub fn new(kind: FailureKind, cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, error: Error::new(cause, hint) }
    }

    /// For something that a forge offers to no program, such as "resolve threads".
    pub fn unsupported(host: &str, what: &str) -> Self {
        Self::new(FailureKind::Refused, format!("{host} does not let programs {what}"), "Use its web page.")
    }

    pub fn throttled(cause: String, pause: Duration) -> Self {
        let hint = format!("Wait {} seconds and try again.", pause.as_secs_f32().ceil());
        Self::new(FailureKind::Throttled(pause), cause, hint)
    }

    /// The next step when the person has a pending review of their own.
    pub const FINISH_PENDING_REVIEW: &str =
        "Submit or discard it in the browser, then publish again. Neither it nor this review has been touched.";
}
