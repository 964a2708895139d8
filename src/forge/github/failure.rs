//! Turns GitHub's refusals into a cause, a next step, and whether the request may have taken effect.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::error::Error;
use crate::forge::access::Access;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::throttle::pause_asked_for;
use crate::text::prefix;

/// GitHub's wording has changed over the years, so these match loosely.
const BAD_ANCHOR_MESSAGES: [&str; 7] = [
    "could not be resolved",
    "must be part of the diff",
    "diff hunk can't be blank",
    "must be part of the same hunk",
    "must precede the end line",
    "diff too large",
    "review comments is invalid",
];

/// Other refusals after which the request is known not to have taken effect.
const DEFINITE_REFUSALS: [&str; 5] =
    ["too long", "need to leave a comment", "not part of the pull request", "non-pending", "is locked"];

impl Failure {
    pub(super) fn from_github(
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
        access: &Access,
        subject: &str,
    ) -> Self {
        let message = full_message(status, body);
        let status = status.as_u16();
        let mentions = |text: &str| message.to_lowercase().contains(text);
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let is_throttled = status == 429 || mentions("rate limit") || mentions("abuse");
        let cause = format!("GitHub answered {status} for {subject}: {message}");
        let (kind, hint) = match status {
            500.. => (FailureKind::Unknown, "Try again in a moment.".to_owned()),
            _ if is_throttled => {
                let mut failure = Self::throttled(cause, pause_asked_for(Some(headers)));
                if access.token.is_none() {
                    failure.error.hint += &format!(" A token has a higher limit. {}", access.how_to_sign_in());
                }
                return failure;
            }
            _ if access.token.is_none() => {
                (FailureKind::Refused, format!("There is no token for {}. {}", access.host, access.how_to_sign_in()))
            }
            401 => (FailureKind::Refused, format!("The token is wrong or has expired. {}", access.how_to_sign_in())),
            403 if header("x-github-sso").is_some() => {
                let link = header("x-github-sso").and_then(|value| value.split_once("url="));
                let place = link.map_or("in the token's settings".to_owned(), |(_, link)| format!("at {link}"));
                (FailureKind::Refused, format!("The organization uses single sign-on. Authorize the token {place}"))
            }
            403 => {
                let needed = header("x-accepted-github-permissions").unwrap_or("pull_requests=write");
                (FailureKind::Forbidden, format!("Use a token with the permission {needed}."))
            }
            404 => {
                (FailureKind::NotFound, "Check the number, and that your token may read this repository.".to_owned())
            }
            405 => (FailureKind::Refused, "Look at the pull request's web page.".to_owned()),
            409 if mentions("was modified") => (FailureKind::Refused, "Review the pull request again.".to_owned()),
            422 if BAD_ANCHOR_MESSAGES.iter().any(|text| mentions(text)) => {
                (FailureKind::BadAnchor, "Try again.".to_owned())
            }
            _ if DEFINITE_REFUSALS.iter().any(|text| mentions(text)) => {
                (FailureKind::Refused, "Review the pull request again, then publish.".to_owned())
            }
            _ if mentions("pending review") => {
                (FailureKind::PendingReviewExists, Self::FINISH_PENDING_REVIEW.to_owned())
            }
            _ if mentions("approve") || mentions("your own") => {
                (FailureKind::Refused, "Publish it as a comment.".to_owned())
            }
            _ => (FailureKind::Unknown, "Try again in a moment.".to_owned()),
        };
        Self { kind, error: Error::new(cause, hint) }
    }
}

/// `errors` holds strings on some endpoints and objects on others; a gateway's message is a page of HTML.
fn full_message(status: StatusCode, body: &str) -> String {
    let answer: Value = serde_json::from_str(body).unwrap_or_default();
    let message = match answer["message"].as_str() {
        Some(message) => message,
        None if body.trim().is_empty() => status.canonical_reason().unwrap_or("no reason"),
        None => body,
    };
    let mut all = vec![message.to_owned()];
    for detail in answer["errors"].as_array().into_iter().flatten() {
        all.push(detail.as_str().map_or_else(|| detail.to_string(), str::to_owned));
    }
    prefix(&all.join(": ").split_whitespace().collect::<Vec<_>>().join(" "), 400).to_owned()
}
