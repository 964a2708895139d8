//! A stateful stand-in for GitHub that holds one pull request and enforces GitHub's rules on reviews.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use super::{RUNTIME, World};

pub const PULL: &str = "acme/shop#7";
pub const TOKEN: &str = "test-token";
const VIEWER: &str = "reviewer";
const ROUTE: &str = "/repos/acme/shop/pulls/7";
const LONGEST_BODY: usize = 65_536;

/// What goes wrong with the next request to create a review.
pub enum Fault {
    StoreThenFail,
    StoreThenHang,
    Fail,
    RejectAnchor,
    Throttle,
}

pub struct State {
    git_dir: PathBuf,
    /// Every commit that has been the head.
    heads: Vec<String>,
    pub author: &'static str,
    pub description: &'static str,
    pub reviews: Vec<Value>,
    pub faults: VecDeque<Fault>,
    pub posts: usize,
}

pub struct GitHub {
    _server: MockServer,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    /// Opens `topic` as a pull request against `main`. Commands then run outside any clone.
    pub fn host(world: &mut World) -> Self {
        let git_dir = world.path("server.git");
        world.git(&["init", "--quiet", "--bare", git_dir.to_str().unwrap()]);
        let state = State {
            git_dir,
            heads: vec![],
            author: "author",
            description: "",
            reviews: vec![],
            faults: VecDeque::new(),
            posts: 0,
        };
        let state = Arc::new(Mutex::new(state));
        let server = RUNTIME.block_on(MockServer::builder().start());
        let (shared, uri) = (Arc::clone(&state), server.uri());
        let respond = move |request: &Request| shared.lock().unwrap().answer(request, &uri);
        RUNTIME.block_on(Mock::given(matchers::any()).respond_with(respond).mount(&server));
        world.set("GITHUB_API_URL", &server.uri());
        world.set("GH_TOKEN", TOKEN);
        world.folder = world.path("");
        let github = Self { _server: server, state };
        github.push(world);
        github
    }

    pub fn push(&self, world: &World) {
        let mut state = self.state();
        world.git(&["push", "--quiet", "--force", state.git_dir.to_str().unwrap(), "main", "topic:refs/pull/7/head"]);
        state.heads.push(world.git(&["rev-parse", "topic"]));
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The one review that there must be.
    #[track_caller]
    pub fn only_review(&self) -> Value {
        let reviews = self.state().reviews.clone();
        assert_eq!(reviews.len(), 1, "{reviews:#?}");
        reviews[0].clone()
    }
}

fn error(status: u16, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({ "message": message }))
}

fn unprocessable(problem: &str) -> ResponseTemplate {
    ResponseTemplate::new(422).set_body_json(json!({ "message": "Unprocessable Entity", "errors": [problem] }))
}

fn page(items: &[Value], request: &Request, uri: &str) -> ResponseTemplate {
    let number = |name: &str| {
        request.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.parse::<usize>().unwrap())
    };
    let (size, page) = (number("per_page").unwrap_or(30).min(100), number("page").unwrap_or(1));
    let response = ResponseTemplate::new(200).set_body_json(items.chunks(size).nth(page - 1).unwrap_or_default());
    let next = format!("<{uri}{}?per_page={size}&page={}>; rel=\"next\"", request.url.path(), page + 1);
    if items.len() > size * page { response.insert_header("link", next) } else { response }
}

