//! Generational ids: which characters there are, and each one's seat and its place in the output.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;

use crate::Error;
use crate::simd::Places;

const INDEX_BITS: u32 = 20;
pub(super) const MAX_CHARACTERS: usize = 1_000_000;

/// Names a character of a [`Crowd`](super::Crowd). After its despawn it is reported as stale, and
/// never names another. The same calls give the same ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CharacterId(u64);

impl CharacterId {
    /// Its place in the crowd's arrays of matrices, which it keeps for life. A new character gets
    /// the lowest that is free.
    #[inline]
    pub fn index(self) -> usize {
        (self.0 & ((1 << INDEX_BITS) - 1)) as usize
    }

    /// A number that is never 0, and has at most 52 bits, so that an `f64` holds it.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The id that gave `bits`. Any other number gives one that is stale.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline]
    fn generation(self) -> u64 {
        self.0 >> INDEX_BITS
    }
}

/// The index, `v`, and the generation.
impl fmt::Display for CharacterId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}v{}", self.index(), self.generation())
    }
}

impl fmt::Debug for CharacterId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "CharacterId({self})")
    }
}

/// Where a character is computed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Seat {
    pub group: usize,
    pub lane: usize,
}

/// Each group's lanes are dense, so no work goes to a character that has left. Places never move.
#[derive(Debug, Clone)]
pub(super) struct Roster {
    /// By group.
    pub places: Vec<Places>,
    /// By place: how many characters it has had, and the group of the last.
    generations: Vec<(u32, u16)>,
    free: BinaryHeap<Reverse<u32>>,
}

impl Default for Roster {
    fn default() -> Self {
        Self { places: vec![Places::default()], generations: Vec::new(), free: BinaryHeap::new() }
    }
}

impl Roster {
    pub(super) fn len(&self) -> usize {
        self.places.iter().map(|places| places.taken().len()).sum()
    }

    /// One more than the highest place that was ever taken.
    pub(super) fn end(&self) -> usize {
        self.generations.len()
    }

    /// Refuses `count` more characters if they would pass the limit.
    pub(super) fn check_room(&self, count: usize) -> Result<(), Error> {
        if count <= self.free.len() + (MAX_CHARACTERS - self.generations.len()) {
            return Ok(());
        }
        Err(Error::TooMany { what: "characters in a crowd", limit: MAX_CHARACTERS })
    }

    /// Adds a character in the last lane of the first group, after [`check_room`](Self::check_room).
    pub(super) fn add(&mut self) -> CharacterId {
        let Reverse(place) = self.free.pop().unwrap_or_else(|| {
            self.generations.push((0, 0));
            Reverse(self.generations.len() as u32 - 1)
        });
        self.generations[place as usize].0 += 1;
        self.join(place, 0);
        self.id_at(place as usize)
    }

    /// The character in the group's last lane moves to `seat`.
    pub(super) fn swap_remove(&mut self, seat: Seat) {
        let place = self.leave(seat);
        // A place whose generations are used up is retired, so that no id comes back.
        if self.generations[place as usize].0 < u32::MAX {
            self.free.push(Reverse(place));
        }
    }

    /// Likewise, and the one that had `seat` goes to the last lane of `group`.
    pub(super) fn move_to(&mut self, seat: Seat, group: usize) {
        let place = self.leave(seat);
        self.join(place, group);
    }

    /// Gives the new group's index.
    pub(super) fn add_group(&mut self) -> usize {
        self.places.push(Places::default());
        self.places.len() - 1
    }

    /// Puts everyone in the first group, one group after another.
    pub(super) fn merge_groups(&mut self) {
        for others in self.places.split_off(1) {
            others.taken().iter().for_each(|&place| self.join(place, 0));
        }
    }

    #[inline]
    pub(super) fn seat(&self, id: CharacterId) -> Result<Seat, Error> {
        let seat = self.seat_at(id.index());
        seat.filter(|_| self.id_at(id.index()) == id).ok_or(Error::StaleId { kind: "character" })
    }

    /// In the order of their places.
    pub(super) fn ids(&self) -> impl Iterator<Item = CharacterId> {
        let taken = (0..self.end()).filter(|&place| self.seat_at(place).is_some());
        taken.map(|place| self.id_at(place))
    }

    pub(super) fn vacant_places(&self) -> impl Iterator<Item = usize> {
        (0..self.end()).filter(|&place| self.seat_at(place).is_none())
    }

    #[inline]
    fn seat_at(&self, place: usize) -> Option<Seat> {
        let group = usize::from(self.generations.get(place)?.1);
        Some(Seat { group, lane: self.places.get(group)?.instance_at(place)? })
    }

    #[inline]
    fn id_at(&self, place: usize) -> CharacterId {
        CharacterId(u64::from(self.generations[place].0) << INDEX_BITS | place as u64)
    }

    fn join(&mut self, place: u32, group: usize) {
        self.generations[place as usize].1 = group as u16;
        self.places[group].push(place);
    }

    fn leave(&mut self, Seat { group, lane }: Seat) -> u32 {
        let place = self.places[group].taken()[lane];
        self.places[group].swap_remove(lane);
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_whose_generations_are_used_up_is_retired() {
        let mut roster = Roster::default();
        roster.add();
        roster.swap_remove(Seat { group: 0, lane: 0 });
        roster.generations[0].0 = u32::MAX - 1;
        let last = roster.add();
        assert!(last.index() == 0 && last.to_bits() < 1 << 52);
        roster.swap_remove(Seat { group: 0, lane: 0 });
        assert_eq!(roster.add().index(), 1);
        assert!(roster.seat(last).is_err());
    }
}
