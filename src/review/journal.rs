//! Who did what, as the log and the reviewers' streams record it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{NodeId, Reviewer, SpaceStatus, Status};
use crate::text::count;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    Quorate,
    Reviewer(Reviewer),
    /// A job that is not a reviewer's own, such as the judge's, the fixer's or an import.
    Role(String),
    /// Somebody's login on the forge.
    Account(String),
}

impl Actor {
    pub fn role(name: impl fmt::Display) -> Self {
        Self::Role(name.to_string())
    }

    pub fn account(login: &str) -> Self {
        Self::Account(login.to_owned())
    }
}

impl From<Reviewer> for Actor {
    fn from(reviewer: Reviewer) -> Self {
        Self::Reviewer(reviewer)
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quorate => formatter.pad("quorate"),
            Self::Reviewer(reviewer) => reviewer.fmt(formatter),
            Self::Role(name) | Self::Account(name) => formatter.pad(name),
        }
    }
}

/// Something that was done, or tried and not done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    #[strum(to_string = "published")]
    Published,
    #[strum(to_string = "not published")]
    NotPublished,
    #[strum(to_string = "asked to publish")]
    AskedToPublish,
    #[strum(to_string = "replied")]
    Replied,
    #[strum(to_string = "not replied")]
    NotReplied,
    #[strum(to_string = "left a second copy of a reply")]
    LeftSecondReply,
    #[strum(to_string = "removed a second copy of a review")]
    RemovedSecondReview,
    #[strum(to_string = "resolved a thread")]
    ResolvedThread,
    #[strum(to_string = "not resolved a thread")]
    NotResolvedThread,
    #[strum(to_string = "reopened a thread")]
    ReopenedThread,
    #[strum(to_string = "not reopened a thread")]
    NotReopenedThread,
    #[strum(to_string = "edited a published text")]
    EditedPost,
    #[strum(to_string = "not edited a published text")]
    NotEditedPost,
    #[strum(to_string = "deleted a published text")]
    DeletedPost,
    #[strum(to_string = "not deleted a published text")]
    NotDeletedPost,
    #[strum(to_string = "merged")]
    Merged,
    #[strum(to_string = "not merged")]
    NotMerged,
    #[strum(to_string = "ran checks again")]
    ReranChecks,
    #[strum(to_string = "not run checks again")]
    NotReranChecks,
    #[strum(to_string = "checked out")]
    CheckedOut,
    #[strum(to_string = "ran a command")]
    RanCommand,
    #[strum(to_string = "fetched dependencies")]
    FetchedDependencies,
    #[strum(to_string = "applied a fix")]
    AppliedFix,
    #[strum(to_string = "took a fix back")]
    TookFixBack,
    #[strum(to_string = "waive")]
    Waived,
    #[strum(to_string = "set a priority")]
    SetPriority,
    #[strum(to_string = "imported")]
    Imported,
    #[strum(to_string = "no review was taken from a workflow")]
    NoWorkflowReview,
    #[strum(to_string = "handed the review over")]
    HandedOver,
    #[strum(to_string = "answered")]
    Answered,
    #[strum(to_string = "said")]
    Said,
    #[strum(to_string = "refused")]
    Refused,
    #[strum(to_string = "stopped")]
    Stopped,
}

impl Act {
    /// Whether it reaches, or tries to reach, the forge, a file of the user's or a command.
    pub fn reaches_outside(self) -> bool {
        use Act::*;
        !matches!(
            self,
            Waived | SetPriority | Imported | NoWorkflowReview | HandedOver | Answered | Said | Refused | Stopped
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JournalEvent {
    Act(Act),
    SpaceStatus {
        from: SpaceStatus,
        to: SpaceStatus,
    },
    /// A new node has no `from`.
    NodeStatus {
        node: NodeId,
        from: Option<Status>,
        to: Status,
    },
    Checked {
        files: usize,
        round: u32,
    },
    /// A call of the tool with this name.
    ToolCall(String),
    /// A question or an answer. `subject` is a finding's id or a place, and stays when the finding is reworded.
    Asked {
        subject: String,
        label: String,
    },
}

impl From<Act> for JournalEvent {
    fn from(act: Act) -> Self {
        Self::Act(act)
    }
}

impl fmt::Display for JournalEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Act(act) => act.fmt(formatter),
            Self::SpaceStatus { from, to } => write!(formatter, "space: {from} → {to}"),
            Self::NodeStatus { node, from: Some(from), to } => write!(formatter, "{node}: {from} → {to}"),
            Self::NodeStatus { node, from: None, to } => write!(formatter, "{node}: new → {to}"),
            Self::Checked { files, round } => write!(formatter, "checked {} in round {round}", count(*files, "file")),
            Self::ToolCall(text) | Self::Asked { label: text, .. } => formatter.write_str(text),
        }
    }
}
