//! The tool loop: one model, one assignment, until it calls `finish_review` or something stops it.

use std::sync::Arc;

use super::closing::{self, Closing};
use super::refusals::{self, Refusals};
use super::stop::{Stop, fell_short};
use super::tools::{self, ToolCall};
use super::unfiled::Unfiled;
use super::{Host, Model, Progress, Role};
use crate::error::{Context, Result};
use crate::llm::{self, End, Reply, ToolResult, Transcript, Turn};
use crate::redact;
use crate::review::{Act, JournalEvent, Priority};
use crate::text::{digest, prefix};

const MAX_TURNS: usize = 40;
/// The model is told to wrap up this many turns before the end.
const LAST_TURNS: usize = 3;
/// How often a model may go on after a reply that did not arrive whole.
const MAX_BROKEN_REPLIES: usize = 3;
const WINDOW_IS_FULL: &str = "Your context is full, so nothing more can be read. File what you have and finish.";
const USE_TOOLS: &str =
    "Nothing in that message was recorded. Only tool calls are: make them, and end as you were told to.";

pub struct Assignment {
    pub role: Role,
    /// The change, the same for every seat.
    pub shared: Arc<str>,
    /// This role's brief and task.
    pub own: String,
    /// The findings that `own` shows, which the model may speak of without filing them.
    pub shown: Vec<(Priority, String)>,
    /// Stored turns of other attempts are not replayed.
    pub attempt: u32,
}

pub(super) struct Conversation<'a> {
    host: &'a Arc<dyn Host>,
    role: Role,
    refusals: Refusals,
    unfiled: Unfiled,
    closing: Closing,
    /// A model gets one second chance at calling a tool, and one at fixing before it finishes.
    was_told_to_use_tools: bool,
    was_told_to_correct: bool,
    broken_replies: usize,
    /// Bytes of the model's window that are left for what tools read.
    room: usize,
}

/// Runs the assignment, and returns the model's closing summary.
pub async fn converse(model: &Model, host: &Arc<dyn Host>, assignment: &Assignment) -> Result<String, Stop> {
    let role = assignment.role;
    let refusals = Refusals::default();
    let room = model.batch_bytes().saturating_mul(2).saturating_sub(assignment.shared.len() + assignment.own.len());
    let mut unfiled = Unfiled::default();
    for (priority, text) in &assignment.shown {
        unfiled.note_shown(*priority, text);
    }
    let mut conversation = Conversation {
        host,
        role,
        refusals,
        unfiled,
        closing: Closing::default(),
        was_told_to_use_tools: false,
        was_told_to_correct: false,
        broken_replies: 0,
        room,
    };
    // The last pass before a model, for whatever a caller did not mask. Tool results get the same in `carry_out`.
    let shared = redact::mask_certain(&assignment.shared);
    let own = redact::mask_certain(&assignment.own);
    let transcript = Transcript {
        label: role.label(),
        system: role.system_prompt(),
        tools: tools::offered_to(role),
        shared: &shared,
        own: &own,
        turns: Vec::new(),
    };
    let ending = match model {
        Model::Program(program) => conversation.run_in_program(program, &transcript).await,
        _ => take_turns(model, &mut conversation, transcript, assignment.attempt).await,
    };
    let notes = conversation.closing.take_prose();
    if role.seat().is_some() && !notes.is_empty() {
        conversation.record(Progress { notes, ..Progress::default() }).await?;
    }
    ending
}

