//! Finds the stack of a pull request by following branches from one pull request to the next.

use super::api::Forge;
use super::failure::Failure;
use super::listing::BranchEnd;
use crate::git::PullRef;
use crate::review::{PullDetails, Stack, StackedPull};

/// In each direction. Every step is a request.
const MAX_STEPS: usize = 12;

pub(super) fn find(forge: &dyn Forge, pull: &PullRef, details: &PullDetails) -> Result<Stack, Failure> {
    let mut stack = Stack::default();
    if !details.is_open() {
        return Ok(stack);
    }
    // Everything is based on the default branch, and a release's pull request comes from it: it links no stack.
    let is_a_link = |branch: &String| !branch.is_empty() && *branch != details.default_branch;
    let mut seen = vec![pull.number];
    let mut unseen_at = |end: BranchEnd| -> Result<Vec<StackedPull>, Failure> {
        let mut found = forge.pulls_at_branch(&pull.repo, end)?;
        found.retain(|other| !seen.contains(&other.number));
        found.sort_by_key(|other| other.number);
        seen.extend(found.iter().map(|other| other.number));
        Ok(found)
    };

    let mut base = details.base_branch.clone();
    while is_a_link(&base) && stack.below.len() < MAX_STEPS {
        let Some(parent) = unseen_at(BranchEnd::From(&base))?.into_iter().next() else { break };
        base.clone_from(&parent.base_branch);
        stack.below.insert(0, parent);
    }

    let mut head = (!details.is_from_a_fork).then(|| details.head_branch.clone());
    while let Some(branch) = head.filter(is_a_link) {
        let children = unseen_at(BranchEnd::Into(&branch))?;
        // Where the stack forks, all are named and none is followed.
        head = match &children[..] {
            [only] if stack.above.len() < MAX_STEPS => only.head_branch.clone(),
            _ => None,
        };
        stack.above.extend(children);
    }
    Ok(stack)
}
