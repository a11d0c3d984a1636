//! Solving only the nodes that an event or a stepped key concerns.
//!
//! A scene with a thousand events, each at its own time, would otherwise be solved whole a thousand
//! times more. The other nodes are left at whatever time they had, until the next whole solve.

use std::collections::{BTreeSet, HashSet};

use super::Player;
use super::events::{Action, Move};
use crate::graph::Node;
use crate::problem::Result;

/// What happens at one time.
#[derive(Default)]
pub(super) struct Jump {
    /// The nodes whose place under their baked parent may jump or kink.
    pub jumping: Vec<Node>,
    /// The nodes whose pose it needs.
    pub needed: Vec<Node>,
    /// The IK passes that have yet to start, and whose targets it may hand to their chains.
    pub waiting: BTreeSet<usize>,
}

/// Some nodes, with all that their poses depend on.
pub(super) struct Focus {
    /// Parents first.
    pub nodes: Vec<Node>,
    pub passes: BTreeSet<usize>,
}

impl Player {
    /// Of the events and the stepped keys at `time`, which are the next.
    pub(super) fn jump_at(&self, time: f64) -> Jump {
        let (scene, mut jump) = (&self.scene, Jump::default());
        let steps = self.steps[self.past_steps..].iter().take_while(|step| step.0 == time);
        let mut sources: Vec<Node> = steps.flat_map(|(_, nodes)| nodes.iter()).collect();
        for event in self.events[self.past_events..].iter().take_while(|event| event.time == time) {
            match &event.action {
                // A point is given for the first copy, and goes with each other's top.
                Action::Impulse { point, .. } => {
                    let top = scene.crowds()[event.nodes.crowd]
                        .top
                        .filter(|_| point.is_some() && event.nodes.copies.len() > 1);
                    jump.needed
                        .extend(top.into_iter().flat_map(|id| {
                            event.nodes.iter().map(move |node| Node { id, ..node })
                        }));
                }
                Action::Move(Move::Parent(parents, _)) => {
                    sources.extend(event.nodes.iter());
                    jump.needed.extend(parents.iter());
                }
                _ => sources.extend(event.nodes.iter()),
            }
        }
        let (mut listed, mut visited, mut pending) = (HashSet::new(), HashSet::new(), Vec::new());
        while !sources.is_empty() {
            jump.jumping.extend(sources.iter().filter(|&&node| listed.insert(node)));
            pending.append(&mut sources);
            while let Some(node) = pending.pop() {
                if !visited.insert(node) {
                    continue;
                }
                // What physics holds, or the bake keeps in the world's frame, does not ride along.
                if (self.movable.contains(&node) || self.physics.holds(node, time))
                    && listed.insert(node)
                {
                    jump.jumping.push(node);
                }
                self.ik.disturb(node, time, scene, &mut sources, &mut jump);
                pending.extend(scene.children(node));
            }
        }
        jump.needed.extend(&jump.jumping);
        jump
    }

    /// `None` if a ragdoll or a solver of feet has a say in one of `nodes`.
    pub(super) fn focus(&self, mut nodes: Vec<Node>, time: f64) -> Option<Focus> {
        let (mut focus, mut known) =
            (Focus { nodes: Vec::new(), passes: BTreeSet::new() }, HashSet::new());
        while let Some(last) = nodes.pop() {
            let first = focus.nodes.len();
            for node in self.scene.lineage(last).take_while(|&node| known.insert(node)) {
                if self.physics.has_ragdoll(node, time) {
                    return None;
                }
                self.ik.require(node, time, &self.scene, &mut nodes, &mut focus.passes)?;
                focus.nodes.push(node);
            }
            focus.nodes[first..].reverse();
        }
        Some(focus)
    }

    /// Poses the nodes of `focus` at `time`, as a whole solve would.
    pub(super) fn solve_only(&mut self, focus: &Focus, time: f64) -> Result<()> {
        self.time = time;
        let Self { scene, characters, clips, edits, keys, ik, physics, .. } = self;
        physics.undo_placement_of(&focus.nodes, scene)?;
        clips.apply_to(&focus.nodes, scene, edits, characters, time)?;
        focus.nodes.iter().try_for_each(|&node| keys.apply_to(node, scene, time))?;
        focus.nodes.iter().try_for_each(|&node| characters.carry_one(node, scene))?;
        physics.place_ahead(&focus.nodes, scene, time)?;
        if !focus.passes.is_empty() {
            ik.solve_only(&focus.passes, scene, time)?;
            physics.place_ahead(&focus.nodes, scene, time)?;
        }
        Ok(())
    }
}
