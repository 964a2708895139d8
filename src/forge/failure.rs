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
    /// The next step when the person has a pending review of their own.
    pub const FINISH_PENDING_REVIEW: &str =
        "Submit or discard it on GitHub, then publish again. Neither it nor this review has been touched.";
}
