//! The repair loop for findings: three rounds and one escalation, each checked in a trial copy of the space.

use std::collections::HashSet;
use std::sync::Arc;

use super::fix_loop::{self, Job, Patch, Setback};
use super::workers::{WorkHost, describe};
use super::{Run, RunOptions};
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::panel::Stop;
use crate::panel::work::Worker;
use crate::review::{
    Actor, Attempt, Extent, Layer, Node, NodeId, Priority, Repair, Retry, Review, SpaceId, Status, VerifyInput, Word,
};
use crate::space::{Opened, SpaceHandle};
use crate::text::{count, last_lines, name_some, short_sha};

const ROUNDS: usize = 3;
const MAX_PER_ROUND: usize = 30;
/// The top tier is expensive, so only the most severe survivors get a run of their own.
const MAX_ESCALATED: usize = 5;

struct Fixing<'a> {
    run: &'a Run<'a>,
    /// Absent for a review, which the checks and the seats look at again.
    input: Option<&'a VerifyInput>,
    original: Arc<Review>,
    wanted: HashSet<NodeId>,
    /// The space as it would be with every patch so far.
    best: Arc<Review>,
    head: Snapshot,
    record: Repair,
    has_stopped: bool,
}

impl Run<'_> {
    pub(super) fn fix(&self, input: Option<&VerifyInput>) -> Result<()> {
        let original = self.space.review();
        let start = self.writable()?;
        let confirmed =
            original.groups.iter().filter(|group| group.status == Status::ConsensusReady && !group.is_acceptable());
        let wanted: HashSet<NodeId> = match input {
            Some(_) => original.faults().map(|node| node.id.clone()).collect(),
            None => confirmed
                .map(|group| group.lead())
                .filter(|lead| lead.fixed_by.is_none())
                .map(|lead| lead.id.clone())
                .collect(),
        };
        if input.is_none() {
            self.model_for(Worker::Fixer)?;
            wanted.iter().next().ok_or_else(|| {
                Error::new(
                    "no finding is confirmed",
                    "Confirm those that should be fixed: `c` on the screen, or `quorate node confirm ID`.",
                )
            })?;
        }
        let best = Arc::clone(&original);
        let record = Repair::default();
        let mut job =
            Fixing { run: self, input, original, wanted, best, head: start.clone(), record, has_stopped: false };
        fix_loop::run(&mut job, start)?;
        // One that was stopped goes on from its stored turns.
        if job.has_stopped || job.left(&job.best).is_empty() { Ok(()) } else { self.note_shortfall(Worker::Fixer) }
    }
}

