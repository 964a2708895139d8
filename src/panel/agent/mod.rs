//! Claude Code or Codex in a seat. The program runs the loop; each tool call still passes through our own rules.

pub mod bridge;
mod launch;

use std::process::Stdio;
use std::time::Duration;

use genai::chat::ToolCall;
use tokio::io::AsyncWriteExt;

use super::conversation::{Conversation, fell_short};
use super::{Assignment, Progress, Stop, ToolServer, tools};
use crate::config::ModelConfig;
use crate::error::{Context, Error};
use crate::text::prefix;

/// Its tokens are known only when it ends, so this is what bounds one conversation's cost.
const MOST_CALLS: usize = 150;

pub(super) async fn converse(
    config: &ModelConfig,
    conversation: &mut Conversation<'_>,
    assignment: &Assignment,
) -> Result<String, Stop> {
    conversation.check_budget().await?;
    let (name, check_it) = (config.provider, "Check that it is installed and signed in, or set `command`.");
    let start = async {
        let private = tempfile::Builder::new().prefix("quorate-seat-").tempdir()?;
        let (inner, empty) = (private.path().join("private"), private.path().join("empty"));
        [&inner, &empty]
            .into_iter()
            .try_for_each(|folder| crate::home::create_private_folder(folder))
            .map_err(std::io::Error::other)?;
        let landing = bridge::Landing::open(&inner).await?;
        let mut command = launch::command(config, &empty, &landing.command_line()?, assignment.role.system_prompt());
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        Ok::<_, std::io::Error>((private, landing, child))
    };
    let (_folder, landing, mut child) =
        start.await.context(format_args!("cannot start {name}"), check_it).map_err(Stop::Failed)?;
    let (server, mut requests) =
        ToolServer::new(tools::offered_to(assignment.role), |_| false, "The tools of your review.");

    let (prompt, stdin) = (format!("{}\n\n{}", assignment.shared, assignment.own), child.stdin.take());
    let feed = async {
        // If it stops reading, its exit says why.
        if let Some(mut stdin) = stdin {
            _ = stdin.write_all(prompt.as_bytes()).await;
        }
    };
    let mut ended = std::pin::pin!(async { tokio::join!(feed, child.wait_with_output()).1 });
    let mut serving = std::pin::pin!(landing.serve(server));
    let (mut summary, mut calls) = (None, 0);
    let output = loop {
        tokio::select! {
            output = &mut ended => break output.context(format_args!("{name} stopped"), check_it).map_err(Stop::Failed)?,
            () = &mut serving => return Err(Stop::Failed(Error::new("the seat's connection closed", "Run the review again."))),
            () = tokio::time::sleep(Duration::from_secs(config.timeout_seconds)) => {
                let cause = format!("{name} did nothing for {} s", config.timeout_seconds);
                return Err(Stop::Failed(Error::new(cause, "Run the review again, or raise `timeout_seconds`.")));
            }
            Some(request) = requests.recv() => {
                calls += 1;
                if calls > MOST_CALLS {
                    return Err(fell_short(format!("{name} did not finish in {MOST_CALLS} tool calls")));
                }
                let call = ToolCall { call_id: String::new(), fn_name: request.name, fn_arguments: request.arguments, thought_signatures: None };
                let (responses, finished) = conversation.carry_out(vec![call], calls).await?;
                summary = finished.or(summary);
                _ = request.answer.send(Ok(responses.into_iter().map(|response| response.content).collect()));
            }
        }
    };

    let (usage, said) = launch::read_output(config, &String::from_utf8_lossy(&output.stdout));
    conversation
        .record(Progress { entries: vec![("said".to_owned(), said.clone())], usage, ..Progress::default() })
        .await?;
    conversation.note_said(&said, calls);
    match summary {
        Some(summary) => conversation.check_nothing_is_lost().map(|()| summary),
        None if output.status.success() => Err(fell_short(format!("{name} ended without calling finish_review"))),
        None => {
            let stderr = String::from_utf8_lossy(&output.stderr);
            let errors: Vec<&str> = stderr.lines().filter(|line| !line.starts_with("WARNING")).collect();
            let complaint = if said.is_empty() { errors.join(" ") } else { said };
            Err(Stop::Failed(Error::new(format!("{name} failed: {}", prefix(complaint.trim(), 400)), check_it)))
        }
    }
}
