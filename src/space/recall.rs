//! Looks up a repository's dismissals, and applies them to its reviews.

use std::sync::Arc;

use super::{SpaceHandle, Spaces};
use crate::error::{Error, Result};
use crate::review::{self, Actor, Dismissal, NodeId};

impl Spaces {
    /// The dismissals that a repository remembers, or with none, those of every repository.
    pub fn dismissals(&self, repository: Option<&str>) -> Result<Vec<Dismissal>> {
        let mut facts = self.store()?.facts()?;
        facts.retain(|fact| repository.is_none_or(|name| fact.repository == name));
        facts.sort_by(|one, other| {
            (&one.repository, &one.finding.title).cmp(&(&other.repository, &other.finding.title))
        });
        Ok(facts)
    }

    /// Forgets one fact, or with no id all those that [`Self::dismissals`] lists. Returns how many.
    pub fn forget(&self, id: Option<&str>, repository: Option<&str>) -> Result<usize> {
        let facts = self.dismissals(repository.filter(|_| id.is_none()))?;
        let ids: Vec<NodeId> =
            facts.into_iter().map(|fact| fact.id).filter(|known| id.is_none_or(|id| known.0 == id)).collect();
        if let Some(id) = id.filter(|_| ids.is_empty()) {
            return Err(Error::new(format!("there is no fact `{id}`"), "`quorate memory` lists them."));
        }
        self.store()?.forget(&ids).map(|()| ids.len())
    }
}

impl SpaceHandle {
    pub fn facts(&self) -> Result<Vec<Dismissal>> {
        let mut facts = self.store.facts()?;
        let review = self.review();
        facts.retain(|fact| fact.repository == review.space.meta.repository);
        Ok(facts)
    }

    /// Compares the findings with what is remembered now.
    pub fn recall(&self) -> Result<()> {
        let facts = self.facts()?;
        let review = self.review();
        if review::recall(&review.space, &facts) == *review.space.recalled {
            return Ok(());
        }
        self.change(Actor::Quorate, "earlier dismissals were recalled", |space, _| {
            space.recalled = Arc::new(review::recall(space, &facts));
            Ok(())
        })
    }
}
