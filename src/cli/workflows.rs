//! `quorate verify`, `audit`, `repair` and `prove`.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;

use super::args::{Audit, AuditStatus, Format, Output, Verify};
use super::exit_codes::NOT_CLEAR;
use super::output::{announce, on_screen, print_review};
use super::{console, progress, record};
use crate::app::App;
use crate::error::{Error, Result};
use crate::git::{LocalTarget, Target};
use crate::render::json;
use crate::render::record::Block;
use crate::review::{AxisResult, Badge, Layer, Retry, Review, VerifyInput};
use crate::space::{Opened, SpaceHandle};
use crate::text::{count, terminal};
use crate::tui;
use crate::workflows::{Permission, RunOptions, Workflow};

/// Those of the guard's questions to which the person says yes. With nobody to ask, that is none.
pub fn ask_consent(
    app: &App,
    opened: &Opened,
    space: &SpaceHandle,
    workflow: &Workflow,
    yes: bool,
) -> Result<Vec<Permission>> {
    let mut granted = Vec::new();
    let can_answer = yes || std::io::stdin().is_terminal();
    let questions = if can_answer { app.workflows().questions(opened, space, workflow) } else { Vec::new() };
    for permission in questions {
        let subject: String = permission.subject.lines().map(|line| format!("\n    {line}")).collect();
        console::note(&format!("{}{subject}{}", permission.question, if yes { "\nYes, by --yes." } else { "" }));
        granted.extend((yes || console::agrees("Go ahead?")?).then_some(permission));
    }
    Ok(granted)
}

/// Runs with progress on standard error.
pub fn run(app: &App, opened: &Opened, space: &SpaceHandle, options: &RunOptions) -> Result<Arc<Review>> {
    // Without a watch, only another process's progress would go unreported.
    let _watch = space.listen(progress::reporter(&opened.snapshot.head));
    app.workflows().review(opened, space, options)?;
    Ok(space.review())
}

fn print(blocks: &[Block], json: impl FnOnce() -> serde_json::Value, output: Output) -> Result<()> {
    match output {
        Output { json: true, .. } => console::print(&terminal::json(&json())),
        Output { format: Format::Md, .. } => console::print(&record::as_markdown(blocks)),
        _ => console::print(&record::text(blocks)),
    }
}

fn show(app: &Arc<App>, target: Target, opened: Opened, options: RunOptions) -> Result<u8> {
    let look = tui::Look::of(app)?;
    on_screen(|| tui::run(app, target, opened, options, &look))
}

pub fn verify(app: &Arc<App>, arguments: Verify) -> Result<u8> {
    let target = Target::Local(LocalTarget::Project(arguments.folder.clone()));
    let opened = app.targets().open(&target)?;
    let space = app.spaces().space(&opened.id)?;
    let plan = arguments.plan.map(|plan| app.environment.folder.join(plan));
    let workflow = Workflow::Verify {
        input: VerifyInput { url: arguments.url, plan, origins: arguments.allow_origin },
        fix: arguments.fix,
    };
    let granted = ask_consent(app, &opened, &space, &workflow, arguments.yes)?;
    let options =
        RunOptions { level: arguments.level, retry: Retry::Unfinished, workflow, granted, ..RunOptions::default() };
    if arguments.open {
        return show(app, target, opened, options);
    }
    let review = run(app, &opened, &space, &options)?;
    match arguments.output.format {
        Format::Sarif => print_review(&review, arguments.output)?,
        _ => print(&crate::render::record::of(&review), || json::verification(&review), arguments.output)?,
    }
    let left = review.outcomes().filter(|(_, is_fixed)| !is_fixed).count();
    if left > 0 && !arguments.output.json {
        let target = shell_words::quote(&format!("verify:{}", arguments.folder.display())).into_owned();
        console::note(&terminal::line(&format!("{} left. To triage: quorate open {target}", count(left, "finding"))));
    }
    let mut lacking = arguments.require;
    lacking.retain(|layer| review.extent(*layer).result() != AxisResult::Pass);
    for layer in lacking.iter() {
        console::note(&format!("{layer} is required, and did not run in full."));
    }
    // A patch that makes the app start was verified on the running app.
    let is_about_starting = |rule: &str| ["start", "build"].iter().any(|name| rule == Layer::Browser.rule(name));
    let starts_with_patch =
        review.outcomes().any(|(node, is_fixed)| is_fixed && node.rule.as_deref().is_some_and(is_about_starting));
    let is_exercised = review.space.verification().is_some_and(|record| record.reach.is_exercised);
    let was_not_tried = !is_exercised && !starts_with_patch;
    if was_not_tried && left == 0 {
        console::note("Nothing was found, but the app was not tried in a browser, or not far enough.");
    }
    Ok(if left > 0 || was_not_tried || !lacking.is_empty() { NOT_CLEAR } else { 0 })
}

