//! One layer of one character: its states, and a clip that plays once over them.

use super::voice::Voice;
use crate::clip::Fader;

/// With three clips for each of these states, and those that play once, a layer has the most
/// shares that the mixer takes.
const STATES: usize = 4;
const ONCE: usize = 2;
const _: () = assert!(3 * STATES + ONCE <= crate::clip::MOST_SHARES);

#[derive(Debug, Clone, Copy)]
// What coasting reads and writes lies in the first cache line.
#[repr(C, align(64))]
pub(in crate::crowd) struct LayerState {
    pub speed: f32,
    pub weight: f32,
    /// Whether `once` shows.
    pub plays_once: bool,
    /// Its first state has yet to see the parameters, on which its start depends.
    pub is_new: bool,
    pub states: Fader<Voice, STATES>,
    /// Within a step: the next transition, and in how many seconds it holds.
    pub(super) due: Option<(u32, f64)>,
    pub once: Fader<Voice, ONCE>,
    /// The seconds over which that clip fades out before its end.
    pub once_fade: f32,
    pub last_entry: Option<Entry>,
}

/// A change of state.
#[derive(Debug, Clone, Copy)]
pub(in crate::crowd) struct Entry {
    pub from: Option<u32>,
    pub to: u32,
    /// `None` for a call.
    pub transition: Option<u32>,
    /// On the character's clock.
    pub time: f64,
}

/// One of a layer's voices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::crowd) enum Slot {
    State(usize),
    Once(usize),
}

impl LayerState {
    pub(in crate::crowd) fn new(first: Option<Voice>, weight: f32) -> Self {
        Self {
            speed: 1.0,
            weight,
            plays_once: false,
            is_new: first.is_some(),
            due: None,
            states: first.map_or(Fader::new(Voice::SILENT, 0.0), |voice| Fader::new(voice, 1.0)),
            once: Fader::new(Voice::SILENT, 0.0),
            once_fade: 0.0,
            last_entry: None,
        }
    }

    /// The state or clip that it is in, or fades to.
    #[inline]
    pub(in crate::crowd) fn current(&self) -> &Voice {
        self.states.item(self.states.target())
    }

    /// Every voice's slot, from the bottom up.
    #[inline]
    pub(in crate::crowd) fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        let once = self.plays_once.then(|| self.once.indices().map(Slot::Once));
        self.states.indices().map(Slot::State).chain(once.into_iter().flatten())
    }

    /// Whether it has just one voice, whose share does not change.
    #[inline]
    pub(super) fn is_steady(&self) -> bool {
        !self.plays_once && !self.states.is_fading()
    }

    #[inline]
    pub(in crate::crowd) fn voice(&self, slot: Slot) -> &Voice {
        match slot {
            Slot::State(index) => self.states.item(index),
            Slot::Once(index) => self.once.item(index),
        }
    }

    #[inline]
    pub(in crate::crowd) fn voice_mut(&mut self, slot: Slot) -> &mut Voice {
        match slot {
            Slot::State(index) => self.states.item_mut(index),
            Slot::Once(index) => self.once.item_mut(index),
        }
    }

    /// Whether a voice has faded out for good.
    pub(in crate::crowd) fn is_silent(&self, slot: Slot) -> bool {
        matches!(slot, Slot::State(_)) && !self.states.is_fading() && self.states.weight() == 0.0
    }

    /// A voice's share of the layer.
    #[inline]
    pub(in crate::crowd) fn share(&self, slot: Slot) -> f32 {
        self.covered(slot, |at| self.states.share(at, 0.0), |at| self.once.share(at, 0.0))
    }

    /// Its mean over the next `seconds`.
    #[inline]
    pub(super) fn mean_share(&self, slot: Slot, seconds: f32) -> f32 {
        let Self { states, once, .. } = self;
        self.covered(slot, |at| states.mean_share(at, seconds), |at| once.mean_share(at, seconds))
    }

    /// Its share `ahead` seconds from now, counted evenly through fades.
    pub(super) fn even_share(&self, slot: Slot, ahead: f32) -> f32 {
        let Self { states, once, .. } = self;
        self.covered(slot, |at| states.even_share(at, ahead), |at| once.even_share(at, ahead))
    }

    #[inline]
    fn covered(
        &self,
        slot: Slot,
        state: impl Fn(usize) -> f32,
        once: impl Fn(usize) -> f32,
    ) -> f32 {
        match slot {
            Slot::Once(index) => once(index),
            Slot::State(index) if !self.plays_once => state(index),
            Slot::State(index) => {
                state(index) * (1.0 - self.once.indices().map(once).sum::<f32>()).max(0.0)
            }
        }
    }
}
