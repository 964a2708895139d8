//! The error that reaches a person: what went wrong, and what to do about it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What code may decide by. Nothing decides by an error's words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ErrorKind {
    Cancelled,
    /// The guard did not allow it.
    Refused,
    /// What the store's file holds makes no sense.
    DamagedStore,
    /// A file or folder could not be read or written.
    Io,
    #[default]
    Other,
}

type Source = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{cause}. {hint}")]
pub struct Error {
    pub kind: ErrorKind,
    /// A sentence without its full stop, so that callers can put context before it.
    pub cause: String,
    /// What to do next.
    pub hint: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.cause == other.cause && self.hint == other.hint
    }
}

impl Error {
    pub fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        let cause = cause.into().trim_end().trim_end_matches('.').to_owned();
        Self { kind: ErrorKind::Other, cause, hint: hint.into(), source: None }
    }

    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub fn with_source(self, source: impl Into<Source>) -> Self {
        Self { source: Some(Arc::from(source.into())), ..self }
    }
}

pub fn cancelled() -> Error {
    Error::new("the run was cancelled", "Run it again to go on.").of_kind(ErrorKind::Cancelled)
}

pub trait Context<T> {
    /// Puts `what` before the underlying error and adds the next step.
    fn context(self, what: impl Display, hint: &str) -> Result<T>;

    /// Context for a failed operation on a file or folder.
    fn at_path(self, verb: &str, path: &Path) -> Result<T>
    where
        Self: Sized,
    {
        let hint = match verb {
            "read" | "find" => "Check the path and its permissions.",
            _ => "Check the path, its permissions and the free disk space.",
        };
        self.context(format_args!("cannot {verb} {}", path.display()), hint)
            .map_err(|error| error.of_kind(ErrorKind::Io))
    }
}

impl<T, E: Display + Into<Source>> Context<T> for Result<T, E> {
    fn context(self, what: impl Display, hint: &str) -> Result<T> {
        self.map_err(|error| Error::new(format!("{what}: {error}"), hint).with_source(error))
    }
}

/// The innermost cause. HTTP clients bury "connection refused" under several wrappers.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
