//! The world as a model sees it: its tools, carried out on one space.

use std::sync::OnceLock;

use super::Reader;
use crate::analysis::{self, Outline};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::graph::Graph;
use crate::panel::tools::{Confirm, Judge, MinorFindings, NOT_ALLOWED, PeerReview, ToolCall};
use crate::panel::{Answer, Host, Progress, Role};
use crate::redact;
use crate::review::{
    Actor, Contribution, Finding, Group, JournalEvent, Judgement, NodeId, Opinion, Review, Reviewer, SeatState, Space,
    Stance,
};
use crate::space::{Evidence, SpaceHandle, Validator};
use crate::store::{Entry, Extras, Journal};

const MAX_NOTE_BYTES: usize = 4000;

pub struct SpaceHost {
    pub space: SpaceHandle,
    pub outline: Outline,
    /// The round's tokens at which a budget is spent, and what to say then.
    pub limits: Vec<(u64, Error)>,
    /// Loaded when a seat first asks for a symbol.
    pub graph: OnceLock<Graph>,
}

impl SpaceHost {
    /// `tokens` is the round's budget.
    pub fn new(environment: &Environment, tokens: u64, space: &SpaceHandle, snapshot: &Snapshot) -> Result<Self> {
        analysis::learn_credentials(environment, &space.store, snapshot)?;
        let outline = Outline::load(snapshot, Vec::new())?;
        let spent = Error::new(format!("the budget of {tokens} tokens is spent"), "Raise `budget.tokens` to go on.");
        Ok(SpaceHost { space: space.clone(), outline, limits: vec![(tokens, spent)], graph: OnceLock::new() })
    }
}

impl Host for SpaceHost {
    fn call(&self, role: Role, call: ToolCall) -> Result<Answer, String> {
        match call {
            ToolCall::Judge(arguments) if role == Role::Judge => {
                self.judge(arguments, &self.space.review()).map(Answer::from)
            }
            call => self.carry_out(role.seat().map(Reviewer::from), call),
        }
    }

    fn record(&self, role: Role, mut progress: Progress) -> Result<()> {
        let contributions = std::mem::take(&mut progress.contributions);
        self.store_turn(Actor::role(role.name()), contributions, |space, extras| {
            let entry = |(what, text): (JournalEvent, String)| Entry::now(Actor::role(role), what, redact::mask(&text));
            extras.entries.extend(
                progress.entries.into_iter().map(|pair| (Journal::Stream(role.name().to_owned()), entry(pair))),
            );
            extras.cached.extend(progress.turn);
            space.meta.round.usage += progress.usage;
            if let Role::Worker(worker) = role {
                *space.meta.round.tier_usage.entry(worker.tier()).or_default() += progress.usage;
            }
            if let Some(run) = role.seat().and_then(|seat| space.meta.round.seats.get_mut(&seat.into())) {
                run.usage += progress.usage;
                for note in &progress.notes {
                    let note = redact::mask(crate::text::prefix(note.trim(), MAX_NOTE_BYTES)).into_owned();
                    if !note.is_empty() && !run.notes.contains(&note) {
                        run.notes.push(note);
                    }
                }
                if let Some(activity) = progress.activity
                    && run.state == SeatState::Running
                {
                    run.detail = redact::mask(&activity).into_owned();
                }
            }
        })
    }

    fn stored_turn(&self, key: &str) -> Option<Vec<u8>> {
        self.space.store.cache_reader().ok()?.get(key)
    }

    fn check_budget(&self) -> Result<()> {
        let spent = self.space.review().space.meta.round.usage.billed();
        self.limits.iter().find(|(limit, _)| spent >= *limit).map_or(Ok(()), |(_, error)| Err(error.clone()))
    }
}

impl SpaceHost {
    /// Stores a turn's findings and opinions, and whatever `record` adds, in one write.
    pub fn store_turn(
        &self,
        who: Actor,
        contributions: Vec<Contribution>,
        record: impl FnOnce(&mut Space, &mut Extras),
    ) -> Result<()> {
        let has_findings = contributions.iter().any(|each| matches!(each, Contribution::Finding(_)));
        let why = match &contributions[..] {
            [only] => only.reason(),
            _ => "it took a turn".to_owned(),
        };
        self.space.change(who, &why, |space, extras| {
            record(space, extras);
            space.accept(contributions).map_err(|cause| Error::new(cause, "Run the review again."))
        })?;
        if has_findings { self.space.recall() } else { Ok(()) }
    }

