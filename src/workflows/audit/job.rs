//! The audit as a job of the repair loop. Each step is stored before the next, so a killed run goes on where it was.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::StreamExt;

use super::manifest::{Group, Inventory, version};
use super::reviewing;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::panel::Stop;
use crate::panel::work::{PatchRuling, Worker};
use crate::review::{Act, Actor, Audit, ClusterState, NodeId, SpaceKind, Stage};
use crate::text::{count, last_lines, short_sha};
use crate::tools::SpaceHost;
use crate::workflows::Run;
use crate::workflows::fix_loop::{Job, Patch, Setback};
use crate::workflows::workers::{WorkHost, describe};

const AT_ONCE: usize = 4;
/// Patches that keep leading to more patches must end somewhere. The next run goes on.
const MAX_PASSES: usize = 10;
const MAX_SENDINGS_BACK: usize = 3;
/// Lines of code on either side of each edit that the judge is shown.
const JUDGES_CONTEXT: usize = 15;

pub enum Task {
    /// With the number of the cluster that returns, if one does.
    Review(Group, Option<usize>),
    /// An earlier run's patch.
    Resume(usize),
}

pub struct Auditing<'a> {
    pub run: &'a Run<'a>,
    pub audit: Audit,
    pub window: usize,
    pub has_built_the_tip: bool,
    fix: bool,
    /// The space's tokens at which this run has spent its budget.
    limit: u64,
    /// Each time that a cluster was sent back in this run.
    sent_back: Vec<usize>,
    /// Files on which the model fell short in this run.
    given_up: HashSet<String>,
    is_halted: bool,
}

impl<'a> Auditing<'a> {
    pub fn new(run: &'a Run<'a>, audit: Audit, fix: bool, limit: u64) -> Self {
        let (sent_back, given_up) = Default::default();
        Self { run, audit, window: 0, has_built_the_tip: false, fix, limit, sent_back, given_up, is_halted: false }
    }

    pub fn save(&self) -> Result<()> {
        self.run.store("the audit went on", |space| {
            space.kind = Arc::new(SpaceKind::Audit(self.audit.clone()));
            Ok(())
        })
    }

    pub fn enter(&mut self, stage: Stage, activity: &str) -> Result<()> {
        self.audit.stage = Some(stage);
        self.save().map(|()| self.run.say(format!("pass {}: {activity}", self.audit.pass)))
    }

    fn host(&self, head: &Snapshot) -> Result<Arc<SpaceHost>> {
        let spent = Error::new("the audit's budget is spent", "Run it again to go on, or raise `budget.audit_tokens`.");
        Ok(Arc::new(SpaceHost { limits: vec![(self.limit, spent)], ..self.run.host_at(head)? }))
    }

    fn note_stop(&mut self, stop: &Stop) {
        self.audit.stopped = Some(crate::redact::mask(&stop.error().to_string()).into_owned());
        self.is_halted |= !matches!(stop, Stop::FellShort(_));
    }

    /// A cluster whose findings the person has closed needs no patch.
    fn withdraw_closed(&mut self) {
        let review = self.run.space.review();
        let Audit { clusters, clean, .. } = &mut self.audit;
        let is_closed = |id: &NodeId| review.status_of(id).is_some_and(|status| !status.is_live());
        for cluster in clusters.iter_mut().filter(|cluster| !cluster.is_settled() && !cluster.findings.is_empty()) {
            if cluster.findings.iter().all(is_closed) {
                cluster.state = ClusterState::Withdrawn;
                clean.extend(cluster.read.iter().cloned());
            }
        }
    }

    fn patch_of(&self, task: usize) -> Patch {
        let cluster = &self.audit.clusters[task];
        let rest = cluster.rationale.split_once('\n').map_or("", |(_, rest)| rest.trim());
        Patch {
            task,
            diff: cluster.patch.exact.clone(),
            message: format!("{}\n\n{rest}", cluster.title).trim().to_owned(),
        }
    }
}

