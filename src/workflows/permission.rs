//! What a workflow would do outside Quorate, in the exact words that the person agrees to.

use crate::config::ActionClass;
use crate::space::{Opened, Source};

/// Whether the code is the person's, and not a pull request or a patch.
pub(super) fn is_users_own(opened: &Opened) -> bool {
    matches!(&opened.source, Source::Local(local) if local.is_users_own())
}

#[derive(Debug, Clone, PartialEq)]
pub struct Permission {
    pub(super) class: ActionClass,
    pub question: String,
    /// The command, or whatever else must be seen exactly.
    pub subject: String,
}

impl Permission {
    pub(super) fn to_fetch(command: &str) -> Self {
        let question =
            "Fetch and install the project's dependencies first? This uses the network, and runs none of its scripts."
                .to_owned();
        Self { class: ActionClass::FetchDependencies, question, subject: command.to_owned() }
    }

    pub(super) fn to_press(url: &str) -> Self {
        let question = "Press every control and send every form on this site? Quorate did not start it.".to_owned();
        Self { class: ActionClass::PressRemote, question, subject: url.to_owned() }
    }

    pub(super) fn to_branch(repository: &str) -> Self {
        let question =
            "Add a branch `quorate/audit-…` with the authorized patches? Your files stay as they are.".to_owned();
        Self { class: ActionClass::ApplyFix, question, subject: repository.to_owned() }
    }
}
