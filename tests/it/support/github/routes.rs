//! What each request is answered with.

use std::io::{Cursor, Write};
use std::process::Command;
use std::time::Instant;

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use wiremock::Request;

use super::reviews::{as_listed, is_visible};
use super::{APP, Fault, NUMBER, Reply, State, TOKEN, VIEWER, WORKFLOW_TOKEN, authored};
use crate::support::with;

const APP_TOKEN: &str = "installation-token";

fn error(status: u16, message: &str) -> Reply {
    Reply::new(status, json!({ "message": message }))
}

fn parameter(request: &Request, name: &str) -> Option<String> {
    request.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn page(items: &[Value], request: &Request) -> Reply {
    let number = |name| parameter(request, name).map(|value| value.parse::<usize>().unwrap());
    let size = number("per_page").unwrap_or(30).min(100);
    let page = number("page").unwrap_or(1);
    let next = format!(
        "<{}?per_page={size}&page={}>; rel=\"next\"",
        request.url.as_str().split('?').next().unwrap(),
        page + 1
    );
    let reply = Reply::new(200, items.chunks(size).nth(page - 1).unwrap_or_default().into());
    if items.len() > size * page { reply.with_header("link", &next) } else { reply }
}

impl State {
    pub(super) fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").arg("--git-dir").arg(&self.git_dir).args(args);
        String::from_utf8_lossy(&git.output().unwrap().stdout).into_owned()
    }

    /// Each file of the three-dot diff, with its hunks if it has any.
    pub(super) fn files(&self, head: &str) -> Vec<Value> {
        let range = format!("main...{head}");
        let names = self.git(&["diff", "--name-only", "-z", &range]);
        let diff = format!("\n{}", self.git(&["diff", &range]));
        let file = |(name, text): (&str, &str)| match text.find("\n@@") {
            Some(start) => json!({ "filename": name, "patch": text[start + 1..].trim_end_matches('\n') }),
            None => json!({ "filename": name }),
        };
        names.split_terminator('\0').zip(diff.split("\ndiff --git ").skip(1)).map(file).collect()
    }

    pub(super) fn head(&self, number: u64) -> &str {
        self.heads[&number].last().unwrap()
    }

    fn is_the_apps_signature(&self, token: &str) -> bool {
        let Some(((signed, signature), key)) = token.rsplit_once('.').zip(self.app_key.as_ref()) else { return false };
        let claims: Value =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(signed.split_once('.').unwrap().1).unwrap()).unwrap();
        let now = jiff::Timestamp::now().as_second();
        let time = |name: &str| claims[name].as_i64().unwrap();
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap();
        UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key).verify(signed.as_bytes(), &signature).is_ok()
            && claims["iss"].to_string().trim_matches('"') == "42"
            && time("iat") <= now
            && (now..=now + 600).contains(&time("exp"))
    }

    /// `path` is without the prefix of an Enterprise server.
    pub(super) fn answer(&mut self, request: &Request, path: &str) -> Reply {
        if let Some((_, review)) = self.in_flight.take_if(|(due, _)| *due <= Instant::now()) {
            self.store(review);
        }
        self.stale_lists.take_if(|(until, ..)| *until <= Instant::now());
        let header = |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap());
        let method = request.method.as_str();
        let token = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let login = match (token, path) {
            _ if header("user-agent").is_none() => return error(403, "Request forbidden by administrative rules"),
            _ if self.is_down => return Reply::DROPPED,
            (None, _) => return error(404, "Not Found"),
            (Some(TOKEN), _) => VIEWER,
            (Some(APP_TOKEN), _) => APP,
            (Some(WORKFLOW_TOKEN), _) if method == "GET" || path == "/graphql" => "github-actions[bot]",
            (Some(WORKFLOW_TOKEN), _) => return error(403, "Resource not accessible by integration"),
            (Some(token), _) if !self.is_the_apps_signature(token) => return error(401, "Bad credentials"),
            (_, "/repos/acme/shop/installation") => return Reply::new(200, json!({ "id": 9, "app_slug": "panel" })),
            (_, "/app/installations/9/access_tokens") => return Reply::new(201, json!({ "token": APP_TOKEN })),
            _ => return error(401, "Bad credentials"),
        };
        if let Some(Fault::ThrottleRead(seconds)) =
            self.faults.pop_front_if(|fault| matches!(fault, Fault::ThrottleRead(_)))
        {
            let reset = (jiff::Timestamp::now().as_second() + seconds).to_string();
            return error(403, "API rate limit exceeded")
                .with_header("x-ratelimit-remaining", "0")
                .with_header("x-ratelimit-reset", &reset);
        }
        let parts: Vec<&str> = path.strip_prefix("/repos/acme/shop").unwrap_or(path).split('/').skip(1).collect();
        let number =
            parts.get(1).and_then(|number| number.parse().ok()).filter(|number| self.heads.contains_key(number));
        if let Some(reply) = self.change(method, &parts, request.body_json().unwrap_or_default(), login) {
            return reply;
        }
        let of_this = |items: &[Value]| page(if number == Some(NUMBER) { items } else { &[] }, request);
        match (method, &parts[..], number) {
            _ if header("accept").is_some_and(|kind| kind.contains("diff")) => error(406, "too_large"),
            ("GET", ["user"], _) if login == VIEWER => Reply::new(200, json!({ "login": VIEWER })),
            ("GET", ["user"], _) => error(403, "Resource not accessible by integration"),
            ("POST", ["graphql"], _) => Reply::new(200, self.graphql(&request.body_json().unwrap())),
            ("GET", ["pulls"], _) => {
                page(&self.pulls_at(parameter(request, "head"), parameter(request, "base")), request)
            }
            ("GET", ["actions", "jobs", id, "logs"], _) if self.pulls.logs.contains_key(&id.parse().unwrap()) => {
                Reply::new(302, Value::Null).with_header("location", &format!("{}/logs/{id}", self.storage))
            }
            ("GET", ["pulls", _], Some(number)) => Reply::new(200, self.pull(number)),
            ("GET", ["pulls", _, "files"], Some(number)) => page(&self.files(self.head(number)), request),
            ("GET", ["pulls", _, "reviews"], Some(_)) => {
                let reviews = self.stale_lists.as_ref().map_or(&self.reviews, |(_, reviews, _)| reviews);
                of_this(&reviews.iter().filter(|review| is_visible(review, login)).map(as_listed).collect::<Vec<_>>())
            }
            ("GET", ["pulls", _, "comments"], Some(_)) => {
                let published = self.stale_lists.as_ref().map_or(&self.comments, |(.., comments)| comments);
                of_this(&[published.clone(), self.pending_comments(login)].concat())
            }
            ("GET", ["pulls", _, "reviews", id, "comments"], Some(NUMBER)) => {
                self.comments_of_review(id, login).map_or(error(404, "Not Found"), |comments| page(&comments, request))
            }
            ("POST", ["pulls", _, "reviews", id, "events"], Some(NUMBER)) => {
                self.submit_review(id, request.body_json().unwrap(), login)
            }
            ("DELETE", ["pulls", _, "reviews", id], Some(NUMBER)) => self.delete_review(id, login),
            ("GET", ["issues", _, "comments"], Some(_)) => of_this(&self.remarks),
            ("POST", ["pulls", _, "reviews"], Some(NUMBER)) => self.create_review(request.body_json().unwrap(), login),
            ("POST", ["pulls", _, "comments", id, "replies"], Some(NUMBER)) => {
                self.reply(id, &request.body_json().unwrap(), login)
            }
            ("GET", ["commits", _, "check-runs"], _) if self.hides_check_runs => {
                error(403, "Resource not accessible by personal access token")
            }
            ("GET", ["commits", _, "check-runs"], _) => Reply::new(
                200,
                json!({ "total_count": self.check_runs.len(), "check_runs": page(&self.check_runs, request).body }),
            ),
            ("GET", ["commits", _, "statuses"], _) => page(&self.statuses, request),
            ("GET", ["actions", "artifacts"], _) => {
                let named = self
                    .artifacts
                    .iter()
                    .map(|(about, _)| about)
                    .filter(|about| about["name"].as_str() == parameter(request, "name").as_deref());
                Reply::new(200, json!({ "artifacts": named.cloned().collect::<Value>() }))
            }
            ("GET", ["actions", "artifacts", id, "zip"], _) => {
                Reply::new(302, Value::Null).with_header("location", &format!("{}/{id}", self.storage))
            }
            _ => error(404, "Not Found"),
        }
    }

    /// The storage service, which is another host and takes no token of GitHub's.
    pub(super) fn download(&self, request: &Request) -> Option<Vec<u8>> {
        if request.headers.contains_key("authorization") {
            return None;
        }
        if let Some(job) = request.url.path().strip_prefix("/logs/") {
            return Some(self.pulls.logs.get(&job.parse().ok()?)?.clone().into_bytes());
        }
        let (_, content) = self.artifacts.get(request.url.path()[1..].parse::<usize>().ok()?)?;
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        archive.start_file("review.json", zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
        Some(archive.finish().unwrap().into_inner())
    }

    fn reply(&mut self, id: &str, body: &Value, login: &str) -> Reply {
        self.posts += 1;
        let is_first =
            |comment: &&Value| comment["id"].as_u64() == id.parse().ok() && comment.get("in_reply_to_id").is_none();
        let Some(first) = self.comments.iter().find(is_first).cloned() else { return error(404, "Not Found") };
        let reply = with(
            with(first.clone(), authored(login, body["body"].as_str().unwrap())),
            json!({ "in_reply_to_id": first["id"] }),
        );
        let fault = self.faults.pop_front();
        if matches!(fault, Some(Fault::Twin)) {
            self.add_comment(reply.clone());
        }
        let created = with(reply.clone(), json!({ "id": self.next_comment_id() }));
        self.suffer(fault, Reply::new(201, created), |state| _ = state.add_comment(reply))
    }

    fn graphql(&mut self, body: &Value) -> Value {
        let query = body["query"].as_str().unwrap();
        let variables = &body["variables"];
        if let Some(name) =
            ["unresolveReviewThread", "resolveReviewThread"].into_iter().find(|name| query.contains(name))
        {
            if self.faults.pop_front_if(|fault| matches!(fault, Fault::Forbid)).is_some() {
                return json!({ "data": { name: null }, "errors": [{ "type": "FORBIDDEN", "message": "Resource not accessible by personal access token" }] });
            }
            let id = variables["id"].as_str().unwrap().strip_prefix("thread-").unwrap().parse().unwrap();
            let is_resolved = name.starts_with('r');
            _ = if is_resolved { self.resolved.insert(id) } else { self.resolved.remove(&id) };
            return json!({ "data": { name: { "thread": { "isResolved": is_resolved } } } });
        }
        if query.contains("reviewThreads") {
            let thread = |first: &Value| {
                let is_resolved = self.resolved.contains(&first["id"].as_u64().unwrap());
                json!({ "id": format!("thread-{}", first["id"]), "isResolved": is_resolved, "comments": { "nodes": [{ "id": first["node_id"] }] } })
            };
            let threads =
                self.comments.iter().filter(|comment| comment.get("in_reply_to_id").is_none()).map(thread).collect();
            return json!({ "data": { "repository": { "pullRequest": { "reviewThreads": self.connection(threads, query, variables) } } } });
        }
        self.marks(query, variables).unwrap_or_else(|| self.search(query, variables))
    }
}
