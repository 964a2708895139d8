//! The hosts of pull requests, behind one trait in Quorate's own types.

mod api;
mod connections;
mod details;
mod failure;
mod github;
mod identity;
mod listing;
pub mod logs;
mod marks;
mod patch;
mod stack;
mod types;

pub use api::{Abilities, Forge};
pub use connections::Forges;
pub use details::{original_hunk, reviewers};
pub use failure::{Failure, FailureKind};
pub use identity::Identity;
pub use listing::{Activity, BranchEnd, MyReview, PullList, PullSummary};
pub use marks::{PullMarks, ViewedMarks};
pub use patch::{Patch, Placement};
pub use types::{
    Artifact, FilePatch, InlineComment, PostedReply, PostedReview, PullRequest, PullState, ReviewRequest, ReviewState,
};
