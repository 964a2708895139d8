//! Claude Code or Codex in a seat. The program runs the loop; each tool call still passes through our own rules.

use super::conversation::Conversation;
use super::stop::fell_short;
use super::{Progress, Stop, model};
use crate::llm::program::{Event, Program};
use crate::llm::{ToolCall, Transcript};
use crate::review::Act;

/// Its tokens are known only when it ends, so this is what bounds one conversation's cost.
const MAX_CALLS: usize = 150;

impl Conversation<'_> {
    pub(super) async fn run_in_program(
        &mut self,
        program: &Program,
        transcript: &Transcript<'_>,
    ) -> Result<String, Stop> {
        self.check_budget().await?;
        let name = program.config.provider;
        let mut session = program.start(transcript).await.map_err(Stop::Failed)?;
        let mut summary = None;
        let mut calls = 0;
        let outcome = loop {
            let request = match session.next().await.map_err(Stop::Failed)? {
                Event::Call(request) => request,
                Event::Ended(outcome) => break outcome,
            };
            calls += 1;
            if calls > MAX_CALLS {
                return Err(fell_short(format!("{name} did not finish in {MAX_CALLS} tool calls")));
            }
            let call = ToolCall::new("", &request.name, &request.arguments);
            let (results, finished) = self.carry_out(&[call], calls).await?;
            summary = finished.or(summary);
            _ = request.answer.send(Ok(results.into_iter().map(|result| result.text).collect()));
        };

        self.note_said(&outcome.last_words, calls);
        if summary.is_some() {
            self.note_closing_prose(&outcome.last_words);
        }
        let usage = model::usage(&program.config, outcome.tokens);
        let entries = vec![(Act::Said.into(), outcome.last_words)];
        self.record(Progress { entries, usage, ..Progress::default() }).await?;
        match (summary, outcome.failure) {
            (Some(summary), _) => self.check_nothing_is_lost().map(|()| summary),
            (None, Some(error)) => Err(Stop::Failed(error)),
            (None, None) => Err(fell_short(format!("{name} ended without calling finish_review"))),
        }
    }
}