impl State {
    fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").arg("--git-dir").arg(&self.git_dir).args(args);
        String::from_utf8_lossy(&git.output().unwrap().stdout).into_owned()
    }

    /// Each file of the three-dot diff, with its hunks if it has any.
    fn files(&self, head: &str) -> Vec<Value> {
        let range = format!("main...{head}");
        let (names, diff) =
            (self.git(&["diff", "--name-only", "-z", &range]), format!("\n{}", self.git(&["diff", &range])));
        let file = |(name, text): (&str, &str)| match text.find("\n@@") {
            Some(start) => json!({ "filename": name, "patch": text[start + 1..].trim_end_matches('\n') }),
            None => json!({ "filename": name }),
        };
        names.split_terminator('\0').zip(diff.split("\ndiff --git ").skip(1)).map(file).collect()
    }

    fn answer(&mut self, request: &Request, uri: &str) -> ResponseTemplate {
        let header = |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap());
        match header("authorization") {
            None => return error(404, "Not Found"),
            Some(login) if login != format!("Bearer {TOKEN}") => return error(401, "Bad credentials"),
            Some(_) => {}
        }
        let head = self.heads.last().unwrap().clone();
        match (request.method.as_str(), request.url.path().strip_prefix(ROUTE)) {
            _ if header("accept").is_some_and(|kind| kind.contains("diff")) => error(406, "too_large"),
            ("GET", None) if request.url.path() == "/user" => ResponseTemplate::new(200).set_body_json(json!({ "login": VIEWER })),
            ("GET", Some("")) => ResponseTemplate::new(200).set_body_json(json!({
                "title": "Cache the total", "body": self.description, "state": "open", "user": { "login": self.author },
                "head": { "sha": head },
                "base": { "sha": self.git(&["rev-parse", "main"]).trim(), "ref": "main", "repo": { "clone_url": self.git_dir } },
            })),
            ("GET", Some("/files")) => page(&self.files(&head), request, uri),
            ("GET", Some("/reviews")) => page(&self.reviews, request, uri),
            ("POST", Some("/reviews")) => self.create_review(request.body_json().unwrap()),
            _ => error(404, "Not Found"),
        }
    }

    fn create_review(&mut self, mut review: Value) -> ResponseTemplate {
        self.posts += 1;
        if let Err(problem) = self.check(&review) {
            return unprocessable(problem);
        }
        review["user"] = json!({ "login": VIEWER });
        review["state"] = review.get("event").cloned().unwrap_or(json!("PENDING"));
        review["html_url"] = json!(format!("https://github.test/review/{}", self.reviews.len() + 1));
        let stored = ResponseTemplate::new(200).set_body_json(&review);
        let gateway = || ResponseTemplate::new(502).set_body_string("<html>Bad gateway</html>");
        let response = match self.faults.pop_front() {
            Some(Fault::Fail) => return gateway(),
            Some(Fault::RejectAnchor) => return unprocessable("Line could not be resolved"),
            Some(Fault::Throttle) => {
                return error(403, "You have exceeded a secondary rate limit").insert_header("retry-after", "42");
            }
            Some(Fault::StoreThenFail) => gateway(),
            Some(Fault::StoreThenHang) => stored.set_delay(Duration::from_secs(600)),
            None => stored,
        };
        self.reviews.push(review);
        response
    }

    fn check(&self, review: &Value) -> Result<(), &'static str> {
        let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        let has_only = |object: &Value, keys: &[&str]| {
            object.as_object().unwrap().iter().all(|(key, value)| keys.contains(&key.as_str()) && !value.is_null())
        };
        let check_body = |body: &Value| {
            require(body.as_str().is_some_and(|body| !body.is_empty()), "You need to leave a comment")?;
            require(body.as_str().unwrap().len() <= LONGEST_BODY, "Body is too long (maximum is 65536 characters)")
        };
        require(has_only(review, &["commit_id", "event", "body", "comments"]), "Invalid request")?;
        require(
            !self.reviews.iter().any(|other| other["state"] == "PENDING"),
            "User can only have one pending review per pull request",
        )?;
        match review["event"].as_str() {
            Some("APPROVE") => require(self.author != VIEWER, "Can not approve your own pull request")?,
            Some("REQUEST_CHANGES") => {
                require(self.author != VIEWER, "Can not request changes on your own pull request")?
            }
            event => require(matches!(event, None | Some("COMMENT")), "Invalid request")?,
        }
        check_body(&review["body"])?;
        let commit = review["commit_id"].as_str().unwrap_or(self.heads.last().unwrap());
        require(self.heads.iter().any(|head| head == commit), "commitOID is not part of the pull request")?;
        let (files, comments) = (self.files(commit), review["comments"].as_array().unwrap());
        require(comments.len() < 100, "abuse")?;
        for comment in comments {
            require(
                has_only(comment, &["path", "body", "line", "side", "start_line", "start_side"]),
                "Invalid request",
            )?;
            check_body(&comment["body"])?;
            let file =
                files.iter().find(|file| file["filename"] == comment["path"]).ok_or("Path could not be resolved")?;
            let hunk = |line: &str, side: &str| {
                hunk_of(file["patch"].as_str()?, comment[line].as_u64()?, comment[side].as_str()?)
            };
            let end = hunk("line", "side").ok_or("Line could not be resolved")?;
            if let Some(start) = comment["start_line"].as_u64() {
                let is_range = hunk("start_line", "start_side") == Some(end) && Some(start) < comment["line"].as_u64();
                require(is_range, "Start position could not be resolved")?;
            }
        }
        Ok(())
    }
}

/// Goes by the hunk headers alone, and so shares no logic with the product, which counts rows.
fn hunk_of(patch: &str, line: u64, side: &str) -> Option<usize> {
    let column = ["LEFT", "RIGHT"].iter().position(|name| *name == side)? + 1;
    patch.lines().filter(|row| row.starts_with("@@ ")).position(|header| {
        let mut numbers =
            header.split(' ').nth(column).unwrap()[1..].split(',').map(|number| number.parse::<u64>().unwrap());
        let start = numbers.next().unwrap();
        (start..start + numbers.next().unwrap_or(1)).contains(&line)
    })
}
