//! Joints between bodies, as components.

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::prelude::*;
use jointwise::Limit;

use crate::JointLimit;
use crate::cloning::clone_in_tree;

/// Ties the body of one entity, the child, to that of another, or with `None` to the world.
///
/// It may be on any entity; give it one of its own where a body has several. Each end is an entity
/// with a [`RigidBody`](crate::RigidBody), or a part of a [`Ragdoll`](crate::Ragdoll). The joint is
/// made as they stand once both bodies exist, and again whenever one is made anew. Anchors and axes
/// are in the child's space.
///
/// The public fields may change at any time. [`JointReport`] tells what it holds. One that has broken
/// stays so until the component is inserted again.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Debug, Clone, PartialEq)]
#[component(clone_behavior = Custom(clone_in_tree::<Self>))]
#[require(JointReport)]
#[doc(alias("constraint"))]
pub struct PhysicsJoint {
    /// The least and greatest angle of a hinge (radians) or travel of a slider (metres), from where
    /// it started; or length of a distance joint.
    pub range: Option<[f32; 2]>,
    /// What drives a hinge, a slider or a distance joint.
    pub motor: Option<JointMotor>,
    /// It breaks past this many newtons.
    pub break_force: f32,
    /// It breaks past this many N·m.
    pub break_torque: f32,
    #[entities]
    pub(super) child: Entity,
    #[entities]
    pub(super) parent: Option<Entity>,
    pub(super) form: Form,
}

/// What only a new joint can change.
#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
pub(super) struct Form {
    pub kind: Kind,
    pub anchor: Vec3,
    pub limit: Option<JointLimit>,
    pub friction: f32,
    pub collides: bool,
}

#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Ball,
    Hinge { axis: Vec3 },
    Fixed,
    Slider { axis: Vec3 },
    Distance { parent_anchor: Vec3 },
}

/// Drives a joint's angle (radians, N·m), or its travel or length (metres, newtons).
#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum JointMotor {
    /// Holds a speed.
    Speed {
        /// In rad/s or m/s.
        speed: f32,
        /// The most torque or force that it gives. It may be infinite.
        most: f32,
    },
    /// Springs toward an angle, a travel or a length.
    Spring {
        /// Where it is at rest.
        target: f32,
        /// The frequency that the two bodies alone would have.
        hertz: f32,
        /// 0 swings for ever, and 1 is critical.
        damping_ratio: f32,
    },
}

/// How a [`PhysicsJoint`] stood after the last step. It is all zeros while the joint waits for a body.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Debug, Clone, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
#[non_exhaustive]
pub struct JointReport {
    /// What it put on the child, in newtons along the world's axes.
    pub force: Vec3,
    /// Likewise, in N·m about the child's anchor.
    pub torque: Vec3,
    /// How far a slider has moved, or how long a distance joint is.
    pub travel: f32,
    /// Whether it has broken.
    pub broken: bool,
}

impl PhysicsJoint {
    fn new(child: Entity, parent: Option<Entity>, anchor: Vec3, kind: Kind) -> Self {
        let collides = matches!(kind, Kind::Distance { .. });
        Self {
            range: None,
            motor: None,
            break_force: f32::INFINITY,
            break_torque: f32::INFINITY,
            child,
            parent,
            form: Form { kind, anchor, limit: None, friction: 0.0, collides },
        }
    }

    /// Holds the bodies together at `anchor`, and lets them turn any way about it.
    pub fn ball(child: Entity, parent: Option<Entity>, anchor: Vec3) -> Self {
        Self::new(child, parent, anchor, Kind::Ball)
    }

    /// Lets the bodies turn only about `axis`, through `anchor`.
    pub fn hinge(child: Entity, parent: Option<Entity>, anchor: Vec3, axis: Vec3) -> Self {
        Self::new(child, parent, anchor, Kind::Hinge { axis })
    }

    /// Lets the bodies neither turn nor part.
    pub fn fixed(child: Entity, parent: Option<Entity>, anchor: Vec3) -> Self {
        Self::new(child, parent, anchor, Kind::Fixed)
    }

    /// Lets the child only move along `axis`.
    pub fn slider(child: Entity, parent: Option<Entity>, anchor: Vec3, axis: Vec3) -> Self {
        Self::new(child, parent, anchor, Kind::Slider { axis })
    }

    /// Ties `anchor` to `parent_anchor`, which is in the parent's space, or in the world's.
    ///
    /// It is a rod. With a range from 0 it is a rope, and with [`JointMotor::Spring`] a spring.
    #[doc(alias("rod", "rope", "spring"))]
    pub fn distance(
        child: Entity,
        parent: Option<Entity>,
        anchor: Vec3,
        parent_anchor: Vec3,
    ) -> Self {
        Self::new(child, parent, anchor, Kind::Distance { parent_anchor })
    }

    /// With a [`range`](Self::range).
    #[must_use]
    pub fn with_range(self, min: f32, max: f32) -> Self {
        Self { range: Some([min, max]), ..self }
    }

    /// With a [`motor`](Self::motor).
    #[must_use]
    pub fn with_motor(self, motor: JointMotor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// With a [`break_force`](Self::break_force).
    #[must_use]
    pub fn with_break_force(self, break_force: f32) -> Self {
        Self { break_force, ..self }
    }

    /// With a [`break_torque`](Self::break_torque).
    #[must_use]
    pub fn with_break_torque(self, break_torque: f32) -> Self {
        Self { break_torque, ..self }
    }

    /// A ball joint that is bounded by `limit`, about how the bodies stand when it is made.
    #[must_use]
    pub fn with_limit(mut self, limit: Limit) -> Self {
        self.form.limit = Some(JointLimit(limit));
        self
    }

    /// Resisting any turn with up to this many N·m, or any sliding with this many newtons.
    #[must_use]
    pub fn with_friction(mut self, friction: f32) -> Self {
        self.form.friction = friction;
        self
    }

    /// Whether the two bodies collide with each other. By default only a distance joint's do.
    #[must_use]
    pub fn with_contacts(mut self, collides: bool) -> Self {
        self.form.collides = collides;
        self
    }

    /// The child and the parent.
    pub fn bodies(&self) -> (Entity, Option<Entity>) {
        (self.child, self.parent)
    }
}
