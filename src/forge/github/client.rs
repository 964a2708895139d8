//! One host's API: reads that wait out a short rate limit or a gateway's error, and writes that are sent exactly once.

use std::time::Duration;

use octocrab::service::middleware::retry::RetryConfig;
use octocrab::{Octocrab, Page};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Context, Error, Result};
use crate::forge::access::Access;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::rest::mask_texts;
use crate::forge::throttle::{MAX_READ_ATTEMPTS, MAX_WAIT, PAUSE_AFTER_GATEWAY_ERROR, Throttle, pause_asked_for};

/// GitHub gives up on a request after ten seconds, so a longer silence is a lost connection.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Client {
    pub(super) rest: Octocrab,
    graphql: Octocrab,
    access: Access,
    throttle: Throttle,
}

/// An app's number and private key, with which it asks for its tokens.
pub(super) type AppKey<'a> = (u64, &'a [u8]);

impl Client {
    /// Must be called inside a tokio runtime.
    pub fn new(access: Access, throttle: Throttle) -> Result<Self> {
        Self::build(access, throttle, None)
            .context("cannot set up the GitHub client", "Check GITHUB_API_URL and the token.")
    }

    pub(super) fn build(
        access: Access,
        throttle: Throttle,
        app: Option<AppKey>,
    ) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let http = crate::http::client_builder(&access.api_url.parse()?)
            .read_timeout(READ_TIMEOUT)
            .connect_timeout(CONNECT_TIMEOUT)
            .retry(reqwest::retry::never())
            .build()?;
        let client_at = |url: &str| {
            // By default octocrab sends a failed POST again, which can post one review four times.
            let builder = Octocrab::builder().add_retry_config(RetryConfig::None).base_uri(url)?;
            let builder = match (app, &access.token) {
                (Some((id, key)), _) => builder.app_from_rsa_pem(id.into(), key)?,
                (None, Some(token)) => builder.personal_token(token.clone()),
                (None, None) => builder,
            };
            builder.build_with_reqwest(http.clone())
        };
        // An Enterprise server has GraphQL beside its REST API, not below it.
        let graphql = client_at(access.api_url.strip_suffix("/v3").unwrap_or(&access.api_url))?;
        let rest = client_at(&access.api_url)?;
        Ok(Self { rest, graphql, access, throttle })
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    /// Sends one request, once any pause that the host has asked for is over. `subject` names it in a failure.
    pub(super) async fn send_once<T>(
        &self,
        subject: &str,
        request: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<T, Failure> {
        self.throttle.wait(&self.access).await?;
        let failure = match request.await {
            Ok(answer) => return Ok(answer),
            Err(error) => Failure::from_github(&error, &self.access, subject),
        };
        self.throttle.note(&self.access, &failure);
        Err(failure)
    }

    async fn read<T, F: Future<Output = octocrab::Result<T>>>(
        &self,
        subject: &str,
        request: impl Fn() -> F,
    ) -> Result<T, Failure> {
        for _ in 1..MAX_READ_ATTEMPTS {
            let mut is_gateway_error = false;
            let attempt = async {
                let answer = request().await;
                if let Err(octocrab::Error::GitHub { source, .. }) = &answer {
                    is_gateway_error = matches!(source.status_code.as_u16(), 502..=504);
                }
                answer
            };
            match self.send_once(subject, attempt).await {
                Err(Failure { kind: FailureKind::Throttled(pause), .. }) if pause <= MAX_WAIT => {}
                Err(_) if is_gateway_error => tokio::time::sleep(PAUSE_AFTER_GATEWAY_ERROR).await,
                answer => return answer,
            }
        }
        self.send_once(subject, request()).await
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, subject: &str, route: &str) -> Result<T, Failure> {
        self.read(subject, || self.rest.get(route, None::<&()>)).await
    }

    /// Pages are asked for by number, so that the token never follows a link elsewhere.
    pub(super) async fn all_pages<T: DeserializeOwned>(&self, subject: &str, route: &str) -> Result<Vec<T>, Failure> {
        let mut all = Vec::new();
        for number in 1.. {
            let query = [("per_page", 100), ("page", number)];
            let page: Page<T> = self.read(subject, || self.rest.get(route, Some(&query))).await?;
            let is_last = page.next.is_none() || page.items.is_empty();
            all.extend(page.items);
            if is_last {
                break;
            }
        }
        Ok(all)
    }

    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        subject: &str,
        route: &str,
        body: &impl Serialize,
    ) -> Result<T, Failure> {
        let mut body = json!(body);
        mask_texts(&mut body);
        self.send_once(subject, self.rest.post(route, Some(&body))).await
    }

    pub(super) async fn delete(&self, subject: &str, route: &str) -> Result<(), Failure> {
        let request = async { octocrab::map_github_error(self.rest._delete(route, None::<&()>).await?).await };
        self.send_once(subject, request).await.map(drop)
    }

    /// The whole answer to a GraphQL request that must not be repeated.
    pub(super) async fn mutate(&self, subject: &str, mutation: &str, variables: Value) -> Result<Value, Failure> {
        let body = json!({ "query": mutation, "variables": variables });
        self.send_once(subject, self.graphql.post("/graphql", Some(&body))).await
    }

    /// What is at `pointer` in the answer. GraphQL reports failure with status 200, and may give a part all the same.
    pub(super) async fn graphql<T: DeserializeOwned>(
        &self,
        subject: &str,
        query: &str,
        variables: Value,
        pointer: &str,
    ) -> Result<T, Failure> {
        let body = json!({ "query": query, "variables": variables });
        let request = || async {
            let response = octocrab::map_github_error(self.graphql._post("/graphql", Some(&body)).await?).await?;
            let pause = pause_asked_for(Some(response.headers()));
            Ok((<Value as octocrab::FromResponse>::from_response(response).await?, pause))
        };
        let (mut answer, pause) = if query.starts_with("mutation") {
            self.send_once(subject, request()).await?
        } else {
            self.read(subject, request).await?
        };
        let found = answer
            .pointer_mut(&format!("/data{pointer}"))
            .map(Value::take)
            .and_then(|part| serde_json::from_value(part).ok());
        found.ok_or_else(|| {
            let problem = &answer["errors"][0];
            let cause =
                format!("GitHub refused {subject}: {}", problem["message"].as_str().unwrap_or("it gave no reason"));
            match problem["type"].as_str() {
                Some("RATE_LIMIT" | "RATE_LIMITED") => Failure::throttled(cause, pause),
                _ => Failure {
                    kind: FailureKind::Refused,
                    error: Error::new(cause, "Check what your token may do, and try again."),
                },
            }
        })
    }
}

/// One page of a GraphQL list. What the token may not see is null.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Connection<T> {
    pub nodes: Vec<Option<T>>,
    page_info: PageInfo,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl Client {
    /// Follows the variable `after` through a list, until it ends or has given `max` items.
    pub(super) async fn graphql_pages<T: DeserializeOwned>(
        &self,
        subject: &str,
        query: &str,
        mut variables: Value,
        pointer: &str,
        max: usize,
    ) -> Result<Vec<T>, Failure> {
        let mut all = Vec::new();
        loop {
            let page: Connection<T> = self.graphql(subject, query, variables.clone(), pointer).await?;
            all.extend(page.nodes.into_iter().flatten());
            match page.page_info.end_cursor {
                Some(cursor) if page.page_info.has_next_page && all.len() < max => variables["after"] = cursor.into(),
                _ => return Ok(all),
            }
        }
    }
}
