//! Merging. The project's settings choose the method, and a request can only add squashing.

use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Client, both};
use super::wire::{MergeRequest, Project};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::MergeRules;
use crate::git::PullRef;
use crate::review::{CommitId, MergeMethod};

fn methods(request: &MergeRequest, project: &Project) -> Vec<MergeMethod> {
    let unsquashed =
        if project.merge_method.as_deref() == Some("ff") { MergeMethod::Rebase } else { MergeMethod::Merge };
    match project.squash_option.as_deref() {
        Some("never") => vec![unsquashed],
        Some("always") => vec![MergeMethod::Squash],
        // Not every GitLab lets a merge switch the merge request's own setting off.
        _ if request.squash => vec![MergeMethod::Squash],
        _ => vec![unsquashed, MergeMethod::Squash],
    }
}

fn obstacle(request: &MergeRequest) -> Option<String> {
    let known = match request.detailed_merge_status.as_str() {
        "not_open" => "it is not open",
        _ if request.user.as_ref().is_some_and(|rights| !rights.can_merge) => "you may not merge into its base branch",
        // These pass by themselves, and the merge request is checked again as it is merged.
        "" | "mergeable" | "unchecked" | "checking" | "preparing" | "approvals_syncing" => return None,
        "draft_status" => "it is a draft",
        "conflict" => "it has conflicts",
        "need_rebase" => "it must be brought up to date with its base branch",
        "ci_must_pass" => "its pipeline must pass first",
        "ci_still_running" => "its pipeline is still running",
        "discussions_not_resolved" => "its threads must be resolved first",
        "not_approved" => "it lacks a required approval",
        "requested_changes" => "a reviewer has requested changes",
        "merge_request_blocked" => "another merge request must be merged first",
        other => return Some(format!("GitLab's check for {} has not passed", other.replace('_', " "))),
    };
    Some(known.to_owned())
}

impl Client {
    pub fn merge_rules(&self, pull: &PullRef) -> Result<MergeRules, Failure> {
        let ((request, _), project) = both(|| self.merge_request(pull), || self.project(&pull.repo))?;
        Ok(MergeRules { methods: methods(&request, &project), obstacle: obstacle(&request) })
    }

    pub fn merge(&self, pull: &PullRef, head: &CommitId, method: MergeMethod) -> Result<(), Failure> {
        let body =
            json!({ "sha": head, "squash": method == MergeMethod::Squash, "should_remove_source_branch": false });
        let error = match self.send::<Value>(Method::PUT, pull, "/merge", body) {
            Ok(answer) if answer["state"] == "merged" => return Ok(()),
            Ok(_) => {
                let cause = format!("GitLab took the request, but has not merged {pull}");
                return Err(Failure::new(FailureKind::Unknown, cause, "Look at it in the browser."));
            }
            Err(error) => error,
        };
        let (kind, hint) = match error.status {
            // The token has just worked, so it is not to blame.
            Some(401) => (FailureKind::Forbidden, "You may not merge into its base branch. Ask a maintainer."),
            Some(409) => (FailureKind::Refused, "It has been pushed to. Review the new head first."),
            Some(405) => (FailureKind::Refused, "It is not ready to be merged. Its page on GitLab says why."),
            // GitLab also answers so when the merge is still under way.
            Some(422) => (FailureKind::Unknown, "Its page on GitLab says why."),
            _ => return Err(error.failure),
        };
        Err(error.explained(kind, hint))
    }
}
