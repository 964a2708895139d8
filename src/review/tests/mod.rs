//! The rules by example and by property.

mod consensus;
mod duplicates;
mod plan;
mod properties;
mod verdict;

use std::sync::Arc;

use super::*;

const ENGINEER: Reviewer = Reviewer::Seat(Seat::Engineer);
const QA: Reviewer = Reviewer::Seat(Seat::Qa);
const ARCHITECT: Reviewer = Reviewer::Seat(Seat::Architect);
const SECURITY: Reviewer = Reviewer::Seat(Seat::Security);

const STALE_TOTAL: &str = "Cached cart total is stale after a quantity change";
const STALE_TOTAL_REWORDED: &str = "Changing a quantity leaves the cached total stale";
const SQL_INJECTION: &str = "Coupon code is concatenated into the SQL query";

fn changed_file(path: &str, role: FileRole) -> ChangedFile {
    let parts = vec![PartKey("one".into()), PartKey("two".into())];
    let status = FileStatus::Modified;
    ChangedFile {
        path: path.into(),
        old_path: None,
        status,
        role,
        added: 1,
        removed: 0,
        notes: vec![],
        parts,
        is_examined: false,
        is_binary: false,
    }
}

/// A finished review of one file that the person has read: Ship until something is added.
fn clean_space() -> Space {
    let file = changed_file("cart.py", FileRole::Source);
    let mut space = Space::default();
    space.meta.round.number = 1;
    space.meta.status = SpaceStatus::AwaitingApproval;
    space.set_viewed("cart.py", file.parts.clone());
    space.change = Arc::new(Change { files: vec![file], ..Change::default() });
    space
}

fn bug(priority: Priority, title: &str, line: u32, confidence: f64) -> Finding {
    Finding::new(Kind::Bug, priority, title, confidence).at("cart.py", line, line)
}

fn file(space: &mut Space, reviewer: Reviewer, finding: Finding) -> NodeId {
    let node = Node::new(&space.id, space.meta.round.number, reviewer, finding, None);
    let id = node.id.clone();
    space.file([node]);
    id
}

fn opinion(by: Reviewer, stance: Stance) -> Opinion {
    Opinion { by, stance, evidence: "see line 3".into() }
}

fn rule(space: &mut Space, id: &NodeId, decision: Decision) -> Undo {
    space.rule(id, Some(Ruling { decision, reason: None })).unwrap()
}

fn review(space: &Space) -> Review {
    Review::of(space.clone())
}

fn status(space: &Space, id: &NodeId) -> Status {
    review(space).status_of(id).unwrap()
}

fn outcome(space: &Space) -> Outcome {
    review(space).verdict.outcome
}