fn whole(folder: &Path) -> Target {
    Target::Local(LocalTarget::Whole(folder.to_owned()))
}

/// Looks at the folder anew, so that the badge is that of what it holds at this moment.
fn report_audit(app: &App, folder: &Path, output: Output, is_brief: bool) -> Result<u8> {
    let opened = app.targets().open(&whole(folder))?;
    let review = app.spaces().space(&opened.id)?.review();
    let tree = opened.snapshot.tree()?;
    let audit = review.space.audit().cloned().unwrap_or_default();
    let blocks = if is_brief {
        crate::render::record::badge(&audit, &tree)
    } else {
        crate::render::record::audit(&review, &audit, &tree)
    };
    match output.format {
        Format::Sarif => print_review(&review, output)?,
        _ => print(&blocks, || json::audit(&review, &audit, &tree), output)?,
    }
    Ok(if audit.badge(&tree).0 == Badge::Ready { 0 } else { NOT_CLEAR })
}

pub fn audit(app: &Arc<App>, arguments: Audit) -> Result<u8> {
    if let Some(AuditStatus::Status { folder, output }) = arguments.status {
        return report_audit(app, &folder, output, true);
    }
    let opened = app.targets().open(&whole(&arguments.folder))?;
    let space = app.spaces().space(&opened.id)?;
    let estimate = app.workflows().estimate(&opened, &space)?;
    let budget = arguments.budget.unwrap_or(app.config.budget.audit_tokens);
    let cost = format!(
        "{}.\nDue: {} in {}, about {}k tokens on the mid tier, and about 5k on the top for each patch. The budget is {}k.",
        crate::render::record::manifest(&estimate.manifest),
        count(estimate.due, "file"),
        count(estimate.clusters, "cluster"),
        estimate.tokens.div_ceil(1000),
        budget / 1000,
    );
    if arguments.estimate {
        return print(&[Block::Prose(cost)], || json::estimate(&estimate), arguments.output).map(|()| 0);
    }
    console::note(&cost);
    let must_ask = estimate.due > 0 && app.models().has_model() && !arguments.yes && std::io::stdin().is_terminal();
    if must_ask && !console::agrees("Start?")? {
        return Err(Error::new("the audit was not started", "--budget limits what one run spends."));
    }
    let workflow = Workflow::Audit { fix: arguments.fix, budget: arguments.budget };
    let granted = ask_consent(app, &opened, &space, &workflow, arguments.yes)?;
    let options = RunOptions { workflow, granted, ..RunOptions::default() };
    if arguments.open {
        return show(app, whole(&arguments.folder), opened, options);
    }
    run(app, &opened, &space, &options)?;
    report_audit(app, &arguments.folder, arguments.output, false)
}

fn on_a_review(app: &App, opened: &Opened, workflow: Workflow, yes: bool) -> Result<Arc<Review>> {
    let space = app.spaces().space(&opened.id)?;
    let granted = ask_consent(app, opened, &space, &workflow, yes)?;
    run(app, opened, &space, &RunOptions { workflow, granted, ..RunOptions::default() })
}

pub fn repair(app: &App, target: &Target, yes: bool) -> Result<u8> {
    let review = on_a_review(app, &app.targets().open(announce(target))?, Workflow::Repair, yes)?;
    console::print(&record::text(&crate::render::record::of(&review))).map(|()| 0)
}

/// A test that has not been run yet is not written again.
pub fn prove(app: &App, id: &str, target: &Target, yes: bool) -> Result<u8> {
    let (id, space) = app.spaces().find_node(id)?;
    let opened = app.targets().open(announce(target))?;
    let known = space.review();
    if known.space.id != opened.id {
        return Err(Error::new(
            format!("{id} is a finding of {}", known.space.meta.label),
            "Name that target after the id.",
        ));
    }
    let is_waiting = known.group_of(&id).and_then(|group| group.proof()).is_some_and(|proof| proof.runs.is_none());
    if !is_waiting || known.space.meta.round.head != opened.snapshot.head {
        on_a_review(app, &opened, Workflow::WriteProof(id.clone()), yes)?;
    }
    let review = on_a_review(app, &opened, Workflow::RunProof(id.clone()), yes)?;
    let proof = review.group_of(&id).and_then(|group| group.proof()).map(ToString::to_string).unwrap_or_default();
    console::print(&format!("{id}: {proof}")).map(|()| 0)
}
