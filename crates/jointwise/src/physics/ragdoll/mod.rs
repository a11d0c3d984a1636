//! Bodies and joints fitted to a character, which take over from its animation.
//!
//! A [`Ragdoll`] is the shared description, and a [`Puppet`] is one character's use of it. A puppet
//! puts its bodies in a [`World`](super::World), or gives them as plain [`Part`]s and [`Muscle`]s
//! to another engine and takes the poses back.
//!
//! ```
//! use jointwise::glam::Vec3;
//! use jointwise::physics::{Ragdoll, World};
//! use jointwise::{Poses, Rig, Transform};
//!
//! let (mut rig, mut tip) = (Rig::new(), None);
//! for name in ["base", "middle", "upper", "tip"] {
//!     tip = Some(rig.add(name, tip, Transform::from_location(Vec3::Y * 0.3))?);
//! }
//! let ragdoll = Ragdoll::fit(&rig).with_mass(5.0).build()?;
//! let (mut poses, mut world) = (Poses::new(&rig, 1), World::new());
//! let mut puppet = ragdoll.puppet(0);
//! for frame in 0..60 {
//!     // Clips and IK pose the character here.
//!     puppet.follow(&mut poses, 1.0 / 60.0)?;
//!     puppet.flex(&mut world)?;
//!     world.step();
//!     if frame == 29 {
//!         puppet.spawn(&mut poses, &mut world)?;
//!     }
//!     puppet.drive(&world, &mut poses)?;
//! }
//! assert!(poses.world(0, tip.unwrap())?.translation.y < 0.0);
//! # Ok::<(), jointwise::Error>(())
//! ```

mod bones;
mod fit;
mod limits;
mod posing;
mod puppet;
mod simulate;
mod solids;
mod tree;
mod weights;

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::{MassProperties, Pose, Shape};
use crate::{Limit, NodeId, Rig};
pub use fit::Fit;
#[cfg(feature = "serde")]
pub(super) use fit::rolling_resistance;
pub use puppet::Puppet;

/// The bodies and joints that stand for one kind of character. It is cheap to clone.
#[derive(Debug, Clone)]
pub struct Ragdoll(Arc<Description>);

#[derive(Debug)]
struct Description {
    parts: Vec<Part>,
    /// Every joint of the skeleton and every node between two parts, parents first.
    bones: Vec<(NodeId, Role)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Role {
    Part(usize),
    /// Above or between parts. It keeps its place, and turns with the clip by the strength.
    Between,
    /// With no part under it, as a finger is. It follows the clip by the strength.
    Trim,
}

/// One rigid body of a ragdoll. Its frame is its node's, less the scale: see [`Pose::split`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// The bone that it moves.
    pub node: NodeId,
    /// Where it is in the world: at rest in a [`Ragdoll`], and where it starts in a [`Puppet`].
    pub pose: Pose,
    /// Of its centre of mass as it starts (m/s, world axes).
    pub velocity: Vec3,
    /// As it starts (rad/s, world axes).
    pub angular_velocity: Vec3,
    /// What it collides as.
    pub shape: Shape,
    /// Where the shape is, in the part's frame.
    pub shape_pose: Pose,
    /// The Coulomb coefficient of its surface.
    pub friction: f32,
    /// As [`Body::with_rolling_resistance`](super::Body::with_rolling_resistance) takes it. Without
    /// it a head would rock, and a limb roll round its joint, long after the rest is still.
    pub rolling_resistance: f32,
    /// In the part's frame.
    pub mass: MassProperties,
    /// What holds it to an earlier part. Only the first part has none.
    pub socket: Option<Socket>,
    /// The earlier parts that it must not collide with: its parent, and those that the
    /// animation has put it in.
    pub ignores: Vec<usize>,
    /// The node's world scale that the sizes are for, negative if it is mirrored.
    scale: f32,
}

/// The joint between a part and its parent. It sits at the part's origin.
///
/// The part's rotation is `parent's × rest × turn`. The limit and the muscle are on `turn`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[doc(alias("joint", "constraint"))]
pub struct Socket {
    /// The parent's place among the parts.
    pub parent: usize,
    /// Where the joint is, in the parent's frame.
    pub anchor: Vec3,
    /// The part's rotation in the parent's frame at which the limit reads zero.
    pub rest: Quat,
    /// How far it may turn.
    pub limit: Limit,
    /// The torque (N·m) with which it resists any turning. It is what lets a limp body settle.
    pub friction: f32,
    /// Whether the limit is a default, which gives way to the animation.
    yields: bool,
    load: weights::Load,
}

/// What a joint's motor should do in the next step: a spring and damper with a bounded torque.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[doc(alias("joint motor", "PD controller"))]
pub struct Muscle {
    /// The turn from the socket's rest that the clip asks for.
    pub rotation: Quat,
    /// The rate of that turn (rad/s, in the part's frame).
    pub angular_velocity: Vec3,
    /// In N·m per radian of error.
    pub stiffness: f32,
    /// In N·m per rad/s of error.
    pub damping: f32,
    /// In N·m.
    pub max_torque: f32,
}

impl Ragdoll {
    /// Starts to fit a ragdoll to `rig` at rest. Give it the skin, and [build](Fit::build) it.
    pub fn fit(rig: &Rig) -> Fit<'_> {
        Fit::new(rig)
    }

    /// The parts at rest, parents first.
    pub fn parts(&self) -> &[Part] {
        &self.0.parts
    }

    /// A puppet for one instance of [`Poses`](crate::Poses) of the rig. It starts out animated.
    pub fn puppet(&self, instance: usize) -> Puppet {
        Puppet::new(self.clone(), instance)
    }
}
