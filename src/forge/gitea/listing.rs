//! Lists of open pull requests.
//!
//! The search gives issues, which have no head. Those come from the list of each repository that the search names.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use url::form_urlencoded;

use super::client::{Gitea, pull_route, repo_route};
use super::wire::{Pull, login};
use crate::forge::failure::Failure;
use crate::forge::listing::{Activity, BranchEnd, PullList, PullSummary};
use crate::forge::rest::{all_in_parallel, in_parallel};
use crate::git::{PullRef, RepoRef};
use crate::redact;
use crate::review::StackedPull;

/// How many of a repository's most recently updated pull requests are looked through for a stack.
const MAX_PULLS_FOR_A_STACK: usize = 200;

#[derive(Deserialize)]
struct Issue {
    number: u64,
    repository: IssueRepository,
}

#[derive(Deserialize)]
struct IssueRepository {
    full_name: String,
}

fn summary(repo: &RepoRef, pull: &Pull) -> PullSummary {
    PullSummary {
        pull: PullRef { repo: repo.clone(), number: pull.number },
        title: redact::mask(&pull.title).into_owned(),
        author: login(pull.user.as_ref()).to_owned(),
        head: pull.head.sha.clone(),
        is_draft: pull.draft,
        added: pull.additions.unwrap_or(0),
        removed: pull.deletions.unwrap_or(0),
        files: pull.changed_files.unwrap_or(0),
        ci: None,
        updated: pull.updated_at,
        activity: Activity { mergeability: pull.mergeability(), ..Activity::default() },
    }
}

impl Gitea {
    fn pulls_of(
        &self,
        repo: &RepoRef,
        query: &str,
        is_enough: impl FnMut(&[Pull]) -> bool,
    ) -> Result<Vec<Pull>, Failure> {
        let route = repo_route(repo, &format!("/pulls?state=open&sort=recentupdate&{query}"));
        Ok(self.rest.pages(&repo.to_string(), &route, is_enough)?)
    }

    fn search(&self, query: &str, max: usize) -> Result<Vec<PullRef>, Failure> {
        let mut parameters = form_urlencoded::Serializer::new(String::new());
        parameters.extend_pairs([("type", "pulls"), ("state", "open")]);
        parameters.extend_pairs(form_urlencoded::parse(query.as_bytes()));
        let route = format!("/repos/issues/search?{}", parameters.finish());
        let issues: Vec<Issue> = self.rest.pages("the search for pull requests", &route, |all| all.len() >= max)?;
        let to_pull = |issue: Issue| {
            let repo = RepoRef::new(&self.rest.access().host, &issue.repository.full_name)?;
            Some(PullRef { repo, number: issue.number })
        };
        Ok(issues.into_iter().filter_map(to_pull).collect())
    }

    /// One pull request is asked for by itself, since it may be far down a long list.
    fn summaries_in(&self, repo: &RepoRef, numbers: &HashSet<u64>) -> Result<Vec<PullSummary>, Failure> {
        let pulls = match numbers.iter().collect::<Vec<_>>()[..] {
            [&number] => {
                let pull = PullRef { repo: repo.clone(), number };
                vec![self.rest.get(&pull.to_string(), &pull_route(&pull, ""))?]
            }
            _ => {
                let count = |all: &[Pull]| all.iter().filter(|pull| numbers.contains(&pull.number)).count();
                self.pulls_of(repo, "", |all| count(all) >= numbers.len())?
            }
        };
        Ok(pulls.iter().map(|pull| summary(repo, pull)).collect())
    }

    /// By the repository's path and the number.
    fn summaries<'a>(
        &self,
        pulls: impl Iterator<Item = &'a PullRef>,
    ) -> Result<HashMap<(String, u64), PullSummary>, Failure> {
        let mut wanted: BTreeMap<&str, (&RepoRef, HashSet<u64>)> = BTreeMap::new();
        for pull in pulls {
            wanted.entry(&pull.repo.path).or_insert((&pull.repo, HashSet::new())).1.insert(pull.number);
        }
        let wanted: Vec<_> = wanted.into_values().collect();
        let lists = in_parallel(&wanted, |(repo, numbers)| self.summaries_in(repo, numbers))?;
        Ok(lists.into_iter().flatten().map(|row| ((row.pull.repo.path.clone(), row.pull.number), row)).collect())
    }

    pub(super) fn list(&self, lists: &[PullList], max: usize) -> Vec<Result<Vec<PullSummary>, Failure>> {
        let search = |list: &PullList| match list {
            PullList::Requested => self.search("review_requested=true", max),
            PullList::Reviewed => self.search("reviewed=true", max),
            PullList::Own => self.search("created=true", max),
            PullList::Query(query) => self.search(query, max),
            PullList::Repository(_) => Ok(Vec::new()),
        };
        let found = all_in_parallel(lists, search);
        let summaries = self.summaries(found.iter().flatten().flatten());
        let rows = |(list, found): (&PullList, Result<Vec<PullRef>, Failure>)| {
            if let PullList::Repository(repo) = list {
                let pulls = self.pulls_of(repo, "", |all| all.len() >= max)?;
                return Ok(pulls.iter().map(|pull| summary(repo, pull)).collect());
            }
            let summaries = summaries.as_ref().map_err(Failure::clone)?;
            let row = |pull: PullRef| summaries.get(&(pull.repo.path, pull.number)).cloned();
            let mut rows: Vec<PullSummary> = found?.into_iter().filter_map(row).collect();
            rows.sort_by_key(|row| Reverse(row.updated));
            Ok(rows)
        };
        lists.iter().zip(found).map(rows).collect()
    }

    pub(super) fn list_at_branch(&self, repo: &RepoRef, end: BranchEnd) -> Result<Vec<StackedPull>, Failure> {
        let mut query = form_urlencoded::Serializer::new(String::new());
        if let BranchEnd::Into(branch) = end {
            query.append_pair("base_branch", branch);
        }
        let mut pulls = self.pulls_of(repo, &query.finish(), |all| all.len() >= MAX_PULLS_FOR_A_STACK)?;
        pulls.retain(|pull| match end {
            BranchEnd::From(branch) => !pull.is_from_a_fork() && pull.head.label == branch,
            BranchEnd::Into(branch) => pull.base.label == branch,
        });
        let to_stacked = |pull: Pull| StackedPull {
            number: pull.number,
            head_branch: (!pull.is_from_a_fork()).then(|| pull.head.label.clone()),
            base_branch: pull.base.label,
            title: pull.title,
        };
        Ok(pulls.into_iter().map(to_stacked).collect())
    }
}
