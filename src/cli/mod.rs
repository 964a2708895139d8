//! The command line: parses, calls the parts of the app and prints. Results go to stdout; progress and errors to stderr.

mod about;
mod agents;
mod args;
mod change;
mod console;
mod exit_codes;
mod finishing;
mod inbox;
mod output;
mod progress;
mod publish;
mod record;
mod report;
mod setup;
mod workflows;

use std::io::{IsTerminal, Read};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;

use self::args::{Arguments, Command, FailOn, Forget, Format, NodeRuling, Output};
use self::exit_codes::{FAILED, NOT_CLEAR};
use self::output::{announce, on_screen, print_review};
use crate::app::App;
use crate::app::demo::Demo;
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::git::Target;
use crate::render::json;
use crate::review::{Decision, Event, Outcome, Retry, Review, Reviewer, Ruling};
use crate::space::{Export, ImportOptions, Triage};
use crate::store::Journal;
use crate::text::{count, terminal};
use crate::workflows::{RunOptions, Workflow};
use crate::{mcp, tui};

const MAX_IMPORT_BYTES: u64 = 256 << 20;

pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    explain_panics_of_the_store(matches!(command, Some(Command::Doctor { .. })));
    ExitCode::from(run(command).unwrap_or_else(|error| {
        tracing::error!(kind = ?error.kind, root_cause = crate::error::root_cause(&error), "{error}");
        console::note(&format!("error: {}\n{}", terminal::line(&error.cause), error.hint));
        FAILED
    }))
}

/// redb trusts its pages, and panics on one that is damaged. Only the doctor goes on after that.
fn explain_panics_of_the_store(goes_on: bool) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        match panic.location().is_some_and(|place| place.file().contains("redb-")) {
            false => report(panic),
            true if goes_on => {}
            true => {
                console::note(&format!("error: the store is damaged\n{}", crate::store::IF_DAMAGED));
                std::process::exit(FAILED.into());
            }
        }
    }));
}

fn run(command: Option<Command>) -> Result<u8> {
    if matches!(command, Some(Command::Supervisor)) {
        return Ok(crate::sandbox::supervise());
    }
    let environment = Environment::of_process()?;
    crate::logging::start(&environment)?;
    let (app, demo) = match &command {
        // These must work when the configuration does not.
        Some(Command::Doctor { json }) => return about::doctor(environment, *json),
        Some(Command::Completions { shell }) => return about::completions(*shell).map(|()| 0),
        Some(Command::Man) => return about::manual().map(|()| 0),
        Some(Command::Setup(arguments)) => return setup::run(&environment, arguments).map(|()| 0),
        Some(Command::Bridge { file }) => return crate::llm::program::bridge::cross(file).map(|()| 0),
        Some(Command::Demo { live, .. }) => Demo::build(environment, *live).map(|(app, demo)| (app, Some(demo)))?,
        _ => (App::new(environment)?, None),
    };
    let app = Arc::new(app);
    let status = command.map_or_else(|| open_inbox(&app), |command| dispatch(&app, command));
    app.close();
    drop(demo);
    status
}

