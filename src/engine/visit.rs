//! An outside agent at work in a space, under a name that it cannot choose call by call.

use super::host::SpaceHost;
use super::{Engine, Opened, SpaceHandle};
use crate::error::Result;
use crate::panel::tools::ToolCall;
use crate::redact;
use crate::review::Reviewer;
use crate::store::{Entry, Journal};

pub struct Visit {
    pub opened: Opened,
    reviewer: Reviewer,
    host: SpaceHost,
}

impl Engine {
    /// Opens the space and runs the checks if need be. It asks no model.
    pub fn visit(&self, opened: Opened, reviewer: Reviewer) -> Result<Visit> {
        let space = self.space(&opened.id)?;
        self.prepare(&opened, &space)?;
        Ok(Visit { host: self.host(&space, &opened.snapshot)?, opened, reviewer })
    }
}

impl Visit {
    pub fn space(&self) -> &SpaceHandle {
        &self.host.space
    }

    /// Carries out one of the seats' tools, and writes it to the reviewer's stream unless it only reads.
    pub fn call(&self, name: &str, arguments: &serde_json::Value) -> Result<String, String> {
        let call = ToolCall::parse(name, arguments)?;
        if call.only_reads() {
            return self.host.carry_out(Some(self.reviewer.clone()), call);
        }
        let (answer, who) = (self.host.carry_out(Some(self.reviewer.clone()), call), self.reviewer.name());
        let said = serde_json::to_string_pretty(arguments).unwrap_or_default();
        let entries = [(name, said.as_str())]
            .into_iter()
            .chain(answer.as_ref().err().map(|refusal| ("refused", refusal.as_str())));
        let recorded = self.space().change(who, "it took a turn", |_, extras| {
            extras.entries.extend(
                entries
                    .map(|(what, text)| (Journal::Stream(who.to_owned()), Entry::now(who, what, redact::mask(text)))),
            );
            Ok(())
        });
        recorded.map_err(|error| error.to_string()).and(answer)
    }
}
