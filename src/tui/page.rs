//! The pages that the pager can show.

use crate::analysis::LineHistory;
use crate::app::session::Task;
use crate::review::{Disagreement, ForgeKind, NodeId, ThreadId};
use crate::store::Journal;
use crate::workflows::{Permission, Workflow};

/// Something that the guard wants the person's yes for.
#[derive(Clone, PartialEq)]
pub enum Question {
    /// The draft, and its text.
    Reply(ThreadId, NodeId, String),
    SetResolved(ThreadId, bool),
    Task(Task),
    Workflow(Workflow, Vec<Permission>),
}

#[derive(Clone, PartialEq)]
pub enum Page {
    Help,
    Overview,
    /// Of a verification, a repair or an audit.
    Record,
    Conversation,
    FailedChecks,
    /// With their whole messages.
    Commits,
    Thread(ThreadId),
    Question(Question),
    Cohorts,
    Coverage,
    /// What became of the findings since the person last looked.
    Rounds,
    /// The cohort that holds this file.
    Cohort(String),
    /// Who last changed a line.
    History(LineHistory),
    Finding(NodeId),
    Dispute(Disagreement),
    Journal(Journal),
    /// The JSON that a publish would send.
    Request(String),
}

impl Page {
    pub fn title(&self, forge: ForgeKind) -> String {
        match self {
            Self::Help => "Keys".to_owned(),
            Self::Overview => "Overview".to_owned(),
            Self::Conversation => "Conversation".to_owned(),
            Self::FailedChecks => "Failed checks".to_owned(),
            Self::Commits => "Commits".to_owned(),
            Self::Thread(_) => "Thread".to_owned(),
            Self::Record => "Record".to_owned(),
            Self::Question(Question::Workflow(..) | Question::Task(Task::CheckOut(_))) => "Consent".to_owned(),
            Self::Question(_) => format!("To {}", forge.title()),
            Self::Cohorts => "Cohorts".to_owned(),
            Self::Coverage => "Read by".to_owned(),
            Self::Rounds => "Since I looked".to_owned(),
            Self::Cohort(_) => "Cohort".to_owned(),
            Self::History(history) => format!("Last change to {}", history.place),
            Self::Finding(id) => format!("Finding {id}"),
            Self::Dispute(_) => "Disagreement".to_owned(),
            Self::Journal(Journal::Stream(name)) => format!("Stream of {name}"),
            Self::Journal(Journal::Log) => "Log".to_owned(),
            Self::Request(_) => "The request".to_owned(),
        }
    }
}
