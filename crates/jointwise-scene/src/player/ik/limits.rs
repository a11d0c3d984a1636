//! `[[limit]]` tables, resolved.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use jointwise::{Limit, NodeId};

use crate::file::At;
use crate::file::ik::LimitTable;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::Result;

#[derive(Default)]
pub(super) struct Limits {
    /// In file order. Of two on one node, the later counts.
    pub all: Vec<(Nodes, Limit)>,
    /// Indices into `all`, by crowd and node.
    by_node: HashMap<(usize, NodeId), Vec<usize>>,
    /// For each crowd, the copies at which the limits may differ from those of the copy before.
    changes: BTreeSet<(usize, usize)>,
}

impl Limits {
    pub(super) fn new(tables: &[At<LimitTable>], scene: &SceneGraph) -> Result<Self> {
        let mut limits = Self::default();
        for table in tables {
            let nodes = scene.resolve(&table.node)?;
            limits.by_node.entry((nodes.crowd, nodes.id)).or_default().push(limits.all.len());
            limits
                .changes
                .extend([nodes.copies.start, nodes.copies.end].map(|at| (nodes.crowd, at)));
            limits.all.push((nodes, table.limit()?));
        }
        Ok(limits)
    }

    pub(super) fn of(&self, node: Node) -> Option<Limit> {
        let listed = self.by_node.get(&(node.crowd, node.id))?.iter().rev();
        listed
            .map(|&index| &self.all[index])
            .find(|(nodes, _)| nodes.contains(node))
            .map(|found| found.1)
    }

    /// Cuts the copies of `nodes` into runs that have the same limits.
    pub(super) fn runs(&self, Nodes { crowd, copies, .. }: &Nodes) -> Vec<Range<usize>> {
        let cuts = self.changes.range((*crowd, copies.start + 1)..(*crowd, copies.end));
        let ends = cuts.map(|&(_, copy)| copy).chain([copies.end]);
        ends.scan(copies.start, |start, end| Some(std::mem::replace(start, end)..end)).collect()
    }
}
