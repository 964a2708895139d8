//! Lists of open merge requests. GraphQL gives each row's size, CI and reviews in the list's own request.

use serde::Deserialize;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::client::{Client, project_route};
use super::history::recorded_event;
use super::pipelines::ci_state;
use super::summary::Summary;
use super::wire::{DELETED_ACCOUNT, MergeRequest};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::listing::{Activity, BranchEnd, MyReview, PullList, PullSummary};
use crate::git::{PullRef, RepoRef};
use crate::redact;
use crate::review::{Event, Mergeability, StackedPull};

const SUBJECT: &str = "the list of merge requests";
/// GitLab asks git for each row's size, so a larger page could run out of time.
const PAGE: &str = "(state: opened, sort: UPDATED_DESC, first: 40, after: $after) {
  pageInfo { hasNextPage endCursor }
  nodes {
    iid title draft updatedAt diffHeadSha conflicts detailedMergeStatus
    author { username }
    project { fullPath }
    diffStatsSummary { additions deletions fileCount }
    headPipeline { status }
    approvedBy { nodes { username } }
    reviewers { nodes { username mergeRequestInteraction { reviewState } } }
    notes(last: 20) { nodes { system body author { username } } }
  }
}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    nodes: Vec<Value>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

fn nodes<'a>(row: &'a Value, field: &str) -> &'a [Value] {
    row[field]["nodes"].as_array().map_or(&[], Vec::as_slice)
}

fn review_state(reviewer: &Value) -> &str {
    reviewer["mergeRequestInteraction"]["reviewState"].as_str().unwrap_or_default()
}

/// One row, as the user sees it.
struct Row<'a> {
    row: &'a Value,
    login: &'a str,
}

impl Row<'_> {
    fn own_state(&self) -> &str {
        let own = nodes(self.row, "reviewers").iter().find(|reviewer| reviewer["username"] == self.login);
        own.map_or("", review_state)
    }

    /// The user's reviews among the last notes, oldest first. One that was given in the browser has no head.
    fn own_reviews(&self) -> Vec<MyReview> {
        let mut reviews = Vec::new();
        for note in nodes(self.row, "notes").iter().filter(|note| note["author"]["username"] == self.login) {
            let body = note["body"].as_str().unwrap_or_default();
            if note["system"] == true {
                reviews.extend(recorded_event(body).map(|event| MyReview { event, head: None }));
            } else {
                reviews.extend(Summary::read(body).map(|said| MyReview { event: said.event, head: Some(said.head) }));
            }
        }
        reviews
    }

    /// Staging a draft starts a review, and GitLab before 19.2 lets no program say that a mere comment has ended it.
    fn is_awaiting_review(&self) -> bool {
        match self.own_state() {
            "REVIEWED" | "APPROVED" | "REQUESTED_CHANGES" => false,
            "REVIEW_STARTED" => self.own_reviews().is_empty(),
            _ => true,
        }
    }

    fn activity(&self) -> Activity {
        let row = self.row;
        let approvers = nodes(row, "approvedBy");
        let reviews = self.own_reviews();
        let last_decision = reviews.iter().map(|review| review.event).rfind(|event| *event != Event::Comment);
        let event = if approvers.iter().any(|user| user["username"] == self.login) {
            Some(Event::Approve)
        } else if self.own_state() == "REQUESTED_CHANGES" || last_decision == Some(Event::RequestChanges) {
            Some(Event::RequestChanges)
        } else {
            (self.own_state() == "REVIEWED" || !reviews.is_empty()).then_some(Event::Comment)
        };
        let has_objection =
            nodes(row, "reviewers").iter().any(|reviewer| review_state(reviewer) == "REQUESTED_CHANGES");
        let status = row["detailedMergeStatus"].as_str().unwrap_or_default();
        let decision = if has_objection {
            Some(Event::RequestChanges)
        } else {
            (!approvers.is_empty() && status != "NOT_APPROVED").then_some(Event::Approve)
        };
        let mergeability = match status {
            _ if row["conflicts"] == true => Mergeability::Conflicts,
            "MERGEABLE" => Mergeability::Clean,
            _ => Mergeability::Unknown,
        };
        Activity {
            read_at: None,
            has_author_replied: event.is_some() && self.has_author_replied(),
            is_my_review_dismissed: last_decision == Some(Event::Approve) && event != Some(Event::Approve),
            my_review: event.map(|event| MyReview { event, head: reviews.last().and_then(|last| last.head.clone()) }),
            decision,
            mergeability,
        }
    }

    fn has_author_replied(&self) -> bool {
        let is_own = |note: &&Value| note["author"]["username"] == self.login;
        let mut since = nodes(self.row, "notes").iter().rev().take_while(|note| !is_own(note));
        since.any(|note| note["system"] == false && note["author"] == self.row["author"])
    }

    fn summary(&self, host: &str) -> Option<PullSummary> {
        let row = self.row;
        let size = |name: &str| row["diffStatsSummary"][name].as_u64().unwrap_or(0);
        let repo = RepoRef::new(host, row["project"]["fullPath"].as_str()?)?;
        Some(PullSummary {
            pull: PullRef { repo, number: row["iid"].as_str()?.parse().ok()? },
            title: redact::mask(row["title"].as_str()?).into_owned(),
            author: row["author"]["username"].as_str().unwrap_or(DELETED_ACCOUNT).to_owned(),
            head: row["diffHeadSha"].as_str()?.into(),
            is_draft: row["draft"] == true,
            added: size("additions"),
            removed: size("deletions"),
            files: size("fileCount"),
            ci: row["headPipeline"]["status"].as_str().map(ci_state),
            updated: row["updatedAt"].as_str()?.parse().ok()?,
            activity: self.activity(),
        })
    }
}

