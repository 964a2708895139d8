//! Turns a REST API's refusal into a cause, a next step, and whether the request may have taken effect.

use reqwest::Response;
use serde_json::Value;

use super::access::Access;
use super::failure::{Failure, FailureKind};
use super::throttle::pause_asked_for;
use crate::error::{Error, root_cause};
use crate::review::ForgeKind;
use crate::text::prefix;

const MAX_MESSAGE_BYTES: usize = 400;

#[derive(Debug, Clone)]
pub struct RestError {
    /// Absent if there was no usable answer.
    pub status: Option<u16>,
    /// In the server's words.
    pub message: String,
    pub failure: Failure,
}

impl From<RestError> for Failure {
    fn from(error: RestError) -> Self {
        error.failure
    }
}

impl From<RestError> for Error {
    fn from(error: RestError) -> Self {
        error.failure.error
    }
}

impl From<Failure> for RestError {
    fn from(failure: Failure) -> Self {
        Self { status: None, message: String::new(), failure }
    }
}

impl RestError {
    /// The same cause, for a caller that knows better what this answer means for its request.
    pub fn explained(self, kind: FailureKind, hint: impl Into<String>) -> Failure {
        Failure::new(kind, self.failure.error.cause, hint)
    }

    pub(super) fn no_answer(access: &Access, error: &(dyn std::error::Error + 'static)) -> Self {
        let cause = format!("no usable answer from {}: {}", access.api_url, root_cause(error));
        let hint = format!("Check the network, and `api_url` under `[hosts.\"{}\"]` in config.toml.", access.host);
        Failure::new(FailureKind::Unknown, crate::redact::mask_known(&cause), hint).into()
    }

    pub(super) async fn of_answer(access: &Access, subject: &str, response: Response) -> Self {
        let status = response.status();
        let pause = pause_asked_for(Some(response.headers()));
        let body = response.bytes().await.unwrap_or_default();
        let message = message_in(&body).unwrap_or_else(|| status.canonical_reason().unwrap_or("no reason").to_owned());
        let status = status.as_u16();
        let cause = format!("{} answered {status} for {subject}: {message}", access.kind.title());
        let failure = if status == 429 {
            Failure::throttled(cause, pause)
        } else {
            let (kind, hint) = meaning(access, status);
            Failure::new(kind, cause, hint)
        };
        Self { status: Some(status), message, failure }
    }
}

fn meaning(access: &Access, status: u16) -> (FailureKind, String) {
    let scopes = match access.kind {
        ForgeKind::GitLab => "the scope api",
        _ => "the scopes write:repository, write:issue and read:user",
    };
    match status {
        // A gateway's 499 is for a request that it has passed on.
        408 | 499.. => (FailureKind::Unknown, "Try again in a moment.".to_owned()),
        300..=399 => {
            let hint = "The repository or the server has moved. Use its new address, in the target or in `api_url`.";
            (FailureKind::Refused, hint.to_owned())
        }
        _ if access.token.is_none() => {
            (FailureKind::Refused, format!("There is no token for {}. {}", access.host, access.how_to_sign_in()))
        }
        401 => (FailureKind::Refused, format!("The token is wrong or has expired. {}", access.how_to_sign_in())),
        403 => (FailureKind::Forbidden, format!("Check that you may do this, and that your token has {scopes}.")),
        404 => (FailureKind::NotFound, "Check the number, and that your token may read this repository.".to_owned()),
        _ => (FailureKind::Refused, "Look at the pull request in the browser, then try again.".to_owned()),
    }
}

/// GitLab's `message` may be a list or an object. A gateway answers with a page of HTML, which says nothing more.
fn message_in(body: &[u8]) -> Option<String> {
    let answer: Value = serde_json::from_slice(body).ok()?;
    let said = ["message", "error_description", "error"].into_iter().find_map(|name| answer.get(name))?;
    let text = said.as_str().map_or_else(|| said.to_string(), str::to_owned);
    let text = crate::redact::mask_known(&text).split_whitespace().collect::<Vec<_>>().join(" ");
    (!text.is_empty()).then(|| prefix(&text, MAX_MESSAGE_BYTES).to_owned())
}