    /// With no `reviewer`, only reading is allowed.
    pub fn carry_out(&self, reviewer: Option<Reviewer>, call: ToolCall) -> Result<Answer, String> {
        let review = self.space.review();
        let reader = Reader { outline: &self.outline, space: &review.space };
        let who = || reviewer.clone().ok_or("In this role you file and confirm nothing.");
        let text = match call {
            ToolCall::GetDiff(arguments) => reader.diff(arguments.path.as_deref()),
            ToolCall::ReadFile(arguments) => reader.read(&arguments),
            ToolCall::ListFiles(arguments) => reader.list(arguments.path.as_deref().unwrap_or_default()),
            ToolCall::Search(arguments) => reader.search(&arguments.query, arguments.path.as_deref(), |_| true),
            ToolCall::FindSymbol(arguments) => {
                let load = || {
                    analysis::code_graph(&self.space.store, &self.outline.snapshot, &review.space.change)
                        .unwrap_or_default()
                };
                reader.find_symbol(self.graph.get_or_init(load), &arguments.name)
            }
            ToolCall::History(arguments) => reader.history(&arguments.path),
            ToolCall::AddNode(finding) => return self.file(who()?, *finding, &review.space),
            ToolCall::AddMinor(arguments) => return self.file_minor(&who()?, arguments, &review.space),
            ToolCall::Confirm(arguments) => return self.confirm(&who()?, arguments),
            ToolCall::Challenge(arguments) => {
                let contributions = vec![self.opinion(who()?, Stance::Challenge, arguments, None)?];
                return Ok(Answer { text: "Recorded.".to_owned(), contributions });
            }
            ToolCall::Recheck(arguments) => {
                let by = who()?;
                let why = format!("re-check: {}", redact::mask(&arguments.evidence));
                let checked = self
                    .space
                    .change(by.clone(), &why, |space, _| Ok(space.recheck(&arguments.id, &by, arguments.fixed)));
                checked.map_err(|error| error.cause)?.map(|()| "Recorded.".to_owned())
            }
            ToolCall::Judge(_) => Err(format!("Only the judge may do that. {NOT_ALLOWED}")),
            // Both are recorded in the reviewer's stream, like every call.
            ToolCall::AddComment(_) | ToolCall::Finish(_) => Ok("Noted.".to_owned()),
            _ => Err(format!("You have no such tool. {NOT_ALLOWED}")),
        };
        text.map(Answer::from)
    }

    fn file(&self, reviewer: Reviewer, finding: Finding, space: &Space) -> Result<Answer, String> {
        if space.nodes.len() >= crate::review::MAX_FINDINGS {
            return Err("This review holds as many findings as it can. Finish.".to_owned());
        }
        let node = Validator::new(&self.outline.snapshot, space).validate(reviewer, finding, Evidence::Required)?;
        // The same answer as before lets the rest of a stored conversation be replayed.
        let (id, contribution) = match space.earlier_copy_of(&node) {
            Some(id) => (id.clone(), Contribution::Repeat(id.clone())),
            None => (node.id.clone(), Contribution::Finding(Box::new(node))),
        };
        Ok(Answer { text: format!("Filed as {id}."), contributions: vec![contribution] })
    }

    /// One refused finding refuses the whole call, so that the model knows what to send again.
    fn file_minor(&self, reviewer: &Reviewer, arguments: MinorFindings, space: &Space) -> Result<Answer, String> {
        if space.nodes.len() + arguments.findings.len() > crate::review::MAX_FINDINGS {
            return Err("This review cannot hold that many more findings. File fewer.".to_owned());
        }
        let mut contributions = Vec::new();
        for (index, minor) in arguments.findings.into_iter().enumerate() {
            let filed = self.file(reviewer.clone(), minor.into(), space);
            let answer =
                filed.map_err(|refusal| format!("None was filed, because of number {}: {refusal}", index + 1))?;
            contributions.extend(answer.contributions);
        }
        Ok(Answer { text: "Filed.".to_owned(), contributions })
    }

    fn judge(&self, arguments: Judge, review: &Review) -> Result<String, String> {
        if !review.group_of(&arguments.id).is_some_and(Group::awaits_the_judge) {
            return Err(format!("`{}` is not a challenged P0 or P1 that waits for you.", arguments.id));
        }
        let judgement = Judgement {
            confidence: arguments.confidence,
            evidence: redact::mask(arguments.evidence.trim()).into_owned(),
        };
        let judged = self.space.change(Actor::role(Role::Judge.name()), &judgement.evidence, |space, _| {
            Ok(space.judge(&arguments.id, &judgement))
        });
        judged.map_err(|error| error.cause)?.map(|()| "Recorded.".to_owned())
    }

    /// One refused id refuses the whole call, so that the model knows what to send again.
    fn confirm(&self, by: &Reviewer, arguments: Confirm) -> Result<Answer, String> {
        let duplicate_of = arguments.duplicate_of.filter(|id| !id.0.trim().is_empty());
        let first = PeerReview { id: arguments.id, evidence: arguments.evidence };
        let mut contributions = vec![self.opinion(by.clone(), Stance::Confirm, first, duplicate_of)?];
        for other in arguments.also.unwrap_or_default() {
            contributions.push(self.opinion(by.clone(), Stance::Confirm, other, None)?);
        }
        Ok(Answer { text: "Recorded.".to_owned(), contributions })
    }

    fn opinion(
        &self,
        by: Reviewer,
        stance: Stance,
        arguments: PeerReview,
        duplicate_of: Option<NodeId>,
    ) -> Result<Contribution, String> {
        let evidence = redact::mask(arguments.evidence.trim()).into_owned();
        if stance == Stance::Challenge && evidence.is_empty() {
            return Err("A challenge needs `evidence` from the code.".to_owned());
        }

        self.space.review().space.check_opinion(&arguments.id, &by, duplicate_of.as_ref())?;
        let opinion = Opinion { by, stance, evidence };
        Ok(Contribution::Opinion { on: arguments.id, opinion, duplicate_of })
    }
}
