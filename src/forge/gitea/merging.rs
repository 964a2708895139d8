//! Merging a pull request.

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::{Gitea, pull_route};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::MergeRules;
use crate::git::PullRef;
use crate::review::{CommitId, MergeMethod, Word};

impl Gitea {
    /// Only an administrator may read a branch's protection, so the server's refusal is what tells of that.
    pub(super) fn read_merge_rules(&self, pull: &PullRef) -> Result<MergeRules, Failure> {
        let answer = self.settled_pull(pull)?;
        let repo = answer.base.repo.clone().unwrap_or_default();
        let mut methods = MergeMethod::ALL.to_vec();
        methods.retain(|method| match method {
            MergeMethod::Merge => repo.allow_merge_commits,
            MergeMethod::Squash => repo.allow_squash_merge,
            MergeMethod::Rebase => repo.allow_rebase,
        });
        methods.sort_by_key(|method| method.as_str() != repo.default_merge_style);
        let obstacle = if answer.draft {
            Some("it is a draft")
        } else {
            answer.may_have_conflicts().then_some("it has conflicts")
        };
        Ok(MergeRules { methods, obstacle: obstacle.map(str::to_owned) })
    }

    pub(super) fn merge_head(&self, pull: &PullRef, head: &CommitId, method: MergeMethod) -> Result<(), Failure> {
        let body = json!({ "Do": method.as_str(), "head_commit_id": head, "delete_branch_after_merge": false });
        match self.rest.send::<IgnoredAny>(Method::POST, &pull.to_string(), &pull_route(pull, "/merge"), &body) {
            Ok(_) => Ok(()),
            Err(error) if error.status == Some(409) => {
                Err(error.explained(FailureKind::Refused, "Nothing was merged. Review the pull request again."))
            }
            Err(error) => Err(error.into()),
        }
    }
}
