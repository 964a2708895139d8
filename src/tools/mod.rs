//! What a model or an outside agent may call, carried out on one space.

mod agent_session;
mod host;
mod reading;

pub use agent_session::AgentSession;
pub use host::SpaceHost;
pub use reading::Reader;
