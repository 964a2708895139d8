//! The names that a forge gives to what is posted. Other code only compares them and hands them back.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! forge_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(u64);

        impl From<u64> for $name {
            fn from(id: u64) -> Self {
                Self(id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

forge_id! {
    /// A review, pending or submitted.
    ReviewId
}

forge_id! {
    /// One comment in a thread.
    CommentId
}

forge_id! {
    /// A thread is named after its first comment, because not every forge has ids for threads.
    ThreadId
}

forge_id! {
    /// One run of a CI job.
    JobId
}

impl CommentId {
    /// The thread that this comment starts.
    pub fn thread(self) -> ThreadId {
        ThreadId(self.0)
    }
}

/// A forge's own name for a thread, where it has one. Resolving needs it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ThreadKey(String);

impl From<String> for ThreadKey {
    fn from(key: String) -> Self {
        Self(key)
    }
}

impl ThreadKey {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A published text that its author can change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PostId {
    InThread(CommentId),
    /// A comment on the pull request as a whole.
    General(CommentId),
    /// A review's body.
    Review(ReviewId),
}
