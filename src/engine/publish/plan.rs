//! What a publish would send, and the switches that the person has over it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::body::{self, Draft};
use crate::checks::secrets;
use crate::git::PullRef;
use crate::github::{Patch, Placement};
use crate::review::{Anchor, Event, Group, Node, Outcome, Review, Status, vocabulary};
use crate::text::{count, short_sha};

/// Hundreds of comments in one request trip GitHub's secondary rate limit.
const MOST_INLINE: usize = 30;

vocabulary! {
    Selection, "selection" { Consensus = "consensus", AllOpen = "all-open" }
}

#[derive(Debug, Clone, Copy)]
pub struct PlanOptions {
    pub selection: Selection,
    pub approve_on_ship: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Destination {
    pub pull: Option<PullRef>,
    /// Unknown for an app's token.
    pub identity: Option<String>,
    pub is_own: bool,
    pub is_closed: bool,
}

/// One finding that could be sent.
#[derive(Debug, Clone)]
pub struct Item {
    pub node: Arc<Node>,
    pub is_on: bool,
    /// `None` puts it in the review's body.
    pub placement: Option<Placement>,
    /// Why it is not where, or not as, one would expect.
    pub remark: Option<&'static str>,
    /// Markdown, exactly as it will be sent.
    pub text: String,
}

impl Item {
    /// The file and lines that it will be attached to.
    pub fn inline_place(&self) -> Option<String> {
        let (placement, path) = (self.placement.as_ref()?, self.node.finding.path.as_ref()?);
        Some(Anchor { path, side: placement.side, start: placement.start, end: placement.end }.to_string())
    }
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub review: Arc<Review>,
    pub(super) options: PlanOptions,
    destination: Destination,
    pub event: Event,
    /// The events that GitHub and the rules allow here.
    pub events: Vec<Event>,
    pub items: Vec<Item>,
    /// `None` if there is no walkthrough to offer.
    pub sends_walkthrough: Option<bool>,
    pub notes: Vec<String>,
}

impl Plan {
    pub(super) fn new(
        review: Arc<Review>,
        destination: Destination,
        patches: &HashMap<String, Patch>,
        options: PlanOptions,
    ) -> Self {
        let meta = &review.space.meta;
        let (mut events, mut notes) = (Event::ALL.to_vec(), Vec::new());
        if let Some(head) = &meta.newer_head {
            events.retain(|event| *event != Event::Approve);
            notes.push(format!(
                "The head has moved to {}, which was not reviewed and cannot be approved.",
                short_sha(head)
            ));
        }
        if destination.is_own {
            events = vec![Event::Comment];
            notes.push(
                "This is your own pull request, so GitHub takes only a comment. The verdict is in the body.".to_owned(),
            );
        }
        notes.extend(destination.is_closed.then(|| "The pull request is closed.".to_owned()));
        let wanted = match review.verdict.outcome {
            Outcome::Block => Event::RequestChanges,
            Outcome::Ship if options.approve_on_ship => Event::Approve,
            Outcome::Ship | Outcome::Hold => Event::Comment,
        };
        let mut inline_left = MOST_INLINE;
        let mut remaining: Vec<&Group> =
            review.groups.iter().filter(|group| group.status.is_live() && !group.published).collect();
        match remaining.iter().filter(|group| group.lead().draft.is_some()).count() {
            0 => {}
            drafts => notes.push(format!("{} that you have not finished will not be sent.", count(drafts, "draft"))),
        }
        remaining.retain(|group| !group.lead().is_unwritten());
        // The person's own comments are the first to get what room there is.
        remaining.sort_by_key(|group| !group.lead().is_comment());
        let items = remaining
            .into_iter()
            .map(|group| item(group, &review, patches, options.selection, &mut inline_left))
            .collect();
        // It was written before triage, so it may speak of what the person has since thrown out.
        let is_current =
            review.groups.iter().all(|group| (group.status.is_live() && !group.refuted) || group.lead().is_comment());
        let is_first = !meta.publications.iter().any(|earlier| earlier.url.is_some() && earlier.head == meta.head);
        let sends_walkthrough =
            (meta.walkthrough.is_some() && meta.walkthrough_round == meta.round && is_first).then_some(is_current);
        let event = if events.contains(&wanted) { wanted } else { Event::Comment };
        Self { review, options, destination, event, events, items, sends_walkthrough, notes }
    }