async fn take_turns(
    model: &Model,
    conversation: &mut Conversation<'_>,
    mut transcript: Transcript<'_>,
    attempt: u32,
) -> Result<String, Stop> {
    let role = conversation.role;
    for turn in 0..MAX_TURNS {
        let reply = conversation.next_reply(model, &transcript, attempt).await?;
        // Beside other calls, prose only says what the model is about to do.
        if reply.calls.is_empty() || reply.calls.iter().any(|call| call.name == "finish_review") {
            conversation.note_closing_prose(&reply.text);
        }
        conversation.note_said(&reply.text, turn);
        let answer = if reply.end != End::Complete {
            Turn::User(conversation.recover(&reply, turn).await?)
        } else if reply.calls.is_empty() {
            if matches!(role, Role::Lead | Role::Asked(_)) && !reply.text.trim().is_empty() {
                return Ok(reply.text);
            }
            if std::mem::replace(&mut conversation.was_told_to_use_tools, true) {
                return Err(fell_short("the model answered in prose and did not use its tools"));
            }
            Turn::User(USE_TOOLS.to_owned())
        } else {
            let (mut results, summary) = conversation.carry_out(&reply.calls, turn).await?;
            if let Some(summary) = summary {
                return Ok(summary);
            }
            if let Some(last) = results.last_mut()
                && turn + LAST_TURNS + 1 == MAX_TURNS
            {
                last.text.push_str("\n\nYou are nearly out of turns. File what you have and call finish_review.");
            }
            Turn::Results(results)
        };
        transcript.turns.extend([reply.into_turn(), answer]);
    }
    Err(fell_short(format!("the model did not finish in {MAX_TURNS} turns")))
}

