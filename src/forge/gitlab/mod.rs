//! GitLab's merge requests, through its REST API and, for lists and for requesting changes, GraphQL.

mod adapter;
mod client;
mod conversation;
mod history;
mod merging;
mod notes;
mod pipelines;
mod positions;
mod posts;
mod quick_actions;
mod search;
mod staging;
mod submitting;
mod suggestions;
mod summary;
mod wire;

pub use adapter::GitLab;
