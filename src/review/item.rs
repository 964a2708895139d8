//! One view of findings and comments, for the places that list, draw or send both.

use std::sync::Arc;

use super::{
    Anchor, Category, Comment, Delta, Excerpt, Group, Kind, Node, NodeId, Priority, Reply, Space, Status, Writable,
};

/// A group of findings, which goes by its lead, or one of the person's comments.
#[derive(Debug, Clone, PartialEq)]
pub enum ReviewItem {
    Finding(Arc<Group>),
    Comment(ListedComment),
}

/// A comment, with what follows for it from its space.
#[derive(Debug, Clone, PartialEq)]
pub struct ListedComment {
    pub comment: Arc<Comment>,
    published: bool,
    delta: Delta,
}

/// The fix that a finding or a comment proposes.
#[derive(Debug, Clone, Copy)]
pub struct ProposedFix<'a> {
    /// Of the finding or comment that proposes it.
    pub id: &'a NodeId,
    pub anchor: Option<Anchor<'a>>,
    pub excerpt: Option<&'a Excerpt>,
    pub replacement: Option<&'a str>,
    pub diff: Option<&'a str>,
    pub prompt: Option<&'a str>,
}

impl<'a> From<&'a Node> for ProposedFix<'a> {
    fn from(node: &'a Node) -> Self {
        Self {
            id: &node.id,
            anchor: node.finding.anchor(),
            excerpt: node.excerpt.as_ref(),
            replacement: node.replacement(),
            diff: node.finding.diff.as_deref(),
            prompt: node.finding.fix_prompt.as_deref(),
        }
    }
}

impl<'a> From<&'a Comment> for ProposedFix<'a> {
    fn from(comment: &'a Comment) -> Self {
        Self {
            id: &comment.id,
            anchor: comment.anchor(),
            excerpt: comment.excerpt(),
            replacement: comment.replacement(),
            diff: None,
            prompt: None,
        }
    }
}

impl ReviewItem {
    pub(super) fn of_comment(comment: Arc<Comment>, space: &Space, published: bool) -> Self {
        let delta = if comment.round < space.meta.round.number { Delta::Persisting } else { Delta::New };
        Self::Comment(ListedComment { comment, published, delta })
    }

    /// A reply as a comment on its thread's file.
    pub fn of_reply(reply: &Reply, space: &Space) -> Self {
        Self::of_comment(Arc::new(reply.to_comment()), space, false)
    }

