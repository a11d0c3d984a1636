//! Which IK passes act when, and on which nodes. One that is not active costs nothing.

use std::collections::{BTreeSet, HashMap};

use super::Ik;
use super::constraint::Constraint;
use super::pass::Pass;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::player::intervals::Intervals;
use crate::player::jump::Jump;

/// A pass, and one of its constraints.
type Entry = (usize, usize);

#[derive(Default)]
pub(super) struct Schedule {
    pub active: Intervals,
    /// By the root of their chains.
    by_root: Index,
    /// By each node whose motion can change what they solve: tips, targets, poles and ground.
    by_input: Index,
}

#[derive(Default)]
struct Index(HashMap<Nodes, Vec<Entry>>);

impl Index {
    fn add(&mut self, nodes: &Nodes, entry: Entry, scene: &SceneGraph) {
        // Limits can split a table for all copies into runs of some.
        let is_all = nodes.copies.len() == scene.crowds()[nodes.crowd].poses().len();
        for copies in nodes.copies.clone().step_by(if is_all { nodes.copies.len() } else { 1 }) {
            let copies = if is_all { nodes.copies.clone() } else { copies..copies + 1 };
            self.0.entry(Nodes { copies, ..*nodes }).or_default().push(entry);
        }
    }

    fn of(&self, node: Node, scene: &SceneGraph) -> impl Iterator<Item = Entry> {
        let holders = Nodes::holding(node, scene.crowds()[node.crowd].poses().len());
        holders
            .filter(|_| !self.0.is_empty())
            .filter_map(|nodes| self.0.get(&nodes))
            .flatten()
            .copied()
    }
}

impl Schedule {
    pub fn new(passes: &[Pass], scene: &SceneGraph) -> Self {
        let mut schedule = Self::default();
        for (index, pass) in passes.iter().enumerate() {
            for (place, constraint) in pass.constraints.iter().enumerate() {
                let own = |id| Nodes { id, ..constraint.nodes.clone() };
                schedule.by_root.add(&own(pass.description.root), (index, place), scene);
                let tips = pass.description.tips.iter().map(|&tip| own(tip));
                for nodes in tips.chain(constraint.input_nodes().cloned()) {
                    schedule.by_input.add(&nodes, (index, place), scene);
                }
            }
        }
        let life = |(index, pass): (usize, &Pass)| match pass.has_memory() {
            true => (index, f64::MIN, f64::MAX),
            false => {
                let timings = pass.constraints.iter().map(|constraint| constraint.timing);
                timings.fold((index, f64::MAX, f64::MIN), |life, it| {
                    (index, life.1.min(it.start), life.2.max(it.end))
                })
            }
        };
        Self { active: Intervals::new(passes.iter().enumerate().map(life)), ..schedule }
    }
}

impl Ik {
    /// Adds to `moved` the joints that are solved otherwise at `time` if `node` jumps.
    pub(in crate::player) fn disturb(
        &self,
        node: Node,
        time: f64,
        scene: &SceneGraph,
        moved: &mut Vec<Node>,
        jump: &mut Jump,
    ) {
        for (index, place) in self.schedule.by_input.of(node, scene) {
            let (pass, constraint) = (&self.passes[index], &self.passes[index].constraints[place]);
            if !constraint.timing.spans(time) {
                if time < constraint.timing.start && pass.may_take_its_target() {
                    jump.waiting.insert(index);
                    jump.needed.push(node);
                }
                continue;
            }
            for copy in copies_with(constraint, node) {
                for &tip in &pass.description.tips {
                    let own = scene.lineage(Node { crowd: pass.crowd, copy, id: tip });
                    let mut is_past_root = false;
                    moved.extend(own.take_while(|joint| {
                        let is_root = (joint.crowd, joint.copy, joint.id)
                            == (pass.crowd, copy, pass.description.root);
                        !std::mem::replace(&mut is_past_root, is_root)
                    }));
                }
            }
        }
    }

    /// Adds the passes that solve a chain from `node` at `time`, and to `needed` what they read.
    /// `None` if one of them places feet.
    pub(in crate::player) fn require(
        &self,
        node: Node,
        time: f64,
        scene: &SceneGraph,
        needed: &mut Vec<Node>,
        passes: &mut BTreeSet<usize>,
    ) -> Option<()> {
        for (index, place) in self.schedule.by_root.of(node, scene) {
            let (pass, constraint) = (&self.passes[index], &self.passes[index].constraints[place]);
            if pass.has_memory() || constraint.timing.spans(time) {
                constraint.ground.is_empty().then_some(())?;
                passes.insert(index);
                needed.extend(pass.description.tips.iter().map(|&id| Node { id, ..node }));
                needed.extend(constraint.input_nodes().map(|nodes| nodes.for_copy(node.copy)));
            }
        }
        Some(())
    }
}

/// The copies of `constraint` that `input`, one of its inputs, bears on.
fn copies_with(constraint: &Constraint, input: Node) -> std::ops::Range<usize> {
    let is_for_all =
        constraint.input_nodes().any(|nodes| nodes.copies.len() == 1 && nodes.first() == input);
    if is_for_all || !constraint.nodes.copies.contains(&input.copy) {
        constraint.nodes.copies.clone()
    } else {
        input.copy..input.copy + 1
    }
}
