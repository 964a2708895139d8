//! Looks up a repository's dismissals, and applies them to its reviews.

use std::sync::Arc;

use super::{SpaceHandle, Spaces};
use crate::error::{Error, Result};
use crate::review::{self, Actor, Dismissal, NodeId};

impl Spaces {
    /// The dismissals that a repository remembers, or with none, those of every repository.
    pub fn dismissals(&self, repository: Option<&str>) -> Result<Vec<Dismissal>> {
        let mut dismissals = self.store()?.dismissals()?;
        dismissals.retain(|dismissal| repository.is_none_or(|name| dismissal.repository == name));
        dismissals.sort_by(|one, other| {
            (&one.repository, &one.finding.title).cmp(&(&other.repository, &other.finding.title))
        });
        Ok(dismissals)
    }

    /// Forgets one dismissal, or with no id all those that [`Self::dismissals`] lists. Returns how many.
    pub fn forget(&self, id: Option<&str>, repository: Option<&str>) -> Result<usize> {
        let dismissals = self.dismissals(if id.is_none() { repository } else { None })?;
        let ids: Vec<NodeId> = dismissals
            .into_iter()
            .map(|dismissal| dismissal.id)
            .filter(|known| id.is_none_or(|id| known.0 == id))
            .collect();
        if let Some(id) = id
            && ids.is_empty()
        {
            return Err(Error::new(format!("there is no dismissal `{id}`"), "`quorate memory` lists them."));
        }
        self.store()?.forget(&ids).map(|()| ids.len())
    }
}

impl SpaceHandle {
    pub fn dismissals(&self) -> Result<Vec<Dismissal>> {
        let mut dismissals = self.store.dismissals()?;
        let review = self.review();
        dismissals.retain(|dismissal| dismissal.repository == review.space.meta.repository);
        Ok(dismissals)
    }

    /// Compares the findings with what is remembered now.
    pub fn recall(&self) -> Result<()> {
        let dismissals = self.dismissals()?;
        let review = self.review();
        let recalled = review::recall(&review.space, &dismissals);
        if recalled == *review.space.recalled {
            return Ok(());
        }
        self.change(Actor::Quorate, "earlier dismissals were recalled", |space, _| {
            let is_current = space.revision == review.space.revision;
            space.recalled = Arc::new(if is_current { recalled } else { review::recall(space, &dismissals) });
            Ok(())
        })
    }
}
