//! What each request is answered with.

use serde_json::{Value, json};
use wiremock::Request;

use super::{PROJECT, Reply, State, TOKEN, USERS, VIEWER, error, parameter, user};
use crate::support::with;

const PROJECT_ID: u64 = 3;

impl State {
    pub fn set_job(&mut self, name: &str, status: &str, may_fail: bool) {
        let id = self.jobs.iter().filter_map(|job| job["id"].as_u64()).max().unwrap_or(500) + 1;
        self.jobs.retain(|job| job["name"] != name);
        let reason = (status == "failed").then_some("script_failure");
        self.jobs.push(
            json!({ "id": id, "name": name, "status": status, "allow_failure": may_fail, "failure_reason": reason }),
        );
    }

    pub(super) fn pipeline(&self) -> Option<Value> {
        let has = |status: &&str| self.jobs.iter().any(|job| job["status"] == *status && job["allow_failure"] == false);
        let of_jobs = ["pending", "failed", "success"].into_iter().find(has);
        let status = self.pipeline_status.or(of_jobs)?;
        Some(json!({ "id": 40, "project_id": PROJECT_ID, "sha": self.head(), "ref": "topic", "status": status }))
    }

    /// As a list has it.
    fn listed(&self) -> Value {
        let is_merged = self.merged_with.is_some();
        let request = json!({
            "iid": 7, "title": "Cache the total", "description": null, "state": if is_merged { "merged" } else { "opened" },
            "draft": false, "author": user("author"), "reviewers": self.review_state.map(|_| user(VIEWER)).as_slice(), "labels": [],
            "source_branch": "topic", "target_branch": "main", "source_project_id": PROJECT_ID, "target_project_id": PROJECT_ID,
            "sha": self.head(), "updated_at": "2026-01-02T03:04:05.000Z", "references": { "full": format!("{PROJECT}!7") },
            "has_conflicts": false, "merge_status": "can_be_merged", "squash": false,
            "detailed_merge_status": if is_merged { "not_open" } else { "mergeable" },
        });
        with(request, self.request.clone().into())
    }

    fn merge_request(&mut self) -> Value {
        let refs = if self.reads_before_diff > 0 { Value::Null } else { self.refs(self.head()) };
        self.reads_before_diff = self.reads_before_diff.saturating_sub(1);
        with(
            json!({ "diff_refs": refs, "head_pipeline": self.pipeline(), "user": { "can_merge": true } }),
            self.listed(),
        )
    }

    fn search(&self, request: &Request) -> Reply {
        let listed = self.listed();
        let fits = |name: &str| parameter(request, name).is_none_or(|wanted| listed[name] == wanted);
        let has_label = parameter(request, "labels")
            .is_none_or(|label| listed["labels"].as_array().unwrap().contains(&json!(label)));
        // Without a scope, the list of all projects has only the user's own.
        let is_in_scope =
            request.url.path().contains("/projects/") || parameter(request, "scope").as_deref() == Some("all");
        let is_by = |role: &str, name: &str| parameter(request, role).is_none_or(|wanted| wanted == name);
        let has_people = is_by("author_username", "author") && is_by("reviewer_username", VIEWER);
        let is_found =
            is_in_scope && has_people && has_label && ["state", "source_branch", "target_branch"].into_iter().all(fits);
        (200, if is_found { json!([listed]) } else { json!([]) })
    }

    pub(super) fn answer(&mut self, request: &Request) -> Reply {
        let method = request.method.as_str();
        let body: Value = request.body_json().unwrap_or_default();
        let path = request.url.path();
        let parts: Vec<&str> = path.strip_prefix("/api/v4").unwrap_or(path).split('/').skip(1).collect();
        // A public project, whose threads need a token all the same.
        let is_public = method == "GET"
            && path.contains("/projects/")
            && !path.ends_with("/discussions")
            && !path.ends_with("notes");
        match request.headers.get("authorization") {
            Some(header) if *header == format!("Bearer {TOKEN}") => {}
            None if is_public => {}
            _ => return error(401, "401 Unauthorized"),
        }
        let is_project = |id: &str| id == PROJECT.replace('/', "%2F") || id == PROJECT_ID.to_string();
        match (method, &parts[..]) {
            ("POST", ["api", "graphql"]) => (200, self.graphql(&body)),
            ("GET", ["user"]) => (200, user(VIEWER)),
            ("GET", ["merge_requests"]) => self.search(request),
            (_, ["projects", id, "merge_requests", "7", rest @ ..]) if is_project(id) => {
                self.answer_for_merge_request(method, rest, &body).unwrap_or_else(|refusal| refusal)
            }
            (_, ["projects", id, rest @ ..]) if is_project(id) => self.answer_for_project(method, rest, request),
            _ => error(404, "404 Project Not Found"),
        }
    }

