//! Handles to a scene's nodes.

use std::ops::Range;

use jointwise::NodeId;

/// One node of one copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub crowd: usize,
    /// The instance in the crowd's poses.
    pub copy: usize,
    pub id: NodeId,
}

/// What a name stands for: a node in every copy of its crowd, or in one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Nodes {
    pub crowd: usize,
    pub copies: Range<usize>,
    pub id: NodeId,
}

impl Nodes {
    pub fn iter(&self) -> impl Iterator<Item = Node> + use<> {
        let Self { crowd, id, .. } = *self;
        self.copies.clone().map(move |copy| Node { crowd, copy, id })
    }

    /// The two that could hold `node`, in a crowd of `count` copies: all of them, then its own.
    pub fn holding(node: Node, count: usize) -> impl Iterator<Item = Self> {
        let own = (count > 1).then_some(node.copy..node.copy + 1);
        std::iter::once(0..count).chain(own).map(move |copies| Self {
            crowd: node.crowd,
            copies,
            id: node.id,
        })
    }

    pub fn first(&self) -> Node {
        Node { crowd: self.crowd, copy: self.copies.start, id: self.id }
    }

    pub fn contains(&self, node: Node) -> bool {
        (node.crowd, node.id) == (self.crowd, self.id) && self.copies.contains(&node.copy)
    }

    /// The one of these that goes with `copy` of the subject that they were resolved for.
    pub fn for_copy(&self, copy: usize) -> Node {
        if self.copies.len() == 1 { self.first() } else { Node { copy, ..self.first() } }
    }
}
