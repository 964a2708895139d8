//! The error that reaches a person: what went wrong, and what to do about it.

use std::fmt::Display;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}. {next_step}")]
pub struct Error {
    /// A sentence without its full stop, so that callers can put context before it.
    pub cause: String,
    pub next_step: String,
}

impl Error {
    pub fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        let cause = cause.into().trim_end().trim_end_matches('.').to_owned();
        Self { cause, next_step: next_step.into() }
    }
}

pub fn cancelled() -> Error {
    Error::new("the run was cancelled", "Run it again to go on.")
}

pub trait Context<T> {
    /// Puts `what` before the underlying error and adds the next step.
    fn context(self, what: impl Display, next_step: &str) -> Result<T>;

    /// Context for a failed operation on a file or folder.
    fn at_path(self, verb: &str, path: &Path) -> Result<T>
    where
        Self: Sized,
    {
        let next_step = match verb {
            "read" | "find" => "Check the path and its permissions.",
            _ => "Check the path, its permissions and the free disk space.",
        };
        self.context(format_args!("cannot {verb} {}", path.display()), next_step)
    }
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, what: impl Display, next_step: &str) -> Result<T> {
        self.map_err(|error| Error::new(format!("{what}: {error}"), next_step))
    }
}

/// The innermost cause. HTTP clients bury "connection refused" under several wrappers.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
