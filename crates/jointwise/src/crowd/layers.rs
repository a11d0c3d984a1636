//! Playing clips on a character's layers from code.

use super::build::quoted;
use super::ids::LayerId;
use super::machine::{Animator, FASTEST, LayerState, Log, Voice};
use super::members::Crowd;
use super::roster::{CharacterId, Seat};
use crate::clip::{Playback, checked_weight};
use crate::{Error, Layer};

impl Crowd {
    /// Cuts to `clip`, at its time and weight. A layer that has states leaves them, until
    /// [`go_to`](Self::go_to).
    ///
    /// # Errors
    /// If the character has no such clip, the time is not finite, or the weight is not from 0 to 1.
    pub fn play(&mut self, id: CharacterId, layer: LayerId, clip: Layer) -> Result<(), Error> {
        self.fade_to(id, layer, clip, 0.0)
    }

    /// Fades to `clip` within `seconds`, whatever the layer's speed, as [`Playback::fade_to`] does:
    /// with no jump, and safely in every frame. A weight of 0 fades the layer out.
    ///
    /// # Errors
    /// As [`play`](Self::play), or if `seconds` is negative or not finite.
    #[inline]
    pub fn fade_to(
        &mut self,
        id: CharacterId,
        layer: LayerId,
        clip: Layer,
        seconds: f32,
    ) -> Result<(), Error> {
        let seat = self.seat_for(id, layer)?;
        let clip = self.character.clips().checked(clip, || self.describe(id, layer))?;
        self.check_fade(id, layer, seconds)?;
        self.animator(seat).fade_to(layer.index(), clip, seconds);
        Ok(())
    }

    /// Plays clip number `clip` once, over whatever the layer plays, whose states go on under it. It
    /// fades in over `fade` seconds, and out over as many before its end, each at most half of its
    /// length. An [event](Self::events) tells that it has finished, or that another call interrupted it.
    ///
    /// # Errors
    /// If the character has no such clip, or `fade` is negative or not finite.
    #[doc(alias("one shot", "montage"))]
    pub fn play_once(
        &mut self,
        id: CharacterId,
        layer: LayerId,
        clip: usize,
        fade: f32,
    ) -> Result<(), Error> {
        let seat = self.seat_for(id, layer)?;
        self.character.clips().checked(Layer::new(clip, 0.0), || self.describe(id, layer))?;
        self.check_fade(id, layer, fade)?;
        self.animator(seat).play_once(layer.index(), clip, fade);
        Ok(())
    }

    /// Fades out the clip that [plays once](Self::play_once), if one does.
    ///
    /// # Errors
    /// If `fade` is negative or not finite.
    pub fn stop_once(&mut self, id: CharacterId, layer: LayerId, fade: f32) -> Result<(), Error> {
        let seat = self.seat_for(id, layer)?;
        self.check_fade(id, layer, fade)?;
        self.animator(seat).stop_once(layer.index(), fade);
        Ok(())
    }

    /// Gives a layer the clips, times and fade of `playback`, for a game that keeps those itself.
    ///
    /// # Errors
    /// As [`play`](Self::play), for each of its clips.
    #[inline]
    pub fn set_playback(
        &mut self,
        id: CharacterId,
        layer: LayerId,
        playback: Playback,
    ) -> Result<(), Error> {
        let seat = self.seat_for(id, layer)?;
        playback.check(self.character.clips(), || self.describe(id, layer))?;
        if self.layer_state(id, layer)?.current().is_open {
            // The cut tells how that one has ended.
            self.animator(seat).fade_to(layer.index(), playback.target(), 0.0);
        }
        let Animator { parts, layers, .. } = self.animator(seat);
        let state = &mut layers[layer.index()];
        playback.0.map_into(&mut state.states, |clip| Voice::of_clip(parts, clip).untold());
        state.is_new = false;
        Ok(())
    }

    /// What [`set_speed`](Self::set_speed) set.
    #[inline]
    pub fn speed(&self, id: CharacterId, layer: LayerId) -> Result<f32, Error> {
        Ok(self.layer_state(id, layer)?.speed)
    }

    /// How fast a layer's clips play: 1 at first, 0 to pause, and below 0 for backward.
    ///
    /// # Errors
    /// If `speed` is not from -1e6 to 1e6.
    #[inline]
    pub fn set_speed(&mut self, id: CharacterId, layer: LayerId, speed: f32) -> Result<(), Error> {
        let seat = self.seat_for(id, layer)?;
        if !(-FASTEST..=FASTEST).contains(&speed) {
            let what = format!("the speed of {}", self.describe(id, layer));
            return Err(Error::invalid(what, format!("must be from -{FASTEST:e} to {FASTEST:e}")));
        }
        // A negative zero would count as backward.
        if self.speed(id, layer)? != speed {
            self.animator(seat).layers[layer.index()].speed = speed + 0.0;
        }
        Ok(())
    }

    /// A layer's weight: that of its description, until [`set_weight`](Self::set_weight).
    #[inline]
    pub fn weight(&self, id: CharacterId, layer: LayerId) -> Result<f32, Error> {
        Ok(self.layer_state(id, layer)?.weight)
    }

    /// Sets a layer's weight at once. It multiplies the weights of the clips that the layer plays,
    /// and the parameter or curve that drives it.
    ///
    /// # Errors
    /// If `weight` is not from 0 to 1. Rounding past either is forgiven.
    #[inline]
    pub fn set_weight(
        &mut self,
        id: CharacterId,
        layer: LayerId,
        weight: f32,
    ) -> Result<(), Error> {
        let seat = self.seat_for(id, layer)?;
        let what = || format!("the weight of {}", self.describe(id, layer));
        self.groups[seat.group].state.layers.of_mut(seat.lane)[layer.index()].weight =
            checked_weight(weight, what)?;
        Ok(())
    }

    /// The character's lane, if it has such a layer.
    #[inline]
    pub(super) fn seat_for(&self, id: CharacterId, layer: LayerId) -> Result<Seat, Error> {
        self.character.0.layer(layer)?;
        self.roster.seat(id)
    }

    #[inline]
    pub(super) fn layer_state(
        &self,
        id: CharacterId,
        layer: LayerId,
    ) -> Result<&LayerState, Error> {
        let Seat { group, lane } = self.seat_for(id, layer)?;
        Ok(&self.groups[group].state.layers.of(lane)[layer.index()])
    }

    /// For a call between steps.
    #[inline]
    pub(super) fn animator(&mut self, Seat { group, lane }: Seat) -> Animator<'_> {
        let state = &mut self.groups[group].state;
        let member = &mut state.members[lane];
        member.on_course = 0.0;
        Animator {
            parts: &self.character.0,
            layers: state.layers.of_mut(lane),
            numbers: state.numbers.of_mut(lane),
            triggers: state.triggers.of_mut(lane),
            log: Log::new(&mut self.events.pending, member.id, member.clock, u64::MAX),
        }
    }

    #[inline]
    pub(super) fn check_fade(
        &self,
        id: CharacterId,
        layer: LayerId,
        seconds: f32,
    ) -> Result<(), Error> {
        if (0.0..=f32::MAX).contains(&seconds) {
            return Ok(());
        }
        let what = format!("the fade of {}", self.describe(id, layer));
        Err(Error::invalid(what, "must last a finite time of 0 or more"))
    }

    #[cold]
    pub(super) fn describe(&self, id: CharacterId, layer: LayerId) -> String {
        let name = quoted(self.character.layer_name(layer).unwrap_or_default());
        format!("the layer {name} of character {id}")
    }
}
