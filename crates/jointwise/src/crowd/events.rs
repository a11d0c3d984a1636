//! What happened in the last step.

use super::group::Group;
use super::ids::{EventId, LayerId, StateId};
use super::machine::EventLog;
use super::members::Crowd;
use super::roster::CharacterId;

/// Room that is kept for each character, so that ordinary steps allocate nothing.
pub(super) const USUAL_EVENTS: usize = 4;

/// Something that happened in one layer of one character.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[doc(alias("notify", "animation event"))]
pub struct Event {
    /// Whose it is.
    pub character: CharacterId,
    /// Where it happened.
    pub layer: LayerId,
    /// What happened.
    pub kind: EventKind,
    /// `None` for a clip that a call plays.
    pub state: Option<StateId>,
    /// The clip's index. `None` where a whole blend space is meant, or a state without a clip.
    pub clip: Option<usize>,
    /// For an entry by a transition: the index of that, for [`conditions`](super::Character::conditions).
    pub transition: Option<usize>,
    /// Seconds into the step.
    pub time: f32,
    /// For a marker, its clip's share of the layer times the layer's weight. The share is counted
    /// evenly through a fade. Otherwise 1.
    pub weight: f32,
    /// Whether its clip leads in the layer's strongest state. Of the footsteps of blended clips, just
    /// one does: the strongest takes the lead halfway between two steps.
    pub leads: bool,
    /// Breaks ties in sorting.
    pub(super) order: u32,
}

/// The kinds of [`Event`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A clip passed one of its [events](crate::Clip::with_event).
    Marker(EventId),
    /// The layer entered a state.
    Entered,
    /// A state or a clip that does not loop came to its end.
    Finished,
    /// One was left before its end.
    Interrupted,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Events {
    pub last_step: EventLog,
    /// Those of calls, which the next step tells.
    pub pending: EventLog,
}

impl EventLog {
    fn make_room(&mut self, events: usize) {
        self.events.reserve(events.saturating_sub(self.events.len()));
    }
}

impl Crowd {
    /// The events of the last step, by time and then by character. Those that calls caused since
    /// the step before come at its time 0.
    pub fn events(&self) -> &[Event] {
        &self.events.last_step.events
    }

    /// How many events the last step left out. One step has room for about 4 million, shared evenly
    /// among the characters, so this is 0 unless it was very long.
    pub fn skipped_events(&self) -> u64 {
        self.events.last_step.skipped
    }

    pub(super) fn gather_events(&mut self) {
        let Events { last_step, pending } = &mut self.events;
        pending.events.retain(|event| self.roster.seat(event.character).is_ok());
        last_step.events.clear();
        last_step.skipped = 0;
        if self.character.0.has_events() {
            last_step.events.reserve(USUAL_EVENTS * self.roster.len());
            pending.make_room(self.roster.len());
            // A clone has lost the room that its blocks had.
            for Group { state, .. } in &mut self.groups {
                state.logs.iter_mut().for_each(|log| log.make_room(USUAL_EVENTS * state.width));
            }
        }
        let of_blocks = self.groups.iter_mut().flat_map(|group| &mut group.state.logs);
        for log in std::iter::once(pending).chain(of_blocks) {
            last_step.events.append(&mut log.events);
            last_step.skipped = last_step.skipped.saturating_add(std::mem::take(&mut log.skipped));
        }
        let events = &mut last_step.events;
        (0..).zip(events.iter_mut()).for_each(|(order, event)| event.order = order);
        // Times are not negative, so their bits sort as they do.
        events.sort_unstable_by_key(|it| (it.time.abs().to_bits(), it.character.index(), it.order));
        events.iter_mut().for_each(|event| event.order = 0);
    }
}
