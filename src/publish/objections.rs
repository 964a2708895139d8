//! What speaks against approving a pull request, although the verdict does not count it.

use std::collections::BTreeSet;

use crate::forge::{Failure, FailureKind, Identity, PostedReview};
use crate::review::{CiCheck, CiState, Event};
use crate::text::{count, terminal};

const MAX_NAMED_CHECKS: usize = 3;
const MAX_NAME_WIDTH: usize = 40;

#[derive(Debug, Clone, PartialEq)]
pub enum Objection {
    /// By the person, or by their app.
    ChangesRequested,
    /// With the names of the checks.
    CiFails(Vec<String>),
    CiUnknown,
}

impl Objection {
    pub fn all(identity: &Identity, reviews: &[PostedReview], checks: Result<Vec<CiCheck>, Failure>) -> Vec<Self> {
        let mut objections = Vec::new();
        let mut logins = [&identity.person, &identity.poster].into_iter().flatten();
        if logins.any(|login| requests_changes(login, reviews)) {
            objections.push(Self::ChangesRequested);
        }
        match checks {
            Ok(checks) => {
                let failed = checks.into_iter().filter(|check| check.state == CiState::Failed);
                let names: Vec<String> = failed.map(|check| check.name).collect();
                if !names.is_empty() {
                    objections.push(Self::CiFails(names));
                }
            }
            // A token that may not read CI could otherwise never approve.
            Err(Failure { kind: FailureKind::Forbidden | FailureKind::NotFound, .. }) => {}
            Err(_) => objections.push(Self::CiUnknown),
        }
        objections
    }

    /// One for each other person whose request for changes stands.
    pub fn notes_on_others(identity: &Identity, reviews: &[PostedReview]) -> Vec<String> {
        let others: BTreeSet<&str> =
            reviews.iter().map(|review| review.author.as_str()).filter(|login| !identity.is(login)).collect();
        let objecting = others.into_iter().filter(|login| requests_changes(login, reviews));
        objecting.map(|login| format!("{login} has requested changes.")).collect()
    }

    pub fn note(&self) -> String {
        match self {
            Self::ChangesRequested => "You requested changes, and that stands until you approve.".to_owned(),
            Self::CiUnknown => "How CI stands could not be read.".to_owned(),
            Self::CiFails(names) => {
                let named = names.iter().take(MAX_NAMED_CHECKS);
                let mut list: Vec<String> = named.map(|name| terminal::fit(name, MAX_NAME_WIDTH)).collect();
                if names.len() > MAX_NAMED_CHECKS {
                    list.push(count(names.len() - MAX_NAMED_CHECKS, "more check"));
                }
                format!("CI is failing: {}.", list.join(", "))
            }
        }
    }
}

/// A later comment leaves a request for changes standing. An approval or a dismissal ends it.
fn requests_changes(login: &str, reviews: &[PostedReview]) -> bool {
    let mut own = reviews.iter().filter(|review| review.author.eq_ignore_ascii_case(login));
    let latest = own.rfind(|review| review.event() != Some(Event::Comment) && !review.is_pending());
    latest.is_some_and(|review| review.event() == Some(Event::RequestChanges))
}
