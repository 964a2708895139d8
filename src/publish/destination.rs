//! What a plan knows about the pull request that it is for.

use std::collections::HashMap;

use super::already_posted::AlreadyPosted;
use super::objections::Objection;
use super::pending::{BegunReview, Leftover};
use crate::forge::{Abilities, Identity, Patch, ReviewComment};
use crate::git::PullRef;
use crate::review::Event;

/// The pull request that a plan is for, as it was when the plan was made.
#[derive(Debug, Clone)]
pub struct Destination {
    pub abilities: Abilities,
    pub pull: Option<PullRef>,
    pub identity: Identity,
    pub already_posted: AlreadyPosted,
    pub is_own: bool,
    pub is_closed: bool,
    pub objections: Vec<Objection>,
    pub refused_events: Vec<(Event, String)>,
    pub leftover: Option<Leftover>,
    /// A request that arrived late has doubled a review.
    pub has_copies: bool,
    /// Without the comments in `added_earlier`.
    pub begun: Option<BegunReview>,
    /// What an unfinished publish from this store has added to that review.
    pub added_earlier: Vec<ReviewComment>,
}

impl Destination {
    /// For a local change, which has no pull request.
    pub fn preview() -> Self {
        Self {
            abilities: Abilities::ALL,
            pull: None,
            identity: Identity::default(),
            already_posted: AlreadyPosted::default(),
            is_own: false,
            is_closed: false,
            objections: Vec::new(),
            refused_events: Vec::new(),
            leftover: None,
            has_copies: false,
            begun: None,
            added_earlier: Vec::new(),
        }
    }
}

/// The lines that can take a comment, by path.
pub struct Patches {
    pub reviewed: HashMap<String, Patch>,
    /// The forge's for the head, if that has moved on.
    pub current: Option<HashMap<String, Patch>>,
}