fn dispatch(app: &Arc<App>, command: Command) -> Result<u8> {
    match command {
        Command::Open { change, level, no_model } => {
            return open(app, change.target()?, RunOptions { level, no_model, ..RunOptions::default() });
        }
        Command::Wait { change, timeout } => agents::wait(app, &change.target()?, timeout)?,
        Command::Demo { json: false, .. } if std::io::stdout().is_terminal() => {
            return open(app, Demo::target(), RunOptions::default());
        }
        Command::Demo { json, .. } => print_review(
            &*review(app, &Demo::target(), RunOptions::default(), false)?,
            Output { json, format: Format::Text },
        )?,
        Command::Review { inbox: true, level, output, fail_on, budget, .. } => {
            return inbox::review(app, level, budget, output.json).map(|most_severe| status_of(most_severe, fail_on));
        }
        Command::Review { change, level, no_model, output, fail_on, yes, .. } => {
            let review = review(app, &change.target()?, RunOptions { level, no_model, ..RunOptions::default() }, yes)?;
            print_review(&review, output)?;
            return Ok(status_of(review.verdict.outcome, fail_on));
        }
        Command::Verify(arguments) => return workflows::verify(app, arguments),
        Command::Audit(arguments) => return workflows::audit(app, arguments),
        Command::Repair { change, yes } => return workflows::repair(app, &change.target()?, yes),
        Command::Prove { id, change, yes } => return workflows::prove(app, &id, &change.target()?, yes),
        Command::Export { change, file } => {
            let export = terminal::json(&Export::of(&app.targets().stored(&change.target()?)?.review()));
            if file == Path::new("-") {
                console::print(&export)
            } else {
                std::fs::write(&file, crate::redact::mask_known(&export).into_owned() + "\n").at_path("write", &file)
            }?
        }
        Command::Log { all: true, .. } => console::print(&report::audit_trail(&app.spaces().audit_trail()?))?,
        Command::Show { change, output } => print_review(&app.targets().stored(&change.target()?)?.review(), output)?,
        Command::Import { change, file, reviewer, folder } => {
            return import(app, &change.target()?, &file, reviewer.as_deref(), folder.as_deref());
        }
        Command::Node { ruling, id, reason } => rule(app, ruling, &id, reason)?,
        Command::Waive { seat, change } => {
            let space = app.targets().stored(&change.target()?)?;
            space.triage(Triage::Waive(Some(seat.into())))?;
            console::print(&report::verdict(&space.review()))?;
        }
        Command::Publish(arguments) => publish::run(app, &arguments)?,
        Command::Approve(arguments) => publish::own_review(app, &arguments, Event::Approve)?,
        Command::Comment(arguments) => publish::own_review(app, &arguments, Event::Comment)?,
        Command::RequestChanges(arguments) => publish::own_review(app, &arguments, Event::RequestChanges)?,
        Command::Merge(arguments) => finishing::merge(app, &arguments)?,
        Command::Checkout(arguments) => finishing::check_out(app, &arguments)?,
        Command::RerunChecks(arguments) => finishing::rerun_checks(app, &arguments)?,
        Command::Browse(arguments) => finishing::browse(app, &arguments)?,
        Command::Log { change, stream, .. } => {
            let journal = stream.map_or(Journal::Log, Journal::Stream);
            console::print(&report::journal(&app.targets().stored(&change.target()?)?.journal(&journal)?))?;
        }
        Command::Memory { forget: Some(Forget::Forget { id, .. }), .. } => {
            console::print(&format!(
                "Forgot {}.",
                count(
                    app.spaces().forget(id.as_deref(), app.targets().current_repository_name().as_deref())?,
                    "dismissal"
                )
            ))?;
        }
        Command::Memory { json: true, .. } => console::print(&terminal::json(&json::dismissals(
            &app.spaces().dismissals(app.targets().current_repository_name().as_deref())?,
        )))?,
        Command::Memory { .. } => console::print(&report::dismissals(
            &app.spaces().dismissals(app.targets().current_repository_name().as_deref())?,
        ))?,
        Command::Mcp { reviewer } => mcp::serve(app, outside_reviewer(&reviewer)?)?,
        Command::Setup(_)
        | Command::Bridge { .. }
        | Command::Supervisor
        | Command::Doctor { .. }
        | Command::Completions { .. }
        | Command::Man => unreachable!("these run without an app"),
    }
    Ok(0)
}

fn status_of(outcome: Outcome, fail_on: Option<FailOn>) -> u8 {
    let limit = fail_on.map(|limit| if matches!(limit, FailOn::Hold) { Outcome::Hold } else { Outcome::Block });
    if limit.is_some_and(|limit| outcome >= limit) { NOT_CLEAR } else { 0 }
}

fn open_inbox(app: &Arc<App>) -> Result<u8> {
    let look = tui::Look::of(app)?;
    on_screen(|| tui::run_inbox(app, &look))
}

fn open(app: &Arc<App>, target: Target, options: RunOptions) -> Result<u8> {
    let look = tui::Look::of(app)?;
    let opened = app.targets().open_to_read(announce(&target))?;
    on_screen(|| tui::run(app, target, opened, options, &look))
}

