//! Parts of a change to read by themselves: some of its commits, or what is new since an earlier round.

use crate::git::Commit;
use crate::review::Round;
use crate::text::{count, short_sha};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Lens {
    #[default]
    Whole,
    Since(Round),
    /// Oldest first, and never empty.
    Commits(Vec<Commit>),
}

impl std::fmt::Display for Lens {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole => formatter.write_str("The whole change"),
            Self::Since(round) => write!(formatter, "Since round {} ({})", round.number, short_sha(&round.head)),
            Self::Commits(commits) => match &commits[..] {
                [only] => write!(formatter, "Commit {} {}", short_sha(&only.id), only.subject),
                _ => write!(formatter, "{} from {}", count(commits.len(), "commit"), short_sha(&commits[0].id)),
            },
        }
    }
}