/// A row of REST's list, which has no size and no CI.
fn plain_summary(host: &str, request: MergeRequest) -> Option<PullSummary> {
    let (path, _) = request.references.full.rsplit_once('!')?;
    Some(PullSummary {
        pull: PullRef { repo: RepoRef::new(host, path)?, number: request.iid },
        title: redact::mask(&request.title).into_owned(),
        author: request.author().to_owned(),
        is_draft: request.draft,
        added: 0,
        removed: 0,
        files: 0,
        ci: None,
        updated: request.updated_at,
        activity: Activity::default(),
        head: request.sha?,
    })
}

impl Client {
    fn rows(&self, query: &str, mut variables: Value, max: usize) -> Result<Vec<Value>, Failure> {
        let mut rows = Vec::new();
        loop {
            let page: Page = self.graphql(SUBJECT, query, &variables, "/owner/list")?;
            rows.extend(page.nodes);
            match page.page_info.end_cursor {
                Some(cursor) if page.page_info.has_next_page && rows.len() < max => variables["after"] = cursor.into(),
                _ => return Ok(rows),
            }
        }
    }

    fn users_rows(&self, field: &str, max: usize) -> Result<Vec<Value>, Failure> {
        let query = format!("query($after: String) {{ owner: currentUser {{ list: {field}{PAGE} }} }}");
        self.rows(&query, json!({}), max)
    }

    pub fn open_pulls(&self, list: &PullList, max: usize) -> Result<Vec<PullSummary>, Failure> {
        match self.detailed_list(list, max) {
            // An older GitLab refuses the whole query for one field that it lacks.
            Err(Failure { kind: FailureKind::Refused | FailureKind::Forbidden | FailureKind::NotFound, .. })
                if !matches!(list, PullList::Query(_)) =>
            {
                self.plain_list(list, max)
            }
            answer => answer,
        }
    }

    fn detailed_list(&self, list: &PullList, max: usize) -> Result<Vec<PullSummary>, Failure> {
        let rows = match list {
            // A reviewer stays assigned after reviewing, so these are two parts of one list.
            PullList::Requested | PullList::Reviewed => self.users_rows("reviewRequestedMergeRequests", max)?,
            PullList::Own => self.users_rows("authoredMergeRequests", max)?,
            PullList::Repository(repo) => {
                let owner = "owner: project(fullPath: $path)";
                let query = format!("query($path: ID!, $after: String) {{ {owner} {{ list: mergeRequests{PAGE} }} }}");
                self.rows(&query, json!({ "path": repo.path }), max)?
            }
            PullList::Query(_) => return self.plain_list(list, max),
        };
        let login = self.login()?;
        let is_wanted = |row: &Row| match list {
            PullList::Requested => row.is_awaiting_review(),
            PullList::Reviewed => !row.is_awaiting_review() && row.row["author"]["username"] != login,
            _ => true,
        };
        let wanted = rows.iter().map(|row| Row { row, login }).filter(is_wanted);
        Ok(wanted.filter_map(|row| row.summary(&self.rest.access().host)).collect())
    }

    fn plain_list(&self, list: &PullList, max: usize) -> Result<Vec<PullSummary>, Failure> {
        // Of two parameters with one name, GitLab takes the later.
        let mut parameters = form_urlencoded::Serializer::new(String::new());
        parameters.append_pair("scope", "all");
        let mut owner = String::new();
        match list {
            PullList::Requested => _ = parameters.append_pair("reviewer_username", self.login()?),
            // They are among the requested ones, and this list cannot tell them apart.
            PullList::Reviewed => return Ok(Vec::new()),
            PullList::Own => _ = parameters.append_pair("author_username", self.login()?),
            PullList::Repository(repo) => owner = project_route(repo),
            PullList::Query(query) => _ = parameters.extend_pairs(form_urlencoded::parse(query.as_bytes())),
        }
        let parameters = parameters.extend_pairs([("state", "opened"), ("order_by", "updated_at")]).finish();
        let found =
            self.rest.pages(SUBJECT, &format!("{owner}/merge_requests?{parameters}"), |all| all.len() >= max)?;
        Ok(found.into_iter().filter_map(|request| plain_summary(&self.rest.access().host, request)).collect())
    }

    pub fn pulls_at_branch(&self, repo: &RepoRef, end: BranchEnd) -> Result<Vec<StackedPull>, Failure> {
        let (name, branch) = match end {
            BranchEnd::From(branch) => ("source_branch", branch),
            BranchEnd::Into(branch) => ("target_branch", branch),
        };
        let parameter = form_urlencoded::Serializer::new(String::new()).append_pair(name, branch).finish();
        let route = format!("{}/merge_requests?state=opened&{parameter}", project_route(repo));
        let mut found: Vec<MergeRequest> = self.rest.all_pages(SUBJECT, &route)?;
        if let BranchEnd::From(_) = end {
            found.retain(|request| !request.is_from_a_fork());
        }
        let stacked = |request: MergeRequest| StackedPull {
            number: request.iid,
            head_branch: (!request.is_from_a_fork()).then(|| request.source_branch.clone()),
            title: request.title,
            base_branch: request.target_branch,
        };
        Ok(found.into_iter().map(stacked).collect())
    }
}
