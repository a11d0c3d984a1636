//! [Jointwise](jointwise) for Bevy 0.19. Add [`JointwisePlugin`], and put components on entities:
//!
//! | component | on | gives |
//! |---|---|---|
//! | [`Animator`] | a character | states, events, root motion, IK and springs from a character file |
//! | [`ParentInverse`], by [`ParentingCommands`] | any entity | Blender's parenting, shear included |
//! | [`IkGoal`], [`JointLimit`] | joints | inverse kinematics over Bevy's animation |
//! | [`SpringBones`], [`SpringCollider`] | a joint; any entity | hair, tails and strips of cloth |
//! | [`CrowdMember`] | a character | clips sampled by Jointwise, for large crowds |
//! | `RigidBody`, `Ragdoll` | any entity, a character | physics, with the `physics` feature |
//! | `PhysicsJoint`; `CollisionGroups`, `IgnoreContacts` | any entity; a body | joints; what collides with what |
//!
//! ```
//! use bevy_app::{App, TaskPoolPlugin};
//! use bevy_ecs::prelude::*;
//! use bevy_jointwise::{IkGoal, JointwisePlugin};
//! use bevy_math::Vec3;
//! use bevy_time::TimePlugin;
//! use bevy_transform::prelude::*;
//!
//! let mut app = App::new();
//! app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, JointwisePlugin));
//!
//! let (world, bone, target) = (app.world_mut(), Transform::from_xyz(1.0, 0.0, 0.0), Vec3::ONE);
//! let shoulder = world.spawn(Transform::IDENTITY).id();
//! let elbow = world.spawn((bone, ChildOf(shoulder))).id();
//! let hand = world.spawn((bone, ChildOf(elbow), IkGoal::two_bone(target))).id();
//!
//! app.update();
//! let reached = app.world().get::<GlobalTransform>(hand).unwrap().translation();
//! assert!(reached.distance(target) < 1e-4);
//! ```

#![allow(
    unexpected_cfgs,
    reason = "`derive(Reflect)` names targets that only newer compilers know"
)]

mod cloning;
mod convert;
mod crowd;
mod hierarchy;
mod ik;
mod parenting;
#[cfg(feature = "physics")]
mod physics;
mod plugin;
mod propagate;
mod refusal;
mod rest;
mod spring;

pub use convert::{ToBevy, ToJointwise};
pub use crowd::{
    Animator, AnimatorEvent, AnimatorGoal, AnimatorGround, AnimatorMessage, Animators,
    CharacterAsset, CrowdMember, CrowdPlayback, LayerState,
};
pub use ik::{IkGoal, IkReport, IkSolver, IkTarget, JointLimit};
pub use jointwise::{self, Layer, Limit, Parenting, Unparenting};
pub use parenting::{ParentInverse, ParentingCommands};
#[cfg(feature = "physics")]
pub use physics::{
    CollisionGroups, ContactMessage, EntityFilter, EntityHit, IgnoreContacts, JointBroken,
    JointMotor, JointReport, Physics, PhysicsJoint, Ragdoll, RigidBody, SensorMessage,
};
pub use plugin::{Batches, JointwisePlugin, JointwiseSystems};
pub use refusal::{Reason, Refusal};
pub use rest::Rest;
pub use spring::{SpringBones, SpringCollider};

#[cfg(all(doctest, feature = "physics"))]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

#[cfg(all(doctest, feature = "physics"))]
#[doc = include_str!("../../jointwise-testkit/released/bevy.md")]
struct ReleasedManual;
