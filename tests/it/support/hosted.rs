//! One pull request on any forge, as the suite in `forges` needs it.

use serde_json::{Value, json};

use super::World;
use super::github::GitHub;
use super::proxy::Proxy;

/// What the reviewer has left on the pull request.
#[derive(Debug, Default)]
pub struct Seen {
    /// The bodies of public reviews, as often as the page shows each. Empty ones are left out.
    pub summaries: Vec<String>,
    /// Public inline comments and replies, each with its line.
    pub comments: Vec<(u32, String)>,
    pub has_pending: bool,
    pub is_approved: bool,
    pub requests_changes: bool,
    pub is_merged: bool,
}

/// `topic` against `main`, by somebody else, who has asked the owner of the binary's token for a review.
pub trait Hosted: Sized {
    /// As messages name it.
    const NAME: &str;

    /// Opens the pull request, and sets the world up to reach it through the proxy, from outside any clone.
    fn open_pull(world: &mut World) -> (Self, Proxy);

    /// Its web address.
    fn url(&self) -> String;

    /// Makes the commit that is checked out the head.
    fn push_head(&self, world: &World);

    /// By the author, on the new side of `cart.py`.
    fn start_thread(&self, line: u32, body: &str);

    /// On the head.
    fn set_check(&self, name: &str, has_passed: bool);

    /// A pending comment of the reviewer's on line 4 of `cart.py`.
    fn begin_review_in_browser(&self, body: &str);

    fn seen(&self) -> Seen;
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Hosted for GitHub {
    const NAME: &str = "GitHub";

    fn open_pull(world: &mut World) -> (Self, Proxy) {
        let github = Self::host(world);
        let proxy = Proxy::to(&github.uri());
        world.set("GITHUB_API_URL", &proxy.url());
        (github, proxy)
    }

    fn url(&self) -> String {
        "https://github.com/acme/shop/pull/7".to_owned()
    }

    fn push_head(&self, world: &World) {
        self.push(world);
    }

    fn start_thread(&self, line: u32, body: &str) {
        self.state().thread("author", Some(line), body);
    }

    fn set_check(&self, name: &str, has_passed: bool) {
        let status = json!({ "context": name, "state": if has_passed { "success" } else { "failure" } });
        self.state().statuses.insert(0, status);
    }

    fn begin_review_in_browser(&self, body: &str) {
        self.state().begin_review("", &[(4, body)]);
    }

    fn seen(&self) -> Seen {
        let state = self.state();
        let is_own = |posted: &&Value| posted["user"]["login"] == "reviewer";
        let reviews = || state.reviews.iter().filter(is_own);
        let has = |wanted: &str| reviews().any(|review| review["state"] == wanted);
        let public = reviews().filter(|review| review["state"] != "PENDING");
        let line = |comment: &Value| {
            let first = state.comments.iter().find(|first| first["id"] == comment["in_reply_to_id"]);
            first.unwrap_or(comment)["line"].as_u64().unwrap_or(0) as u32
        };
        Seen {
            summaries: public.map(|review| text(&review["body"])).filter(|body| !body.is_empty()).collect(),
            comments: state.comments.iter().filter(is_own).map(|it| (line(it), text(&it["body"]))).collect(),
            has_pending: has("PENDING"),
            is_approved: has("APPROVED"),
            requests_changes: has("CHANGES_REQUESTED"),
            is_merged: !state.changes.merges.is_empty(),
        }
    }
}
