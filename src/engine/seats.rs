//! The panel at work: seats review side by side, then examine each other's findings, then the lead sums up.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::host::SpaceHost;
use super::peers::{PeerWork, assign_peers};
use super::{Engine, Opened, Outline, SpaceHandle};
use crate::checks::secrets;
use crate::config::{ModelConfig, ModelSlot};
use crate::error::{Context, Result};
use crate::git::{FileDiff, Renames};
use crate::panel::{self, Batch, Briefing, Host, Model, Progress, Role, Stop};
use crate::review::{ChangedFile, FileRole, Review, Reviewer, Seat, SeatState, Space};

/// More than this in one conversation and each gets less care.
const FINDINGS_PER_PEER: usize = 10;

struct Panel {
    space: SpaceHandle,
    host: Arc<dyn Host>,
    briefing: Briefing,
    /// What models may see of the change, in reading order.
    files: Vec<(ChangedFile, Arc<FileDiff>)>,
    models: BTreeMap<Seat, Result<Model>>,
    lead: Option<Model>,
}

impl Engine {
    /// The model for a seat, or for the lead.
    pub(super) fn model_config(&self, seat: Option<Seat>) -> Option<&ModelConfig> {
        self.config.model(&seat.map_or([ModelSlot::Lead; 2], |seat| [seat.into(), seat.agent().into()]))
    }

    fn model(&self, seat: Option<Seat>) -> Option<Result<Model>> {
        let recorded = self.recording.clone().map(|recording| Ok(Model::Recorded(recording)));
        recorded.or_else(|| Some(Model::connect(self.model_config(seat)?, &self.environment)))
    }

    pub(super) fn run_panel(&self, opened: &Opened, handle: &SpaceHandle, cancel: &CancellationToken) -> Result<()> {
        let space = &handle.review().space;
        if seats_in(space, SeatState::Running).is_empty() {
            return Ok(());
        }
        let outline = Outline::new(&opened.snapshot, &opened.snapshot.entries(Renames::Find)?, Vec::new());
        let mut files = Vec::new();
        for step in space.change.cohorts.iter().filter(|cohort| !cohort.folded).flat_map(|cohort| &cohort.steps) {
            let file = space.change.file(&step.path).filter(|file| file.role != FileRole::Credentials);
            if let Some((file, entry)) = file.zip(outline.entries.get(&step.path)) {
                // One that cannot be read stays unread, which the verdict reports.
                files.extend(outline.diff(entry).ok().map(|diff| (file.clone(), diff)));
            }
        }
        let panel = Panel {
            space: handle.clone(),
            host: Arc::new(SpaceHost {
                space: handle.clone(),
                outline,
                budget: self.config.budget.tokens,
                graph: Default::default(),
            }),
            briefing: Briefing::new(space),
            files,
            models: space
                .meta
                .level
                .seats()
                .iter()
                .filter_map(|seat| Some((*seat, self.model(Some(*seat))?)))
                .collect(),
            lead: self.model(None).and_then(Result::ok),
        };
        let (runtime, cancel) = (self.runtime()?, cancel.clone());
        let task = runtime.spawn(async move { cancel.run_until_cancelled(panel.run()).await });
        runtime.block_on(task).context("the panel stopped unexpectedly", "Run the review again.")?.unwrap_or(Ok(()))
    }
}

fn seats_in(space: &Space, state: SeatState) -> Vec<Seat> {
    let is_in_state = |seat: &Seat| space.meta.seats.get(&(*seat).into()).is_some_and(|run| run.state == state);
    space.meta.level.seats().iter().copied().filter(is_in_state).collect()
}

impl Panel {
    async fn run(self) -> Result<()> {
        let blind =
            seats_in(&self.space.review().space, SeatState::Running).into_iter().map(|seat| self.review_blind(seat));
        join_all(blind).await.into_iter().collect::<Result<()>>()?;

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
        self.write_walkthrough().await
    }

    fn model(&self, seat: Seat) -> Result<&Model, Stop> {
        self.models[&seat].as_ref().map_err(|error| Stop::Failed(error.clone()))
    }

    fn attempt(&self, seat: Seat) -> u32 {
        self.space.review().space.meta.seats.get(&seat.into()).map_or(0, |run| run.attempt)
    }

    fn batches(&self, model: &Model, is_wanted: impl Fn(&ChangedFile) -> bool) -> Vec<Batch> {
        let files = self.files.iter().filter(|(file, _)| is_wanted(file));
        panel::batches(files.map(|(file, diff)| (file, diff.as_ref())), model.batch_bytes())
    }

