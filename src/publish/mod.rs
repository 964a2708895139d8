//! Publishing: one review per action of the person, exactly as they saw it, and never twice.

mod already_posted;
mod body;
mod copies;
mod destination;
mod finding_text;
mod finishing;
mod intents;
mod item;
mod local_only;
mod marker;
mod objections;
mod own_words;
mod pending;
mod plan;
mod polling;
mod posting;
mod posts;
mod publisher;
mod replying;
mod sending;
mod taking_up;
mod threads;

pub use finishing::MergePlan;
pub use item::Item;
pub use local_only::{describe_step, is_any_published};
pub use marker::without_markers;
pub use plan::{Plan, PlanOptions};
pub use posts::OwnPost;
pub use publisher::{Published, Publisher};
