//! Fetches the lists of pull requests, and keeps the last ones for the next start.

use serde::{Deserialize, Serialize};

use super::{InboxLists, Shelf};
use crate::error::{Error, Result};
use crate::forge::{PullList, PullSummary};
use crate::git::RepoRef;

/// For each list. Past this it is a backlog, which the web page serves better.
const MAX_PULLS: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pulls {
    pub fetched: Option<jiff::Timestamp>,
    pub(super) lists: Vec<(Shelf, Vec<PullSummary>)>,
    /// Why a list is missing.
    #[serde(skip)]
    pub problem: Option<Error>,
}

impl InboxLists<'_> {
    /// The host to ask, and the repository of the clone at hand.
    fn inbox_place(&self) -> (String, Option<RepoRef>) {
        let host = self.forges.default_host();
        let remotes = self.targets.repository().map(|clone| clone.remotes());
        let mut repos = remotes.into_iter().flatten().map(|remote| remote.repo);
        let own = repos
            .clone()
            .find(|repo| repo.host == host)
            .or_else(|| repos.find(|repo| self.forges.has_login_at(&repo.host)));
        (own.as_ref().map_or(host, |repo| repo.host.clone()), own)
    }

    fn inbox_key(&self) -> String {
        let (host, repo) = self.inbox_place();
        format!("inbox/{}", repo.map_or(host, |repo| repo.full_name()))
    }

    pub fn stored_pulls(&self) -> Result<Pulls> {
        let stored = self.spaces.store()?.cache_reader()?.get(&self.inbox_key());
        Ok(stored.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default())
    }

    pub fn fetch_pulls(&self) -> Result<Pulls> {
        let (host, repo) = self.inbox_place();
        let pulls = self.fetch_host(&host, repo)?;
        self.spaces.store()?.cache(&self.inbox_key(), &serde_json::to_vec(&pulls).expect("a list serializes"))?;
        Ok(pulls)
    }

    fn wanted_lists(&self, host: &str, repo: Option<RepoRef>) -> Vec<(Shelf, PullList)> {
        let mut wanted = vec![
            (Shelf::Requested, PullList::Requested),
            (Shelf::Reviewed, PullList::Reviewed),
            (Shelf::Mine, PullList::Own),
        ];
        let default_host = self.forges.default_host();
        for (position, query) in self.settings.queries.iter().enumerate() {
            if query.host.as_ref().unwrap_or(&default_host).eq_ignore_ascii_case(host) {
                let shelf = Shelf::Query { position, name: query.name.clone() };
                wanted.push((shelf, PullList::Query(query.query.clone())));
            }
        }
        wanted.extend(repo.map(|repo| (Shelf::Repository, PullList::Repository(repo))));
        wanted
    }

    /// A query of the person's that fails costs only its own list.
    fn fetch_host(&self, host: &str, repo: Option<RepoRef>) -> Result<Pulls> {
        let forge = self.forges.at_host(host)?;
        forge.require_token()?;
        let (shelves, lists): (Vec<Shelf>, Vec<PullList>) = self.wanted_lists(host, repo).into_iter().unzip();
        let mut pulls = Pulls { fetched: Some(jiff::Timestamp::now()), ..Pulls::default() };
        for (shelf, answer) in shelves.into_iter().zip(forge.open_pulls(&lists, MAX_PULLS)) {
            match (shelf, answer) {
                (shelf, Ok(list)) => pulls.lists.push((shelf, list)),
                (Shelf::Query { name, .. }, Err(failure)) => {
                    let cause = format!("the query “{name}” failed: {}", failure.error.cause);
                    pulls.problem = Some(Error::new(cause, "Check it under `inbox.queries` in config.toml."));
                }
                (_, Err(failure)) => return Err(failure.into()),
            }
        }
        Ok(pulls)
    }
}
