//! A line on stderr whenever a seat or a workflow moves on.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex};

use super::console;
use crate::locking::locked;
use crate::review::{Review, Reviewer, SeatState, SpaceStatus};
use crate::text::{count, terminal};

pub fn reporter(head: &str) -> impl Fn(&Arc<Review>) + Send + 'static {
    let head = head.to_owned();
    let said = Mutex::new(BTreeMap::<Reviewer, String>::new());
    let last_activity = Mutex::new(None);
    move |review| {
        let meta = &review.space.meta;
        let before = std::mem::replace(&mut *locked(&last_activity), meta.round.activity.clone());
        // A log or a hook needs each stage once, not its count of pages.
        let stage = |activity: &Option<String>| match activity.as_deref()?.split_once(": ") {
            Some((stage, rest)) if rest.contains(" of ") && !std::io::stderr().is_terminal() => Some(stage.to_owned()),
            _ => activity.clone(),
        };
        if let Some(activity) = meta.round.activity.as_ref()
            && stage(&before) != stage(&meta.round.activity)
        {
            console::note(&format!("{:>11}  {}", "", terminal::line(activity)));
        }
        if meta.round.head != head || meta.status != SpaceStatus::InProgress {
            return;
        }
        let mut said = locked(&said);
        for (seat, run) in &meta.round.seats {
            let filed = || review.filed_by(seat);
            let line = match run.state {
                SeatState::Skipped => continue,
                SeatState::Running => run.detail.clone(),
                SeatState::Done if run.usage.total() > 0 => {
                    format!("done, {}, {}", count(filed(), "finding"), run.usage)
                }
                SeatState::Done => format!("done, {}", count(filed(), "finding")),
                // Seats often fail for one cause, which is said once.
                state if said.iter().any(|(other, line)| other != seat && line.ends_with(&run.detail)) => {
                    state.to_string()
                }
                state => format!("{state}: {}", run.detail),
            };
            if said.get(seat) != Some(&line) {
                console::note(&format!("{seat:>11}  {}", terminal::line(&line)));
                said.insert(seat.clone(), line);
            }
        }
    }
}