    /// The whole diff if it fits, which is then also the prefix that the provider has cached.
    fn opening(&self, model: &Model) -> Arc<str> {
        let batches = self.batches(model, |_| true);
        self.briefing.shared(batches.first().filter(|_| batches.len() == 1))
    }

    /// Reads whatever this seat has not yet read to the end.
    async fn review_blind(&self, seat: Seat) -> Result<()> {
        let reviewer = Reviewer::from(seat);
        let read = self.space.review().space.read.get(&reviewer).cloned().unwrap_or_default();
        let work = async {
            let model = self.model(seat)?;
            let batches = self.batches(model, |file| !read.covers(file));
            for (index, batch) in batches.iter().enumerate() {
                let part = if batches.len() > 1 { format!(" {}/{}", index + 1, batches.len()) } else { String::new() };
                self.set_seat(seat, Ok((SeatState::Running, format!("reviewing{part}")))).map_err(Stop::Failed)?;
                panel::converse(model, &self.host, &self.briefing.review(seat, batch, self.attempt(seat))).await?;
                let credit = |space: &mut Space| {
                    Arc::make_mut(&mut space.read).entry(reviewer.clone()).or_default().merge(&batch.parts)
                };
                self.store(seat.as_str(), credit).map_err(Stop::Failed)?;
            }
            Ok((SeatState::Running, "waiting for peers".to_owned()))
        };
        self.set_seat(seat, work.await)
    }

    async fn examine(&self, seat: Seat, work: &PeerWork<'_>, review: &Review) -> Result<()> {
        let work = async {
            let own = work.iter().filter(|((peer, _), _)| *peer == seat);
            for (task, groups) in own
                .flat_map(|((_, task), groups)| groups.chunks(FINDINGS_PER_PEER).map(|some| (*task, some)))
                .collect::<Vec<_>>()
            {
                let model = self.model(seat)?;
                self.set_seat(seat, Ok((SeatState::Running, "checking peers".to_owned()))).map_err(Stop::Failed)?;
                let findings: Vec<String> =
                    groups.iter().map(|group| panel::describe_for_peer(group, review)).collect();
                let assignment = self.briefing.peer(seat, task, self.opening(model), &findings, self.attempt(seat));
                panel::converse(model, &self.host, &assignment).await?;
            }
            Ok((SeatState::Done, String::new()))
        };
        self.set_seat(seat, work.await)
    }

    /// The walkthrough decides nothing, so a lead that fails only leaves word in its stream.
    async fn write_walkthrough(&self) -> Result<()> {
        let review = self.space.review();
        let Some(model) = self.lead.as_ref().filter(|_| !self.files.is_empty()) else { return Ok(()) };
        match panel::converse(model, &self.host, &self.briefing.walkthrough(self.opening(model), &review)).await {
            Ok(text) => self.store("lead", |space| {
                space.meta.walkthrough = Some(secrets::mask(text.trim()).into_owned()).filter(|text| !text.is_empty());
            }),
            Err(stop) => self.note_stop(Role::Lead, &stop),
        }
    }

    fn store(&self, who: &str, apply: impl FnOnce(&mut Space)) -> Result<()> {
        tokio::task::block_in_place(|| {
            self.space.change(who, "the panel went on", |space, _| {
                apply(space);
                Ok(())
            })
        })
    }

    fn note_stop(&self, role: Role, stop: &Stop) -> Result<()> {
        let progress =
            Progress { entries: vec![("stopped".to_owned(), stop.error().to_string())], ..Progress::default() };
        tokio::task::block_in_place(|| self.host.record(role, progress))
    }

    fn set_seat(&self, seat: Seat, outcome: Result<(SeatState, String), Stop>) -> Result<()> {
        let fell_short = matches!(outcome, Err(Stop::FellShort(_)));
        let (state, detail) = match outcome {
            Ok(progress) => progress,
            Err(stop) => {
                self.note_stop(Role::Reviewer(seat), &stop)?;
                let state = if matches!(stop, Stop::Failed(_)) { SeatState::Failed } else { SeatState::Incomplete };
                (state, secrets::mask(&stop.error().to_string()).into_owned())
            }
        };
        self.store(seat.as_str(), |space| {
            let run = space.meta.seats.entry(seat.into()).or_default();
            (run.state, run.detail, run.fell_short) = (state, detail, fell_short);
            run.attempt += u32::from(fell_short);
        })
    }
}
