//! Changing a character's level of detail: moving it to another group, and easing the change.

use super::group::Group;
use super::levels::MOST_UPDATES;
use super::members::Crowd;
use super::roster::{CharacterId, Seat};
use super::state::Member;
use crate::{Error, NodeId};

/// Over these seconds IK and springs fade in or out, and nodes that stood still catch up with their clips.
pub(super) const FADE: f32 = 0.5;
/// A pose counts for at least these seconds, so that a change also ends in a crowd that is paused,
/// or whose clocks the game keeps.
pub(super) const LEAST_STEP: f32 = 1.0 / 240.0;

/// Where one character is in its changes of level.
#[derive(Debug, Clone, Copy)]
pub(super) struct Detail {
    /// The level that the game has set.
    pub wanted: u8,
    /// Whether it is on the crowd's list of those to regroup.
    is_listed: bool,
    /// Whether the host has overridden a node since the last pose, which then needs another.
    pub is_overridden: bool,
    /// The frame of its last pose.
    posed_in: Option<u64>,
    /// From 0 to 1, evenly in time.
    ik: f32,
    /// Whether that has changed since the last solve.
    pub ik_changed: bool,
    /// A bit for each level whose still nodes are catching up, and the seconds left for that.
    pub thawing: u8,
    thaw_left: f32,
}

impl Detail {
    pub(super) const FULL: Self = Self {
        wanted: 0,
        is_listed: false,
        is_overridden: false,
        posed_in: None,
        ik: 1.0,
        ik_changed: false,
        thawing: 0,
        thaw_left: 0.0,
    };

    /// For another character, which `has_levels` or not. IK that has faded out does not come back.
    pub(super) fn swapped(&self, has_levels: bool) -> Self {
        Self { ik: if has_levels { self.ik } else { 1.0 }, ..Self::FULL }
    }

    /// For a new pose, `seconds` after the last. Gives the share of the way to their clips that
    /// the nodes go which are [`thawing`](Self::thawing).
    #[inline]
    pub(super) fn pose(&mut self, frame: u64, seconds: f32, has_ik: bool) -> f32 {
        let seconds = seconds.max(LEAST_STEP);
        let ik = (self.ik + if has_ik { seconds } else { -seconds } / FADE).clamp(0.0, 1.0);
        self.ik_changed |= ik != self.ik;
        (self.ik, self.posed_in, self.is_overridden) = (ik, Some(frame), false);
        if self.thaw_left <= seconds {
            self.thawing = 0;
            return 1.0;
        }
        self.thaw_left -= seconds;
        seconds / (self.thaw_left + seconds)
    }

    /// What the weight of each solver is multiplied by.
    #[inline]
    pub(super) fn ik_weight(&self) -> f32 {
        self.ik * self.ik * (3.0 - 2.0 * self.ik)
    }
}

impl Crowd {
    /// Puts a character at one of its [levels of detail](super::CharacterDescription::lods), from
    /// the next update on; 0 is the whole character. It may be called in every frame.
    ///
    /// States, events and root motion stay exact, and the matrices follow the root in every update.
    /// Nothing pops: a new character first gets one whole pose, IK and springs fade within half a second, and
    /// nodes that stood still catch up in that time. One with an [override](Self::override_basis),
    /// as from a ragdoll, runs whole for as long as it has one.
    ///
    /// # Errors
    /// If the character has no such level.
    #[doc(alias("level of detail", "update rate"))]
    #[inline]
    pub fn set_lod(&mut self, id: CharacterId, level: usize) -> Result<(), Error> {
        let (Seat { group, lane }, last) = (self.roster.seat(id)?, self.character.lod_count() - 1);
        if level > last {
            let why = format!("is {level}, and must be from 0 to {last}");
            return Err(Error::invalid(format!("the level of detail of character {id}"), why));
        }
        let group = &mut self.groups[group];
        let detail = &mut group.state.members[lane].detail;
        detail.wanted = level as u8;
        if level != group.level && !std::mem::replace(&mut detail.is_listed, true) {
            self.to_regroup.push(id);
        }
        Ok(())
    }

    /// What [`set_lod`](Self::set_lod) set.
    #[inline]
    pub fn lod(&self, id: CharacterId) -> Result<usize, Error> {
        let (state, lane) = self.state_of(id)?;
        Ok(state.members[lane].detail.wanted.into())
    }

    #[inline]
    pub(super) fn note_override(&mut self, Seat { group, lane }: Seat, node: NodeId) {
        let group = &mut self.groups[group];
        group.overrides.insert(node);
        group.is_written = false;
        let Member { id, detail, .. } = &mut group.state.members[lane];
        detail.is_overridden = true;
        if group.level > 0 && !std::mem::replace(&mut detail.is_listed, true) {
            self.to_regroup.push(*id);
        }
    }

    /// Moves those that want another level, once they have had a pose.
    pub(super) fn regroup(&mut self) {
        let mut listed = std::mem::take(&mut self.to_regroup);
        listed.retain(|&id| {
            let Ok(seat) = self.roster.seat(id) else { return false };
            let detail = &mut self.groups[seat.group].state.members[seat.lane].detail;
            let Some(posed_in) = detail.posed_in else { return true };
            let waits = detail.is_overridden;
            let level = if waits { 0 } else { detail.wanted.into() };
            detail.is_listed = waits;
            if level != self.groups[seat.group].level {
                let group = self.group_for(self.groups[seat.group].level, level, posed_in);
                self.move_to(seat, group);
            }
            waits
        });
        self.to_regroup = listed;
    }

    /// The group of `level` that has a free lane, or else the smallest. So the poses are spread
    /// over the frames, and none comes later than either of the two levels allows.
    fn group_for(&mut self, old_level: usize, level: usize, posed_in: u64) -> usize {
        let parts = &*self.character.0;
        let [old_every, every] = [old_level, level].map(|level| parts.levels.all[level].every);
        let mut by_phase = [None; MOST_UPDATES];
        for (index, group) in self.groups.iter().enumerate().filter(|it| it.1.level == level) {
            by_phase[group.phase as usize] = Some(index);
        }
        let latest = (posed_in + old_every.max(every)).clamp(self.frame, self.frame + every - 1);
        let load = |&phase: &u64| {
            let len = by_phase[phase as usize].map_or(0, |index| self.groups[index].len());
            (len.is_multiple_of(self.groups[0].state.width), len)
        };
        let phases = (self.frame..=latest).map(|frame| frame % every);
        let phase = phases.min_by_key(load).unwrap_or(0);
        by_phase[phase as usize].unwrap_or_else(|| {
            let poses = self.groups[0].poses.empty_like(&parts.rig);
            self.groups.push(Group::new(parts, poses, level, phase));
            self.roster.add_group()
        })
    }

    fn move_to(&mut self, seat: Seat, group: usize) {
        let parts = &*self.character.0;
        let [from, to] = self.groups.get_disjoint_mut([seat.group, group]).expect("levels differ");
        if parts.levels.thaws(from.level, to.level) {
            let detail = &mut from.state.members[seat.lane].detail;
            (detail.thawing, detail.thaw_left) = (detail.thawing | 1 << from.level, FADE);
        }
        to.push_copy(parts, from, seat.lane);
        from.swap_remove(parts, seat.lane);
        self.roster.move_to(seat, group);
    }
}
