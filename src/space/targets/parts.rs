//! Opens some paths of a change. A part has a space of its own, so its verdict never stands for the whole.

use super::{Opened, Source, Targets, space_id};
use crate::error::{Error, Result};
use crate::git::{LocalTarget, Target, pathspecs};

impl Targets<'_> {
    pub(super) fn resolve_part(&self, whole: &Target, paths: &[String]) -> Result<Opened> {
        let part = LocalTarget::Part { whole: Box::new(whole.clone()), paths: paths.to_vec() };
        match whole {
            Target::Local(LocalTarget::Project(_) | LocalTarget::Whole(_) | LocalTarget::Part { .. }) => {
                Err(Error::new("only a change can be narrowed to some paths", "Leave out the paths."))
            }
            Target::Local(_) => self.resolve_in(&self.repository()?, &part),
            _ => {
                let pull = self.open_to_read(whole)?;
                let clone = self.repository().ok().filter(|clone| clone.holds(&pull.snapshot));
                let workdir = clone.as_ref().and_then(|clone| clone.workdir());
                let pathspecs = pathspecs(paths, &self.environment.folder, workdir)?;
                let listed = pathspecs.join(" ");
                Ok(Opened {
                    id: space_id(&format!("{}\n{listed}", pull.id.0)),
                    label: format!("{} -- {listed}", pull.label),
                    snapshot: pull.snapshot.only(pathspecs),
                    // Nothing is published from it.
                    source: Source::Local(part),
                    is_stored: false,
                    forge: None,
                    ..pull
                })
            }
        }
    }
}
