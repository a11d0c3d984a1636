//! IK goals and limits, as components.

mod batch;
mod chain;
mod solve;

use bevy_ecs::entity::MapEntities;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_math::{Isometry3d, Vec3};
use bevy_reflect::prelude::*;
use jointwise::Limit;
use jointwise::ik::{Outcome, Stance};
use serde::{Deserialize, Serialize};

use crate::cloning::clone_in_tree;
pub(crate) use batch::{plane, resolve};
pub(crate) use solve::solve_goals;

/// Makes this entity an end effector: its ancestors turn from the animated pose until it reaches a
/// target.
///
/// Nothing else needs marking: chains that are alike, such as the left legs of characters that
/// share a skeleton, are found and solved together. The result lasts for one frame, so removing the
/// goal gives the pose back. [`IkReport`] tells how near it came.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Debug, Clone, PartialEq)]
#[component(clone_behavior = Custom(clone_in_tree::<Self>))]
#[require(IkReport)]
pub struct IkGoal {
    /// Where this entity's origin should be.
    #[entities]
    pub target: IkTarget,
    /// What the bend turns toward; for [`IkSolver::Aim`], what is up. By default a chain bends as
    /// the animation does.
    #[entities]
    pub pole: Option<IkTarget>,
    /// How much of the solution replaces the animation, from 0 to 1.
    pub weight: f32,
    /// For [`IkSolver::TwoBone`]: radians by which the bend turns away from the pole.
    pub twist: f32,
    /// Whether this entity also takes the target's orientation.
    pub match_rotation: bool,
    /// Goals are solved from the lowest order up, and within one order from the top of the
    /// hierarchy down. Raise it where the target is moved by another goal.
    pub order: i32,
    /// For [`IkSolver::Foot`]: how the ground's surface moves (m/s, in the world), as a deck does.
    #[reflect(default)]
    pub ground_velocity: Vec3,
    solver: IkSolver,
    #[entities]
    root: Root,
}

/// The first joint that may turn.
#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
enum Root {
    BonesUp(usize),
    Entity(Entity),
}

/// How a goal is reached. See [`jointwise::ik`] for each.
#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum IkSolver {
    /// An arm or a leg, in closed form.
    TwoBone {
        /// The share of the reach over which the limb eases into full stretch, from 0 to 1.
        soft: f32,
    },
    /// Points the entity at the target. Its ancestors in the chain share the turn.
    Aim {
        /// What it points with, in its own frame.
        axis: Vec3,
    },
    /// Damped least squares, for any chain.
    Dls,
    /// FABRIK (forward and backward reaching), for any chain.
    Fabrik,
    /// Cyclic coordinate descent, for any chain.
    Ccd,
    /// Solved together with all such goals that have the same root and order. The root may move.
    FullBody,
    /// Stands the entity, an ankle, on the ground: the plane through the target that faces along
    /// the target's y axis. Feet with the same root, the pelvis, and the same settings are placed
    /// together, and lower it. The clip's floor is taken to be level with the pelvis's parent.
    Foot {
        /// The share of the leg's length that the clip may slide a planted foot while it is held.
        lock: f32,
        /// Seconds by which the pelvis follows a sudden change of ground more slowly than by itself.
        easing: f32,
    },
}

/// A place in the world, with an orientation.
#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum IkTarget {
    /// Wherever this entity is in the same frame.
    Entity(Entity),
    /// A fixed place. One made from a `Vec3` is not turned.
    Pose(Isometry3d),
}

/// How an [`IkGoal`] ended in the last frame. A cloned or loaded goal starts with a new one.
#[derive(Component, Reflect, Debug, Clone, Default)]
#[reflect(Component, Debug, Clone, Default)]
#[component(clone_behavior = Ignore)]
pub struct IkReport {
    #[reflect(ignore)]
    report: jointwise::ik::Report,
    #[reflect(ignore)]
    stance: Stance,
    /// Of the whole chain, on its first tip.
    #[reflect(ignore)]
    memory: Vec<jointwise::ik::Memory>,
}

