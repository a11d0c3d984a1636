//! The bulk form of each setter: one call for many characters.

use glam::Affine3A;

use super::character::EffectorId;
use super::ground::GroundPlane;
use super::ids::{LayerId, ParameterId, StateId, TriggerId};
use super::members::{Crowd, check_root};
use super::roster::CharacterId;
use crate::clip::Playback;
use crate::{Error, Goal, Layer, NodeId, Transform};

/// # Bulk forms
///
/// Each takes one value for each of `ids`. If the lengths differ, nothing changes. Otherwise an
/// entry that is refused leaves its character as it was, all others are carried out, and the error
/// is [`Error::Entries`].
impl Crowd {
    /// [`spawn`](Self::spawn) for each of `roots`. If one is refused, nobody is spawned, so that no
    /// id is lost.
    pub fn spawn_each(&mut self, roots: &[Affine3A]) -> Result<Vec<CharacterId>, Error> {
        self.roster.check_room(roots.len())?;
        for (index, root) in roots.iter().enumerate() {
            check_root(root, || format!("entry {index}"))?;
        }
        Ok(roots.iter().map(|&root| self.add(root)).collect())
    }

    /// [`despawn`](Self::despawn) for each of `ids`.
    pub fn despawn_each(&mut self, ids: &[CharacterId]) -> Result<(), Error> {
        each(ids, "ids", ids, |id, _| self.despawn(id))
    }

    /// [`set_root`](Self::set_root) for each of `ids`.
    pub fn set_roots(&mut self, ids: &[CharacterId], roots: &[Affine3A]) -> Result<(), Error> {
        each(ids, "roots", roots, |id, root| self.set_root(id, root))
    }

    /// [`teleport`](Self::teleport) for each of `ids`.
    pub fn teleport_each(&mut self, ids: &[CharacterId], roots: &[Affine3A]) -> Result<(), Error> {
        each(ids, "roots", roots, |id, root| self.teleport(id, root))
    }

    /// [`set_lod`](Self::set_lod) for each of `ids`.
    pub fn set_lods(&mut self, ids: &[CharacterId], levels: &[usize]) -> Result<(), Error> {
        each(ids, "levels", levels, |id, level| self.set_lod(id, level))
    }

    /// [`play`](Self::play) for each of `ids`.
    pub fn play_each(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        clips: &[Layer],
    ) -> Result<(), Error> {
        each(ids, "clips", clips, |id, clip| self.play(id, layer, clip))
    }

    /// [`fade_to`](Self::fade_to) for each of `ids`.
    pub fn fade_each_to(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        clips: &[Layer],
        seconds: f32,
    ) -> Result<(), Error> {
        each(ids, "clips", clips, |id, clip| self.fade_to(id, layer, clip, seconds))
    }

    /// [`play_once`](Self::play_once) for each of `ids`.
    pub fn play_each_once(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        clips: &[usize],
        fade: f32,
    ) -> Result<(), Error> {
        each(ids, "clips", clips, |id, clip| self.play_once(id, layer, clip, fade))
    }

    /// [`stop_once`](Self::stop_once) for each of `ids`.
    pub fn stop_each_once(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        fade: f32,
    ) -> Result<(), Error> {
        each(ids, "ids", ids, |id, _| self.stop_once(id, layer, fade))
    }

    /// [`set_parameter`](Self::set_parameter) for each of `ids`.
    pub fn set_parameters(
        &mut self,
        ids: &[CharacterId],
        parameter: ParameterId,
        values: &[f32],
    ) -> Result<(), Error> {
        each(ids, "values", values, |id, value| self.set_parameter(id, parameter, value))
    }

    /// [`trigger`](Self::trigger) for each of `ids`.
    pub fn trigger_each(&mut self, ids: &[CharacterId], trigger: TriggerId) -> Result<(), Error> {
        each(ids, "ids", ids, |id, _| self.trigger(id, trigger))
    }

    /// [`go_to`](Self::go_to) for each of `ids`.
    pub fn go_each_to(
        &mut self,
        ids: &[CharacterId],
        states: &[StateId],
        seconds: f32,
    ) -> Result<(), Error> {
        each(ids, "states", states, |id, state| self.go_to(id, state, seconds))
    }

