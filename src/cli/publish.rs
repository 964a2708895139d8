//! `quorate publish`.

use std::io::IsTerminal;

use super::args::Publish;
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
    let plan =
        app.publisher().plan(&target, &space, PlanOptions { selection: arguments.selection, approve_on_ship })?;
    let draft = plan.draft();
    for note in plan.notes.iter() {
        console::note(note);
    }
    for omission in plan.omissions().iter() {
        console::note(&terminal::line(omission));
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
    let consent = match arguments.yes {
        true => Consent::Given,
        false if app.publisher().must_ask(&plan) && std::io::stdin().is_terminal() => ask(&plan)?,
        false => Consent::NobodyToAsk,
    };
    console::print(&app.publisher().publish(&space, &plan, consent)?.to_string())
}

fn ask(plan: &Plan) -> Result<Consent> {
    for (item, place) in
        plan.items.iter().filter(|item| item.is_on).filter_map(|item| Some((item, item.inline_place()?)))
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
