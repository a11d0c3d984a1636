//! Parents, within a crowd and across crowds.
//!
//! A node whose parent is in another crowd or copy is a *link*. In its rig it is a root, and its
//! instance's parent inverse is kept at the parent's world matrix times the true parent inverse.
//! So no batch is split, and crowds may hang from each other in both directions at once.

use std::collections::BTreeMap;
use std::ops::Range;

use jointwise::glam::Affine3A;
use jointwise::{NodeId, Parenting, Unparenting};

use super::children::Children;
use super::{LIVE, Node, Nodes, SceneGraph};
use crate::problem::{Problem, Result};

/// Where a node hangs.
#[derive(Debug, Clone, Copy)]
pub struct Parentage {
    pub parent: Option<Node>,
    pub inverse: Affine3A,
}

/// All by scene index.
#[derive(Clone, Default)]
pub(super) struct Links {
    parents: Vec<Option<Node>>,
    children: Children,
    /// Each link, with its true parent inverse.
    linked: BTreeMap<usize, (Node, Affine3A)>,
    /// Counts writes. Where `checked` equals it, the links at and above that node are up to date.
    edit: u64,
    checked: Vec<u64>,
    path: Vec<Node>,
    topology: u64,
    parentage_edits: u64,
}

impl Links {
    pub(super) fn outdate(&mut self) {
        self.edit += 1;
    }
}

impl SceneGraph {
    pub fn parent(&self, node: Node) -> Option<Node> {
        self.links.parents[self.index(node)]
    }

