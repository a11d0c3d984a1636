//! The simulation at one moment: the world, and what ties it to the scene's nodes.

use std::collections::HashMap;
use std::sync::Arc;

use jointwise::Poses;
use jointwise::glam::Vec3;
use jointwise::physics::{BodyId, BodyKind, BodyState, World};

use super::bodies::SceneBody;
use super::colliders::LastShape;
use super::joints::SceneJoint;
use super::late::{Blow, Late, ahead};
use super::ragdolls::RagdollInstance;
use crate::graph::{Node, SceneGraph};
use crate::player::simulated::SimulatedTransforms;
use crate::problem::{Locate, Problem, Result};

/// A shorter step than the world takes. So little time moves nothing.
pub const INSTANT: f64 = 1e-6;

#[derive(Clone, Default)]
pub struct Simulation {
    pub world: World,
    pub time: f64,
    pub bodies: Vec<SceneBody>,
    pub joints: Vec<SceneJoint>,
    pub ragdolls: Vec<RagdollInstance>,
    /// Places in `bodies`.
    pub by_node: Arc<HashMap<Node, usize>>,
    /// Places in `ragdolls`, by crowd and copy.
    pub by_copy: Arc<HashMap<(usize, usize), Vec<usize>>>,
    /// Places in `bodies`, parents first.
    pub order: Vec<usize>,
    /// Whether events have moved nodes to other parents since then.
    pub unsorted: bool,
    /// Places in `bodies`, by the time at which they are let go.
    pub by_start: Arc<[usize]>,
    pub late: Late,
    /// Each body with a node that its `ignore` names.
    pub ignored: Arc<[[Node; 2]]>,
    pub last_shape: LastShape,
    /// Whether the bodies and joints of time 0 have been made.
    pub begun: bool,
}

impl Simulation {
    pub fn body(&self, node: Node) -> Option<&SceneBody> {
        self.by_node.get(&node).map(|&index| &self.bodies[index])
    }

    /// Places in `bodies`.
    pub fn starting_at(&self, time: f64) -> impl Iterator<Item = usize> {
        let start = |body: &usize| self.bodies[*body].description.time;
        let later = &self.by_start[self.by_start.partition_point(|body| start(body) < time)..];
        later.iter().copied().take_while(move |body| start(body) == time)
    }

    pub fn ragdolls_of(&self, node: Node) -> impl Iterator<Item = &RagdollInstance> {
        let places = self.by_copy.get(&(node.crowd, node.copy)).into_iter().flatten();
        places.map(|&index| &self.ragdolls[index])
    }

    /// The node's own body, or else that of the ragdoll's part which carries it.
    pub fn body_of(&self, node: Node, scene: &SceneGraph) -> Option<BodyId> {
        match self.body(node) {
            Some(body) => body.id,
            None => self.ragdolls_of(node).find_map(|ragdoll| ragdoll.body_of(node, scene)),
        }
    }

    /// Every body in the world, with its node.
    pub fn nodes(&self) -> impl Iterator<Item = (BodyId, Node)> {
        let parts = self.ragdolls.iter().flat_map(|ragdoll| {
            let puppet = ragdoll.driver.puppet();
            let nodes = puppet.parts().iter().map(|part| Node { id: part.node, ..ragdoll.top });
            puppet.bodies().iter().copied().zip(nodes)
        });
        self.bodies.iter().filter_map(|body| Some((body.id?, body.node))).chain(parts)
    }

    /// Whether a step needs the animation at its end.
    pub fn follows(&self) -> bool {
        self.bodies.iter().any(SceneBody::follows)
            || self.ragdolls.iter().any(|ragdoll| ragdoll.follows && ragdoll.is_live())
    }

    /// Aims muscles and kinematic bodies at the scene, which is animated to `time`.
    pub fn set_targets(&mut self, scene: &mut SceneGraph, time: f64) -> Result<()> {
        let seconds = (time - self.time) as f32;
        self.each_ragdoll(scene, |ragdoll, poses, world| {
            if ragdoll.follows && ragdoll.is_live() {
                ragdoll.follow(poses, world, seconds)?;
            }
            Ok(())
        })?;
        if self.bodies.iter().any(SceneBody::follows) {
            self.place(scene)?;
            let mut has_appeared = false;
            for body in self.bodies.iter_mut().filter(|body| body.follows()) {
                let was_absent = body.id.is_none();
                body.set_kinematic_target(scene, &mut self.world, &mut self.last_shape)?;
                has_appeared |= was_absent && body.id.is_some();
            }
            if has_appeared {
                self.link_up(scene)?;
            }
        }
        Ok(())
    }

