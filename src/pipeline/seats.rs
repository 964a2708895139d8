//! The panel at work: each seat searches and verifies what earlier seats filed, peers verify the rest, the judge rules
//! and the lead sums up.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::join_all;
use rayon::prelude::*;

use super::{Pipeline, PipelineOptions, context};
use crate::analysis::{self, Outline};
use crate::error::{Context, Error, Result};
use crate::graph::Graph;
use crate::panel::{self, Batch, Briefing, Host, Model, Progress, Role, ShownFile, Stop};
use crate::redact;
use crate::review::{
    Act, Actor, ChangedFile, FileRole, MAX_FINDINGS_PER_PEER, PeerWork, Priority, Review, Seat, SeatState, Space,
    Walkthrough, Word, already_filed, assign_peers,
};
use crate::space::{Opened, SpaceHandle};

const BATCHES_AT_ONCE: usize = 3;
const JUDGED_AT_ONCE: usize = 4;

struct Panel {
    space: SpaceHandle,
    host: Arc<dyn Host>,
    briefing: Briefing,
    /// What models may see of the change, in reading order.
    shown_files: Vec<ShownFile>,
    /// The paths that some seat had not read when this run began.
    unread: HashSet<String>,
    models: BTreeMap<Seat, Result<Model>>,
    lead: Option<Model>,
    judge: Option<Model>,
}

impl Pipeline<'_> {
    pub fn run_panel(&self, opened: &Opened, handle: &SpaceHandle, options: &PipelineOptions) -> Result<()> {
        let space = &handle.review().space;
        let snapshot = &opened.snapshot;
        let running = seats_in(space, SeatState::Running);
        if running.is_empty() {
            return Ok(());
        }
        let mut host = self.host(handle, snapshot)?;
        let spent =
            Error::new("the inbox's budget is spent", "Open the review to go on, or raise `budget.inbox_tokens`.");
        host.limits.splice(
            ..0,
            options.allowance.map(|tokens| (space.meta.round.usage.billed().saturating_add(tokens), spent)),
        );
        let graph = analysis::code_graph(&handle.store, snapshot, &space.change)?;
        let shown_files = shown_files(space, &host.outline, &graph);
        host.graph = graph.into();
        let is_unread = |file: &ChangedFile| {
            running.iter().any(|seat| !space.read.get(&(*seat).into()).is_some_and(|read| read.covers(file)))
        };
        let seats = space.meta.level.seats().iter();
        let models: BTreeMap<Seat, Result<Model>> =
            seats.filter_map(|seat| Some((*seat, self.models.connect(Role::Reviewer(*seat))?))).collect();
        let window = models.values().flatten().map(Model::batch_bytes).min().unwrap_or(usize::MAX);
        let panel = Panel {
            space: handle.clone(),
            host: Arc::new(host),
            briefing: Briefing::new(
                space,
                &context::guidance(&opened.settings(), &space.change),
                &handle.dismissals()?,
                window,
            ),
            unread: shown_files
                .iter()
                .filter(|shown| is_unread(&shown.file))
                .map(|shown| shown.file.path.clone())
                .collect(),
            shown_files,
            models,
            lead: self.models.connect(Role::Lead).and_then(Result::ok),
            judge: self.models.connect(Role::Judge).and_then(Result::ok),
        };
        let runtime = crate::runtime::get()?;
        let cancel = options.cancel.clone();
        let task = runtime.spawn(async move { cancel.run_until_cancelled(panel.run()).await });
        runtime.block_on(task).context("the panel stopped unexpectedly", "Run the review again.")?.unwrap_or(Ok(()))
    }
}

/// A file that cannot be read is left out. It stays unread, which the verdict reports.
fn shown_files(space: &Space, outline: &Outline, graph: &Graph) -> Vec<ShownFile> {
    let steps =
        space.change.cohorts.par_iter().flat_map(|cohort| cohort.steps.par_iter().map(move |step| (cohort, step)));
    let mut shown_files: Vec<ShownFile> = steps
        .filter_map(|(cohort, step)| {
            let file = space.change.file(&step.path).filter(|file| file.role != FileRole::Credentials)?.clone();
            if cohort.folded && !file.is_compared() {
                return None;
            }
            let diff = Arc::unwrap_or_clone(outline.diff(outline.entries.get(&step.path)?).ok()?);
            let is_code = file.role == FileRole::Source && !crate::paths::is_test(&file.path);
            Some(ShownFile {
                diff: Arc::new(if is_code { context::with_enclosing_functions(graph, &file.path, diff) } else { diff }),
                file,
                cohort: cohort.title.clone(),
                related: String::new(),
            })
        })
        .collect();
    let diffs: Vec<_> = shown_files.iter().map(|shown| (shown.file.path.as_str(), shown.diff.as_ref())).collect();
    let mut related = context::related_code(graph, &outline.snapshot, &space.change, &diffs);
    for shown in shown_files.iter_mut() {
        shown.related = related.remove(&shown.file.path).unwrap_or_default();
    }
    shown_files
}

