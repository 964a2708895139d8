//! The programs that host pull requests.

use serde::Serialize;

use super::parse_leniently;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ForgeKind {
    #[default]
    GitHub,
    GitLab,
    Gitea,
    Forgejo,
}

parse_leniently!(ForgeKind, "forge");

impl ForgeKind {
    /// As its makers write it.
    pub fn title(self) -> &'static str {
        match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
            Self::Gitea => "Gitea",
            Self::Forgejo => "Forgejo",
        }
    }

    /// Where its API is on a server of one's own, below the address of the web pages.
    pub fn api_path(self) -> &'static str {
        match self {
            Self::GitHub => "/api/v3",
            Self::GitLab => "/api/v4",
            Self::Gitea | Self::Forgejo => "/api/v1",
        }
    }

    /// Forgejo is a fork of Gitea, with the same API, variables and tools.
    pub fn family(self) -> Self {
        if self == Self::Forgejo { Self::Gitea } else { self }
    }
}