    /// Whether both are the very same version of a finding or a comment, whatever has been said about it.
    pub fn is_same_version(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Finding(one), Self::Finding(other)) => Arc::ptr_eq(&one.members[0], &other.members[0]),
            (Self::Comment(one), Self::Comment(other)) => Arc::ptr_eq(&one.comment, &other.comment),
            _ => false,
        }
    }

    pub fn group(&self) -> Option<&Group> {
        match self {
            Self::Finding(group) => Some(group),
            Self::Comment(_) => None,
        }
    }

    pub fn comment(&self) -> Option<&Comment> {
        match self {
            Self::Finding(_) => None,
            Self::Comment(ListedComment { comment, .. }) => Some(comment),
        }
    }

    pub fn writable(&self) -> Writable {
        match self {
            Self::Finding(group) => Writable::Finding(Arc::clone(&group.members[0])),
            Self::Comment(ListedComment { comment, .. }) => Writable::Comment(Arc::clone(comment)),
        }
    }

    pub fn id(&self) -> &NodeId {
        match self {
            Self::Finding(group) => &group.lead().id,
            Self::Comment(ListedComment { comment, .. }) => &comment.id,
        }
    }

    pub fn priority(&self) -> Priority {
        match self {
            Self::Finding(group) => group.lead().finding.priority,
            Self::Comment(ListedComment { comment, .. }) => comment.wording.priority,
        }
    }

    /// Reports list a comment as a suggestion.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Finding(group) => group.lead().finding.kind,
            Self::Comment(_) => Kind::Suggestion,
        }
    }

    pub fn category(&self) -> Category {
        match self {
            Self::Finding(group) => group.lead().finding.category(),
            Self::Comment(_) => Category::Maintainability,
        }
    }

    pub fn confidence(&self) -> f64 {
        match self {
            Self::Finding(group) => group.confidence,
            Self::Comment(_) => 1.0,
        }
    }

    /// The lead's own, whatever the judge or a duplicate says.
    pub(super) fn filed_confidence(&self) -> f64 {
        self.group().map_or(self.confidence(), |group| group.lead().finding.confidence)
    }

    pub fn title(&self) -> &str {
        match self {
            Self::Finding(group) => &group.lead().finding.title,
            Self::Comment(ListedComment { comment, .. }) => &comment.wording.title,
        }
    }

    pub fn body(&self) -> &str {
        match self {
            Self::Finding(group) => &group.lead().finding.body,
            Self::Comment(ListedComment { comment, .. }) => &comment.wording.body,
        }
    }

    pub fn draft(&self) -> Option<&str> {
        match self {
            Self::Finding(group) => group.lead().draft.as_deref(),
            Self::Comment(ListedComment { comment, .. }) => comment.draft.as_deref(),
        }
    }

    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Finding(group) => group.lead().finding.path.as_deref(),
            Self::Comment(ListedComment { comment, .. }) => comment.path.as_deref(),
        }
    }

    pub fn anchor(&self) -> Option<Anchor<'_>> {
        match self {
            Self::Finding(group) => group.lead().finding.anchor(),
            Self::Comment(ListedComment { comment, .. }) => comment.anchor(),
        }
    }

    /// The anchor, or the file alone, as text.
    pub fn place(&self) -> Option<String> {
        match self {
            Self::Finding(group) => group.lead().finding.place(),
            Self::Comment(ListedComment { comment, .. }) => comment.place(),
        }
    }

    pub fn excerpt(&self) -> Option<&Excerpt> {
        match self {
            Self::Finding(group) => group.lead().excerpt.as_ref(),
            Self::Comment(ListedComment { comment, .. }) => comment.excerpt(),
        }
    }

    /// Whether a later round changed its lines.
    pub fn is_outdated(&self) -> bool {
        match self {
            Self::Finding(group) => group.lead().outdated,
            Self::Comment(ListedComment { comment, .. }) => comment.outdated,
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Finding(group) => group.status,
            Self::Comment(ListedComment { comment, .. }) => comment.status(),
        }
    }

    pub fn is_published(&self) -> bool {
        match self {
            Self::Finding(group) => group.published,
            Self::Comment(listed) => listed.published,
        }
    }

    pub fn delta(&self) -> Delta {
        match self {
            Self::Finding(group) => group.delta,
            Self::Comment(listed) => listed.delta,
        }
    }

    /// What the lead or the comment itself proposes, which may be nothing.
    pub fn own_fix(&self) -> ProposedFix<'_> {
        match self {
            Self::Finding(group) => group.lead().into(),
            Self::Comment(ListedComment { comment, .. }) => comment.as_ref().into(),
        }
    }

    /// The fix to show, which may be a duplicate's.
    pub fn fix(&self) -> Option<ProposedFix<'_>> {
        match self {
            Self::Finding(group) => group.fix().map(ProposedFix::from),
            Self::Comment(ListedComment { comment, .. }) => comment.replacement().map(|_| self.own_fix()),
        }
    }

    pub fn is_minor(&self) -> bool {
        self.group().is_some_and(|group| group.demoted)
    }

    pub fn is_refuted(&self) -> bool {
        self.group().is_some_and(|group| group.refuted)
    }

    /// Whether it is a comment that has never been finished.
    pub fn is_unwritten(&self) -> bool {
        self.comment().is_some_and(Comment::is_unwritten)
    }

    /// Where it stands, in a few words.
    pub fn provenance(&self) -> String {
        match self {
            Self::Finding(group) => group.provenance(),
            Self::Comment(listed) => {
                let outdated = if listed.comment.outdated { ", its lines have changed" } else { "" };
                format!("you{outdated}{}", if listed.published { ", published" } else { "" })
            }
        }
    }
}
