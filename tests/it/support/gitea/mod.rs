//! A pull request on a real Gitea. Each test has a private repository and a reviewer of its own.

mod server;

use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::Method;
use serde_json::{Value, json};
pub use server::SERVER;

use super::hosted::{Hosted, Seen, text};
use super::proxy::Proxy;
use super::{World, eventually};

pub struct Gitea {
    /// Such as `author/shop3`.
    pub repo: String,
    pub reviewer: String,
    pub token: String,
    web_url: String,
}

impl Gitea {
    /// As the author. `route` is below the repository's.
    pub fn call(&self, method: Method, route: &str, body: &Value) -> Value {
        SERVER.call(&SERVER.token, method, &format!("/repos/{}{route}", self.repo), body)
    }

    pub fn get(&self, route: &str) -> Value {
        self.call(Method::GET, route, &Value::Null)
    }

    pub fn head(&self) -> String {
        text(&self.get("/git/refs/pull/1/head")[0]["object"]["sha"])
    }

    pub fn push(&self, world: &World, refspecs: &[&str]) {
        let server = SERVER.url.replace("://", &format!("://author:{}@", SERVER.token));
        world.git(&[&["push", "--quiet", "--force", &format!("{server}/{}.git", self.repo)], refspecs].concat());
    }

    /// The reviewer's, with the pending one.
    pub fn reviews(&self) -> Vec<Value> {
        let all = self.get("/pulls/1/reviews").as_array().unwrap().clone();
        let is_own = |review: &Value| review["user"]["login"] == *self.reviewer && review["state"] != "REQUEST_REVIEW";
        all.into_iter().filter(is_own).collect()
    }

    /// Does what a runner does with the next job of Gitea Actions, which fails with this output.
    pub fn fail_next_job(&self, output: &str) {
        let request =
            |name: &str| SERVER.request(Method::POST, &format!("/api/actions/runner.v1.RunnerService/{name}"));
        let invitation = self.call(Method::POST, "/actions/runners/registration-token", &Value::Null);
        let wish = json!({ "name": "runner", "token": invitation["token"], "labels": ["linux"] });
        let runner = SERVER.send(request("Register"), &wish)["runner"].clone();
        let as_runner = |name: &str, body: Value| {
            let request = request(name).header("x-runner-uuid", text(&runner["uuid"]));
            SERVER.send(request.header("x-runner-token", text(&runner["token"])), &body)
        };
        let mut task = Value::Null;
        eventually(
            || "a job to run".to_owned(),
            || {
                task = as_runner("FetchTask", json!({}))["task"]["id"].clone();
                !task.is_null()
            },
        );
        let now = jiff::Timestamp::now();
        as_runner("UpdateLog", json!({ "taskId": task, "rows": [{ "time": now, "content": output }], "noMore": true }));
        as_runner("UpdateTask", json!({ "state": { "id": task, "result": "RESULT_FAILURE", "stoppedAt": now } }));
    }
}

impl Hosted for Gitea {
    const NAME: &str = "Gitea";

    fn open_pull(world: &mut World) -> (Self, Proxy) {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let proxy = Proxy::to(&SERVER.url);
        let reviewer = format!("reviewer{number}");
        let token = SERVER.add_user(&reviewer);
        let gitea = Self { repo: format!("author/shop{number}"), reviewer, token, web_url: proxy.url() };
        let repo = json!({ "name": format!("shop{number}"), "private": true, "default_branch": "main" });
        SERVER.call(&SERVER.token, Method::POST, "/user/repos", &repo);
        gitea.call(Method::PUT, &format!("/collaborators/{}", gitea.reviewer), &json!({ "permission": "write" }));
        world.set("GIT_ALLOW_PROTOCOL", "file:http");
        gitea.push(world, &["main", "HEAD:refs/heads/topic"]);
        eventually(|| "the push to be noticed".to_owned(), || gitea.get("")["empty"] == false);
        let pull =
            json!({ "base": "main", "head": "topic", "title": "Cache the total", "reviewers": [gitea.reviewer] });
        gitea.call(Method::POST, "/pulls", &pull);
        world.configure(&format!("[hosts.\"{}\"]\nforge = \"gitea\"\n", proxy.host()));
        world.set("GITEA_TOKEN", &gitea.token);
        world.folder = world.path("");
        (gitea, proxy)
    }

    fn url(&self) -> String {
        format!("{}/{}/pulls/1", self.web_url, self.repo)
    }

    fn push_head(&self, world: &World) {
        self.push(world, &["HEAD:refs/heads/topic"]);
        let head = world.git(&["rev-parse", "HEAD"]);
        eventually(|| "the pull request's ref to move".to_owned(), || self.head() == head);
    }

    fn start_thread(&self, line: u32, body: &str) {
        let comment = json!({ "path": "cart.py", "new_position": line, "body": body });
        self.call(Method::POST, "/pulls/1/reviews", &json!({ "event": "COMMENT", "comments": [comment] }));
    }

    fn set_check(&self, name: &str, has_passed: bool) {
        let status = json!({ "context": name, "state": if has_passed { "success" } else { "failure" } });
        self.call(Method::POST, &format!("/statuses/{}", self.head()), &status);
    }

    fn begin_review_in_browser(&self, body: &str) {
        let comment = json!({ "path": "cart.py", "new_position": 4, "body": body });
        let review = json!({ "event": "PENDING", "body": "staged", "comments": [comment] });
        SERVER.call(&self.token, Method::POST, &format!("/repos/{}/pulls/1/reviews", self.repo), &review);
        // Unlike the browser, the API also puts an entry on the page.
        let entry = self.get("/issues/1/timeline").as_array().unwrap().last().unwrap()["id"].clone();
        self.call(Method::DELETE, &format!("/issues/comments/{entry}"), &Value::Null);
    }

    fn seen(&self) -> Seen {
        let mut seen = Seen { is_merged: self.get("/pulls/1")["merged"] == true, ..Seen::default() };
        for entry in self.get("/issues/1/timeline").as_array().unwrap() {
            if entry["type"] == "review" && entry["user"]["login"] == *self.reviewer && entry["body"] != "" {
                seen.summaries.push(text(&entry["body"]));
            }
        }
        for review in self.reviews() {
            let stands = |state: &str| review["state"] == state && review["dismissed"] == false;
            seen.is_approved |= stands("APPROVED");
            seen.requests_changes |= stands("REQUEST_CHANGES");
            if stands("PENDING") {
                seen.has_pending = true;
                continue;
            }
            for comment in self.get(&format!("/pulls/1/reviews/{}/comments", review["id"])).as_array().unwrap() {
                let line = comment["position"].as_u64().max(comment["original_position"].as_u64());
                seen.comments.push((line.unwrap() as u32, text(&comment["body"])));
            }
        }
        seen
    }
}
