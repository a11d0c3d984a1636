//! What a caller says of a joint, and what it reads back.

use glam::{Quat, Vec3};

use super::joint_record::Freedom;
use super::slots::Key;
use super::{BodyId, Motor};
use crate::ik::Limit;

/// Names a joint in a [`World`](super::World). Once the joint is removed, the id is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct JointId(pub(super) Key);

/// A joint to [add](super::World::add_joint) to a world, which checks these values.
///
/// It ties a child body to a parent body, or with `None` to the world. Anchors and axes are given
/// in the world, as the bodies stand when the joint is added.
///
/// ```
/// use jointwise::glam::Vec3;
/// use jointwise::physics::{Body, Joint, MassProperties, Motor, Shape, World};
///
/// let mut world = World::new();
/// let disc = MassProperties::from_shape(&Shape::cylinder(0.5, 0.1)?, 500.0)?;
/// let wheel = world.add(Body::dynamic(disc))?;
/// let motor = Motor::spin(Vec3::Y * 2.0).with_max_torque(50.0);
/// world.add_joint(Joint::hinge(wheel, None, Vec3::ZERO, Vec3::Y).with_motor(motor))?;
/// world.advance(1.0)?;
/// assert!((world.state(wheel)?.angular_velocity.y - 2.0).abs() < 1e-3);
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Joint {
    pub(super) child: BodyId,
    pub(super) parent: Option<BodyId>,
    /// The parent's, then the child's.
    pub(super) anchors: [Vec3; 2],
    pub(super) axis: Vec3,
    pub(super) freedom: Freedom,
    pub(super) limit: Option<Limit>,
    pub(super) rest: Option<Quat>,
    pub(super) motor: Option<Motor>,
    pub(super) range: Option<[f32; 2]>,
    /// Its frequency and damping ratio.
    pub(super) spring: Option<[f32; 2]>,
    pub(super) friction: f32,
    /// A force, then a torque.
    pub(super) breaks_at: [f32; 2],
    pub(super) collides: bool,
}

impl Joint {
    /// Holds the bodies together at `anchor`, and lets them turn any way about it.
    #[doc(alias("spherical", "swing twist"))]
    pub fn ball(child: BodyId, parent: Option<BodyId>, anchor: Vec3) -> Self {
        Self {
            child,
            parent,
            anchors: [anchor; 2],
            axis: Vec3::X,
            freedom: Freedom::Ball,
            limit: None,
            rest: None,
            motor: None,
            range: None,
            spring: None,
            friction: 0.0,
            breaks_at: [f32::INFINITY; 2],
            collides: false,
        }
    }

    /// Lets the bodies turn only about `axis`, through `anchor`.
    #[doc(alias("revolute"))]
    pub fn hinge(child: BodyId, parent: Option<BodyId>, anchor: Vec3, axis: Vec3) -> Self {
        Self { axis, freedom: Freedom::Hinge, ..Self::ball(child, parent, anchor) }
    }

    /// Lets the bodies neither turn nor part. It is stiffest with `anchor` between them.
    #[doc(alias("weld"))]
    pub fn fixed(child: BodyId, parent: Option<BodyId>, anchor: Vec3) -> Self {
        Self { freedom: Freedom::Fixed, ..Self::ball(child, parent, anchor) }
    }

    /// Lets the child only move along `axis`, which turns with the parent. Its travel is how far
    /// it has gone from where it starts.
    #[doc(alias("prismatic", "piston"))]
    pub fn slider(child: BodyId, parent: Option<BodyId>, anchor: Vec3, axis: Vec3) -> Self {
        Self { axis, freedom: Freedom::Slider, ..Self::ball(child, parent, anchor) }
    }

    /// Ties `child_anchor` on the child to `parent_anchor` on the parent, and lets both bodies turn.
    /// Its travel is the distance between the two.
    ///
    /// It is a massless rod of the length that it starts with, unless it has a
    /// [range](Self::with_range), a [spring](Self::with_spring) or a [motor](Self::with_motor).
    /// The two bodies still collide, so that a ball on a rope strikes its post.
    #[doc(alias("rod", "rope", "spring"))]
    pub fn distance(
        child: BodyId,
        parent: Option<BodyId>,
        child_anchor: Vec3,
        parent_anchor: Vec3,
    ) -> Self {
        Self {
            anchors: [parent_anchor, child_anchor],
            freedom: Freedom::Distance,
            collides: true,
            ..Self::ball(child, parent, child_anchor)
        }
    }

    /// A slider or distance joint whose travel stays from `min` to `max` (metres). Either may be
    /// infinite. A rope is `with_range(0.0, length)`. A joint that starts outside is eased in.
    pub fn with_range(self, min: f32, max: f32) -> Self {
        Self { range: Some([min, max]), ..self }
    }

    /// A slider or distance joint that springs back to the travel that it starts with. For another
    /// rest length, give it [`Motor::slide_to`], which this stands for.
    ///
    /// `hertz` is the frequency that the two bodies alone would have. A `damping_ratio` of 0 swings
    /// for ever, and 1 is critical.
    pub fn with_spring(self, hertz: f32, damping_ratio: f32) -> Self {
        Self { spring: Some([hertz, damping_ratio]), ..self }
    }

    /// Bounded by `limit`, which is about the rest rotation and in the child's own frame.
    ///
    /// The limit's axis and kind replace the joint's: a hinge limit makes a hinge, and a cone makes
    /// a ball joint. A joint that starts outside its limit is eased into it.
    pub fn with_limit(self, limit: Limit) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// With angles measured from `rest`: the child's rotation in the parent's frame. Without it they
    /// are measured from how the bodies stand when the joint is added.
    pub fn with_rest(self, rest: Quat) -> Self {
        Self { rest: Some(rest), ..self }
    }

    /// Driven by `motor`.
    pub fn with_motor(self, motor: Motor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// Resisting any turn with up to `friction` in N·m. A slider or distance joint resists a change
    /// of its travel, with up to that in newtons.
    pub fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    /// Breaking for good in the step in which its [`force`](JointState::force) would pass this (N).
    pub fn with_break_force(self, force: f32) -> Self {
        Self { breaks_at: [force, self.breaks_at[1]], ..self }
    }

    /// The same for its [`torque`](JointState::torque) (N·m).
    pub fn with_break_torque(self, torque: f32) -> Self {
        Self { breaks_at: [self.breaks_at[0], torque], ..self }
    }

    /// Letting the two bodies collide with each other, as only those of a distance joint
    /// otherwise do.
    pub fn with_contacts(self) -> Self {
        Self { collides: true, ..self }
    }

    /// Keeping the two bodies from colliding with each other while it holds.
    pub fn without_contacts(self) -> Self {
        Self { collides: false, ..self }
    }
}

/// A joint at the end of the last step.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct JointState {
    /// Where the parent and the child hold the anchor, in the world. In a ball joint, a hinge or a
    /// fixed joint, their distance is the error.
    pub anchors: [Vec3; 2],
    /// The child's turn from rest, in its own frame, as [`Motor::toward`] takes it.
    pub rotation: Quat,
    /// How far a slider has moved along its axis, or how long a distance joint is (metres). It is 0
    /// for the other kinds.
    pub travel: f32,
    /// What the joint put on the child, as the mean over the step (N, world axes). Its limits,
    /// motor and friction count. A joint that sleeps keeps its load.
    #[doc(alias("reaction force", "load"))]
    pub force: Vec3,
    /// The same for the torque about the child's anchor (N·m).
    pub torque: Vec3,
    /// Whether it has broken. It then holds nothing, until it is removed.
    pub broken: bool,
}