/// How far this joint may turn from its [`Rest`](crate::Rest). It binds IK and ragdolls alike.
#[derive(Component, Reflect, Serialize, Deserialize, Debug, Clone, Copy, PartialEq)]
#[reflect(opaque, Component, Serialize, Deserialize, Debug, Clone, PartialEq)]
#[serde(transparent)]
pub struct JointLimit(pub Limit);

/// A disabled goal is not solved, and its foot lets go of the ground.
pub(crate) fn reset_report(
    event: On<Add, Disabled>,
    mut reports: Query<&mut IkReport, Allow<Disabled>>,
) {
    if let Ok(mut report) = reports.get_mut(event.entity) {
        *report = IkReport::default();
    }
}

impl IkGoal {
    /// A goal at full weight, whose chain starts `bones` ancestors above this entity.
    pub fn new(solver: IkSolver, bones: usize, target: impl Into<IkTarget>) -> Self {
        let (target, root) = (target.into(), Root::BonesUp(bones));
        Self {
            target,
            pole: None,
            weight: 1.0,
            twist: 0.0,
            match_rotation: false,
            order: 0,
            ground_velocity: Vec3::ZERO,
            solver,
            root,
        }
    }

    /// As [`new`](Self::new), with a chain that starts at `root`: this entity or an ancestor.
    pub fn from_root(solver: IkSolver, root: Entity, target: impl Into<IkTarget>) -> Self {
        Self { root: Root::Entity(root), ..Self::new(solver, 0, target) }
    }

    /// A goal for a hand or a foot, which turns its parent and grandparent.
    pub fn two_bone(target: impl Into<IkTarget>) -> Self {
        Self::new(IkSolver::TwoBone { soft: 0.0 }, 2, target)
    }

    /// The same, bending toward `pole`.
    #[must_use]
    pub fn with_pole(self, pole: impl Into<IkTarget>) -> Self {
        Self { pole: Some(pole.into()), ..self }
    }

    /// The same, at `weight`.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// The same, also taking the target's orientation.
    #[must_use]
    pub fn matching_rotation(self) -> Self {
        Self { match_rotation: true, ..self }
    }

    /// The same, solved after all goals of a lower `order`.
    #[must_use]
    pub fn with_order(self, order: i32) -> Self {
        Self { order, ..self }
    }
}

impl IkSolver {
    fn has_many_effectors(self) -> bool {
        self == Self::FullBody || self.is_foot()
    }

    fn is_foot(self) -> bool {
        matches!(self, Self::Foot { .. })
    }
}

impl IkReport {
    /// Forgets the last frame, so that the next is solved afresh, as after a teleport.
    pub fn forget(&mut self) {
        self.memory.clear();
        self.stance = Stance::default();
    }

    /// How the solve ended. It is `Idle` for a goal that was refused or is disabled.
    pub fn outcome(&self) -> Outcome {
        self.report.outcome()
    }

    /// Whether the entity is at its target.
    pub fn reached(&self) -> bool {
        self.report.reached()
    }

    /// How far it fell short, in the world's units.
    pub fn distance(&self) -> f32 {
        self.report.distance()
    }

    /// How far it is turned from the target's orientation or direction, in radians.
    pub fn angle(&self) -> f32 {
        self.report.angle()
    }
}

impl MapEntities for IkTarget {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Entity(entity) = self {
            entity.map_entities(mapper);
        }
    }
}

impl MapEntities for Root {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Entity(entity) = self {
            entity.map_entities(mapper);
        }
    }
}

impl From<Entity> for IkTarget {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl From<Isometry3d> for IkTarget {
    fn from(pose: Isometry3d) -> Self {
        Self::Pose(pose)
    }
}

impl From<Vec3> for IkTarget {
    fn from(point: Vec3) -> Self {
        Self::Pose(Isometry3d::from_translation(point))
    }
}
