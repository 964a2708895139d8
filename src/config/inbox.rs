//! The person's own lists in the inbox.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InboxConfig {
    pub queries: Vec<InboxQuery>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InboxQuery {
    /// Its heading.
    pub name: String,
    /// In the forge's own syntax.
    pub query: String,
    /// Without it, the host that `owner/repo#123` means.
    pub host: Option<String>,
}
