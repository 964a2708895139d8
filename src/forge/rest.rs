//! A blocking client for a forge's REST API: reads that wait out a short rate limit or a gateway's error,
//! and writes that are sent once.

use std::time::Duration;

use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Method, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::access::Access;
use super::failure::{Failure, FailureKind};
use super::rest_error::RestError;
use super::throttle::{MAX_READ_ATTEMPTS, MAX_WAIT, PAUSE_AFTER_GATEWAY_ERROR, Throttle};
use crate::error::{Context, Result};
use crate::review::ForgeKind;
use crate::runtime::Runtime;

/// These servers do the work of a write, such as a merge, before they answer.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 5;
const MAX_PARALLEL_REQUESTS: usize = 8;

pub struct Rest {
    access: Access,
    api_url: Url,
    http: reqwest::Client,
    throttle: Throttle,
    runtime: &'static Runtime,
}

/// In every method, `subject` names the request in a failure, and `route` is a path and a query below the API's address.
impl Rest {
    pub fn new(access: Access, throttle: Throttle) -> Result<Self> {
        let what = format!("cannot set up the client for {}", access.host);
        let hint = "Check the host's `api_url` in config.toml.";
        let api_url = Url::parse(&access.api_url).context(&what, hint)?;
        let http = crate::http::client_builder(&api_url)
            .user_agent(concat!("quorate/", env!("CARGO_PKG_VERSION")))
            .read_timeout(READ_TIMEOUT)
            .connect_timeout(CONNECT_TIMEOUT)
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .context(&what, hint)?;
        Ok(Self { access, api_url, http, throttle, runtime: crate::runtime::get()? })
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    pub fn get<T: DeserializeOwned>(&self, subject: &str, route: &str) -> Result<T, RestError> {
        self.runtime.block_on(async { self.json(self.read(subject, route, false).await?).await })
    }

    pub fn get_text(&self, subject: &str, route: &str) -> Result<String, RestError> {
        self.runtime.block_on(async {
            self.read(subject, route, false).await?.text().await.map_err(|error| self.no_answer(&error))
        })
    }

    /// Hands a file over piece by piece. It may be kept on another server, which is not given the token.
    pub fn download(&self, subject: &str, route: &str, mut take: impl FnMut(&[u8])) -> Result<(), RestError> {
        self.runtime.block_on(async {
            let mut response = self.read(subject, route, true).await?;
            while let Some(piece) = response.chunk().await.map_err(|error| self.no_answer(&error))? {
                take(&piece);
            }
            Ok(())
        })
    }

    pub fn all_pages<T: DeserializeOwned>(&self, subject: &str, route: &str) -> Result<Vec<T>, RestError> {
        self.pages(subject, route, |_| false)
    }

    /// Reads a list until it ends, or until all that has been read `is_enough`.
    pub fn pages<T: DeserializeOwned>(
        &self,
        subject: &str,
        route: &str,
        mut is_enough: impl FnMut(&[T]) -> bool,
    ) -> Result<Vec<T>, RestError> {
        let (size_name, size) = if self.access.kind == ForgeKind::GitLab { ("per_page", 100) } else { ("limit", 50) };
        let separator = if route.contains('?') { '&' } else { '?' };
        let mut all = Vec::new();
        // By number, so that the token never follows a link elsewhere.
        for number in 1.. {
            let route = format!("{route}{separator}{size_name}={size}&page={number}");
            let response = self.runtime.block_on(self.read(subject, &route, false))?;
            let headers = response.headers().clone();
            let page: Option<Vec<T>> = self.runtime.block_on(self.json(response))?;
            let page = page.unwrap_or_default();
            let is_empty = page.is_empty();
            all.extend(page);
            // Gitea counts what it then hides, such as other people's pending reviews, so a page may be short.
            let total: usize = header(&headers, "x-total-count").parse().unwrap_or(0);
            let is_short_of_total = all.len() < total && (!is_empty || number * size < total);
            let has_next =
                header(&headers, "link").contains("rel=\"next\"") || !header(&headers, "x-next-page").is_empty();
            if !(is_short_of_total || (has_next && !is_empty)) || is_enough(&all) {
                break;
            }
        }
        Ok(all)
    }

    /// Sends a write exactly once. Null is no body, in the request and in the answer.
    pub fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        subject: &str,
        route: &str,
        body: &Value,
    ) -> Result<T, RestError> {
        let mut body = body.clone();
        mask_texts(&mut body);
        self.runtime.block_on(async {
            let response = self.request(method, self.url(route)?, &body).await?;
            self.json(self.successful(subject, response).await?).await
        })
    }

