//! Physics for a few nodes at a time between two steps, with the world left at the earlier one.

use jointwise::glam::{Affine3A, Vec3};
use jointwise::physics::{BodyKind, Pose};

use super::Physics;
use super::bodies::is_near;
use super::late::ahead;
use super::run::{INSTANT, Simulation};
use crate::graph::{Node, SceneGraph};
use crate::problem::Result;

impl Physics {
    /// Whether a body or a ragdoll may have `node` at `time`.
    pub(in crate::player) fn holds(&self, node: Node, time: f64) -> bool {
        self.run.body(node).is_some() || self.has_ragdoll(node, time)
    }

    pub(in crate::player) fn has_ragdoll(&self, node: Node, time: f64) -> bool {
        self.run.ragdolls_of(node).any(|ragdoll| (ragdoll.time..=ragdoll.end[1]).contains(&time))
    }

    /// Whether a step ends at `time`.
    pub(in crate::player) fn stops_at(&self, time: f64) -> bool {
        self.timeline.stops_at(time)
    }

    /// When the next body is let go that no step ends for.
    pub(in crate::player) fn next_late_start(&self) -> Option<f64> {
        self.timeline.next_late_start()
    }

    /// The nodes of the bodies that are let go at `time`, if that is the next late start.
    pub(in crate::player) fn take_late_starts(&mut self, time: f64) -> Vec<Node> {
        let is_due = self.timeline.take_late_start(time);
        self.run
            .starting_at(time)
            .filter(|_| is_due)
            .map(|body| self.run.bodies[body].node)
            .collect()
    }

    pub(in crate::player) fn undo_placement_of(
        &mut self,
        nodes: &[Node],
        scene: &mut SceneGraph,
    ) -> Result<()> {
        let Simulation { bodies, by_node, .. } = &mut self.run;
        nodes
            .iter()
            .filter_map(|node| by_node.get(node))
            .try_for_each(|&body| bodies[body].undo_placement(scene))
    }

    /// Puts those of `nodes` that bodies move where those will be at `time`. Parents come first.
    pub(in crate::player) fn place_ahead(
        &mut self,
        nodes: &[Node],
        scene: &mut SceneGraph,
        time: f64,
    ) -> Result<()> {
        for node in nodes {
            if let Some(&body) = self.run.by_node.get(node)
                && let Some((pose, _)) = self.run.ahead(body, time)?
            {
                self.run.bodies[body].place_at(scene, pose)?;
            }
        }
        Ok(())
    }

    /// The bodies that follow some of `nodes`, and where those are.
    pub(in crate::player) fn followers(
        &self,
        nodes: &[Node],
        scene: &mut SceneGraph,
    ) -> Result<Vec<(usize, Affine3A)>> {
        let bodies = nodes.iter().filter_map(|node| Some((*self.run.by_node.get(node)?, *node)));
        let following = bodies.filter(|&(body, _)| self.run.bodies[body].follows());
        following.map(|(body, node)| Ok((body, scene.world(node)?))).collect()
    }

    /// As [`settle`](Self::settle) after a jump, for `nodes` and for their `followers` from before it.
    pub(in crate::player) fn settle_only(
        &mut self,
        nodes: &[Node],
        followers: &[(usize, Affine3A)],
        scene: &mut SceneGraph,
        time: f64,
    ) -> Result<()> {
        self.place_ahead(nodes, scene, time)?;
        for &(index, before) in followers {
            let run = &mut self.run;
            let (body, was_absent) = (&run.bodies[index], run.bodies[index].id.is_none());
            if !body.started && body.description.time <= time {
                run.start_late(index, scene, time)?;
            } else if body.follows() && !is_near(scene.world(body.node)?, before) {
                run.bodies[index].teleport(scene, &mut run.world, &mut run.last_shape)?;
            }
            if was_absent && run.bodies[index].id.is_some() {
                run.link_up(scene)?;
            }
        }
        Ok(())
    }
}

impl Simulation {
    /// Whether `time` lies within the step that the world has yet to take.
    pub fn is_behind(&self, time: f64) -> bool {
        time - self.time >= INSTANT
    }

    /// The pose and velocity at `time` of one of the bodies, if that moves its node.
    pub fn ahead(&self, body: usize, time: f64) -> Result<Option<(Pose, Vec3)>> {
        let Some(id) = self.bodies[body].id.filter(|_| !self.bodies[body].follows()) else {
            return Ok(None);
        };
        let (mut state, restart) = (self.world.state(id)?, self.late.restarts.get(&body));
        state.free |= restart.is_some();
        let seconds = time - restart.map_or(self.time, |restart| restart.1);
        Ok(Some(if seconds > 0.0 {
            ahead(&state, self.world.gravity(), seconds as f32)
        } else {
            (state.pose, state.velocity)
        }))
    }

    pub fn start_late(&mut self, body: usize, scene: &mut SceneGraph, time: f64) -> Result<()> {
        self.bodies[body].start(scene, &mut self.world, &mut self.last_shape)?;
        self.restart(body, time);
        Ok(())
    }

    /// Notes that the world has a body as it is at `time`.
    pub fn restart(&mut self, index: usize, time: f64) {
        let body = &self.bodies[index];
        if let Some(id) =
            body.id.filter(|_| body.description.kind == BodyKind::Dynamic && self.is_behind(time))
        {
            self.late.restarts.insert(index, (id, time));
        }
    }
}
