//! The hosts of pull requests, behind one trait in Quorate's own types.

mod access;
mod api;
mod connections;
mod details;
mod failure;
mod gitea;
mod github;
mod gitlab;
mod hosts;
mod identity;
mod listing;
mod logins;
pub mod logs;
pub mod markers;
mod marks;
mod patch;
mod probe;
pub mod rest;
mod rest_error;
mod stack;
mod throttle;
mod types;

pub use access::Access;
pub use api::{Abilities, Forge};
pub use connections::Forges;
pub use details::{original_hunk, reviewers};
pub use failure::{Failure, FailureKind};
pub use hosts::Hosts;
pub use identity::Identity;
pub use listing::{Activity, BranchEnd, MyReview, PullList, PullSummary};
pub use marks::{PullMarks, ViewedMarks};
pub use patch::{Patch, Placement};
pub use rest_error::RestError;
pub use throttle::Throttle;
pub use types::{
    Artifact, CodeLink, FileComment, FilePatch, InlineComment, MergeRules, PendingReply, PostedReply, PostedReview,
    PullRequest, PullState, ReviewComment, ReviewRequest, ReviewState,
};
