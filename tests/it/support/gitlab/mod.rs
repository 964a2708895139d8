//! A stateful stand-in for GitLab that holds one merge request, and has GitLab's documented faults.
//!
//! With `QUORATE_TEST_GITLAB_TRAFFIC` set, it appends every request to that file, for `tests/gitlab_contract.py`.

mod diffs;
mod drafts;
mod lists;
mod notes;
mod routes;

use std::collections::{HashMap, VecDeque};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

pub use drafts::BulkFault;
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use super::hosted::{Hosted, Seen, text};
use super::proxy::Proxy;
use super::{RUNTIME, World};

pub const URL: &str = "https://gitlab.test/acme/web/shop/-/merge_requests/7";
pub const VIEWER: &str = "reviewer";
const PROJECT: &str = "acme/web/shop";
const TOKEN: &str = "gitlab-test-token";
/// Each one's id is its place here, counted from 1. The last is no member of the project.
const USERS: [&str; 4] = [VIEWER, "author", "colleague", "stranger"];

#[derive(Default)]
pub struct State {
    git_dir: PathBuf,
    /// Every commit that has been the head.
    heads: Vec<String>,
    /// For each, its three commits and its files.
    versions: HashMap<String, (Value, Vec<Value>)>,
    last_note_id: u64,
    last_draft_id: u64,
    running_bulk: Option<drafts::RunningBulk>,
    /// Each has the id of its `discussion` beside GitLab's own fields.
    pub notes: Vec<Value>,
    pub drafts: Vec<Value>,
    /// The quick actions that notes have set off.
    pub executed: Vec<String>,
    pub approvers: Vec<String>,
    /// The viewer's, as GraphQL writes it. `None` if they are not a reviewer.
    pub review_state: Option<&'static str>,
    /// Fields that replace those of the merge request, and of the project.
    pub request: serde_json::Map<String, Value>,
    pub project: serde_json::Map<String, Value>,
    /// The parameters that it was merged with.
    pub merged_with: Option<Value>,
    pub jobs: Vec<Value>,
    /// In place of the one that the jobs add up to.
    pub pipeline_status: Option<&'static str>,
    pub log: &'static str,
    /// Its GraphQL lacks a field that the lists ask for.
    pub is_old: bool,
    /// How many more merge requests the lists have.
    pub others: u64,
    pub bulk_faults: VecDeque<BulkFault>,
    /// How many bulk publishes have ended, each with one notification.
    pub notifications: usize,
    /// No note is accepted on these lines, although a draft is.
    pub broken_lines: Vec<u64>,
    pub may_not_approve: bool,
    /// Approving fails, although the user is said to be allowed to.
    pub wants_password: bool,
    /// So many reads of the merge request find no diff yet.
    pub reads_before_diff: usize,
}

type Reply = (u16, Value);

fn error(status: u16, message: &str) -> Reply {
    (status, json!({ "message": message }))
}

fn user(name: &str) -> Value {
    json!({ "id": USERS.iter().position(|known| *known == name).unwrap() + 1, "username": name })
}

fn parameter(request: &Request, name: &str) -> Option<String> {
    request.url.query_pairs().filter(|(key, _)| key == name).last().map(|(_, value)| value.into_owned())
}

impl State {
    fn head(&self) -> &str {
        self.heads.last().unwrap()
    }

    fn serve(&mut self, request: &Request) -> ResponseTemplate {
        if let Some(file) = std::env::var_os("QUORATE_TEST_GITLAB_TRAFFIC") {
            let query: Vec<_> = request.url.query_pairs().collect();
            let body = request.body_json::<Value>().ok();
            let line =
                json!({ "method": request.method.as_str(), "path": request.url.path(), "query": query, "body": body });
            let mut file = std::fs::File::options().create(true).append(true).open(file).unwrap();
            file.write_all(format!("{line}\n").as_bytes()).unwrap();
        }
        self.go_on_with_bulk();
        let (status, body) = self.answer(request);
        let template = ResponseTemplate::new(status);
        match body {
            Value::Null => template,
            Value::String(text) => template.set_body_string(text),
            Value::Array(items) if !request.url.path().ends_with("/draft_notes") => {
                let number = |name| parameter(request, name).map(|value| value.parse::<usize>().unwrap());
                let size = number("per_page").unwrap_or(20).min(100);
                let page = number("page").unwrap_or(1);
                let next = if items.len() > size * page { (page + 1).to_string() } else { String::new() };
                template
                    .insert_header("x-next-page", next)
                    .set_body_json(items.chunks(size).nth(page - 1).unwrap_or_default())
            }
            body => template.set_body_json(body),
        }
    }

