//! `quorate merge`, `checkout`, `rerun-checks` and `browse`.

use std::io::IsTerminal;

use clap::Args;

use super::console;
use crate::app::App;
use crate::config::{ActionClass, Consent, Policy};
use crate::error::{Error, Result};
use crate::git::Target;
use crate::review::MergeMethod;
use crate::text::{short_sha, terminal};

const PULL: &str = "A pull request: 123, owner/repo#123 or its URL";

#[derive(Args)]
pub struct OnPull {
    #[arg(help = PULL)]
    pub target: Target,
    /// Do not ask first
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Merge {
    #[command(flatten)]
    pub pull: OnPull,
    /// merge, squash or rebase; without it, the first that the repository allows
    #[arg(long)]
    pub method: Option<MergeMethod>,
    /// The head that you reviewed, if it is not the one that you last opened or published on
    #[arg(long, value_name = "SHA", value_parser = commit_prefix)]
    pub head: Option<String>,
}

#[derive(Args)]
pub struct Browse {
    #[arg(help = PULL)]
    pub target: Target,
    /// Print the address instead
    #[arg(long)]
    pub print: bool,
}

fn commit_prefix(text: &str) -> Result<String, String> {
    if text.len() < 7 || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err("give at least seven characters of a commit's SHA".to_owned());
    }
    Ok(text.to_lowercase())
}

fn consent(app: &App, class: ActionClass, yes: bool, question: &str) -> Result<Consent> {
    if yes {
        return Ok(Consent::Given);
    }
    if app.config.guard.policy(class) != Policy::Prompt || !std::io::stdin().is_terminal() {
        return Ok(Consent::NobodyToAsk);
    }
    if !console::agrees(question)? {
        return Err(Error::new("nothing was done", "Answer y to go ahead."));
    }
    Ok(Consent::Given)
}

pub fn merge(app: &App, arguments: &Merge) -> Result<()> {
    let OnPull { target, yes } = &arguments.pull;
    let pull = app.targets().pull_of(target)?;
    let space = app.targets().stored(target)?;
    let mut plan = app.publisher().plan_merge(&pull, &space, arguments.head.as_deref())?;
    if let Some(method) = arguments.method {
        plan.choose(method)?;
    }
    for warning in &plan.warnings {
        console::note(&terminal::line(warning));
    }
    let question = format!(
        "Merge {} of {pull} into {} by {}, as {}?",
        short_sha(&plan.head),
        plan.base_branch,
        plan.method,
        plan.identity.poster()
    );
    let consent = consent(app, ActionClass::PrMerge, *yes, &question)?;
    console::print(&app.publisher().merge(&space, &plan, consent)?)
}

/// It needs no review, and takes the head as it is now.
pub fn check_out(app: &App, OnPull { target, yes }: &OnPull) -> Result<()> {
    let pull = app.targets().pull_of(target)?;
    let opened = app.targets().open(target)?;
    let space = app.spaces().space(&opened.id)?;
    let head = &opened.snapshot.head;
    let question = format!("Check out {} of {pull} in this clone?", short_sha(head));
    let consent = consent(app, ActionClass::CheckOut, *yes, &question)?;
    console::print(&app.working_tree().check_out(&pull, &space, head, consent)?)
}

pub fn rerun_checks(app: &App, OnPull { target, yes }: &OnPull) -> Result<()> {
    let pull = app.targets().pull_of(target)?;
    let space = app.targets().stored(target)?;
    let head = space.review().space.meta.round.head.clone();
    let question = format!("Run the failed checks of {pull} again, for {}?", short_sha(&head));
    let consent = consent(app, ActionClass::RerunChecks, *yes, &question)?;
    console::print(&app.publisher().rerun_checks(&pull, &space, &head, consent)?)
}

pub fn browse(app: &App, arguments: &Browse) -> Result<()> {
    let url = app.targets().web_address(&arguments.target, None)?;
    console::print(&url)?;
    if arguments.print {
        return Ok(());
    }
    crate::app::open_in_browser(&app.environment, &url)
}
