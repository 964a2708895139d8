//! `quorate publish`, and the reviews of one word: `approve`, `comment` and `request-changes`.

use crate::review::{Event, Selection};
use crate::space::SpaceHandle;
use std::io::IsTerminal;

use super::args::{OwnReview, Publish, Sending};
use super::console;
use crate::app::App;
use crate::config::Consent;
use crate::error::{Error, Result};
use crate::publish::{Plan, PlanOptions};
use crate::text::{count, terminal};

pub fn run(app: &App, arguments: &Publish) -> Result<()> {
    let target = arguments.change.target()?;
    let space = app.targets().stored(&target)?;
    let approve_on_ship = arguments.approve_on_ship || app.config.publish.approve_on_ship;
    let options =
        PlanOptions { selection: arguments.selection, approve_on_ship, is_in_own_name: false, has_switches: false };
    let mut plan = app.publisher().plan(&target, &space, options)?;
    if arguments.no_verdict {
        plan.sends_verdict = Some(false);
    }
    if arguments.no_walkthrough {
        plan.sends_walkthrough = plan.sends_walkthrough.and(Some(false));
    }
    for omission in plan.omissions() {
        console::note(&terminal::line(&omission));
    }
    send(app, &space, plan, &arguments.sending)
}

pub fn own_review(app: &App, arguments: &OwnReview, event: Event) -> Result<()> {
    let space = app.targets().stored(&arguments.target)?;
    let options = PlanOptions {
        selection: Selection::Consensus,
        approve_on_ship: false,
        is_in_own_name: true,
        has_switches: false,
    };
    let mut plan = app.publisher().plan(&arguments.target, &space, options)?;
    plan.keep_only_own_words(event)?;
    send(app, &space, plan, &arguments.sending)
}

fn send(app: &App, space: &SpaceHandle, mut plan: Plan, arguments: &Sending) -> Result<()> {
    if let Some(message) = &arguments.message {
        plan.set_message(message)?;
    }
    let draft = plan.draft();
    for note in &plan.notes {
        console::note(note);
    }
    if draft.deferred > 0 {
        console::note(&format!("The body is full; publish again for {}.", count(draft.deferred, "more finding")));
    }
    if arguments.dry_run {
        if !plan.has_news() {
            console::note("There is nothing new, so this would not be sent.");
        }
        return console::print(&terminal::json(&draft.request));
    }
    plan.includes_pending_review = arguments.include_pending;
    let consent = if arguments.yes {
        Consent::Given
    } else if app.publisher().must_ask(&plan) && std::io::stdin().is_terminal() {
        plan.includes_pending_review = true;
        ask(&plan)?
    } else {
        Consent::NobodyToAsk
    };
    console::print(&app.publisher().publish(space, &plan, consent)?.to_string())
}

fn ask(plan: &Plan) -> Result<Consent> {
    for comment in plan.begun().iter().flat_map(|begun| &begun.comments) {
        console::note(&format!(
            "\n── {}, from your pending review\n{}",
            terminal::line(&comment.path),
            crate::redact::mask(&comment.body)
        ));
    }
    for (item, place) in plan
        .items
        .iter()
        .filter(|item| item.is_on && !item.is_in_pending_review)
        .filter_map(|item| Some((item, item.inline_place()?)))
    {
        console::note(&format!("\n── {}\n{}", terminal::line(&place), item.text));
    }
    console::note(&format!("\n── the review's body\n{}\n\n", plan.draft().request.body));
    let pull = plan.pull().map(ToString::to_string).unwrap_or_default();
    match console::agrees(&format!("Send this to {pull} as {}, with {}?", plan.identity().poster(), plan.event))? {
        true => Ok(Consent::Given),
        _ => Err(Error::new("nothing was sent", "`quorate open` lets you choose comment by comment.")),
    }
}
