//! Where a character's events go as they happen.

use super::voice::Voice;
use crate::crowd::events::{Event, EventKind};
use crate::crowd::ids::LayerId;
use crate::crowd::ids::StateId;
use crate::crowd::roster::CharacterId;

/// The events of one block, or of the calls between two updates.
#[derive(Debug, Clone, Default)]
pub(in crate::crowd) struct EventLog {
    pub events: Vec<Event>,
    pub skipped: u64,
}

/// One character's part of one.
pub(in crate::crowd) struct Log<'a> {
    pub all: &'a mut EventLog,
    pub character: CharacterId,
    /// How many more events it may add.
    pub room: u64,
    /// Seconds into the step.
    pub time: f64,
    /// The character's clock at the step's start.
    pub clock: f64,
}

impl<'a> Log<'a> {
    #[inline]
    pub(in crate::crowd) fn new(
        all: &'a mut EventLog,
        character: CharacterId,
        clock: f64,
        room: u64,
    ) -> Self {
        Self { all, character, room, time: 0.0, clock }
    }

    /// An event of `voice` at the present time and full weight.
    pub(in crate::crowd) fn event(&self, kind: EventKind, layer: usize, voice: &Voice) -> Event {
        Event {
            character: self.character,
            layer: LayerId(layer as u32),
            kind,
            state: voice.state().map(StateId),
            clip: voice.clip(),
            transition: None,
            time: self.time as f32,
            weight: 1.0,
            leads: true,
            order: 0,
        }
    }

    pub(in crate::crowd) fn push(&mut self, event: Event) {
        if self.room == 0 {
            self.all.skipped = self.all.skipped.saturating_add(1);
        } else {
            self.room -= 1;
            self.all.events.push(event);
        }
    }
}
