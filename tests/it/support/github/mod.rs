//! A stateful stand-in for GitHub that holds one repository and enforces GitHub's rules.
//!
//! With `QUORATE_TEST_TRAFFIC` set, it appends every exchange to that file, for `tests/github_contract.py` to check.

mod changes;
mod pulls;
mod reviews;
mod routes;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use super::{RUNTIME, World, with};

pub const PULL: &str = "acme/shop#7";
pub const TOKEN: &str = "test-token";
/// May only read.
pub const WORKFLOW_TOKEN: &str = "workflow-token";
pub const APP: &str = "panel[bot]";
pub const REQUESTED: &str = "review-requested:@me";
/// The one pull request that takes reviews and comments.
const NUMBER: u64 = 7;
const VIEWER: &str = "reviewer";

/// What goes wrong with the next write.
pub enum Fault {
    StoreThenFail,
    StoreThenHang,
    StoreThenDrop,
    /// After it, nothing answers until `is_down` is cleared.
    StoreThenGoDown,
    /// No answer, and the review is listed only seconds later.
    StoreLate,
    Fail,
    /// It is carried out, but answered with this status and message, and the lists show it only seconds later.
    StoreThenAnswer(u16, &'static str),
    /// It is not carried out.
    Answer(u16, &'static str),
    /// Another machine submits this review just before, and the lists show that only seconds later.
    Preceded(Value),
    /// Another machine sends the same reply, or adds the same comment, just before.
    Twin,
    RejectAnchor,
    KeepOnlyTheBody,
    Forbid,
    /// For so many seconds.
    Throttle(u32),
    /// Hits the next request of any kind.
    ThrottleRead(i64),
}

#[derive(Default)]
pub struct State {
    git_dir: PathBuf,
    /// For each pull request, every commit that has been its head.
    heads: BTreeMap<u64, Vec<String>>,
    /// For each, the search that finds it, and its title.
    listed: BTreeMap<u64, (&'static str, &'static str)>,
    in_flight: Option<(Instant, Value)>,
    /// The reviews and comments that are listed until then, whatever has happened since.
    stale_lists: Option<(Instant, Vec<Value>, Vec<Value>)>,
    deleted_reviews: usize,
    storage: String,
    pub author: &'static str,
    pub description: &'static str,
    pub pulls: pulls::Pulls,
    pub changes: changes::Changes,
    pub reviews: Vec<Value>,
    pub comments: Vec<Value>,
    pub resolved: HashSet<u64>,
    pub remarks: Vec<Value>,
    pub check_runs: Vec<Value>,
    /// As from a fine-grained token.
    pub hides_check_runs: bool,
    pub statuses: Vec<Value>,
    artifacts: Vec<(Value, Vec<u8>)>,
    pub app_key: Option<Vec<u8>>,
    /// What an Enterprise server has before its routes.
    pub prefix: &'static str,
    pub faults: VecDeque<Fault>,
    /// These wait for a pending review to be submitted.
    pub submit_faults: VecDeque<Fault>,
    /// How long every answer is on its way.
    pub latency: Duration,
    pub is_down: bool,
    pub submits: usize,
    /// Requests to create a review or a reply.
    pub posts: usize,
    pub requests: usize,
}

struct Reply {
    status: u16,
    body: Value,
    headers: Vec<(&'static str, String)>,
}

impl Reply {
    const NEVER: Self = Self::new(0, Value::Null);
    const DROPPED: Self = Self::new(1, Value::Null);

    const fn new(status: u16, body: Value) -> Self {
        Self { status, body, headers: Vec::new() }
    }

    fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    fn into_template(self, latency: Duration) -> ResponseTemplate {
        let template = match self.status {
            0 => ResponseTemplate::new(200).set_delay(Duration::from_secs(600)),
            502 => ResponseTemplate::new(502).set_body_string("<html>Bad gateway</html>"),
            204 => ResponseTemplate::new(204),
            status => ResponseTemplate::new(status).set_body_json(self.body).set_delay(latency),
        };
        self.headers.into_iter().fold(template, |template, (name, value)| template.insert_header(name, value))
    }
}

/// The fields that every comment has. `stranger` is no member of the project.
pub fn authored(login: &str, body: &str) -> Value {
    let association = if login == "stranger" { "NONE" } else { "MEMBER" };
    json!({ "user": { "login": login }, "author_association": association, "body": body, "created_at": "2026-01-02T03:04:05Z" })
}

impl State {
    fn next_comment_id(&self) -> u64 {
        self.comments.last().and_then(|last| last["id"].as_u64()).map_or(100, |last| last + 1)
    }

    fn add_comment(&mut self, comment: Value) -> u64 {
        let id = self.next_comment_id();
        self.comments.push(with(comment, json!({ "id": id, "node_id": format!("comment-{id}") })));
        id
    }

    /// Starts a thread on `cart.py`; with no line, an outdated one.
    pub fn thread(&mut self, login: &str, line: Option<u32>, body: &str) -> u64 {
        self.add_comment(with(authored(login, body), json!({ "path": "cart.py", "line": line, "side": "RIGHT" })))
    }

    pub fn upload(&mut self, head: &str, is_from_a_fork: bool, content: Vec<u8>) {
        let run = json!({ "id": 55, "head_sha": head, "repository_id": 1, "head_repository_id": 1 + u8::from(is_from_a_fork) });
        let about = json!({ "id": self.artifacts.len(), "name": format!("quorate-review-{head}"), "size_in_bytes": content.len(), "expired": false, "workflow_run": run });
        self.artifacts.push((about, content));
    }

    fn let_lists_lag(&mut self) {
        self.stale_lists = Some((Instant::now() + Duration::from_secs(2), self.reviews.clone(), self.comments.clone()));
    }

    /// Carries a write out, or not, as `fault` has it.
    fn suffer(&mut self, fault: Option<Fault>, success: Reply, store: impl FnOnce(&mut Self)) -> Reply {
        self.is_down = matches!(fault, Some(Fault::StoreThenGoDown));
        let reply = match fault {
            Some(Fault::Fail) => return Reply::new(502, Value::Null),
            Some(Fault::Throttle(seconds)) => {
                let body = json!({ "message": "You have exceeded a secondary rate limit" });
                return Reply::new(403, body).with_header("retry-after", &seconds.to_string());
            }
            Some(Fault::Answer(status, message)) => return Reply::new(status, json!({ "message": message })),
            Some(Fault::StoreThenAnswer(status, message)) => {
                self.let_lists_lag();
                Reply::new(status, json!({ "message": message }))
            }
            Some(Fault::StoreThenFail) => Reply::new(502, Value::Null),
            Some(Fault::StoreThenHang) => Reply::NEVER,
            Some(Fault::StoreThenDrop | Fault::StoreThenGoDown) => Reply::DROPPED,
            _ => success,
        };
        store(self);
        reply
    }

    fn serve(&mut self, request: &Request) -> Reply {
        self.requests += 1;
        let path = match request.url.path() {
            graphql if graphql == format!("{}/graphql", self.prefix.trim_end_matches("/v3")) => "/graphql",
            rest => rest.strip_prefix(self.prefix).filter(|path| *path != "/graphql").unwrap_or("/"),
        };
        let reply = self.answer(request, path);
        if let Some(file) = std::env::var_os("QUORATE_TEST_TRAFFIC") {
            let query: BTreeMap<_, _> = request.url.query_pairs().collect();
            let exchange = json!({
                "method": request.method.as_str(), "path": path, "query": query, "body": request.body_json::<Value>().ok(),
                "status": reply.status, "answer": reply.body,
            });
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(file)
                .unwrap()
                .write_all(format!("{exchange}\n").as_bytes())
                .unwrap();
        }
        reply
    }
}

pub struct GitHub {
    server: MockServer,
    _storage: MockServer,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    /// Opens `topic` as a pull request against `main`. Commands then run outside any clone.
    pub fn host(world: &mut World) -> Self {
        let git_dir = world.path("server.git");
        world.git(&["init", "--quiet", "--bare", git_dir.to_str().unwrap()]);
        let [server, storage] = [(); 2].map(|()| RUNTIME.block_on(MockServer::builder().start()));
        let state =
            Arc::new(Mutex::new(State { git_dir, author: "author", storage: storage.uri(), ..State::default() }));

        // A mock either answers or drops the connection, so the choice is made while matching.
        let next = Arc::new(Mutex::new(None));
        let shared = Arc::clone(&state);
        let kept = Arc::clone(&next);
        let is_answered = move |request: &Request| {
            let mut state = shared.lock().unwrap();
            let reply = Some(state.serve(request)).filter(|reply| reply.status != Reply::DROPPED.status);
            reply.map(|reply| *kept.lock().unwrap() = Some(reply.into_template(state.latency))).is_some()
        };
        let answer = move |_: &Request| -> ResponseTemplate { next.lock().unwrap().take().unwrap() };
        let hang_up = |_: &Request| std::io::Error::from(std::io::ErrorKind::ConnectionReset);
        let shared = Arc::clone(&state);
        let download = move |request: &Request| {
            let archive = shared.lock().unwrap().download(request);
            archive.map_or(ResponseTemplate::new(400), |bytes| ResponseTemplate::new(200).set_body_bytes(bytes))
        };
        RUNTIME.block_on(async {
            Mock::given(is_answered).respond_with(answer).mount(&server).await;
            Mock::given(matchers::any()).respond_with_err(hang_up).mount(&server).await;
            Mock::given(matchers::any()).respond_with(download).mount(&storage).await;
        });
        world.set("GITHUB_API_URL", &server.uri());
        world.set("GH_TOKEN", TOKEN);
        world.folder = world.path("");
        let github = Self { server, _storage: storage, state };
        github.push(world);
        github
    }

    pub fn uri(&self) -> String {
        self.server.uri()
    }

    pub fn push(&self, world: &World) {
        self.open(world, NUMBER, REQUESTED, "Cache the total");
    }

    /// Makes the commit that is checked out the head of a pull request.
    pub fn open(&self, world: &World, number: u64, found_by: &'static str, title: &'static str) {
        let mut state = self.state();
        world.git(&[
            "push",
            "--quiet",
            "--force",
            state.git_dir.to_str().unwrap(),
            "main",
            &format!("HEAD:refs/pull/{number}/head"),
        ]);
        state.heads.entry(number).or_default().push(world.git(&["rev-parse", "HEAD"]));
        state.listed.insert(number, (found_by, title));
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The one review that there must be.
    #[track_caller]
    pub fn only_review(&self) -> Value {
        let reviews = self.state().reviews.clone();
        assert_eq!(reviews.len(), 1, "{reviews:#?}");
        assert_ne!(reviews[0]["state"], "PENDING");
        reviews[0].clone()
    }
}
