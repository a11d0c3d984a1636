//! The array of morph weights that a frame leaves, by place.

use super::members::Crowd;
use super::roster::CharacterId;
use crate::Error;

impl Crowd {
    /// A character's morph weights as its clips last gave them, for one mesh after another.
    /// [`Character::morph_range`](super::Character::morph_range) says which are whose.
    #[inline]
    pub fn morph_weights(&self, id: CharacterId) -> Result<&[f32], Error> {
        self.state_of(id).map(|(state, lane)| state.morph_weights.of(lane))
    }

    /// Those of all [places](Self::places), one after another. Where nobody is, they are at rest.
    pub fn all_morph_weights(&self) -> &[f32] {
        &self.morph_weights
    }

    pub(super) fn rest_morph_weights(&mut self, place: usize) {
        let rest = self.character.0.morphs.rest();
        let own = place * rest.len()..(place + 1) * rest.len();
        self.morph_weights.resize(self.morph_weights.len().max(own.end), 0.0);
        self.morph_weights[own].copy_from_slice(rest);
    }

    pub(super) fn place_morph_weights(&mut self, group: usize) {
        let (count, state) = (self.character.0.morphs.rest().len(), &self.groups[group].state);
        let members = if count == 0 { &[] } else { &state.members[..] };
        for (lane, member) in members.iter().enumerate() {
            let own = &mut self.morph_weights[member.id.index() * count..][..count];
            own.copy_from_slice(state.morph_weights.of(lane));
        }
    }
}