fn seats_in(space: &Space, state: SeatState) -> Vec<Seat> {
    let is_in_state = |seat: &Seat| space.meta.round.seats.get(&(*seat).into()).is_some_and(|run| run.state == state);
    space.meta.level.seats().iter().copied().filter(is_in_state).collect()
}

impl Panel {
    async fn run(self) -> Result<()> {
        let running = seats_in(&self.space.review().space, SeatState::Running);
        for stage in running.chunk_by(|one, next| one.stage() == next.stage()) {
            let filed = self.space.review();
            join_all(stage.iter().map(|seat| self.read(*seat, &filed))).await.into_iter().collect::<Result<()>>()?;
        }

        let review = self.space.review();
        let waiting = seats_in(&review.space, SeatState::Running);
        if waiting.is_empty() {
            return Ok(());
        }
        let mut peers = [waiting, seats_in(&review.space, SeatState::Done)].concat();
        peers.retain(|seat| self.models.contains_key(seat));
        peers.sort();
        let work = assign_peers(&review, &peers);
        let examinations = peers.iter().map(|seat| self.examine(*seat, &work, &review));
        join_all(examinations).await.into_iter().collect::<Result<()>>()?;
        self.consult_judge().await?;
        self.write_walkthrough().await
    }

    fn model(&self, seat: Seat) -> Result<&Model, Stop> {
        self.models[&seat].as_ref().map_err(|error| Stop::Failed(error.clone()))
    }

    fn attempt(&self, seat: Seat) -> u32 {
        self.space.review().space.meta.round.seats.get(&seat.into()).map_or(0, |run| run.attempt)
    }

    fn batches(&self, model: &Model, is_wanted: impl Fn(&ChangedFile) -> bool) -> Vec<Batch> {
        let wanted: Vec<&ShownFile> = self.shown_files.iter().filter(|shown| is_wanted(&shown.file)).collect();
        panel::batches(&wanted, model.batch_bytes())
    }

    /// The diff of some files if it fits one batch. Otherwise it is left to be fetched with tools.
    fn opening(&self, model: &Model, is_wanted: impl Fn(&ChangedFile) -> bool) -> Arc<str> {
        let batches = self.batches(model, is_wanted);
        match batches.as_slice() {
            [only] => self.briefing.shared(Some(only)),
            _ => self.briefing.shared(None),
        }
    }

    /// Reads whatever this seat has not yet read to the end.
    async fn read(&self, seat: Seat, review: &Review) -> Result<()> {
        let read = review.space.read.get(&seat.into()).cloned().unwrap_or_default();
        let work = async {
            let model = self.model(seat)?;
            let batches = self.batches(model, |file| !read.covers(file));
            let mut assignments = Vec::new();
            let mut minor = Vec::new();
            for batch in &batches {
                let filed = already_filed(review, seat, |path| batch.parts.has_file(path));
                let shown = filed.to_verify.iter().filter(|node| node.finding.priority == Priority::P3);
                minor.extend(shown.map(|node| node.id.clone()));
                assignments.push(self.briefing.review(seat, batch, &filed, self.attempt(seat)));
            }
            let conversations: Vec<_> =
                assignments.iter().map(|each| panel::converse(model, &self.host, each)).collect();
            // In order, because a hunk that spans two batches is credited with the second.
            let mut endings = futures_util::stream::iter(conversations).buffered(BATCHES_AT_ONCE);
            for (index, batch) in batches.iter().enumerate() {
                let part = if batches.len() > 1 { format!(" {}/{}", index + 1, batches.len()) } else { String::new() };
                self.set_seat(seat, Ok((SeatState::Running, format!("reviewing{part}"))))
                    .await
                    .map_err(Stop::Failed)?;
                endings.next().await.transpose()?;
                let parts = batch.parts.clone();
                let credit = move |space: &mut Space| {
                    Arc::make_mut(&mut space.read).entry(seat.into()).or_default().merge(&parts)
                };
                self.store(seat.as_str(), credit).await.map_err(Stop::Failed)?;
            }
            // A peer answers a P3 only to refute it, so silence is no reason to ask another.
            self.store(seat.as_str(), |space| space.meta.round.examined.extend(minor)).await.map_err(Stop::Failed)?;
            Ok((SeatState::Running, "waiting for peers".to_owned()))
        };
        self.set_seat(seat, work.await).await
    }