    /// [`skip`](Self::skip) for each of `ids`.
    pub fn skip_each(&mut self, ids: &[CharacterId], seconds: &[f32]) -> Result<(), Error> {
        each(ids, "times", seconds, |id, seconds| self.skip(id, seconds))
    }

    /// [`set_phase`](Self::set_phase) for each of `ids`.
    pub fn set_phases(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        phases: &[f32],
    ) -> Result<(), Error> {
        each(ids, "phases", phases, |id, phase| self.set_phase(id, layer, phase))
    }

    /// [`set_time_scale`](Self::set_time_scale) for each of `ids`.
    pub fn set_time_scales(&mut self, ids: &[CharacterId], scales: &[f32]) -> Result<(), Error> {
        each(ids, "scales", scales, |id, scale| self.set_time_scale(id, scale))
    }

    /// [`set_playback`](Self::set_playback) for each of `ids`.
    pub fn set_playbacks(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        playbacks: &[Playback],
    ) -> Result<(), Error> {
        each(ids, "playbacks", playbacks, |id, playback| self.set_playback(id, layer, playback))
    }

    /// [`set_speed`](Self::set_speed) for each of `ids`.
    pub fn set_speeds(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        speeds: &[f32],
    ) -> Result<(), Error> {
        each(ids, "speeds", speeds, |id, speed| self.set_speed(id, layer, speed))
    }

    /// [`set_weight`](Self::set_weight) for each of `ids`.
    pub fn set_weights(
        &mut self,
        ids: &[CharacterId],
        layer: LayerId,
        weights: &[f32],
    ) -> Result<(), Error> {
        each(ids, "weights", weights, |id, weight| self.set_weight(id, layer, weight))
    }

    /// [`set_goal`](Self::set_goal) for each of `ids`.
    pub fn set_goals(
        &mut self,
        ids: &[CharacterId],
        effector: EffectorId,
        goals: &[Goal],
    ) -> Result<(), Error> {
        each(ids, "goals", goals, |id, goal| self.set_goal(id, effector, goal))
    }

    /// [`set_ground`](Self::set_ground) for each of `ids`.
    pub fn set_grounds(
        &mut self,
        ids: &[CharacterId],
        foot: EffectorId,
        grounds: &[Option<GroundPlane>],
    ) -> Result<(), Error> {
        each(ids, "grounds", grounds, |id, ground| self.set_ground(id, foot, ground))
    }

    /// [`set_foot_weight`](Self::set_foot_weight) for each of `ids`.
    pub fn set_foot_weights(
        &mut self,
        ids: &[CharacterId],
        foot: EffectorId,
        weights: &[f32],
    ) -> Result<(), Error> {
        each(ids, "weights", weights, |id, weight| self.set_foot_weight(id, foot, weight))
    }

    /// [`override_basis`](Self::override_basis) for each of `ids`.
    pub fn override_bases(
        &mut self,
        ids: &[CharacterId],
        node: NodeId,
        bases: &[Transform],
    ) -> Result<(), Error> {
        each(ids, "bases", bases, |id, basis| self.override_basis(id, node, basis))
    }

    /// [`override_parent_inverse`](Self::override_parent_inverse) for each of `ids`.
    pub fn override_parent_inverses(
        &mut self,
        ids: &[CharacterId],
        node: NodeId,
        inverses: &[Affine3A],
    ) -> Result<(), Error> {
        each(ids, "inverses", inverses, |id, inverse| {
            self.override_parent_inverse(id, node, inverse)
        })
    }
}

#[inline]
fn each<T: Copy>(
    ids: &[CharacterId],
    what: &'static str,
    values: &[T],
    mut set: impl FnMut(CharacterId, T) -> Result<(), Error>,
) -> Result<(), Error> {
    Error::check_length(what, ids.len(), values.len())?;
    let (mut refused, mut first) = (Vec::new(), None);
    for (index, (&id, &value)) in ids.iter().zip(values).enumerate() {
        if let Err(error) = set(id, value) {
            refused.push(index);
            first.get_or_insert(error);
        }
    }
    first.map_or(Ok(()), |first| Err(Error::Entries { refused, first: Box::new(first) }))
}
