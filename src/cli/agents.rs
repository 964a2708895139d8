//! The commands for working with a coding agent: `wait`, and the part of `setup` that connects one.

use std::time::Duration;

use super::args::Setup;
use super::console;
use super::output::announce;
use crate::app::App;
use crate::app::agent_setup::Installation;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::git::{Repository, Target};
use crate::render::prompt;

pub fn wait(app: &App, target: &Target, timeout_seconds: Option<u64>) -> Result<()> {
    let opened = app.targets().open_to_read(announce(target))?;
    app.targets().remember(&opened)?;
    let space = app.spaces().space(&opened.id)?;
    let waiting = space.begin_waiting()?;
    console::note(&format!("Waiting until the review of {} is handed over…", opened.label));
    if !waiting.until_handed_over(timeout_seconds.map(Duration::from_secs))? {
        return Err(Error::new("the review has not been handed over yet", "Run this again to go on waiting."));
    }
    // This notes an edit that no screen has followed, so that the verdict is not of older files.
    _ = app.targets().stored(target);
    let review = space.refresh()?;
    console::print(&prompt::feedback(&review))?;
    waiting.note_taken(review.space.meta.handover.given)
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
