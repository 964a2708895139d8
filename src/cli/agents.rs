//! The commands for working with a coding agent: `wait`, and the part of `setup` that connects one.

use std::time::Duration;

use super::args::Setup;
use super::console;
use super::output::announce;
use crate::app::App;
use crate::app::agent_setup::Installation;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::git::{LocalTarget, Repository, Target};
use crate::render::prompt;
use crate::space::Waiting;

/// An agent cannot know which of these the person opens, so with no target it waits for them too.
const OTHER_VIEWS: [(&str, LocalTarget); 2] =
    [("--uncommitted", LocalTarget::Uncommitted), ("--staged", LocalTarget::Staged)];

pub fn wait(app: &App, target: &Target, timeout_seconds: Option<u64>) -> Result<()> {
    let opened = app.targets().open_to_read(announce(target))?;
    app.targets().remember(&opened)?;
    let mut views = vec![(None, target.clone(), app.spaces().space(&opened.id)?)];
    if *target == Target::default() {
        for (word, local) in OTHER_VIEWS {
            // Jujutsu may have no index.
            if let Ok(other) = app.targets().resolve_local(&local) {
                app.targets().remember(&other)?;
                views.push((Some(word), Target::Local(local), app.spaces().space(&other.id)?));
            }
        }
    }
    let waiting: Vec<Waiting> = views.iter().map(|(_, _, space)| space.begin_waiting()).collect::<Result<_>>()?;
    let awaited = if views.len() > 1 { "this branch, or of what is not yet committed," } else { &opened.label };
    console::note(&format!("Waiting until the review of {awaited} is handed over…"));
    let Some(position) = Waiting::first_handed_over(&waiting, timeout_seconds.map(Duration::from_secs))? else {
        return Err(Error::new("the review has not been handed over yet", "Run this again to go on waiting."));
    };
    let (word, target, space) = &views[position];
    // This notes an edit that no screen has followed, so that the verdict is not of older files.
    _ = app.targets().stored(target);
    let review = space.refresh()?;
    if let Some(word) = word {
        console::print(&format!("Give `{word}` as the `target` of the MCP tools.\n"))?;
    }
    console::print(&prompt::feedback(&review))?;
    waiting[position].note_taken(review.space.meta.handover.given)
}

/// Shows each file, and writes it if the person agrees. One that cannot be written does not stop the others.
pub fn install(environment: &Environment, arguments: &Setup) -> Result<()> {
    let repository = Repository::of(environment)?;
    let mut installations = Vec::new();
    if arguments.agent || arguments.mcp {
        installations.push(Installation::mcp_entry(&repository));
    }
    if arguments.agent || arguments.skill {
        installations.push(Installation::skill(&repository));
    }
    if arguments.agent || arguments.hook {
        installations.push(Installation::hook(&repository));
    }
    let mut last_error = None;
    for installation in installations {
        if let Err(error) = installation.and_then(|installation| offer(&installation, arguments.yes))
            && let Some(earlier) = last_error.replace(error)
        {
            console::note(&format!("error: {}\n{}", earlier.cause, earlier.hint));
        }
    }
    last_error.map_or(Ok(()), Err)
}

fn offer(installation: &Installation, yes: bool) -> Result<()> {
    let file = installation.file.display();
    if installation.is_there {
        return console::print(&format!("{file} has it already."));
    }
    console::print(&format!("This goes into {file}:\n\n{}\n", installation.shown.trim_end()))?;
    if yes || console::agrees("Write it?")? {
        installation.write()?;
        console::print(&format!("Wrote {file}.\n"))
    } else {
        console::print("Left out.\n")
    }
}
