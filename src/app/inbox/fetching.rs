//! Fetches the lists of pull requests, and keeps the last ones for the next start.

use serde::{Deserialize, Serialize};

use super::{InboxLists, Shelf};
use crate::error::{Error, Result};
use crate::forge::rest::all_in_parallel;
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

impl Pulls {
    /// Each shelf stays one list, with the most recently updated first.
    fn add(&mut self, other: Self) {
        for (shelf, list) in other.lists {
            match self.lists.iter_mut().find(|(own, _)| *own == shelf) {
                Some((_, own)) => {
                    own.extend(list);
                    own.sort_by_key(|listed| std::cmp::Reverse(listed.updated));
                }
                None => self.lists.push((shelf, list)),
            }
        }
        self.problem = self.problem.take().or(other.problem);
    }
}

impl InboxLists<'_> {
    /// The repository of the clone at hand, if its host can be asked.
    fn own_repo(&self) -> Option<RepoRef> {
        let hosts = self.forges.hosts();
        let remotes = hosts.remotes(&self.targets.repository().ok()?);
        let mut repos = hosts.main_remote(&remotes).into_iter().chain(&remotes).map(|remote| &remote.repo);
        repos.find(|repo| repo.host == hosts.default_host() || hosts.has_login_at(&repo.host)).cloned()
    }

    fn inbox_key(&self, repo: Option<&RepoRef>) -> String {
        format!("inbox/{}", repo.map_or_else(|| self.forges.hosts().default_host(), RepoRef::full_name))
    }

    /// Never empty, so that somebody with no token at all is told how to sign in.
    fn hosts_to_ask(&self, repo: Option<&RepoRef>) -> Vec<String> {
        let mut hosts = self.forges.hosts().in_use();
        let of_queries = self.settings.queries.iter().filter_map(|query| Some(query.host.as_ref()?.to_lowercase()));
        for host in repo.map(|repo| repo.host.clone()).into_iter().chain(of_queries) {
            if !hosts.contains(&host) {
                hosts.push(host);
            }
        }
        if hosts.is_empty() {
            hosts.push(self.forges.hosts().default_host());
        }
        hosts
    }

    pub fn stored_pulls(&self) -> Result<Pulls> {
        let stored = self.spaces.store()?.cache_reader()?.get(&self.inbox_key(self.own_repo().as_ref()));
        Ok(stored.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default())
    }

    /// Asks every host at once. One that fails keeps its last lists, and it is an error only if all fail.
    pub fn fetch_pulls(&self) -> Result<Pulls> {
        let repo = self.own_repo();
        let hosts = self.hosts_to_ask(repo.as_ref());
        let answers =
            all_in_parallel(&hosts, |host| self.fetch_host(host, self.wanted_lists(host, &hosts, repo.as_ref())));
        if let [Err(error), ..] = &answers[..]
            && answers.iter().all(Result::is_err)
        {
            return Err(error.clone());
        }
        let mut pulls = Pulls { fetched: Some(jiff::Timestamp::now()), ..Pulls::default() };
        for (host, answer) in hosts.iter().zip(answers) {
            let of_host = answer.unwrap_or_else(|error| {
                let mut last = self.stored_pulls().unwrap_or_default();
                for (_, list) in &mut last.lists {
                    list.retain(|listed| listed.pull.repo.host == *host);
                }
                Pulls { problem: Some(error), ..last }
            });
            pulls.add(of_host);
        }
        let json = serde_json::to_vec(&pulls).expect("a list serializes");
        self.spaces.store()?.cache(&self.inbox_key(repo.as_ref()), &json)?;
        Ok(pulls)
    }

    fn wanted_lists(&self, host: &str, hosts: &[String], repo: Option<&RepoRef>) -> Vec<(Shelf, PullList)> {
        let mut wanted = vec![
            (Shelf::Requested, PullList::Requested),
            (Shelf::Reviewed, PullList::Reviewed),
            (Shelf::Mine, PullList::Own),
        ];
        // A query that names no host is for GitHub, or for the first host of somebody who does not use GitHub.
        let github = self.forges.hosts().default_host();
        let default_host = if hosts.contains(&github) { &github } else { &hosts[0] };
        for (position, query) in self.settings.queries.iter().enumerate() {
            if query.host.as_ref().unwrap_or(default_host).eq_ignore_ascii_case(host) {
                let shelf = Shelf::Query { position, name: query.name.clone() };
                wanted.push((shelf, PullList::Query(query.query.clone())));
            }
        }
        let repo = repo.filter(|repo| repo.host == host);
        wanted.extend(repo.map(|repo| (Shelf::Repository, PullList::Repository(repo.clone()))));
        wanted
    }

    /// A query of the person's that fails costs only its own list.
    fn fetch_host(&self, host: &str, wanted: Vec<(Shelf, PullList)>) -> Result<Pulls> {
        let forge = self.forges.at_host(host)?;
        forge.require_token()?;
        let (shelves, lists): (Vec<Shelf>, Vec<PullList>) = wanted.into_iter().unzip();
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
        let stored = self.stored_pulls().unwrap_or_default().lists;
        let mut known: Vec<PullSummary> = stored.into_iter().flat_map(|(_, list)| list).collect();
        known.retain(|listed| listed.pull.repo.host == host);
        let followed = pulls.lists.iter_mut().filter(|(shelf, _)| matches!(shelf, Shelf::Reviewed | Shelf::Mine));
        let mut rows: Vec<&mut PullSummary> = followed.flat_map(|(_, list)| list).collect();
        rows.sort_by_key(|listed| std::cmp::Reverse(listed.updated));
        forge.add_activity(rows, &known);
        Ok(pulls)
    }
}
