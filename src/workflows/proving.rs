//! A test for a finding: a model writes it, the person reads it, and Quorate runs it without the fix and with it.

use std::sync::Arc;

use super::Run;
use super::commands::Place;
use super::workers::{WorkHost, describe};
use crate::error::{Error, Result};
use crate::git::Renames;
use crate::panel::Stop;
use crate::panel::work::Worker;
use crate::review::{Group, NodeId, Proof};
use crate::startup::{self, Project};

impl Run<'_> {
    fn group(&self, id: &NodeId) -> Result<Group> {
        let group = self.space.review().group_of(id).cloned();
        let group =
            group.ok_or_else(|| Error::new(format!("this change has no finding `{id}`"), "Name its target too."))?;
        let minor = || Error::new("only a P0 or P1 carries a proof", "Raise its priority first.");
        Some(group).filter(|group| group.lead().finding.priority.is_severe()).ok_or_else(minor)
    }

    fn keep_proof(&self, group: &Group, proof: Proof) -> Result<()> {
        self.store(proof.outcome(), |space| {
            for member in &group.members {
                let own = (member.id == group.lead().id).then(|| Box::new(proof.clone()));
                space.nodes.entry(member.id.clone()).and_modify(|node| Arc::make_mut(node).proof = own);
            }
            Ok(())
        })
    }

    pub(super) fn write_proof(&self, id: &NodeId) -> Result<()> {
        let group = self.group(id)?;
        let model = self.model_for(Worker::Prover)?;
        self.say(format!("writing a test for {id}"));
        let host = WorkHost::new(&Arc::new(self.host_at(&self.writable()?)?), None);
        let earlier = group.proof().map(ToString::to_string).unwrap_or_default();
        let tests = startup::test_commands(&Project::of(&self.opened.snapshot)?);
        let material =
            [("finding", &*describe(group.lead())), ("earlier-attempt", &earlier), ("test-commands", &tests)];
        let assignment = Worker::Prover.assignment(&material, self.attempt(Worker::Prover));
        let no_proof = |why: String| {
            self.note_shortfall(Worker::Prover)?;
            Err(Error::new(format!("the prover {why}"), "Try again; `quorate log --stream prover` has what it did."))
        };
        let summary = match self.block_on(host.converse(&model, &assignment))? {
            Ok(summary) => summary,
            Err(Stop::FellShort(error)) => return no_proof(format!("stopped: {}", error.cause)),
            Err(stop) => return Err(stop.error().clone()),
        };
        let output = host.output().clone();
        let Some(submitted) = output.proof else { return no_proof(format!("wrote no test. {summary}")) };
        let edits = output.bench.snapshot;
        let test_path = submitted.test_path.trim_start_matches("./");
        let entries = edits.entries(Renames::Skip)?;
        let (test, fix): (Vec<&str>, Vec<&str>) =
            entries.iter().map(|entry| entry.path.as_str()).partition(|path| *path == test_path);
        if test.is_empty() || fix.is_empty() {
            return no_proof(format!("did not write both a test and, in other files, a fix. {summary}"));
        }
        let test = crate::workflows::workbench::edits(&edits, &test, 3)?;
        let fix = crate::workflows::workbench::edits(&edits, &fix, 3)?;
        self.keep_proof(&group, Proof { test, fix, command: submitted.command.trim().to_owned(), runs: None })
    }

    pub(super) fn run_proof(&self, id: &NodeId) -> Result<()> {
        let group = self.group(id)?;
        let proof =
            group.proof().ok_or_else(|| Error::new("that finding has no test for this commit", "Have one written."))?;
        let with_test = self.writable()?.with_patch(&proof.test.exact, "The test")?;
        let run = |head, how: &str| {
            let (sandbox, _) = self.sandbox(&self.workflows.for_proof(proof), head, Place::Fresh)?;
            self.say(format!("running the test {how} the fix"));
            sandbox.run(&proof.command, &self.options.cancel).map(|(ran, _)| ran)
        };
        let with_fix = with_test.with_patch(&proof.fix.exact, "The fix")?;
        // The fix goes first. A command that fails once and then passes on what it left behind would otherwise count.
        let fixed = run(&with_fix, "with")?;
        let head = run(&with_test, "without")?;
        self.keep_proof(&group, Proof { runs: Some([head, fixed]), ..proof.clone() })
    }
}
