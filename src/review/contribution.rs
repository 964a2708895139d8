//! What a reviewer adds to a review in one turn. It is checked call by call, and stored in one write.

use super::{Node, NodeId, Opinion, Space};

#[derive(Debug, Clone)]
pub enum Contribution {
    Finding(Box<Node>),
    /// A finding of an earlier round was filed again word for word, so it is evidently not fixed.
    Repeat(NodeId),
    Opinion {
        on: NodeId,
        opinion: Opinion,
        duplicate_of: Option<NodeId>,
    },
}

impl Contribution {
    /// For the log.
    pub fn reason(&self) -> String {
        match self {
            Self::Finding(_) | Self::Repeat(_) => "a finding was filed".to_owned(),
            Self::Opinion { opinion, .. } => format!("{}: {}", opinion.stance, opinion.evidence),
        }
    }
}

impl Space {
    /// Opinions must have passed [`Space::check_opinion`].
    pub fn accept(&mut self, contributions: Vec<Contribution>) -> Result<(), String> {
        let mut nodes = Vec::new();
        for contribution in contributions {
            match contribution {
                Contribution::Finding(node) => nodes.push(*node),
                Contribution::Repeat(id) => self.node_mut(&id)?.awaits_recheck = false,
                Contribution::Opinion { on, opinion, duplicate_of } => {
                    self.give_opinion(&on, opinion)?;
                    if let Some(original) = duplicate_of {
                        self.mark_duplicate(&on, &original)?;
                    }
                }
            }
        }
        self.file(nodes);
        Ok(())
    }
}