    fn answer_for_project(&mut self, method: &str, parts: &[&str], request: &Request) -> Reply {
        match (method, parts) {
            ("GET", []) => {
                let settings = json!({
                    "http_url_to_repo": self.git_dir, "default_branch": "main", "merge_method": "merge", "squash_option": "default_off",
                });
                (200, with(settings, self.project.clone().into()))
            }
            ("GET", ["merge_requests"]) => self.search(request),
            ("GET", ["members", "all"]) => {
                let members =
                    USERS[..USERS.len() - 1].iter().map(|name| with(user(name), json!({ "access_level": 30 })));
                (200, members.collect())
            }
            ("GET", ["pipelines", "40", "jobs"]) => (200, json!(self.jobs)),
            ("GET", ["pipelines", "40", "bridges"]) => (200, json!([])),
            ("POST", ["pipelines", "40", "retry"]) => {
                for job in self.jobs.clone().iter().filter(|job| job["status"] == "failed") {
                    self.set_job(job["name"].as_str().unwrap(), "pending", job["allow_failure"] == true);
                }
                (201, json!(self.pipeline()))
            }
            ("GET", ["jobs", _, "trace"]) => (200, json!(self.log)),
            _ => error(404, "404 Not found"),
        }
    }

    fn answer_for_merge_request(&mut self, method: &str, parts: &[&str], body: &Value) -> Result<Reply, Reply> {
        let text = body["body"].as_str().unwrap_or_default();
        let has_approved = self.approvers.iter().any(|name| name == VIEWER);
        Ok(match (method, parts) {
            ("GET", []) => (200, self.merge_request()),
            ("GET", ["diffs"]) => (200, self.diffs(self.head()).into()),
            ("GET", ["versions"]) => (200, self.versions().into()),
            ("GET", ["versions", id]) => {
                let version =
                    self.versions().into_iter().find(|version| version["id"].as_u64() == id.parse().ok()).unwrap();
                let diffs = self.diffs(version["head_commit_sha"].as_str().unwrap());
                (200, with(version, json!({ "diffs": diffs })))
            }
            ("GET", ["pipelines"]) => (200, json!(self.pipeline().as_slice())),
            ("GET", ["approvals"]) => {
                let approvers: Value = self.approvers.iter().map(|name| json!({ "user": user(name) })).collect();
                (200, json!({ "approved_by": approvers, "user_can_approve": !has_approved && !self.may_not_approve }))
            }
            ("POST", ["approve"]) | ("PUT", ["merge"]) if body.get("sha").is_some_and(|sha| sha != self.head()) => {
                error(409, "SHA does not match HEAD of source branch")
            }
            ("POST", ["approve"]) if has_approved || self.may_not_approve || self.wants_password => {
                error(401, "401 Unauthorized")
            }
            ("POST", ["approve"]) => {
                self.approve(VIEWER);
                (201, json!({}))
            }
            ("PUT", ["merge"]) if self.listed()["detailed_merge_status"] != "mergeable" => {
                error(405, "405 Method Not Allowed")
            }
            ("PUT", ["merge"]) => {
                self.merged_with = Some(body.clone());
                (200, self.merge_request())
            }
            ("GET", ["discussions"]) => (200, self.discussions().into()),
            ("POST", ["discussions"]) => {
                let note = self.add_note(VIEWER, text, &body["position"], None)?;
                (201, json!({ "id": note["discussion"], "individual_note": false, "notes": [note] }))
            }
            ("POST", ["discussions", id, "notes"]) => (201, self.add_note(VIEWER, text, &Value::Null, Some(id))?),
            ("PUT", ["discussions", id]) => self.resolve(id, &body["resolved"]),
            ("POST", ["notes"]) => (201, self.add_plain_note(VIEWER, text)),
            (_, ["notes", id]) => self.answer_for_note(method, id, body),
            ("GET", ["draft_notes"]) => (200, json!(self.drafts)),
            ("POST", ["draft_notes"]) => (201, self.add_draft(body)),
            ("POST", ["draft_notes", "bulk_publish"]) => self.bulk_publish(),
            ("PUT", ["draft_notes", id, "publish"]) => {
                let draft = self.take_draft(id)?;
                self.publish_draft(&draft);
                (204, Value::Null)
            }
            ("DELETE", ["draft_notes", id]) => self.take_draft(id).map(|_| (204, Value::Null))?,
            _ => error(404, "404 Not found"),
        })
    }
}
