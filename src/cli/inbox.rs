//! `quorate review --inbox`.

use super::console;
use crate::app::App;
use crate::app::inbox::{Batch, Row, Shelf};
use crate::error::{Error, Result};
use crate::render::json;
use crate::review::{Level, Outcome, SeatState};
use crate::text::{count, terminal};

/// Reviews each requested pull request that is not a draft, and returns the most severe verdict. One failure stops no other.
pub fn review(app: &App, level: Option<Level>, budget: Option<u64>, as_json: bool) -> Result<Outcome> {
    let pulls = app.inbox().fetch_pulls()?;
    if let Some(problem) = &pulls.problem {
        console::note(&problem.to_string());
    }
    let mut rows = app.inbox().pull_rows(&pulls)?;
    rows.retain(|row| row.shelf == Shelf::Requested && row.listed.as_ref().is_some_and(|listed| !listed.is_draft));
    // The smallest first, so that one huge change cannot spend the budget of all the others.
    rows.sort_by_key(|row| row.listed.as_ref().map(|listed| listed.added + listed.removed));
    let batch = Batch::new(app);
    let mut batch = Batch { level, budget: budget.unwrap_or(batch.budget), ..batch };
    let mut reviews = Vec::new();
    let mut failures = 0;
    let mut most_severe = Outcome::Ship;
    for (number, Row { label, title, target, .. }) in (1..).zip(&rows) {
        console::note(&format!("Reviewing {label}, {number} of {}…", rows.len()));
        let review = match batch.review(app, target) {
            Ok(review) => review,
            Err(error) => {
                failures += 1;
                console::note(&terminal::line(&format!("error: {label}: {error}")));
                continue;
            }
        };
        most_severe = most_severe.max(review.verdict.outcome);
        if as_json {
            reviews.push(json::review(&review));
            continue;
        }
        let is_short = batch.spent >= batch.budget
            && review.space.meta.round.seats.values().any(|run| run.state != SeatState::Done);
        let verdict = review.verdict.outcome.title().to_uppercase();
        let findings = count(review.open_findings(), "finding");
        let note = if is_short { ", past the budget" } else { "" };
        console::print(&terminal::line(&format!("{verdict:<5}  {label}  {title}  ({findings}{note})")))?;
    }
    if as_json {
        console::print(&terminal::json(&reviews))?;
    }
    console::note(&format!(
        "{} reviewed, for {} of {} tokens.",
        count(rows.len() - failures, "pull request"),
        batch.spent,
        batch.budget
    ));
    match failures {
        0 => Ok(most_severe),
        _ => Err(Error::new(
            format!("{} could not be reviewed", count(failures, "pull request")),
            "Run it again; what is done costs nothing.",
        )),
    }
}