fn review(app: &App, target: &Target, options: RunOptions, yes: bool) -> Result<Arc<Review>> {
    let opened = app.targets().open(announce(target))?;
    let space = app.spaces().space(&opened.id)?;
    if options.no_model {
        console::note("Only the built-in checks run.");
    } else if app.models().is_recorded() {
        console::note("The checks run live; the seats replay a recorded conversation.");
    } else if !app.models().has_model() {
        console::note("No model is set up, so only the built-in checks run. `quorate setup` adds the panel.");
    }
    let granted = workflows::ask_consent(app, &opened, &space, &Workflow::Review, yes)?;
    workflows::run(app, &opened, &space, &RunOptions { retry: Retry::Unfinished, granted, ..options })
}

fn outside_reviewer(name: &str) -> Result<Reviewer> {
    Reviewer::outside(name).map_err(|cause| Error::new(cause, "Choose another name."))
}

fn import(app: &App, target: &Target, file: &Path, reviewer: Option<&str>, folder: Option<&str>) -> Result<u8> {
    let reviewer = reviewer.map(outside_reviewer).transpose()?;
    let source: Box<dyn Read> = if file == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(file).at_path("read", file)?)
    };
    let mut rows = Vec::new();
    if source.take(MAX_IMPORT_BYTES + 1).read_to_end(&mut rows).at_path("read", file)? as u64 > MAX_IMPORT_BYTES {
        return Err(Error::new(
            format!("{} is over {} MiB", file.display(), MAX_IMPORT_BYTES >> 20),
            "Import it in parts.",
        ));
    }
    let opened = app.targets().open(announce(target))?;
    let space = app.spaces().space(&opened.id)?;
    let name = if file == Path::new("-") { "standard input".into() } else { file.to_string_lossy() };
    let options = ImportOptions { environment: &app.environment, name: &name, reviewer: reviewer.as_ref(), folder };
    let imported = crate::space::import(&opened, &space, &rows, options, || app.pipeline().prepare(&opened, &space))?;
    for problem in imported.warnings.iter().chain(&imported.problems) {
        console::note(&terminal::line(&format!("{}, {problem}", file.display())));
    }
    let left_out = [(imported.already_there, "already there"), (imported.elsewhere, "not on changed lines")];
    let known: String =
        left_out.iter().filter(|(number, _)| *number > 0).map(|(number, why)| format!("; {number} {why}")).collect();
    let outcome = if imported.was_empty {
        format!("{} is empty, so nothing was imported. Check that its tool ran to the end.", terminal::line(&name))
    } else {
        format!("Imported {}{known}.", count(imported.added, "finding"))
    };
    console::print(&format!("{outcome}\n{}", report::verdict(&space.review())))?;
    let failures = imported.failures();
    if !failures.is_empty() {
        return Err(Error::new(
            failures.join("; "),
            "Run the tool again and import its report, or use `quorate waive`.",
        ));
    }
    match imported.problems.len() {
        0 => Ok(0),
        bad => Err(Error::new(
            format!("{} left out", count(bad, "bad row")),
            "Correct them and import the file again; nothing will be doubled.",
        )),
    }
}

fn rule(app: &App, ruling: NodeRuling, id: &str, reason: Option<String>) -> Result<()> {
    let decision = match ruling {
        NodeRuling::Confirm => Some(Decision::Confirm),
        NodeRuling::Dismiss => Some(Decision::Dismiss),
        NodeRuling::Resolve => Some(Decision::Resolve),
        NodeRuling::Reopen => None,
    };
    let (id, space) = app.spaces().find_node(id)?;
    let reason = reason.map(|reason| crate::redact::mask_certain(&reason).into_owned());
    let before = space.review();
    space.triage(Triage::Rule(id.clone(), decision.map(|decision| Ruling { decision, reason })))?;
    let review = space.review();
    let status = review.status_of(&id).map(|status| format!("{id} is {status}.\n")).unwrap_or_default();
    let status = crate::publish::describe_step(&before, &review, &status);
    console::print(&format!("{status}{}", report::verdict(&review)))
}