    async fn examine(&self, seat: Seat, work: &PeerWork<'_>, review: &Review) -> Result<()> {
        let work = async {
            for ((_, task), groups) in work.iter().filter(|((peer, _), _)| *peer == seat).collect::<Vec<_>>() {
                for groups in groups.chunks(MAX_FINDINGS_PER_PEER) {
                    let model = self.model(seat)?;
                    let activity = Ok((SeatState::Running, "checking peers".to_owned()));
                    self.set_seat(seat, activity).await.map_err(Stop::Failed)?;
                    // What the seats have just read is the prefix that the provider has cached.
                    let opening = self.opening(model, |file| self.unread.contains(&file.path));
                    let assignment = self.briefing.peer(seat, *task, opening, groups, review, self.attempt(seat));
                    panel::converse(model, &self.host, &assignment).await?;
                    let leads: Vec<_> = groups.iter().map(|group| group.lead().id.clone()).collect();
                    self.store(seat.as_str(), |space| space.meta.round.examined.extend(leads))
                        .await
                        .map_err(Stop::Failed)?;
                }
            }
            Ok((SeatState::Done, String::new()))
        };
        self.set_seat(seat, work.await).await
    }

    /// A judge that fails lowers nothing, so it only leaves word in its stream.
    async fn consult_judge(&self) -> Result<()> {
        let review = self.space.review();
        let Some(model) = &self.judge else { return Ok(()) };
        for disputes in
            review.groups.iter().filter(|group| group.awaits_the_judge()).collect::<Vec<_>>().chunks(JUDGED_AT_ONCE)
        {
            let assignments: Vec<_> = disputes.iter().map(|group| self.briefing.judge(group, &review)).collect();
            let endings =
                join_all(assignments.iter().map(|assignment| panel::converse(model, &self.host, assignment))).await;
            for stop in endings.into_iter().filter_map(Result::err).collect::<Vec<_>>() {
                self.note_stop(Role::Judge, &stop).await?;
            }
        }
        Ok(())
    }

    /// The walkthrough decides nothing either.
    async fn write_walkthrough(&self) -> Result<()> {
        let review = self.space.review();
        let is_needed =
            !self.shown_files.is_empty() && review.space.meta.walkthrough.is_none() && !review.space.meta.is_trial;
        if !is_needed {
            return Ok(());
        }
        let Some(model) = &self.lead else { return Ok(()) };
        match panel::converse(model, &self.host, &self.briefing.walkthrough(&review)).await {
            Ok(text) => {
                let text = redact::mask(text.trim()).into_owned();
                let keep = |space: &mut Space| {
                    let round = space.meta.round.number;
                    space.meta.walkthrough = (!text.is_empty()).then_some(Walkthrough { text, round });
                };
                self.store("lead", keep).await
            }
            Err(stop) => self.note_stop(Role::Lead, &stop).await,
        }
    }

    async fn store(&self, who: &'static str, apply: impl FnOnce(&mut Space) + Send + 'static) -> Result<()> {
        let handle = self.space.clone();
        off_the_runtime(move || {
            handle.change(Actor::role(who), "the panel went on", |space, _| {
                apply(space);
                Ok(())
            })
        })
        .await
    }

    async fn note_stop(&self, role: Role, stop: &Stop) -> Result<()> {
        let progress =
            Progress { entries: vec![(Act::Stopped.into(), stop.error().to_string())], ..Progress::default() };
        let host = Arc::clone(&self.host);
        off_the_runtime(move || host.record(role, progress)).await
    }

    async fn set_seat(&self, seat: Seat, outcome: Result<(SeatState, String), Stop>) -> Result<()> {
        let fell_short = matches!(outcome, Err(Stop::FellShort(_)));
        let (state, detail) = match outcome {
            Ok(progress) => progress,
            Err(stop) => {
                self.note_stop(Role::Reviewer(seat), &stop).await?;
                let state = if matches!(stop, Stop::Failed(_)) { SeatState::Failed } else { SeatState::Incomplete };
                (state, redact::mask(&stop.error().to_string()).into_owned())
            }
        };
        self.store(seat.as_str(), move |space| {
            let run = space.meta.round.seats.entry(seat.into()).or_default();
            run.state = state;
            run.detail = detail;
            run.fell_short = fell_short;
            run.attempt += u32::from(fell_short);
        })
        .await
    }
}

/// Seats share a task, so one that waited for the disk there would stall the others.
async fn off_the_runtime(write: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    tokio::task::spawn_blocking(write).await.context("the panel stopped unexpectedly", "Run the review again.")?
}