    /// What `login` has written, oldest first.
    pub fn notes_by(&self, login: &str) -> Vec<Value> {
        self.notes
            .iter()
            .filter(|note| note["author"]["username"] == login && note["system"] == false)
            .cloned()
            .collect()
    }
}

pub struct GitLab {
    server: MockServer,
    state: Arc<Mutex<State>>,
    settings: String,
}

impl GitLab {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Its part of config.toml.
    pub fn settings(&self) -> &str {
        &self.settings
    }
}

impl Hosted for GitLab {
    const NAME: &str = "GitLab";

    fn open_pull(world: &mut World) -> (Self, Proxy) {
        let git_dir = world.path("server.git");
        world.git(&["init", "--quiet", "--bare", git_dir.to_str().unwrap()]);
        let state = Arc::new(Mutex::new(State { git_dir, review_state: Some("UNREVIEWED"), ..State::default() }));
        let mut gitlab =
            Self { server: RUNTIME.block_on(MockServer::builder().start()), state, settings: String::new() };
        let state = Arc::clone(&gitlab.state);
        let serve = move |request: &Request| state.lock().unwrap().serve(request);
        RUNTIME.block_on(Mock::given(matchers::any()).respond_with(serve).mount(&gitlab.server));
        let proxy = Proxy::to(&gitlab.server.uri());
        gitlab.settings = format!(
            "[hosts.'gitlab.test']\nforge = 'gitlab'\napi_url = '{}/api/v4'\ntoken_env = 'FORGE_TOKEN'\n",
            proxy.url()
        );
        world.configure(&gitlab.settings);
        world.set("FORGE_TOKEN", TOKEN);
        world.folder = world.path("");
        gitlab.push_head(world);
        (gitlab, proxy)
    }

    fn url(&self) -> String {
        URL.to_owned()
    }

    fn push_head(&self, world: &World) {
        let mut state = self.state();
        let server = state.git_dir.to_str().unwrap();
        world.git(&["push", "--quiet", "--force", server, "main", "HEAD:refs/merge-requests/7/head"]);
        state.add_version(world.git(&["rev-parse", "HEAD"]));
    }

    fn start_thread(&self, line: u32, body: &str) {
        let mut state = self.state();
        let position = state.position("cart.py", line);
        state.add_note("author", body, &position, None).unwrap();
    }

    fn set_check(&self, name: &str, has_passed: bool) {
        self.state().set_job(name, if has_passed { "success" } else { "failed" }, false);
    }

    fn begin_review_in_browser(&self, body: &str) {
        let mut state = self.state();
        let position = state.position("cart.py", 4);
        state.add_draft(&json!({ "note": body, "position": position }));
    }

    fn seen(&self) -> Seen {
        let state = self.state();
        let (inline, general): (Vec<Value>, _) =
            state.notes_by(VIEWER).into_iter().partition(|note| note["position"].is_object());
        let line = |note: &Value| {
            let position = &note["position"];
            position["new_line"].as_u64().or(position["old_line"].as_u64()).unwrap_or(0) as u32
        };
        Seen {
            summaries: general.iter().map(|note| text(&note["body"])).collect(),
            comments: inline.iter().map(|note| (line(note), text(&note["body"]))).collect(),
            has_pending: !state.drafts.is_empty(),
            is_approved: state.approvers.iter().any(|name| name == VIEWER),
            requests_changes: state.review_state == Some("REQUESTED_CHANGES"),
            is_merged: state.merged_with.is_some(),
        }
    }
}