impl Fixing<'_> {
    /// What was handed over and is still there, and what patches have brought out. The most severe first.
    fn left<'r>(&self, review: &'r Review) -> Vec<&'r Node> {
        let is_new = |node: &&Node| self.original.node(&node.id).is_none_or(|known| known.fixed_by.is_some());
        let kept = self.wanted.iter().filter_map(|id| review.node(id)).filter(|node| node.fixed_by.is_none());
        let mut left: Vec<&Node> = kept.chain(review.faults().filter(is_new)).collect();
        left.sort_by_key(|node| (node.finding.priority, &node.finding.path, &node.finding.title));
        left
    }

    fn note(&mut self, was_kept: bool, outcome: String) -> Result<()> {
        self.record.attempts.push(Attempt { is_escalation: self.record.escalated, was_kept, outcome });
        self.run.store("the fixer went on", |space| Ok(space.meta.round.repair.replace(self.record.clone()))).map(drop)
    }

    /// Everything again, in a copy of the space that is removed afterwards.
    fn try_out(&self, patched: &Snapshot) -> Result<Arc<Review>> {
        let Run { workflows, opened, space, options, .. } = self.run;
        let id = SpaceId(format!("trial-{}-{}", opened.id.0, self.record.attempts.len()));
        space.store.remove_trial(&id)?;
        let trial = workflows.spaces.space(&id)?;
        let tried = self.fill(&trial).and_then(|()| {
            let opened = &Opened { id: id.clone(), snapshot: patched.clone(), is_stored: false, ..(*opened).clone() };
            let options = &RunOptions { level: Some(self.best.space.meta.level), ..(*options).clone() };
            workflows.pipeline.analyse(opened, &trial, &options.for_pipeline(), Some(Retry::Unfinished))?;
            match self.input {
                Some(input) => {
                    Run { opened, space: &trial, options, ..self.run.clone() }.verify(input, &self.run.opened.snapshot)
                }
                None => workflows.pipeline.run_panel(opened, &trial, &options.for_pipeline()),
            }
        });
        let review = trial.review();
        space.store.remove_trial(&id)?;
        self.run.store("a patch was tried", |space| {
            space.meta.round.usage += review.space.meta.round.usage;
            Ok(())
        })?;
        if options.cancel.is_cancelled() { Err(crate::error::cancelled()) } else { tried.map(|()| review) }
    }

    fn fill(&self, trial: &SpaceHandle) -> Result<()> {
        trial.change(Actor::Quorate, "a trial", |space, _| {
            *space = crate::review::Space { id: space.id.clone(), ..self.best.space.clone() };
            space.meta.is_trial = true;
            // A fix is often in another file than the finding.
            for id in self
                .left(&self.best)
                .into_iter()
                .filter_map(|node| self.best.group_of(&node.id))
                .flat_map(|group| &group.members)
            {
                space.nodes.entry(id.id.clone()).and_modify(|node| Arc::make_mut(node).awaits_recheck = true);
            }
            Ok(())
        })
    }

    /// Why the trial is no better than the best so far, if so.
    fn harm(&self, trial: &Review) -> Option<String> {
        let before = self.left(&self.best);
        let mut after = self.left(trial);
        // What a layer finds once it can run at all, as when the app starts at last, is no harm of this patch.
        let could_be_seen = |node: &Node| {
            let is_of_the_site =
                !matches!(Layer::of(node), Layer::CodeReview | Layer::Security) && self.input.is_some();
            !is_of_the_site || !matches!(self.best.extent(Layer::of(node)), Extent::Unavailable(_))
        };
        after.retain(|node| could_be_seen(node) || before.iter().any(|known| known.id == node.id));
        let weight = |nodes: &[&Node]| {
            Priority::ALL
                .iter()
                .map(|priority| nodes.iter().filter(|node| node.finding.priority == *priority).count())
                .collect::<Vec<_>>()
        };
        let new: Vec<&str> = after
            .iter()
            .filter(|node| before.iter().all(|known| known.id != node.id))
            .map(|node| node.finding.title.as_str())
            .collect();
        // A finding that is gone only because less was checked is not fixed.
        let has_lost_reach = |layer: &&Layer| match (self.best.extent(**layer), trial.extent(**layer)) {
            (_, Extent::Whole(_)) | (Extent::Unavailable(_), _) => false,
            (Extent::Partial(gaps), Extent::Partial(now)) => !gaps.contains(&now),
            _ => true,
        };
        if weight(&after) > weight(&before) || after.len() > before.len() {
            Some(format!("it made things worse: {}", name_some(&new, 5)))
        } else if let Some(layer) = Layer::ALL.iter().find(has_lost_reach) {
            Some(format!("{layer} could not be checked with it: {}", trial.extent(*layer).detail()))
        } else {
            (after.len() - new.len() == before.len()).then(|| "it fixed nothing".to_owned())
        }
    }

    fn write_patch(&mut self) -> Result<()> {
        let opened = self.run.opened;
        let folder = self.run.workflows.environment.home.data.join("patches");
        let file = folder.join(format!("{}-{}.patch", short_sha(&opened.id.0), short_sha(&self.head.head)));
        crate::home::create_private_folder(&folder)?;
        crate::home::replace_file(&file, self.head.after(&opened.snapshot).patch(&[], 3)?.as_bytes())?;
        let quoted = |path: &std::path::Path| shell_words::quote(&path.to_string_lossy()).into_owned();
        // Below a repository's root, `git apply` would skip paths without a word.
        self.record.how_to_take = Some(match self.run.users_folder() {
            Some(project) if self.input.is_some() => {
                format!("patch -p1 --binary -d {} -i {}", quoted(&project), quoted(&file))
            }
            Some(root) => format!("git -C {} apply {}", quoted(&root), quoted(&file)),
            None => format!("git -C \"$(git rev-parse --show-toplevel)\" apply {}", quoted(&file)),
        });
        self.record.patch = Some(file);
        Ok(())
    }
}