    /// Returns whether the world took a step.
    pub fn step(&mut self, scene: &SceneGraph, time: f64) -> Result<bool> {
        let seconds = time - std::mem::replace(&mut self.time, time);
        if seconds < INSTANT {
            return Ok(false);
        }
        // Differences of times are not quite equal, and the world should see one step length.
        if (seconds - self.world.timestep()).abs() > 1e-9 {
            self.world.set_timestep(seconds)?;
        }
        let late = std::mem::take(&mut self.late);
        late.restarts.keys().for_each(|&body| self.bodies[body].drift.interrupt());
        late.step(&mut self.world, time, seconds)
            .map_err(|error| self.refusal(&error, time - seconds, scene))?;
        for body in self.bodies.iter_mut().filter(|body| body.description.kind == BodyKind::Dynamic)
        {
            if let Some(id) = body.id.filter(|_| body.started) {
                let state = self.world.state(id)?;
                body.drift.note(&state, self.world.gravity(), state.free);
            }
        }
        Ok(true)
    }

    /// Why the step from `time` was not taken, at the table of a body that is to blame.
    fn refusal(&self, error: &jointwise::Error, time: f64, scene: &SceneGraph) -> Problem {
        let jointwise::Error::TooManyContacts { what, limit, bodies, inside, .. } = *error else {
            return error.clone().into();
        };
        let find = |id| self.nodes().find(|&(body, _)| body == id).map(|(_, node)| node);
        let [Some(first), Some(second)] = bodies.map(find) else { return Problem::limit(error) };
        let [one, other] = [first, second].map(|node| scene.label(node));
        let place = self.world.pose(bodies[1]).map_or(Vec3::ZERO, |pose| pose.position);
        let place = format!("{place:.2} at {time:.2} s");
        let (cause, help) = if inside {
            (
                format!("bodies start inside each other, as `{one}` and `{other}` do near {place}"),
                "move them apart, as `spacing` does copies, or put them in `groups` that do not collide",
            )
        } else {
            (
                format!("too much is within reach of `{one}` and `{other}`, near {place}"),
                "use simpler shapes, as `hull = true` gives, or lower speeds",
            )
        };
        let problem = Problem::limit(format!("{cause}: that passes the limit of {limit} {what}"));
        let span = match self.body(second) {
            Some(body) => Some(body.description.span),
            None => self.ragdolls_of(second).next().map(|ragdoll| ragdoll.span),
        };
        Problem { span: span.unwrap_or_default(), ..problem.help(help) }
    }

    /// Starts and ends whatever is due, from the scene as it stands.
    pub fn start_due(&mut self, scene: &mut SceneGraph) -> Result<()> {
        let time = self.time;
        self.each_ragdoll(scene, |ragdoll, poses, world| {
            match (ragdoll.is_live(), time < ragdoll.end[1]) {
                (true, false) => ragdoll.update(false, poses, world, time),
                _ => Ok(()),
            }
        })?;
        self.each_ragdoll(scene, |ragdoll, poses, world| {
            let is_due = !ragdoll.is_live() && (ragdoll.time..ragdoll.end[1]).contains(&time);
            if is_due { ragdoll.enter(poses, world, time) } else { Ok(()) }
        })?;
        for body in &mut self.bodies {
            if !body.started && body.description.time <= time {
                body.start(scene, &mut self.world, &mut self.last_shape)?;
            } else if body.follows() {
                body.teleport(scene, &mut self.world, &mut self.last_shape)?;
            }
        }
        if !std::mem::replace(&mut self.begun, true) {
            self.joints.iter_mut().try_for_each(|joint| joint.bind(scene))?;
            self.sort(scene);
        }
        self.link_up(scene)
    }

    /// Gives the bodies that are new to the world their joints, and the pairs that they ignore.
    pub fn link_up(&mut self, scene: &mut SceneGraph) -> Result<()> {
        self.ignore_pairs(scene)?;
        self.make_joints(scene)
    }

    /// Orders the bodies by the tree as it is now.
    pub fn sort(&mut self, scene: &SceneGraph) {
        self.unsorted = false;
        let nodes = scene.tree().into_iter().map(|(node, _)| node);
        self.order = nodes.filter_map(|node| self.by_node.get(&node).copied()).collect();
    }

