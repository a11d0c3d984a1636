//! One node's body, from the start of the scene: following its node, let go, and moving it.

use std::sync::Arc;

use jointwise::glam::{Affine3A, Mat3};
use jointwise::math::invert_affine;
use jointwise::physics::{BodyId, BodyKind, BodyState, Pose, Shape, Trail, World};
use jointwise::rig::Override;

use super::colliders::LastShape;
use super::description::{BodyDescription, is_same};
use super::drift::Drift;
use crate::graph::{Node, SceneGraph};
use crate::problem::{Locate, Problem, Result};

/// A change in a node's scale of up to this share is taken for rounding.
const RESIZE: f32 = 1e-5;

#[derive(Clone)]
pub struct SceneBody {
    pub node: Node,
    pub description: Arc<BodyDescription>,
    /// None while its node is scaled to zero.
    pub id: Option<BodyId>,
    /// Whether its `time` has come.
    pub started: bool,
    pub drift: Drift,
    stretch: Mat3,
    /// Whether its shape has changed size since it was weighed.
    outgrown: bool,
    /// Where its node was just before its `time`.
    trail: Option<Trail>,
    /// The last placement, if it left shear in the node's parent inverse. The next frame overwrites
    /// the basis, but would keep that.
    sheared: Option<Override>,
}

impl SceneBody {
    pub fn new(node: Node, description: Arc<BodyDescription>) -> Self {
        Self {
            node,
            description,
            id: None,
            started: false,
            drift: Drift::default(),
            stretch: Mat3::IDENTITY,
            outgrown: false,
            trail: None,
            sheared: None,
        }
    }

    /// Whether the body follows its node, and not the other way round.
    pub fn follows(&self) -> bool {
        !self.started || self.description.kind == BodyKind::Kinematic
    }

    /// Sends a following body to its node's place and size, over the next step.
    pub fn set_kinematic_target(
        &mut self,
        scene: &mut SceneGraph,
        world: &mut World,
        last: &mut LastShape,
    ) -> Result<()> {
        match self.fit(scene, world, last, World::grow_to)? {
            Some((id, pose)) => world.move_to(id, pose).at(self.description.span),
            None => Ok(()),
        }
    }

    /// Puts the body where its node is at once, if it is elsewhere.
    pub fn teleport(
        &mut self,
        scene: &mut SceneGraph,
        world: &mut World,
        last: &mut LastShape,
    ) -> Result<()> {
        if let Some((id, pose)) = self.fit(scene, world, last, World::set_shape)?
            && !is_near(world.pose(id)?.to_affine(), pose.to_affine())
        {
            self.drift.interrupt();
            world.set_pose(id, pose).at(self.description.span)?;
        }
        Ok(())
    }

    /// Notes where the node is, `seconds` after the last note.
    pub fn sample_velocity(&mut self, scene: &mut SceneGraph, seconds: f32) -> Result<()> {
        match (Pose::split(scene.world(self.node)?), &mut self.trail) {
            (Ok((pose, _)), Some(trail)) => trail.push(pose, seconds)?,
            (split, trail) => *trail = split.ok().map(|(pose, _)| Trail::new(pose)),
        }
        Ok(())
    }

    /// Makes it the kind that it was declared, with the velocity of its animation or its table.
    pub fn start(
        &mut self,
        scene: &mut SceneGraph,
        world: &mut World,
        last: &mut LastShape,
    ) -> Result<()> {
        self.started = true;
        self.teleport(scene, world, last)?;
        if self.description.kind == BodyKind::Kinematic {
            return Ok(());
        }
        let id = self.id.ok_or_else(|| self.flat(scene))?;
        world.set_kind(id, self.description.kind).at(self.description.span)?;
        let state = world.state(id)?;
        let trail = self.trail.unwrap_or(Trail::new(state.pose));
        let velocity = trail.velocity(state.pose.inverse().transform_point(state.center));
        let spin = self.description.angular_velocity.unwrap_or(trail.angular_velocity());
        world
            .set_velocity(id, self.description.velocity.unwrap_or(velocity))
            .at(self.description.span)?;
        world.set_angular_velocity(id, spin).at(self.description.span)?;
        self.drift.note(&world.state(id)?, world.gravity(), false);
        Ok(())
    }

