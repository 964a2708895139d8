//! An outside agent at work in a space, under a name that it cannot choose call by call.

use super::SpaceHost;
use crate::error::Result;
use crate::panel::tools::ToolCall;
use crate::redact;
use crate::review::{Act, JournalEvent, Reviewer};
use crate::space::{Opened, SpaceHandle};
use crate::store::{Entry, Journal};

pub struct AgentSession {
    pub opened: Opened,
    reviewer: Reviewer,
    host: SpaceHost,
}

impl AgentSession {
    /// The host's space must be at the change's head.
    pub fn new(opened: Opened, reviewer: Reviewer, host: SpaceHost) -> Self {
        Self { opened, reviewer, host }
    }

    pub fn space(&self) -> &SpaceHandle {
        &self.host.space
    }

    /// Carries out one of the seats' tools, and writes it to the reviewer's stream unless it only reads.
    pub fn call(&self, name: &str, arguments: &serde_json::Value) -> Result<String, String> {
        let call = ToolCall::parse(name, arguments)?;
        let only_reads = call.only_reads();
        let mut contributions = Vec::new();
        let answer = self.host.carry_out(Some(self.reviewer.clone()), call).map(|answer| {
            contributions.extend(answer.contributions);
            answer.text
        });
        if only_reads {
            return answer;
        }
        let who = &self.reviewer;
        let recorded = self.host.store_turn(who.clone().into(), contributions, |_, extras| {
            let mut log = |what: JournalEvent, text: &str| {
                extras
                    .entries
                    .push((Journal::Stream(who.to_string()), Entry::now(who.clone(), what, redact::mask(text))));
            };
            log(JournalEvent::ToolCall(name.to_owned()), &format!("{arguments:#}"));
            if let Err(refusal) = &answer {
                log(Act::Refused.into(), refusal);
            }
        });
        recorded.map_err(|error| error.to_string()).and(answer)
    }
}
