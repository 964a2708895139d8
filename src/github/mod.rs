//! Requests to GitHub and its replies.

mod access;
mod failure;
mod patch;
mod types;

use std::time::Duration;

use octocrab::service::middleware::retry::RetryConfig;
use octocrab::{Octocrab, Page};
use serde::de::DeserializeOwned;

pub use access::Access;
pub use failure::{Failure, FailureKind};
pub use patch::{Patch, Placement};
pub use types::{InlineComment, PostedReview, PullFile, PullRequest, ReviewRequest, User};

use crate::error::{Context, Result};
use crate::git::PullRef;

/// GitHub gives up on a request after ten seconds, so a longer silence is a lost connection.
const TIMEOUT: Duration = Duration::from_secs(30);

/// A client for one pull request.
pub struct Client {
    octocrab: Octocrab,
    access: Access,
    pull: PullRef,
}

impl Client {
    /// Must be called inside a tokio runtime.
    pub fn new(access: Access, pull: PullRef) -> Result<Self> {
        let build = || {
            // By default octocrab sends a failed POST again, which can post one review four times.
            let mut builder =
                Octocrab::builder().add_retry_config(RetryConfig::None).base_uri(access.api_url.as_str())?;
            if let Some(token) = &access.token {
                builder = builder.personal_token(token.clone());
            }
            let http = reqwest::Client::builder().timeout(TIMEOUT).retry(reqwest::retry::never()).build()?;
            Ok::<_, Box<dyn std::error::Error>>(builder.build_with_reqwest(http)?)
        };
        let octocrab = build().context("cannot set up the GitHub client", "Check GITHUB_API_URL and the token.")?;
        Ok(Self { octocrab, access, pull })
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    fn route(&self, rest: &str) -> String {
        format!("/repos/{}/pulls/{}{rest}", self.pull.repo, self.pull.number)
    }

    fn explain(&self, error: octocrab::Error) -> Failure {
        Failure::new(&error, &self.access, &self.pull)
    }

    async fn all_pages<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>, Failure> {
        let first: Page<T> =
            self.octocrab.get(self.route(rest), Some(&[("per_page", 100)])).await.map_err(|e| self.explain(e))?;
        self.octocrab.all_pages(first).await.map_err(|error| self.explain(error))
    }

    pub async fn pull_request(&self) -> Result<PullRequest, Failure> {
        self.octocrab.get(self.route(""), None::<&()>).await.map_err(|error| self.explain(error))
    }

    pub async fn files(&self) -> Result<Vec<PullFile>, Failure> {
        self.all_pages("/files").await
    }

    /// Oldest first.
    pub async fn reviews(&self) -> Result<Vec<PostedReview>, Failure> {
        self.all_pages("/reviews").await
    }

    /// Whose token this is. `None` for an app's or a workflow's, to which GitHub does not say.
    pub async fn viewer(&self) -> Result<Option<User>, Failure> {
        match self.octocrab.get("/user", None::<&()>).await.map_err(|error| self.explain(error)) {
            Err(failure) if failure.kind == FailureKind::Forbidden => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Sends the request exactly once.
    pub async fn create_review(&self, request: &ReviewRequest) -> Result<PostedReview, Failure> {
        self.octocrab.post(self.route("/reviews"), Some(request)).await.map_err(|error| self.explain(error))
    }
}