    /// Gives the body its node's present size by `resize`, and returns it with its node's pose.
    fn fit(
        &mut self,
        scene: &mut SceneGraph,
        world: &mut World,
        last: &mut LastShape,
        resize: fn(&mut World, BodyId, Shape, Pose) -> Result<(), jointwise::Error>,
    ) -> Result<Option<(BodyId, Pose)>> {
        let matrix = scene.world(self.node)?;
        let is_flat = invert_affine(matrix).is_err();
        if is_flat && self.follows() {
            self.id.take().map(|id| world.remove(id)).transpose()?;
            return Ok(None);
        } else if is_flat {
            return Err(self.flat(scene));
        }
        let (pose, stretch) = Pose::split(matrix).at(self.description.span)?;
        let Some(id) = self.id else {
            let body = self.description.body(stretch, last).at(self.description.span)?;
            let body = body.with_kind(BodyKind::Kinematic).with_pose(pose);
            let id = world.add(body).at(self.description.span)?;
            (self.id, self.stretch, self.outgrown) = (Some(id), stretch, false);
            return Ok(Some((id, pose)));
        };
        if !is_same(self.stretch, stretch, RESIZE) {
            if let Some(shape) = &self.description.shape {
                let shape = last.transformed(shape, stretch).at(self.description.span)?;
                resize(world, id, shape, Pose::IDENTITY).at(self.description.span)?;
            }
            (self.stretch, self.outgrown) = (stretch, true);
        }
        // A new mass starts its contacts afresh, so it waits until the body has a use for one.
        if !self.follows() && std::mem::take(&mut self.outgrown) {
            self.drift.interrupt();
            if let Some(mass) = self.description.weigh(stretch).at(self.description.span)? {
                world.set_mass(id, mass).at(self.description.span)?;
            }
        }
        Ok(Some((id, pose)))
    }

    /// With the mass of its present size.
    pub fn state(&self, world: &World) -> Option<BodyState> {
        let mut state = world.state(self.id?).ok()?;
        if self.outgrown
            && let Ok(Some(mass)) = self.description.weigh(self.stretch)
        {
            state.mass = mass.mass();
            state.inertia = mass.inertia();
            state.center = state.pose.transform_point(mass.center());
        }
        Some(state)
    }

    fn flat(&self, scene: &SceneGraph) -> Problem {
        let name = scene.label(self.node);
        self.description.span.problem(format!("`{name}` is scaled to zero, so it cannot be a body"))
    }

    /// Puts the node where the body is. Shear that its basis cannot hold goes in its parent inverse.
    pub fn place(&mut self, scene: &mut SceneGraph, world: &World) -> Result<()> {
        let Some(id) = self.id.filter(|_| !self.follows()) else { return Ok(()) };
        self.place_at(scene, world.pose(id)?)
    }

    /// The same, for a `pose` that it has yet to reach.
    pub fn place_at(&mut self, scene: &mut SceneGraph, pose: Pose) -> Result<()> {
        self.undo_placement(scene)?;
        let wanted = pose.stretched(self.stretch);
        if self.description.kind == BodyKind::Fixed && is_near(scene.world(self.node)?, wanted) {
            return Ok(());
        }
        let parent = scene.parent(self.node);
        let parent_world = parent.map_or(Ok(Affine3A::IDENTITY), |parent| scene.world(parent))?;
        let before = scene.placement(self.node);
        let written = before.at_world(parent_world, wanted).map_err(|error| {
            let under = parent.map(|parent| format!(" under `{}`", scene.label(parent)));
            let (name, under) = (scene.label(self.node), under.unwrap_or_default());
            self.description
                .span
                .problem(format!("`{name}` cannot follow its body{under}: {error}"))
        })?;
        scene.set_placement(self.node, written)?;
        if written.parent_inverse != before.parent_inverse {
            self.sheared = Some(Override { before, written: scene.placement(self.node) });
        }
        Ok(())
    }

    /// Whether its node is where `pose` would put it.
    pub fn is_at(&self, pose: Pose, scene: &mut SceneGraph) -> Result<bool> {
        Ok(is_near(scene.world(self.node)?, pose.stretched(self.stretch)))
    }

    /// Gives the node its own parent inverse back, unless an event has given it another.
    pub fn undo_placement(&mut self, scene: &mut SceneGraph) -> Result<()> {
        let Some(sheared) = self.sheared.take() else { return Ok(()) };
        scene.set_placement(self.node, sheared.undo(scene.placement(self.node)))
    }
}

/// Whether two matrices differ by no more than rounding.
pub fn is_near(a: Affine3A, b: Affine3A) -> bool {
    is_same(a.matrix3.into(), b.matrix3.into(), 2e-6)
        && a.translation.distance(b.translation) <= 2e-6 * a.translation.length()
}
