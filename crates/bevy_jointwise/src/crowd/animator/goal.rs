//! Goals and ground for the solvers that a character names.

use bevy_ecs::entity::MapEntities;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::prelude::*;
use jointwise::crowd::{CharacterId, Crowd, EffectorId, GroundPlane};
use jointwise::{Character, Goal};

use super::calls::known;
use crate::crowd::batch::Slot;
use crate::hierarchy::Hierarchy;
use crate::ik::{plane, resolve};
use crate::{IkGoal, IkTarget, Reason, ToJointwise};

/// What one of a character's own solvers is to reach or, for feet, to stand on. An entity, a point
/// or an `Isometry3d` converts to one.
#[derive(Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AnimatorGoal {
    /// Where the tip should be. As ground, the plane through it that faces along its y axis.
    pub target: IkTarget,
    /// What the bend turns toward; for an aim, what is up.
    pub pole: Option<IkTarget>,
    /// How much of the solution replaces the animation, from 0 to 1.
    pub weight: f32,
    /// Whether the tip also takes the target's orientation.
    pub match_rotation: bool,
    /// Which of the solver's tips it is for, from 0. By default, all.
    pub tip: Option<usize>,
    /// As ground: how its surface moves (m/s, in the world), as a deck does.
    #[reflect(default)]
    pub velocity: Vec3,
}

impl AnimatorGoal {
    /// A goal at full weight.
    pub fn new(target: impl Into<IkTarget>) -> Self {
        let (target, velocity) = (target.into(), Vec3::ZERO);
        Self { target, pole: None, weight: 1.0, match_rotation: false, tip: None, velocity }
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

    /// The same, as ground that moves at `velocity`.
    #[must_use]
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// The same, for only one of the solver's tips.
    #[must_use]
    pub fn for_tip(self, tip: usize) -> Self {
        Self { tip: Some(tip), ..self }
    }
}

impl<T: Into<IkTarget>> From<T> for AnimatorGoal {
    fn from(target: T) -> Self {
        Self::new(target)
    }
}

#[derive(Reflect, Debug, Clone, PartialEq)]
pub(super) struct NamedGoal {
    pub solver: String,
    pub goal: AnimatorGoal,
    pub is_ground: bool,
}

impl NamedGoal {
    pub fn effectors(
        &self,
        character: &Character,
    ) -> Result<impl Iterator<Item = EffectorId> + use<>, Reason> {
        known(character.effector(&self.solver), "solver", &self.solver)?;
        let (skipped, taken) = self.goal.tip.map_or((0, usize::MAX), |tip| (tip, 1));
        if character.effectors(&self.solver).nth(skipped).is_none() {
            return Err(Reason::Invalid("the goal is for a tip that its solver does not have"));
        }
        Ok(character.effectors(&self.solver).skip(skipped).take(taken))
    }

    /// Gives it to the crowd, with its targets where they stand now.
    pub fn apply(&self, hierarchy: &mut Hierarchy, slot: Slot) -> Result<(), Reason> {
        let AnimatorGoal { target, pole, weight, match_rotation, velocity, .. } = self.goal;
        let mut goal = IkGoal::two_bone(target).with_weight(weight);
        (goal.pole, goal.match_rotation) = (pole, match_rotation);
        let (goal, target) = resolve(&goal, hierarchy)?;
        let crowd = &mut hierarchy.crowds.batch_mut(slot.batch).crowd;
        for effector in self.effectors(crowd.character())? {
            if self.is_ground {
                let ground = plane(target).map(|[point, normal]| GroundPlane::new(point, normal));
                let ground = ground.map(|it| it.with_velocity(velocity.to_jointwise()));
                crowd.set_ground(slot.id, effector, ground)?;
                crowd.set_foot_weight(slot.id, effector, goal.weight())?;
            } else {
                crowd.set_goal(slot.id, effector, goal)?;
            }
        }
        Ok(())
    }
}

/// Leaves `tips` to the clips.
pub(super) fn let_go(crowd: &mut Crowd, id: CharacterId, tips: impl Iterator<Item = EffectorId>) {
    for tip in tips {
        // A foot takes no goal, and a tip that follows one of the character's own nodes takes neither.
        crowd.set_goal(id, tip, Goal::NONE).or_else(|_| crowd.set_ground(id, tip, None)).ok();
    }
}

impl MapEntities for NamedGoal {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.goal.target.map_entities(mapper);
        self.goal.pole.map_entities(mapper);
    }
}