impl Job for Auditing<'_> {
    type Task = Task;

    fn find(&mut self, head: &Snapshot, pass: usize) -> Result<Vec<Task>> {
        self.audit.stage = Some(Stage::Enumerate);
        self.save().map(|()| self.run.say("enumerating"))?;
        let inventory =
            Inventory::take(self.run.workflows, self.run.opened, head, &self.run.space.review().space.change)?;
        self.audit.manifest = inventory.manifest.clone();
        self.window = inventory.window;
        self.withdraw_closed();
        let open = || self.audit.clusters.iter().enumerate().filter(|(_, cluster)| !cluster.is_settled());
        let returning = open().filter_map(|(number, cluster)| match cluster.state {
            _ if cluster.is_blocked() || cluster.files.iter().any(|path| self.given_up.contains(path)) => None,
            ClusterState::Proposed => (pass == 1).then_some(Task::Resume(number)),
            ClusterState::Authorized => self.fix.then_some(Task::Resume(number)),
            ClusterState::Unpatched => None,
            _ if self.sent_back.iter().filter(|sent| **sent == number).count() >= MAX_SENDINGS_BACK => None,
            _ => Some(Task::Review(
                Group { title: cluster.title.clone(), files: cluster.files.clone(), bytes: 0 },
                Some(number),
            )),
        });
        let claimed: HashSet<&str> =
            open().flat_map(|(_, cluster)| &cluster.files).chain(&self.given_up).map(String::as_str).collect();
        let fresh = inventory.groups(|path, key| !self.audit.clean.contains(key) && !claimed.contains(path));
        let tasks: Vec<Task> = returning.chain(fresh.into_iter().map(|group| Task::Review(group, None))).collect();
        if tasks.is_empty() || self.is_halted {
            return Ok(Vec::new());
        }
        let endless = || Error::new(format!("{MAX_PASSES} passes still proposed patches"), "Run it again to go on.");
        let lack = self.run.model_for(Worker::Auditor).and(self.run.model_for(Worker::Arbiter)).err();
        if let Some(error) = lack.or((pass > MAX_PASSES).then(endless)) {
            self.audit.stopped = Some(error.to_string());
            return Ok(Vec::new());
        }
        self.audit.pass += 1;
        Ok(tasks)
    }

    fn propose(&mut self, head: &Snapshot, tasks: Vec<Task>) -> Result<Vec<Patch>> {
        let run = self.run;
        let host = self.host(head)?;
        let mut numbers = Vec::new();
        let mut reviews = Vec::new();
        for task in tasks {
            match task {
                Task::Resume(number) => numbers.push(number),
                Task::Review(group, earlier) => {
                    let assignments =
                        self.assignments(head, &group, earlier.map(|number| &self.audit.clusters[number]))?;
                    reviews.push((group, earlier, assignments));
                }
            }
        }
        let model = run.model_for(Worker::Auditor)?;
        let total = reviews.len();
        self.enter(Stage::Review, &format!("reviewing {}", count(total, "cluster")))?;
        let review = async |(group, earlier, assignments): (Group, _, Vec<_>)| {
            (reviewing::review(&model, &host, &assignments).await, group, earlier)
        };
        let mut results = futures_util::stream::iter(reviews).map(review).buffer_unordered(AT_ONCE).enumerate();
        let mut has_fallen_short = false;
        while let Some((done, (result, group, earlier))) = run.block_on(results.next())? {
            match result {
                Ok(handed_in) => numbers.extend(self.take_in(head, group, earlier, handed_in)?),
                Err(stop) => {
                    self.note_stop(&stop);
                    self.given_up.extend(group.files);
                    has_fallen_short |= matches!(stop, Stop::FellShort(_));
                    // With the budget spent, the rest stop by themselves once their paid turns are stored.
                    if matches!(stop, Stop::Failed(_)) {
                        break;
                    }
                }
            }
            run.say(format!("pass {}: reviewed {} of {}", self.audit.pass, done + 1, count(total, "cluster")));
        }
        self.audit.attempt += u32::from(has_fallen_short);
        numbers.sort_by_key(|number| &self.audit.clusters[*number].files);
        Ok(numbers.into_iter().map(|number| self.patch_of(number)).collect())
    }

    fn judge(&mut self, head: &Snapshot, patched: &Snapshot, patch: &Patch) -> Result<Option<Setback>> {
        let run = self.run;
        let cluster = self.audit.clusters[patch.task].clone();
        if cluster.state == ClusterState::Authorized {
            return Ok(None);
        }
        self.enter(Stage::Judge, &format!("judging “{}”", cluster.title))?;
        let review = run.space.review();
        let leads =
            review.groups.iter().filter(|group| group.members.iter().any(|node| cluster.findings.contains(&node.id)));
        let findings: String = leads.take(10).map(|group| describe(group.lead())).collect();
        let in_context = crate::workflows::workbench::edits(&patched.after(head), &[], JUDGES_CONTEXT)?.shown;
        let warnings = cluster.warnings.join("\n");
        let related = self.related_code(&patched.after(head))?;
        let material = [
            ("patch", in_context.as_str()),
            ("callers-and-definitions", &related),
            ("rationale", &cluster.rationale),
            ("findings", &findings),
            ("warnings", &warnings),
        ];
        let host = WorkHost::new(&self.host(head)?, None);
        let assignment = Worker::Arbiter.assignment(&material, self.audit.attempt);
        let ending = run.block_on(host.converse(&run.model_for(Worker::Arbiter)?, &assignment))?;
        let silent = || Stop::FellShort(Error::new("the judge gave no ruling", "Run it again."));
        let ruling = match ending.and_then(|_| host.output().ruling.clone().ok_or_else(silent)) {
            Ok(ruling) => ruling,
            Err(stop) => {
                self.note_stop(&stop);
                self.audit.attempt += u32::from(matches!(stop, Stop::FellShort(_)));
                return Ok(Some(Setback::Unjudged));
            }
        };
        let reason = crate::redact::mask(ruling.reason.trim()).into_owned();
        match ruling.ruling {
            PatchRuling::Reject => Ok(Some(Setback::Rejected(reason))),
            PatchRuling::SendBack => Ok(Some(Setback::SentBack(reason))),
            PatchRuling::Authorize => {
                self.audit.clusters[patch.task].rule(ClusterState::Authorized, reason);
                self.save().map(|()| None)
            }
        }
    }

    fn applies(&self) -> bool {
        self.fix
    }

    /// A build that was red before cannot tell against the patch.
    fn check(&mut self, patched: &Snapshot, patch: &Patch) -> Result<Option<Setback>> {
        self.enter(Stage::Build, "applying a patch")?;
        let ran = self.run.build(patched)?;
        let tip = self.audit.tip.clone();
        if let Some(ran) = ran.as_ref().filter(|ran| !ran.passed()) {
            if !std::mem::replace(&mut self.has_built_the_tip, true) {
                self.audit.build = self.run.build(&patched.at(&tip.commit))?.map(|ran| (tip.tree, ran));
            }
            if self.audit.build.as_ref().is_some_and(|(_, before)| before.passed()) {
                return Ok(Some(Setback::Worse(format!("it was taken back:\n{}", last_lines(&ran.output, 20)))));
            }
        }
        self.audit.tip = version(patched)?;
        self.has_built_the_tip = true;
        self.audit.build = ran.map(|ran| (self.audit.tip.tree.clone(), ran));
        self.audit.clusters[patch.task].state = ClusterState::Applied;
        self.audit.commits += 1;
        let branch =
            self.audit.branch.get_or_insert_with(|| format!("quorate/audit-{}", short_sha(&patched.head))).clone();
        self.save()?;
        patched.offer_as(&branch)?;
        self.run
            .space
            .log(Actor::Quorate, Act::AppliedFix, &format!("{} on {branch}", short_sha(&patched.head)))
            .map(|()| None)
    }

    fn set_back(&mut self, patch: &Patch, setback: Setback) -> Result<()> {
        let state = match setback {
            Setback::Unjudged => return self.save(),
            Setback::Rejected(_) => ClusterState::Rejected,
            Setback::Worse(_) => ClusterState::Broke,
            Setback::SentBack(_) => ClusterState::SentBack,
            Setback::DoesNotFit => ClusterState::Collided,
        };
        self.sent_back.extend(matches!(state, ClusterState::SentBack | ClusterState::Collided).then_some(patch.task));
        self.audit.clusters[patch.task].rule(state, setback.into_reason());
        self.save()
    }
}
