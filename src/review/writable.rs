//! What the person can type into, and how their words are kept in a space.

use std::sync::Arc;

use super::{Comment, CommentedLines, Node, NodeId, Priority, Reply, Space, SpaceStatus, Undo, Wording};

/// Their ids are of one kind, and no two share one.
#[derive(Debug, Clone, PartialEq)]
pub enum Writable {
    Finding(Arc<Node>),
    Comment(Arc<Comment>),
    Reply(Arc<Reply>),
}

impl Writable {
    pub fn id(&self) -> &NodeId {
        match self {
            Self::Finding(node) => &node.id,
            Self::Comment(comment) => &comment.id,
            Self::Reply(reply) => &reply.id,
        }
    }

    /// The lines, or the file alone, as text.
    pub fn place(&self) -> Option<String> {
        match self {
            Self::Finding(node) => node.finding.place(),
            Self::Comment(comment) => comment.place(),
            Self::Reply(reply) => reply.path.clone(),
        }
    }

    pub fn editable_text(&self) -> String {
        match self {
            Self::Finding(node) => node.editable_text(),
            Self::Comment(comment) => comment.editable_text(),
            Self::Reply(reply) => reply.text.clone(),
        }
    }

    /// The wording that `text` stands for, or why it cannot be kept.
    pub fn read_wording(&self, text: &str) -> Result<Wording, String> {
        match self {
            Self::Finding(node) => node.read_wording(text),
            Self::Comment(comment) => comment.read_wording(text),
            Self::Reply(reply) => reply.to_comment().read_wording(text),
        }
    }

    /// A blank comment in the same place, or a blank reply to the same thread.
    pub fn blank_beside(&self, id: NodeId) -> Self {
        let (path, lines, outdated) = match self {
            Self::Finding(node) => {
                let lines = node.finding.anchor().zip(node.excerpt.clone());
                let lines = lines.map(|(anchor, excerpt)| CommentedLines::new(anchor, excerpt));
                (&node.finding.path, lines, node.outdated)
            }
            Self::Comment(comment) => (&comment.path, comment.lines.clone(), comment.outdated),
            Self::Reply(reply) => {
                return Self::Reply(Arc::new(Reply::blank(id, reply.thread, reply.path.clone())));
            }
        };
        Self::Comment(Arc::new(Comment { outdated, ..Comment::blank(id, path.as_deref(), lines) }))
    }
}

impl Space {
    pub fn writable(&self, id: &NodeId) -> Option<Writable> {
        let finding = self.nodes.get(id).cloned().map(Writable::Finding);
        finding
            .or_else(|| self.comments.get(id).cloned().map(Writable::Comment))
            .or_else(|| self.replies.get(id).cloned().map(Writable::Reply))
    }

    /// Adds a comment or a reply, unless its id is in use.
    pub fn begin_writing(&mut self, blank: Writable) {
        if self.writable(blank.id()).is_some() {
            return;
        }
        let round = self.meta.round.number;
        match blank {
            Writable::Finding(_) => {}
            Writable::Comment(comment) => self.add_comment(Comment { round, ..Arc::unwrap_or_clone(comment) }),
            Writable::Reply(reply) => {
                self.replies.insert(reply.id.clone(), Arc::new(Reply { round, ..Arc::unwrap_or_clone(reply) }));
            }
        }
    }

    pub fn keep_draft(&mut self, id: &NodeId, text: &str) -> Result<(), String> {
        if let Some(reply) = self.reply_mut(id) {
            reply.set_text(text);
        } else if let Some(comment) = self.comment_mut(id) {
            comment.set_draft(text);
        } else {
            self.node_mut(id)?.set_draft(text);
        }
        Ok(())
    }

    /// Makes `text` the finished wording of a comment or a finding.
    pub fn write(&mut self, id: &NodeId, text: &str) -> Result<Undo, String> {
        if self.meta.publications.iter().any(|sent| sent.url.is_some() && sent.nodes.contains(id)) {
            return Err("it has been published meanwhile; open it again to edit what was sent".to_owned());
        }
        let before;
        if let Some(comment) = self.comment_mut(id) {
            let after = comment.read_wording(text)?;
            before = std::mem::replace(&mut comment.wording, after);
            comment.draft = None;
            if self.meta.status == SpaceStatus::Completed {
                self.meta.status = SpaceStatus::AwaitingApproval;
            }
        } else {
            let node = self.node_mut(id)?;
            before = node.wording();
            node.reword(node.read_wording(text)?);
            node.draft = None;
        }
        Ok(Undo::Wording { id: id.clone(), before, after: self.wording_of(id)? })
    }

    fn wording_of(&mut self, id: &NodeId) -> Result<Wording, String> {
        match self.comment_mut(id) {
            Some(comment) => Ok(comment.wording.clone()),
            None => Ok(self.node_mut(id)?.wording()),
        }
    }

    /// Takes back the edit that gave `written`, unless that would also erase a later one from another screen.
    pub(super) fn restore_wording(&mut self, id: &NodeId, wording: Wording, written: &Wording) -> Result<(), String> {
        let now = self.wording_of(id)?;
        if (Wording { priority: written.priority, ..now }) != *written {
            return Err("its text has changed since, and undoing would erase that".to_owned());
        }
        match self.comment_mut(id) {
            Some(comment) => comment.restore_wording(wording),
            None => self.node_mut(id)?.reword(wording),
        }
        Ok(())
    }

    /// That of a finding or a comment. Anything else has the lowest.
    pub fn priority_of(&self, id: &NodeId) -> Priority {
        match self.writable(id) {
            Some(Writable::Finding(node)) => node.finding.priority,
            Some(Writable::Comment(comment)) => comment.wording.priority,
            Some(Writable::Reply(_)) | None => Priority::P3,
        }
    }

    /// For a finding's whole group, or a duplicate would go on deciding the verdict.
    pub fn set_priority(&mut self, id: &NodeId, priority: Priority) -> Result<Undo, String> {
        let members = if self.nodes.contains_key(id) { self.group_with(id) } else { vec![id.clone()] };
        let mut undo = Vec::new();
        for member in members {
            let before = self.priority_of(&member);
            self.set_own_priority(&member, priority)?;
            undo.push(Undo::Priority(member, before));
        }
        Ok(Undo::Many(undo))
    }

    pub(super) fn set_own_priority(&mut self, id: &NodeId, priority: Priority) -> Result<(), String> {
        if let Some(comment) = self.comment_mut(id) {
            comment.wording.priority = priority;
        } else {
            let node = self.node_mut(id)?;
            node.reword(Wording { priority, ..node.wording() });
        }
        Ok(())
    }
}