impl Conversation<'_> {
    async fn with_host<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Host) -> T + Send + 'static,
    ) -> Result<T, Stop> {
        let host = Arc::clone(self.host);
        let finished = tokio::task::spawn_blocking(move || work(host.as_ref())).await;
        finished.context("a tool stopped unexpectedly", "Run the review again.").map_err(Stop::Failed)
    }

    pub(super) async fn record(&self, progress: Progress) -> Result<(), Stop> {
        let role = self.role;
        self.with_host(move |host| host.record(role, progress)).await?.map_err(Stop::Failed)
    }

    pub(super) async fn check_budget(&self) -> Result<(), Stop> {
        self.with_host(|host| host.check_budget()).await?.map_err(Stop::Incomplete)
    }

    fn files_findings(&self) -> bool {
        self.role.seat().is_some() || self.role == Role::Worker(super::work::Worker::Auditor)
    }

    /// Notes words that record no finding. An auditor's summary describes the defect that its patch fixes, so only a
    /// seat is held to what it says.
    pub(super) fn note_said(&mut self, text: &str, turn: usize) {
        if self.role.seat().is_some() {
            self.unfiled.note_said(text, turn);
        }
    }

    /// Keeps what the model wrote outside the tools' fields as it finished, for the seat's notes.
    pub(super) fn note_closing_prose(&mut self, text: &str) {
        self.closing.note_prose(text);
    }

    pub(super) fn check_nothing_is_lost(&self) -> Result<(), Stop> {
        if let Some(titles) = self.refusals.uncorrected() {
            return Err(fell_short(format!("a refused P0 or P1 was never corrected: {titles}")));
        }
        if let Some(sentences) = self.unfiled.remaining() {
            return Err(fell_short(format!("it spoke of a severe defect and never filed it: {sentences}")));
        }
        Ok(())
    }

    /// A stored reply to exactly this transcript, or else a new one, which is stored before it is acted on.
    async fn next_reply(&self, model: &Model, transcript: &Transcript<'_>, attempt: u32) -> Result<Reply, Stop> {
        let said = serde_json::to_string(transcript).expect("a transcript serializes");
        let key = format!("turn/{}", digest(32, [model.identity(), attempt.to_string(), said]));
        let lookup = key.clone();
        let stored = self.with_host(move |host| host.stored_turn(&lookup)).await?;
        if let Some(reply) = stored.and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(reply);
        }
        self.check_budget().await?;
        let started = std::time::Instant::now();
        let reply = model.reply(self.role, transcript).await;
        let outcome = reply.as_ref().map(|reply| (&reply.end, reply.tokens)).map_err(|stop| &stop.error().cause);
        tracing::debug!(role = %self.role, ?outcome, time = ?started.elapsed(), "model");
        let reply = reply?;
        let prose = Some(reply.text.clone()).filter(|text| !text.trim().is_empty());
        let progress = Progress {
            entries: prose.map(|text| (Act::Said.into(), text)).into_iter().collect(),
            usage: model.usage(reply.tokens),
            turn: Some((key, serde_json::to_vec(&reply).expect("a reply serializes"))),
            ..Progress::default()
        };
        self.record(progress).await?;
        Ok(reply)
    }

    /// Carries out the calls of a broken reply that did arrive whole, and returns how to ask the model for the rest.
    async fn recover(&mut self, reply: &Reply, turn: usize) -> Result<String, Stop> {
        let what = match &reply.end {
            End::Stopped(why) => return Err(fell_short(format!("its reply {}", prefix(why, 300)))),
            End::Malformed => "held a malformed tool call",
            End::CutOff | End::Complete => "was cut off at the token limit",
        };
        // The model had more to say, so it has not finished.
        let (finishes, calls): (Vec<_>, Vec<_>) =
            reply.calls.iter().cloned().partition(|call| matches!(&*call.name, "finish_review" | "rule_on_patch"));
        for call in finishes {
            self.note_said(&call.arguments, turn);
        }
        let (results, _) = self.carry_out(&calls, turn).await?;
        self.broken_replies += 1;
        if self.broken_replies > MAX_BROKEN_REPLIES {
            return Err(fell_short(format!("its reply {what}")));
        }
        let mut request = format!("Your reply {what}.\n\n");
        for (call, result) in calls.iter().zip(results) {
            request += &format!("You called {} with {}\n{}\n\n", call.name, abridged(call), result.text);
        }
        request += "Nothing else in it was recorded. Go on, with less in each reply. If you were writing an answer, \
                    write all of it again, shorter.";
        Ok(request)
    }

    /// Answers each call. Also gives the closing summary, if the model finished and was allowed to.
    pub(super) async fn carry_out(
        &mut self,
        calls: &[llm::ToolCall],
        turn: usize,
    ) -> Result<(Vec<ToolResult>, Option<String>), Stop> {
        let mut progress = Progress::default();
        let mut results = Vec::new();
        let mut finish = None;
        let mut any_refused = false;
        let mut nothing_to_file = None;
        for raw in calls {
            let (parsed, arguments) = match raw.parse_arguments() {
                Ok((arguments, words_after)) => {
                    self.note_said(words_after, turn);
                    self.closing.note_prose(words_after);
                    (ToolCall::parse(&raw.name, &arguments), arguments)
                }
                Err(refusal) => (Err(refusal), refusals::salvage(&raw.arguments)),
            };
            let said = match &parsed {
                Ok(ToolCall::Finish(arguments)) => arguments.summary.clone(),
                Ok(ToolCall::AddComment(arguments)) => Some(arguments.body.clone()),
                _ => None,
            };
            // A refused finding is tracked as that, by `refusals`.
            let stray = match &parsed {
                Err(_) if raw.name == "add_review_node" => Vec::new(),
                Err(_) => vec![raw.arguments.clone()],
                Ok(_) => tools::stray_arguments(&raw.name, &arguments),
            };
            for text in said.iter().chain(&stray) {
                self.note_said(text, turn);
            }
            if let Ok(ToolCall::Finish(_)) = &parsed {
                // Models add fields such as `"findings": []`, which say nothing.
                for text in stray.iter().filter(|text| text.contains(char::is_alphabetic)) {
                    self.closing.note_prose(text);
                }
            }
            self.closing.note_summary(said.as_deref().unwrap_or_default());
            progress.notes.extend(said);
            let answer = match parsed {
                Ok(ToolCall::Finish(arguments)) => {
                    if let Some(why) = arguments.withdrawn.filter(|why| !why.trim().is_empty()) {
                        let sentences = self.unfiled.remaining();
                        progress.notes.extend(sentences.map(|sentences| format!("Withdrew {sentences}: {why}")));
                        self.unfiled.withdraw();
                    }
                    nothing_to_file = arguments.nothing_to_file;
                    finish = Some((results.len(), arguments.summary.unwrap_or_default()));
                    Ok("Finished.".to_owned())
                }
                Ok(_) if matches!(self.role, Role::Worker(worker) if !worker.has_tool(&raw.name)) => {
                    Err(format!("You have no tool `{}`.", raw.name))
                }
                Ok(call) if call.only_reads() && self.room == 0 => Err(WINDOW_IS_FULL.to_owned()),
                Ok(call) => {
                    progress.activity = Some(call.activity());
                    if matches!((&call, self.role), (ToolCall::RuleOnPatch(_), Role::Worker(_))) {
                        finish = Some((results.len(), String::new()));
                    }
                    let role = self.role;
                    self.with_host(move |host| host.call(role, call)).await?.map(|answer| {
                        progress.contributions.extend(answer.contributions);
                        answer.text
                    })
                }
                Err(refusal) => Err(refusal),
            };
            self.room = self.room.saturating_sub(answer.as_ref().map_or(0, String::len));
            if raw.name == "add_review_node" && self.files_findings() {
                self.refusals.note(&arguments, turn, answer.is_ok());
                if answer.is_ok() {
                    self.unfiled.note_filed(&arguments, turn);
                    self.closing.note_filed();
                }
            }
            if raw.name == "add_minor_findings" && answer.is_ok() {
                for finding in arguments["findings"].as_array().into_iter().flatten() {
                    self.unfiled.note_filed(finding, turn);
                    self.closing.note_filed();
                }
            }
            let written = raw.parse_arguments().map_or_else(|_| raw.arguments.clone(), |_| format!("{arguments:#}"));
            progress.entries.push((JournalEvent::ToolCall(raw.name.clone()), written));
            if let Err(refusal) = &answer {
                any_refused = true;
                progress.entries.push((Act::Refused.into(), refusal.clone()));
            }
            let text = answer.unwrap_or_else(|refusal| format!("Refused. {refusal}"));
            let text = redact::mask_certain(&text).into_owned();
            results.push(ToolResult { call_id: raw.id.clone(), name: raw.name.clone(), text });
        }
        self.record(progress).await?;
        let Some((index, summary)) = finish else { return Ok((results, None)) };
        let uncorrected = self.refusals.uncorrected();
        if (uncorrected.is_some() || any_refused) && !std::mem::replace(&mut self.was_told_to_correct, true) {
            let what = uncorrected.unwrap_or_else(|| "see the refusal beside this one".to_owned());
            results[index].text = format!("Not finished: something was not recorded ({what}). Fix it, then finish.");
            return Ok((results, None));
        }
        if let Some(sentences) = self.unfiled.remaining()
            && !self.unfiled.was_asked()
        {
            self.unfiled.note_asked(turn);
            results[index].text = format!(
                "Not finished: you wrote {sentences}, and no finding records it. File it with add_review_node. If it \
                 is no defect of this change, or is filed already, finish again and say why in `withdrawn`."
            );
            return Ok((results, None));
        }
        if matches!(self.role, Role::Reviewer(_)) && !self.unfiled.was_asked() && self.closing.ask(nothing_to_file) {
            results[index].text = closing::QUESTION.to_owned();
            return Ok((results, None));
        }
        if self.closing.admits_a_gap(nothing_to_file) {
            return Err(fell_short("it filed nothing, and when asked did not call the change clean"));
        }
        self.check_nothing_is_lost().map(|()| (results, Some(summary)))
    }
}

/// Enough of a call's arguments for the model to know which it was.
fn abridged(call: &llm::ToolCall) -> String {
    let fields = refusals::salvage(&call.arguments);
    if fields["title"].is_string() { fields.to_string() } else { prefix(&call.arguments, 200).to_owned() }
}
