//! One node's body, from the start of the scene: following its node, let go, and moving it.

use std::rc::Rc;

use jointwise::glam::{Affine3A, Mat3};
use jointwise::math::invert_affine;
use jointwise::physics::{BodyId, BodyKind, Pose, Shape, Trail, World};

use super::drift::Drift;
use super::plan::{Plan, is_same};
use crate::problem::{Locate, Problem, Result};
use crate::scene::{Node, Scene};

/// Less shear than this is rounding, and is not worth a parent inverse.
const LEAST_SHEAR: f32 = 1e-4;

/// A body is made again once its node's scale has changed by this share.
const RESIZE: f32 = 1e-3;

#[derive(Clone)]
pub struct Solid {
    pub node: Node,
    pub plan: Rc<Plan>,
    /// None while its node is scaled to zero.
    pub id: Option<BodyId>,
    pub shape: Option<Shape>,
    /// Whether its `time` has come.
    pub started: bool,
    pub drift: Drift,
    stretch: Mat3,
    /// Where its node was just before its `time`.
    trail: Option<Trail>,
    /// The node's own parent inverse, and the one with shear that stands in for it.
    carried: Option<[Affine3A; 2]>,
}

impl Solid {
    pub fn new(node: Node, plan: Rc<Plan>) -> Self {
        Self {
            node,
            plan,
            id: None,
            shape: None,
            started: false,
            drift: Drift::default(),
            stretch: Mat3::IDENTITY,
            trail: None,
            carried: None,
        }
    }

    /// Whether the body follows its node, and not the other way round.
    pub fn follows(&self) -> bool {
        !self.started || self.plan.kind == BodyKind::Kinematic
    }

    /// Sends a following body to its node, over the next step.
    pub fn steer(&mut self, scene: &mut Scene, world: &mut World) -> Result<()> {
        match self.fit(scene, world, RESIZE)? {
            Some((id, pose)) => world.move_to(id, pose).at(self.plan.span),
            None => Ok(()),
        }
    }

    /// Puts the body where its node is at once, if it is elsewhere.
    pub fn teleport(&mut self, scene: &mut Scene, world: &mut World) -> Result<()> {
        if let Some((id, pose)) = self.fit(scene, world, 1e-5)?
            && !is_near(world.pose(id)?.to_affine(), pose.to_affine())
        {
            self.drift.interrupt();
            world.set_pose(id, pose).at(self.plan.span)?;
        }
        Ok(())
    }

    /// Notes where the node is, `seconds` after the last note.
    pub fn watch(&mut self, scene: &mut Scene, seconds: f32) -> Result<()> {
        match (Pose::split(scene.world(self.node)?), &mut self.trail) {
            (Ok((pose, _)), Some(trail)) => trail.push(pose, seconds)?,
            (split, trail) => *trail = split.ok().map(|(pose, _)| Trail::new(pose)),
        }
        Ok(())
    }

    /// Makes it the kind that it was declared, with the velocity of its animation or its table.
    pub fn start(&mut self, scene: &mut Scene, world: &mut World) -> Result<()> {
        self.teleport(scene, world)?;
        self.started = true;
        if self.plan.kind == BodyKind::Kinematic {
            return Ok(());
        }
        let id = self.id.ok_or_else(|| self.flat(scene))?;
        world.set_kind(id, self.plan.kind).at(self.plan.span)?;
        let state = world.state(id)?;
        let trail = self.trail.unwrap_or(Trail::new(state.pose));
        let velocity = trail.velocity(state.pose.inverse().transform_point(state.center));
        let spin = self.plan.angular_velocity.unwrap_or(trail.angular_velocity());
        world.set_velocity(id, self.plan.velocity.unwrap_or(velocity)).at(self.plan.span)?;
        world.set_angular_velocity(id, spin).at(self.plan.span)?;
        self.drift.note(&world.state(id)?, world.gravity(), false);
        Ok(())
    }

    /// Gives the body its node's present size, and returns it with its node's pose.
    fn fit(
        &mut self,
        scene: &mut Scene,
        world: &mut World,
        tolerance: f32,
    ) -> Result<Option<(BodyId, Pose)>> {
        let matrix = scene.world(self.node)?;
        let is_flat = invert_affine(matrix).is_err();
        if is_flat && self.follows() {
            self.id.take().map(|id| world.remove(id)).transpose()?;
            return Ok(None);
        } else if is_flat {
            return Err(self.flat(scene));
        }
        let (pose, stretch) = Pose::split(matrix).at(self.plan.span)?;
        if let Some(id) = self.id.filter(|_| is_same(self.stretch, stretch, tolerance)) {
            return Ok(Some((id, pose)));
        }
        let (body, shape) = self.plan.body(stretch).at(self.plan.span)?;
        let kind = if self.follows() { BodyKind::Kinematic } else { self.plan.kind };
        let mut body = body.with_kind(kind).with_pose(pose);
        if let Some(old) = self.id.take() {
            let state = world.state(old)?;
            body = body.with_pose(state.pose).with_velocity(state.velocity);
            body = body.with_angular_velocity(state.angular_velocity);
            world.remove(old)?;
        }
        let id = world.add(body).at(self.plan.span)?;
        self.drift.interrupt();
        (self.id, self.shape, self.stretch) = (Some(id), shape, stretch);
        Ok(Some((id, pose)))
    }

    fn flat(&self, scene: &Scene) -> Problem {
        let name = scene.label(self.node);
        self.plan.span.problem(format!("`{name}` is scaled to zero, so it cannot be a body"))
    }

    /// Puts the node where the body is. Shear that its basis cannot hold goes in its parent inverse.
    pub fn place(&mut self, scene: &mut Scene, world: &World) -> Result<()> {
        let Some(id) = self.id.filter(|_| !self.follows()) else { return Ok(()) };
        self.lift(scene)?;
        let wanted = world.pose(id)?.stretched(self.stretch);
        if self.plan.kind == BodyKind::Fixed && is_near(scene.world(self.node)?, wanted) {
            return Ok(());
        }
        if scene.set_world(self.node, wanted).at(self.plan.span)? > LEAST_SHEAR {
            let (own, basis) =
                (scene.parent_inverse(self.node), scene.basis(self.node).to_affine());
            let undo =
                |matrix| invert_affine(matrix).map_err(|_| self.plan.span.problem("this is flat"));
            let shear = undo(scene.world(self.node)?)?.matrix3 * wanted.matrix3;
            let carrier = own * basis * Affine3A::from_mat3(shear.into()) * undo(basis)?;
            scene.set_parent_inverse(self.node, carrier)?;
            self.carried = Some([own, carrier]);
        }
        Ok(())
    }

    /// Gives the node its own parent inverse back, unless an event has given it another.
    pub fn lift(&mut self, scene: &mut Scene) -> Result<()> {
        match self.carried.take() {
            Some([own, carrier]) if scene.parent_inverse(self.node) == carrier => {
                scene.set_parent_inverse(self.node, own)
            }
            _ => Ok(()),
        }
    }
}

/// Whether two matrices differ by no more than rounding.
fn is_near(a: Affine3A, b: Affine3A) -> bool {
    is_same(a.matrix3.into(), b.matrix3.into(), 2e-6)
        && a.translation.distance(b.translation) <= 2e-6 * a.translation.length()
}
