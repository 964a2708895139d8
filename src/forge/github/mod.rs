//! GitHub as a forge. Its requests and the shapes of its answers stay in this module.

mod adapter;
mod app;
mod artifacts;
mod client;
mod conversation;
mod failure;
mod links;
mod logs;
mod marks;
mod merging;
mod pending;
mod posts;
mod pulls;
mod reruns;
mod search;
mod wire;

pub use adapter::GitHub;
pub use app::Installation;
pub use client::Client;
