//! Keeping each [`PhysicsJoint`] and its joint in the world alike.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{BodyId, Joint, JointId, Motor, Pose, World};
use jointwise::{Error, Limit};

use super::joint::{JointMotor, JointReport, Kind, PhysicsJoint};
use super::{Physics, Ragdoll};
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal, ToBevy, ToJointwise};

/// The farthest that a hinge's limit can be, in radians.
const ANY_ANGLE: f32 = 1e6;

/// The joint of an entity with a [`PhysicsJoint`].
pub(super) struct EntityJoint {
    pub id: JointId,
    broken: bool,
    /// The component, as far as the world has taken it.
    applied: PhysicsJoint,
    /// The child's, then the parent's.
    bodies: (BodyId, Option<BodyId>),
    /// In the frame of the child's body.
    axis: Vec3,
    /// The child's rotation in the parent's frame when it was made.
    rest: Quat,
    /// A distance joint's, at that time.
    length: f32,
}

pub(super) fn sync_joints(
    components: Query<(Entity, &PhysicsJoint), Allow<Disabled>>,
    ragdolls: Query<(), (With<Ragdoll>, Allow<Disabled>)>,
    hierarchy: Hierarchy,
    mut physics: ResMut<Physics>,
    mut refusals: MessageWriter<Refusal>,
) {
    let physics = &mut *physics;
    for (entity, joint) in &components {
        let body_of = |end: Entity| match physics.body(end) {
            Some(body) => Ok(Some(body)),
            // It may get one when the ragdoll turns active.
            None if hierarchy.lineage(end).any(|above| ragdolls.contains(above)) => Ok(None),
            None => hierarchy.basis(end).and(Err(Reason::NoBody(end))),
        };
        if physics.joints.get(&entity).is_some_and(|made| made.broken) {
            continue;
        }
        let bodies = body_of(joint.child).and_then(|child| {
            let parent = joint
                .parent
                .map_or(Ok(Some(None)), |it| Ok::<_, Reason>(body_of(it)?.map(Some)))?;
            Ok(child.zip(parent))
        });
        // Disabled with one of its bodies it holds nothing anyway, and is kept as it was made.
        let mut ends = [joint.child].into_iter().chain(joint.parent);
        let is_off = hierarchy.is_disabled(entity) && !ends.any(|end| hierarchy.is_disabled(end));
        let bodies = if is_off { None } else { accepted(bodies, entity, &mut refusals).flatten() };
        accepted(sync(physics, entity, joint, bodies, &hierarchy), entity, &mut refusals);
    }
}

fn sync(
    physics: &mut Physics,
    entity: Entity,
    joint: &PhysicsJoint,
    bodies: Option<(BodyId, Option<BodyId>)>,
    hierarchy: &Hierarchy,
) -> Result<(), Reason> {
    if let Some(made) = physics.joints.get_mut(&entity)
        && Some(made.bodies) == bodies
        && made.applied.form == joint.form
    {
        // The app may have removed it from the world, which is as final as a break.
        let is_stale = made.applied != *joint && physics.world.joint_state(made.id).is_ok();
        return if is_stale { made.apply(joint, &mut physics.world) } else { Ok(()) };
    }
    physics.forget_joint(entity);
    if let Some(bodies) = bodies {
        let made = EntityJoint::new(joint, bodies, hierarchy, &mut physics.world)?;
        physics.joints.insert(entity, made);
    }
    Ok(())
}

pub(super) fn remove_joint(event: On<Discard, PhysicsJoint>, mut physics: ResMut<Physics>) {
    physics.forget_joint(event.entity);
}

pub(super) fn report_joints(
    mut reports: Query<(Entity, &mut JointReport), Allow<Disabled>>,
    mut physics: ResMut<Physics>,
) {
    let Physics { world, joints, .. } = &mut *physics;
    for (entity, mut report) in &mut reports {
        let mut now = JointReport::default();
        if let Some(joint) = joints.get_mut(&entity) {
            if let Ok(state) = world.joint_state(joint.id) {
                now.force = state.force.to_bevy();
                now.torque = state.torque.to_bevy();
                now.travel = state.travel;
                joint.broken = state.broken;
            }
            now.broken = joint.broken;
        }
        report.set_if_neq(now);
    }
}

impl Physics {
    fn forget_joint(&mut self, entity: Entity) {
        if let Some(joint) = self.joints.remove(&entity) {
            // It may have gone with one of its bodies.
            self.world.remove_joint(joint.id).ok();
        }
    }
}

