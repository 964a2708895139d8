//! The world as a worker sees it: a copy of the files of its own, and a output for what it hands in.

use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::{mpsc, oneshot};

use super::{Run, Workbench};
use crate::analysis::Outline;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::locking::locked;
use crate::panel::tools::ToolCall;
use crate::panel::work::{ReportPromise, RuleOnPatch, SubmitProof, Worker};
use crate::panel::{self, Answer, Assignment, Host, Model, Progress, Role, Stop};
use crate::redact;
use crate::review::{Actor, Finding, Kind, Node, Priority, Reviewer};
use crate::space::{Evidence, Validator};
use crate::tools::{Reader, SpaceHost};

pub type BrowserCall = (ToolCall, oneshot::Sender<Result<String, String>>);

#[derive(Clone)]
pub struct WorkerOutput {
    pub bench: Workbench,
    pub nodes: Vec<Node>,
    pub promises: Vec<ReportPromise>,
    pub proof: Option<SubmitProof>,
    pub ruling: Option<RuleOnPatch>,
}

pub struct WorkHost {
    /// At the commit where the work starts.
    start: Arc<SpaceHost>,
    output: Mutex<WorkerOutput>,
    browser: Option<mpsc::UnboundedSender<BrowserCall>>,
}

pub fn reviewer(worker: Worker) -> Reviewer {
    Reviewer::Outside(worker.name().to_owned())
}

impl Run<'_> {
    pub(super) fn model_for(&self, worker: Worker) -> Result<Model> {
        let none = || Error::new(format!("there is no model to be the {}", worker.name()), "`quorate setup` adds one.");
        let config = if self.workflows.models.is_recorded() {
            None
        } else {
            self.workflows.models.model_config(Role::Worker(worker))
        };
        Model::connect(config.ok_or_else(none)?, self.workflows.environment)
    }

    pub(super) fn attempt(&self, worker: Worker) -> u32 {
        self.watched.review().space.meta.round.shortfalls.get(&reviewer(worker)).copied().unwrap_or_default()
    }

    /// Asking for the same again will then ask the model.
    pub(super) fn note_shortfall(&self, worker: Worker) -> Result<()> {
        self.watched.change(Actor::role(worker.name()), "it fell short", |space, _| {
            *space.meta.round.shortfalls.entry(reviewer(worker)).or_default() += 1;
            Ok(())
        })
    }

    /// `head` must be writable.
    pub(super) fn host_at(&self, head: &Snapshot) -> Result<SpaceHost> {
        self.workflows.pipeline.host(self.watched, &head.after(head))
    }
}

impl WorkHost {
    pub fn new(start: &Arc<SpaceHost>, browser: Option<mpsc::UnboundedSender<BrowserCall>>) -> Arc<Self> {
        let bench = Workbench::on(&start.outline.snapshot);
        let output = WorkerOutput { bench, nodes: Vec::new(), promises: Vec::new(), proof: None, ruling: None };
        Arc::new(Self { start: Arc::clone(start), output: output.into(), browser })
    }

    pub fn output(&self) -> MutexGuard<'_, WorkerOutput> {
        locked(&self.output)
    }

    /// The worker's closing words.
    pub async fn converse(self: &Arc<Self>, model: &Model, assignment: &Assignment) -> Result<String, Stop> {
        let host: Arc<dyn Host> = Arc::clone(self) as _;
        panel::converse(model, &host, assignment).await.map(|summary| redact::mask(summary.trim()).into_owned())
    }

    fn validate(&self, role: Role, finding: Finding) -> Result<Node, String> {
        let review = self.start.space.review();
        let by = Reviewer::Outside(role.name().to_owned());
        Validator::new(&self.start.outline.snapshot, &review.space).validate(by, finding, Evidence::Required)
    }

    fn carry_out(&self, role: Role, call: ToolCall) -> Result<String, String> {
        let mut output = self.output();
        let review = self.start.space.review();
        let outline = Outline::of_files(&output.bench.snapshot);
        let reader = Reader { outline: &outline, space: &review.space };
        match call {
            ToolCall::ReadFile(arguments) => return reader.read(&arguments),
            ToolCall::ListFiles(arguments) => return reader.list(arguments.path.as_deref().unwrap_or_default()),
            ToolCall::Search(arguments) => return reader.search(&arguments.query, arguments.path.as_deref(), |_| true),
            ToolCall::FindSymbol(_) => return self.start.carry_out(None, call).map(|answer| answer.text),
            ToolCall::EditFile(edit) => {
                output.bench.replace(edit.path.trim_start_matches("./"), &edit.old_text, &edit.new_text)?
            }
            ToolCall::WriteFile(file) => {
                output.bench.write(file.path.trim_start_matches("./"), (!file.delete).then_some(&file.content))?
            }
            ToolCall::AddNode(finding) => output.nodes.push(self.validate(role, *finding)?),
            ToolCall::ReportPromise(report) if report.evidence.trim().is_empty() => {
                return Err("Give `evidence`.".to_owned());
            }
            ToolCall::ReportPromise(report) => {
                if !report.kept {
                    let path = report.path.as_deref().ok_or("A broken promise needs a `path`.")?;
                    let line = report.line.unwrap_or(1);
                    self.validate(role, Finding::new(Kind::Ticket, Priority::P2, "promise", 1.0).at(path, line, line))?;
                }
                output.promises.push(report);
            }
            ToolCall::SubmitProof(proof) => output.proof = Some(proof),
            ToolCall::RuleOnPatch(ruling) => output.ruling = Some(ruling),
            call => {
                let (answer, answered) = oneshot::channel();
                if let Some(browser) = &self.browser {
                    _ = browser.send((call, answer));
                }
                return answered
                    .blocking_recv()
                    .unwrap_or_else(|_| Err("There is no browser for you. Go by the source.".to_owned()));
            }
        }
        Ok("Done.".to_owned())
    }
}

impl Host for WorkHost {
    fn call(&self, role: Role, call: ToolCall) -> Result<Answer, String> {
        self.carry_out(role, call).map(Answer::from)
    }

    fn record(&self, role: Role, progress: Progress) -> Result<()> {
        self.start.record(role, progress)
    }

    fn stored_turn(&self, key: &str) -> Option<Vec<u8>> {
        self.start.stored_turn(key)
    }

    fn check_budget(&self) -> Result<()> {
        self.start.check_budget()
    }
}

/// A finding as a worker gets it.
pub fn describe(node: &Node) -> String {
    let finding = &node.finding;
    let hints = [node.replacement(), finding.diff.as_deref(), finding.fix_prompt.as_deref()].into_iter().flatten();
    let hints: String = hints.map(|hint| format!("A proposed fix:\n{}\n", crate::text::prefix(hint, 2000))).collect();
    let place = finding.place().unwrap_or_default();
    let body = crate::text::prefix(&finding.body, 4000);
    format!("{} at {place}: {}\n{body}\n{hints}\n", finding.priority, finding.title)
}