impl Job for Fixing<'_> {
    type Task = Vec<NodeId>;

    fn find(&mut self, _: &Snapshot, pass: usize) -> Result<Vec<Self::Task>> {
        let left: Vec<NodeId> =
            self.left(&self.best).into_iter().take(MAX_PER_ROUND).map(|node| node.id.clone()).collect();
        if left.is_empty() || self.has_stopped || pass > ROUNDS + 1 {
            return Ok(Vec::new());
        } else if let Err(error) = self.run.model_for(Worker::Fixer) {
            return self.note(false, error.to_string()).map(|()| Vec::new());
        }
        self.record.rounds = pass.min(ROUNDS);
        self.record.escalated = pass > ROUNDS;
        Ok(if pass > ROUNDS { left.into_iter().take(MAX_ESCALATED).map(|id| vec![id]).collect() } else { vec![left] })
    }

    fn propose(&mut self, head: &Snapshot, tasks: Vec<Self::Task>) -> Result<Vec<Patch>> {
        let run = self.run;
        let worker = if self.record.escalated { Worker::Escalation } else { Worker::Fixer };
        let model = run.model_for(worker)?;
        let start = Arc::new(run.host_at(head)?);
        let earlier: String = self.record.attempts.iter().map(|attempt| format!("- {attempt}\n")).collect();
        let stage =
            if self.record.escalated { "escalation".to_owned() } else { format!("round {}", self.record.rounds) };
        run.say(format!("fixing, {stage}: {}", count(tasks.iter().map(Vec::len).sum(), "finding")));
        let work = tasks.iter().map(async |ids| {
            let findings: String = ids.iter().filter_map(|id| self.best.node(id)).map(describe).collect();
            let host = WorkHost::new(&start, None);
            let assignment = worker
                .assignment(&[("findings", &findings), ("earlier-attempts", &earlier)], run.attempt(Worker::Fixer));
            let ending = host.converse(&model, &assignment).await;
            (ending, host.output().bench.snapshot.patch(&[], 3))
        });
        let mut patches = Vec::new();
        for (task, (ending, diff)) in run.block_on(futures_util::future::join_all(work))?.into_iter().enumerate() {
            let alone = if self.record.escalated { self.best.node(&tasks[task][0]) } else { None };
            let about = alone.map(|node| format!(" for “{}”", node.finding.title)).unwrap_or_default();
            match (ending, diff?) {
                (Err(stop), _) => {
                    self.has_stopped |= !matches!(stop, Stop::FellShort(_));
                    self.note(false, format!("the fixer stopped{about}: {}", stop.error()))?;
                }
                (Ok(summary), diff) if diff.is_empty() => {
                    self.note(false, format!("the fixer changed nothing{about}. {summary}"))?
                }
                (Ok(message), diff) => patches.push(Patch { task, diff, message }),
            }
        }
        Ok(patches)
    }

    fn check(&mut self, patched: &Snapshot, patch: &Patch) -> Result<Option<Setback>> {
        if let Some(ran) = self.run.build(patched)?.filter(|ran| !ran.passed())
            && self.run.build(&self.head)?.is_some_and(|before| before.passed())
        {
            return Ok(Some(Setback::Worse(format!("it broke the build:\n{}", last_lines(&ran.output, 20)))));
        }
        self.run.say("checking the fix");
        let trial = self.try_out(patched)?;
        if let Some(harm) = self.harm(&trial) {
            return Ok(Some(Setback::Worse(harm)));
        }
        let left = self.left(&trial);
        self.record.fixed = self.wanted.iter().filter(|id| left.iter().all(|node| node.id != **id)).cloned().collect();
        self.record.uncovered =
            left.iter().filter(|node| !self.wanted.contains(&node.id)).map(|node| (*node).clone()).collect();
        let outcome = format!("{} fixed, {} left. {}", self.record.fixed.len(), left.len(), patch.message);
        self.best = Arc::clone(&trial);
        self.head = patched.clone();
        self.write_patch()?;
        self.note(true, outcome).map(|()| None)
    }

    fn set_back(&mut self, _: &Patch, setback: Setback) -> Result<()> {
        self.note(false, setback.into_reason())
    }
}
