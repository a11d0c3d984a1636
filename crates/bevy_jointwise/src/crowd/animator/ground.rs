//! The ground under all animators.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use jointwise::crowd::{Crowd, Terrain};

#[cfg(feature = "physics")]
use crate::Physics;

/// What the feet of every [`Animator`](crate::Animator) stand on, unless it
/// [has ground of its own](crate::Animator::set_ground). Here they can look ahead, as stairs need.
#[derive(Resource, Debug, Clone, Default, PartialEq)]
pub struct AnimatorGround {
    /// A plane or a height field, for where there is no body. A plane that is not finite, or upright
    /// like a wall, is no ground.
    pub terrain: Terrain,
    /// A bit for each collision group whose bodies are ground, with the `physics` feature. Leave out
    /// the groups of the characters' own bodies.
    pub groups: u32,
}

#[derive(SystemParam)]
pub(super) struct Grounds<'w> {
    ground: Option<Res<'w, AnimatorGround>>,
    #[cfg(feature = "physics")]
    physics: Option<Res<'w, Physics>>,
}

impl Grounds<'_> {
    /// Runs the solvers of a crowd that has just been animated.
    pub(super) fn solve(&self, crowd: &mut Crowd) -> Result<(), jointwise::Error> {
        let ground = self.ground.as_deref().cloned().unwrap_or_default();
        crowd.set_terrain(ground.terrain).or_else(|_| crowd.set_terrain(Terrain::None))?;
        #[cfg(feature = "physics")]
        if let Some(physics) = self.physics.as_ref().filter(|_| ground.groups != 0) {
            return crowd.solve_on(physics, ground.groups);
        }
        crowd.solve()
    }
}
