//! One host's API: reads that wait out a short rate limit or a gateway's error, and writes that are sent exactly once.

use std::time::Duration;

use reqwest::header::LINK;
use reqwest::{Method, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Context, Error, Result, root_cause};
use crate::forge::access::Access;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::rest::{header, mask_texts};
use crate::forge::throttle::{MAX_READ_ATTEMPTS, MAX_WAIT, PAUSE_AFTER_GATEWAY_ERROR, Throttle, pause_asked_for};

/// GitHub gives up on a request after ten seconds, so a longer silence is a lost connection.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const API_VERSION: &str = "2022-11-28";

pub struct Client {
    http: reqwest::Client,
    access: Access,
    throttle: Throttle,
}

struct Request {
    method: Method,
    url: String,
    /// Null is no body.
    body: Value,
}

/// In every method, `subject` names the request in a failure, and `route` is a path and a query below the API's address.
impl Client {
    pub fn new(access: Access, throttle: Throttle) -> Result<Self> {
        let what = "cannot set up the GitHub client";
        let hint = "Check GITHUB_API_URL and the token.";
        // Redirects are followed, and reqwest drops the token from one that leads to another server.
        let http = crate::http::client_builder(&access.api_url.parse().context(what, hint)?)
            .user_agent(concat!("quorate/", env!("CARGO_PKG_VERSION")))
            .read_timeout(READ_TIMEOUT)
            .connect_timeout(CONNECT_TIMEOUT)
            .retry(reqwest::retry::never())
            .build()
            .context(what, hint)?;
        Ok(Self { http, access, throttle })
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    fn rest_request(&self, method: Method, route: &str, body: Value) -> Request {
        Request { method, url: format!("{}{route}", self.access.api_url), body }
    }

    fn graphql_request(&self, query: &str, variables: Value) -> Request {
        // An Enterprise server has GraphQL beside its REST API, not below it.
        let base = self.access.api_url.strip_suffix("/v3").unwrap_or(&self.access.api_url);
        let body = json!({ "query": query, "variables": variables });
        Request { method: Method::POST, url: format!("{base}/graphql"), body }
    }

    fn no_answer(&self, error: &(dyn std::error::Error + 'static)) -> Failure {
        let cause = format!("no usable answer from {}: {}", self.access.api_url, root_cause(error));
        Failure::new(FailureKind::Unknown, cause, "Check the network and try again.")
    }

    /// Sends a request once any pause that the host has asked for is over. The answer may be a refusal.
    async fn transmit(&self, request: &Request) -> Result<Response, Failure> {
        self.throttle.wait(&self.access).await?;
        let mut builder =
            self.http.request(request.method.clone(), &request.url).header("x-github-api-version", API_VERSION);
        if let Some(token) = &self.access.token {
            builder = builder.bearer_auth(token);
        }
        if !request.body.is_null() {
            builder = builder.header("content-type", "application/json").body(request.body.to_string());
        }
        builder.send().await.map_err(|error| self.no_answer(&error))
    }

    async fn successful(&self, subject: &str, response: Response) -> Result<Response, Failure> {
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status();
        let headers = response.headers().clone();
        let body = response.text().await.map_err(|error| self.no_answer(&error))?;
        let failure = Failure::from_github(status, &headers, &body, &self.access, subject);
        self.throttle.note(&self.access, &failure);
        Err(failure)
    }

    async fn send_once(&self, subject: &str, request: &Request) -> Result<Response, Failure> {
        let response = self.transmit(request).await?;
        self.successful(subject, response).await
    }

    async fn read(&self, subject: &str, request: &Request) -> Result<Response, Failure> {
        for _ in 1..MAX_READ_ATTEMPTS {
            let response = self.transmit(request).await?;
            let is_gateway_error = matches!(response.status().as_u16(), 502..=504);
            match self.successful(subject, response).await {
                Err(Failure { kind: FailureKind::Throttled(pause), .. }) if pause <= MAX_WAIT => {}
                Err(_) if is_gateway_error => tokio::time::sleep(PAUSE_AFTER_GATEWAY_ERROR).await,
                answer => return answer,
            }
        }
        self.send_once(subject, request).await
    }

    async fn json(&self, response: Response) -> Result<Value, Failure> {
        let bytes = response.bytes().await.map_err(|error| self.no_answer(&error))?;
        serde_json::from_slice(&bytes).map_err(|error| self.no_answer(&error))
    }

    fn parse<T: DeserializeOwned>(&self, answer: Value) -> Result<T, Failure> {
        serde_json::from_value(answer).map_err(|error| self.no_answer(&error))
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, subject: &str, route: &str) -> Result<T, Failure> {
        let response = self.read(subject, &self.rest_request(Method::GET, route, Value::Null)).await?;
        self.parse(self.json(response).await?)
    }

    /// Hands a file over piece by piece.
    pub(super) async fn download(
        &self,
        subject: &str,
        route: &str,
        mut take: impl FnMut(&[u8]),
    ) -> Result<(), Failure> {
        let mut response = self.send_once(subject, &self.rest_request(Method::GET, route, Value::Null)).await?;
        while let Some(piece) = response.chunk().await.map_err(|error| self.no_answer(&error))? {
            take(&piece);
        }
        Ok(())
    }

    pub(super) async fn all_pages<T: DeserializeOwned>(&self, subject: &str, route: &str) -> Result<Vec<T>, Failure> {
        self.all_pages_at(subject, route, "").await
    }

    /// For a list that is at `pointer` in each page. Pages are asked for by number, so that the token never follows a
    /// link elsewhere.
    pub(super) async fn all_pages_at<T: DeserializeOwned>(
        &self,
        subject: &str,
        route: &str,
        pointer: &str,
    ) -> Result<Vec<T>, Failure> {
        let separator = if route.contains('?') { '&' } else { '?' };
        let mut all = Vec::new();
        for number in 1.. {
            let route = format!("{route}{separator}per_page=100&page={number}");
            let response = self.read(subject, &self.rest_request(Method::GET, &route, Value::Null)).await?;
            let has_next = header(response.headers(), LINK.as_str()).contains("rel=\"next\"");
            let mut page = self.json(response).await?;
            let items: Vec<T> = self.parse(page.pointer_mut(pointer).map(Value::take).unwrap_or_default())?;
            let is_last = !has_next || items.is_empty();
            all.extend(items);
            if is_last {
                break;
            }
        }
        Ok(all)
    }

    /// Sends a write exactly once, and returns the answer unread.
    pub(super) async fn write(
        &self,
        method: Method,
        subject: &str,
        route: &str,
        mut body: Value,
    ) -> Result<Response, Failure> {
        mask_texts(&mut body);
        self.send_once(subject, &self.rest_request(method, route, body)).await
    }

    /// Sends a write exactly once, and reads the answer.
    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        subject: &str,
        route: &str,
        body: Value,
    ) -> Result<T, Failure> {
        let response = self.write(method, subject, route, body).await?;
        self.parse(self.json(response).await?)
    }

    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        subject: &str,
        route: &str,
        body: &impl Serialize,
    ) -> Result<T, Failure> {
        self.send(Method::POST, subject, route, json!(body)).await
    }

    pub(super) async fn delete(&self, subject: &str, route: &str) -> Result<(), Failure> {
        self.write(Method::DELETE, subject, route, Value::Null).await.map(drop)
    }

    /// The whole answer to a GraphQL request that must not be repeated.
    pub(super) async fn mutate(&self, subject: &str, mutation: &str, variables: Value) -> Result<Value, Failure> {
        let response = self.send_once(subject, &self.graphql_request(mutation, variables)).await?;
        self.json(response).await
    }

    /// What is at `pointer` in the answer. GraphQL reports failure with status 200, and may give a part all the same.
    pub(super) async fn graphql<T: DeserializeOwned>(
        &self,
        subject: &str,
        query: &str,
        variables: Value,
        pointer: &str,
    ) -> Result<T, Failure> {
        let request = self.graphql_request(query, variables);
        let response = if query.starts_with("mutation") {
            self.send_once(subject, &request).await?
        } else {
            self.read(subject, &request).await?
        };
        let pause = pause_asked_for(Some(response.headers()));
        let mut answer = self.json(response).await?;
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