    /// `None` for a preview, which is sent nowhere.
    pub fn pull(&self) -> Option<&PullRef> {
        self.destination.pull.as_ref()
    }

    pub fn identity(&self) -> &str {
        self.destination.identity.as_deref().unwrap_or("the owner of the token")
    }

    pub fn draft(&self) -> Draft {
        body::draft(self)
    }

    /// Whether sending would tell anybody anything.
    pub fn has_news(&self) -> bool {
        let meta = &self.review.space.meta;
        let last = meta.publications.iter().rfind(|earlier| earlier.url.is_some());
        // An approval is of one commit, so that of a new head is news.
        let repeats = last
            .is_some_and(|last| last.event == self.event && (last.head == meta.head || self.event != Event::Approve));
        !repeats || self.items.iter().any(|item| item.is_on)
    }

    /// Sets the switches as they are in `shown`. Findings that the person has not seen there stay off.
    pub fn adopt_choices(&mut self, shown: &Self) {
        let chosen: HashSet<_> = shown.items.iter().filter(|item| item.is_on).map(|item| &item.node.id).collect();
        self.items.iter_mut().for_each(|item| item.is_on = chosen.contains(&item.node.id));
        self.sends_walkthrough = self.sends_walkthrough.and(shown.sends_walkthrough);
        if self.events.contains(&shown.event) {
            self.event = shown.event;
        }
    }

    pub(super) fn move_all_to_body(&mut self) {
        for item in &mut self.items {
            (item.placement, item.text) = (None, body::finding(&item.node, None));
        }
    }
}

fn item(
    group: &Group,
    review: &Review,
    patches: &HashMap<String, Patch>,
    selection: Selection,
    inline_left: &mut usize,
) -> Item {
    let node = Arc::clone(&group.members[0]);
    // The publisher's own check of the peer rule, whatever the status says.
    let has_peer = group.confirmed_by().iter().any(|by| by.is_peer_of(&node.reviewer));
    let is_wanted = match selection {
        _ if node.is_comment() => true,
        Selection::Consensus => group.status == Status::ConsensusReady && has_peer,
        Selection::AllOpen => !group.refuted,
    };
    let is_on = is_wanted && node.fixed_by.is_none();
    let (placement, remark) = match place(group, review, patches) {
        Ok(_) if *inline_left == 0 => (None, Some("past the limit on inline comments")),
        Ok(placement) => {
            *inline_left -= usize::from(is_on);
            let remark = placement.is_narrowed.then_some("narrowed to the lines in the diff");
            (Some(placement), remark)
        }
        Err(why) => (None, Some(why)),
    };
    let remark = if group.refuted { Some("refuted by a peer") } else { remark };
    Item { text: body::finding(&node, placement.as_ref()), node, is_on, placement, remark }
}

fn place(group: &Group, review: &Review, patches: &HashMap<String, Patch>) -> Result<Placement, &'static str> {
    let node = group.lead();
    let anchor = node.finding.anchor().ok_or("not on a line")?;
    if group.demoted {
        return Err("minor");
    }
    let placement = patches.get(anchor.path).and_then(|patch| patch.place(&anchor)).ok_or("outside the diff")?;
    let reviewed =
        node.excerpt.iter().flat_map(|excerpt| &excerpt.lines).skip((placement.start - anchor.start) as usize);
    let is_same = |(now, then): (&String, &String)| secrets::mask(now.trim_end_matches('\r')) == *then;
    if node.outdated || (review.space.meta.newer_head.is_some() && !placement.lines.iter().zip(reviewed).all(is_same)) {
        return Err("its lines have changed since");
    }
    Ok(placement)
}