    /// In no particular order.
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        self.links.children.of(self.index(node)).filter_map(|index| self.node_at(index))
    }

    /// `node`, and then each node above it.
    pub fn lineage(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }

    pub fn parent_inverse(&self, node: Node) -> Affine3A {
        let crowd = &self.crowds[node.crowd];
        match (crowd.linked > 0).then(|| self.links.linked.get(&self.index(node))).flatten() {
            Some(&(_, inverse)) => inverse,
            None => crowd.poses.parent_inverse(node.copy, node.id).expect(LIVE),
        }
    }

    /// Changes whenever a rig's tree does: whatever was built from a rig has to be built again.
    pub fn topology(&self) -> u64 {
        self.links.topology
    }

    /// Changes whenever a parent or a parent inverse does.
    pub fn parentage_edits(&self) -> u64 {
        self.links.parentage_edits
    }

    /// Refuses `parents`, one for each of `nodes`, if one of them lies under `nodes`.
    pub fn check_no_cycle(&self, nodes: &Nodes, parents: &Nodes) -> Result<()> {
        let is_leaf =
            nodes.iter().all(|node| self.links.children.of(self.index(node)).next().is_none());
        for parent in parents.iter() {
            let mut ancestors = self.lineage(parent).take(if is_leaf { 1 } else { usize::MAX });
            if let Some(child) = ancestors.find(|&ancestor| nodes.contains(ancestor)) {
                return Err(cycle(self.label(child), self.label(parent)));
            }
        }
        Ok(())
    }

    /// Gives each of `nodes` its parentage, and leaves the bases alone. The parentages must make no cycle.
    pub fn set_parentages(&mut self, nodes: &Nodes, parentages: &[Parentage]) -> Result<()> {
        let poses = &self.crowds[nodes.crowd].poses;
        let old = poses.rig().parent(nodes.id)?;
        let mut wanted = nodes
            .iter()
            .zip(parentages)
            .map(|(node, parentage)| in_same_copy(node, parentage.parent));
        let first = wanted.next().flatten();
        let is_shared = wanted.all(|parent| parent == first)
            && (nodes.copies.len() == poses.len() || first == old);
        let new = first.filter(|_| is_shared);
        if new != old {
            self.set_rig_parent(nodes, new)?;
        }
        nodes.iter().zip(parentages).try_for_each(|(node, &parentage)| self.hang(node, parentage))
    }

    /// Changes the rig, which all copies share; those outside `moving` keep their parentages as links.
    fn set_rig_parent(&mut self, moving: &Nodes, parent: Option<NodeId>) -> Result<()> {
        let all = Nodes { copies: 0..self.crowds[moving.crowd].poses.len(), ..*moving };
        let parentage =
            |node| Parentage { parent: self.parent(node), inverse: self.parent_inverse(node) };
        let before: Vec<_> =
            all.iter().map(|node| (node, self.basis(node), parentage(node))).collect();
        let poses = self.animated(moving.crowd);
        match parent {
            Some(parent) => poses.set_parent(moving.id, parent, Parenting::NoInverse)?,
            None => poses.unparent(moving.id, Unparenting::Clear)?,
        }
        for (node, basis, parentage) in before {
            self.animated(node.crowd).set_basis(node.copy, node.id, basis)?;
            if !moving.contains(node) {
                self.hang(node, parentage)?;
            }
        }
        self.links.topology += 1;
        Ok(())
    }

    /// Records a parentage that agrees with the rig, or that is a link from one of its roots.
    pub(super) fn hang(
        &mut self,
        node: Node,
        Parentage { parent, inverse }: Parentage,
    ) -> Result<()> {
        let index = self.index(node);
        let old_parent = std::mem::replace(&mut self.links.parents[index], parent);
        if let Some(old_parent) = old_parent.map(|parent| self.index(parent)) {
            self.links.children.remove(old_parent, index);
        }
        if let Some(parent) = parent.map(|parent| self.index(parent)) {
            self.links.children.add(parent, index);
        }
        self.links.outdate();
        self.links.parentage_edits += 1;
        let crowd = &mut self.crowds[node.crowd];
        crowd.linked -= usize::from(self.links.linked.remove(&index).is_some());
        if parent.is_some() && crowd.poses.rig().parent(node.id)?.is_none() {
            self.links.linked.insert(index, (node, inverse));
            crowd.linked += 1;
        } else if crowd.poses.parent_inverse(node.copy, node.id)? != inverse {
            crowd.poses.set_parent_inverse(node.copy, node.id, inverse)?;
        }
        Ok(())
    }

    /// Starts with the rigs' own parents, and no link.
    pub(super) fn adopt_rig_parents(&mut self) {
        let rig_parent = |node: Node| {
            let parent = self.crowds[node.crowd].poses.rig().parent(node.id).expect(LIVE);
            parent.map(|id| Node { id, ..node })
        };
        let parents: Vec<_> = self.nodes().map(rig_parent).collect();
        let mut children = Children::new(parents.len());
        for (child, parent) in parents.iter().enumerate() {
            parent.iter().for_each(|&parent| children.add(self.index(parent), child));
        }
        let checked = vec![0; parents.len()];
        self.links = Links { parents, children, checked, edit: 1, ..Links::default() };
    }

    pub(super) fn follow_links_of(&mut self, crowd: usize) -> Result<()> {
        let Range { start: mut next, end } = self.crowds[crowd].indices();
        while let Some((&index, &(node, _))) = self.links.linked.range(next..end).next() {
            self.follow_links_above(node)?;
            next = index + 1;
        }
        Ok(())
    }

    /// Updates the links at and above `node`, from the top down. Reading every node after a write
    /// visits each once.
    pub(super) fn follow_links_above(&mut self, node: Node) -> Result<()> {
        let mut next = Some(node);
        self.links.path.clear();
        while let Some(node) = next
            && self.crowds[node.crowd].linked > 0
            && self.links.checked[self.index(node)] != self.links.edit
        {
            self.links.path.push(node);
            next = self.parent(node);
        }
        while let Some(node) = self.links.path.pop() {
            let index = self.index(node);
            if let (Some(parent), Some(&(_, inverse))) =
                (self.links.parents[index], self.links.linked.get(&index))
            {
                self.follow(node, parent, inverse).map_err(|_| self.overflow(node))?;
            }
            self.links.checked[index] = self.links.edit;
        }
        Ok(())
    }

    fn follow(&mut self, node: Node, parent: Node, inverse: Affine3A) -> Result<()> {
        let frame = self.crowds[parent.crowd].poses.world(parent.copy, parent.id)? * inverse;
        let poses = &mut self.crowds[node.crowd].poses;
        // An idle write would have all the worlds under the node computed again.
        if poses.parent_inverse(node.copy, node.id)? != frame {
            poses.set_parent_inverse(node.copy, node.id, frame)?;
        }
        Ok(())
    }
}

fn in_same_copy(node: Node, parent: Option<Node>) -> Option<NodeId> {
    let parent = parent?;
    ((parent.crowd, parent.copy) == (node.crowd, node.copy)).then_some(parent.id)
}

pub fn cycle(child: &str, parent: &str) -> Problem {
    Problem::new(if child == parent {
        format!("`{child}` cannot be its own parent: that is a cycle")
    } else {
        format!("`{parent}` is a descendant of `{child}`, so as its parent it would make a cycle")
    })
}
