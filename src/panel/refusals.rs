//! Keeps track of severe findings that a model tried to file and that never entered the review.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::review::Priority;
use crate::text::{pattern, words};

/// What can be read of a finding whose arguments are not JSON, as when they were cut off.
pub fn salvage(arguments: &str) -> Value {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(priority|title|path)"\s*:\s*"((?:[^"\\]|\\.)*)""#));
    let mut fields = serde_json::Map::new();
    for found in FIELD.captures_iter(arguments) {
        // Of several findings run together, the most severe must not be lost.
        let is_severe = found[2].parse::<Priority>().is_ok_and(Priority::is_severe);
        if !fields.contains_key(&found[1]) || (&found[1] == "priority" && is_severe) {
            fields.insert(found[1].to_owned(), found[2].into());
        }
    }
    Value::Object(fields)
}

struct Attempt {
    title: String,
    path: Option<String>,
    is_severe: bool,
    /// It ended before it had a priority or a title.
    is_blank: bool,
    turn: usize,
}

impl Attempt {
    /// Reads what it can from arguments that may be malformed. An unreadable priority counts as severe.
    fn new(arguments: &Value, turn: usize) -> Self {
        let priority = arguments["priority"].as_str().and_then(|word| word.parse::<Priority>().ok());
        Self {
            title: arguments["title"].as_str().unwrap_or_default().trim().to_owned(),
            path: arguments["path"].as_str().map(|path| crate::paths::split(path).1.to_owned()),
            is_severe: priority.is_none_or(Priority::is_severe),
            is_blank: arguments["priority"].is_null() && arguments["title"].is_null(),
            turn,
        }
    }

    /// Whether this could be a second try at `earlier`, whose refusal the model had by then seen.
    fn retries(&self, earlier: &Self) -> bool {
        let words = |title: &str| -> HashSet<String> {
            words(title).filter(|word| word.len() > 3).map(str::to_lowercase).collect()
        };
        let own = words(&self.title);
        let theirs = words(&earlier.title);
        let is_alike = theirs.is_empty() || own.intersection(&theirs).count() * 3 >= theirs.len();
        let is_same_place = earlier.path.is_none() || self.path == earlier.path;
        let may_be_it = (self.is_severe || earlier.is_blank) && is_same_place && is_alike;
        self.turn > earlier.turn && (self.title == earlier.title || may_be_it)
    }
}

#[derive(Default)]
pub struct Refusals(Vec<Attempt>);

impl Refusals {
    /// Notes a call of `add_review_node`.
    pub fn note(&mut self, arguments: &Value, turn: usize, was_accepted: bool) {
        let attempt = Attempt::new(arguments, turn);
        let same_title = self.0.iter().position(|earlier| earlier.title == attempt.title && attempt.retries(earlier));
        if let Some(index) = same_title.or_else(|| self.0.iter().position(|earlier| attempt.retries(earlier))) {
            let earlier = self.0.remove(index);
            self.0.extend((!was_accepted).then_some(Attempt { turn, ..earlier }));
        } else if attempt.is_severe && !was_accepted {
            self.0.push(attempt);
        }
    }

    /// The titles of those that are still not filed.
    pub fn uncorrected(&self) -> Option<String> {
        let titles = self.0.iter().map(|attempt| attempt.title.as_str());
        let titles: Vec<&str> =
            titles.map(|title| if title.is_empty() { "one with no title" } else { title }).collect();
        (!titles.is_empty()).then(|| titles.join("; "))
    }
}
