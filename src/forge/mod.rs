//! The hosts of pull requests, behind one trait in Quorate's own types.

mod api;
mod connections;
mod failure;
mod github;
mod identity;
mod patch;
mod types;

pub use api::{Abilities, Forge};
pub use connections::Forges;
pub use failure::{Failure, FailureKind};
pub use identity::Identity;
pub use patch::{Patch, Placement};
pub use types::{
    Artifact, FilePatch, InlineComment, PostedReply, PostedReview, PullRequest, PullState, PullSummary, ReviewRequest,
    ReviewState,
};
