//! Gitea and its fork Forgejo as a forge. Their requests and the shapes of their answers stay in this module.

mod activity;
mod adapter;
mod checks;
mod client;
mod conversation;
mod diff;
mod listing;
mod merging;
mod reviews;
mod threads;
mod wire;

pub use client::Gitea;
