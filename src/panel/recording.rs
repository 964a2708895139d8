//! A recorded conversation that stands in for a model in the demo. Its tool calls are carried out for real.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;

use super::{Role, Stop};
use crate::error::Error;
use crate::llm::{Reply, ToolCall, Transcript, Turn};

/// Long enough to watch the seats work.
const PAUSE: Duration = Duration::from_millis(700);

/// Each role's replies, in order.
#[derive(Deserialize)]
pub struct Recording(HashMap<String, Vec<RecordedReply>>);

#[derive(Deserialize)]
struct RecordedReply {
    content: Option<String>,
    #[serde(default)]
    tool_calls: Vec<RecordedCall>,
}

#[derive(Deserialize)]
struct RecordedCall {
    name: String,
    arguments: serde_json::Value,
}

impl Recording {
    pub(super) async fn reply(&self, role: Role, transcript: &Transcript<'_>) -> Result<Reply, Stop> {
        let turn = transcript.turns.iter().filter(|turn| matches!(turn, Turn::Reply(_) | Turn::Assistant(_))).count();
        let missing =
            || Stop::Failed(Error::new(format!("the recording has no more for {role}"), "Start the demo again."));
        let reply = self.0.get(&role.to_string()).and_then(|replies| replies.get(turn)).ok_or_else(missing)?;
        tokio::time::sleep(PAUSE).await;
        let calls = reply.tool_calls.iter().map(|call| ToolCall::new("", &call.name, &call.arguments)).collect();
        Ok(Reply { text: reply.content.clone().unwrap_or_default(), calls, ..Reply::default() })
    }
}
