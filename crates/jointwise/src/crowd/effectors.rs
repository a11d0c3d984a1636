//! What each character's end effectors are to reach: goals, and ground for the feet.

use super::build::quoted;
use super::character::EffectorId;
use super::ground::{GroundPlane, Terrain};
use super::members::Crowd;
use super::roster::{CharacterId, Seat};
use crate::clip::checked_weight;
use crate::ik::Report;
use crate::{Error, Goal};

impl Crowd {
    /// Gives an end effector a goal in the world, until it gets another. [`Goal::NONE`], which it
    /// has at first, leaves it to the clips.
    ///
    /// # Errors
    /// If the effector is a foot or has its own target; or if the goal holds a value that is not
    /// finite, which also leaves the effector to the clips until it gets another.
    #[inline]
    pub fn set_goal(
        &mut self,
        id: CharacterId,
        effector: EffectorId,
        goal: Goal,
    ) -> Result<(), Error> {
        let (group, at) = self.effector_of_kind(id, effector, false)?;
        if self.character.0.solver_of(effector)?.target.is_some() {
            let why = "follows one of the character's own nodes, and takes no goal";
            return Err(Error::invalid(self.name_of(id, effector), why));
        }
        self.groups[group].state.goals[at] = goal;
        if !goal.target().is_finite() {
            return Err(Error::not_finite(format!("the goal of {}", self.name_of(id, effector))));
        }
        Ok(())
    }

    /// What [`set_goal`](Self::set_goal) set.
    ///
    /// # Errors
    /// If the effector is a foot.
    #[inline]
    pub fn goal(&self, id: CharacterId, effector: EffectorId) -> Result<Goal, Error> {
        let (group, at) = self.effector_of_kind(id, effector, false)?;
        Ok(self.groups[group].state.goals[at])
    }

    /// Where the last solve left an end effector, and whether that was at its goal.
    #[inline]
    pub fn report(&self, id: CharacterId, effector: EffectorId) -> Result<Report, Error> {
        let (group, at) = self.effector_index(id, effector)?;
        Ok(self.groups[group].state.reports[at])
    }

    /// What [`set_terrain`](Self::set_terrain) set. A plane's normal has been scaled to a y of 1.
    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    /// Sets the ground under every foot that has none of its own.
    ///
    /// # Errors
    /// If a plane is not finite, or upright like a wall.
    pub fn set_terrain(&mut self, terrain: Terrain) -> Result<(), Error> {
        self.terrain = match terrain {
            Terrain::Plane(plane) => Terrain::Plane(plane.checked(|| "the terrain".into())?),
            other => other,
        };
        Ok(())
    }

    /// Gives one foot ground of its own, as the host's ray found it, until the next such call or a
    /// teleport. `None` leaves it to the world and the terrain again.
    ///
    /// # Errors
    /// If the effector is no foot, or the plane is upright like a wall; or if it is not finite, which
    /// also leaves the character on its clips for one solve.
    #[inline]
    pub fn set_ground(
        &mut self,
        id: CharacterId,
        foot: EffectorId,
        ground: Option<GroundPlane>,
    ) -> Result<(), Error> {
        let (group, at) = self.effector_of_kind(id, foot, true)?;
        let what = || format!("the ground of {}", self.name_of(id, foot));
        let plane = ground.map(|plane| plane.checked(what)).transpose();
        let state = &mut self.groups[group].state;
        state.stances[at].is_refused = ground.is_some_and(|plane| !plane.is_finite());
        let plane = plane?;
        if std::mem::replace(&mut state.planes[at], plane).is_some() && plane.is_none() {
            state.stances[at].forget();
        }
        Ok(())
    }

    /// How far a foot goes from the clip's place to the ground's: from 0, as in a jump, to 1, which
    /// it has at first.
    ///
    /// # Errors
    /// If `weight` is not from 0 to 1, or the effector is no foot.
    #[inline]
    pub fn set_foot_weight(
        &mut self,
        id: CharacterId,
        foot: EffectorId,
        weight: f32,
    ) -> Result<(), Error> {
        let (group, at) = self.effector_of_kind(id, foot, true)?;
        let weight =
            checked_weight(weight, || format!("the weight of {}", self.name_of(id, foot)))?;
        self.groups[group].state.stances[at].set_weight(weight);
        self.groups[group].state.foot_weights[at] = Some(weight);
        Ok(())
    }

    /// Its group, and its index in that group's columns.
    #[inline]
    fn effector_index(
        &self,
        id: CharacterId,
        effector: EffectorId,
    ) -> Result<(usize, usize), Error> {
        let (parts, Seat { group, lane }) = (&self.character.0, self.roster.seat(id)?);
        let first =
            self.groups[group].state.first_effector(parts, parts.solver_of(effector)?, lane);
        Ok((group, first + effector.tip as usize))
    }

    #[inline]
    fn effector_of_kind(
        &self,
        id: CharacterId,
        effector: EffectorId,
        is_foot: bool,
    ) -> Result<(usize, usize), Error> {
        let at = self.effector_index(id, effector)?;
        if self.character.0.solver_of(effector)?.places_feet() == is_foot {
            return Ok(at);
        }
        let why =
            if is_foot { "is no foot: it takes a goal" } else { "is a foot: it takes ground" };
        Err(Error::invalid(self.name_of(id, effector), why))
    }

    #[cold]
    fn name_of(&self, id: CharacterId, effector: EffectorId) -> String {
        let solver = self.character.0.solver_of(effector).map(|solver| quoted(&solver.name));
        format!("tip {} of {} in character {id}", effector.tip, solver.unwrap_or_default())
    }
}