    fn make_joints(&mut self, scene: &mut SceneGraph) -> Result<()> {
        for index in 0..self.joints.len() {
            let SceneJoint { child, parent, .. } = self.joints[index];
            let parent = parent.map_or(Some(None), |node| self.body_of(node, scene).map(Some));
            if let Some(bodies) = self.body_of(child, scene).zip(parent) {
                self.joints[index].make(scene, &mut self.world, bodies)?;
            }
        }
        Ok(())
    }

    /// Strikes the body of `node`, if it has one now, at `point` or else at its centre of mass.
    pub fn strike(
        &mut self,
        scene: &SceneGraph,
        node: Node,
        impulse: Vec3,
        point: Option<Vec3>,
        time: f64,
    ) -> Result<()> {
        let Some(id) = self.body_of(node, scene) else { return Ok(()) };
        let state @ BodyState { center, .. } = self.world.state(id)?;
        if self.is_behind(time) {
            let (own, seconds) = (self.by_node.get(&node).copied(), (time - self.time) as f32);
            let pose = own.map(|body| self.ahead(body, time)).transpose()?.flatten();
            let pose = pose.unwrap_or_else(|| ahead(&state, self.world.gravity(), seconds)).0;
            let center = pose.transform_point(state.pose.inverse().transform_point(center));
            self.late.blows.push(Blow {
                time,
                body: id,
                impulse,
                arm: point.map_or(Vec3::ZERO, |point| point - center),
            });
            own.iter().for_each(|&body| self.bodies[body].drift.interrupt());
            return Ok(());
        }
        self.world.apply_impulse(id, impulse, point.unwrap_or(center))?;
        if let Some(&index) = self.by_node.get(&node) {
            self.bodies[index].drift.note(&self.world.state(id)?, self.world.gravity(), false);
        }
        Ok(())
    }

    /// Puts every node that physics moves where physics has it.
    pub fn place(&mut self, scene: &mut SceneGraph) -> Result<()> {
        let time = self.time;
        if self.ragdolls.iter().any(RagdollInstance::is_live) {
            self.each_ragdoll(scene, |ragdoll, poses, world| {
                ragdoll.update(ragdoll.is_live(), poses, world, time)
            })?;
        }
        self.place_bodies(scene)
    }

    /// Where those of `nodes` are that a ragdoll carries. It leaves the ragdolls undone.
    pub fn simulated_transforms<I: Iterator<Item = Node>>(
        &mut self,
        scene: &mut SceneGraph,
        nodes: impl FnOnce() -> I,
    ) -> Result<SimulatedTransforms> {
        if !self.ragdolls.iter().any(RagdollInstance::is_live) {
            return Ok(SimulatedTransforms::default());
        }
        let is_bone = |&node: &Node| {
            self.ragdolls_of(node)
                .any(|ragdoll| ragdoll.is_live() && ragdoll.part_of(node).is_some())
        };
        let carried = nodes().filter_map(|node| Some((node, scene.lineage(node).find(is_bone)?)));
        let carried: Vec<_> = carried.collect();
        let mut simulated = SimulatedTransforms::default();
        if !carried.is_empty() {
            self.place(scene)?;
            for (node, bone) in carried {
                simulated.0.insert(node, (bone, scene.world(node)?));
            }
            self.undo_placement(scene)?;
        }
        Ok(simulated)
    }

    pub fn place_bodies(&mut self, scene: &mut SceneGraph) -> Result<()> {
        if self.unsorted {
            self.sort(scene);
        }
        self.order.iter().try_for_each(|&index| self.bodies[index].place(scene, &self.world))
    }

    /// Takes back what [`Self::place`] wrote and a new frame would not overwrite.
    pub fn undo_placement(&mut self, scene: &mut SceneGraph) -> Result<()> {
        self.bodies.iter_mut().try_for_each(|body| body.undo_placement(scene))?;
        self.ragdolls.iter_mut().filter(|ragdoll| ragdoll.is_live()).try_for_each(|ragdoll| {
            ragdoll.driver.undo(scene.animated(ragdoll.top.crowd)).at(ragdoll.span)
        })
    }

    pub fn each_ragdoll(
        &mut self,
        scene: &mut SceneGraph,
        mut visit: impl FnMut(&mut RagdollInstance, &mut Poses, &mut World) -> Result<()>,
    ) -> Result<()> {
        for crowd in self.ragdolls.chunk_by_mut(|a, b| a.top.crowd == b.top.crowd) {
            let poses = scene.poses_mut(crowd[0].top.crowd)?;
            crowd.iter_mut().try_for_each(|ragdoll| visit(ragdoll, poses, &mut self.world))?;
        }
        Ok(())
    }
}
