//! Marking less than a file viewed, or more: one hunk, or every file of a mechanical edit.

use super::ReviewScreen;
use crate::analysis::{Lens, Place};
use crate::app::session::Command;
use crate::review::ChangedFile;
use crate::space::Triage;
use crate::text::count;

impl ReviewScreen {
    pub(super) fn mark_hunk(&mut self) {
        if self.diff.outline().lens != Lens::Whole && !self.diff.shows_all_of_file() {
            return self.say("These hunks are not those of the whole change; mark them there");
        }
        let Some((path, part, was_viewed)) = self.diff.hunk_here() else {
            return self.say("There is no hunk here to mark");
        };
        let what = format!("{} a hunk of {path}", if was_viewed { "Unmarked" } else { "Viewed" });
        if !was_viewed {
            self.diff.go_to_next_unviewed_hunk(&part);
        }
        self.send(Command::Triage(Triage::ViewPart { path, part, is_viewed: !was_viewed }, what));
    }

    pub(super) fn mark_mechanical(&mut self) {
        if self.diff.outline().lens != Lens::Whole {
            return self.say("Mark a mechanical edit in the whole change");
        }
        let Some(review) = self.review.clone() else { return self.say("The code is still being indexed") };
        // The cohort and the parts come from one analysis, so only what it proved mechanical is marked.
        let change = &review.space.change;
        let cohort =
            change.cohorts.iter().find(|cohort| cohort.steps.iter().any(|step| Some(&*step.path) == self.diff.path()));
        let Some(cohort) = cohort.filter(|cohort| cohort.is_mechanical()) else {
            return self.say("This cohort is not one mechanical edit; mark its files one by one");
        };
        let files: Vec<&ChangedFile> = cohort.mechanical_paths().filter_map(|path| change.file(path)).collect();
        let were_viewed = files.iter().all(|file| review.space.viewed.covers(file));
        let mark = |file: &&ChangedFile| {
            Triage::View(file.path.clone(), if were_viewed { Vec::new() } else { file.parts.clone() })
        };
        let exceptions = cohort.steps.iter().filter(|step| !step.is_mechanical && !self.diff.is_viewed(&step.path));
        let exceptions: Vec<&str> = exceptions.map(|step| step.path.as_str()).collect();
        let marked = count(files.len(), "file");
        let what = match exceptions.first() {
            _ if were_viewed => format!("Unmarked {marked}"),
            Some(first) => {
                self.diff.go_to(Place::file(first));
                format!("Viewed {marked}; {} left to read", count(exceptions.len(), "exception"))
            }
            None => {
                self.diff.leave_cohort();
                format!("Viewed {marked}")
            }
        };
        self.send(Command::Triage(Triage::Many(files.iter().map(mark).collect()), what));
    }
}