    fn url(&self, route: &str) -> Result<Url, RestError> {
        Url::parse(&format!("{}{route}", self.access.api_url)).map_err(|error| self.no_answer(&error))
    }

    fn no_answer(&self, error: &(dyn std::error::Error + 'static)) -> RestError {
        RestError::no_answer(&self.access, error)
    }

    async fn request(&self, method: Method, url: Url, body: &Value) -> Result<Response, RestError> {
        self.throttle.wait(&self.access).await?;
        let is_own_server = url.origin() == self.api_url.origin();
        let mut request = self.http.request(method, url);
        if is_own_server && let Some(token) = &self.access.token {
            request = request.bearer_auth(token);
        }
        if !body.is_null() {
            request = request.header("content-type", "application/json").body(body.to_string());
        }
        request.send().await.map_err(|error| self.no_answer(&error))
    }

    async fn successful(&self, subject: &str, response: Response) -> Result<Response, RestError> {
        if response.status().is_success() {
            return Ok(response);
        }
        let error = RestError::of_answer(&self.access, subject, response).await;
        self.throttle.note(&self.access, &error.failure);
        Err(error)
    }

    async fn read(&self, subject: &str, route: &str, may_leave_server: bool) -> Result<Response, RestError> {
        let mut url = self.url(route)?;
        let mut redirects = 0;
        let mut attempts = 1;
        loop {
            let response = self.request(Method::GET, url.clone(), &Value::Null).await?;
            if response.status().is_redirection()
                && redirects < MAX_REDIRECTS
                && let Ok(next) = url.join(header(response.headers(), LOCATION.as_str()))
                && (may_leave_server || next.origin() == self.api_url.origin())
            {
                url = next;
                redirects += 1;
                continue;
            }
            match self.successful(subject, response).await {
                Err(RestError { failure: Failure { kind: FailureKind::Throttled(pause), .. }, .. })
                    if pause <= MAX_WAIT && attempts < MAX_READ_ATTEMPTS =>
                {
                    attempts += 1;
                }
                Err(RestError { status: Some(502..=504), .. }) if attempts < MAX_READ_ATTEMPTS => {
                    attempts += 1;
                    tokio::time::sleep(PAUSE_AFTER_GATEWAY_ERROR).await;
                }
                answer => return answer,
            }
        }
    }

    async fn json<T: DeserializeOwned>(&self, response: Response) -> Result<T, RestError> {
        let bytes = response.bytes().await.map_err(|error| self.no_answer(&error))?;
        serde_json::from_slice(if bytes.is_empty() { b"null" } else { &bytes }).map_err(|error| self.no_answer(&error))
    }
}

/// Empty if there is none.
pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Makes a blocking request for each item, a few at a time. The answers are in the items' order.
pub fn in_parallel<T: Sync, U: Send, E: Send>(
    items: &[T],
    request: impl Fn(&T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    let share = items.len().div_ceil(MAX_PARALLEL_REQUESTS).max(1);
    std::thread::scope(|scope| {
        let request = &request;
        let start = |items| scope.spawn(move || <[T]>::iter(items).map(request).collect::<Result<Vec<U>, E>>());
        let threads: Vec<_> = items.chunks(share).map(start).collect();
        let mut answers = Vec::new();
        for thread in threads {
            answers.extend(joined(thread)?);
        }
        Ok(answers)
    })
}

/// Like [`in_parallel`], where one failure must not cost the other answers.
pub fn all_in_parallel<T: Sync, U: Send>(items: &[T], request: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let Ok(answers) = in_parallel(items, |item| Ok::<U, std::convert::Infallible>(request(item)));
    answers
}

/// A thread's result. Its panic becomes the caller's.
pub fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The last pass before the forge, over every text of a request that people will read.
pub fn mask_texts(request: &mut Value) {
    match request {
        Value::Array(items) => items.iter_mut().for_each(mask_texts),
        Value::Object(fields) => {
            for (name, value) in fields {
                match value {
                    Value::String(text) if name == "body" || name == "note" => {
                        *text = crate::redact::mask_known(text).into_owned();
                    }
                    _ => mask_texts(value),
                }
            }
        }
        _ => {}
    }
}