impl EntityJoint {
    fn new(
        component: &PhysicsJoint,
        (child, parent): (BodyId, Option<BodyId>),
        hierarchy: &Hierarchy,
        world: &mut World,
    ) -> Result<Self, Reason> {
        // An entity is drawn between two steps, so only its scale is taken, and the body's pose.
        let space = |entity, body| -> Result<_, Reason> {
            let (pose, stretch) = (world.pose(body)?, Pose::split(hierarchy.world(entity)?)?.1);
            Ok((pose.rotation, pose.stretched(stretch)))
        };
        let (turn, matrix) = space(component.child, child)?;
        let other = component.parent.zip(parent).map(|(entity, body)| space(entity, body));
        let (parent_turn, parent_matrix) = other.transpose()?.unwrap_or_default();

        let form = component.form;
        let anchor = matrix.transform_point3(form.anchor.to_jointwise());
        let (mut axis, mut length) = (Vec3::X, 0.0);
        if let Kind::Hinge { axis: given } | Kind::Slider { axis: given } = form.kind {
            axis = matrix.transform_vector3(given.to_jointwise());
        }
        let mut joint = match form.kind {
            Kind::Ball => Joint::ball(child, parent, anchor),
            Kind::Hinge { .. } => Joint::hinge(child, parent, anchor, axis),
            Kind::Fixed => Joint::fixed(child, parent, anchor),
            Kind::Slider { .. } => Joint::slider(child, parent, anchor, axis),
            Kind::Distance { parent_anchor } => {
                let end = parent_matrix.transform_point3(parent_anchor.to_jointwise());
                length = anchor.distance(end);
                // `apply` makes it a rod if it is one, which ends that meet could not be.
                Joint::distance(child, parent, anchor, end).with_range(0.0, f32::INFINITY)
            }
        };
        if let Some(limit) = form.limit {
            if form.kind != Kind::Ball {
                return Err(Reason::Invalid("only a ball joint takes a limit: give it a range"));
            }
            joint = joint.with_limit(limit.0);
        }
        joint = if form.collides { joint.with_contacts() } else { joint.without_contacts() };
        let mut made = Self {
            id: world.add_joint(joint.with_friction(form.friction))?,
            broken: false,
            applied: PhysicsJoint { range: None, ..*component },
            bodies: (child, parent),
            axis: (turn.conjugate() * axis).normalize(),
            rest: parent_turn.conjugate() * turn,
            length,
        };
        if let Err(reason) = made.apply(component, world) {
            world.remove_joint(made.id)?;
            return Err(reason);
        }
        Ok(made)
    }

    /// Gives the world the component's public fields.
    fn apply(&mut self, joint: &PhysicsJoint, world: &mut World) -> Result<(), Reason> {
        world.set_break_limits(self.id, joint.break_force, joint.break_torque)?;
        match joint.form.kind {
            Kind::Ball | Kind::Fixed if joint.range.is_some() || joint.motor.is_some() => {
                return Err(Reason::Invalid("a ball joint or a fixed one takes no range or motor"));
            }
            Kind::Ball | Kind::Fixed => {}
            Kind::Hinge { .. } => self.apply_to_hinge(joint, world)?,
            Kind::Slider { .. } => {
                self.apply_to_travel(joint, f32::NEG_INFINITY, f32::INFINITY, world)?
            }
            Kind::Distance { .. } if joint.motor.is_some() => {
                self.apply_to_travel(joint, 0.0, f32::INFINITY, world)?;
            }
            Kind::Distance { .. } => {
                self.apply_to_travel(joint, self.length, self.length, world)?
            }
        }
        self.applied = *joint;
        Ok(())
    }

    fn apply_to_hinge(&self, joint: &PhysicsJoint, world: &mut World) -> Result<(), Error> {
        if joint.range != self.applied.range {
            let range = joint.range.unwrap_or([-ANY_ANGLE, ANY_ANGLE]);
            let [min, max] = range.map(|end| end.clamp(-ANY_ANGLE, ANY_ANGLE));
            world.set_limit(self.id, Limit::hinge(self.axis, min, max)?, self.rest)?;
        }
        let motor = joint.motor.map(|motor| match motor {
            JointMotor::Speed { speed, most } => {
                Motor::spin(self.axis * speed).with_max_torque(most)
            }
            JointMotor::Spring { target, hertz, damping_ratio } => {
                let goal = Quat::from_axis_angle(self.axis, target);
                Motor::toward(goal, hertz).with_damping_ratio(damping_ratio)
            }
        });
        world.set_motor(self.id, motor)
    }

    /// `min` and `max` hold where it has no range.
    fn apply_to_travel(
        &self,
        joint: &PhysicsJoint,
        min: f32,
        max: f32,
        world: &mut World,
    ) -> Result<(), Error> {
        let [min, max] = joint.range.unwrap_or([min, max]);
        world.set_range(self.id, min, max)?;
        let motor = joint.motor.map(|motor| match motor {
            JointMotor::Speed { speed, most } => Motor::slide(speed).with_max_force(most),
            JointMotor::Spring { target, hertz, damping_ratio } => {
                Motor::slide_to(target, hertz).with_damping_ratio(damping_ratio)
            }
        });
        world.set_motor(self.id, motor)
    }
}
