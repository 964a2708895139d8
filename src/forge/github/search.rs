//! Lists of open pull requests, each with its size, CI and reviews in the same request.

use serde_json::{Value, json};

use super::client::Client;
use super::wire::{self, DELETED_ACCOUNT};
use crate::forge::failure::Failure;
use crate::forge::listing::{Activity, BranchEnd, MyReview, PullList, PullSummary};
use crate::git::{PullRef, RepoRef};
use crate::redact;
use crate::review::{CiState, CommitId, Event, Mergeability, StackedPull};

/// GitHub's ten seconds are not enough for pages of a hundred with their CI.
const SEARCH: &str = "query($query: String!, $after: String) {
  search(type: ISSUE, query: $query, first: 40, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { ... on PullRequest {
      number title isDraft additions deletions changedFiles updatedAt headRefOid
      viewerDidAuthor reviewDecision mergeable
      author { login }
      repository { nameWithOwner }
      commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
      viewerLatestReview { state body submittedAt commit { oid } }
      latestOpinionatedReviews(first: 20) { nodes { viewerDidAuthor state authorCanPushToRepository commit { oid } } }
      reviews(last: 10) { nodes { author { login } submittedAt } }
      comments(last: 10) { nodes { author { login } viewerDidAuthor createdAt } }
    } }
  }
}";

fn nodes(connection: &Value) -> impl Iterator<Item = &Value> {
    connection["nodes"].as_array().into_iter().flatten()
}

fn event(state: &Value) -> Option<Event> {
    match state.as_str()? {
        "APPROVED" => Some(Event::Approve),
        "CHANGES_REQUESTED" => Some(Event::RequestChanges),
        _ => None,
    }
}

fn my_review(node: &Value) -> Option<MyReview> {
    if node["viewerDidAuthor"] == true {
        return None;
    }
    let latest = Some(&node["viewerLatestReview"]).filter(|review| review["submittedAt"].is_string());
    let opinion = nodes(&node["latestOpinionatedReviews"]).find(|review| review["viewerDidAuthor"] == true);
    // A reply in a thread is listed as a review without a body. It does not say that the new commits were read.
    let last_read = latest.filter(|review| review["body"] != "").or(opinion).or(latest)?;
    Some(MyReview {
        event: opinion.or(latest).and_then(|review| event(&review["state"])).unwrap_or(Event::Comment),
        head: last_read["commit"]["oid"].as_str().map(CommitId::from),
    })
}

/// GitHub writes all times in UTC and to the second, so they compare as text.
fn has_author_replied(node: &Value) -> bool {
    let mut by_author = None;
    let mut by_me = node["viewerLatestReview"]["submittedAt"].as_str();
    for post in nodes(&node["reviews"]).chain(nodes(&node["comments"])) {
        let at = post["submittedAt"].as_str().or(post["createdAt"].as_str());
        if post["viewerDidAuthor"] == true {
            by_me = by_me.max(at);
        } else if post["author"] == node["author"] {
            by_author = by_author.max(at);
        }
    }
    by_me.is_some() && by_author > by_me
}

fn decision(node: &Value) -> Option<Event> {
    if !node["reviewDecision"].is_null() {
        return event(&node["reviewDecision"]);
    }
    // GitHub decides only where a rule requires reviews. Anybody can review a public pull request.
    let by_writers =
        nodes(&node["latestOpinionatedReviews"]).filter(|review| review["authorCanPushToRepository"] == true);
    let events: Vec<Event> = by_writers.filter_map(|review| event(&review["state"])).collect();
    [Event::RequestChanges, Event::Approve].into_iter().find(|event| events.contains(event))
}

fn activity(node: &Value) -> Activity {
    let my_review = my_review(node);
    Activity {
        read_at: None,
        is_my_review_dismissed: node["viewerLatestReview"]["state"] == "DISMISSED",
        has_author_replied: my_review.is_some() && has_author_replied(node),
        my_review,
        decision: decision(node),
        mergeability: match node["mergeable"].as_str() {
            Some("MERGEABLE") => Mergeability::Clean,
            Some("CONFLICTING") => Mergeability::Conflicts,
            _ => Mergeability::Unknown,
        },
    }
}

fn summary(host: &str, node: &Value) -> Option<PullSummary> {
    let path = node["repository"]["nameWithOwner"].as_str()?;
    let ci = node["commits"]["nodes"][0]["commit"]["statusCheckRollup"]["state"].as_str().map(|state| match state {
        "SUCCESS" => CiState::Passed,
        "PENDING" | "EXPECTED" => CiState::Pending,
        _ => CiState::Failed,
    });
    Some(PullSummary {
        pull: PullRef { repo: RepoRef::new(host, path)?, number: node["number"].as_u64()? },
        title: redact::mask(node["title"].as_str()?).into_owned(),
        author: node["author"]["login"].as_str().unwrap_or(DELETED_ACCOUNT).to_owned(),
        head: node["headRefOid"].as_str()?.into(),
        is_draft: node["isDraft"] == true,
        added: node["additions"].as_u64()?,
        removed: node["deletions"].as_u64()?,
        files: node["changedFiles"].as_u64()?,
        ci,
        updated: node["updatedAt"].as_str()?.parse().ok()?,
        activity: activity(node),
    })
}

impl Client {
    /// The most recently updated first, and about `max` of them if there are more.
    pub async fn open_pulls(&self, list: &PullList, max: usize) -> Result<Vec<PullSummary>, Failure> {
        let qualifiers = match list {
            PullList::Requested => "review-requested:@me",
            PullList::Reviewed => "reviewed-by:@me -author:@me",
            PullList::Own => "author:@me",
            PullList::Repository(repo) => &format!("repo:{repo}"),
            PullList::Query(query) => query,
        };
        let query = json!({ "query": format!("is:pr is:open archived:false sort:updated-desc {qualifiers}") });
        let nodes: Vec<Value> =
            self.graphql_pages("the search for pull requests", SEARCH, query, "/search", max).await?;
        Ok(nodes.iter().filter_map(|node| summary(&self.access().host, node)).collect())
    }

    pub async fn pulls_at_branch(&self, repo: &RepoRef, end: BranchEnd<'_>) -> Result<Vec<StackedPull>, Failure> {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        match end {
            BranchEnd::From(branch) => query.append_pair("head", &format!("{}:{branch}", repo.namespace())),
            BranchEnd::Into(branch) => query.append_pair("base", branch),
        };
        let route = format!("/repos/{repo}/pulls?state=open&{}", query.finish());
        let pulls: Vec<wire::ListedPull> = self.get("the stack", &route).await?;
        Ok(pulls.into_iter().map(StackedPull::from).collect())
    }
}
