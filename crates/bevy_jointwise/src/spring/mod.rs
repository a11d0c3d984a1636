//! Spring bones and their colliders, as components.

mod batch;
mod swing;

use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::prelude::*;

use crate::cloning::clone_in_tree;
pub(crate) use swing::swing_springs;

/// Makes this entity and all under it swing behind their animation, as hair or a tail does. Only
/// rotations change, and only for one frame. An entity without children is a tip.
///
/// Trees that are alike are found and swung together. Another of these further down takes over from
/// there. An [`Animator`](crate::Animator) needs none for the springs of its character.
#[derive(Component, Reflect, Debug, Clone, PartialEq)]
#[reflect(Component, Debug, Clone, Default, PartialEq)]
#[component(clone_behavior = Custom(clone_in_tree::<Self>))]
pub struct SpringBones {
    /// How often a bone swings about its animated direction, in hertz.
    pub frequency: f32,
    /// The share of critical damping.
    pub damping: f32,
    /// The share of gravity: that of `Physics`, or without the `physics` feature 9.81 m/s² downward.
    pub gravity: f32,
    /// Air resistance, in 1/s.
    pub drag: f32,
    /// A steady acceleration along the world's axes, in m/s².
    pub wind: Vec3,
    /// How far its joints stay from colliders. It takes their scale.
    pub radius: f32,
    /// Entities with a [`SpringCollider`].
    #[entities]
    pub colliders: Vec<Entity>,
    /// How much of the swing shows, from 0 to 1.
    pub weight: f32,
    /// Set it in a frame whose motion is a jump, so that it swings nothing. That frame clears it.
    pub teleported: bool,
}

/// At 2 Hz and half of critical damping, with no gravity and no colliders.
impl Default for SpringBones {
    fn default() -> Self {
        Self {
            frequency: 2.0,
            damping: 0.5,
            gravity: 0.0,
            drag: 0.0,
            wind: Vec3::ZERO,
            radius: 0.0,
            colliders: Vec::new(),
            weight: 1.0,
            teleported: false,
        }
    }
}

/// A sphere or a capsule that the [`SpringBones`] which list this entity stay out of.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Debug, Clone, PartialEq)]
pub struct SpringCollider {
    /// The centres of a capsule's two caps, in the entity's space. A sphere has its centre twice.
    pub ends: [Vec3; 2],
    /// In the entity's space.
    pub radius: f32,
}

impl SpringCollider {
    /// About the entity's origin.
    pub fn sphere(radius: f32) -> Self {
        Self::capsule(radius, 0.0)
    }

    /// Along the entity's y axis, and `length` long without the caps.
    pub fn capsule(radius: f32, length: f32) -> Self {
        Self { ends: [-0.5, 0.5].map(|half| Vec3::Y * half * length), radius }
    }
}
