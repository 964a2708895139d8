//! Requests to GitHub and its replies.

mod access;
mod app;
mod artifacts;
mod client;
mod conversation;
mod failure;
mod patch;
mod pulls;
mod search;
mod types;

pub use access::Access;
pub use app::Installation;
pub use artifacts::Artifact;
pub use client::{Client, Throttle};
pub use conversation::{review_remarks, threads};
pub use failure::{Failure, FailureKind};
pub use patch::{Patch, Placement};
pub use search::Listed;
pub use types::{InlineComment, PostedReview, PullFile, PullRequest, ReviewComment, ReviewRequest, User};
