//! Models as reviewers: what they are told, the tools that they get, and the loop that runs them.

mod agent;
mod batches;
mod briefing;
mod closing;
mod conversation;
mod host;
mod model;
mod recording;
mod refusals;
mod role;
mod stop;
pub mod tools;
mod unfiled;
pub mod work;
mod worker_briefing;

pub use batches::{Batch, ShownFile, batches, render_diff};
pub use briefing::{Briefing, PeerTask, describe_dispute, describe_for_peer};
pub use conversation::{Assignment, converse};
pub use host::{Answer, Host, Progress};
pub use model::Model;
pub use recording::Recording;
pub use role::Role;
pub use stop::Stop;
