//! Whether and how a pull request may be merged, and merging it.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::pulls::route;
use super::wire::Base;
use crate::error::Error;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::MergeRules;
use crate::git::PullRef;
use crate::review::{CommitId, MergeMethod};

const MAX_LOOKS: usize = 5;

#[derive(Deserialize)]
struct MergeStatus {
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    mergeable_state: String,
    base: Base,
}

/// GitHub leaves these out for some tokens. It then checks the method when it is asked to merge.
#[derive(Deserialize)]
struct Settings {
    allow_merge_commit: Option<bool>,
    allow_squash_merge: Option<bool>,
    allow_rebase_merge: Option<bool>,
}

#[derive(Deserialize)]
struct BranchRule {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    parameters: Value,
}

#[derive(Deserialize)]
struct MergeResult {
    merged: bool,
    message: String,
}

impl Settings {
    fn allows(&self, method: MergeMethod) -> bool {
        let setting = match method {
            MergeMethod::Merge => self.allow_merge_commit,
            MergeMethod::Squash => self.allow_squash_merge,
            MergeMethod::Rebase => self.allow_rebase_merge,
        };
        setting != Some(false)
    }
}

impl BranchRule {
    fn allows(&self, method: MergeMethod) -> bool {
        if self.kind == "required_linear_history" {
            return method != MergeMethod::Merge;
        }
        self.parameters["allowed_merge_methods"].as_array().is_none_or(|allowed| allowed.contains(&json!(method)))
    }
}

impl Client {
    /// GitHub works it out in the background, once it is first asked.
    async fn merge_status(&self, pull: &PullRef) -> Result<MergeStatus, Failure> {
        let mut looks = 0;
        loop {
            let status: MergeStatus = self.get(&pull.to_string(), &route(pull, "")).await?;
            looks += 1;
            if status.mergeable_state != "unknown" || looks == MAX_LOOKS {
                return Ok(status);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn merge_rules(&self, pull: &PullRef) -> Result<MergeRules, Failure> {
        let subject = pull.to_string();
        let status = self.merge_status(pull).await?;
        let settings: Settings = self.get(&subject, &format!("/repos/{}", pull.repo)).await?;
        let branch = utf8_percent_encode(&status.base.branch, NON_ALPHANUMERIC);
        let rules_route = format!("/repos/{}/rules/branches/{branch}", pull.repo);
        let rules: Vec<BranchRule> = match self.all_pages(&subject, &rules_route).await {
            // Older servers and some plans have no rulesets.
            Err(Failure { kind: FailureKind::NotFound | FailureKind::Forbidden, .. }) => Vec::new(),
            rules => rules?,
        };
        let mut methods = vec![MergeMethod::Merge, MergeMethod::Squash, MergeMethod::Rebase];
        methods.retain(|method| settings.allows(*method) && rules.iter().all(|rule| rule.allows(*method)));
        // An administrator's request would go through despite a branch's rules, with no warning.
        let obstacle = match status.mergeable_state.as_str() {
            _ if status.draft => Some("it is a draft"),
            "dirty" => Some("it has conflicts"),
            _ if rules.iter().any(|rule| rule.kind == "merge_queue") => Some("its base branch has a merge queue"),
            "blocked" => Some("a review or a check that its base branch requires is missing"),
            "behind" => Some("it must be brought up to date with its base branch"),
            "unknown" => Some("GitHub has not yet worked out whether it can be"),
            _ => None,
        };
        Ok(MergeRules { methods, obstacle: obstacle.map(str::to_owned) })
    }

    pub async fn merge(&self, pull: &PullRef, head: &CommitId, method: MergeMethod) -> Result<(), Failure> {
        let body = json!({ "sha": head, "merge_method": method });
        let result: MergeResult = self.send(Method::PUT, &pull.to_string(), &route(pull, "/merge"), body).await?;
        if result.merged {
            return Ok(());
        }
        let error = Error::new(format!("GitHub did not merge {pull}: {}", result.message), "Look at its web page.");
        Err(Failure { kind: FailureKind::Refused, error })
    }
}
