//! What the person can type into, and how their words are kept in a space.

use std::sync::Arc;

use super::{Node, NodeId, Reply, Space, Wording};

#[derive(Debug, Clone, PartialEq)]
pub enum Writable {
    Node(Arc<Node>),
    Reply(Arc<Reply>),
}

impl Writable {
    pub fn id(&self) -> &NodeId {
        match self {
            Self::Node(node) => &node.id,
            Self::Reply(reply) => &reply.id,
        }
    }

    /// The lines, or the file alone, as text.
    pub fn place(&self) -> Option<String> {
        match self {
            Self::Node(node) => node.finding.place(),
            Self::Reply(reply) => reply.path.clone(),
        }
    }

    pub fn editable_text(&self) -> String {
        match self {
            Self::Node(node) => node.editable_text(),
            Self::Reply(reply) => reply.text.clone(),
        }
    }

    /// The wording that `text` stands for, or why it cannot be kept.
    pub fn read_wording(&self, text: &str) -> Result<Wording, String> {
        match self {
            Self::Node(node) => node.read_wording(text),
            Self::Reply(reply) => reply.to_comment().read_wording(text),
        }
    }

    /// A blank comment in the same place, or a blank reply to the same thread.
    pub fn blank_beside(&self, id: NodeId) -> Self {
        match self {
            Self::Node(node) => {
                let lines = node.finding.anchor().zip(node.excerpt.clone());
                let lines = lines.map(|(anchor, excerpt)| (anchor.side, anchor.start, excerpt));
                let blank = Node::blank_comment(id, node.finding.path.as_deref(), lines);
                Self::Node(Arc::new(Node { outdated: node.outdated, ..blank }))
            }
            Self::Reply(reply) => Self::Reply(Arc::new(Reply::blank(id, reply.thread, reply.path.clone()))),
        }
    }
}

impl Space {
    pub fn writable(&self, id: &NodeId) -> Option<Writable> {
        let node = self.nodes.get(id).cloned().map(Writable::Node);
        node.or_else(|| self.replies.get(id).cloned().map(Writable::Reply))
    }

    /// Adds a comment or a reply, unless its id is in use.
    pub fn begin_writing(&mut self, blank: Writable) {
        if self.writable(blank.id()).is_some() {
            return;
        }
        let round = self.meta.round.number;
        match blank {
            Writable::Node(node) => {
                // It is in a group of its own, so nothing is regrouped.
                Arc::make_mut(&mut self.groups).push(vec![node.id.clone()]);
                self.nodes.insert(node.id.clone(), Arc::new(Node { round, ..Arc::unwrap_or_clone(node) }));
            }
            Writable::Reply(reply) => {
                self.replies.insert(reply.id.clone(), Arc::new(Reply { round, ..Arc::unwrap_or_clone(reply) }));
            }
        }
    }

    pub fn keep_draft(&mut self, id: &NodeId, text: &str) -> Result<(), String> {
        match self.reply_mut(id) {
            Some(reply) => reply.set_text(text),
            None => self.node_mut(id)?.set_draft(text),
        }
        Ok(())
    }
}
